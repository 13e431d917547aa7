"""What `import`, `imports` and `carry-over` tell the operator."""

import json
from datetime import UTC, datetime

import pytest

from strata_events import Signer
from strata_events.lines import write_line
from strata_stats import times
from tests.support.advice import commands_in
from tests.support.messages import SIX, envelope

ERASURE = write_line(envelope(raw=json.dumps("a" * 64).encode(), headers={"type": "strata.player.erased.v1"}))


def lines(*events):
    return "\n".join(map(json.dumps, events))


def test_an_ordinary_import_says_only_what_it_stored_and_how_to_undo_that(stats):
    done = stats("import", "-", stdin=lines(SIX))
    [(_, import_id)] = commands_in(done.stderr)
    assert done.stdout == "1 stored, 0 duplicate, 0 dead, 0 erased, 0 unreadable\n"
    assert done.stderr.splitlines() == [
        "To take out what this import has added:",
        f"  strata-stats undo-import {import_id}",
    ]


def test_an_empty_file_is_called_a_failed_export_and_makes_no_store(stats, home):
    assert "The file is empty" in stats("import", "-", stdin=" \n", status=1).stderr
    assert not home.exists()


def test_only_a_file_with_nothing_readable_is_told_which_formats_there_are(stats):
    def is_told(text):
        return "not CSV" in stats("import", "-", stdin=text, status=1).stderr

    assert is_told("gameId,seed\ng,42")
    assert not is_told(f"{lines(SIX)}\ng,42")
    first_line_of_an_export = stats("export").stdout.splitlines()[0]
    assert not is_told(f'{first_line_of_an_export}\n{{"headers": ')


def test_an_import_counts_what_was_withheld_and_the_records_that_it_restored(stats):
    withheld = [write_line(envelope(), state="withheld") for _ in range(2)]
    assert stats("import", "-", stdin="\n".join([*withheld, ERASURE])).stderr.splitlines() == [
        "Left out, because their player had turned sending off: 2.",
        "Also restored erasures and bans: 1.",
    ]


def test_a_broken_item_is_kept_once_wherever_it_stands_in_its_array(stats):
    broken, whole = "{'seed': 2}", lines(SIX)
    for array in (f"[\n{broken}\n]", f"[\n{broken}]", f"[\n{broken},\n{whole}\n]"):
        stats("import", "-", stdin=array, status=1)
    assert [letter["kind"] for letter in stats.letters()] == ["unreadable-line"]


def test_imports_are_listed_oldest_first_with_a_row_for_each_game(stats, monkeypatch):
    def import_at(hour, *events):
        monkeypatch.setattr(times, "now", lambda: datetime(2027, 1, 2, hour, 4, 5, tzinfo=UTC))
        return commands_in(stats("import", "-", stdin=lines(*events)).stderr)[0][1]

    later = import_at(15, SIX | {"gameId": "apple\x1b", "durationMs": 1})
    earlier = import_at(9, SIX, SIX, SIX | {"gameId": "quest"})
    assert stats("imports").stdout.splitlines() == [
        "Import    Arrived (UTC)        Sessions  Game",
        f"{earlier}  2027-01-02 09:04:05         2  g",
        f"{earlier}  2027-01-02 09:04:05         1  quest",
        f"{later}  2027-01-02 15:04:05         1  apple\\x1b",
    ]


def test_an_exported_line_cannot_bring_an_import_id_that_is_not_one(stats):
    odd = ["\x1b[2J0123abcd", "0123abcd\x1b[2J", "0123ABCD"]
    exported = [write_line(envelope(), receivedAt="2027-01-02T10:00:00Z", importId=each) for each in odd]
    told = stats("import", "-", stdin="\n".join(exported), status=1).stderr
    assert "lines 1, 2, 3: importId is not as `export` wrote it" in told


def test_an_exported_session_that_the_queue_would_now_refuse_is_still_undone_with_its_import(stats):
    once_valid = write_line(envelope(grade="A+"), receivedAt="2027-01-02T10:00:00Z", importId="0123abcd")
    stats("import", "-", stdin=once_valid)
    assert "sessions: 1;" in stats("undo-import", "0123abcd").stdout


@pytest.mark.parametrize(
    "line", [write_line(envelope(), receivedAt="2027-01-02T10:00:00Z"), ERASURE], ids=["session", "record"]
)
def test_the_first_unsigned_line_of_an_export_is_named(stats, line):
    start = write_line(envelope(raw=b"{}", headers={"type": "strata.export.start.v1"}))
    signed = write_line(Signer("s").sign(envelope()), receivedAt="2027-01-02T10:00:00Z")
    letter = write_line(envelope(), receivedAt="2027-01-02T10:00:00Z", deadLetter="It is not signed.")
    export = "\n".join([start, signed, letter, line])
    assert "line 4 of" in stats("import", "-", stdin=export, status=1, STRATA_SIGNING_SECRET="s").stderr


def test_carrying_over_from_a_damaged_export_counts_what_it_found_and_warns_of_the_rest(stats):
    stats("import", "-", stdin=ERASURE)
    without_its_end = "\n".join(stats("export").stdout.splitlines()[:-1])
    done = stats("carry-over", "-", stdin=without_its_end, status=1)
    assert done.stdout.startswith("Carried over erasures and bans: 1; hidden nicknames: 0;")
    assert "Some may be missing" in done.stderr
    assert "its last line" in done.stderr


def test_one_mistake_on_many_lines_is_told_once(stats):
    events = [SIX | {"seed": seed, "outcome": "win"} for seed in range(500)] + [SIX | {"stage": 0}]
    told = stats("import", "-", stdin=lines(*events), status=1).stderr.splitlines()
    assert [line.partition(":")[0] for line in told] == ["lines 1, 2, 3 and 497 more", "line 501"]


def test_a_mistake_that_differs_on_every_line_still_fits_on_a_screen(stats):
    events = [SIX | {"outcome": str(number)} for number in range(500)]
    told = stats("import", "-", stdin=lines(*events), status=1).stderr.splitlines()
    assert len(told) == 21
    assert told[-1].startswith("lines 21, 22, 23 and 477 more")
