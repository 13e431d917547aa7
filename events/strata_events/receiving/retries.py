"""What becomes of a message whose handler failed: it waits on the broker, and in the end is set aside."""

import traceback
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from strata_events.envelope import BROKER_HEADERS, WAIT_PREFIX, Envelope
from strata_events.errors import BrokerError, DecodingError, UnrecoverableError
from strata_events.ids import uuid7
from strata_events.receiving.outcomes import Loan, Outcome, Verdict
from strata_events.transport import Receiver, Topology

ATTEMPTS = "x-strata-attempts"
FAILURE_ID = "x-strata-failure-id"
FAILED_AT = "x-strata-failed-at"
ERROR = "x-strata-error"
TRACEBACK = "x-strata-traceback"

_ADDED = (ATTEMPTS, FAILURE_ID, FAILED_AT, ERROR, TRACEBACK, WAIT_PREFIX, *BROKER_HEADERS)
FINAL = (DecodingError, UnrecoverableError)
_LONGEST_ERROR, _LONGEST_TRACEBACK = 1000, 4000
_MOST_RETURNS = 3


def retry_or_fail(loan: Loan, error: Exception, topology: Topology) -> Outcome:
    """The outcome for a message that is at fault itself."""
    delays_left = (topology.retry_delays or ())[attempts_of(loan.envelope) :]
    if delays_left and not isinstance(error, FINAL):
        return Outcome(Verdict.RETRY, [loan], error, delays_left[0])
    return Outcome(Verdict.FAIL, [loan], error)


def noted_for_retry(envelope: Envelope) -> Envelope:
    return noted(envelope, {ATTEMPTS: attempts_of(envelope) + 1})


def noted_as_failed(envelope: Envelope, error: Exception) -> Envelope:
    report = {
        ATTEMPTS: attempts_of(envelope) + 1,
        FAILURE_ID: uuid7()[-12:],
        FAILED_AT: datetime.now(UTC).isoformat(timespec="microseconds"),
        ERROR: "".join(traceback.format_exception_only(error)).strip()[:_LONGEST_ERROR],
    }
    if isinstance(error, FINAL):
        report[ERROR] = str(error)[:_LONGEST_ERROR]
    else:
        report[TRACEBACK] = "".join(traceback.format_exception(error))[-_LONGEST_TRACEBACK:]
    return noted(envelope, report)


def noted(envelope: Envelope, notes: Mapping[str, object]) -> Envelope:
    """The envelope with these notes, in place of what the broker and earlier failures have added."""
    headers = {name: value for name, value in envelope.headers.items() if not name.startswith(_ADDED)}
    return envelope._replace(headers=headers | dict(notes))


def forward(receiver: Receiver, queue: str, envelopes: Sequence[Envelope]) -> None:
    """Copy messages to a queue. The originals may be acknowledged once this returns. Raises `BrokerError`."""
    refusals = {index: why for index, why in receiver.copy(queue, dict(enumerate(envelopes))) if why}
    # Headers that only just fitted leave no room for ours. Such a message must not block its queue.
    if too_large := {index: _trimmed(envelopes[index]) for index, why in refusals.items() if why.permanent}:
        answers = refusals | dict(receiver.copy(queue, too_large))
        refusals = {index: why for index, why in answers.items() if why}
    for refusal in refusals.values():
        raise BrokerError(f"A message could not be moved to the queue {queue!r}. {refusal.reason}")


def attempts_of(envelope: Envelope) -> int:
    """How many times a handler has failed on this message."""
    attempts = envelope.headers.get(ATTEMPTS)
    return attempts if type(attempts) is int and 0 < attempts < 2**16 else 0


def keeps_coming_back(envelope: Envelope) -> bool:
    """Whether workers have repeatedly taken this message from its queue and never answered for it."""
    # RabbitMQ 4.3 has both counts, and adds a consumer's timeout only to the first.
    returns = envelope.headers.get("x-acquired-count") or envelope.headers.get("x-delivery-count")
    return type(returns) is int and returns >= _MOST_RETURNS


def _trimmed(envelope: Envelope) -> Envelope:
    notes = {name: value for name, value in envelope.headers.items() if name.startswith(_ADDED)}
    shortest = sorted(envelope.headers.items(), key=lambda header: len(repr(header)))[:35]
    kept = {name: value[:500] for name, value in shortest if isinstance(value, str) and len(name) < 64}
    return envelope._replace(headers=kept | notes)
