"""One flow is one trace, through handlers, outboxes and retries."""

import sqlite3
from contextlib import closing

import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from strata_events import Message, Outbox, Received, Signer, Worker, deliver, encode
from strata_events.testing import StubBroker
from tests.support.shop import DSN, Invoice, OldOrder, Order

PARENT = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"


@pytest.fixture
def spans(monkeypatch):
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(trace, "get_tracer_provider", lambda: provider)
    return exporter


def follow_a_flow(**headers):
    """An order fails once, and goes through an outbox and a batch. Returns what was sent on the way."""
    signer, tries = Signer("secret"), []
    worker = Worker(DSN, "orders", signer=signer)

    @worker.handler
    def forward(order: OldOrder):
        tries.append(order)
        assert len(tries) > 1
        outbox.add(Order(number=1))

    @worker.batch_handler
    def bill(batch: list[Received[Order]]):
        worker.send(Invoice(number=len(batch)), cause=batch[0])

    with closing(sqlite3.connect(":memory:")) as db, StubBroker(worker) as broker:
        outbox = Outbox(db)
        broker.publish(OldOrder(pence=100), headers=headers)
        broker.run()
        db.commit()
        deliver(outbox, DSN, signer)
        broker.publish(Order(number=2))
        broker.run()
        assert broker.sent(Invoice) == [Invoice(number=2)]
    return broker.envelopes


def test_without_opentelemetry_the_headers_are_passed_on():
    sent = follow_a_flow(traceparent=PARENT, tracestate="shop=1")
    assert [(each.headers["traceparent"], each.headers["tracestate"]) for each in sent] == [
        (PARENT, "shop=1")
    ] * 2
    assert "traceparent" not in encode(Order(number=1)).headers


def test_with_opentelemetry_a_flow_is_one_trace_and_a_batch_links_to_it(spans):
    with trace.get_tracer("shop").start_as_current_span("request") as request:
        parent = encode(Order(number=0)).headers["traceparent"]
    spans.clear()
    follow_a_flow(traceparent=parent)
    flow = request.get_span_context().trace_id
    inside = [span for span in spans.get_finished_spans() if span.context.trace_id == flow]
    assert [(span.name, span.status.is_ok) for span in inside] == [
        ("process order.placed.v1", False),
        ("create order.placed.v2", True),
        ("process order.placed.v1", True),
        ("create invoice.sent.v1", True),
    ]
    assert [inside[1].parent.span_id, inside[3].parent.span_id] == [
        inside[2].context.span_id,
        inside[1].context.span_id,
    ]
    [batch] = [span for span in spans.get_finished_spans() if span.name == "process order.placed.v2"]
    assert [link.context.trace_id == flow for link in batch.links] == [True, False]


def test_spans_have_the_attributes_of_the_messaging_conventions(spans):
    sent = follow_a_flow()
    by_name = {}
    for span in spans.get_finished_spans():
        by_name.setdefault(span.name, []).append(dict(span.attributes))
    failed, succeeded = by_name["process order.placed.v1"]
    assert failed == succeeded | {"error.type": "AssertionError"}
    assert succeeded == {
        "messaging.system": "rabbitmq",
        "messaging.operation.name": "process",
        "messaging.operation.type": "process",
        "messaging.destination.name": "shop:order.placed.v1:shop.orders",
        "messaging.rabbitmq.destination.routing_key": "order.placed.v1",
        "messaging.message.id": sent[0].headers["causation_id"],
        "messaging.message.conversation_id": sent[0].headers["correlation_id"],
        "server.address": "broker.example",
        "server.port": 5672,
    }
    assert by_name["process order.placed.v2"][0]["messaging.batch.message_count"] == 2
    assert by_name["create invoice.sent.v1"][0]["messaging.operation.name"] == "create"


def test_a_batchs_span_names_no_single_message_and_a_single_messages_span_has_no_links(spans):
    follow_a_flow(traceparent=PARENT)
    by_name = {span.name: span for span in spans.get_finished_spans()}
    assert [name for name in by_name["process order.placed.v2"].attributes if ".message." in name] == []
    assert by_name["process order.placed.v1"].links == ()


def test_a_span_names_neither_one_server_of_a_cluster_nor_the_empty_key_that_symfony_uses(spans):
    class FromPhp(Message, php_class="App\\Message\\Order"):
        pass

    def handle(order: FromPhp): ...

    (worker := Worker("amqp://one.example,two.example/%2f/shop", "orders")).handler(handle)
    with StubBroker(worker) as broker:
        broker.publish(FromPhp())
        broker.run()
    attributes = spans.get_finished_spans()[-1].attributes
    assert attributes["messaging.destination.name"] == "shop:shop.orders"
    assert [name for name in attributes if name.startswith("server.")] == []
