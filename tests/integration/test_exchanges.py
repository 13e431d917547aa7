"""What each type of exchange is given, and what happens when no queue is bound for a message."""

import threading
import time
from contextlib import closing

import amqp
import pytest

from strata_events import BrokerError, Dsn, Envelope, Message, Sender, encode, publish
from strata_events.brokers import forwarder_for, receiver_for
from strata_events.outgoing import prepare
from strata_events.transport import UNROUTED, Topology
from tests.support.shop import Invoice, Order
from tests.support.waiting import eventually


class Viewed(Message, type="viewed.v1", allow_unrouted=True):
    pass


class Liked(Message, type="liked.v1", allow_unrouted=True):
    pass


class Refund(Message, php_class=r"App\Refund"):
    pass


def queue_on(route, kind, key):
    """A queue on the test's exchange, which has this type."""
    with route.broker.connect() as connection:
        channel = connection.channel()
        channel.exchange_declare(route.exchange, kind, durable=True, auto_delete=False)
        channel.queue_declare(route.queue, durable=True, auto_delete=False)
        channel.queue_bind(route.queue, route.exchange, key)
    return route.queue


def answer_to(route, envelope):
    with Sender(route.dsn) as sender:
        [(_, refusal)] = sender.send([envelope])
    return refusal


def with_headers(message, headers):
    envelope = encode(message)
    return envelope._replace(headers={**envelope.headers, **headers})


@pytest.mark.parametrize(("kind", "is_sent"), [("direct", True), ("fanout", False)])
def test_an_interop_message_is_sent_only_where_its_type_chooses_the_queues(route, kind, is_sent):
    queue = queue_on(route, kind, Order.type_name)
    refusal = answer_to(route, encode(Order(number=1)))
    assert (refusal is None, len(route.drain(queue))) == (is_sent, is_sent)


def test_a_message_with_an_empty_type_is_kept_from_the_empty_key_that_symfony_binds(route):
    queue_on(route, "direct", "")
    assert "allow_interop" in answer_to(route, Envelope(b"{}", {"type": ""})).reason


def test_a_copy_for_one_queue_is_sent_whatever_the_exchanges_type(route):
    queue = queue_on(route, "fanout", "")
    with closing(forwarder_for(Dsn.parse(route.dsn))) as forwarder:
        assert list(forwarder.send_to_queue(queue, {0: encode(Order(number=1))})) == [(0, None)]


@pytest.mark.parametrize(
    ("message", "advice"), [(Order(number=1), "run the program"), (Refund(), "messenger:setup-transports")]
)
def test_the_advice_on_a_message_that_no_queue_takes_suits_its_format(route, message, advice):
    queue_on(route, "topic", "other")
    with pytest.raises(BrokerError, match=advice):
        publish(route.dsn, message)


def test_an_event_that_nobody_has_to_listen_to_needs_no_queue_for_its_chosen_key(route):
    queue_on(route, "topic", "other")
    assert publish(route.dsn, Viewed(), routing_key="high")


@pytest.mark.parametrize(
    ("choice", "priority"),
    [
        ({"x-strata-priority": 0}, 0),
        ({"x-strata-priority": "7"}, None),
        ({"x-strata-routing-key": "a"}, None),
    ],
    ids=["a priority", "a priority that is no number", "a routing key"],
)
def test_a_senders_choice_is_not_passed_on_in_the_headers(route, choice, priority):
    queue = queue_on(route, "topic", "#")
    route.send(with_headers(Order(number=1), choice))
    [message] = route.drain(queue)
    assert (message.properties.get("priority"), choice.keys() & message.headers) == (priority, set())


def test_an_overdue_message_is_sent_or_refused_at_once(route):
    queue, overdue = queue_on(route, "topic", Order.type_name), {"x-strata-due": 1000}
    assert answer_to(route, with_headers(Invoice(number=1), overdue)) == UNROUTED
    route.send(with_headers(Order(number=1), overdue))
    assert [each.headers["x-strata-due"] for each in route.drain(queue)] == [1000]


def test_the_steps_of_a_delay_add_up_to_it_whatever_steps_the_message_took_before(route):
    queue_on(route, "topic", Order.type_name)
    before = time.time()
    due = int((before + 100) * 1000)
    route.send(with_headers(Order(number=1), {"x-strata-due": due, "strata-wait-409600": "yes"}))
    after = time.time()
    [message] = route.drain(f"{route.exchange}.delayed.51200")
    steps = [name.removeprefix("strata-wait-") for name in message.headers]
    assert due - after * 1000 <= sum(map(int, filter(str.isdigit, steps))) <= due - before * 1000 + 100


def test_the_exchange_of_a_step_that_was_deleted_under_a_live_sender_is_made_again(route):
    queue_on(route, "topic", Order.type_name)
    with Sender(route.dsn) as sender:
        sender.publish(Order(number=1), delay=100)
        route.call("exchange_delete", step := f"{route.exchange}.delayed.51200")
        sender.publish(Order(number=2), delay=100)
    assert len(route.drain(step)) == 2


def test_a_delay_for_a_missing_exchange_declares_nothing(route):
    with pytest.raises(BrokerError, match="no exchange"):
        publish(f"{route.dsn}?allow_interop=true", Order(number=1), delay=100)
    with pytest.raises(amqp.NotFound):
        route.call("exchange_declare", f"{route.exchange}.delayed.due", "headers", passive=True)


@pytest.mark.parametrize(
    ("unwanted", "wanted"),
    [(Invoice(number=1), Order(number=1)), (Viewed(), Liked())],
    ids=["that must wait for a queue", "that may be dropped"],
)
def test_delayed_messages_that_no_queue_takes_hold_up_no_other_type(route, unwanted, wanted):
    """RabbitMQ stops passing on a queue's messages while 32 of them have nowhere to go."""
    queue = queue_on(route, "topic", wanted.type_name)
    with Sender(route.dsn) as sender:
        for _ in range(2):  # The first delay may be over by the time that its queues are declared.
            sender.send([prepare(each, delay=0.1) for each in [unwanted] * 33 + [wanted]])
    eventually(lambda: route.call("queue_declare", queue, passive=True).message_count == 2)


@pytest.fixture
def bind_again(route):
    """Has a receiver that has declared the test's queue restore its bindings."""
    topology = Topology(route.exchange, "statistics", [Order.type_name])
    with closing(receiver_for(Dsn.parse(route.dsn))) as receiver:
        receiver.declare(topology)
        yield lambda: receiver.bind(topology)


def test_binding_again_restores_a_lost_binding_or_exchange(route, bind_again):
    route.call("queue_unbind", route.queue, route.exchange, Order.type_name)
    bind_again()
    assert answer_to(route, encode(Order(number=1))) is None
    route.call("exchange_delete", route.exchange)
    bind_again()
    assert answer_to(route, encode(Order(number=2))) is None


def test_binding_again_does_not_hide_that_the_queue_is_gone(route, bind_again):
    route.call("queue_delete", route.queue)
    with pytest.raises(BrokerError, match="no queue"):
        bind_again()


@pytest.mark.parametrize("kind", ["topic", "fanout"])
def test_a_binding_that_raced_with_the_deletion_of_its_exchange_is_mended(route, kind):
    def delete_after(seconds):
        time.sleep(seconds)
        channel.exchange_delete(route.exchange)

    dsn = Dsn.parse(f"{route.dsn}?exchange[type]={kind}&allow_interop=true")
    topology = Topology(route.exchange, "billing", [Order.type_name], types=[Order.type_name])
    with route.broker.connect() as other, closing(receiver_for(dsn)) as receiver, Sender(dsn) as sender:
        channel = other.channel()
        receiver.declare(topology)
        for step in range(20):
            (deleting := threading.Thread(target=delete_after, args=[step / 10_000])).start()
            time.sleep(0.002)  # The deletion is sent a little before the bind, or at the same time.
            receiver.bind(topology)
            deleting.join()
            receiver.bind(topology)
            assert dict(sender.send([encode(Order(number=step))])) == {0: None}
