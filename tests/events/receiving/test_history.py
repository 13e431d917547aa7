"""What a message's headers say of its past, to this release, to others and to an operator."""

from datetime import UTC, datetime

import pytest

from strata_events import DecodingError, Envelope, FailureQueue, UnrecoverableError
from strata_events.envelope import Refusal
from strata_events.errors import UnwantedError
from strata_events.receiving import history
from strata_events.receiving.history import History
from strata_events.testing import StubBroker
from tests.support.shop import DSN, Order

HEADERS = {
    "x-strata-attempts": 2,
    "x-strata-retry-at": 3500,
    "x-strata-held-since": 4000,
    "x-strata-unwanted-since": 5000,
    "x-strata-redeliveries": 6,
}


def having(headers):
    return Envelope(b"{}", headers)


def test_a_history_travels_in_headers_whose_names_and_units_are_fixed():
    assert History.of(having(HEADERS)) == History(2, 3.5, 4, 5, 6)
    assert History(2, 3.5, 4, 5, 6).headers() == HEADERS
    assert History().headers() == {"x-strata-attempts": 0}


@pytest.mark.parametrize("value", ["2", 2.0, True, -1, None])
def test_a_header_that_no_worker_wrote_counts_as_absent(value):
    assert History.of(having(dict.fromkeys(HEADERS, value))) == History()


def test_an_absurd_count_is_not_believed():
    assert History.of(having({"x-strata-attempts": 65_536})).attempts == 0


@pytest.mark.parametrize(
    ("past", "is_retry"),
    [(History(1, 9), True), (History(1), False), (History(1, 9, 8), False), (History(1, 9, 0, 8), False)],
)
def test_a_wait_is_a_retry_only_after_the_messages_own_failure(past, is_retry):
    assert past.is_retry is is_retry


@pytest.mark.parametrize(
    ("headers", "count"),
    [
        ({"x-delivery-count": 2}, 2),
        ({"x-delivery-count": 1, "x-acquired-count": 3}, 3),
        ({"x-delivery-count": 1, "x-strata-redeliveries": 2}, 3),
        ({"x-delivery-count": "2", "x-strata-redeliveries": "2"}, 0),
    ],
)
def test_returns_are_counted_over_all_copies_and_three_are_too_many(headers, count):
    assert history.redeliveries_of(having(headers)) == count
    assert history.is_often_redelivered(having(headers)) is (count == 3)


def test_a_copy_drops_earlier_notes_and_the_brokers_counts_and_keeps_the_senders_headers():
    own = {"type": "order", "x-strata-due": 1, "x-strata-priority": 2, "x-tenant": "north"}
    names = "worker", "handler", "failure-id", "failed-at", "error", "traceback"
    notes = HEADERS | {f"x-strata-{name}": "old" for name in names} | {"strata-wait-3": "1"}
    envelope = having(own | notes | {"x-death": [], "x-delivery-count": 1})
    assert history.with_notes(envelope, {"x-strata-attempts": 3}).headers == own | {"x-strata-attempts": 3}
    assert history.without_broker_headers(envelope).headers == own | notes


@pytest.mark.parametrize(
    "error", [UnrecoverableError("No."), UnwantedError("No."), DecodingError("not-json", "No")]
)
def test_an_error_that_explains_itself_is_reported_in_its_own_words_alone(error):
    report = history.failure_report(error)
    assert (report["x-strata-error"], report["x-strata-traceback"]) == (str(error), "")


def test_a_long_error_keeps_its_beginning_and_a_long_traceback_its_end():
    report = history.failure_report(ValueError("first" + "." * 9000 + "last"))
    error, traceback = report["x-strata-error"], report["x-strata-traceback"]
    assert (error[:17], len(error)) == ("ValueError: first", 1000)
    assert (traceback[-5:], len(traceback)) == ("last\n", 4000)


def test_a_copy_whose_headers_are_too_large_is_sent_without_the_longest():
    class Strict:
        def send_to_queue(self, queue, envelopes):
            for index, envelope in envelopes.items():
                if "table" in envelope.headers:
                    yield index, Refusal("Too large.", permanent=True)
                else:
                    sent[index] = envelope.headers
                    yield index, Refusal("Full.") if "full" in envelope.headers else None

    sent, notes = {}, {"x-strata-attempts": 2, "x-strata-traceback": "t" * 4000}
    many = {f"header-{number}": "h" * 2000 for number in range(100)}
    large = having(many | notes | {"type": "order", "table": {}, "n" * 64: "", "long": "l" * 600})
    answers = list(history.forward(Strict(), "queue", [large, having({"full": 1}), having({})]))
    assert answers == [(1, Refusal("Full.")), (2, None), (0, None)]
    assert sent[1] == {"full": 1}
    others = {name: value for name, value in sent[0].items() if name not in many}
    assert others == notes | {"type": "order", "long": "l" * 500}
    assert len(sent[0]) < 40


def test_a_failure_says_when_and_why_and_gives_the_message_as_it_was_sent(shop):
    def handle(order: Order):
        raise LookupError("no such order")

    before = datetime.now(UTC).replace(microsecond=0)
    with StubBroker(shop.worker(handle, retry_delays=[1])) as broker:
        broker.publish(Order(number=1))
        [sent] = broker.queues["shop.orders"]
        broker.run()
        [failure] = broker.failed()
        [removed] = FailureQueue(DSN, "orders").remove(failure.id)
        assert broker.failed() == []
    assert (failure.envelope, failure.error, failure.attempts) == (sent, "LookupError: no such order", 2)
    assert "in handle" in failure.traceback
    assert before <= datetime.strptime(failure.failed_at, "%Y-%m-%dT%H:%M:%S%z") <= datetime.now(UTC)
    assert len(failure.id) == 12
    assert removed == failure._replace(envelope=sent._replace(body=b""))
