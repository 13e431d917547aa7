"""The real worker, on the broker in memory."""

import pytest

from strata_events import Worker
from strata_events.testing import StubBroker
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
