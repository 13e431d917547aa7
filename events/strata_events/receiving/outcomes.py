"""What happens next to a message. These functions only decide, and change nothing."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from strata_events.envelope import DUE_HEADER, PROBE_TYPE, Envelope
from strata_events.errors import (
    ConflictError,
    DecodingError,
    DiskError,
    OutageError,
    RetryLaterError,
    StorageError,
    UnknownTypeError,
    UnrecoverableError,
    UnwantedError,
)
from strata_events.outgoing import LONGEST_DELAY
from strata_events.receiving.history import (
    MOST_REDELIVERIES,
    RETRY_AT,
    UNSENT_REPLY,
    History,
    is_often_redelivered,
    seconds_in,
    with_notes,
)
from strata_events.signing import Signer

LONGEST_UNWANTED = 3600
"""Seconds for which a message waits for a replica that knows its type, or a reply for a queue."""
_LONGEST_HOLD = 64
_POISON_MESSAGE = (
    "The worker died or lost its connection each time that it handled this message: "
    "look for a crash, a lack of memory, or a handler that never returns."
)


class Verdict(StrEnum):
    DONE = "done"
    """Send the message's replies, and acknowledge it."""
    AT_ONCE = "at once"
    """Handle the message again before any other. No retry is used."""
    PAUSED = "paused"
    """Like `AT_ONCE`, but the whole worker waits first, because no other message could be handled either."""
    SPLIT = "split"
    """Try each half of the batch, which finds the messages at fault and lets the others through."""
    POSTPONED = "postponed"
    """The message waits on the broker, where it holds up nothing. No retry is used."""
    RETRIED = "retried"
    """The message waits on the broker, and has used one of its retries."""
    SUSPECTED = "suspected"
    """The message may be crashing the worker, so it goes to the suspect queue and is tried alone."""
    FAILED = "failed"
    """The message goes to the failure queue."""


class Outcome(NamedTuple):
    verdict: Verdict
    history: History = History()
    error: Exception | None = None
    wait: float | None = None
    replies: Sequence[Envelope] = ()


ACKNOWLEDGE = Outcome(Verdict.DONE)
"""The message is done, and nothing is left to send for it."""


class Policy(NamedTuple):
    retry_delays: Sequence[float] = ()
    hold_on: tuple[type[Exception], ...] = ()

    def of(self, own_delays: Sequence[float] | None) -> "Policy":
        """The policy for a handler, which may have retry delays of its own."""
        return self if own_delays is None else self._replace(retry_delays=own_delays)


class Attempt(NamedTuple):
    batch_size: int = 1
    repeats: int = 0
    """How often the handler has been called again at once."""
    is_suspect: bool = False
    """A suspect is never handled again at once, because a restart meanwhile would count as its crash."""
    redeliveries: int = 0


def on_arrival(envelope: Envelope, now: float, signer: Signer | None = None) -> Outcome | None:
    """The outcome of a message that needs no handler now, or `None` for any other.

    Such a message is a probe that only tests the route, one that is not yet due, or a reply of this worker's
    that no queue took when it was first sent.
    """
    headers = envelope.headers
    if headers.get("type") == PROBE_TYPE:
        return ACKNOWLEDGE
    if not (DUE_HEADER in headers or RETRY_AT in headers or UNSENT_REPLY in headers):
        return None
    history, is_reply = History.of(envelope), UNSENT_REPLY in headers
    # A long wait is made of several short ones, and a policy on the broker can cut any wait short.
    early_by = max(history.retry_at, 0 if is_reply else seconds_in(headers.get(DUE_HEADER))) - now
    if 0 < early_by < 2 * LONGEST_DELAY:
        return Outcome(Verdict.POSTPONED, history, wait=early_by)
    return _send_again(envelope, history, signer) if is_reply else None


def _send_again(reply: Envelope, history: History, signer: Signer | None) -> Outcome:
    try:
        if signer:
            signer.verify(reply)
    except DecodingError as error:
        return Outcome(Verdict.FAILED, History(1), error)
    unmarked = {name: value for name, value in reply.headers.items() if name != UNSENT_REPLY}
    return Outcome(Verdict.DONE, history, replies=[with_notes(reply._replace(headers=unmarked), {})])


def on_suspicion(envelope: Envelope, *, is_suspect: bool) -> Outcome | None:
    """The outcome of a message that keeps being redelivered, or `None` if it is to be handled now."""
    history = History.of(envelope)
    if not is_suspect:
        as_a_suspect = max(history.redeliveries - MOST_REDELIVERIES, 0)
        return Outcome(Verdict.SUSPECTED, history._replace(redeliveries=as_a_suspect))
    if is_often_redelivered(envelope):
        return Outcome(Verdict.FAILED, History(history.attempts + 1), UnrecoverableError(_POISON_MESSAGE))
    return None


def on_error(error: Exception, history: History, policy: Policy, attempt: Attempt, now: float) -> Outcome:
    """The outcome of a failed call. `StorageError`, `OutageError` and `ConflictError` come from an inbox."""
    cause, attempts = _cause(error, policy), history.attempts
    if isinstance(cause, OutageError) and not attempt.is_suspect:
        return Outcome(Verdict.PAUSED, history, error)
    if attempt.batch_size > 1 and not isinstance(cause, RetryLaterError):
        return Outcome(Verdict.SPLIT, history, error)
    if attempt.repeats < _repeats_for(cause) and not attempt.is_suspect:
        return Outcome(Verdict.AT_ONCE, history, error)
    if isinstance(cause, UnwantedError):
        since = history.unwanted_since or now
        if now - since < LONGEST_UNWANTED:
            return _offer_again(error, attempts, attempt, since, now)
    elif is_blameless(cause, policy):
        since = history.held_since or now
        wait = asked_wait(cause) or _backoff(now - since, 1 / 2)
        return Outcome(Verdict.POSTPONED, History(attempts, now + wait, held_since=since), error, wait)
    elif attempts < len(policy.retry_delays) and not _is_final(cause):
        wait = policy.retry_delays[attempts]
        return Outcome(Verdict.RETRIED, History(attempts + 1, now + wait), error, wait)
    return Outcome(Verdict.FAILED, History(attempts + 1), error)


def _offer_again(error: Exception, attempts: int, attempt: Attempt, since: float, now: float) -> Outcome:
    # Each return is one chance at a replica that knows the type, and those may be few or busy.
    wait = _backoff(now - since, 1 / 16 if isinstance(error, UnknownTypeError) else 1 / 2)
    # The message may be crashing those replicas, and passing through this one must not clear its record.
    # A suspect's count started again from 0, so add back the redeliveries that made it a suspect.
    redeliveries = attempt.redeliveries + MOST_REDELIVERIES * attempt.is_suspect
    history = History(attempts, now + wait, unwanted_since=since, redeliveries=redeliveries)
    return Outcome(Verdict.POSTPONED, history, error, wait)


def _repeats_for(error: Exception) -> int:
    """How often to call the handler again at once. That usually cures a conflict or a lost connection."""
    if isinstance(error, DiskError):
        return 0
    return 10 if isinstance(error, ConflictError) else 2 if isinstance(error, StorageError) else 0


def asked_wait(error: Exception) -> float:
    return min(error.delay, LONGEST_DELAY) if isinstance(error, RetryLaterError) else 0


def _is_final(error: Exception) -> bool:
    return isinstance(error, DecodingError | UnrecoverableError)


def is_blameless(error: Exception, policy: Policy) -> bool:
    """Whether an error says that something else is in trouble, and not the message."""
    if isinstance(error, ExceptionGroup):
        return all(is_blameless(each, policy) for each in error.exceptions)
    kinds = RetryLaterError, StorageError, ConflictError, *policy.hold_on
    return isinstance(error, kinds) and not _is_final(error)


def _cause(error: Exception, policy: Policy) -> Exception:
    """The error that decides the outcome. In an exception group, it is the message's own worst fault."""
    if not isinstance(error, ExceptionGroup):
        return error
    causes = [_cause(each, policy) for each in error.exceptions]
    own = [each for each in causes if not is_blameless(each, policy)]
    return max(own, key=_is_final) if own else max(causes, key=asked_wait)


def _backoff(waited: float, share: float) -> float:
    """A share of the time waited so far, rounded down to a power of two, from 1 to 64 seconds."""
    return min(_LONGEST_HOLD, 1 << max(int(waited * share).bit_length() - 1, 0))
