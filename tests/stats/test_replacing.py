"""Which imports `import --replace` takes out, and what it leaves of them."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from strata_stats.store.players.players import games_of, hash_id
from tests.support.advice import commands_in
from tests.support.messages import SIX, envelope, take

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


def test_sessions_of_no_import_are_asked_about_one_game_at_a_time_and_can_be_kept(stats, database, tmp_path):
    for hour, game in enumerate(("g", "quest"), 10):
        queued = envelope(f"of {game}", raw=events(1, gameId=game).encode())
        take(database, queued, at=datetime(2027, 1, 2, hour, tzinfo=UTC))
    (file := tmp_path / "events").write_text(events(1, par=1) + events(1, gameId="quest", par=1))
    removal, add = commands_in(stats("import", file, status=1).stderr)
    arrived = {"--around=of g": "2027-01-02 10:00:00", "--around=of quest": "2027-01-02 11:00:00"}[removal[3]]
    assert removal[4:] == ["--from", arrived, "--to", arrived]
    assert stats(*add).stdout.startswith("2 stored")


def test_the_question_about_a_named_file_lists_the_import_and_asks_for_no_input(stats, tmp_path):
    imported(stats, events(1))
    (file := tmp_path / "events").write_text(events(1, par=1))
    question = stats("import", file, status=1).stderr
    assert stats("imports").stdout in question
    assert "same input" not in question


def test_an_import_can_be_replaced_and_a_likeness_that_came_by_the_queue_kept(stats, database):
    take(database, envelope(raw=events(1).encode()))
    imported(stats, events(1, 2, par=1), "--replace", imported(stats, events(2)), "--add")
    assert stats.report()["sessions"] == 3


def test_replacing_one_games_edited_lines_spares_a_game_that_only_has_new_ones(stats):
    both = imported(stats, events(1) + events(2, gameId="quest"))
    imported(stats, events(1, par=1) + events(3, gameId="quest"), "--replace", both)
    assert {stage["gameId"]: stage["sessions"] for stage in stats.report()["stages"]} == {"g": 1, "quest": 2}
