"""From the outbox to the broker, at least once.

A message is marked as delivered only after the broker has confirmed and routed it. After a crash in
between, it is sent again with the same id, by which receivers know a repeat.
"""

from collections.abc import Callable
from contextlib import closing
from typing import NamedTuple

from strata_events.amqp.dsn import Dsn
from strata_events.envelope import Envelope, Refusal
from strata_events.errors import BrokerError, OutboxBusyError
from strata_events.outbox import Outbox
from strata_events.sender import Sender
from strata_events.signing import Signer


class Delivery(NamedTuple):
    delivered: int
    problem: str | None
    """Why some messages are still waiting, if any are."""


def deliver(
    outbox: Outbox,
    dsn: Dsn | str,
    signer: Signer | None = None,
    progress: Callable[[int], None] | None = None,
) -> Delivery:
    """Offer each committed, waiting message once, and call `progress` with the size of each page.

    Any thread may call this. It opens no socket to the broker if nothing is waiting, and it reports a
    broker's failure in the result instead of raising it. Messages are signed now, not when they were added,
    so a secret can be changed while they wait.
    """
    with Sender(dsn, signer) as sender, closing(outbox.connections):
        return Relay(outbox, sender).run(progress)


class Relay:
    """One pass over an outbox."""

    def __init__(self, outbox: Outbox, sender: Sender) -> None:
        self._outbox, self._sender = outbox, sender
        self._delivered = 0
        self._problem: str | None = None
        self.was_answered = False
        """Whether the broker answered for the whole pass, even if it refused some messages."""
        self.retry_after = 0.0
        """How many seconds the server asked us to wait before the next pass."""

    def run(
        self,
        progress: Callable[[int], None] | None = None,
        cancelled: Callable[[], bool] = lambda: False,
        *,
        untried_only: bool = False,
    ) -> Delivery:
        try:
            with self._outbox.committed() as outbox:
                try:
                    with closing(outbox.waiting(untried_only=untried_only)) as pages:
                        for page in pages:
                            if cancelled():
                                break
                            self._send(page, outbox)
                            if progress:
                                progress(len(page))
                    self.was_answered = True
                except BrokerError as error:
                    self._problem, self.retry_after = str(error), error.retry_after
                    outbox.explain_wait(self._problem)
                if self._delivered:
                    outbox.prune()
        except OutboxBusyError as error:
            self._problem = str(error)
        return Delivery(self._delivered, self._problem)

    def _send(self, page: dict[int, Envelope], outbox: Outbox) -> None:
        positions = list(page)
        answers: dict[int, Refusal | None] = {}
        try:
            for index, refusal in self._sender.send(list(page.values())):
                answers[positions[index]] = refusal
                if refusal is None:
                    self._delivered += 1
                elif not refusal.permanent:
                    self._problem = refusal.reason
        finally:
            outbox.settle(answers)
