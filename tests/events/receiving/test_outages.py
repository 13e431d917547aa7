"""An outage uses up no retries, but a message that fails while others succeed is at fault itself."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from strata_events import UnrecoverableError, Worker
from strata_events.testing import StubBroker
from tests.support.shop import DSN, Invoice, Notes, Order, orders, running
from tests.support.waiting import eventually


class TooLongError(ConnectionError):
    """As psycopg's `ProgramLimitExceeded` is an `OperationalError`."""


@pytest.fixture(autouse=True)
def _quick_rounds(monkeypatch):
    monkeypatch.setattr("strata_events.receiving.outages.backoff", lambda *_, longest: 0)
    monkeypatch.setattr("strata_events.receiving.consumer.POLL_SECONDS", 0.002)


@settings(max_examples=40)
@given(
    bad=st.sets(st.integers(0, 11), max_size=5),
    away_for=st.integers(0, 30),
    in_batches=st.booleans(),
    options=st.sampled_from([{}, {"prefetch": 1}, {"prefetch": 50}, {"concurrency": 3}]),
)
def test_the_messages_at_fault_fail_and_no_other_does(bad, away_for, in_batches, options):
    done, calls, notes = [], [], Notes()

    def store(batch: list[Order]):
        calls.append(None)
        if len(calls) <= away_for:
            raise ConnectionError
        if bad & {order.number for order in batch}:
            raise TooLongError
        done.extend(order.number for order in batch)

    def handle(order: Order):
        store([order])

    def is_over():
        # A message is shown to be at fault only by a later one that succeeds, so more keep coming.
        broker.publish(Order(number=99))
        return len(notes.delays) + len(set(done) - {99}) >= 12

    worker = Worker(DSN, "orders", hold_on=[ConnectionError], retry_delays=(), observer=notes, **options)
    worker.batch_handler(store) if in_batches else worker.handler(handle)
    with StubBroker(worker) as broker:
        for envelope in orders(*range(12)):
            broker.publish(envelope)
        with running(worker):
            eventually(is_over)
        failed = sorted(failure.envelope.body for failure in broker.failed())
    assert failed == sorted(each.body for each in orders(*bad))
    assert sorted(number for number in done if number != 99) == sorted(set(range(12)) - bad)


def test_an_outage_keeps_the_order_and_another_handlers_success_proves_nothing():
    seen, notes = [], Notes()
    worker = Worker(DSN, "orders", hold_on=[ConnectionError], retry_delays=(), observer=notes)

    @worker.handler
    def store(order: Order):
        if len(notes.waits) < 5:
            raise ExceptionGroup("as from a TaskGroup", [ConnectionError()])
        seen.append(order.number)

    @worker.handler
    def needs_nothing(invoice: Invoice):
        seen.append("invoice")

    with StubBroker(worker) as broker:
        for message in (Order(number=1), Invoice(number=0), Order(number=2), Order(number=3)):
            broker.publish(message)
        with running(worker):
            eventually(lambda: len(seen) == 4)
    assert (seen, notes.delays) == (["invoice", 1, 2, 3], [])


def test_a_message_that_can_never_be_handled_is_not_held_however_wide_hold_on_is(shop):
    def handle(order: Order):
        raise UnrecoverableError("no such customer")

    [order] = orders(1)
    shop.run(shop.worker(handle, hold_on=[Exception]), order._replace(body=b"{"), order)
    assert ["JSON" in shop.errors[0], "customer" in shop.errors[1]] == [True, True]


def test_the_whole_of_a_batch_is_held_and_then_handled_in_order(shop):
    calls, done = [], []

    def store(batch: list[Order]):
        calls.append(len(batch))
        if 1 not in calls[:-1]:
            raise ConnectionError
        done.extend(order.number for order in batch)

    with StubBroker(worker := shop.worker(batch=store, hold_on=[ConnectionError])) as broker:
        for envelope in orders(0, 1, 2, 3):
            broker.publish(envelope)
        worker.run(until_empty=True)
    assert (calls[:3], done) == ([4, 2, 1], [0, 1, 2, 3])
