"""Opening a store, and the SQL view."""

import json
import shutil
import socket
import sqlite3
from contextlib import closing
from datetime import date
from importlib.resources import files

import psycopg
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from strata_events.contract import SessionCompleted
from strata_stats.errors import RowRefusedError, StoreError, StoreUnavailableError
from strata_stats.maintenance import undoing
from strata_stats.store import tables
from strata_stats.store.engine.database import Database
from tests.support.messages import daily_win, envelope, take
from tests.support.programs import ROOT

READERS = [
    "report",
    "export",
    "erase a-long-player-id",
    "dead-letters list",
    "prune --older-than 1",
    "rebuild",
]


def test_the_migrations_give_the_declared_tables(database):
    with database.reading() as connection:
        context = MigrationContext.configure(connection)
        migrations = ScriptDirectory(str(files("strata_stats.store.engine") / "migrations"))
        assert context.get_current_revision() == migrations.get_current_head()
        assert compare_metadata(context, tables.metadata) == []


def test_a_reader_cannot_write_and_a_newer_store_is_refused(database):
    upgrade = "UPDATE alembic_version SET version_num = '9999'"
    with pytest.raises(StoreError, match=r"read-?only"), database.reading() as connection:
        connection.exec_driver_sql(upgrade)
    with database.writing() as connection:
        connection.exec_driver_sql(upgrade)
    with pytest.raises(StoreError, match="newer"):
        database.migrate()


@pytest.mark.parametrize(
    "url",
    ["mysql://u:hunter2@h/d", "postgresql://u:a@hunter2@h/d", "postgresql://u:a@h:hunter2", "sqlite://", "x"],
)
def test_a_bad_url_is_explained_without_its_password(stats, url):
    said = stats("report", status=1, STRATA_DATABASE_URL=url).stderr
    assert ("STRATA_DATABASE_URL" in said, "hunter2" in said) == (True, False)


@pytest.mark.parametrize("command", READERS)
def test_a_mistyped_path_is_an_error_and_makes_nothing(stats, tmp_path, command):
    said = stats(*command.split(), status=1, STRATA_DATABASE_URL=f"sqlite:///{tmp_path}/typo/store").stderr
    assert ("no store" in said, "typo/store" in said, (tmp_path / "typo").exists()) == (True, True, False)


def test_an_empty_postgresql_database_is_not_made_a_store_by_reading_it(stats, postgresql):
    url = postgresql.new_database()
    for command in READERS[:2]:
        assert "no store" in stats(command, status=1, STRATA_DATABASE_URL=url).stderr


@pytest.mark.parametrize("command", ["consume --until-empty", "serve --port 0", "import -", "report"])
def test_a_players_save_is_refused_and_untouched(stats, tmp_path, command):
    original = ROOT / "tests/formats/saves-1.sqlite3"
    save = shutil.copy(original, tmp_path / "saves.sqlite3")
    with socket.create_server(("127.0.0.1", 0)) as no_broker:
        dsn = f"amqp://127.0.0.1:{no_broker.getsockname()[1]}//"
        env = {"STRATA_DATABASE_URL": f"sqlite:///{save}", "EVENT_TRANSPORT_DSN": dsn}
        said = stats(*command.split(), status=1, stdin="{}", **env).stderr
    assert ("another program" in said, str(save) in said) == (True, True)
    assert (list(tmp_path.glob("saves*")), save.read_bytes()) == ([save], original.read_bytes())


def test_errors_are_told_apart_by_code_in_any_language(postgresql, tmp_path):
    def sqlite_error(code, words):
        error = sqlite3.OperationalError(words)
        error.sqlite_errorcode = code
        return error

    for error, kind in [
        (psycopg.errors.InsufficientPrivilege("keine Berechtigung für Tabelle sessions"), StoreError),
        (psycopg.errors.UndefinedTable("la relation « sessions » n'existe pas"), StoreError),
        (psycopg.errors.IoError("could not open file: permission denied"), StoreUnavailableError),
        (psycopg.errors.CheckViolation("Check-Constraint verletzt"), RowRefusedError),
        (sqlite_error(sqlite3.SQLITE_ERROR, "no such table: sessions"), StoreError),
        (sqlite_error(sqlite3.SQLITE_IOERR_WRITE, "disk I/O error"), StoreUnavailableError),
    ]:
        url = postgresql.url() if isinstance(error, psycopg.Error) else f"sqlite:///{tmp_path}/store"
        with closing(Database(url)) as database, pytest.raises(StoreError) as raised, database.reading():
            raise error
        assert raised.type is kind


def test_the_view_gives_every_field_and_a_games_own(database):
    win = daily_win(date(2027, 1, 2), "Zoë", at="23:00:00.5-02:00", biome="ice", odd="\0 \\u0000")
    take(database, win, envelope(moves=None))
    with database.reading() as connection:
        query = (
            "SELECT *, event ->> 'biome' AS biome, event ->> 'odd' AS odd FROM game_sessions ORDER BY turns"
        )
        if "sqlite" not in database.name:
            connection.exec_driver_sql("SET LOCAL TIME ZONE 'UTC'")
        full, bare = connection.exec_driver_sql(query).mappings()
    assert set(SessionCompleted.model_fields) < set(full), "A migration must add the field to game_sessions."
    assert (full["player_name"], full["biome"], full["verdict"]) == ("Zoë", "ice", "verified")
    assert (str(full["day"]), str(full["daily_date"]), str(full["completed_at"])[11:21]) == (
        "2027-01-03",
        "2027-01-02",
        "01:00:00.5",
    )
    moves = json.loads(full["moves"]) if isinstance(full["moves"], str) else full["moves"]
    assert moves == json.loads(win.body)["moves"]
    assert (bare["moves"], bare["started_at"], bare["daily_date"], bare["biome"]) == (None,) * 4


def test_a_store_that_sqlalchemy_2_0_misplaced_is_not_passed_over_for_an_empty_one(stats, tmp_path):
    home, misplaced = tmp_path / "Application Support", tmp_path / "Application%20Support"
    misplaced.mkdir()
    shutil.copy(ROOT / "tests/formats/statistics-0002.sqlite3", misplaced / "statistics.sqlite3")
    for command in ("import -", "report"):
        said = stats(*command.split(), stdin="{}", status=1, STRATA_HOME=str(home)).stderr
        assert (str(misplaced) in said, str(home) in said, home.exists()) == (True, True, False)
    where_it_lies = f"sqlite:///{misplaced}/statistics.sqlite3".replace("%", "%25")
    assert stats.report(STRATA_DATABASE_URL=where_it_lies)["sessions"] == 5
    misplaced.rename(home)
    assert stats.report(STRATA_HOME=str(home))["sessions"] == 5


def test_a_home_with_a_space_holds_its_own_store(stats, tmp_path):
    stats.store(envelope(), STRATA_HOME=str(home := tmp_path / "Application Support/50% é?"))
    assert list(tmp_path.rglob("*.sqlite3")) == [home / "statistics.sqlite3"]


def test_a_commit_to_a_file_that_was_deleted_meanwhile_is_not_reported_as_done(tmp_path):
    with closing(Database(f"sqlite:///{tmp_path}/store")) as database:
        database.migrate()
        with pytest.raises(StoreUnavailableError, match="deleted"), database.writing():
            (tmp_path / "store").unlink()
        with pytest.raises(StoreUnavailableError, match="deleted"):
            database.migrate()
    assert not (tmp_path / "store").exists()


def test_a_store_keeps_to_its_own_schema(stats, postgresql):
    with psycopg.connect(url := postgresql.new_database(), autocommit=True) as other:
        other.execute("CREATE SCHEMA stats; CREATE TABLE sessions (token text)")
        other.execute("CREATE TABLE alembic_version AS SELECT 'theirs' AS version_num")
        ours = {"STRATA_DATABASE_URL": f"{url}?options=-csearch_path%3Dstats,public"}
        stats.store(envelope(), **ours)
        assert stats.report(**ours)["sessions"] == 1
        assert other.execute("SELECT * FROM alembic_version").fetchall() == [("theirs",)]


def test_idle_players_are_not_forgotten_while_a_writer_may_be_adding_their_sessions(postgresql):
    with closing(Database(postgresql.new_database(), lock_seconds=1)) as database:
        database.migrate()
        with database.writing(), pytest.raises(StoreUnavailableError):
            undoing.forget_idle_players(database, [1])


@pytest.mark.parametrize("turn", ["reading", "writing"])
def test_a_file_that_is_replaced_after_it_was_made_is_neither_read_nor_written(tmp_path, turn):
    with closing(Database(f"sqlite:///{tmp_path}/store")) as database:
        database.migrate()
        shutil.copy(tmp_path / "store", tmp_path / "copy").replace(tmp_path / "store")
        with pytest.raises(StoreUnavailableError, match="was replaced"), getattr(database, turn)():
            pytest.fail("The transaction began.")
