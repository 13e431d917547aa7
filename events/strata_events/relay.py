"""From the outbox to the broker, at least once.

An event is marked delivered only after the broker has confirmed and routed it. A crash in between,
or a second relay, sends it again under the same message id, which is how consumers know it.
"""

from collections.abc import Callable
from typing import NamedTuple

from strata_events.amqp.dsn import Dsn
from strata_events.amqp.sender import Sender
from strata_events.errors import BrokerError
from strata_events.outbox import Outbox
from strata_events.signing import Signer


class Delivery(NamedTuple):
    delivered: int
    problem: str | None
    """Why some events still wait, if any do."""


def deliver(
    outbox: Outbox, dsn: Dsn, signer: Signer | None = None, progress: Callable[[int], None] | None = None
) -> Delivery:
    """Offer each waiting event once. It opens no socket if none waits, and never raises `BrokerError`."""
    delivered, problem = 0, None
    if not outbox.backlog()[0]:
        return Delivery(delivered, problem)
    try:
        with Sender(dsn) as sender:
            for page in outbox.pages(only_waiting=True):
                # Signing here, not when recording, lets a secret be rotated while events wait.
                envelopes = [signer.sign(entry.envelope) if signer else entry.envelope for entry in page]
                refusals: dict[int, str | None] = {}
                try:
                    for index, refusal in sender.send(envelopes):
                        refusals[page[index].position] = refusal
                        delivered += refusal is None
                        problem = refusal or problem
                finally:
                    outbox.settle(refusals)
                if progress:
                    progress(len(page))
    except BrokerError as error:
        problem = str(error)
        outbox.explain_wait(problem)
    return Delivery(delivered, problem)
