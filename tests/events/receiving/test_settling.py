"""A message is acknowledged only once its replies, or its own copy, are safe on the broker."""

import threading
import time
from unittest.mock import Mock

import pytest

from strata_events import BrokerError, BrokerRefusedError, Signer, decode, encode
from strata_events.envelope import Refusal
from strata_events.receiving.history import ERROR, HANDLER, UNSENT_REPLY, WORKER, History
from strata_events.receiving.outcomes import Outcome, Verdict
from tests.events.receiving.by_hand import FAILED, FAILURES, SUSPECTS
from tests.support.shop import Invoice, Order
from tests.support.waiting import eventually

INVOICE = Invoice(number=1)
REPLIED = Outcome(Verdict.DONE, replies=[encode(INVOICE)])


@pytest.fixture
def holding(broker, by_hand):
    """Makes a worker that has three messages in hand."""

    def start(**options):
        worker = by_hand(prefetch=3, **options)
        broker.put(1, 2, 3)
        worker.turn()
        return worker

    return start


@pytest.mark.parametrize("answer", [Refusal("No room."), BrokerError("No room.")], ids=["refused", "lost"])
def test_a_copy_is_sent_until_the_broker_takes_it_and_is_reported_once(broker, holding, answer):
    worker, broker.refusals[FAILURES] = holding(), answer
    worker.handle_in_vain()
    eventually(lambda: len(worker.notes.waits) > 2)
    worker.turn()
    assert "No room." in str(worker.notes.waits[0])
    assert (worker.connection.acknowledged, worker.notes.delays) == (0, [])
    assert worker.settler.refused.messages == 1
    broker.refusals.clear()
    worker.turn_until_acknowledged(1)
    eventually(lambda: worker.settler.problem is None)
    assert (broker.count(FAILURES), worker.notes.delays) == (1, [None])
    assert (worker.settler.refused.messages, worker.settler.refused.size) == (0, 0)


def test_a_refused_copy_waits_for_its_next_try_and_holds_up_no_other(broker, holding, monkeypatch):
    monkeypatch.setattr("strata_events.receiving.settling.backoff", lambda failures, longest: 3600)
    worker = holding()
    broker.fill(FAILURES)
    worker.handle_in_vain()
    broker.refusals.clear()
    for acknowledged in (1, 2):
        worker.handle(REPLIED)
        worker.turn_until_acknowledged(acknowledged)
    assert (broker.count(FAILURES), len(worker.notes.waits)) == (0, 1)
    assert worker.settler.refused.messages == 1
    assert worker.settler.problem is not None


def test_the_waits_between_tries_grow_and_start_afresh_after_a_success(broker, holding, monkeypatch):
    def backoff(failures, longest):
        counts.append(failures)
        if failures == 3:
            broker.refusals.clear()
        return 0

    monkeypatch.setattr("strata_events.receiving.settling.backoff", backoff)
    worker, counts = holding(), []
    for acknowledged in (1, 2):
        broker.fill(FAILURES)
        worker.handle(FAILED)
        worker.turn_until_acknowledged(acknowledged)
    assert counts == [1, 2, 3] * 2


def test_a_reply_that_meets_a_lost_connection_holds_up_no_copy_and_is_sent_later(broker, holding):
    worker, broker.refusals[Invoice.type_name] = holding(), BrokerError("The connection was lost.")
    worker.handle_in_vain(REPLIED)
    worker.handle(FAILED)
    worker.turn_until_acknowledged(1)
    broker.refusals.clear()
    worker.turn_until_acknowledged(2)
    assert broker.sent(Invoice) == [INVOICE]


def test_a_wrong_setting_is_raised_and_not_waited_out(broker, holding):
    worker, broker.refusals[FAILURES] = holding(), BrokerRefusedError("The user may not write.")
    worker.handle(FAILED)
    eventually(lambda: worker.settler.error or worker.notes.waits)
    with pytest.raises(BrokerRefusedError, match="may not write"):
        worker.turn()


def test_a_reply_that_can_never_be_sent_fails_at_once_in_place_of_its_cause(broker, holding):
    worker, broker.refusals[Invoice.type_name] = holding(), Refusal("It is too large.", permanent=True)
    worker.handle(REPLIED)
    worker.turn_until_acknowledged(1)
    [failure] = broker.queues[FAILURES]
    assert failure.headers[ERROR] == "This reply of orders was not delivered. It is too large."
    assert (failure.headers["type"], UNSENT_REPLY in failure.headers) == (Invoice.type_name, True)


def test_a_reply_that_comes_back_is_sent_with_the_signature_that_it_had(broker, by_hand):
    worker = by_hand(signer=Signer("new", "old"))
    reply = Signer("old").sign(encode(INVOICE))
    broker.queues["shop.orders"].append(reply._replace(headers={**reply.headers, UNSENT_REPLY: "yes"}))
    worker.turn_until_acknowledged(1)
    assert decode(broker.envelopes[0], Invoice, signer=Signer("old")).message == INVOICE


@pytest.mark.parametrize(
    ("outcome", "queue", "reported"), [(FAILED, FAILURES, [None]), (Outcome(Verdict.SUSPECTED), SUSPECTS, [])]
)
def test_a_copy_names_its_worker_and_handler_and_finds_its_queue_even_if_that_was_deleted(
    broker, holding, outcome, queue, reported
):
    worker = holding()
    del broker.queues[queue]
    worker.handle(outcome)
    worker.turn_until_acknowledged(1)
    [copy] = broker.queues[queue]
    assert (copy.headers[WORKER], copy.headers[HANDLER]) == ("orders", "ship")
    assert (worker.notes.delays, worker.notes.waits) == (reported, [])


def test_the_queue_for_a_wait_is_declared_when_it_is_first_needed(broker, holding):
    worker = holding()
    worker.handle(Outcome(Verdict.POSTPONED, History(), OSError(), wait=512))
    worker.turn_until_acknowledged(1)
    assert [seconds for seconds, _ in broker.waiting()] == [512]
    assert (worker.notes.delays, worker.notes.waits) == ([512], [])


def test_with_an_inbox_a_message_is_acknowledged_only_after_its_replies_are_marked_as_sent(holding):
    worker = holding(has_inbox=True)
    worker.handle(FAILED)
    worker.turn_until_acknowledged(1)
    job = worker.schedule.take()
    worker.schedule.take_waiting()
    worker.finish(job, REPLIED)
    receipt = eventually(worker.schedule.take)
    worker.turn()
    assert (receipt.is_receipt, list(receipt.deliveries)) == (True, job.deliveries)
    assert worker.connection.acknowledged == 1


def test_hundreds_of_settlements_that_come_at_once_are_each_sent_once(broker, by_hand):
    worker, go = by_hand(prefetch=500), threading.Event()
    worker.notes.failed = lambda *_: go.wait(30)
    broker.put(*range(500))
    worker.turn()
    for _ in range(500):
        worker.handle(Outcome(Verdict.FAILED, error=BrokerError("")))
    go.set()
    worker.turn_until_acknowledged(500)
    assert [decode(each, Order).message.number for each in broker.queues[FAILURES]] == list(range(500))


def test_closing_ends_the_thread_though_a_copy_is_still_refused(broker, holding):
    before, worker = set(threading.enumerate()), holding()
    broker.fill(FAILURES)
    worker.handle_in_vain()
    worker.consumer.close()
    assert set(threading.enumerate()) <= before
    assert broker.count() == 3


@pytest.mark.parametrize("is_refused", [False, True])
def test_the_thread_sleeps_while_nothing_is_due(broker, holding, monkeypatch, is_refused):
    monkeypatch.setattr("strata_events.receiving.settling.backoff", lambda failures, longest: 3600)
    monkeypatch.setattr("strata_events.receiving.settling.time", clock := Mock(wraps=time))
    worker = holding()
    if is_refused:
        broker.fill(FAILURES)
        worker.handle_in_vain()
    time.sleep(0.03)
    assert clock.monotonic.call_count < 10
