"""What a user's tests can rely on in the broker that stands in for RabbitMQ."""

import time
from contextlib import closing

import pytest

from strata_events import BrokerError, Dsn, Envelope, Message, RetryLaterError, Worker, brokers, publish
from strata_events.testing import StubBroker
from strata_events.transport import Topology
from tests.support.shop import DSN, Invoice, Order


def worker_with(handler, name="orders", **options):
    worker = Worker(DSN, name, **options)
    worker.handler(handler)
    return worker


def ignore(order: Order): ...


def test_an_inner_stub_gives_the_addresses_back_to_the_outer_one():
    with StubBroker() as outer:
        with StubBroker() as inner:
            publish(DSN, Order(number=1))
        publish(DSN, Order(number=2))
    assert (inner.sent(Order), outer.sent(Order)) == ([Order(number=1)], [Order(number=2)])


def test_a_stub_runs_no_worker_once_its_block_has_ended():
    with StubBroker(worker_with(ignore)) as broker:
        pass
    with pytest.raises(RuntimeError, match="`with` block"):
        broker.run()


class Refund(Message, type="refund.v1", php_class=r"App\Refund"):
    pass


@pytest.mark.parametrize("name", ["refund.v1", r"App\Refund"])
def test_a_message_is_refused_under_either_name_until_it_is_bound_again(name):
    refund = Envelope(b"{}", {"type": name, "message_id": "1"})
    with StubBroker() as broker:
        broker.unbind(Refund)
        with pytest.raises(BrokerError, match="No queue"):
            publish(DSN, refund)
        publish(DSN, Invoice(number=1))
        broker.bind(Refund)
        publish(DSN, refund)
    assert [each.headers["type"] for each in broker.envelopes] == [Invoice.type_name, name]


def test_a_chosen_routing_key_replaces_the_type():
    with StubBroker(worker_with(ignore), worker_with(ignore, "urgent", binding_keys=["high"])) as broker:
        publish(DSN, Order(number=1), routing_key="high")
    assert [name for name, queue in broker.queues.items() if queue] == ["shop.urgent"]


def test_delayed_messages_are_listed_soonest_first_with_the_time_that_is_left():
    with StubBroker(worker_with(ignore)) as broker:
        broker.advance(5000)
        for delay in (3000, 4000, 2000):
            publish(DSN, Order(number=delay), delay=delay)
        broker.advance(1000)
    assert [seconds for seconds, _ in broker.waiting()] == pytest.approx([1000, 2000, 3000], abs=100)


def test_the_clock_of_workers_moves_with_the_stubs():
    with StubBroker() as broker:
        broker.advance(5000)
        assert brokers.clock()() == pytest.approx(time.time() + 5000, abs=100)


def test_running_lets_no_more_time_pass_than_a_retry_needs():
    def fail_once(order: Order):
        seen.append(order.number)
        if len(seen) == 1:
            raise LookupError

    seen = []
    with StubBroker(worker_with(fail_once, retry_delays=[1024])) as broker:
        publish(DSN, Order(number=2), delay=1500)
        broker.publish(Order(number=1))
        broker.run()
    assert seen == [1, 1]


def test_a_postponed_message_waits_until_time_is_moved_on():
    def postpone(order: Order):
        seen.append(order.number)
        if len(seen) == 1:
            raise RetryLaterError(1024)

    seen = []
    with StubBroker(worker_with(postpone)) as broker:
        broker.publish(Order(number=1))
        broker.run()
        assert seen == [1]
        broker.advance(1025)
        broker.run()
    assert seen == [1, 1]


def test_a_worker_for_envelopes_has_no_failure_queue_to_list():
    audit = Worker(DSN, "audit", binding_keys=["#"])

    @audit.batch_handler
    def keep(envelopes: list[Envelope]): ...

    with StubBroker(audit) as broker:
        assert broker.failed() == []
    assert list(broker.queues) == ["shop.audit"]


def test_a_closed_receiver_no_longer_listens():
    with StubBroker() as broker, closing(brokers.receiver_for(Dsn.parse(DSN))):
        assert len(broker.listeners) == 1
    assert not broker.listeners


@pytest.mark.parametrize(
    ("seconds", "step"),
    [(0, 125), (0.125, 125), (0.126, 250), (0.375, 250), (0.376, 500), (1, 1000), (10**9, 2_097_152_000)],
)
def test_a_wait_begins_in_the_longest_delay_queue_that_fits_it(seconds, step):
    assert Topology("shop", "orders").delay_queue(seconds) == f"shop.orders.delay.{step}"
