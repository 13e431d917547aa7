"""Many messages at once, each by itself."""

import asyncio
import threading
from contextvars import ContextVar

import pytest

from strata_events import Envelope, Sender, Worker
from strata_events.receiving.prefetch import Prefetch
from strata_events.testing import StubBroker
from tests.support.shop import DSN, Invoice, Order, running
from tests.support.waiting import eventually


def test_by_default_plain_handlers_run_in_order_in_the_callers_thread_with_no_loop(shop):
    def handle(order: Order):
        assert threading.current_thread() is threading.main_thread()
        return asyncio.run(asyncio.sleep(0, Invoice(number=order.number)))

    assert shop.run(shop.worker(handle), *range(30)) == list(range(30))


@pytest.mark.parametrize(("options", "at_once"), [({}, 1), ({"concurrency": 5}, 5)])
def test_async_handlers_run_as_many_at_once_as_asked_and_overtake_only_those_beside_them(
    shop, options, at_once
):
    async def handle(order: Order):
        started.append(order.number)
        running.append(order)
        most.append(len(running))
        async with asyncio.timeout(30):  # The broker's thread may be slow to bring the first few.
            while max(most) < at_once:
                await asyncio.sleep(0.001)
        for _ in range(order.number % 3 + 5):
            await asyncio.sleep(0)
        running.remove(order)
        return Invoice(number=order.number)

    started, running, most = [], [], []
    assert sorted(shop.run(shop.worker(handle, **options), *range(20))) == list(range(20))
    assert max(abs(number - place) for place, number in enumerate(started)) < at_once
    assert max(most) == at_once


def test_plain_handlers_run_in_threads(shop):
    everyone = threading.Barrier(4, timeout=30)

    def handle(order: Order):
        everyone.wait()
        return Invoice(number=order.number)

    assert sorted(shop.run(shop.worker(handle, concurrency=4), *range(8))) == list(range(8))


def test_a_slow_message_holds_up_no_other(shop):
    others_done = asyncio.Event()

    async def handle(order: Order):
        if order.number == 0:
            await asyncio.wait_for(others_done.wait(), 30)
        elif order.number == 500:
            others_done.set()
        assert order.number != 7
        return Invoice(number=order.number)

    replies = shop.run(shop.worker(handle, concurrency=2), *range(501))
    assert (replies[-1], len(replies), len(shop.errors)) == (0, 500, 1)


def test_a_time_limit_or_a_cancelled_wait_fails_one_message_and_is_no_outage(shop):
    async def handle(order: Order):
        if order.number == 1:
            await asyncio.Event().wait()
        if order.number == 2:
            (future := asyncio.Future()).cancel()
            await future
        return Invoice(number=order.number)

    worker = shop.worker(hold_on=[TimeoutError])
    worker.handler(timeout=0.05)(handle)
    assert shop.run(worker, 1, 2, 3) == [3]
    assert ("0.05 seconds" in shop.errors[0], "cancelled" in shop.errors[1]) == (True, True)


@pytest.mark.parametrize("ending", ["stop", "cancel"])
def test_inside_an_applications_loop_a_stop_finishes_the_work_and_a_cancel_gives_it_back(ending):
    worker, done = Worker(DSN, "orders", concurrency=2), []

    async def application():
        begun, release = asyncio.Barrier(3), asyncio.Event()

        @worker.handler
        async def handle(order: Order):
            await begun.wait()
            await release.wait()
            done.append(order.number)

        with StubBroker(worker) as broker, Sender(DSN) as sender:
            with pytest.raises(RuntimeError, match="serve"):
                worker.run()
            serving = asyncio.create_task(worker.serve())
            for number in range(3):
                await sender.publish_async(Order(number=number))
            await begun.wait()
            if ending == "stop":
                worker.stop(), release.set()
            else:
                serving.cancel()
            await asyncio.wait([serving])
            return len(broker.queues["shop.orders"]), serving.cancelled(), len(asyncio.all_tasks())

    left = asyncio.run(application())
    assert (sorted(done), left) == (([0, 1], (1, False, 1)) if ending == "stop" else ([], (3, True, 1)))


@pytest.mark.parametrize(
    ("concurrency", "takes_batches", "seconds", "size"),
    [
        (1, False, 0.2, 2),
        (1, False, 5, 1),
        (1, False, 1e-4, 1000),
        (500, False, 0.01, 2000),
        (1, True, 1e-4, 2000),
    ],
)
def test_the_prefetch_follows_the_pace(concurrency, takes_batches, seconds, size):
    prefetch = Prefetch(None, concurrency, takes_batches=takes_batches)
    for pace in [1e-5] * 5 + [seconds] * 30:
        prefetch.record(prefetch.size, prefetch.size * pace)
        prefetch.size = prefetch.wanted() or prefetch.size
    assert size <= prefetch.size < 2 * size


def test_one_async_handling_leaves_nothing_behind_for_the_next(shop):
    tenant = ContextVar("tenant", default=0)

    async def handle(order: Order):
        seen = tenant.get()
        tenant.set(order.number)
        if order.number == 2:
            asyncio.current_task().cancel()
            await asyncio.sleep(0)
        return Invoice(number=seen)

    assert (shop.run(shop.worker(handle, prefetch=10), 1, 2, 3), len(shop.errors)) == ([0, 0], 1)


def test_a_worker_that_is_running_is_not_started_again_and_still_stops(shop):
    def handle(order: Order): ...

    worker = shop.worker(handle)
    with StubBroker(worker), running(worker):
        eventually(lambda: shop.notes.connections)
        with pytest.raises(RuntimeError, match="already running"):
            worker.run(until_empty=True)
    assert shop.run(worker, 1) == shop.errors == []


def test_an_error_that_ends_a_task_ends_the_worker_and_gives_the_message_back(shop):
    async def store(batch: list[Envelope]):
        raise LookupError

    with StubBroker(worker := shop.worker(batch=store, binding_keys=["#"])) as broker:
        broker.publish(Order(number=1))
        with pytest.raises(LookupError):
            worker.run(until_empty=True)
    assert len(broker.queues["shop.orders"]) == 1


def test_plain_and_async_handlers_share_the_slots_and_each_runs_where_it_should(shop):
    tenant, places = ContextVar("tenant", default=0), []

    def plain(order: Order):
        places.append(("plain", threading.current_thread() is threading.main_thread(), tenant.get()))
        tenant.set(1)

    async def asynchronous(invoice: Invoice):
        places.append(("async", threading.current_thread() is threading.main_thread(), tenant.get()))

    shop.run(shop.worker(plain, asynchronous, prefetch=10), 1, 2, Invoice(number=1), 3)
    assert places == [("plain", False, 0), ("plain", False, 0), ("async", True, 0), ("plain", False, 0)]


def test_a_plain_lifespan_leaves_plain_handlers_in_the_callers_thread(shop):
    def handle(order: Order, opened_in):
        assert opened_in is threading.current_thread()
        return Invoice(number=1)

    class Client:
        """Like many a client, it can be entered either way."""

        def __enter__(self):
            return threading.current_thread()

        def __exit__(self, *error): ...
        async def __aenter__(self): ...
        async def __aexit__(self, *error): ...

    assert shop.run(shop.worker(handle, lifespan=Client), 1) == [1]
