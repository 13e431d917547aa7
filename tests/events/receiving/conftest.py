"""The real worker, on the broker in memory."""

from contextlib import ExitStack

import pytest

from strata_events import Worker
from strata_events.receiving import consumer, suspects
from strata_events.testing import StubBroker
from tests.events.receiving.by_hand import Broker, ByHand
from tests.support.shop import DSN, Invoice, Notes, orders


class Shop:
    def __init__(self):
        self.notes = Notes()

    def worker(self, *handlers, batch=None, **options):
        worker = Worker(DSN, "orders", **{"retry_delays": (), "observer": self.notes} | options)
        for function in handlers:
            worker.handler(function)
        if batch:
            worker.batch_handler(batch)
        return worker

    def run(self, worker, *messages):
        """A number stands for an order. Afterwards `errors` has those of the failure queue."""
        with StubBroker(worker) as self.broker:
            for message in messages:
                self.broker.publish(*orders(message) if isinstance(message, int) else [message])
            self.broker.run()
            self.errors = [failure.error for failure in self.broker.failed()]
        return [invoice.number for invoice in self.broker.sent(Invoice)]


@pytest.fixture
def shop():
    return Shop()


@pytest.fixture
def broker(monkeypatch):
    """The broker for `by_hand`."""
    with Broker() as broker:
        monkeypatch.setattr("strata_events.brokers.receiver_for", broker.connect)
        monkeypatch.setattr("strata_events.receiving.settling.LONGEST_PAUSE", 0.005)
        for module in (consumer, suspects):
            monkeypatch.setattr(module, "time", broker.clock)
        monkeypatch.setattr(suspects, "_TURN", suspects._Turn())  # The process's own is on the real clock.
        yield broker


@pytest.fixture
def by_hand(broker):
    def start(*name, **options):
        worker = ByHand(broker, *name, **options)
        stack.callback(worker.consumer.close)
        return worker

    with ExitStack() as stack:
        yield start
