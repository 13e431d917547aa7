"""Reading a failure queue loses nothing and doubles nothing."""

import pytest

from strata_events import BrokerError, FailureQueue
from strata_events.receiving.history import FAILED_AT, FAILURE_ID
from tests.events.receiving.by_hand import FAILURES, QUEUE
from tests.support.shop import DSN


@pytest.fixture
def failures(broker, by_hand):
    """Three failures, of which a reader that was killed has left the oldest twice, and out of order."""
    by_hand()
    for name, at in [("c", "10:00:01"), ("b", "10:00:01"), ("z", "10:00:00"), ("z", "10:00:00")]:
        broker.put(1, queue=FAILURES, headers={FAILURE_ID: name, FAILED_AT: at, "x-delivery-count": 1})
    return FailureQueue(DSN, "orders")


def ids(failures):
    return "".join(each.id for each in failures)


def test_listing_puts_each_failure_back_once_as_a_new_message(broker, failures):
    assert ids(failures) == "zbc"
    assert [each.headers[FAILURE_ID] for each in broker.queues[FAILURES]] == ["z", "b", "c"]
    assert ["x-delivery-count" in each.headers for each in broker.queues[FAILURES]] == [False] * 3


@pytest.mark.parametrize(("action", "given_back"), [("retry", 2), ("remove", 0)])
def test_only_the_chosen_failures_leave_the_queue(broker, failures, action, given_back):
    assert ids(getattr(failures, action)(["c", "z"])) == "zc"
    assert (ids(failures), broker.count()) == ("b", given_back)


def test_failures_that_cannot_be_given_back_stay(broker, failures):
    broker.fill(QUEUE)
    with pytest.raises(BrokerError, match="is full"):
        failures.retry()
    assert ids(failures) == "zbc"


def test_failures_are_listed_and_kept_while_the_broker_takes_no_messages(broker, failures):
    broker.fill(FAILURES)
    assert ids(failures) == ids(failures) == "zbc"


def test_hundreds_of_messages_that_were_moved_there_by_hand_are_listed_first_and_in_order(broker, failures):
    broker.put(*range(250), queue=FAILURES)
    bodies = [each.envelope.body for each in failures]
    assert bodies[:-3] == [b'{"number":%d}' % number for number in range(250)]
    assert broker.count(FAILURES) == 253
