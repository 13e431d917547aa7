"""Where the line runs between an edited copy of what is stored and a file of other sessions."""

import io
import json
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from strata_events import Signer
from strata_events.lines import write_line
from strata_stats.cli.files import values_in
from strata_stats.maintenance import edits
from strata_stats.maintenance.importing import Import, events_in
from strata_stats.maintenance.pruning import prune
from strata_stats.store.engine.database import Database
from tests.support.messages import LATER, SIX, envelope, take

START = datetime(2026, 12, 1, tzinfo=UTC)


def events(game, first, count=10):
    """Events with a seed, a duration and a time of their own, all on one day."""
    times = {n: (START + timedelta(seconds=n)).isoformat() for n in range(first, first + count)}
    return [SIX | {"gameId": game, "seed": n, "durationMs": n, "completedAt": at} for n, at in times.items()]


def changed(some, **changes):
    return [each | changes for each in some]


def values(lines):
    text = "\n".join(each if isinstance(each, str) else json.dumps(each) for each in lines)
    return values_in(io.BytesIO(text.encode()))


DATED, TWIN, QUEUED = events("dated", 100), events("twin", 200), events("queued", 300)
UNDATED = changed(events("undated", 400), completedAt=None)
OLD = changed(events("old", 500), completedAt=None)
PRUNED = [each | {"sessionId": str(each["seed"])} for each in events("pruned", 600)]
IMPORTS = {
    "pruned": PRUNED,
    "dated": DATED,
    "undated": UNDATED,
    "twin": TWIN,
    "slower twin": changed(TWIN, durationMs=9999),
}
CHANGES = {
    "gameId": "renamed",
    "seed": 0,
    "stage": 9,
    "outcome": "failed",
    "turns": 9,
    "durationMs": 1,
    "completedAt": START.isoformat(),
}


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    """What a file seems to be a copy of: imports by their names, and other sessions by their seeds."""
    with closing(Database(f"sqlite:///{tmp_path_factory.mktemp('edits')}/store")) as database:
        database.migrate()
        names = {}
        for name, some in IMPORTS.items():
            list((job := Import(database, None)).run(values(some)))
            names[job.id] = name
            if some is PRUNED:
                list(prune(database, datetime(9000, 1, 1, tzinfo=UTC)))
        of_another_day = changed(events("queued", 700), completedAt="2026-11-01T00:00:00Z")
        take(database, *(envelope(**each) for each in QUEUED + of_another_day + events("neighbour", 800)))
        take(database, *(envelope(**each) for each in OLD), at=LATER, source="file")

        def originals(lines, signer=None):
            parts, unlisted = edits.originals_of(database, events_in(values(lines), signer))
            return {names[part.import_id] for part in parts} | {facts.seed for facts in unlisted.values()}

        yield originals


@pytest.mark.parametrize("field", CHANGES)
def test_a_copy_may_differ_in_any_one_field_but_not_in_two(originals, field):
    once = changed(DATED, **{field: CHANGES[field]})
    assert originals(once) == {"dated"}
    second = "turns" if field == "seed" else "seed"
    assert originals(changed(once, **{second: CHANGES[second]})) == set()


@pytest.mark.parametrize(
    ("edited", "others", "is_copy"), [(5, 5, True), (4, 6, False), (5, 30, True), (2, 2, True), (1, 2, False)]
)
def test_half_of_the_smaller_side_must_have_a_counterpart(originals, edited, others, is_copy):
    for stored, edit in (DATED, {"seed": 0}), (DATED, {"durationMs": 1}), (QUEUED, {"seed": 0}):
        file = changed(stored[:edited], **edit) + events(stored[0]["gameId"], 1000, others)
        assert bool(originals(file)) is is_copy, edit


@pytest.mark.parametrize(("edited", "others", "found"), [(3, 2, {"dated"}), (2, 3, set())])
def test_the_lines_that_are_unchanged_count_on_neither_side(originals, edited, others, found):
    moved = changed(DATED[:edited], completedAt=START.isoformat())
    assert originals(moved + DATED[5:] + events("dated", 1000, others)) == found


def test_a_session_that_had_no_time_may_be_given_one_beside_its_one_edit(originals):
    assert originals(changed(UNDATED, seed=0, completedAt=START.isoformat())) == {"undated"}


def test_an_import_with_other_durations_is_suspected_only_if_none_is_closer(originals):
    assert originals(changed(TWIN, par=1)) == {"twin"}
    assert originals(changed(TWIN, durationMs=1)) == {"twin", "slower twin"}


def test_a_log_that_has_moved_on_is_suspected_only_if_the_lost_lines_had_no_time(originals):
    assert originals(DATED[5:] + events("dated", 1000)) == set()
    assert originals(UNDATED[5:] + events("undated", 1000)) == {"undated"}
    assert originals(UNDATED[5:] + events("another game", 1000)) == set()


def test_an_edit_is_found_after_a_whole_batch_of_other_lines(originals, monkeypatch):
    monkeypatch.setattr(edits, "_BATCH", 3)
    assert originals(DATED[:9] + changed(DATED[9:], par=1)) == {"dated"}
    assert originals(events("another game", 1000, 3) + changed(DATED, par=1)) == {"dated"}


def test_a_session_of_no_import_is_known_by_its_game_its_time_and_its_duration(originals):
    assert originals(changed(QUEUED[:2], seed=0, turns=9)) == {300, 301}
    for field in ("gameId", "completedAt", "durationMs"):
        assert originals(changed(QUEUED, **{field: CHANGES[field]})) == set(), field


def test_a_session_of_no_import_that_has_no_time_is_known_by_all_else(originals):
    assert originals(changed(OLD[:2], completedAt=START.isoformat())) == {500, 501}
    assert originals(changed(OLD, turns=9)) == set()


def test_a_pruned_session_is_contradicted_only_by_other_fields_with_no_message_id(originals):
    assert originals(PRUNED) == set()
    assert originals(changed(PRUNED[:1], seed=0, turns=9)) == {"pruned"}
    assert originals([write_line(envelope(**each)) for each in PRUNED]) == set()


@pytest.mark.parametrize(
    "notes", [{"state": "withheld"}, {"deadLetter": "It failed."}, {"receivedAt": START.isoformat()}], ids=str
)
def test_lines_that_the_import_would_not_store_as_its_own_are_no_edits(originals, notes):
    edited = [envelope(headers={"message_id": None}, **each) for each in changed(DATED, par=1)]
    assert originals([write_line(each) for each in edited]) == {"dated"}
    assert originals([write_line(each, **notes) for each in edited]) == set()


def test_lines_that_lack_the_signature_are_no_edits(originals):
    assert originals(changed(DATED, par=1), Signer("s")) == set()
