"""The one place that acts on outcomes."""

from collections import defaultdict
from collections.abc import Sequence

from strata_events.envelope import Envelope
from strata_events.receiving import retries
from strata_events.receiving.outcomes import Outcome
from strata_events.transport import Receiver, Topology


def settle(outcomes: Sequence[Outcome], receiver: Receiver, topology: Topology) -> None:
    """Acknowledge each message. One that failed is first copied to a delay queue or the failure queue."""
    receiver.ack([loan.tag for each in outcomes if each.error is None for loan in each.loans])
    copies: defaultdict[str, dict[int, Envelope]] = defaultdict(dict)
    for _, loans, error, retry_in in outcomes:
        if retry_in is not None:
            copies[topology.delay_queue(retry_in)][loans[0].tag] = retries.noted_for_retry(loans[0].envelope)
        elif error is not None:
            copies[topology.failure_queue][loans[0].tag] = retries.noted_as_failed(loans[0].envelope, error)
    for queue, by_tag in copies.items():
        retries.forward(receiver, queue, list(by_tag.values()))
        receiver.ack(by_tag.keys())
