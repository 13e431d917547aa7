"""Runs each page's `sh` blocks, in order, in an empty folder, against the real broker."""

import pytest

from tests.support.manual import follow
from tests.support.programs import ROOT


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("README.md", ["won: Linked in 3 pulses", "1 stored"]),
        ("docs/command-line.md", ["won: Linked in 3 pulses", "The beacon e2 needs two", "1 valid event"]),
        ("docs/event.md", ["1 valid event"]),
        ("docs/statistics.md", ["1 stored", "1 (1 verified"]),
        ("docs/operating.md", ["Sessions      0", "1 stored", "Carried over", "Erased sessions: 0"]),
    ],
)
def test_the_commands_on_the_page_work(route, tmp_path, page, expected):
    route.declare()
    output = follow(ROOT / page, tmp_path)
    assert [words for words in expected if words not in output] == []
