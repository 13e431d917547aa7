"""An outbox and an inbox as 2.0.0 wrote them."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from strata_events import Envelope, Inbox, Outbox, Worker, deliver
from strata_events.testing import StubBroker
from tests.support.programs import ROOT
from tests.support.shop import DSN, Invoice, Order


@pytest.mark.parametrize("by_url", [False, True])
def test_they_open_whole(tmp_path, by_url):
    file = shutil.copy(ROOT / "tests/formats/outbox-and-inbox-2.sqlite3", tmp_path)
    with closing(sqlite3.connect(file)) as db:
        source = f"sqlite:///{file}" if by_url else db
        outbox, worker = Outbox(source), Worker(DSN, "orders", inbox=Inbox(source, keep_days=36500))
        assert outbox.backlog() == (2, "The broker was away.")

        @worker.handler
        def bill(order: Order):
            return Invoice(number=order.number)

        with StubBroker(worker) as broker:
            assert deliver(outbox, DSN) == (2, None)
            for known in ("done", "owing", "owing"):
                broker.publish(Envelope(b'{"number":0}', {"type": Order.type_name, "message_id": known}))
            broker.run()
        assert [each.number for each in broker.sent(Invoice)] == [1, 5, 7, 8]
        assert outbox.counts() == {"delivered": 3, "held": 1, "withheld": 1, "refused": 1}
        outbox.connections.close()
