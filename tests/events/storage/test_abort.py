"""When an abort ends a transaction, and when it leaves the connection alone."""

import sqlite3
from contextlib import closing, suppress
from types import SimpleNamespace

import pytest
import sqlalchemy as sa

from strata_events import Inbox
from strata_events.errors import HandlerError
from strata_events.storage.abort import Abort, interrupt_and_roll_back
from tests.events.storage.calls import call, call_async
from tests.support.connections import Django, Engine, Psycopg, Sqlite3, SqliteUrl


@pytest.fixture
def timers(monkeypatch):
    """The timers that have been started, which fire only when the test says so."""

    def timer(seconds, fire):
        made = SimpleNamespace(seconds=seconds, fire=fire, start=lambda: started.append(made))
        return made

    started = []
    monkeypatch.setattr("threading.Timer", timer)
    return started


@pytest.mark.parametrize("is_async", [False, True])
def test_only_a_task_is_given_time_to_cancel_its_own_statement(timers, is_async):
    with (abort := Abort()).by(lambda: None, is_async):
        abort()
    assert (timers[0].seconds > 0) == is_async


def test_a_handler_that_returns_before_the_timer_fires_has_its_transaction_ended_once(timers):
    abort, ends = Abort(), []
    with abort.by(lambda: ends.append("ended")):
        abort()
        with pytest.raises(HandlerError, match="time limit"):
            abort.check()
        assert ends == ["ended"]
        timers[0].fire()
    assert ends == ["ended"]


def test_no_transaction_begins_after_an_abort(timers):
    (abort := Abort())()
    with pytest.raises(HandlerError, match="time limit"), abort.by(lambda: None):
        pass


def test_a_late_abort_leaves_the_connection_to_its_next_user(timers):
    abort, ends = Abort(), []
    with abort.by(lambda: ends.append("ended")):
        assert abort.is_in_use
    abort(), timers[0].fire()
    assert (ends, abort.is_in_use) == ([], False)


@pytest.mark.parametrize(
    ("make", "database"),
    [*((each, "SQLite") for each in (Sqlite3, SqliteUrl, Engine, Django)), (Psycopg, "PostgreSQL")],
)
def test_a_handler_that_returns_just_after_its_time_limit_commits_nothing(
    timers, make, database, sqlite_url, request
):
    async def overstay(db):
        await kind.execute(db, "INSERT INTO effects VALUES (1)")
        abort()

    kind, abort = make(sqlite_url if database == "SQLite" else request.getfixturevalue("url")), Abort()
    with closing(kind), pytest.raises(HandlerError, match="time limit"):
        kind.run(call_async(Inbox(kind.source), overstay, is_async=False, abort=abort))
    assert kind.effects() == []


def test_a_handler_that_goes_on_cannot_write_through_sqlites_own_connection():
    with closing(sqlite3.connect(":memory:", check_same_thread=False)) as db:
        interrupt_and_roll_back(db, Abort())
        with pytest.raises(sqlite3.OperationalError, match="readonly"):
            db.execute("CREATE TABLE effects (number)")


@pytest.mark.parametrize("moment", ["in the handler", "during the commit"])
def test_an_engines_connection_is_closed_after_an_abort(timers, sqlite_url, moment):
    def work(db):
        drivers.append(db.connection.driver_connection)
        abort() if moment == "in the handler" else sa.event.listen(db, "commit", lambda _: abort())

    abort, drivers = Abort(), []
    with closing(Engine(sqlite_url)) as kind:
        with suppress(HandlerError):
            call(Inbox(kind.source), work, abort)
        with pytest.raises(sqlite3.ProgrammingError, match="closed"):
            drivers[0].execute("SELECT 1")


def test_after_an_abort_djangos_connection_belongs_to_one_thread_again(timers, url):
    with closing(Django(url)) as kind:
        with pytest.raises(HandlerError, match="time limit"):
            call(Inbox(kind.source), lambda db: abort(), abort := Abort())
        assert not kind.source.allow_thread_sharing
