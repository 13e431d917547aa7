"""When a publisher sends, waits and reports, by a clock that the test moves."""

import sqlite3
import threading
from collections import Counter
from contextlib import ExitStack, closing
from itertools import pairwise
from types import SimpleNamespace

import pytest

from strata_events import BrokerError, Envelope, Outbox, Publisher
from strata_events.memory import MemoryTransport
from strata_events.testing import StubBroker
from strata_events.transport import UNROUTED
from tests.support.shop import DSN, Invoice, Order
from tests.support.waiting import eventually

AWAY = BrokerError("The broker is away.")
ORDER, INVOICE = Order(number=1), Invoice(number=1)


class Clock:
    """Time passes only in `go_to`, and only while the publisher's thread sleeps."""

    def __init__(self):
        self.now, self.changed = 0, threading.Condition()
        self._alarm = self._is_awake = None

    def sleep(self, seconds, is_woken=bool):
        with self.changed:
            self._alarm = self.now + seconds
            self._is_awake = lambda: is_woken() or self.now >= self._alarm
            self.changed.notify_all()
            self.changed.wait_for(self._is_awake)
            self._alarm = None
            return is_woken()

    def go_to(self, moment):
        with self.changed:
            while True:
                assert self.changed.wait_for(lambda: self._alarm is not None and not self._is_awake(), 30)
                if self.now >= moment:
                    return
                self.now = min(moment, self._alarm)
                self.changed.notify_all()


@pytest.fixture
def clock(monkeypatch):
    class Event(threading.Event):
        def set(self):
            with clock.changed:
                super().set()
                clock.changed.notify_all()

        def wait(self, timeout):
            return clock.sleep(timeout, self.is_set)

    clock, threads = Clock(), SimpleNamespace(**vars(threading) | {"Event": Event})
    monkeypatch.setattr("strata_events.publisher.threading", threads)
    monkeypatch.setattr("strata_events.publisher.time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr("strata_events.storage.rows.now", lambda: int(clock.now * 1000))
    monkeypatch.setattr("strata_events.backoff.random", SimpleNamespace(uniform=max))
    return clock


@pytest.fixture
def broker(clock):
    class Timed(StubBroker):
        def route(self, exchange, key, envelope):
            self.offered_at.append(clock.now)
            clock.sleep(self.takes)
            if self.error:
                raise self.error
            return super().route(exchange, key, envelope)

    with Timed() as broker:
        broker.offered_at, broker.takes, broker.error = [], 0, None
        broker.unbind(Invoice)
        yield broker


@pytest.fixture
def outbox(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop", isolation_level=None)) as db:
        db.execute("PRAGMA synchronous = OFF")
        yield Outbox(db, keep_delivered=1)


@pytest.fixture
def reports():
    return []


@pytest.fixture
def start(outbox, broker, clock, reports):
    def start(*messages, **options):
        for message in messages:
            outbox.add(message)
        publisher = stack.enter_context(Publisher(outbox, DSN, **{"on_delivery": reports.append} | options))
        clock.go_to(0)
        return publisher

    with ExitStack() as stack:
        yield start


def gaps(moments):
    return [later - earlier for earlier, later in pairwise(moments)]


def test_it_looks_once_in_each_interval_however_long_the_sending_takes(start, outbox, broker, clock):
    broker.takes = 2
    start(interval=5)
    for moment in (1, 8):
        clock.go_to(moment)
        outbox.add(ORDER)
    clock.go_to(20)
    assert broker.offered_at == [5, 10]


def test_a_backlog_goes_page_after_page_with_no_wait_and_each_is_reported(start, reports, monkeypatch):
    monkeypatch.setattr("strata_events.publisher.PAGE", 2)
    start(*[ORDER] * 5)
    assert reports == [(2, None), (2, None), (1, None)]


@pytest.mark.parametrize(("interval", "longest"), [(0.1, 10), (20, 20), (3600, 60)])
def test_in_an_outage_the_waits_grow_up_to_a_limit(start, broker, clock, interval, longest):
    broker.error = AWAY
    start(ORDER, interval=interval)
    clock.go_to(130)
    assert gaps(broker.offered_at)[:4] == [0.75, 1.25, 2.25, 4.25]
    assert max(gaps(broker.offered_at)) == longest + 0.25


def test_a_second_outage_begins_with_a_short_wait_again(start, outbox, broker, clock):
    broker.error = AWAY
    publisher = start(ORDER, interval=3600)
    clock.go_to(3)
    broker.error = None
    clock.go_to(10)
    broker.error = AWAY
    outbox.add(ORDER), publisher.wake()
    clock.go_to(11)
    assert broker.offered_at[-2:] == [10, 10.75]


@pytest.mark.parametrize(
    ("error", "offered_at"),
    [(None, [0, 0, 0.125, 0.25, 0.375]), (AWAY, [0, 0.25]), (BrokerError("Slow down.", 30), [0])],
    ids=["a broker that is well", "one that is away", "one that asked for a wait"],
)
def test_a_busy_program_hurries_only_a_broker_that_is_well(start, outbox, broker, clock, error, offered_at):
    broker.error = error
    publisher = start(ORDER, interval=3600)
    for moment in (0, 0.125, 0.25, 0.375):
        clock.go_to(moment)
        outbox.add(ORDER), publisher.wake()
    clock.go_to(0.4)
    assert broker.offered_at == offered_at


def test_it_goes_on_after_the_wait_that_the_server_asked_for(start, broker, clock):
    broker.error = BrokerError("Slow down.", retry_after=30)
    start(ORDER, interval=3600)
    broker.error = None
    clock.go_to(60)
    assert broker.offered_at == [0, pytest.approx(30.5, abs=0.5)]


def test_a_long_interval_does_not_hold_back_the_next_tries_of_a_refused_message(start, broker, clock):
    start(INVOICE, interval=3600)
    clock.go_to(10)
    assert broker.offered_at == [0, 1, 3, 7]


def test_a_refusal_is_in_every_report_until_its_message_is_taken(start, outbox, broker, clock, reports):
    start(interval=0.25)
    for moment, message in [(0.25, INVOICE), (0.5, ORDER)]:
        outbox.add(message)
        clock.go_to(moment)
    broker.bind(Invoice)
    clock.go_to(3)
    assert reports == [(0, UNROUTED.reason), (1, UNROUTED.reason), (1, None)]


def test_an_outage_is_in_no_report_once_it_is_over(start, outbox, broker, clock, reports):
    publisher, broker.error = start(interval=3600), AWAY
    outbox.add(ORDER), publisher.wake()
    clock.go_to(0)
    broker.error = None
    clock.go_to(1)
    assert reports == [(0, "The broker is away."), (1, None)]


def test_a_databases_own_error_is_reported_as_the_outboxs(start, outbox, clock, reports):
    outbox.db.native.execute("CREATE TRIGGER t BEFORE UPDATE ON outbox BEGIN SELECT RAISE(FAIL, 'No'); END")
    start(ORDER)
    assert reports[0].problem == "The outbox cannot be used (No)."


@pytest.mark.parametrize(("is_mended", "tries"), [(False, {1: 100, 2: 100}), (True, {1: 250})])
def test_refused_messages_go_a_hundred_a_second_or_all_at_once_if_they_are_taken(
    start, broker, clock, is_mended, tries
):
    start(*[INVOICE] * 250, interval=0.25)
    broker.offered_at.clear()
    if is_mended:
        broker.bind(Invoice)
    clock.go_to(2.75)
    assert Counter(broker.offered_at) == tries


def test_stopping_sends_what_is_due_and_prunes(start, outbox, broker, clock):
    publisher = start(interval=0.25)
    outbox.add(INVOICE)
    clock.go_to(1.5)
    broker.bind(Invoice), outbox.add(ORDER)
    publisher.stop(30)
    assert (broker.sent(Order), broker.sent(Invoice)) == ([ORDER], [INVOICE])
    assert outbox.counts() == {"delivered": 1}


def test_delivered_rows_are_pruned_every_second(start, outbox, clock):
    start(ORDER, interval=0.25)
    outbox.add(ORDER)
    clock.go_to(0.75)
    assert outbox.counts() == {"delivered": 2}
    clock.go_to(1)
    assert outbox.counts() == {"delivered": 1}


@pytest.mark.parametrize(("message", "last_sent_at"), [(ORDER, 20), (INVOICE, 21)])
def test_the_connection_is_closed_once_nothing_has_been_sent_for_half_a_minute(
    start, outbox, broker, clock, monkeypatch, message, last_sent_at
):
    closed_at = []
    monkeypatch.setattr(MemoryTransport, "close", lambda _: closed_at.append(clock.now))
    start(ORDER, interval=1)
    clock.go_to(19)
    outbox.add(message)
    clock.go_to(20)
    broker.bind(Invoice)
    clock.go_to(60)
    assert closed_at == [last_sent_at + 31]


def test_a_problem_is_logged_when_it_is_new_and_then_once_a_minute(start, broker, clock, caplog):
    broker.error = AWAY
    start(ORDER, on_delivery=None)
    for moment, warnings in [(55, 1), (75, 2)]:
        clock.go_to(moment)
        assert len(caplog.records) == warnings
    for moment, error in [(90, BrokerError("The password is wrong.")), (105, None)]:
        broker.error = error
        clock.go_to(moment)
    assert caplog.messages[2:] == ["Messages are waiting in the outbox. The password is wrong."]


def test_it_goes_on_after_an_error_in_on_delivery(start, outbox, broker, clock, caplog):
    start(ORDER, interval=1, on_delivery=lambda delivery: 1 / 0)
    outbox.add(ORDER)
    clock.go_to(1)
    assert broker.offered_at == [0, 1]
    assert "ZeroDivisionError" in caplog.text


def test_a_slow_round_makes_it_unready_and_a_stuck_one_dead(start, outbox, broker, clock):
    def health_at(moment):
        clock.go_to(moment)
        return publisher.is_live, publisher.is_ready

    publisher, broker.takes = start(interval=1000), 400
    outbox.add(ORDER)
    assert [health_at(moment) for moment in (999, 1014, 1015, 1299, 1300, 1400)] == [
        (True, True),
        (True, True),
        (True, False),
        (True, False),
        (False, False),
        (True, True),
    ]
    publisher.stop(30)
    assert (publisher.is_live, publisher.is_ready) == (False, False)


def test_it_looks_ten_times_a_second_unless_told_otherwise(start, outbox, broker, clock):
    start()
    outbox.add(ORDER)
    clock.go_to(1)
    assert broker.offered_at == [0.1]


def test_no_page_is_begun_after_stop_has_returned(start, outbox, broker, clock, monkeypatch):
    publisher = start(INVOICE, interval=1)
    monkeypatch.setattr(broker, "route", lambda *_: broker.offered_at.append(publisher.stop(0) or clock.now))
    outbox.add(ORDER)
    clock.now = 1
    publisher.wake()
    eventually(lambda: not publisher.is_live)
    assert broker.offered_at == [0, 1]


def test_under_a_stub_a_delayed_message_is_handed_over_at_once(start, outbox, broker):
    outbox.add(Envelope(b"{}", {"type": "thing.v1", "x-strata-due": 30 * 24 * 3600 * 1000}))
    start()
    assert broker.offered_at == [0]


def test_a_relay_that_met_another_leaves_its_claim_so_that_the_other_stays_stopped(start, outbox, broker):
    db, broker.error = outbox.db.native, AWAY
    publisher = start(ORDER)
    db.execute("INSERT INTO outbox_owners VALUES ('billing')")
    publisher.stop(30)
    assert sorted(db.execute("SELECT exchange FROM outbox_owners")) == [("billing",), ("shop",)]
