"""What happens next to a message, given an error and the message's history."""

import itertools
import time
from email.utils import formatdate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from strata_events import DecodingError, RetryLaterError, Signer, StorageError, UnrecoverableError
from strata_events.envelope import DUE_HEADER
from strata_events.errors import ConflictError, DiskError, OutageError, UnknownTypeError, UnwantedError
from strata_events.outgoing import LONGEST_DELAY
from strata_events.receiving.history import (
    UNSENT_REPLY,
    History,
    is_often_redelivered,
    redeliveries_of,
    with_notes,
)
from strata_events.receiving.outcomes import (
    Attempt,
    Outcome,
    Policy,
    Verdict,
    is_blameless,
    on_arrival,
    on_error,
    on_suspicion,
)
from strata_events.transport import first_step
from tests.support.shop import orders

NOW, POLICY = 1_800_000_000, Policy((1, 5), (ConnectionError,))


def after_error(error, history, policy, now, **attempt):
    return on_error(error, history, policy, Attempt(**attempt), now)


def group(*errors):
    return ExceptionGroup("as from a TaskGroup", errors)


@pytest.mark.parametrize(
    ("error", "attempts", "verdict", "wait", "counted"),
    [
        (ValueError(), 0, Verdict.RETRIED, 1, 1),
        (ValueError(), 1, Verdict.RETRIED, 5, 2),
        (ValueError(), 2, Verdict.FAILED, None, 3),
        (UnrecoverableError(), 0, Verdict.FAILED, None, 1),
        (DecodingError("not-json", ""), 0, Verdict.FAILED, None, 1),
        (ConnectionError(), 2, Verdict.POSTPONED, 1, 2),
        (RetryLaterError(90), 2, Verdict.POSTPONED, 90, 2),
        (RetryLaterError(), 2, Verdict.POSTPONED, 1, 2),
        (RetryLaterError(float("inf")), 0, Verdict.POSTPONED, LONGEST_DELAY, 0),
        (UnwantedError(), 2, Verdict.POSTPONED, 1, 2),
        (StorageError(), 2, Verdict.AT_ONCE, None, 2),
        (OutageError(), 2, Verdict.PAUSED, None, 2),
        (ConflictError(), 2, Verdict.AT_ONCE, None, 2),
        (group(ConnectionError(), group(RetryLaterError(7))), 2, Verdict.POSTPONED, 7, 2),
        (group(ConnectionError(), ValueError()), 0, Verdict.RETRIED, 1, 1),
        (group(ValueError(), UnrecoverableError()), 0, Verdict.FAILED, None, 1),
    ],
    ids=itertools.count(),
)
def test_each_kind_of_error_has_its_outcome(error, attempts, verdict, wait, counted):
    outcome = after_error(error, History(attempts), POLICY, NOW)
    assert (outcome.verdict, outcome.wait, outcome.history.attempts) == (verdict, wait, counted)


@pytest.mark.parametrize("error", [UnrecoverableError(), DecodingError("not-json", "")])
def test_what_can_never_be_handled_is_not_held_however_wide_hold_on_is(error):
    assert after_error(error, History(), Policy((1,), (Exception,)), NOW).verdict is Verdict.FAILED


@pytest.mark.parametrize("error", [StorageError(), ConflictError()])
def test_a_message_that_keeps_meeting_trouble_in_the_database_steps_aside(error):
    assert after_error(error, History(), POLICY, NOW, repeats=10).verdict is Verdict.POSTPONED


@pytest.mark.parametrize("error", [OutageError(), StorageError(), ConflictError()])
def test_a_suspect_is_never_kept_in_hand(error):
    assert after_error(error, History(), POLICY, NOW, is_suspect=True).verdict is Verdict.POSTPONED


@pytest.mark.parametrize(("error", "verdict"), [(ConnectionError(), "split"), (OutageError(), "paused")])
def test_a_batch_is_split_unless_no_message_could_be_handled(error, verdict):
    assert after_error(error, History(), POLICY, NOW, batch_size=2).verdict == verdict


def waits_for(error, seconds):
    """The waits of a message that meets the same error for so long, through its headers each time."""
    [envelope], now, waits = orders(1), NOW, []
    while now < NOW + seconds and (outcome := after_error(error, History.of(envelope), POLICY, now)).wait:
        envelope, now = with_notes(envelope, outcome.history.headers()), now + outcome.wait
        waits.append(outcome.wait)
    return waits


def test_a_held_message_waits_longer_and_longer_up_to_a_minute_and_never_fails():
    waits = waits_for(ConnectionError(), 86_400)
    assert waits[:8] == [1, 1, 1, 1, 2, 2, 4, 4]
    assert max(waits) == 64
    assert sum(waits) >= 86_400


@pytest.mark.parametrize("error", [UnwantedError(), UnknownTypeError()], ids=["reply", "type"])
def test_an_unwanted_message_fails_after_an_hour(error):
    assert 3600 <= sum(waits_for(error, 86_400)) < 3600 + 64


def test_an_unknown_type_gets_dozens_of_chances_at_another_replica_in_its_first_minute():
    assert len(waits_for(UnknownTypeError(), 60)) >= 40


def test_a_message_that_kills_the_new_release_fails_although_the_old_one_sees_it_after_each_crash():
    def copied(outcome):
        return with_notes(envelope, outcome.history.headers())

    [envelope], crashes = orders(1), 0
    for _ in range(20):
        if is_suspect := is_often_redelivered(envelope):
            envelope = copied(on_suspicion(envelope, is_suspect=False))
            if on_suspicion(envelope, is_suspect=True):
                break
        crashes += 1
        envelope = envelope._replace(headers={**envelope.headers, "x-delivery-count": 1})
        attempt = {"is_suspect": is_suspect, "redeliveries": redeliveries_of(envelope)}
        envelope = copied(after_error(UnknownTypeError(), History.of(envelope), POLICY, NOW, **attempt))
    assert crashes == 6


def test_a_long_hold_does_not_shorten_the_wait_for_another_replica():
    outcome = after_error(UnwantedError(), History(held_since=NOW - 86_400), POLICY, NOW)
    assert (outcome.verdict, outcome.wait) == (Verdict.POSTPONED, 1)


@given(st.floats(0.001, LONGEST_DELAY))
def test_any_wait_is_made_of_a_few_steps_and_ends_on_time(wait):
    outcome = after_error(RetryLaterError(wait), History(), POLICY, NOW)
    envelope, now, steps = with_notes(*orders(1), outcome.history.headers()), NOW, 0
    while outcome:
        now, steps = now + first_step(outcome.wait) / 1000, steps + 1
        outcome = on_arrival(envelope, now)
    assert wait - 0.001 <= now - NOW <= wait + 0.126
    assert steps <= 25


@pytest.mark.parametrize("due", ["tomorrow", -1, True, 10**30])
def test_a_time_that_no_sender_of_ours_would_give_holds_nothing_back(due):
    [order] = orders(1)
    assert on_arrival(order._replace(headers={**order.headers, DUE_HEADER: due}), NOW) is None


@pytest.mark.parametrize(
    ("header", "seconds"),
    [("120", 120), (" 1.5 ", 1.5), (30, 30), (None, 0), ("", 0), ("soon", 0), ("-5", 0), ("nan", 0)],
)
def test_retry_after_is_taken_as_it_comes(header, seconds):
    assert RetryLaterError(header).delay == seconds


def test_retry_after_can_be_a_date():
    assert RetryLaterError(formatdate(time.time() + 600, usegmt=True)).delay == pytest.approx(600, abs=60)


@pytest.mark.parametrize(
    ("error", "repeats"), [(ConflictError(), 10), (StorageError(), 2), (DiskError(), 0), (ValueError(), 0)]
)
def test_only_trouble_in_the_database_is_tried_again_at_once_and_only_so_often(error, repeats):
    verdicts = [after_error(error, History(), POLICY, NOW, repeats=done).verdict for done in range(20)]
    assert verdicts.count(Verdict.AT_ONCE) == repeats


@pytest.mark.parametrize(("other", "expected"), [(RetryLaterError(), True), (ValueError(), False)])
def test_a_group_of_errors_is_blameless_only_if_each_of_them_is(other, expected):
    assert is_blameless(group(ConnectionError(), group(other)), POLICY) is expected


def test_a_reply_with_no_queue_is_offered_less_and_less_often():
    assert waits_for(UnwantedError(), 60)[:8] == [1, 1, 1, 1, 2, 2, 4, 4]


def test_a_retry_and_an_unwanted_message_note_when_they_are_due():
    retried, unwanted = (
        after_error(each, History(1), POLICY, NOW) for each in (ValueError(), UnwantedError())
    )
    assert retried.history == History(2, retry_at=NOW + 5)
    assert unwanted.history == History(1, retry_at=NOW + 1, unwanted_since=NOW)


def test_a_message_that_comes_early_waits_for_the_rest_and_keeps_its_history():
    history = History(2, retry_at=NOW + 7, held_since=NOW - 60)
    outcome = on_arrival(with_notes(*orders(1), history.headers()), NOW)
    assert outcome == Outcome(Verdict.POSTPONED, history, wait=7)


def test_a_delayed_reply_that_comes_back_is_sent_on_at_once_and_keeps_its_delay():
    [order] = orders(1)
    delayed = order._replace(headers={**order.headers, DUE_HEADER: (NOW + 600) * 1000})
    history = History(retry_at=NOW, unwanted_since=NOW - 1)
    outcome = on_arrival(with_notes(delayed, {UNSENT_REPLY: "yes", **history.headers()}), NOW)
    assert outcome == Outcome(Verdict.DONE, history, replies=[delayed])


def test_a_forged_reply_fails_at_its_first_attempt():
    outcome = on_arrival(with_notes(*orders(1), {UNSENT_REPLY: "yes"}), NOW, Signer("secret"))
    assert (outcome.verdict, outcome.history) == (Verdict.FAILED, History(1))


def test_a_suspect_keeps_its_attempts_and_starts_its_count_of_returns_afresh():
    envelope = with_notes(*orders(1), {**History(2).headers(), "x-delivery-count": 3})
    assert on_suspicion(envelope, is_suspect=False) == Outcome(Verdict.SUSPECTED, History(2))
    assert on_suspicion(envelope, is_suspect=True)[:2] == (Verdict.FAILED, History(3))
