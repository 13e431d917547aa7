"""One set of tests holds the broker in memory to the behaviour of the real one."""

import threading
import time
import uuid
from contextlib import closing

import pytest

from strata_events import BrokerError, Dsn, Envelope, Message, Sender, brokers
from strata_events.brokers import forwarder_for, receiver_for
from strata_events.memory import MemoryBroker
from strata_events.receiving.history import is_often_redelivered
from strata_events.transport import UNROUTED, Topology
from tests.support.waiting import eventually

AN_HOUR = 3600


class Rig:
    def __init__(self, dsn, memory):
        self.dsn, self.memory, self.sender = Dsn.parse(dsn), memory, Sender(dsn)
        self.receivers = []

    def open(self, *keys, name="orders", prefetch=100, delays=()):
        receiver, topology = (
            receiver_for(self.dsn),
            Topology(self.dsn.exchange, name, keys, delays, keys * bool(delays)),
        )
        self.receivers.append(receiver)
        receiver.declare(topology)
        receiver.subscribe(topology.queue, prefetch)
        return receiver, topology

    def send(self, *numbers, named="order.v1"):
        return [
            refusal for _, refusal in sorted(self.sender.send([numbered(each, named) for each in numbers]))
        ]

    def take(self, receiver, count):
        """So many messages, by their ids, and then the certainty that no more are on their way."""
        taken = []

        def has_enough():
            if self.memory:
                self.memory.advance(0.05)
            taken.extend(receiver.receive(0 if self.memory else 0.05))
            return len(taken) >= count

        eventually(has_enough)
        receiver.is_drained()
        return {int(envelope.message_id): (tag, envelope) for tag, envelope in taken + receiver.receive(0)}


def numbered(number, named="order.v1"):
    return Envelope(b"{}", {"type": named, "message_id": str(number)})


def promptly(call):
    """The result of a call that could wait for an hour, and must not."""
    results = []
    threading.Thread(target=lambda: results.append(call()), daemon=True).start()
    return eventually(lambda: results)[0]


@pytest.fixture(params=["RabbitMQ", "memory"])
def rig(request, monkeypatch):
    if request.param == "memory":
        monkeypatch.setattr(brokers, "stub", MemoryBroker())
        rig = Rig(f"amqp://broker.example/%2f/{uuid.uuid4().hex}", brokers.stub)
    else:
        rig = Rig(request.getfixturevalue("broker").dsn() + "?heartbeat=0", None)
    with closing(rig.sender):
        yield rig
    for receiver in rig.receivers:
        receiver.close()


def test_a_message_goes_to_each_queue_whose_topic_it_matches_or_is_refused(rig):
    with pytest.raises(BrokerError, match="no exchange"):
        rig.send(0)
    exact, _ = rig.open("order.v1", name="exact")
    assert rig.send(0, named="other.v1") == [UNROUTED]
    one, _ = rig.open("*.v1", "order.v1", name="one")
    many, _ = rig.open("order.#", name="many")
    for number, named in enumerate(["order.v1", "order.placed.v1", "other.v1", "order"], 1):
        assert rig.send(number, named=named) == [None]
    assert rig.send(5, named="orders.v2") == [UNROUTED]
    assert [list(rig.take(*each)) for each in ((exact, 1), (one, 2), (many, 3))] == [[1], [1, 3], [1, 2, 4]]


def test_an_event_that_nobody_has_to_listen_to_counts_as_delivered(rig):
    class Viewed(Message, type="viewed.v1", allow_unrouted=True):
        pass

    rig.open("order.v1")
    assert rig.sender.publish(Viewed())


def test_the_prefetch_bounds_the_loans_until_they_are_acknowledged_or_it_is_extended(rig):
    receiver, _ = rig.open("order.v1", prefetch=2)
    assert not receiver.extend(5)
    rig.send(*range(7))
    first = rig.take(receiver, 2)
    assert list(first) == [0, 1]
    assert not receiver.is_drained()
    receiver.ack([first[1][0]])
    assert list(rig.take(receiver, 1)) == [2]
    assert receiver.extend(3)
    assert list(rig.take(receiver, 3)) == [3, 4, 5]


def test_what_was_not_acknowledged_comes_back_in_order_and_is_counted(rig):
    receiver, _ = rig.open("order.v1")
    rig.send(*range(6))
    in_hand = rig.take(receiver, 6)
    receiver.ack([in_hand[number][0] for number in (3, 0, 1)])
    for returns in (1, 2, 3):
        receiver.close()
        receiver, _ = rig.open("order.v1")
        in_hand = rig.take(receiver, 3)
        assert list(in_hand) == [2, 4, 5]
        assert [is_often_redelivered(envelope) for _, envelope in in_hand.values()] == [returns == 3] * 3


def test_a_copy_reaches_one_queue_and_can_be_fetched(rig):
    receiver, topology = rig.open("order.v1", delays=[0.2])
    bystander, _ = rig.open("order.v1", name="bystander")
    assert receiver.fetch(topology.suspect_queue) is None
    with closing(forwarder_for(rig.dsn)) as forwarder:
        assert list(forwarder.send_to_queue("nowhere", {0: numbered(0)})) == [(0, UNROUTED)]
        assert list(forwarder.send_to_queue(topology.suspect_queue, {7: numbered(1)})) == [(7, None)]
        assert list(forwarder.send_to_queue(topology.delay_queue(0.2), {0: numbered(2)})) == [(0, None)]
    tag, envelope = receiver.fetch(topology.suspect_queue)
    receiver.ack([tag])
    assert (envelope.message_id, list(rig.take(receiver, 1)), rig.take(bystander, 0)) == ("1", [2], {})
    with pytest.raises(BrokerError, match="queue"):
        receiver.fetch("nowhere")


def test_delayed_messages_come_in_the_order_in_which_they_fall_due(rig):
    receiver, _ = rig.open("order.v1")
    rig.sender.publish(numbered(0), delay=0.1)  # Declaring the first queues takes a while.
    rig.take(receiver, 1)
    began = time.time()
    for number, delay in ((3, 3600), (2, 3.1), (1, 0.3)):
        rig.sender.publish(numbered(number), delay=delay, headers={"tenant": "north"})
    rig.sender.publish(numbered(9, "nobody.v1"), delay=0.1)
    in_hand = rig.take(receiver, 2)
    assert (list(in_hand), in_hand[2][1].headers["tenant"]) == ([1, 2], "north")
    assert rig.memory or time.time() - began > 3.09


def test_a_receiver_that_has_unsubscribed_gets_no_more_and_can_still_acknowledge(rig):
    receiver, _ = rig.open("order.v1", prefetch=1)
    rig.send(0, 1)
    [(tag, _)] = rig.take(receiver, 1).values()
    receiver.unsubscribe()
    receiver.ack([tag])
    assert rig.take(receiver, 0) == {}
    assert list(rig.take(rig.open("order.v1")[0], 1)) == [1]


def test_a_new_prefetch_replaces_the_old_one(rig):
    receiver, topology = rig.open("order.v1", prefetch=1)
    rig.send(0)
    receiver.ack([rig.take(receiver, 1)[0][0]])
    receiver.subscribe(topology.queue, 2)
    rig.send(*range(1, 6))
    earlier = rig.take(receiver, 2)
    assert list(earlier) == [1, 2]
    assert receiver.extend(1)
    later = rig.take(receiver, 1)
    receiver.ack([tag for tag, _ in (earlier | later).values()])
    assert (list(later), list(rig.take(receiver, 1))) == ([3], [4])


def test_acknowledging_a_later_message_leaves_a_fetched_one_unacknowledged(rig):
    receiver, topology = rig.open("order.v1", delays=[1])
    with closing(forwarder_for(rig.dsn)) as forwarder:
        list(forwarder.send_to_queue(topology.suspect_queue, {0: numbered(0)}))
    eventually(lambda: receiver.fetch(topology.suspect_queue))
    rig.send(1)
    receiver.ack([rig.take(receiver, 1)[1][0]])
    receiver.close()
    successor, _ = rig.open("order.v1")
    assert eventually(lambda: successor.fetch(topology.suspect_queue))[1].message_id == "0"


def test_a_wait_lasts_until_it_is_woken_or_a_message_comes(rig):
    receiver, _ = rig.open("order.v1")
    for _ in range(2):
        receiver.wake()
        assert promptly(lambda: receiver.receive(AN_HOUR)) == []
    (sending := threading.Timer(0.02, rig.send, [1])).start()
    # The frames of one message may come apart, and each of them ends a wait.
    assert promptly(lambda: any(receiver.receive(AN_HOUR) for _ in range(1 if rig.memory else 4)))
    sending.join()


def test_a_copy_is_not_delayed_by_its_headers(rig):
    receiver, topology = rig.open("order.v1")
    due = {"x-strata-due": int((time.time() + AN_HOUR) * 1000)}
    with closing(forwarder_for(rig.dsn)) as forwarder:
        list(forwarder.send_to_queue(topology.queue, {0: Envelope(b"{}", {"message_id": "1", **due})}))
    assert rig.take(receiver, 1)[1][1].headers.items() > due.items()


only_rabbitmq = pytest.mark.parametrize("rig", ["RabbitMQ"], indirect=True)


@only_rabbitmq
@pytest.mark.parametrize(
    ("prefetch", "in_hand", "most_bytes"),
    [(2, 0, 1000), (3, 2, 1000), (100, 0, 2)],
    ids=["half of the prefetch", "the last of the prefetch", "the most bytes"],
)
def test_a_receiver_does_not_linger_once_it_has_enough(rig, prefetch, in_hand, most_bytes):
    receiver, _ = rig.open("order.v1", prefetch=prefetch)
    rig.send(*range(in_hand))
    rig.take(receiver, in_hand)
    rig.send(9)
    [(_, envelope)] = promptly(lambda: eventually(lambda: receiver.receive(1, AN_HOUR, most_bytes)))
    assert envelope.message_id == "9"


@only_rabbitmq
def test_a_receiver_with_no_room_hands_over_nothing_until_it_has_some(rig):
    receiver, _ = rig.open("order.v1")
    rig.send(1)
    eventually(receiver.is_drained)
    assert receiver.receive(0, most_bytes=0) == []
    assert list(rig.take(receiver, 1)) == [1]


@only_rabbitmq
def test_a_receiver_that_has_failed_repeats_its_error(rig):
    with closing(receiver_for(rig.dsn)) as receiver:
        for queue in ("nowhere", "elsewhere"):
            with pytest.raises(BrokerError, match="no queue 'nowhere'"):
                receiver.fetch(queue)


def test_a_worker_for_envelopes_is_given_no_failure_queue(rig):
    receiver, topology = rig.open("order.v1")
    with pytest.raises(BrokerError, match="no queue"):
        receiver.fetch(topology.failure_queue)


def test_a_prefetch_is_no_longer_used_up_once_its_messages_are_acknowledged(rig):
    receiver, _ = rig.open("order.v1", prefetch=1)
    rig.send(0)
    receiver.ack([rig.take(receiver, 1)[0][0]])
    assert not receiver.extend(5)
