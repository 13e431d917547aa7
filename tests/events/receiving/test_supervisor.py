"""A worker outlasts its connections, says how it is, and starts and stops cleanly."""

import asyncio
import threading
from contextlib import suppress
from unittest.mock import Mock, call

import pytest

from strata_events import BrokerError, BrokerRefusedError, Envelope, RetryLaterError, publish
from strata_events.memory import MemoryReceiver
from strata_events.testing import StubBroker
from tests.events.receiving.by_hand import FAILURES, Broker
from tests.support.shop import DSN, Invoice, Order, running
from tests.support.waiting import eventually


def ship(order: Order): ...


@pytest.fixture
def backoffs(monkeypatch):
    """The count of failures before each wait between connections. The waits themselves take no time."""
    counts = []
    monkeypatch.setattr(
        "strata_events.receiving.supervisor.backoff", lambda failures, longest: counts.append(failures) or 0
    )
    return counts


@pytest.fixture
def cut(monkeypatch):
    """Makes the stub's open connection fail."""

    class Fragile(MemoryReceiver):
        def receive(self, wait, *others):
            if is_cut.is_set():
                is_cut.clear()
                raise BrokerError("The connection was lost.")
            return super().receive(min(wait, 0.005), *others)

    is_cut = threading.Event()
    monkeypatch.setattr("strata_events.brokers.MemoryReceiver", Fragile)
    return is_cut.set


def test_a_worker_connects_again_after_waits_that_grow_and_start_afresh(shop, backoffs, cut):
    shop.notes.connecting = Mock(side_effect=[BrokerError("away"), OSError("away too"), None, None])
    shop.notes.beat = Mock()
    with StubBroker(worker := shop.worker(ship, hold_on=[OSError])), running(worker):
        eventually(lambda: shop.notes.beat.called)
        cut()
        eventually(lambda: shop.notes.connections == 2)
        assert worker.is_ready
    assert backoffs == [1, 2, 1]
    assert [str(each) for each in shop.notes.waits] == ["away", "away too", "The connection was lost."]


@pytest.mark.parametrize(
    ("error", "until_empty"),
    [(BrokerRefusedError("password"), False), (OSError(), False), (BrokerError("away"), True)],
)
def test_an_error_that_is_not_to_be_waited_out_ends_the_worker(shop, backoffs, error, until_empty):
    worker = shop.worker(ship)
    shop.notes.connecting, shop.notes.waiting = Mock(side_effect=error), lambda _: worker.stop()
    with StubBroker(worker), pytest.raises(type(error)):
        worker.run(until_empty=until_empty)
    assert not worker.is_live
    del shop.notes.connecting
    shop.run(worker, 1)
    assert worker.is_live


def test_between_connections_a_worker_beats_with_its_problem_and_stops_at_once(shop, monkeypatch):
    monkeypatch.setattr("strata_events.receiving.supervisor.backoff", lambda failures, longest: 3600)
    monkeypatch.setattr("strata_events.receiving.supervisor._SECONDS_PER_BEAT", 0.005)
    beats, outage = [], BrokerError("away")
    shop.notes.connecting, shop.notes.beat = Mock(side_effect=outage), beats.append
    with StubBroker(worker := shop.worker(ship)), running(worker):
        eventually(lambda: len(beats) > 2)
        assert (worker.is_live, worker.is_ready) == (True, False)
    assert (set(beats), shop.notes.waits) == ({outage}, [outage])


@pytest.mark.parametrize("is_connected", [True, False])
def test_a_stop_cuts_short_whatever_the_worker_waits_for(shop, monkeypatch, is_connected):
    for name in ("consumer._IDLE_WAIT", "consumer.UPKEEP_SECONDS", "runners._LONGEST_WAIT"):
        monkeypatch.setattr(f"strata_events.receiving.{name}", 3600)
    monkeypatch.setattr("strata_events.receiving.supervisor._SECONDS_PER_BEAT", 3600)
    monkeypatch.setattr("strata_events.receiving.supervisor.backoff", lambda failures, longest: 3600)
    worker = shop.worker(ship)
    shop.notes.connecting = Mock(side_effect=None if is_connected else BrokerError("away"))
    shop.notes.consuming = shop.notes.waiting = lambda *_: threading.Timer(0.02, worker.stop).start()
    with StubBroker(worker):
        (thread := threading.Thread(target=worker.run, daemon=True)).start()
        thread.join(20)
    assert not thread.is_alive()


def test_a_stop_that_comes_before_the_start_is_obeyed_once(shop):
    (worker := shop.worker(ship)).stop()
    with StubBroker(worker) as broker:
        broker.publish(Order(number=1))
        worker.run(until_empty=True)
        assert shop.notes.connections == 0
        worker.run(until_empty=True)
    assert not broker.queues["shop.orders"]


def test_a_stop_with_no_connection_lets_the_handlers_finish(shop, backoffs, cut):
    async def handle(order: Order):
        cut()
        await asyncio.to_thread(eventually, lambda: backoffs)
        await asyncio.sleep(0.05)
        finished.append(order.number)

    finished, worker = [], shop.worker(handle)
    shop.notes.waiting = lambda _: worker.stop()
    with StubBroker(worker) as broker:
        broker.publish(Order(number=1))
        worker.run()
    assert finished == [1]


def test_a_worker_whose_slots_are_all_overdue_stays_away_until_one_is_free(shop, monkeypatch, backoffs, cut):
    monkeypatch.setattr("strata_events.receiving.runners._SECONDS_TO_UNWIND", 0.001)
    monkeypatch.setattr("strata_events.receiving.delivery.OVERDUE_SECONDS", 0.05)
    monkeypatch.setattr("strata_events.receiving.supervisor._SECONDS_PER_BEAT", 0.005)
    release, worker = threading.Event(), shop.worker()

    @worker.handler(timeout=0.01)
    async def hang(order: Order):
        while not release.is_set():
            with suppress(asyncio.CancelledError):
                await asyncio.sleep(0.005)

    with StubBroker(worker) as broker, running(worker):
        try:
            broker.publish(Order(number=1))
            eventually(lambda: backoffs)
            release.wait(0.05)
            assert (shop.notes.connections, worker.is_ready) == (1, False)
        finally:
            release.set()
        eventually(lambda: shop.notes.connections == 2)


def test_a_worker_whose_calls_hang_says_so_once_is_not_ready_and_keeps_its_connection(shop, monkeypatch, cut):
    monkeypatch.setattr("strata_events.receiving.delivery.STUCK_SECONDS", 0)
    monkeypatch.setattr("strata_events.receiving.supervisor._SECONDS_PER_BEAT", 0.005)
    release = threading.Event()

    def hang(order: Order):
        release.wait(30)

    with StubBroker(worker := shop.worker(hang)) as broker, running(worker):
        broker.publish(Order(number=1))
        eventually(lambda: shop.notes.waits)
        release.wait(0.05)
        seen = worker.is_ready, len(shop.notes.waits), len(broker.queues["shop.orders"])
        release.set()
    assert seen == (False, 1, 0)


def test_a_worker_is_not_ready_while_the_broker_refuses_a_copy(shop):
    def handle(order: Order):
        raise LookupError

    with Broker() as broker, running(worker := shop.worker(handle)):
        eventually(lambda: worker.is_ready)
        broker.fill(FAILURES)
        publish(DSN, Order(number=1))
        eventually(lambda: shop.notes.waits)
        assert not worker.is_ready


def test_a_worker_is_not_ready_while_it_pauses_for_as_long_as_its_store_has_asked(shop):
    def store(batch: list[Envelope]):
        calls.append(batch)
        raise RetryLaterError(3600)

    calls = []
    with StubBroker(worker := shop.worker(batch=store, binding_keys=["#"])) as broker, running(worker):
        broker.publish(Order(number=1))
        eventually(lambda: shop.notes.waits)
        threading.Event().wait(0.02)
        assert (worker.is_ready, len(calls)) == (False, 1)
    assert len(broker.queues["shop.orders"]) == 1


def test_a_worker_keeps_its_connection_while_one_of_its_hanging_calls_can_still_be_settled(
    shop, monkeypatch, cut
):
    for name, seconds in {
        "delivery.STUCK_SECONDS": 0,
        "delivery.OVERDUE_SECONDS": 0,
        "runners._SECONDS_TO_UNWIND": 0.001,
    }.items():
        monkeypatch.setattr(f"strata_events.receiving.{name}", seconds)

    def slow(invoice: Invoice):
        release.wait(30)

    async def stubborn(order: Order):
        while not release.is_set():
            with suppress(asyncio.CancelledError):
                await asyncio.sleep(0.005)

    release, worker = threading.Event(), shop.worker(slow, concurrency=2)
    worker.handler(stubborn, timeout=0.01)
    with StubBroker(worker) as broker, running(worker):
        broker.publish(Invoice(number=1))
        broker.publish(Order(number=1))
        eventually(lambda: shop.notes.delays)
        release.wait(0.05)
        given_back = len(broker.queues["shop.orders"])
        release.set()
    assert given_back == 0


def test_a_busy_worker_beats_by_the_clock_and_not_for_each_message(shop, monkeypatch):
    monkeypatch.setattr("strata_events.receiving.supervisor._SECONDS_PER_BEAT", 3600)
    shop.notes.beat = Mock()
    shop.run(shop.worker(ship, prefetch=1), 1, 2, 3)
    assert shop.notes.beat.call_args_list == [call(None)]


def test_a_worker_that_is_interrupted_has_given_its_message_back_by_the_time_that_it_raises(shop):
    def interrupt(order: Order):
        raise KeyboardInterrupt

    with StubBroker(worker := shop.worker(interrupt)) as broker:
        broker.publish(Order(number=1))
        with pytest.raises(KeyboardInterrupt):
            worker.run()
        assert len(broker.queues["shop.orders"]) == 1
