"""The one place that acts on outcomes."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from strata_events.envelope import Envelope
from strata_events.receiving import retries
from strata_events.receiving.outcomes import Outcome, Verdict
from strata_events.transport import Receiver, Topology


class Setback(NamedTuple):
    envelope: Envelope
    error: Exception
    retry_in: float | None


def settle(outcomes: Sequence[Outcome], receiver: Receiver, topology: Topology) -> list[Setback]:
    """Acknowledge each message. One that failed is first copied to a delay queue or the failure queue."""
    receiver.ack([loan.tag for _, loans, error in outcomes if error is None for loan in loans])
    failed = [
        (verdict, loan, error) for verdict, loans, error in outcomes if error is not None for loan in loans
    ]
    copies: defaultdict[str, list[Envelope]] = defaultdict(list)
    setbacks = []
    for verdict, loan, error in failed:
        if verdict is Verdict.RETRY:
            copy, delay = retries.noted_for_retry(loan.envelope, topology)
            copies[topology.delay_queue(delay)].append(copy)
            setbacks.append(Setback(loan.envelope, error, delay))
        else:
            copies[topology.failure_queue].append(retries.noted_as_failed(loan.envelope, error))
            setbacks.append(Setback(loan.envelope, error, None))
    for queue, envelopes in copies.items():
        retries.forward(receiver, queue, envelopes)
    if failed:
        receiver.ack([loan.tag for _, loan, _ in failed])
    return setbacks
