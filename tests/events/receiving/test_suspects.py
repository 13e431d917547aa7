"""Only the message that crashes a process is blamed for it."""

import asyncio
import time
from contextlib import suppress

import pytest

from strata_events import Worker
from strata_events.receiving.history import REDELIVERIES
from strata_events.receiving.outcomes import ACKNOWLEDGE
from strata_events.testing import StubBroker
from tests.events.receiving.by_hand import FAILED, FAILURES, SUSPECTS
from tests.support.shop import DSN, Invoice, Order, orders, running
from tests.support.waiting import eventually


def test_the_workers_of_one_process_try_their_suspects_in_turn(monkeypatch):
    def handle(order: Order):
        steps.append("began")
        time.sleep(0.3)
        steps.append("ended")

    monkeypatch.setattr("strata_events.receiving.consumer.UPKEEP_SECONDS", 0.01)
    steps, [order] = [], orders(1)
    billing, shipping = Worker(DSN, "billing"), Worker(DSN, "shipping")
    for worker in (billing, shipping):
        worker.handler(handle)
    with StubBroker(billing, shipping) as broker, running(billing), running(shipping):
        broker.publish(order._replace(headers={**order.headers, REDELIVERIES: 3}))
        eventually(lambda: len(steps) == 4)
    assert steps == ["began", "ended"] * 2


def test_a_slow_message_is_not_blamed_for_the_crashes_of_one_that_starts_beside_it(shop, monkeypatch):
    class Death(BaseException):
        """Nothing catches this, so to the broker it is the same as a crash."""

    for name in ("suspects.ISOLATION_SECONDS", "suspects._SECONDS_PER_LOOK", "consumer.UPKEEP_SECONDS"):
        monkeypatch.setattr(f"strata_events.receiving.{name}", 0.01)

    async def handle(order: Order):
        if order.number == 2:
            raise Death
        await asyncio.sleep(0.3)
        return Invoice(number=1)

    with StubBroker(worker := shop.worker(handle, concurrency=2)) as broker:
        for envelope in orders(1, 2):
            broker.publish(envelope)
        for _ in range(10):
            with suppress(Death):
                worker.run(until_empty=True)
        assert [each.envelope.body for each in broker.failed()] == [b'{"number":2}']
    assert broker.sent(Invoice)[0] == Invoice(number=1)


@pytest.fixture
def trying(broker, by_hand):
    """Makes a worker that finds two suspects when it subscribes, and has started on the first."""

    def start(returns=0, **options):
        worker = by_hand(**options)
        broker.put(1, 2, queue=SUSPECTS, headers={"x-delivery-count": returns})
        worker.consumer.subscribe()
        worker.job = worker.schedule.take()
        return worker

    return start


def test_suspects_are_tried_one_by_one_and_before_other_messages(broker, trying):
    worker = trying(slots=2)
    broker.put(3)
    worker.turn()
    assert (broker.count(SUSPECTS), worker.schedule.take()) == (1, None)
    worker.finish(worker.job)
    worker.turn()
    assert [each.is_suspect for each in worker.schedule.waiting] == [True, False]
    worker.handle()
    worker.turn()
    assert worker.schedule.take()


@pytest.mark.parametrize(
    ("returns", "timeout", "alone_for"), [(0, None, 5), (1, 60, 5), (2, 60, 65), (2, None, 300)]
)
def test_a_suspect_is_alone_briefly_and_on_its_last_try_until_it_is_taken_to_hang(
    broker, by_hand, trying, returns, timeout, alone_for
):
    worker, other = trying(returns, timeout=timeout), by_hand("books")
    broker.put(3, queue="shop.books.suspect")
    broker.clock.now += alone_for - 0.5
    other.consumer.subscribe()
    assert (worker.schedule.is_isolating, len(other.schedule.waiting)) == (True, 0)
    other.turn(after=2)
    assert (worker.schedule.is_isolating, len(other.schedule.waiting)) == (False, 1)


@pytest.mark.parametrize(
    ("options", "left"), [({"slots": 2}, 0), ({"slots": 1}, 1), ({"slots": 2, "returns": 2}, 1)], ids=str
)
def test_the_next_suspect_is_tried_beside_one_that_hangs_unless_it_could_not_start(
    broker, trying, options, left
):
    worker = trying(**options)
    worker.turn(after=8)
    assert broker.count(SUSPECTS) == 1
    worker.turn(after=4)
    assert broker.count(SUSPECTS) == left


def test_a_busy_worker_finds_a_suspect_that_another_process_has_left(broker, trying):
    worker = trying()
    broker.queues[SUSPECTS].clear()
    broker.put(3)
    worker.finish(worker.job)
    worker.turn()
    worker.schedule.take()
    broker.put(4, queue=SUSPECTS)
    worker.turn(after=12)
    assert broker.count(SUSPECTS) == 0


def test_no_suspect_is_fetched_during_an_outage(broker, by_hand):
    worker = by_hand()
    broker.put(1)
    worker.turn()
    worker.schedule.pause(worker.schedule.take(), OSError())
    broker.put(2, queue=SUSPECTS)
    worker.turn(after=12)
    assert broker.count(SUSPECTS) == 1


def test_a_worker_that_is_stopping_takes_no_further_suspect(broker, trying):
    worker = trying()
    worker.finish(worker.job)
    worker.schedule.is_stopping = True
    worker.turn()
    assert broker.count(SUSPECTS) == 1


@pytest.mark.parametrize("is_refused", [False, True])
def test_the_end_of_an_ordinary_message_does_not_end_a_suspects_isolation(broker, by_hand, is_refused):
    worker = by_hand(slots=2)
    broker.put(1)
    worker.turn()
    ordinary = worker.schedule.take()
    broker.put(2, queue=SUSPECTS)
    worker.turn(after=12)
    worker.schedule.take()
    broker.fill(FAILURES)
    worker.finish(ordinary, FAILED if is_refused else ACKNOWLEDGE)
    eventually(lambda: worker.notes.waits or not is_refused)
    worker.turn()
    assert worker.schedule.is_isolating


def test_a_suspect_whose_copy_is_refused_no_longer_has_the_worker_to_itself(broker, trying):
    worker = trying()
    broker.fill(FAILURES)
    worker.finish(worker.job, FAILED)
    eventually(lambda: worker.notes.waits)
    assert not worker.schedule.is_isolating


@pytest.mark.parametrize("ending", ["closes", "has no more"])
def test_the_turn_passes_on_at_once_when_a_worker_is_done_with_its_suspects(broker, by_hand, trying, ending):
    worker, other = trying(), by_hand("books")
    broker.put(3, queue="shop.books.suspect")
    if ending == "closes":
        worker.consumer.close()
    else:
        broker.queues[SUSPECTS].clear()
        worker.finish(worker.job)
        worker.turn()
    other.turn(after=2)
    assert broker.count("shop.books.suspect") == 0
