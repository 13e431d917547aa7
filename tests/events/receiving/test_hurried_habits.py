"""What a hurried user writes. None of it may end in silence."""

import sqlite3

import pytest

from strata_events import EncodingError, Inbox, Observer, Outbox, Publisher, Sender, Worker, publish
from strata_events.testing import StubBroker
from tests.support.shop import DSN, Order


def handle(order: Order): ...
def with_a_transaction(order: Order, db): ...


def run(handler=handle, **options):
    worker = Worker(DSN, "orders", **options)
    worker.handler(handler)
    worker.run(until_empty=True)


def in_memory():
    return sqlite3.connect(":memory:")


HABITS = {
    "a bare secret for a worker": (lambda: run(signer="secret"), TypeError, "Signer"),
    "a bare secret for a sender": (lambda: publish(DSN, Order(number=1), "secret"), TypeError, "Signer"),
    "a bare connection as the inbox": (lambda: run(inbox=in_memory()), TypeError, "Inbox"),
    "a cursor as the database": (lambda: Outbox(in_memory().cursor()), TypeError, "Cursor"),
    "one binding key as text": (lambda: run(binding_keys="order.#"), TypeError, "list"),
    "an instance in hold_on": (lambda: run(hold_on=[OSError()]), TypeError, "classes"),
    "an observer's class": (lambda: run(observer=Observer), TypeError, "self"),
    "a transaction with no inbox": (lambda: run(with_a_transaction), TypeError, "no inbox"),
    "less prefetch than concurrency": (lambda: run(concurrency=8, prefetch=1), ValueError, "prefetch"),
    "a concurrency from the environment": (lambda: run(concurrency="8"), ValueError, "concurrency"),
    "an inbox that keeps nothing": (lambda: Inbox(in_memory(), keep_days=0), ValueError, "keep_days"),
    "a publisher that was never started": (
        lambda: Publisher(Outbox(in_memory()), DSN).wake(),
        RuntimeError,
        "start",
    ),
    "a message given to send": (lambda: Sender(DSN).send(Order(number=1)), TypeError, "publish"),
    "a dict as the message": (lambda: publish(DSN, {"number": 1}), TypeError, "dict"),
    "a delay in milliseconds": (
        lambda: publish(DSN, Order(number=1), delay=3_600_000),
        EncodingError,
        "seconds",
    ),
    "a misspelt state": (lambda: list(Outbox(in_memory()).pages("failed")), ValueError, "failed"),
    "a misspelt state to move": (lambda: Outbox(in_memory()).move(["hold"], "waiting"), ValueError, "hold"),
    "one state as text": (lambda: Outbox(in_memory()).move("held", "waiting"), TypeError, "list"),
}


@pytest.mark.parametrize("habit", HABITS)
def test_it_is_an_error_that_names_the_cause(habit):
    act, kind, named = HABITS[habit]
    with StubBroker() as broker, pytest.raises(kind, match=named):
        act()
    assert broker.envelopes == []
