import json

import pytest

from strata_events.lines import write_line
from tests.support.messages import SIX, envelope

GOOD, BAD = json.dumps(SIX), json.dumps(SIX | {"stage": 0})


@pytest.fixture
def validate(programs, tmp_path):
    def validate(content, status):
        (tmp_path / "e.json").write_bytes(content.encode() if isinstance(content, str) else content)
        done = programs.run("strata-relay", "validate", tmp_path / "e.json", status=status)
        return (done.stdout + done.stderr).replace(f"{tmp_path}/", "").splitlines()

    return validate


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (json.dumps(json.loads(BAD), indent=2), 4),
        (json.dumps([SIX, json.loads(BAD)], indent=2), 13),
        (f"{GOOD}\n\n{BAD}\n", 3),
        ("\n".join(write_line(each) for each in (envelope(), envelope(stage=0))), 2),
    ],
    ids=["object", "array", "lines", "envelopes"],
)
def test_a_fault_is_named_by_file_line_and_field(validate, text, line):
    assert validate(text, status=1)[:-1] == [f"e.json:{line}: stage: 0 is less than the minimum of 1"]


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")]
)
def test_files_are_read_as_editors_save_them(validate, encoding, newline):
    text = f"{json.dumps(SIX | {'playerName': 'é'}, ensure_ascii=False)}  {newline}{newline}{BAD}{newline}"
    assert validate(text.encode(encoding), status=1)[0].startswith("e.json:3: stage")


def test_a_broken_line_is_unreadable_and_the_others_are_still_checked(validate):
    said = validate(f"{GOOD}\n{GOOD[:-1]}\n{BAD}\n", status=2)
    assert [line.split(": ")[:2] for line in said[:2]] == [["e.json:2", "not JSON"], ["e.json:3", "stage"]]
    assert said[2] == "e.json: 1 valid event, 2 not valid"


@pytest.mark.parametrize("content", ["", "[" * 100_000, b"\x89PNG\r\n\x1a\n", b"\xff\xfe{"], ids=range(4))
def test_what_is_not_json_is_unreadable(validate, content):
    assert validate(content, status=2)[0].startswith("e.json")


def test_standard_input_and_missing_files(programs):
    assert "2 valid events" in programs.run("strata-relay", "validate", "-", stdin=f"[{GOOD},{GOOD}]").stdout
    assert (
        "cannot be read"
        in programs.run("strata-relay", "validate", "-", "missing", stdin=GOOD, status=2).stderr
    )


def test_it_says_so_when_it_gives_up(validate):
    assert (
        validate("{oops\n" * 150, status=2)[-2]
        == "e.json:101: too much is not JSON, so the rest was not checked"
    )
