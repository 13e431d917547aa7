"""Which imports `import --replace` takes out, and what it leaves of them."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from strata_stats.store.players.players import games_of, hash_id
from tests.support.advice import commands_in
from tests.support.messages import SIX

pytestmark = [
    pytest.mark.parametrize("store_url", ["sqlite"], indirect=True),
    pytest.mark.usefixtures("store_url"),
]


def events(*numbers, **changes):
    """Lines of events that have nothing in common with those of other numbers."""
    start = datetime(2026, 12, 1, tzinfo=UTC)
    return "".join(
        json.dumps(
            SIX | {"seed": n, "durationMs": n, "completedAt": (start + timedelta(n)).isoformat()} | changes
        )
        + "\n"
        for n in numbers
    )


def imported(stats, text, *options):
    """Import the text, and return the id of the import."""
    return commands_in(stats("import", *options, "-", stdin=text).stderr)[0][1]


def listed(stats):
    return {row.split()[0] for row in stats("imports").stdout.splitlines()[1:]}


def test_a_file_that_edits_two_imports_must_replace_both(stats):
    first, second, other = (imported(stats, events(number)) for number in (1, 2, 3))
    edited = events(1, 2, par=1)
    replace, add = commands_in(stats("import", "--replace", first, "-", stdin=edited, status=1).stderr)
    assert replace == ["import", f"--replace={first}", f"--replace={second}", "--", "-"]
    assert add == ["import", f"--replace={first}", "--add", "--", "-"]
    assert listed(stats) == {first, second, other}
    assert {other, imported(stats, edited, *replace[1:3])} == listed(stats)


def test_one_import_can_be_replaced_and_another_like_it_kept(stats):
    first, second = imported(stats, events(1)), imported(stats, events(2))
    assert {second, imported(stats, events(1, 2, par=1), "--replace", first, "--add")} == listed(stats)


def test_an_import_that_is_named_is_replaced_beside_one_that_is_recognised(stats):
    first, second = imported(stats, events(1)), imported(stats, events(2))
    assert {imported(stats, events(1, par=1), "--replace", first, "--replace", second)} == listed(stats)


def test_a_mistyped_import_replaces_nothing_and_the_file_waits(stats):
    first = imported(stats, events(1))
    assert "holds nothing" in stats("import", "--replace", "0123abcd", "-", stdin=events(2), status=1).stderr
    assert listed(stats) == {first}


def test_replacing_forgets_only_the_players_whom_the_new_file_lacks(stats, database):
    first = imported(stats, events(1, playerId="stays") + events(2, playerId="goes"))
    imported(stats, events(1, playerId="stays") + events(2), "--replace", first)
    with database.reading() as connection:
        assert [name for name in ("stays", "goes") if games_of(connection, hash_id(name))] == ["stays"]
