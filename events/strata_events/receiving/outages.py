"""Tells an outage from a message that is at fault itself, though both may raise the same error."""

import time
from collections import deque
from collections.abc import Callable, Sequence

from strata_events.backoff import backoff
from strata_events.receiving.dispatcher import Dispatcher
from strata_events.receiving.outcomes import Loan, Outcome, Verdict
from strata_events.receiving.retries import retry_or_fail

LONGEST_WAIT = 10.0


class Outage:
    """It lasts until the oldest held message has an outcome. Meanwhile it is tested in rounds."""

    def __init__(self, error: Exception, first_wait: float) -> None:
        self.error, self.due = error, time.monotonic() + first_wait
        self.is_confirmed = False
        """Whether a second message met it too. Until then, each new arrival is worth a round at once."""
        self._rounds = 0

    def postpone(self) -> None:
        self._rounds += 1
        self.due = time.monotonic() + backoff(self._rounds, longest=LONGEST_WAIT)

    async def test(
        self,
        dispatcher: Dispatcher,
        oldest: Sequence[Loan],
        others: deque[Loan],
        is_stopping: Callable[[], bool],
    ) -> list[Outcome]:
        """Try the oldest message again, and if it is still held, try others until one of them is too.

        The oldest's outcome comes first. A message that is not held leaves `others`.
        """
        [outcome], settled = await dispatcher.dispatch(oldest), list[Outcome]()
        self.is_confirmed = False
        # The least tried go first. Otherwise a second message at fault would confirm the outage for ever.
        for other in sorted(others, key=lambda loan: loan.holds):
            if outcome.verdict is not Verdict.HOLD or is_stopping():
                break
            [seen] = await dispatcher.dispatch([other])
            if seen.verdict is Verdict.HOLD:
                other.holds += 1
                self.is_confirmed = True
                break
            others.remove(other)
            settled.append(seen)
            # Only a success of the same handler shows that nothing is away. The oldest then has a last try.
            if seen.verdict is Verdict.DONE and other.handler is oldest[0].handler:
                [outcome] = await dispatcher.dispatch(oldest)
                if outcome.verdict is Verdict.HOLD and outcome.error:
                    outcome = retry_or_fail(oldest[0], outcome.error, dispatcher.topology)
        return [outcome, *settled]
