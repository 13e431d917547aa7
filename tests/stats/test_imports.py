"""Importing a file again after editing it, and undoing an import, in a store with two games."""

import json
import random
from datetime import UTC, datetime, timedelta

import pytest

from strata_events.lines import write_line
from strata_stats import times
from tests.support.advice import commands_in
from tests.support.messages import SIX, envelope

START = datetime(2026, 12, 1, tzinfo=UTC)


def events(count, game="orchard", first=0, dated=True):
    chance = random.Random(f"{game} {first}")
    return [
        {
            "gameId": game,
            "seed": chance.randrange(10**6),
            "stage": chance.randint(1, 5),
            "outcome": chance.choice(["won", "failed"]),
            "turns": chance.randint(1, 20),
            "durationMs": 1000 * chance.randint(5, 300),
            "completedAt": (START + timedelta(minutes=number)).isoformat() if dated else None,
        }
        for number in range(first, first + count)
    ]


@pytest.fixture
def imported(stats, tmp_path):
    """Saves events under one name, and imports that file."""
    stats("import", "-", stdin=json.dumps(events(30, "neighbour")))

    def imported(some, *options, status=0):
        (path := tmp_path / "Zoë's events.jsonl").write_text("\n".join(map(json.dumps, some)))
        return stats("import", *options, path, status=status)

    return imported


def sessions(stats):
    """The number of sessions of each game."""
    counts = {}
    for stage in stats.report()["stages"]:
        counts[stage["gameId"]] = counts.get(stage["gameId"], 0) + stage["sessions"]
    return counts


def import_id(done):
    return commands_in(done.stderr)[0][1]


EDITS = {
    "a field is added": lambda each: each | {"appVersion": "1.0"},
    "ids are added": lambda each: each | {"sessionId": str(each["seed"])},
    "times are added": lambda each: each | {"completedAt": "2026-12-24T10:00:00Z"},
    "every stage is renumbered": lambda each: each | {"stage": each["stage"] + 1},
    "the duration gets another unit": lambda each: each | {"durationMs": each["durationMs"] * 1000},
    "some lines change twice": lambda each: each | ({"turns": 0, "seed": 0} if each["stage"] == 1 else {}),
}


@pytest.mark.parametrize("dated", [True, False])
@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_file_is_stopped_and_then_replaces_the_first(stats, imported, edit, dated):
    imported(first := events(100, dated=dated))
    question = imported(list(map(EDITS[edit], reversed(first))), status=1).stderr
    assert sessions(stats) == {"neighbour": 30, "orchard": 100}
    replace, _ = commands_in(question)
    assert stats(*replace).stdout.startswith("100 stored")
    assert sessions(stats) == {"neighbour": 30, "orchard": 100}


@pytest.fixture
def imported_earlier(database, imported):
    """Like `imported`, but the store then lists no import, as after an upgrade from 3.0.0."""

    def imported_earlier(some):
        imported(some)
        with database.writing() as connection:
            connection.exec_driver_sql("UPDATE sessions SET import_id = NULL")

    return imported_earlier


@pytest.mark.parametrize(
    ("edit", "dated"),
    [("a field is added", False), ("ids are added", True), ("some lines change twice", True)],
)
def test_an_edited_file_that_an_earlier_release_imported_is_stopped_too(
    stats, imported_earlier, imported, edit, dated
):
    imported_earlier(first := events(100, dated=dated))
    edited = list(map(EDITS[edit], first))
    dry_run, _ = commands_in(imported(edited, status=1).stderr)
    [removal] = commands_in(stats(*dry_run).stdout)
    stats(*(word for word in removal if word != "--dry-run"))
    imported(edited)
    assert sessions(stats) == {"neighbour": 30, "orchard": 100}


def test_the_advice_spares_the_files_that_an_earlier_release_imported_just_before_and_after(
    stats, imported_earlier, imported, monkeypatch
):
    mine = events(30)
    for second, file in enumerate([events(5, first=30), mine[:20], mine, events(7, first=40)]):
        monkeypatch.setattr(times, "now", lambda second=second: START + timedelta(days=1, seconds=second))
        imported_earlier(file)
    dry_run, _ = commands_in(imported(edited := [each | {"par": 1} for each in mine], status=1).stderr)
    stats(*(word for word in dry_run if word != "--dry-run"))
    assert sessions(stats) == {"neighbour": 30, "orchard": 12}
    imported(edited)
    assert sessions(stats) == {"neighbour": 30, "orchard": 42}


@pytest.mark.parametrize("dated", [True, False])
def test_a_file_that_has_grown_since_an_earlier_release_raises_no_question(
    stats, imported_earlier, imported, dated
):
    imported_earlier(first := events(100, dated=dated))
    imported(first + events(20, first=100, dated=dated))
    assert sessions(stats) == {"neighbour": 30, "orchard": 120}


@pytest.mark.parametrize("dated", [True, False])
def test_replacing_an_import_does_not_double_the_lines_that_an_earlier_release_took(
    stats, imported_earlier, imported, dated
):
    imported_earlier((whole := events(300, dated=dated))[:20])
    grown = import_id(imported(whole))
    edited = [each | {"appVersion": "1.0"} for each in reversed(whole)]
    _, add = commands_in(imported(edited, "--replace", grown, status=1).stderr)
    assert sessions(stats) == {"neighbour": 30, "orchard": 300}
    assert add[1:3] == [f"--replace={grown}", "--add"]


def test_one_chance_likeness_to_an_earlier_release_s_sessions_raises_no_question(
    stats, imported_earlier, imported
):
    imported_earlier(first := events(3))
    imported([first[0] | {"seed": 0}, *events(2, first=3)])
    assert sessions(stats) == {"neighbour": 30, "orchard": 6}


def test_a_few_edited_lines_are_noticed_among_many_of_an_earlier_release(imported_earlier, imported):
    imported_earlier(first := events(100))
    imported([each | {"par": 1} for each in first[:3]] + first[3:], status=1)


def test_a_repeat_of_a_game_with_no_time_is_not_taken_for_an_edit(stats, imported_earlier, imported):
    imported_earlier(first := events(5, dated=False))
    imported([*first, first[0]])
    assert sessions(stats) == {"neighbour": 30, "orchard": 6}


@pytest.mark.parametrize("dated", [True, False])
def test_one_line_that_was_rewritten_beyond_recognition_is_noticed(imported, dated):
    imported(first := events(20, dated=dated))
    rewritten = first[0] | {"seed": 0, "turns": 0, "durationMs": 1}
    assert "edited copy" in imported([rewritten, *first[1:]], status=1).stderr


def test_an_event_that_keeps_its_message_id_but_not_its_fields_is_an_edit(stats):
    stats.store(envelope(headers={"message_id": "kept"}))
    edited = write_line(envelope(turns=99, headers={"message_id": "kept"}))
    assert "edited copy" in stats("import", "-", stdin=edited, status=1).stderr


def test_events_with_their_own_ids_and_those_of_an_export_are_never_taken_for_edits(
    stats, imported, tmp_path
):
    imported(first := events(10, dated=False))
    elsewhere = {"STRATA_DATABASE_URL": f"sqlite:///{tmp_path}/elsewhere"}
    stats("import", "-", stdin=json.dumps([each | {"par": 1} for each in first]), **elsewhere)
    stats("import", "-", stdin=stats("export", **elsewhere).stdout)
    stats.store(*(envelope(**each) for each in first))
    assert sessions(stats) == {"neighbour": 30, "orchard": 30}


def test_an_erasure_does_not_make_an_unchanged_file_look_like_an_edit_of_its_twin(stats, imported):
    imported([each | {"seed": 0} for each in events(10)])
    imported(mine := [each | {"playerId": f"p{each['stage']}"} for each in events(10)], "--add")
    stats("erase", mine[0]["playerId"])
    assert imported(mine).stdout.startswith("0 stored")


@pytest.mark.parametrize(("theirs", "others"), [(10, 0), (10, 2), (1200, 2)])
def test_a_file_that_now_names_an_erased_player_is_still_seen_to_be_edited(stats, imported, theirs, others):
    stats.store(envelope(**events(1, first=5000)[0], playerId="gone"))
    stats("erase", "gone")
    imported(first := events(theirs + others))
    named = [each | {"playerId": "gone" if line < theirs else "ada"} for line, each in enumerate(first)]
    replace, _ = commands_in(imported(named, status=1).stderr)
    stats(*replace)
    assert sessions(stats).get("orchard", 0) == others


def test_the_other_answer_keeps_both_files(stats, imported):
    imported(first := events(10))
    _, add = commands_in(imported([each | {"par": 1} for each in first], status=1).stderr)
    stats(*add)
    assert sessions(stats) == {"neighbour": 30, "orchard": 20}


def test_a_game_that_is_renamed_in_its_file_is_not_kept_under_both_names(stats, imported):
    imported(first := [each | {"sessionId": str(each["seed"])} for each in events(10)])
    question = imported([each | {"gameId": "Orchard"} for each in first], status=1).stderr
    stats(*commands_in(question)[0])
    assert sessions(stats) == {"neighbour": 30, "Orchard": 10}


def test_correcting_bad_lines_and_good_ones_together_counts_each_once(stats, imported):
    whole = events(100)
    imported([each | ({"outcome": "win"} if each["outcome"] == "won" else {}) for each in whole], status=1)
    question = imported([each | {"playerId": "p"} for each in whole], status=1).stderr
    stats(*commands_in(question)[0])
    assert sessions(stats) == {"neighbour": 30, "orchard": 100}
    assert stats.letters() == []


@pytest.mark.usefixtures("store_url")
@pytest.mark.parametrize("ids", [True, False])
def test_a_file_that_grew_and_was_pruned_is_replaced_whole(stats, imported, ids):
    whole = [each | ({"sessionId": str(each["seed"])} if ids else {}) for each in events(30)]
    imported(whole[:20])
    stats("prune", "--older-than", 0)
    imported(whole)
    stats(*commands_in(imported([each | {"par": 1} for each in whole], status=1).stderr)[0])
    assert sessions(stats) == {"neighbour": 30, "orchard": 30}


def test_a_file_that_lost_most_of_its_lines_is_still_recognised(imported):
    imported(first := events(400))
    assert "edited copy" in imported([each | {"par": 1} for each in first[::8]], status=1).stderr


@pytest.mark.parametrize(
    ("first", "second", "total"),
    [
        (events(100), events(100, first=100), 200),
        (events(100, dated=False), events(100, first=100, dated=False), 200),
        (events(100), events(150)[50:], 150),
        (
            [each | {"seed": 0} for each in events(100)],
            [each | {"seed": 0} for each in events(99, first=1)],
            199,
        ),
        ([SIX | {"gameId": "orchard", "sessionId": "a"}], [SIX | {"gameId": "orchard", "sessionId": "b"}], 2),
    ],
    ids=["the next day's", "another with no times", "a rolling log", "another server's", "equal but for ids"],
)
def test_a_file_of_other_sessions_is_imported_with_no_question(stats, imported, first, second, total):
    imported(first)
    imported(second)
    assert sessions(stats)["orchard"] == total


@pytest.mark.parametrize("is_recognised", [True, False])
def test_replacing_spares_the_games_that_the_file_no_longer_holds(stats, imported, is_recognised):
    both = imported(events(10) + events(5, "quest"))
    edited = [each | {"par": 1} for each in events(10, first=0 if is_recognised else 50)]
    imported(edited, "--replace", import_id(both))
    assert sessions(stats) == {"neighbour": 30, "orchard": 10, "quest": 5}


def test_a_file_with_no_valid_event_replaces_nothing(stats, imported):
    first = imported(events(10))
    imported([each | {"stage": 0} for each in events(10)], "--replace", import_id(first), status=1)
    assert sessions(stats) == {"neighbour": 30, "orchard": 10}


def test_the_question_about_standard_input_says_to_give_it_again(stats, imported):
    imported(first := events(10))
    edited = json.dumps([each | {"par": 1} for each in first])
    question = stats("import", "-", stdin=edited, status=1).stderr
    assert "with the same input" in question
    assert stats(*commands_in(question)[0], stdin=edited).stdout.startswith("10 stored")


def test_an_import_is_undone_whole_even_after_pruning_and_a_restore(stats, imported, tmp_path):
    before = stats("export").stdout
    done = imported([*(each | {"playerId": "p"} for each in events(10)), SIX | {"stage": 0}], status=1)
    backup = stats("export").stdout
    restored = {"STRATA_DATABASE_URL": f"sqlite:///{tmp_path}/restored"}
    stats("import", "-", stdin=backup, **restored)
    assert "sessions: 10; dead letters: 1." in stats(*commands_in(done.stderr)[0], **restored).stdout
    assert sorted(stats("export", **restored).stdout.splitlines()) == sorted(before.splitlines())
    stats("prune", "--older-than", 0)
    stats("undo-import", f" {import_id(done).upper()} ")
    assert sessions(stats) == {"neighbour": 30}
    assert "holds nothing" in stats("undo-import", import_id(done), status=1).stderr


def test_a_dry_run_of_undoing_shows_what_would_go_and_removes_nothing(stats, imported):
    done = imported(events(10))
    said = stats("undo-import", import_id(done), "--dry-run").stdout
    assert said.startswith("Would remove sessions: 10; dead letters: 0.")
    assert said.endswith("10  orchard\n")
    assert sessions(stats) == {"neighbour": 30, "orchard": 10}


@pytest.mark.parametrize("by_replacing", [True, False])
def test_what_is_taken_out_leaves_no_trace_in_the_files(stats, imported, home, by_replacing):
    first = import_id(imported([each | {"playerId": "mistaken-id"} for each in events(10)]))
    if by_replacing:
        said = imported(events(10), "--replace", f" {first.upper()} ").stderr
        assert said.startswith("Took out sessions: 10; dead letters: 0.")
    else:
        assert stats("undo-import", first).stdout.startswith("Removed sessions: 10")
    assert not [path for path in home.glob("*.sqlite3*") if b"mistaken-id" in path.read_bytes()]


def test_only_an_import_that_added_events_of_its_own_offers_to_be_undone(stats, imported, tmp_path):
    imported(events(10))
    assert commands_in(imported(events(10)).stderr) == []
    restored = {"STRATA_DATABASE_URL": f"sqlite:///{tmp_path}/restored"}
    assert commands_in(stats("import", "-", stdin=stats("export").stdout, **restored).stderr) == []


def test_a_store_with_no_import_says_so(stats):
    stats.store(envelope(), at=START)
    assert "no import on record" in stats("imports").stderr
