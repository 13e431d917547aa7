"""How much a worker takes from its queue, when it acknowledges, and how it keeps its subscription."""

from unittest.mock import Mock

import pytest

from strata_events import BrokerError
from strata_events.envelope import DUE_HEADER, PROBE_TYPE
from strata_events.receiving.history import HANDLER, REDELIVERIES
from strata_events.transport import Topology
from tests.events.receiving.by_hand import FAILURES
from tests.support.shop import Invoice
from tests.support.waiting import eventually

MEGABYTE = 1024 * 1024


def book(batch: list[Invoice]): ...


def test_a_quick_call_widens_the_prefetch_once_and_a_hang_after_it_widens_it_no_further(broker, by_hand):
    worker = by_hand()
    broker.put(*range(100))
    worker.turn()
    assert len(worker.schedule.waiting) == 1
    worker.handle()
    worker.turn()
    assert len(worker.schedule.waiting) == worker.schedule.prefetch.size == 8
    worker.schedule.take()
    for _ in range(3):
        worker.turn()
    assert broker.count() == 100 - 1 - 8


def test_a_prefetch_that_is_not_used_up_is_left_as_it_is(broker, by_hand):
    worker = by_hand(slots=2)
    broker.put(1)
    worker.turn()
    worker.handle()
    worker.turn()
    assert worker.schedule.prefetch.size == 2


def test_a_worker_that_is_stopping_does_not_widen_its_prefetch(broker, by_hand):
    worker = by_hand()
    broker.put(1, 2)
    worker.turn()
    worker.handle()
    worker.schedule.is_stopping = True
    worker.turn()
    assert worker.schedule.prefetch.size == 1


def test_messages_that_cannot_be_settled_make_room_for_others_once_those_in_hand_have_started(
    broker, by_hand
):
    worker = by_hand(prefetch=2)
    broker.fill(FAILURES)
    broker.put(*range(10))
    worker.turn()
    worker.handle_in_vain()
    worker.turn()
    assert broker.count() == 8
    worker.schedule.take()
    worker.turn()
    assert (broker.count(), worker.schedule.prefetch.size) == (6, 2)
    worker.schedule.take_waiting()
    worker.turn()
    assert broker.count() == 6, "Nothing more was refused."


@pytest.mark.parametrize(("size", "left"), [(63 * MEGABYTE, 0), (64 * MEGABYTE - 1000, 1)])
def test_a_worker_takes_no_more_once_what_it_cannot_settle_fills_its_memory(broker, by_hand, size, left):
    worker = by_hand(prefetch=1)
    broker.fill(FAILURES)
    broker.put(1, 2, body=bytes(size))
    worker.turn()
    worker.handle_in_vain()
    worker.turn()
    assert broker.count() == left


def test_large_messages_in_hand_stop_the_reading_and_the_binding_until_they_are_settled(broker, by_hand):
    worker = by_hand(prefetch=2)
    broker.put(1, 2, body=bytes(16 * MEGABYTE))
    worker.turn()
    worker.turn(after=2)
    worker.turn()
    assert (worker.connection.most_bytes, worker.connection.binds) == (0, 0)
    worker.handle()
    worker.turn(after=2)
    worker.turn()
    assert (worker.connection.most_bytes, worker.connection.binds) == (16 * MEGABYTE, 1)


def test_acknowledgements_are_gathered_until_half_of_the_prefetch_is_done(broker, by_hand):
    worker, is_woken = by_hand(prefetch=6), []
    broker.put(*range(6))
    worker.turn()
    for _ in range(3):
        worker.handle()
        is_woken.append(worker.connection.is_woken)
    assert is_woken == [False, False, True]


@pytest.mark.parametrize(
    ("others", "headers"), [([], {}), ([2], {REDELIVERIES: 3})], ids=["last", "isolated"]
)
def test_an_acknowledgement_that_no_other_would_join_is_sent_at_once(broker, by_hand, others, headers):
    worker = by_hand(prefetch=6)
    broker.put(1, headers=headers)
    broker.put(*others)
    worker.turn()
    worker.handle()
    assert worker.connection.is_woken


def test_a_worker_looks_up_sooner_with_work_in_hand_and_is_never_late_for_its_upkeep(broker, by_hand):
    worker = by_hand()
    broker.put(1)
    worker.turn()
    idle = worker.connection.wait
    worker.turn()
    assert 0 < worker.connection.wait < idle < 1
    worker.turn(after=1.875)
    assert worker.connection.wait == 0.125


def test_a_worker_with_a_batch_handler_lingers_longer_for_messages_to_join(by_hand):
    single, batched = by_hand(), by_hand("books", batch=book)
    single.turn()
    batched.turn()
    assert 0 < single.connection.linger < batched.connection.linger <= 0.05


def test_workers_bind_again_at_the_same_moments_whenever_they_started(broker, by_hand):
    early = by_hand()
    broker.clock.now += 1.5
    late, binds = by_hand("books"), []
    for _ in range(6):
        early.turn(after=0.5)
        late.turn()
        binds.append((early.connection.binds, late.connection.binds))
    assert binds == [(1, 1)] * 4 + [(2, 2)] * 2


def test_a_clock_that_is_set_back_does_not_put_off_the_binding(by_hand):
    worker = by_hand()
    worker.turn(after=-3600)
    assert worker.connection.binds == 1


def test_a_worker_subscribes_afresh_after_each_ten_idle_seconds(broker, by_hand):
    worker, subscriptions = by_hand(), []
    worker.turn(after=8)
    broker.put(1)
    worker.turn()
    worker.handle(seconds=0)
    for _ in range(6):
        worker.turn(after=4)
        worker.turn()
        subscriptions.append(worker.connection.subscriptions)
    assert subscriptions == [1, 1, 2, 2, 2, 3]


def test_a_worker_keeps_its_subscription_while_it_has_a_message_in_hand(broker, by_hand):
    worker = by_hand()
    broker.put(1)
    worker.turn()
    worker.turn(after=60)
    assert worker.connection.subscriptions == 1


def test_a_probe_is_acknowledged_and_does_not_count_as_work(broker, by_hand):
    worker = by_hand()
    worker.turn(after=8)
    broker.put(1, headers={"type": PROBE_TYPE})
    worker.turn()
    assert not worker.schedule.waiting
    worker.turn(after=4)
    assert (worker.connection.acknowledged, worker.connection.subscriptions) == (1, 2)


def test_a_message_that_is_not_due_goes_back_to_wait_without_meeting_a_handler(broker, by_hand):
    worker = by_hand()
    broker.put(1, headers={DUE_HEADER: int(broker.now() + 600) * 1000})
    worker.turn_until_acknowledged(1)
    [(_, envelope)] = broker.waiting()
    assert HANDLER not in envelope.headers


def test_a_worker_that_keeps_its_own_failures_isolates_nothing(broker, by_hand):
    worker = by_hand(topology=Topology("shop", "orders", ["#"]))
    broker.put(1, headers={REDELIVERIES: 3})
    worker.turn()
    worker.schedule.take()
    assert not worker.schedule.is_isolating


def test_a_stop_waits_for_what_has_started_but_not_for_what_waits_or_was_refused(broker, by_hand):
    worker = by_hand(prefetch=3)
    broker.fill(FAILURES)
    broker.put(1, 2, 3)
    worker.turn()
    worker.handle_in_vain()
    job = worker.schedule.take()
    worker.schedule.is_stopping = True
    assert worker.turn()
    worker.finish(job)
    assert not worker.turn()
    worker.consumer.close()
    assert [each.body for each in broker.queues["shop.orders"]] == [b'{"number":1}', b'{"number":3}']


def test_closing_acknowledges_what_is_done_and_gives_back_the_rest(broker, by_hand):
    worker = by_hand(prefetch=2)
    broker.put(1, 2)
    worker.turn()
    worker.handle()
    worker.consumer.close()
    assert broker.count() == 1
    assert worker.schedule.take() is None


def test_a_connection_that_was_lost_closes_quietly(broker, by_hand):
    worker = by_hand()
    broker.put(1)
    worker.turn()
    worker.handle()
    worker.connection.ack = Mock(side_effect=BrokerError("The connection was lost."))
    worker.consumer.close()
    assert broker.count() == 1


def test_until_empty_does_not_end_while_the_broker_has_more_to_send(by_hand):
    worker = by_hand(until_empty=True)
    worker.connection.is_drained = Mock(side_effect=[False, True])
    assert [worker.turn(), worker.turn()] == [True, False]


def test_until_empty_raises_an_outage_that_a_second_try_has_met_too(broker, by_hand):
    worker, outage = by_hand(until_empty=True), OSError("The database is away.")
    broker.put(1)
    worker.turn()
    job = worker.schedule.take()
    worker.schedule.pause(job, outage)
    assert worker.turn()
    worker.schedule.pause(job, outage)
    with pytest.raises(OSError, match="is away"):
        worker.turn()


def test_until_empty_raises_a_refusal_once_nothing_else_is_left_to_do(broker, by_hand):
    worker = by_hand(prefetch=2, until_empty=True)
    broker.fill(FAILURES)
    broker.put(1, 2)
    worker.turn()
    worker.handle_in_vain()
    assert worker.turn()
    worker.handle()
    with pytest.raises(BrokerError, match=r"'shop\.orders\.failed'\. The queue is full"):
        worker.turn()


def test_a_worker_that_runs_for_ever_waits_out_a_refusal(broker, by_hand):
    worker = by_hand()
    broker.fill(FAILURES)
    broker.put(1)
    worker.turn()
    worker.handle_in_vain()
    assert worker.turn()
    broker.refusals.clear()
    eventually(lambda: broker.count(FAILURES))
