"""Stores from each release, and sessions that an earlier build could not verify."""

import json
import shutil
import sqlite3
from contextlib import closing
from datetime import date

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from strata_rules.rulesets import CLASSIC, RULESETS
from strata_rules.rulesets.v1 import Classic
from strata_stats.ingest import verify
from strata_stats.maintenance.records import KINDS
from strata_stats.reports.results import results
from strata_stats.store import tables
from strata_stats.store.engine.database import Database
from strata_stats.store.players.players import hash_id
from strata_stats.store.queries import scans
from strata_stats.store.queries.scope import Scope
from tests.support.messages import LATER, SIX, daily_win, envelope
from tests.support.old_store import make_tables_of_1_0
from tests.support.programs import ROOT, dying

RELEASED = ROOT / "tests/formats/statistics-0001.sqlite3"
EXPORTED = (ROOT / "tests/formats/export-1.jsonl").read_text()
DAY = date(2027, 1, 2)


def records(export):
    """An export as the earlier releases wrote it, with no line to start or end it."""
    return "".join(export.stdout.splitlines(keepends=True)[1:-1])


@pytest.fixture
def released(home):
    home.mkdir()
    return shutil.copy(RELEASED, home / "statistics.sqlite3")


@pytest.fixture
def old_store(store_url):
    """A store at revision 0001 on either database, with the rows of the released one."""
    with (
        closing(Database(store_url)) as database,
        closing(sqlite3.connect(f"file:{RELEASED}?immutable=1", uri=True)) as source,
        database.writing() as connection,
    ):
        old = make_tables_of_1_0(connection)
        source.row_factory = sqlite3.Row
        for name in ("sessions", "dead_letters", "erased_players"):
            rows = [dict(row) for row in source.execute(f"SELECT * FROM {name}")]
            connection.execute(old[name].insert(), rows)


def test_a_store_from_release_1_0_opens_whole(stats, released):
    done = stats("export")
    assert (records(done), "4 of 4 sessions" in done.stderr) == (EXPORTED, True)
    assert stats.report().items() > {"sessions": 4, "verified": 3, "deadLetters": 1}.items()
    assert stats.report("--app-version", "1.0.0", "--rules", 1)["sessions"] == 3
    assert "Upgrading" not in stats("export").stderr


def test_an_export_from_release_1_0_is_imported_whole(stats):
    stats("import", "-", stdin=EXPORTED)
    assert records(stats("export")) == EXPORTED


@pytest.mark.parametrize("released", ["statistics-0002.sqlite3", "export-2.jsonl"])
def test_a_store_and_an_export_from_release_2_0_open_whole(stats, home, released):
    exported, store = (ROOT / "tests/formats/export-2.jsonl").read_text(), home / "statistics.sqlite3"
    if released.endswith(".jsonl"):
        stats("import", "-", stdin=exported)
    else:
        home.mkdir()
        shutil.copy(ROOT / "tests/formats" / released, store)
    assert records(stats("export")) == exported
    figures = {"sessions": 5, "players": 3, "verified": 3, "mismatches": 1, "deadLetters": 3}
    assert stats.report().items() > figures.items()
    with closing(Database(f"sqlite:///{store}")) as database:
        daily = results(database, date(2027, 1, 4), LATER, 2, hash_id("the secret of Zoë's game"))
    assert ([leader.name for leader in daily.top], daily.you.rank) == (["Zoë", None], 1)
    said = stats.store(envelope("pruned"), envelope(playerId="left"), envelope(playerId="someone-who-left"))
    assert said.startswith("0 stored, 1 duplicate, 0 dead, 2 erased")


@pytest.mark.parametrize("released", ["statistics-0003.sqlite3", "export-3.jsonl"])
def test_a_store_and_an_export_of_the_third_format_open_whole(stats, home, released):
    exported, store = (ROOT / "tests/formats/export-3.jsonl").read_text(), home / "statistics.sqlite3"
    if released.endswith(".jsonl"):
        stats("import", "-", stdin=exported)
    else:
        home.mkdir()
        shutil.copy(ROOT / "tests/formats" / released, store)
    assert sorted(stats("export").stdout.splitlines()) == sorted(exported.splitlines())
    types = {json.loads(line)["headers"].get("type") for line in exported.splitlines()}
    assert {kind.type_name for kind in KINDS} < types
    with closing(Database(f"sqlite:///{store}")) as database:
        daily = results(database, date(2027, 1, 4), LATER, 2, hash_id("the secret of Zoë's game"))
        with database.reading() as connection:
            assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []
    assert ([leader.name for leader in daily.top], daily.you.rank) == (["Zoë the Second", None], 1)
    assert stats("import", "-", stdin=json.dumps(SIX | {"playerId": "p1"})).stdout.startswith(
        "0 stored, 1 dup"
    )


@pytest.mark.parametrize("released", ["statistics-0004.sqlite3", "export-4.jsonl"])
def test_a_store_and_an_export_of_the_fourth_format_open_whole_with_their_imports(stats, home, released):
    exported = (ROOT / "tests/formats/export-4.jsonl").read_text()
    if released.endswith(".jsonl"):
        stats("import", "-", stdin=exported)
    else:
        home.mkdir()
        shutil.copy(ROOT / "tests/formats" / released, home / "statistics.sqlite3")
    assert sorted(stats("export").stdout.splitlines()) == sorted(exported.splitlines())
    pruned, whole = (row.split()[0] for row in stats("imports").stdout.splitlines()[1:])
    assert "sessions: 1; dead letters: 0." in stats("undo-import", pruned).stdout
    assert "sessions: 2; dead letters: 1." in stats("undo-import", whole).stdout


@pytest.mark.usefixtures("old_store")
def test_an_upgrade_that_is_killed_carries_on(stats, programs):
    one_at_a_time = "import strata_stats.maintenance.upgrade as upgrade; upgrade._BATCH = 1\n"
    programs.run(
        "strata-stats", "report", before=one_at_a_time + dying("strata_stats.cli.console:tell"), status=-9
    )
    done = stats("export")
    assert (records(done), "3 of 3 sessions" in done.stderr) == (EXPORTED, True)
    assert stats.report().items() > {"sessions": 4, "players": 1}.items()


def test_the_upgrade_puts_right_what_1_0_got_wrong(stats, released):
    def change(number, verdict, reason, **fields):
        body = json.dumps(fields).encode()
        store.execute(
            "UPDATE sessions SET verdict = ?, verdict_reason = ?, body = ? WHERE id = ?",
            (verdict, reason, body, number),
        )

    ours = json.loads(daily_win(DAY, "p").body)
    with closing(sqlite3.connect(released)) as store, store:
        change(1, "mismatch", "there is no such board", **ours | {"stage": 6})
        change(2, "unverifiable", "another game", **SIX, grade="A+", completedAt="1970-01-01T00:00:00Z")
        store.execute("UPDATE dead_letters SET body = zeroblob(3000000)")
    report = stats.report()
    assert (report["sessions"], report["mismatches"], [day["date"] for day in report["days"]]) == (
        4,
        0,
        [str(DAY)],
    )
    assert "3,000,000 bytes" in stats("dead-letters", "show", 1).stdout
    assert released.stat().st_size < 500_000


@pytest.mark.usefixtures("store_url")
def test_what_a_build_does_not_know_is_verified_by_the_next(stats, monkeypatch):
    class Later(Classic):
        version = 9

    changes = [{}, {"rulesVersion": 9}, {"rulesVersion": 9, "turns": 1}, {"rulesVersion": 10}]
    sessions = [daily_win(DAY, "p", **each) for each in changes]
    with monkeypatch.context() as earlier:
        earlier.setattr(CLASSIC, "stages", CLASSIC.stages[:3])
        verify._board.cache_clear()
        stats.store(*sessions)
    assert stats.report().items() > {"sessions": 4, "verified": 0, "mismatches": 0}.items()

    monkeypatch.setitem(RULESETS, 9, Later())
    assert "3 sessions" in stats("import", "-", stdin=stats("export").stdout).stderr
    assert stats.report().items() > {"sessions": 3, "verified": 2, "mismatches": 1}.items()


def test_a_damaged_row_does_not_stop_the_upgrade(stats, released):
    with closing(sqlite3.connect(released)) as store, store:
        store.execute("UPDATE sessions SET body = CAST('{' AS BLOB) WHERE message_id = 'six'")
        for signature in "ab":  # Once they are cut to size, nothing tells these two apart.
            headers = json.dumps([{"Body-Sign": signature}, None])
            columns = "fingerprint, received_ms, reason, envelope, body"
            store.execute(
                f"INSERT INTO dead_letters ({columns}) VALUES (?, 0, '', ?, zeroblob(1e6))",
                (signature, headers),
            )
    assert stats.report()["sessions"] == 3
    assert [letter["messageId"] for letter in stats.letters()] == ["bad", None, "six"]


def test_the_upgrade_gives_the_summaries_each_sessions_true_count_of_hints(stats, home):
    home.mkdir()
    path = shutil.copy(ROOT / "tests/formats/statistics-0003.sqlite3", home / "statistics.sqlite3")
    with closing(sqlite3.connect(path)) as store, store:
        for table in ("sessions", "pruned_sessions"):
            store.execute(f"UPDATE {table} SET hints = 3")
    stats("report")
    with closing(Database(f"sqlite:///{path}")) as database, database.reading() as connection:
        frames = list(scans.frames(connection, Scope(), "ladder", ["hints"]))
    assert {hints for frame in frames for hints in frame.measures["hints"]} == {3}


@pytest.mark.parametrize(("table", "measure"), [("sessions", "undos"), ("pruned_sessions", "hints")])
def test_two_undos_or_hints_are_enough_to_have_a_day_summarised_again(stats, home, table, measure):
    home.mkdir()
    path = shutil.copy(ROOT / "tests/formats/statistics-0003.sqlite3", home / "statistics.sqlite3")
    with closing(sqlite3.connect(path)) as store, store:
        store.execute(f"UPDATE {table} SET {measure} = 2")
    stats("report")
    with closing(Database(f"sqlite:///{path}")) as database, database.reading() as connection:
        tracks = (scans.frames(connection, Scope(), track, [measure]) for track in ("ladder", "daily"))
        assert 2 in {count for frames in tracks for frame in frames for count in frame.measures[measure]}


def test_the_upgrade_judges_the_leaderboards_of_2_0_again(stats, home):
    home.mkdir()
    path = shutil.copy(ROOT / "tests/formats/statistics-0002.sqlite3", home / "statistics.sqlite3")
    with closing(sqlite3.connect(path)) as store, store:
        for table in ("daily_entries", "daily_tallies"):
            store.execute(f"UPDATE {table} SET standing = 'late' WHERE standing = 'ranked'")
    assert "Upgrading" in stats("report").stderr
    with closing(Database(f"sqlite:///{path}")) as database:
        assert len(results(database, date(2027, 1, 4), LATER, 2).top) == 2
    assert "Upgrading" not in stats("report").stderr
