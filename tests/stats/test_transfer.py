"""Export, import, and what the commands print."""

import csv
import errno
import io
import itertools
import json
import re
import tempfile
from datetime import UTC, date, datetime

import pytest

from strata_events import Envelope, Signer
from strata_events.lines import read_envelope, write_line
from tests.support.messages import SIX, daily_win, envelope, take
from tests.support.sessions import WIN

HOSTILE = "\x1b]0;owned\x07\u202e"
EARLIER = datetime(2027, 1, 2, 3, tzinfo=UTC)


@pytest.mark.parametrize("target", ["sqlite", "postgresql"])
def test_export_and_import_rebuild_the_store_on_either_database(
    database, stats, tmp_path, postgresql, target
):
    day = date(2027, 1, 1)
    sessions = [envelope("m"), daily_win(day, "é😀"), daily_win(day, "forger", turns=1)]
    dead = [envelope("m", turns=1), Envelope(b"\xff\0", {"a": EARLIER}, "property")]
    take(database, *sessions, *dead, daily_win(date(2027, 1, 3), "early"), at=EARLIER)
    stats("erase", "erased-player")
    exported, report = stats("export").stdout, stats.report()
    assert (report["sessions"], report["mismatches"], report["deadLetters"]) == (2, 2, 2)

    url = f"sqlite:///{tmp_path}/other" if target == "sqlite" else postgresql.new_database()
    other = {"STRATA_DATABASE_URL": url}
    for _ in range(2):
        stats("import", "-", stdin=exported, **other)
        assert stats.report(**other) == report
    assert sorted(stats("export", **other).stdout.splitlines()) == sorted(exported.splitlines())
    assert "0 stored, 0 duplicate, 0 dead, 1 erased" in stats.store(
        envelope(playerId="erased-player"), **other
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_is_imported_as_saved_and_bad_lines_are_numbered(stats, tmp_path, encoding):
    first, second = (write_line(Signer("s").sign(daily_win(date(2027, 1, 1), name))) for name in "ab")
    lines = [first, "", "{oops", "[1]", write_line(envelope()), f"  {second} "]
    (tmp_path / "events").write_bytes("\r\n".join(lines).encode(encoding))
    done = stats("import", tmp_path / "events", status=1, STRATA_SIGNING_SECRET="s")
    assert {"2 stored", "1 dead", "2 unreadable"} < set(done.stdout.strip().split(", "))
    assert re.findall("line .", done.stderr) == ["line 3", "line 4", "line 5"]
    assert stats.report()["verified"] == 2


def test_a_players_events_are_imported_unless_they_were_withheld(stats, programs):
    programs.run("strata-relay", "play", "13000-001AX", "--moves", WIN)
    [event] = programs.events()
    done = stats("import", "-", stdin=json.dumps(event | {"state": "withheld"}))
    assert ("off: 1" in done.stderr, stats.report()["sessions"]) == (True, 0)
    stats("import", "-", stdin=json.dumps(event))
    assert stats.report()["verified"] == 1


def test_text_stays_text_in_a_spreadsheet(stats):
    names = ["=1+1", " @SUM(A1)", "-2", "\t=1", "a;=1", 'Zoë, "quoted"', HOSTILE]
    stats.store(*(envelope(str(index), playerName=name, seed=-5) for index, name in enumerate(names)))
    exported = stats("export", "--format", "csv").stdout_bytes
    assert exported.startswith(b"\xef\xbb\xbfmessageId,")
    rows = list(csv.DictReader(io.StringIO(exported.decode())))
    safe = ["'=1+1", "' @SUM(A1)", "'-2", r"\t=1", "a;'=1", 'Zoë, "quoted"', r"\x1b]0;owned\x07\u202e"]
    assert [(row["playerName"], row["seed"]) for row in rows] == [(name, "-5") for name in safe]


def test_text_stays_text_in_a_terminal(stats):
    hostile_letter = Envelope(HOSTILE.encode(), {"type": HOSTILE, HOSTILE: HOSTILE})
    stats.store(envelope(gameId=HOSTILE, playerId="p"), hostile_letter, status=1)
    for command in (
        "report",
        "report --json",
        "export",
        "dead-letters list",
        "dead-letters show 1",
        "erase p",
    ):
        printed = stats(*command.split()).stdout
        assert "owned" in printed
        assert printed.replace("\n", "").isprintable()


def test_a_missing_extra_says_what_to_install(programs):
    absent, url = "import sys; sys.modules['psycopg'] = None", "postgresql:///none"
    done = programs.run("strata-stats", "report", before=absent, status=1, STRATA_DATABASE_URL=url)
    assert "[postgres]" in done.stderr


@pytest.mark.parametrize("raw", [b'{"x":1e999}', b"[" * 995 + b"]" * 995, b"\xff"], ids=itertools.count())
def test_any_body_is_exported_as_a_line_of_strict_json(raw):
    line = json.loads(write_line(Envelope(raw, {}, "id")), parse_constant=pytest.fail)
    assert read_envelope(line) == (raw, {}, "id")


def test_a_file_that_is_not_whole_text_says_how_to_save_it(stats):
    cut = json.dumps(SIX).encode("utf-16")[:-1]
    assert "save it as UTF-8" in stats("import", "-", stdin=cut, status=1).stderr


def test_a_file_with_no_room_for_its_copy_says_where_to_make_room(stats, monkeypatch):
    def fill_the_disk(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("shutil.copyfileobj", fill_the_disk)
    said = stats("import", "-", stdin=json.dumps(SIX), status=1).stderr
    assert "(No space left on device), and nothing was imported" in said
    assert tempfile.gettempdir() in said


def test_a_spreadsheet_is_marked_as_utf_8(stats):
    stats.store(envelope())
    assert stats("export", "--format", "csv").stdout.startswith("\ufeff")
