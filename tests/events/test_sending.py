"""What a sender adds to a message, whichever way the message leaves."""

import asyncio
import sqlite3
import time
from contextlib import closing

import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.trace import SpanKind

from strata_events import EncodingError, Outbox, Sender, Worker, deliver, encode, publish
from strata_events.memory import MemoryTransport
from strata_events.testing import StubBroker
from tests.support.shop import DSN, Invoice, Order

ORDER = Order(number=1)


@pytest.fixture
def broker():
    with StubBroker() as broker:
        yield broker


def through_an_outbox(add):
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as db:
        add(outbox := Outbox(db))
        deliver(outbox, DSN)


WAYS = {
    "publish": lambda **options: publish(DSN, ORDER, **options),
    "publish_async": lambda **options: asyncio.run(Sender(DSN).publish_async(ORDER, **options)),
    "add": lambda **options: through_an_outbox(lambda outbox: outbox.add(ORDER, **options)),
    "add_async": lambda **options: through_an_outbox(
        lambda outbox: asyncio.run(outbox.add_async(ORDER, **options))
    ),
}


@pytest.mark.parametrize("way", WAYS)
def test_every_way_of_sending_takes_every_option(broker, way):
    before = time.time()
    WAYS[way](headers={"tenant": "ann"}, delay=30 * 24 * 3600 - 60, routing_key="high", priority=7)
    [headers] = [each.headers for each in broker.envelopes]
    chosen = [headers[name] for name in ("tenant", "x-strata-routing-key", "x-strata-priority")]
    assert chosen == ["ann", "high", 7]
    assert before - 1 < headers["x-strata-due"] / 1000 - (30 * 24 * 3600 - 60) <= time.time()


@pytest.mark.parametrize(("key", "priority"), [("", 0), ("k" * 255, 255)], ids=["least", "most"])
def test_any_key_and_priority_that_amqp_can_carry_is_taken(broker, key, priority):
    publish(DSN, ORDER, routing_key=key, priority=priority)
    [headers] = [each.headers for each in broker.envelopes]
    assert (headers["x-strata-routing-key"], headers["x-strata-priority"]) == (key, priority)


@pytest.mark.parametrize(
    ("option", "value"), [("routing_key", "high\n"), ("priority", -1), ("priority", True), ("priority", 1.5)]
)
def test_a_key_or_a_priority_that_can_only_be_a_mistake_is_named(broker, option, value):
    with pytest.raises(EncodingError) as caught:
        publish(DSN, ORDER, **{option: value})
    assert str(caught.value).endswith(f"and not {value!r}.")


def test_a_sender_connects_when_told_and_has_every_answer_before_it_disconnects(broker, monkeypatch):
    steps = []
    monkeypatch.setattr(MemoryTransport, "blocks", True)
    monkeypatch.setattr(MemoryTransport, "connect", lambda _: steps.append("connected"))
    monkeypatch.setattr(
        MemoryTransport, "close", lambda _: steps.append(f"closed after {broker.sent(Order)}")
    )
    with Sender(DSN) as sender:
        sender.connect()
        sender.submit([encode(ORDER)])
    assert steps == ["connected", f"closed after {[ORDER]}"]


def test_a_sender_that_outlives_a_stub_sends_to_the_next_one():
    sender = Sender(DSN)
    for _ in range(2):
        with StubBroker() as broker:
            sender.publish(ORDER)
        assert broker.sent(Order) == [ORDER]


def test_making_a_message_is_a_producers_span_that_names_its_type(monkeypatch):
    provider, spans = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(spans))
    monkeypatch.setattr(trace, "get_tracer_provider", lambda: provider)
    encode(ORDER)
    [span] = spans.get_finished_spans()
    assert (span.kind, span.attributes["messaging.destination.name"]) == (SpanKind.PRODUCER, Order.type_name)


def test_a_trace_header_that_is_not_text_is_not_passed_on():
    def bill(order: Order):
        return Invoice(number=1)

    worker, order = Worker(DSN, "orders"), encode(ORDER)
    worker.handler(bill)
    with StubBroker(worker) as broker:
        broker.publish(order._replace(headers={**order.headers, "traceparent": 7}))
        broker.run()
    assert "traceparent" not in broker.envelopes[0].headers
