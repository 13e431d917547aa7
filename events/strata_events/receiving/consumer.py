"""One connection's work: it borrows messages, decides which are handled when, and has them settled."""

import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from strata_events.errors import BrokerError, UnrecoverableError
from strata_events.receiving import retries
from strata_events.receiving.dispatcher import Dispatcher
from strata_events.receiving.observer import Observer
from strata_events.receiving.outages import Outage
from strata_events.receiving.outcomes import Loan, Outcome, Verdict
from strata_events.receiving.prefetch import Prefetch
from strata_events.receiving.runners import InlineRunner
from strata_events.receiving.settling import settle
from strata_events.transport import Receiver

POLL_SECONDS = 0.2

_TURN_SECONDS = 0.05
"""Handlers run for this long before their messages are acknowledged together."""
_BUSY_READ, _BUSY_PAUSE = 0.005, 0.02
"""While tasks are at work, the consumer waits no longer than this, so their outcomes are settled soon."""
_LINGER, _BATCH_LINGER = 0.001, 0.01
_IDLE_SECONDS_PER_RENEWAL = 10.0
_SECONDS_TO_FINISH_AFTER_A_FAILURE = 10.0
_DEADLY = (
    "The worker died or lost its connection each time that it handled this message: "
    "look for a crash, a lack of memory, or a handler that never returns."
)


class Consumer:
    def __init__(
        self,
        receiver: Receiver,
        dispatcher: Dispatcher,
        observer: Observer,
        *,
        concurrency: int,
        prefetch: int | None,
        until_empty: bool,
        is_stopping: Callable[[], bool],
    ) -> None:
        self._receiver, self._dispatcher, self._observer = receiver, dispatcher, observer
        self._runner, self._topology = dispatcher.runner, dispatcher.topology
        self._talk = (self._runner if receiver.blocks else InlineRunner()).blocking
        self._concurrency, self._until_empty, self._is_stopping = concurrency, until_empty, is_stopping
        takes_batches = any(handler.takes_batch for handler in dispatcher.handlers.all)
        self._prefetch = Prefetch(prefetch, concurrency, takes_batches=takes_batches)
        self._linger = _BATCH_LINGER if takes_batches else _LINGER
        self._has_own_queues = self._topology.retry_delays is not None
        self._waiting: deque[Loan] = deque()
        self._outcomes: list[Outcome] = []
        self._outage: Outage | None = None
        self._is_reserved = False
        """Whether no more handling may begin, because one message needs the worker to itself."""
        self._turn_ends = self._idle_since = 0.0
        self.has_worked = False

    async def subscribe(self) -> None:
        await self._talk(self._receiver.declare, self._topology)
        await self._talk(self._receiver.subscribe, self._topology.queue, self._prefetch.size)
        await self._fetch_suspect()
        self._idle_since = time.monotonic()

    async def run(self) -> None:
        """Returns when the worker stops or, if that was asked for, the queue is empty."""
        try:
            while self._runner.busy or not self._is_stopping():
                self._runner.check()
                self._observer.beat(self._outage.error if self._outage else None)
                await self._settle()
                if self._is_stopping():
                    await self._runner.pause(POLL_SECONDS)
                elif await self._receive():
                    await self._start_work()
                else:
                    break
                self.has_worked = True
            self._runner.check()
            await self._settle()
        except BaseException as error:
            self._is_reserved = True
            self._waiting.clear()
            was_asked_to_end = not isinstance(error, Exception)
            await self._runner.cancel(0 if was_asked_to_end else _SECONDS_TO_FINISH_AFTER_A_FAILURE)
            with suppress(BrokerError):
                await self._settle()
            raise

    async def aclose(self) -> None:
        try:
            await self._talk(self._receiver.close)
        finally:
            await self._talk(self._dispatcher.sender.close)

    async def _receive(self) -> bool:
        """Top up the waiting messages, or wait for something to do. `False` means the end of the queue."""
        runner, now = self._runner, time.monotonic()
        untried = sum(not loan.holds for loan in self._waiting) if self._outage else len(self._waiting)
        is_idle = not (self._waiting or runner.busy or self._outcomes)
        if self._free_slots():
            wait = 0.0
        elif self._outage and not runner.busy:
            wait = min(max(self._outage.due - now, 0), POLL_SECONDS)
        else:
            wait = POLL_SECONDS if is_idle else _BUSY_PAUSE

        # With tasks at work, the next messages are fetched before they are needed.
        wants_more = untried <= (self._prefetch.size // 2 if runner.busy else 0)
        if wants_more:
            if self._outage and self._has_own_queues and not untried:
                await self._talk(self._receiver.extend, self._prefetch.size)
            if await self._take_arrivals(wait if not runner.busy else min(wait, _BUSY_READ)):
                self._idle_since = now
                return True
        if not is_idle:
            self._idle_since = now
        elif self._until_empty and await self._talk(self._receiver.is_drained):
            return await self._take_arrivals(0)
        elif now - self._idle_since > _IDLE_SECONDS_PER_RENEWAL:
            # A quorum queue that is deleted and declared again leaves its consumers idle without a word.
            await self.subscribe()
        if runner.busy or (wait and not (wants_more and self._receiver.blocks)):
            await runner.pause(wait)
        return True

    async def _take_arrivals(self, wait: float) -> bool:
        arrived = await self._talk(self._receiver.receive, wait, self._linger)
        handler_for = self._dispatcher.handlers.handler_for
        self._waiting += [Loan(tag, envelope, handler_for(envelope)) for tag, envelope in arrived]
        return bool(arrived)

    def _free_slots(self) -> int:
        """How many more tasks would find something to do."""
        if self._is_reserved or not self._waiting:
            return 0
        free = self._concurrency - self._runner.busy
        if outage := self._outage:
            has_news = self._has_own_queues and not outage.is_confirmed and not self._waiting[-1].holds
            return int(free > 0 and (has_news or time.monotonic() >= outage.due))
        if self._must_be_alone(self._waiting[0]):
            return int(not self._runner.busy)
        return min(free, len(self._waiting))

    async def _start_work(self) -> None:
        self._turn_ends = time.monotonic() + _TURN_SECONDS
        if not (slots := self._free_slots()):
            return
        if self._outage or self._must_be_alone(self._waiting[0]):
            self._is_reserved = True
            await self._runner.start(self._work_alone())
        else:
            for _ in range(slots):
                await self._runner.start(self._work())

    async def _work(self) -> None:
        waiting, prefetch, began = self._waiting, self._prefetch, time.monotonic()
        while waiting and not (self._outage or self._is_stopping() or self._must_be_alone(waiting[0])):
            loans = self._next_loans()
            self._keep(await self._dispatcher.dispatch(loans))
            prefetch.messages += len(loans)
            prefetch.seconds += (now := time.monotonic()) - began
            if (began := now) > self._turn_ends and not await self._runner.give_way():
                return

    async def _work_alone(self) -> None:
        await (self._test_outage(self._outage) if self._outage else self._try_suspect())
        self._is_reserved = False

    def _next_loans(self) -> list[Loan]:
        """The oldest message, with all that can share its batch."""
        first = self._waiting.popleft()
        if not (first.handler and first.handler.takes_batch):
            return [first]
        batch, others = [first], list[Loan]()
        for loan in self._waiting:
            can_share = loan.handler is first.handler and not self._must_be_alone(loan)
            (batch if can_share else others).append(loan)
        most = max(self._prefetch.size // 2, 1)
        self._waiting.clear()
        self._waiting += sorted(others + batch[most:], key=lambda loan: loan.tag)
        return batch[:most]

    def _keep(self, outcomes: list[Outcome]) -> None:
        """Held messages go back to the front, in order. The other outcomes wait to be settled."""
        held: list[Loan] = []
        for outcome in outcomes:
            if outcome.verdict is not Verdict.HOLD:
                self._outcomes.append(outcome)
            elif outcome.error is not None:
                held += outcome.loans
                first_wait = POLL_SECONDS if self._receiver.blocks else 0
                self._outage = self._outage or Outage(outcome.error, first_wait)
                self._outage.error = outcome.error
        for loan in reversed(held):
            loan.holds += 1
            self._waiting.appendleft(loan)

    async def _test_outage(self, outage: Outage) -> None:
        # A handler for envelopes has nowhere to put a message at fault, so its batch is only tried again.
        oldest = [self._waiting.popleft()] if self._has_own_queues else self._next_loans()
        others = self._waiting if self._has_own_queues else deque()
        self._keep(outcomes := await outage.test(self._dispatcher, oldest, others, self._is_stopping))
        if outcomes[0].verdict is not Verdict.HOLD:
            self._outage = None
        elif outage.is_confirmed or time.monotonic() >= outage.due:
            if self._until_empty:
                raise outage.error
            outage.postpone()
            self._observer.waiting(outage.error)

    def _must_be_alone(self, loan: Loan) -> bool:
        return loan.is_suspect or (self._has_own_queues and retries.keeps_coming_back(loan.envelope))

    async def _try_suspect(self) -> None:
        """Handle a message that keeps coming back, in its turn, but with nothing else in hand.

        When a worker ends, the broker counts a return against every message that it had fetched, whatever
        the cause. The suspect queue counts afresh, and only while this one message is being handled.
        """
        loan = self._waiting.popleft()
        if not loan.is_suspect:
            await self._move_to_suspects(loan)
        elif retries.keeps_coming_back(loan.envelope):
            self._outcomes.append(Outcome(Verdict.FAIL, [loan], UnrecoverableError(_DEADLY)))
        else:
            await self._settle()
            self._keep(await self._dispatcher.dispatch([loan]))
            if self._outage:
                # The worker survived it, so a restart during the outage must not count against it.
                await self._move_to_suspects(self._waiting.popleft())
        await self._settle()
        if not self._is_stopping():
            await self._fetch_suspect()
        if not self._waiting:
            self._outage = None  # Another worker has taken the message that met it.

    async def _move_to_suspects(self, loan: Loan) -> None:
        copy = retries.noted(loan.envelope, {retries.ATTEMPTS: retries.attempts_of(loan.envelope)})
        await self._talk(retries.forward, self._receiver, self._topology.suspect_queue, [copy])
        self._outcomes.append(Outcome(Verdict.SKIP, [loan]))

    async def _fetch_suspect(self) -> None:
        if self._has_own_queues and (
            tagged := await self._talk(self._receiver.fetch, self._topology.suspect_queue)
        ):
            loan = Loan(*tagged, self._dispatcher.handlers.handler_for(tagged[1]))
            loan.is_suspect, loan.holds = True, bool(self._outage)
            self._waiting.appendleft(loan)

    async def _settle(self) -> None:
        outcomes, self._outcomes = self._outcomes, []
        # The prefetch can change only while it is full, which is before the acknowledgements.
        wanted = self._prefetch.wanted() if outcomes and not self._is_stopping() else None
        if wanted and await self._talk(self._receiver.extend, wanted):
            self._prefetch.size = wanted
        await self._talk(settle, outcomes, self._receiver, self._topology)
        for _, loans, error, retry_in in outcomes:
            if error is not None:
                self._observer.failed(loans[0].envelope, error, retry_in)
