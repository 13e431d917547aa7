"""A whole worker with an inbox: a database's trouble costs no retry, and a handler's stays its own."""

import asyncio
import threading
from contextlib import ExitStack, closing, suppress

import pytest

from strata_events import Inbox, Worker
from strata_events.receiving.ping import Ping
from strata_events.testing import StubBroker
from tests.support.connections import (
    AsyncPsycopg,
    AsyncSessions,
    Django,
    OneSlotEngine,
    Psycopg,
    Sessions,
    SqliteUrl,
)
from tests.support.shop import DSN, Notes, Order, orders, running
from tests.support.waiting import eventually


def worker_for(kind, work, timeout=None, **options):
    """With no retries, a message that is blamed even once shows in the failure queue."""
    worker = Worker(DSN, "orders", inbox=Inbox(kind.source), retry_delays=(), **options)
    worker.handler(timeout=timeout)(kind.handler(work, Order))
    return worker


def failures_after(worker, numbers):
    with StubBroker(worker) as broker:
        for envelope in orders(*numbers):
            broker.publish(envelope)
        broker.run()
        while broker.waiting():
            broker.advance(64)
            broker.run()
        return [each.error for each in broker.failed()]


def insert(kind, db, number):
    return kind.execute(db, f"INSERT INTO effects VALUES ({number})")


@pytest.mark.parametrize(
    ("make", "database"), [(SqliteUrl, "SQLite"), (Django, "SQLite"), (OneSlotEngine, "PostgreSQL")]
)
def test_a_handler_that_never_returns_fails_only_its_own_message(make, database, url, tmp_path):
    async def bill(order, db):
        await insert(kind, db, order.number)
        if order.number == 0:
            may_return.wait(60)

    kind, may_return = (
        make(url if database == "PostgreSQL" else f"sqlite:///{tmp_path}/shop"),
        threading.Event(),
    )
    with closing(kind):
        try:
            failures = failures_after(worker_for(kind, bill, timeout=1, concurrency=2), range(4))
        finally:
            may_return.set()
    assert len(failures) == 1
    assert kind.effects() == [1, 2, 3]


def test_a_full_disk_under_sqlites_log_fails_no_message(tmp_path):
    class Operator(Notes):
        def waiting(self, error):
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    async def bill(order, db):
        await insert(kind, db, order.number)
        calls.append(order)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1, limits[1]) if len(calls) <= 8 else limits)

    resource = pytest.importorskip("resource")
    kind, limits, calls = (
        SqliteUrl(f"sqlite:///{tmp_path}/shop"),
        resource.getrlimit(resource.RLIMIT_FSIZE),
        [],
    )
    kind.sql("PRAGMA journal_mode = WAL")
    try:
        failures = failures_after(worker_for(kind, bill, observer=Operator()), range(5))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert failures == []
    assert kind.effects() == list(range(5))
    assert [order.number for order in calls[:5]] == list(range(5)), "None is tried again at once."


@pytest.mark.parametrize("make", [Sessions, AsyncSessions])
def test_a_database_that_falls_silent_under_a_time_limit_fails_no_message(make, url, postgresql, monkeypatch):
    async def ping_and_then_thaw(ping):
        with thawing, monkeypatch.context() as patch:
            patch.setattr("strata_events.receiving.ping._ANSWER_SECONDS", 0.05)
            await check(ping)

    async def bill(order, db):
        if freezes and freezes.pop():
            thawing.enter_context(postgresql.frozen())
        await insert(kind, db, order.number)

    freezes, check = [True], Ping.check
    monkeypatch.setattr(Ping, "check", ping_and_then_thaw)
    with closing(make(url)) as kind, ExitStack() as thawing:
        assert failures_after(worker_for(kind, bill, timeout=1), range(3)) == []
    assert kind.effects() == [0, 1, 2]


@pytest.mark.parametrize("make", [Psycopg, AsyncSessions, Django])
def test_an_idle_worker_is_ready_only_while_its_database_answers(make, url, postgresql, monkeypatch):
    monkeypatch.setattr("strata_events.receiving.ping._SECONDS_BETWEEN", 0.05)
    with closing(make(url)) as kind:
        worker = worker_for(kind, None)
        with StubBroker(worker), running(worker):
            eventually(lambda: worker.is_ready)
            with postgresql.frozen(), monkeypatch.context() as patch:
                patch.setattr("strata_events.receiving.ping._ANSWER_SECONDS", 0.2)
                eventually(lambda: not worker.is_ready)
                assert worker.is_live
            eventually(lambda: worker.is_ready)


def test_a_worker_whose_database_does_not_exist_is_never_ready(postgresql):
    def ship(order: Order, db): ...

    notes = Notes()
    worker = Worker(DSN, "orders", inbox=Inbox(postgresql.url("mistyped")), observer=notes)
    worker.handler(ship)
    with StubBroker(worker), running(worker):
        eventually(lambda: notes.connections)
        assert not worker.is_ready


@pytest.mark.parametrize("make", [Psycopg, AsyncSessions, Django])
def test_conflicts_under_serializable_fail_no_message(make, url, database_default):
    async def count(order, db):
        calls.append(order)
        await kind.execute(db, "UPDATE effects SET number = number + 1 WHERE pg_sleep(0.002) IS NOT NULL")

    calls = []
    with closing(make(url)) as kind, database_default("default_transaction_isolation", "serializable"):
        kind.sql("INSERT INTO effects VALUES (0)")
        assert failures_after(worker_for(kind, count, concurrency=4), range(40)) == []
    assert kind.effects() == [40]
    assert len(calls) > 40


@pytest.mark.parametrize("make", [AsyncPsycopg, AsyncSessions])
def test_a_handler_that_swallows_its_time_limit_commits_nothing(make, url):
    async def bill(order, db):
        await insert(kind, db, 1)
        with suppress(BaseException):
            await asyncio.sleep(60)
            await insert(kind, db, 2)

    [failure] = failures_after(worker_for(kind := make(url), bill, timeout=0.5), [1])
    assert "0.5 seconds" in failure
    assert kind.effects() == []
