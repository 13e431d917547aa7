"""The connections that the library opens: how they are made, when they are kept, and when closed."""

import asyncio
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest
import sqlalchemy as sa

from strata_events import Inbox, Outbox, StorageError, UnrecoverableError, deliver, storage
from strata_events.errors import HandlerError
from strata_events.testing import StubBroker
from tests.events.storage.calls import call, call_async
from tests.support.connections import (
    AsyncEngine,
    AsyncPsycopg,
    AsyncSessions,
    Django,
    Engine,
    Psycopg,
    SqliteUrl,
    awaited,
)
from tests.support.shop import DSN


@pytest.fixture(params=["SQLite", "psycopg", "an engine"])
def source(request, sqlite_url, tmp_path):
    if request.param == "SQLite":
        (tmp_path / "shop").touch()
        return sqlite_url
    url = request.getfixturevalue("url")
    return url if request.param == "psycopg" else sa.create_engine(url.replace(":", "+psycopg:", 1))


def driver_of(db):
    return getattr(db, "dbapi_connection", db)


def borrowed(pool):
    with pool.borrow() as db:
        return driver_of(db.native)


def is_closed(driver):
    with suppress(sqlite3.ProgrammingError):
        return driver.total_changes < 0 if isinstance(driver, sqlite3.Connection) else driver.closed
    return True


def test_a_relay_keeps_one_connection_for_any_thread_until_it_is_closed(source):
    with closing(Outbox(source).connections) as pool, ThreadPoolExecutor() as threads:
        driver = threads.submit(borrowed, pool).result(30)
        assert borrowed(pool) is driver
        assert not is_closed(driver)
    assert is_closed(driver)


def test_after_an_error_a_relay_keeps_what_it_wrote_and_closes_its_connection(source):
    with closing(Outbox(source).connections) as pool:
        with suppress(LookupError), pool.borrow() as db:
            driver = driver_of(db.native)
            db.write(("CREATE TABLE marks AS SELECT 1 AS mark", {}))
            raise LookupError
        assert is_closed(driver)
        with pool.borrow() as db:
            assert db.execute("SELECT mark FROM marks", {}).rows == [(1,)]


def test_one_delivery_leaves_no_connection_open(sqlite_url):
    driver = borrowed((outbox := Outbox(SqliteUrl(sqlite_url).source)).connections)
    with StubBroker():
        deliver(outbox, DSN)
    assert is_closed(driver)


@pytest.mark.parametrize("source", ["an engine"], indirect=True)
def test_a_relay_on_an_engine_prepares_no_statement_and_takes_no_place_in_its_pool(source):
    with closing(Outbox(source).connections) as pool, pool.borrow() as db:
        prepared = [db.execute("SELECT name FROM pg_prepared_statements", {}).rows for _ in range(10)]
        assert (prepared[-1], source.pool.checkedout()) == ([], 0)


@pytest.mark.parametrize("source", ["psycopg", "an engine"], indirect=True)
def test_a_relay_reads_committed_whatever_the_default(source, database_default):
    with (
        database_default("default_transaction_isolation", "serializable"),
        closing(Outbox(source).connections) as pool,
        pool.borrow() as db,
    ):
        assert db.execute("SHOW transaction_isolation", {}).rows == [("read committed",)]


def test_a_vanished_server_is_given_up_on_within_a_minute_unless_the_url_says_otherwise(url):
    with closing(Outbox(f"{url}?connect_timeout=77").connections) as pool:
        options = borrowed(pool).info.get_parameters()
    with closing(Outbox(url).connections) as pool:
        assert 0 < int(borrowed(pool).info.get_parameters()["connect_timeout"]) <= 10
    assert options["connect_timeout"] == "77"
    assert 0 < int(options["keepalives_idle"]) + int(options["keepalives_interval"]) < 30
    assert 10_000 <= int(options["tcp_user_timeout"]) <= 60_000


@pytest.mark.parametrize("make", [SqliteUrl, Psycopg, AsyncPsycopg, Engine, AsyncEngine])
def test_an_inbox_keeps_one_connection_until_it_is_closed(make, sqlite_url, request):
    async def driver(db):
        db = getattr(db, "sync_connection", db)
        return db.connection.driver_connection if isinstance(db, sa.Connection) else db

    async def twice():
        drivers = [await call_async(inbox, driver, is_async=kind.is_async) for _ in range(2)]
        await inbox.close()
        return drivers

    kind = make(sqlite_url if make is SqliteUrl else request.getfixturevalue("url"))
    inbox = Inbox(kind.source)
    first, second = kind.run(twice())
    assert first is second
    assert is_closed(first)


@pytest.mark.parametrize("make", [Psycopg, AsyncPsycopg])
def test_the_loss_of_one_connection_closes_the_idle_ones_which_a_restart_has_ended_too(make, url):
    async def note(db):
        return db

    async def leave_one_idle_and_lose_the_other(db):
        idle.append(await call_async(inbox, note, is_async=kind.is_async))
        await awaited(db.execute("SELECT pg_terminate_backend(pg_backend_pid())"))

    kind, inbox, idle = make(url), Inbox(url), []
    with pytest.raises(StorageError, match="connection to the database was lost"):
        kind.run(call_async(inbox, leave_one_idle_and_lose_the_other, is_async=kind.is_async))
    assert idle[0].closed


def test_a_handler_that_commits_by_a_statement_fails_for_good(url):
    inbox = Inbox(Psycopg(url).source)
    with pytest.raises(UnrecoverableError, match="the worker commits"):
        call(inbox, lambda db: db.execute("COMMIT"))
    asyncio.run(inbox.close())


def test_a_missing_driver_names_the_extra_that_has_it(monkeypatch):
    monkeypatch.setattr(storage, "_load", storage._load.__wrapped__)
    monkeypatch.delitem(sys.modules, "strata_events.storage.postgresql", raising=False)
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(StorageError, match=r"^psycopg is missing.*extra `postgres`"):
        Outbox("postgresql:///shop")


@pytest.mark.parametrize("make", [AsyncPsycopg, AsyncEngine, AsyncSessions])
def test_an_async_handler_awaits_its_statements_and_cannot_hide_an_error_in_one(make, url):
    async def divide_by_zero(db):
        pending = db.execute("SELECT 1 / 0" if make is AsyncPsycopg else sa.text("SELECT 1 / 0"))
        with suppress(Exception):
            await pending

    async def once():
        with pytest.raises(HandlerError, match="rolled back"):
            await call_async(inbox, divide_by_zero)
        await inbox.close()

    inbox = Inbox(make(url).source)
    asyncio.run(once())


@pytest.mark.parametrize("make", [Engine, AsyncSessions, Django])
def test_a_connection_that_is_lost_under_a_handler_is_the_databases_fault(make, url):
    def lose(db):
        return kind.execute(db, "SELECT pg_terminate_backend(pg_backend_pid())")

    with closing(make(url)) as kind, pytest.raises(StorageError, match="connection to the database was lost"):
        kind.run(call_async(Inbox(kind.source), lose, is_async=kind.is_async))
