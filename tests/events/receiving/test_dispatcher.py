"""Whose fault a failed call was, what a repeat sends, and what the worker counts."""

import asyncio
import sqlite3
import sys
from contextlib import closing, suppress
from unittest.mock import AsyncMock

import pytest

from strata_events import (
    BrokerError,
    Envelope,
    Inbox,
    Message,
    StorageError,
    TimeLimitError,
    UnrecoverableError,
)
from strata_events.errors import ConflictError, HandlerError
from strata_events.receiving.dispatcher import Dispatcher
from strata_events.receiving.history import ERROR
from strata_events.receiving.runners import InlineRunner
from tests.events.receiving.by_hand import FAILURES, QUEUE
from tests.support.shop import Invoice, Order, orders
from tests.support.waiting import eventually


def bill(order: Order):
    return Invoice(number=order.number)


@pytest.fixture
def db():
    with closing(sqlite3.connect(":memory:", check_same_thread=False)) as db:
        yield db


@pytest.fixture
def billing(by_hand, db):
    """Makes a worker with an inbox, whose `dispatch` runs its next job."""

    def start(handler=bill, runner=None):
        def dispatch():
            job = eventually(worker.schedule.take)
            worker.clock.now += 0.25
            asyncio.run(worker.dispatcher.dispatch(job))
            worker.schedule.finish(job)

        worker = by_hand(handler=handler, prefetch=5, has_inbox=True)
        worker.dispatcher = Dispatcher(worker.run, runner or InlineRunner(), Inbox(db), [], ())
        worker.dispatch = dispatch
        return worker

    return start


def test_a_repeat_sends_nothing_while_the_replies_to_the_first_are_on_their_way(broker, billing):
    worker, broker.refusals[Invoice.type_name] = billing(), BrokerError("The connection was lost.")
    broker.queues[QUEUE] += orders(1) * 2
    worker.turn()
    worker.dispatch()
    worker.dispatch()
    worker.turn()
    assert worker.connection.acknowledged == 1


def test_a_repeat_over_a_new_connection_sends_the_replies_that_the_old_one_lost(broker, billing, db):
    old, broker.refusals[Invoice.type_name] = billing(), BrokerError("The connection was lost.")
    broker.put(1)
    old.turn()
    [_still_in_memory] = old.schedule.waiting
    old.dispatch()
    old.consumer.close()
    broker.refusals.clear()
    new = billing()
    new.dispatcher = old.dispatcher
    new.turn()
    new.dispatch()
    eventually(lambda: new.turn() and (broker.envelopes or new.connection.acknowledged))
    assert broker.sent(Invoice) == [Invoice(number=1)]
    new.dispatch()
    new.turn_until_acknowledged(1)
    assert db.execute("SELECT count(*), count(unsent) FROM inbox").fetchone() == (1, 0)


def test_a_message_whose_replies_went_out_is_acknowledged_though_the_inbox_cannot_note_it(
    broker, billing, db
):
    worker = billing()
    broker.put(1)
    worker.turn()
    worker.dispatch()
    db.execute("PRAGMA query_only = ON")
    worker.dispatch()
    worker.turn()
    assert worker.connection.acknowledged == 1


def test_an_inbox_that_cannot_be_written_pauses_the_worker_until_a_handler_is_reached(broker, billing, db):
    def refuse(order: Order):
        raise UnrecoverableError("No.")

    worker = billing(refuse)
    broker.put(1)
    worker.turn()
    db.execute("PRAGMA query_only = ON")
    worker.dispatch()
    assert "readonly" in str(worker.schedule.outage)
    assert (worker.notes.waits, worker.run.tally.seconds[Order.type_name]) == ([worker.schedule.outage], 0)
    db.execute("PRAGMA query_only = OFF")
    worker.dispatch()
    assert (worker.schedule.pauses, worker.run.tally.seconds[Order.type_name]) == (0, 0.25)


class Expiring:
    """A runner under which each time limit passes, either in the handler or before it is reached."""

    def __init__(self, is_before_the_handler):
        self._is_before_the_handler = is_before_the_handler

    async def call(self, job, work):
        if self._is_before_the_handler:
            job.give_up()
        with suppress(HandlerError):
            await work
        raise TimeLimitError("It took too long.")


def test_a_time_limit_in_the_handler_is_the_messages_fault_if_the_database_answers(broker, billing):
    worker = billing(runner=Expiring(is_before_the_handler=False))
    broker.put(1)
    worker.turn()
    worker.dispatch()
    worker.turn_until_acknowledged(1)
    assert broker.count(FAILURES) == 1


def test_a_time_limit_pauses_the_worker_if_the_database_is_silent(broker, billing):
    worker = billing(runner=Expiring(is_before_the_handler=False))
    worker.dispatcher.inbox.ping.check = AsyncMock(side_effect=StorageError("It did not answer."))
    broker.put(1)
    worker.turn()
    worker.dispatch()
    assert str(worker.schedule.outage) == "It did not answer."
    assert worker.run.tally.seconds[Order.type_name] == 0


def test_a_time_limit_before_the_handler_keeps_it_from_being_called_and_costs_no_retry(broker, billing):
    def handle(order: Order):
        calls.append(order)

    calls, worker = [], billing(handle, Expiring(is_before_the_handler=True))
    broker.put(1)
    worker.turn()
    for _ in range(3):
        worker.dispatch()
    worker.turn_until_acknowledged(1)
    assert (calls, worker.notes.delays, worker.notes.waits) == ([], [1], [])
    assert worker.run.tally.seconds[Order.type_name] == 0


@pytest.mark.parametrize(("error", "tries"), [(ConflictError, 11), (StorageError, 3)])
def test_trouble_with_the_database_inside_a_handler_is_tried_again_and_then_steps_aside(
    shop, db, error, tries
):
    def handle(order: Order):
        calls.append(order)
        assert len(calls) < 50
        raise error

    calls = []
    shop.run(shop.worker(handle, inbox=Inbox(db)), 1)
    assert (len(calls), shop.notes.delays, shop.notes.waits) == (tries, [1], [])


@pytest.mark.parametrize("has_inbox", [False, True])
def test_only_a_worker_with_an_inbox_refuses_a_message_with_no_id(broker, by_hand, db, has_inbox):
    class FromPhp(Message, php_class="App\\Order"):
        pass

    def handle(order: FromPhp): ...

    worker = by_hand(handler=handle)
    broker.queues[QUEUE].append(Envelope(b"{}", {"type": "App\\Order", "Content-Type": "application/json"}))
    worker.turn()
    dispatcher = Dispatcher(worker.run, InlineRunner(), Inbox(db) if has_inbox else None, [], ())
    asyncio.run(dispatcher.dispatch(worker.schedule.take()))
    worker.turn_until_acknowledged(1)
    assert ["no id" in each.headers[ERROR] for each in broker.queues[FAILURES]] == [True] * has_inbox


def test_an_inbox_that_does_not_suit_the_handlers_is_refused_before_any_message(shop, db):
    with pytest.raises(TypeError, match="does not suit bill"):
        shop.run(shop.worker(bill, inbox=Inbox(db), concurrency=2), 1)


def test_a_batch_is_halved_until_its_bad_message_is_alone_and_each_message_is_counted(shop):
    def store(batch: list[Order]):
        sizes.append(len(batch))
        assert Order(number=0) not in batch

    sizes, worker = [], shop.worker(batch=store)
    shop.run(worker, *range(8))
    assert sizes == [8, 4, 2, 1, 1, 2, 4]
    counts = [worker.tally.outcomes[Order.type_name, each] for each in ("done", "split", "failed")]
    assert counts == [7, 8, 1]


def test_a_handler_for_envelopes_is_called_again_once_its_store_is_back(shop):
    def store(batch: list[Envelope]):
        sizes.append(len(batch))
        if len(sizes) == 1:
            raise ConnectionError

    sizes, worker = [], shop.worker(batch=store, binding_keys=["#"], hold_on=[ConnectionError])
    shop.run(worker, 1, 2)
    assert (sizes, len(shop.notes.waits), worker.tally.outcomes["*", "done"]) == ([2, 2], 1, 2)


@pytest.mark.parametrize(
    ("result", "error", "cause"),
    [
        (lambda: sys.exit(3), HandlerError, r"sys\.exit\(3\)"),
        (lambda: iter([]), UnrecoverableError, "unfinished"),
    ],
    ids=["exit", "unfinished"],
)
def test_a_handler_for_envelopes_that_has_not_done_its_work_ends_the_worker(shop, result, error, cause):
    def store(batch: list[Envelope]):
        return result()

    with pytest.raises(error, match=cause):
        shop.run(shop.worker(batch=store, binding_keys=["#"]), 1)
    assert len(shop.broker.queues[QUEUE]) == 1


@pytest.mark.parametrize("is_async", [False, True])
def test_the_traceback_of_an_exit_shows_where_it_was_called(shop, is_async):
    def leave(order: Order):
        sys.exit(1)

    async def leave_async(order: Order):
        leave(order)

    shop.run(shop.worker(leave_async if is_async else leave), 1)
    with shop.broker as broker:
        assert "in leave\n" in broker.failed()[0].traceback


def test_a_call_that_succeeds_is_timed_and_ends_an_outage(broker, billing):
    worker = billing()
    broker.put(1, 2)
    worker.turn()
    worker.schedule.pause(job := worker.schedule.take(), OSError())
    worker.schedule.finish(job)
    worker.dispatch()
    assert (worker.schedule.pauses, worker.run.tally.seconds[Order.type_name]) == (0, 0.25)


def test_a_repeat_is_known_by_the_inbox_alone_once_the_replies_are_marked_as_sent(broker, billing, db):
    worker, [order] = billing(), orders(1)
    broker.queues[QUEUE].append(order)
    worker.turn()
    [_still_in_memory] = worker.schedule.waiting
    worker.dispatch()
    worker.dispatch()
    with db:
        db.execute("DELETE FROM inbox")
    broker.queues[QUEUE].append(order)
    worker.turn()
    worker.dispatch()
    assert db.execute("SELECT count(*) FROM inbox").fetchone() == (1,)


def test_what_a_batch_handler_returns_begins_a_new_flow(shop):
    def bill_all(batch: list[Order]):
        return Invoice(number=len(batch))

    shop.run(shop.worker(batch=bill_all), 1, 2)
    assert ["causation_id" in each.headers for each in shop.broker.envelopes] == [False]
