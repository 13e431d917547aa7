import csv
import io
import json
from datetime import UTC, date, datetime

import pytest

from strata_events.envelope import Envelope
from strata_events.lines import read_envelope, write_line
from strata_events.signing import Signer
from strata_stats.store import dead_letters, erasing
from strata_stats.store.dump import everything
from tests.support.messages import daily_win, envelope, take
from tests.support.sessions import WIN

HOSTILE = "\x1b]0;owned\x07\u202e"
EARLIER = datetime(2027, 1, 2, 3, tzinfo=UTC)


def stats(programs, *arguments, **options):
    return programs.run("strata-stats", *arguments, **options)


@pytest.mark.parametrize("target", ["sqlite", "postgresql"])
def test_export_and_import_rebuild_the_store_on_either_database(
    database, programs, tmp_path, postgresql, target
):
    sessions = [
        envelope("m"),
        daily_win(date(2027, 1, 1), "é😀"),
        daily_win(date(2027, 1, 1), "forger", turns=1),
    ]
    dead = [
        envelope("m", turns=1),
        Envelope(b"\xff\0", {"a": EARLIER}, "property"),
        daily_win(date(2027, 1, 3), "early"),
    ]
    take(database, *sessions, *dead, at=EARLIER)
    erasing.erase(database, "erased-player")
    exported, report = stats(programs, "export").stdout, programs.report()
    assert (report["sessions"], report["mismatches"], report["deadLetters"]) == (2, 2, 2)

    other = {
        "STRATA_DATABASE_URL": f"sqlite:///{tmp_path}/other"
        if target == "sqlite"
        else postgresql.new_database()
    }
    for _ in range(2):
        stats(programs, "import", "-", stdin=exported, **other)
        assert programs.report(**other) == report
    assert sorted(stats(programs, "export", **other).stdout.splitlines()) == sorted(exported.splitlines())
    late = write_line(envelope(playerId="erased-player"))
    assert (
        "0 stored, 0 duplicate, 0 dead, 1 erased"
        in stats(programs, "import", "-", stdin=late, **other).stdout
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_players_file_is_imported_as_saved_and_bad_lines_are_numbered(programs, tmp_path, encoding):
    for _ in range(2):
        programs.run("strata-relay", "play", "13000-001AX", "--moves", WIN)
    first, second = programs.run(
        "strata-relay", "events", "--json", STRATA_SIGNING_SECRET="s"
    ).stdout.splitlines()
    lines = [first, "", "{oops", "[1]", write_line(envelope()), f"  {second} "]
    (tmp_path / "events").write_bytes("\r\n".join(lines).encode(encoding))
    done = stats(programs, "import", tmp_path / "events", status=1, STRATA_SIGNING_SECRET="s")
    assert done.stdout == "2 stored, 0 duplicate, 1 dead, 0 erased, 2 unreadable\n"
    assert [line.partition(":")[0] for line in done.stderr.splitlines()] == ["line 3", "line 4", "line 5"]
    assert programs.report()["verified"] == 2


def test_text_stays_text_in_a_spreadsheet(database, programs):
    names = ["=1+1", " @SUM(A1)", "-2", "\t=1", "a;=1", 'é, "quoted"', HOSTILE]
    take(database, *(envelope(str(index), playerName=name, seed=-5) for index, name in enumerate(names)))
    rows = list(csv.DictReader(io.StringIO(stats(programs, "export", "--format", "csv").stdout)))
    safe = ["'=1+1", "' @SUM(A1)", "'-2", r"\t=1", "a;'=1", 'é, "quoted"', r"\x1b]0;owned\x07\u202e"]
    assert [(row["playerName"], row["seed"]) for row in rows] == [(name, "-5") for name in safe]


def test_text_stays_text_in_a_terminal(database, programs):
    take(database, envelope(gameId=HOSTILE), Envelope(HOSTILE.encode(), {"type": HOSTILE, HOSTILE: HOSTILE}))
    for command in ("report", "report --json", "export", "dead-letters list", "dead-letters show 1"):
        printed = stats(programs, *command.split()).stdout
        assert "owned" in printed
        assert printed.replace("\n", "").isprintable()


def test_dead_letters_are_listed_retried_and_removed(database, programs):
    by_property = envelope(headers={"message_id": None})._replace(property_id="property")
    take(database, envelope("bad", stage=0))
    from_signed_queue = take(database, by_property, signer=Signer("s"))
    assert from_signed_queue == ["dead"]

    def listed():
        return [
            json.loads(line) for line in stats(programs, "dead-letters", "list", "--json").stdout.splitlines()
        ]

    assert [letter["messageId"] for letter in listed()] == ["bad", "property"]
    assert (
        "1 stored, 0 duplicate, 1 dead" in stats(programs, "dead-letters", "retry", "--all", status=1).stdout
    )
    [letter] = listed()
    for arguments in ([], [letter["id"], 99]):
        stats(programs, "dead-letters", "remove", *arguments, status=1)
    assert listed() == [letter]
    stats(programs, "dead-letters", "remove", letter["id"])
    assert programs.report().items() > {"sessions": 1, "deadLetters": 0}.items()


def test_erase_says_what_it_removed(database, programs):
    take(database, envelope(playerId="p"), envelope(playerId="p", stage=0), envelope(playerId="q"))
    assert "sessions: 1; dead letters: 1" in stats(programs, "erase", " p ").stdout
    assert programs.report()["players"] == 1


@pytest.mark.parametrize(("module", "extra"), [("sqlalchemy", "consumer"), ("psycopg", "postgres")])
def test_a_missing_extra_says_what_to_install(programs, module, extra):
    absent = f"import sys; sys.modules['{module}'] = None"
    done = stats(
        programs, "report", before=absent, status=1, STRATA_DATABASE_URL="postgresql://127.0.0.1:1/none"
    )
    assert f'pip install ".[{extra}]"' in done.stderr


def test_events_withheld_by_their_player_are_not_imported(programs):
    programs.run("strata-relay", "disconnect")
    programs.run("strata-relay", "play", "13000-001AX", "--moves", WIN)
    done = stats(programs, "import", "-", stdin=programs.run("strata-relay", "events", "--json").stdout)
    assert ("turned sharing off: 1" in done.stderr, programs.report()["sessions"]) == (True, 0)


def test_an_imported_erasure_erases_and_with_a_secret_must_be_signed(database, programs, tmp_path):
    other = {"STRATA_DATABASE_URL": f"sqlite:///{tmp_path}/other"}
    secret = {"STRATA_SIGNING_SECRET": "s"}
    stats(programs, "erase", "p", **other)
    take(database, envelope(playerId="p"), envelope(playerId="p", stage=0), envelope(playerId="q"))
    stats(programs, "import", "-", stdin=stats(programs, "export", **other).stdout, status=1, **secret)
    assert programs.report()["sessions"] == 2
    stats(programs, "import", "-", stdin=stats(programs, "export", **other, **secret).stdout, **secret)
    assert programs.report().items() > {"sessions": 1, "deadLetters": 0}.items()


def test_an_export_is_one_snapshot(database):
    take(database, envelope("stored"), envelope("also stored"))
    take(database, envelope("waiting"), signer=Signer("s"))
    items = everything(database)
    next(items)
    take(database, envelope("waiting"))
    dead_letters.remove(database, [number for number, _ in dead_letters.read(database)])
    assert [type(item).__name__ for item in items] == ["Stored", "Rejected"]


@pytest.mark.parametrize("raw", [b'{"x":1e999}', b"[" * 995 + b"]" * 995, b"\xff"], ids=range(3))
def test_any_body_is_exported_as_a_line_of_strict_json(raw):
    line = json.loads(write_line(Envelope(raw, {}, "id")), parse_constant=pytest.fail)
    assert read_envelope(line) == (raw, {}, "id")


def test_a_dead_letter_can_be_mended_by_hand(database, programs):
    take(database, envelope(outcome="win", headers={"message_id": None})._replace(property_id="p"))
    shown = stats(programs, "dead-letters", "show", 1, "--json").stdout
    assert "1 stored" in stats(programs, "import", "-", stdin=shown.replace("win", "won")).stdout
