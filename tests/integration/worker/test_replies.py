"""Upgrades, signatures, and what a handler sends."""

import json
from concurrent.futures import Future
from contextlib import closing

from strata_events import Envelope, FailureQueue, Outbox, Received, Signer, decode, encode
from tests.support.shop import Invoice, OldOrder, Order, orders


def test_an_older_version_is_upgraded_and_what_a_handler_sends_continues_the_flow(route, make, db):
    outbox = Outbox(db)

    def upgrade(old: OldOrder) -> Order:
        return Order(number=old.pence // 100)

    def handle(order: Order):
        worker.send(Invoice(number=order.number))
        outbox.add(Invoice(number=0))
        if order.number == 2:
            raise ValueError
        return Invoice(number=-order.number)

    worker = make(handle, upgrade=upgrade)
    invoices = route.bind("invoices", key=Invoice.type_name)
    old = encode(OldOrder(pence=700), correlation_id="flow")
    route.send(old, *orders(2), old)
    worker.run(until_empty=True)
    sent = route.drain(invoices)
    assert [json.loads(each.body)["number"] for each in sent] == [7, -7, 7, -7]
    first, second, *repeats = [each.headers["message_id"] for each in sent]
    assert first != second
    assert repeats == [first, second]
    for headers in [each.headers for each in sent] + [next(outbox.pages())[0].envelope.headers]:
        assert (headers["correlation_id"], headers["causation_id"]) == ("flow", old.message_id)
    assert "causation_id" not in encode(Invoice(number=1)).headers


def test_a_repeat_inside_one_batch_sends_only_repeats(route, make):
    sizes = []

    def handle(batch: list[Received[Order]]):
        sizes.append(len(batch))
        for received in batch:
            worker.send(Invoice(number=1), cause=received)
            worker.send(Invoice(number=2), cause=received)

    worker, invoices = make(batch=handle), route.bind("invoices", key=Invoice.type_name)
    route.send(*orders(1) * 10)
    worker.run(until_empty=True)
    ids = [each.headers["message_id"] for each in route.drain(invoices)]
    assert max(sizes) > 1
    assert (len(set(ids)), ids) == (2, ids[:2] * 10)


def test_nothing_that_a_handler_returns_is_dropped_unseen(route, make):
    async def never_awaited():
        pass

    def handle(order: Order):
        return [Invoice(number=1), Invoice(number=2)] if order.number == 1 else coroutine

    worker, invoices = make(handle), route.bind("invoices", key=Invoice.type_name)
    route.send(*orders(1, 2))
    with closing(never_awaited()) as coroutine:
        worker.run(until_empty=True)
    assert [each.body for each in route.drain(invoices)] == [b'{"number":1}', b'{"number":2}']
    [failure] = FailureQueue(route.dsn, "orders")
    assert "(coroutine)" in failure.error


def test_a_worker_with_a_secret_takes_and_sends_only_what_is_signed(route, make):
    def handle(order: Order):
        return Invoice(number=order.number)

    signer = Signer("secret")
    worker, invoices = make(handle, signer=signer), route.bind("invoices", key=Invoice.type_name)
    route.send(*orders(1), Signer("another").sign(*orders(2)), signer.sign(*orders(3)))
    worker.run(until_empty=True)
    [reply] = route.drain(invoices)
    assert decode(Envelope(reply.body, reply.headers), Invoice, signer=signer).message.number == 3
    unsigned, forged = FailureQueue(route.dsn, "orders")
    assert ("not signed" in unsigned.error, "does not match" in forged.error) == (True, True)


def test_a_result_that_would_be_dropped_or_would_loop_fails_aloud(route, make):
    def handle(order: Order):
        calls.append(order.number)
        assert len(calls) < 50, "Its own message keeps coming back."
        return [{Invoice(number=0)}, Future(), order][order.number]

    worker, calls = make(handle), []
    route.send(*orders(0, 1, 2))
    worker.run(until_empty=True)
    errors = [each.error for each in FailureQueue(route.dsn, "orders")]
    assert calls == [0, 1, 2]
    assert [
        name in error for name, error in zip(["a set", "Future", "it received"], errors, strict=True)
    ] == [True] * 3
