"""Looking up a secret's owner from an event loop."""

import asyncio
from contextlib import closing

import psycopg
import pytest

from strata_stats.store.engine.database import Database
from strata_stats.store.players import secrets
from strata_stats.store.players.players import Player
from tests.support.waiting import free_port

ADA, BO = Player("ada", "strata-relay"), Player("bo", 'Zoë\'s "game" 100%')


@pytest.fixture
def look():
    with asyncio.Runner() as runner:
        yield lambda reader: runner.run(secrets.owners_from_the_loop(reader, ["a", "b", "nobody's"]))


def test_an_async_reader_sees_each_commit_at_once_and_waits_for_no_writer(database, look):
    reader = database.async_reader()
    assert look(reader) == {}
    with database.writing() as connection:
        secrets.bind(connection, {"a": ADA, "b": BO})
    with database.writing() as connection:
        secrets.unbind(connection, [ADA])
        assert look(reader) == {"a": ADA, "b": BO}
    assert look(reader) == {"b": BO}
    assert database.scrub(seconds=0)  # No snapshot is left open.


def test_an_async_reader_at_a_missing_file_creates_none_and_finds_the_store_once_it_is_made(tmp_path, look):
    file = tmp_path / "100% of #1.sqlite3"
    with closing(Database(f"sqlite:///{file}")) as database:
        assert look(reader := database.async_reader()) == {}
        assert not list(tmp_path.glob("100*"))
        database.migrate()
        with database.writing() as connection:
            secrets.bind(connection, {"a": ADA})
        assert look(reader) == {"a": ADA}


def test_an_async_reader_at_a_server_that_is_away_finds_nothing(look):
    with closing(Database(f"postgresql://127.0.0.1:{free_port()}/away")) as database:
        assert look(database.async_reader()) == {}


def test_an_async_reader_connects_again_after_its_connection_is_cut(postgresql, look):
    with closing(Database(url := postgresql.new_database())) as database:
        database.migrate()
        with database.writing() as connection:
            secrets.bind(connection, {"a": ADA})
        assert look(reader := database.async_reader()) == {"a": ADA}
        with psycopg.connect(url) as connection:
            connection.execute(
                "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
                "WHERE datname = current_database() AND pid <> pg_backend_pid()"
            )
        assert [look(reader), look(reader)] == [{}, {"a": ADA}]


def test_an_async_reader_gives_up_on_a_frozen_server_and_comes_back_with_it(postgresql, look):
    with closing(Database(postgresql.new_database())) as database:
        database.migrate()
        with database.writing() as connection:
            secrets.bind(connection, {"a": ADA})
        assert look(reader := database.async_reader()) == {"a": ADA}
        with postgresql.frozen():
            assert [look(reader), look(reader)] == [{}, {}]  # One in its query, and one as it connects.
        assert look(reader) == {"a": ADA}
