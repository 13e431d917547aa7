"""One suite for the outbox and the inbox, on every kind of connection."""

import asyncio
import sqlite3
import time
from contextlib import ExitStack, closing, suppress

import psycopg
import pytest

from strata_events import Inbox, Outbox, Received, StorageError, Worker, deliver
from strata_events.testing import StubBroker
from tests.support.connections import AsyncEngine, AsyncPsycopg, AsyncSessions, Django, Psycopg, awaited
from tests.support.shop import DSN, Invoice, Notes, Order, orders
from tests.support.waiting import eventually

DAY = 24 * 3600


def worker_for(kind, work, name="orders", *, in_batches=False, **options):
    worker = Worker(DSN, name, inbox=Inbox(kind.source), **{"retry_delays": ()} | options)
    if in_batches:
        worker.batch_handler(kind.handler(work, list[Order]))
    else:
        worker.handler(kind.handler(work, Order))
    return worker


def handle(worker, *envelopes):
    with StubBroker(worker) as broker:
        for envelope in envelopes:
            broker.publish(envelope)
        broker.run()
        return [each.number for each in broker.sent(Invoice)], [each.error for each in broker.failed()]


def insert(kind, db, number):
    return kind.execute(db, f"INSERT INTO effects VALUES ({number})")


def test_a_commit_sends_the_message_and_a_rollback_sends_nothing(kind):
    async def place(number):
        with suppress(LookupError):
            async with kind.begin() as db:
                await kind.add(db, Order(number=number), headers={"tenant": "é:%s"})
                await insert(kind, db, number)
                if number == 2:
                    raise LookupError

    for number in (1, 2, 3):
        kind.run(place(number))
    outbox = Outbox(kind.source)
    with StubBroker() as broker:
        assert [deliver(outbox, DSN), deliver(outbox, DSN)] == [(2, None), (0, None)]
    assert [each.number for each in broker.sent(Order)] == kind.effects() == [1, 3]
    assert (broker.envelopes[0].headers["tenant"], outbox.counts()) == ("é:%s", {"delivered": 2})
    outbox.connections.close()


def test_delivering_inside_a_transaction_neither_sends_nor_commits_it(kind):
    async def place():
        async with kind.begin() as db:
            await kind.add(db, Order(number=1))
        with suppress(LookupError):
            async with kind.begin() as db:
                await kind.add(db, Order(number=2), state="held")
                await kind.add(db, Order(number=3))
                # SQLite has one writer, and only a sqlite3 connection lets the marks join its transaction.
                if kind.on_postgresql or isinstance(db, sqlite3.Connection):
                    assert deliver(Outbox(db), DSN) == (1, None)
                raise LookupError

    with StubBroker() as broker:
        kind.run(place())
        deliver(Outbox(kind.url), DSN)
    assert {each.number for each in broker.sent(Order)} == {1}
    assert kind.sql("SELECT state FROM outbox") == ["delivered"]


def test_each_effect_happens_once_and_a_failure_leaves_none(kind):
    async def bill(order, db):
        await insert(kind, db, order.number)
        await kind.add(db, Invoice(number=-order.number))
        assert order.number != 2
        return Invoice(number=order.number)

    sent = orders(1, 2, 3)
    replies, errors = handle(worker_for(kind, bill), *sent, sent[0])
    assert (kind.effects(), replies, len(errors)) == ([1, 3], [1, 3], 1)
    assert kind.sql("SELECT count(*) FROM outbox") == kind.sql("SELECT count(*) FROM inbox") == [2]
    assert kind.sql("SELECT count(unsent) FROM inbox") == [0]
    # Another worker has its own memory in the same table.
    handle(worker_for(kind, bill, "others"), sent[0])
    assert kind.effects() == [1, 1, 3]


def test_a_batch_leaves_out_its_repeats_and_its_one_bad_message(kind):
    sizes = []

    async def store(batch, db):
        sizes.append(len(batch))
        for order in batch:
            await insert(kind, db, order.number)
            assert order.number != 13

    worker, sent = worker_for(kind, store, in_batches=True), orders(*range(20))
    assert len(handle(worker, *sent[:3])[1]) == 0
    assert len(handle(worker, *sent, *sent[5:7])[1]) == 1
    assert (kind.effects(), max(sizes) > 10) == ([number for number in range(20) if number != 13], True)


def test_replies_outlive_a_crash_after_the_commit(kind, monkeypatch):
    class Crash(BaseException):
        pass

    def crash(*_):
        raise Crash

    async def bill(order, db):
        await insert(kind, db, order.number)
        return [Invoice(number=1), Invoice(number=2)]

    worker = worker_for(kind, bill)
    with StubBroker(worker) as broker:
        broker.publish(Order(number=7))
        with monkeypatch.context() as patch, pytest.raises(Crash):
            patch.setattr(broker, "route", crash), broker.run()
        broker.run()
    assert (kind.effects(), [each.number for each in broker.sent(Invoice)]) == ([7], [1, 2])


def test_a_handler_that_commits_and_then_fails_loses_nothing(kind):
    is_mended = False

    async def bill(order, db):
        await insert(kind, db, 1)
        if not is_mended:
            await awaited(db.commit())
            raise LookupError
        await insert(kind, db, 2)

    worker, [order] = worker_for(kind, bill), orders(1)
    assert (len(handle(worker, order)[1]), kind.effects()) == (1, [])
    is_mended = True
    assert (handle(worker, order)[1], kind.effects()) == ([], [1, 2])


def test_a_handler_that_rolls_back_is_not_taken_for_done(kind):
    async def bill(order, db):
        await insert(kind, db, 1)
        await awaited(db.rollback())
        await insert(kind, db, 2)
        return Invoice(number=1)

    replies, errors = handle(worker_for(kind, bill), *orders(1))
    assert (replies, len(errors), kind.effects(), kind.sql("SELECT queue FROM inbox")) == ([], 1, [], [])


def test_an_error_that_the_handler_swallowed_is_not_taken_for_a_commit(postgresql_kind):
    kind = postgresql_kind

    async def bill(order, db):
        await insert(kind, db, order.number)
        with suppress(Exception):
            await insert(kind, db, "1 / 0" if order.number == 1 else 0)

    _, errors = handle(worker_for(kind, bill), *orders(1, 2))
    assert (len(errors), kind.effects()) == (1, [0, 2])


@pytest.mark.parametrize("moment", ["while idle", "in the handler", "in a handler that replies"])
def test_a_dropped_connection_is_replaced_and_costs_no_retry(postgresql_kind, moment):
    kind, drops = postgresql_kind, [2]

    def drop_connections():
        kind.sql(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity"
            " WHERE datname = current_database() AND pid <> pg_backend_pid()"
        )

    async def bill(order, db):
        await insert(kind, db, order.number)
        if "handler" in moment and order.number in drops:
            drops.clear(), drop_connections()
        return Invoice(number=order.number) if "replies" in moment else None

    worker = worker_for(kind, bill)

    @worker.around
    def between_handlers(messages: list[Received[Order]]):
        if moment == "while idle" and messages[0].message.number in drops:
            drops.clear(), drop_connections()
        yield

    assert (handle(worker, *orders(1, 2, 3))[1], kind.effects(), drops) == ([], [1, 2, 3], [])


def test_many_at_once_each_happen_once(postgresql_kind):
    kind = postgresql_kind

    async def bill(order, db):
        await insert(kind, db, order.number)

    sent = orders(*range(30))
    twice = [envelope for each in sent for envelope in (each, each)]
    assert (handle(worker_for(kind, bill, concurrency=4), *twice)[1], kind.effects()) == ([], list(range(30)))


def test_with_no_table_messages_are_held_and_the_error_says_why(kind):
    async def bill(order, db): ...

    worker = worker_for(kind, bill, observer=(notes := Notes()))
    handle(worker, *orders(1))
    kind.sql("ALTER TABLE inbox RENAME COLUMN handled_at TO elsewhere")
    with pytest.raises(StorageError, match="handled_at"):
        handle(worker, *orders(2, 3))
    assert notes.delays == []


@pytest.mark.parametrize(("days", "is_forgotten"), [(29, False), (31, True)])
def test_an_id_is_forgotten_after_30_days_unless_a_reply_is_unsent(kind, days, is_forgotten):
    async def bill(order, db): ...

    then = int(time.time()) - days * DAY
    for row in (
        "'shop.orders', 'done', NULL",
        "'shop.orders', 'owing', '{}'",
        "'shop.others', 'theirs', NULL",
    ):
        kind.sql(f"INSERT INTO inbox (queue, message_id, unsent, handled_at) VALUES ({row}, {then})")
    handle(worker_for(kind, bill), *orders(1))
    left = set(kind.sql(f"SELECT message_id FROM inbox WHERE handled_at = {then}"))
    assert left == ({"owing", "theirs"} if is_forgotten else {"owing", "theirs", "done"})


@pytest.mark.parametrize("make", [Psycopg, AsyncPsycopg])
def test_the_error_by_which_psycopg_rolls_back_fails_the_message(make, url):
    async def bill(order, db):
        await insert(kind, db, 1)
        raise psycopg.Rollback

    kind = make(url)
    _, [error] = handle(worker_for(kind, bill), *orders(1))
    assert ("HandlerError" in error, "rolled back" in error, kind.effects()) == (True, True, [])


def test_nothing_is_acknowledged_if_django_is_set_to_leave_the_commit_to_someone_else(url):
    async def bill(order, db): ...

    with closing(Django(url)) as kind:
        kind.source.settings_dict["AUTOCOMMIT"] = False
        with pytest.raises(StorageError, match="AUTOCOMMIT"):
            handle(worker_for(kind, bill), *orders(1))


def test_a_django_handler_that_asks_for_a_rollback_is_not_taken_for_done(tmp_path):
    async def bill(order, db):
        await insert(kind, db, 1)
        db.set_rollback(True)  # As an error that the ORM raised and the handler caught does.

    with closing(Django(f"sqlite:///{tmp_path}/shop")) as kind:
        _, errors = handle(worker_for(kind, bill), *orders(1))
    assert (len(errors), kind.effects()) == (1, [])


@pytest.mark.parametrize("in_batches", [False, True])
def test_replies_and_repeats_read_only_their_own_rows_of_an_inbox_with_no_statistics(postgresql, in_batches):
    kind, sent = Psycopg(postgresql.new_database()), orders(*range(200))
    kind.sql("ALTER TABLE inbox SET (autovacuum_enabled = false)")

    async def bill(given, db):
        return Invoice(number=0)

    for _ in range(2):
        handle(worker_for(kind, bill, in_batches=in_batches, prefetch=8), *sent)

    def counted(column):
        return kind.sql(f"SELECT {column} FROM pg_stat_user_tables WHERE relname = 'inbox'")[0]

    others = "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
    eventually(lambda: not kind.sql(others) and counted("n_tup_ins") == len(sent))
    assert counted("seq_tup_read + idx_tup_fetch") < 10 * len(sent)


@pytest.mark.parametrize("make", [AsyncPsycopg, AsyncEngine, AsyncSessions])
def test_a_time_limit_that_falls_as_a_transaction_begins_loses_no_later_message(postgresql, make):
    """asyncpg would take each later transaction on that connection for a savepoint, and commit nothing."""
    kind, freezes, thawing = make(postgresql.new_database()), [2], ExitStack()
    worker = Worker(DSN, "orders", inbox=Inbox(kind.source), retry_delays=[1] * 20)

    @worker.handler(timeout=0.5)
    async def bill(order: Order, db):
        await insert(kind, db, order.number)

    @worker.around
    def freeze(messages: list[Received[Order]]):
        if messages[0].message.number in freezes:
            freezes.clear(), thawing.enter_context(postgresql.frozen())
            asyncio.get_running_loop().call_later(0.7, thawing.close)
        yield

    with thawing:
        assert handle(worker, *orders(1, 2, 3, 4)) == ([], [])
    assert (kind.effects(), freezes) == ([1, 2, 3, 4], [])


def test_a_batchs_replies_are_not_sent_again_for_a_repeat(kind):
    async def bill(batch, db):
        return Invoice(number=len(batch))

    worker, sent = worker_for(kind, bill, in_batches=True), orders(1, 2, 3)
    assert [handle(worker, *sent), handle(worker, *sent)] == [([3], []), ([], [])]
