"""Where and when the broker delivers a message: its routing key, its priority and its delay."""

import sqlite3
import time
from contextlib import closing

import amqp
import pytest

from strata_events import BrokerError, EncodingError, Outbox, Publisher, Sender, Signer, deliver, publish
from strata_events.amqp.delays import Delays
from tests.support.rabbitmq import WRITER
from tests.support.shop import Order
from tests.support.waiting import eventually


@pytest.fixture
def orders(route):
    return route.bind("orders", key=Order.type_name)


@pytest.fixture
def db(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop")) as db:
        yield db


def held_in(route, step):
    return route.call("queue_declare", f"{route.exchange}.delayed.{step}", passive=True).message_count


@pytest.mark.parametrize("way", ["publish", "a delay", "an outbox"])
def test_a_message_goes_by_the_routing_key_and_the_priority_that_its_sender_chose(route, orders, db, way):
    high, signer = route.bind("high", key="high", **{"x-max-priority": 9}), Signer("a long random secret")
    for priority in (0, 7):
        choices = {"routing_key": "high", "priority": priority}
        if way == "an outbox":
            with db:
                Outbox(db).add(Order(number=priority), **choices)
            deliver(Outbox(db), route.dsn, signer)
        else:
            publish(route.dsn, Order(number=priority), signer, delay=0.1 * (way == "a delay"), **choices)
    eventually(lambda: route.call("queue_declare", high, passive=True).message_count == 2)
    first, second = route.drain(high)
    assert [first.priority, second.priority] == [7, 0]
    assert not {"x-strata-routing-key", "x-strata-priority"} & first.headers.keys()
    assert route.drain(orders) == []


def test_a_routing_key_that_no_queue_has_is_named(route, orders):
    with pytest.raises(BrokerError, match="routing key 'hihg'"):
        publish(route.dsn, Order(number=1), routing_key="hihg")


def test_a_chosen_key_does_not_lead_an_interop_message_into_symfonys_own_queue(route):
    route.call("exchange_declare", route.exchange, "direct", durable=True, auto_delete=False)
    with pytest.raises(BrokerError, match="allow_interop"):
        publish(route.dsn, Order(number=1), routing_key="high")


@pytest.mark.parametrize(
    "choice", [{"routing_key": 1}, {"routing_key": "é" * 128}, {"priority": 256}, {"priority": "high"}]
)
def test_a_key_or_a_priority_that_amqp_cannot_carry_is_refused(choice):
    with pytest.raises(EncodingError, match=next(iter(choice)).replace("_", " ")):
        publish("amqp://localhost", Order(number=1), **choice)


def test_a_step_that_was_deleted_under_a_live_sender_is_made_again(route, orders):
    with Sender(route.dsn) as sender:
        sender.publish(Order(number=1), delay=3300)
        route.call("queue_delete", f"{route.exchange}.delayed.3276800")
        sender.publish(Order(number=2), delay=3300)
    assert held_in(route, 3276800) == 1


def test_a_step_that_is_deleted_while_a_message_is_on_its_way_is_not_skipped(route, orders):
    with Sender(route.dsn) as sender:
        sender.publish(Order(number=0), delay=3300)
        # This is what a message looks like as it leaves the step before the deleted one.
        route.call("queue_delete", f"{route.exchange}.delayed.3276800")
        route.call("queue_bind", orders, f"{route.exchange}.delayed.due", arguments={"passed": "yes"})
        with route.broker.connect() as connection:
            for marks in ({"strata-wait-3276800": "yes"}, {}):
                message = amqp.Message(str(len(marks)), application_headers={"passed": "yes", **marks})
                connection.channel().basic_publish(message, f"{route.exchange}.delayed.3276800")
    assert [each.body for each in route.drain(orders)] == ["0"]


def test_a_delayed_message_says_when_it_was_due(route, orders):
    before = time.time()
    publish(route.dsn, Order(number=1), delay=0.1)
    [message] = eventually(lambda: route.drain(orders))
    assert before < message.headers["x-strata-due"] / 1000 <= time.time()


def test_a_delay_in_an_outbox_needs_no_queue_of_its_own_and_no_right_to_declare(broker, route, orders, db):
    with db:
        Outbox(db).add(Order(number=1), delay=0.5)
    with Publisher(Outbox(db), broker.dsn(route.exchange, WRITER)):
        [message] = eventually(lambda: route.drain(orders))
    assert message.headers["x-strata-due"] / 1000 <= time.time()


def test_a_step_that_is_deleted_just_after_it_was_checked_is_named_in_the_refusal(route, orders, monkeypatch):
    def route_and_delete(*arguments):
        routed = choose_route(*arguments)
        route.call("queue_delete", f"{route.exchange}.delayed.3276800")
        return routed

    choose_route = Delays.route
    monkeypatch.setattr(Delays, "route", route_and_delete)
    with pytest.raises(BrokerError, match="A queue for its delay was deleted"):
        publish(route.dsn, Order(number=1), delay=3300)


def test_delays_that_a_deleted_full_queue_left_waiting_come_once_another_queue_is_bound(route, orders):
    """RabbitMQ keeps 32 refused messages in hand, and lets go of them only when some new queue takes them."""

    def have_arrived():
        arrived.update(message.headers["message_id"] for message in route.drain(orders))
        return len(arrived)

    arrived, refusing = set(), {"x-max-length": 0, "x-overflow": "reject-publish"}
    full = route.bind("full", Order.type_name, **refusing)
    with Sender(route.dsn) as sender:
        for number in range(40):
            sender.publish(Order(number=number), delay=0.2)
    eventually(lambda: have_arrived() == 32)
    route.call("queue_delete", full)
    route.bind("another", Order.type_name)
    eventually(lambda: have_arrived() == 40)
