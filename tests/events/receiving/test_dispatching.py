"""What becomes of a message, for each thing that a handler can return or raise."""

import asyncio
import itertools
import sqlite3
import sys
import threading
from collections import deque
from concurrent.futures import Future
from contextlib import closing, contextmanager
from contextvars import copy_context
from functools import partial, wraps

import pytest
from pydantic import BaseModel

from strata_events import (
    BrokerError,
    EncodingError,
    Message,
    Observer,
    Received,
    Signer,
    Worker,
    encode,
    publish,
)
from strata_events.testing import StubBroker
from tests.support.shop import DSN, Invoice, Order


class Plain(BaseModel):
    number: int = 1


INVOICE = Invoice(number=1)


@pytest.mark.parametrize(
    ("result", "named"),
    [
        (lambda order: {INVOICE}, "Invoice inside a set"),
        (lambda order: {"reply": INVOICE}, "Invoice inside"),
        (lambda order: deque([INVOICE]), "Invoice inside"),
        (lambda order: [[INVOICE]], "Invoice inside"),
        (lambda order: map(str, [1]), "(map)"),
        (lambda order: (each for each in [INVOICE]), "(generator)"),
        (lambda order: encode(INVOICE), "Envelope"),
        (lambda order: [INVOICE, Plain()], "Plain"),
        (lambda order: Invoice, "Invoice"),
        (lambda order: Future(), "(Future)"),
        (lambda order: threading.Thread(), "(Thread)"),
        (lambda order: order, "that it received"),
        (lambda order: [order.model_copy()], "that it received"),
    ],
    ids=itertools.count(),
)
def test_a_result_that_looks_meant_but_would_be_dropped_is_an_error(shop, result, named):
    def handle(order: Order):
        return result(order)

    assert shop.run(shop.worker(handle, retry_delays=[1]), 1) == []
    assert ([named in error for error in shop.errors], shop.notes.delays) == ([True], [None])


def test_a_result_that_is_plainly_no_reply_means_nothing(shop):
    with closing(sqlite3.connect(":memory:")) as db:
        results = [True, 7, "done", {"rows": [1]}, [], object(), db.execute("SELECT 1")]

        def handle(order: Order):
            return results[order.number]

        assert (shop.run(shop.worker(handle), *range(len(results))), shop.errors) == ([], [])


@pytest.mark.parametrize("concurrency", [1, 2])
@pytest.mark.parametrize("is_async", [False, True])
def test_sys_exit_fails_its_message_and_not_the_worker(shop, concurrency, is_async):
    def handle(order: Order):
        return sys.exit(0) if order.number == 1 else Invoice(number=order.number)

    async def handle_async(order: Order):
        return handle(order)

    assert shop.run(shop.worker(handle_async if is_async else handle, concurrency=concurrency), 1, 2) == [2]
    assert ["sys.exit(0)" in error for error in shop.errors] == [True]


def test_an_observer_that_fails_is_logged_and_changes_nothing(shop, caplog):
    class Broken(Observer):
        def consuming(self, *_):
            raise ZeroDivisionError

        failed = beat = consuming

    def handle(order: Order):
        assert order.number == 2
        return Invoice(number=2)

    assert shop.run(shop.worker(handle, observer=Broken()), 1, 2) == [2]
    assert (len(shop.errors), list(shop.broker.queues["shop.orders"])) == (1, [])
    assert sorted(record.args for record in caplog.records) == [("beat",), ("consuming",), ("failed",)]


def test_retries_take_no_time_in_a_test_and_keep_the_ids_and_headers(shop):
    seen = []

    def handle(order: Received[Order]):
        seen.append((order.message_id, order.headers["tenant"]))
        raise LookupError

    worker = shop.worker(handle, retry_delays=(60, 3600), signer=Signer("secret"))
    order = encode(Order(number=1))
    shop.run(worker, order._replace(headers={**order.headers, "tenant": "north"}))
    assert (seen, shop.notes.delays) == ([(order.message_id, "north")] * 3, [60, 3600, None])


def test_methods_partials_objects_and_decorated_functions_are_handlers(shop):
    class Billing:
        def method(self, order: "Order"):
            return Invoice(number=1)

        async def __call__(self, order: "Order"):
            return Invoice(number=2)

    async def with_rate(rate, order: "Order", *, tax):
        return Invoice(number=rate + tax)

    @wraps(Billing.__call__.__get__(Billing()))
    def decorated(order):
        return Billing()(order)

    handlers = Billing().method, Billing(), partial(with_rate, 1, tax=2), decorated
    assert [shop.run(shop.worker(handler), 1) for handler in handlers] == [[1], [2], [3], [2]]


def test_sending_after_the_handler_has_returned_is_an_error(shop):
    contexts = []

    def handle(order: Order):
        contexts.append(copy_context())  # As a task that the handler forgot to await would have.

    shop.run(worker := shop.worker(handle), 1)
    with pytest.raises(RuntimeError, match=r"worker\.send"):
        contexts[0].run(worker.send, INVOICE)


def test_hooks_wrap_each_handling_in_order_and_cannot_hide_a_failure(shop):
    steps = []

    def handle(order: Order):
        steps.append(threading.current_thread())
        assert order.number == 1

    worker = shop.worker(handle, concurrency=2, prefetch=2)

    @worker.around
    def outer(messages):
        steps.append(messages[0].message.number)
        yield

    @worker.around
    @contextmanager
    def reporting(messages):
        steps.append(threading.current_thread())
        try:
            yield
        except AssertionError:
            steps.append("reported")

    shop.run(worker, 1)
    assert steps == [1, steps[1], steps[1]]
    shop.run(worker, 2)
    assert (steps[-1], len(shop.errors)) == ("reported", 1)


def test_an_async_hook_wraps_only_async_handlers(shop):
    def plain(order: Order): ...
    async def asynchronous(order: Order):
        steps.append("handled")

    async def hook(messages):
        await asyncio.sleep(0)
        yield
        steps.append("after")

    steps, worker = [], shop.worker(asynchronous)
    worker.around(hook)
    shop.run(worker, 1)
    assert steps == ["handled", "after"]
    (worker := shop.worker(plain)).around(hook)
    with pytest.raises(TypeError, match="plain"):
        worker.run()
    with pytest.raises(TypeError, match="yield"):
        worker.around(plain)


def test_a_delayed_reply_waits_until_time_is_advanced():
    seen, worker = [], Worker(DSN, "orders")

    @worker.handler
    def remind(order: Order):
        worker.send(Invoice(number=order.number), delay=3600, headers={"reason": "late"})

    @worker.handler
    def take(invoice: Received[Invoice]):
        seen.append(invoice.headers["reason"])

    with StubBroker(worker) as broker:
        broker.publish(Order(number=1))
        for seconds, expected in ((0, []), (3590, []), (10, ["late"])):
            broker.advance(seconds)
            broker.run()
            assert seen == expected


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"headers": {"message_id": "1"}}, "message_id"),
        ({"headers": {"x-strata-attempts": "9"}}, "x-strata-attempts"),
        ({"headers": {"BCC": "other"}}, "BCC"),
        ({"headers": {"user": 7}}, "user must be text"),
        ({"headers": {"two words": ""}}, "two words"),
        ({"headers": {"large": "x" * 20_000}}, "16,384"),
        ({"delay": 31 * 24 * 3600}, "30 days"),
        ({"delay": float("nan")}, "nan"),
        ({"delay": "60"}, "'60'"),
    ],
    ids=itertools.count(),
)
def test_a_wrong_header_or_delay_is_refused(options, named):
    with StubBroker() as broker, pytest.raises(EncodingError, match=named):
        publish(DSN, INVOICE, **options)
    assert broker.envelopes == []


def test_a_signature_covers_the_senders_own_headers(shop):
    def handle(order: Received[Order]):
        return Invoice(number=len(order.headers.keys() & {"tenant", "added"}))

    signer = Signer("secret")
    with StubBroker() as sent:
        publish(DSN, Order(number=1), signer, headers={"tenant": "north"})
    [order], worker = sent.envelopes, shop.worker(handle, signer=signer)
    with StubBroker(worker) as broker:
        for change in ({"added": "later"}, {"tenant": "south"}):
            broker.queues["shop.orders"].append(order._replace(headers={**order.headers, **change}))
        broker.run()
        assert (broker.sent(Invoice), ["does not match" in each.error for each in broker.failed()]) == (
            [INVOICE],
            [True],
        )


def test_a_test_cannot_publish_what_no_worker_takes_or_reach_a_real_broker(shop):
    class Unheard(Message, type="unheard.v1"):
        pass

    def handle(order: Order): ...

    with pytest.raises(BrokerError, match=r"unheard\.v1"):
        shop.run(shop.worker(handle), Unheard())
    with pytest.raises(RuntimeError, match="`with` block"):
        StubBroker(shop.worker(handle)).run()


def test_a_test_waits_for_neither_a_retry_nor_a_rate(shop):
    def handle(order: Order):
        assert order.number == 1
        return INVOICE

    async def handle_async(order: Order):
        return handle(order)

    slow = {"retry_delays": [86_400], "rate": 1e-6}
    for worker in (shop.worker(handle, **slow), shop.worker(handle_async, concurrency=9, **slow)):
        assert (shop.run(worker, 1, 2), len(shop.errors)) == ([1], 1)
