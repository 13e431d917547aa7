"""Django's settings and habits hold for a handler and for a relay."""

import asyncio
import sys
from contextlib import closing
from types import SimpleNamespace

import pytest
from asgiref.sync import sync_to_async
from django.db import connections, transaction

from strata_events import Inbox, Outbox, StorageError, Worker, storage
from strata_events.testing import StubBroker
from tests.events.storage.calls import call
from tests.support.connections import Django
from tests.support.shop import DSN, Order
from tests.support.waiting import eventually


@pytest.fixture
def django(sqlite_url):
    with closing(Django(sqlite_url)) as kind:
        yield kind


@pytest.fixture
def on_postgresql(url):
    with closing(Django(url)) as kind:
        yield kind


def as_a_request(kind, work):
    async def scoped():
        async with storage.request_scope()(False):
            return work()

    return kind.run(scoped())


def drop_connections(kind):
    others = "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
    ended = set(kind.sql(f"SELECT pid, pg_terminate_backend(pid) {others}"))
    eventually(lambda: ended.isdisjoint(kind.sql(f"SELECT pid {others}")))


@pytest.mark.parametrize("is_async", [False, True])
def test_old_connections_are_closed_before_and_after_a_handler(django, is_async):
    def use():
        db = connections[django.alias]
        was_open.append(db.connection is not None)
        db.ensure_connection()

    async def in_djangos_thread(work):
        await sync_to_async(work)() if is_async else work()

    async def around_and_inside():
        await in_djangos_thread(use)
        async with storage.request_scope()(is_async):
            await in_djangos_thread(use)
        await in_djangos_thread(use)
        await in_djangos_thread(connections.close_all)

    was_open = []
    asyncio.run(around_and_inside()) if is_async else django.run(around_and_inside())
    assert was_open == [False, False, False]


def test_a_test_cases_transaction_outlasts_a_handler(django):
    with transaction.atomic(django.alias):
        as_a_request(django, lambda: django.source.cursor().execute("INSERT INTO effects VALUES (1)"))
    assert django.effects() == [1]


def test_a_program_that_has_not_set_django_up_is_left_alone(django, monkeypatch):
    monkeypatch.setattr("django.conf.settings", SimpleNamespace(configured=False))
    assert storage.request_scope() is None
    for name in ("django.db", "django.conf"):
        monkeypatch.delitem(sys.modules, name)
    assert storage.request_scope() is None


@pytest.mark.parametrize(("age", "is_kept"), [(0, True), (None, True), (1e-9, False)])
def test_an_inbox_keeps_its_connection_unless_that_has_a_greatest_age(django, age, is_kept):
    django.source.settings_dict["CONN_MAX_AGE"], inbox = age, Inbox(django.source)
    first, second = (as_a_request(django, lambda: call(inbox, lambda db: db.connection)) for _ in range(2))
    assert (first is second) == is_kept


def test_an_inbox_refuses_to_run_inside_a_transaction_that_it_could_not_commit(django):
    with transaction.atomic(django.alias), pytest.raises(StorageError, match="durable"):
        call(Inbox(django.source))


def test_an_async_handler_is_refused_an_inbox(django):
    async def bill(order: Order): ...

    worker = Worker(DSN, "orders", inbox=Inbox(django.source))
    worker.handler(bill)
    with StubBroker(worker), pytest.raises(TypeError, match="not async"):
        worker.run(until_empty=True)


def test_sqlite_always_answers_a_ping(django):
    assert asyncio.run(Inbox(django.source).ping.check()) is None


def test_a_relay_has_djangos_role_and_its_options(on_postgresql):
    options = {"assume_role": "pg_monitor", "options": "-c search_path=shop"}
    on_postgresql.source.settings_dict["OPTIONS"] |= options
    with closing(Outbox(on_postgresql.source).connections) as pool, pool.borrow() as db:
        found = db.execute("SELECT current_user, current_setting('search_path')", {}).rows
    assert found == [("pg_monitor", "shop")]


def test_with_health_checks_a_handler_never_meets_a_connection_that_was_lost_while_idle(on_postgresql):
    kind, inbox = on_postgresql, Inbox(on_postgresql.source)
    kind.source.settings_dict["CONN_HEALTH_CHECKS"] = True
    as_a_request(kind, lambda: call(inbox))
    drop_connections(kind)
    as_a_request(kind, lambda: call(inbox))
    assert kind.sql("SELECT count(*) FROM inbox") == [2]


def test_a_restart_costs_a_pool_one_error_and_not_one_for_each_connection(on_postgresql):
    kind, inbox = on_postgresql, Inbox(on_postgresql.source)
    kind.source.settings_dict["OPTIONS"]["pool"] = {"min_size": 3}
    try:
        call(inbox)
        assert kind.source.connection is None, "The pool has its connection back."
        kind.source.pool.wait()
        with pytest.raises(StorageError, match="lost"):
            call(inbox, lambda db: (drop_connections(kind), db.cursor().execute("SELECT 1")))
        call(inbox)
    finally:
        kind.source.close_pool()
    assert kind.sql("SELECT count(*) FROM inbox") == [2]
