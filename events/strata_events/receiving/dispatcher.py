"""Takes messages to their handler, and says what is to become of each. It acknowledges nothing."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from strata_events import flow
from strata_events.envelope import PROBE_TYPE, Envelope
from strata_events.errors import BrokerError, HandlerError, StorageError
from strata_events.message import Received
from strata_events.receiving.handlers import Handler, Handlers
from strata_events.receiving.hooks import Hook
from strata_events.receiving.inbox import Inbox
from strata_events.receiving.outcomes import Loan, Outcome, Verdict
from strata_events.receiving.replies import add_result, with_repeatable_ids
from strata_events.receiving.retries import FINAL, retry_or_fail
from strata_events.receiving.runners import Runner, exited
from strata_events.sender import Sender
from strata_events.signing import Signer
from strata_events.transport import Topology


@dataclass
class Dispatcher:
    handlers: Handlers
    topology: Topology
    runner: Runner
    sender: Sender
    signer: Signer | None = None
    inbox: Inbox | None = None
    hooks: Sequence[Hook] = ()
    hold_on: tuple[type[Exception], ...] = ()
    is_traced: bool = field(default_factory=flow.is_traced)

    async def dispatch(self, loans: Sequence[Loan]) -> list[Outcome]:
        """Handle messages that all have the same handler, or none.

        Raises `BrokerError` if the broker is away for their replies, and what a handler for envelopes does.
        """
        if handler := self.handlers.for_envelopes:
            return [await self._pass_envelopes(handler, loans)]
        outcomes, decoded, messages = [], [], []
        for loan in loans:
            try:
                received = self.handlers.decode(loan.envelope, self.signer)
                if self.inbox:
                    self.inbox.check_id(received)
                messages.append(received)
                decoded.append(loan)
            except (Exception, SystemExit) as error:  # noqa: BLE001 - an upgrade may raise anything
                is_probe = loan.envelope.headers.get("type") == PROBE_TYPE
                outcomes.append(Outcome(Verdict.SKIP, [loan]) if is_probe else self._judge(loan, error))
        if decoded and (handler := decoded[0].handler):
            outcomes += await self._handle(handler, decoded, messages)
        return outcomes

    async def _handle(
        self, handler: Handler, loans: list[Loan], messages: list[Received[Any]]
    ) -> list[Outcome]:
        handling = flow.Handling(None if handler.takes_batch else messages[0])
        try:
            replies, has_run = await self.runner.call(handler, self._attempt(handler, messages, handling))
        except (Exception, SystemExit) as error:  # noqa: BLE001 - a handler may raise anything
            if len(loans) == 1:
                return [self._judge(loans[0], error)]
            return await self._handle_halves(handler, loans, messages)
        finally:
            handling.is_over = True
        if replies and (refused := await self._send(handler, replies, messages)):
            return [retry_or_fail(loan, refused, self.topology) for loan in loans]
        return [Outcome(Verdict.DONE if has_run else Verdict.SKIP, loans)]

    async def _handle_halves(
        self, handler: Handler, loans: list[Loan], messages: list[Received[Any]]
    ) -> list[Outcome]:
        """Halving a batch finds the messages at fault, and lets all the others through."""
        half = len(loans) // 2
        first = await self._handle(handler, loans[:half], messages[:half])
        if first[-1].verdict is Verdict.HOLD:
            return [*first, first[-1]._replace(loans=loans[half:])]
        return first + await self._handle(handler, loans[half:], messages[half:])

    def _attempt(
        self, handler: Handler, messages: list[Received[Any]], handling: flow.Handling
    ) -> Awaitable[tuple[list[Envelope], bool]]:
        """The handler inside its transaction, hooks and span. Gives the replies, and whether it ran."""
        if not (self.inbox or self.hooks or self.is_traced):
            return self._call(handler, handling, messages, None)
        call = partial(self._call, handler, handling)
        attempt: Callable[[], Awaitable[tuple[list[Envelope], bool]]] = partial(call, messages, None)
        if self.inbox:
            attempt = partial(self.inbox.handle_once, self.topology.queue, messages, call, handler.is_async)
        for hook in reversed(self.hooks):
            attempt = partial(hook.around, messages, attempt)
        if self.is_traced:
            attempt = partial(Hook(self._span).around, messages, attempt)
        return attempt()

    def _span(self, messages: Sequence[Received[Any]]) -> Any:
        with flow.span(self.topology.queue, messages):
            yield

    async def _call(
        self,
        handler: Handler,
        handling: flow.Handling,
        messages: Sequence[Received[Any]],
        transaction: object,
    ) -> tuple[list[Envelope], bool]:
        token = flow.current.set(handling)
        try:
            # A thread runs on after its time limit, when the message has already been sent for a retry.
            if handling.is_over:
                raise HandlerError(f"{handler.name} was not called within its time limit.")
            result = handler.call(messages, transaction)
            if handler.is_async:
                result = await result
            if handling.is_over:
                raise HandlerError(f"{handler.name} returned after its time limit.")
            if result is not None:
                add_result(result, messages)
        finally:
            handling.is_over = True
            flow.current.reset(token)
        return (with_repeatable_ids(handling, self.topology.queue) if handling.replies else []), True

    async def _send(
        self, handler: Handler, replies: list[Envelope], causes: list[Received[Any]]
    ) -> BrokerError | None:
        """Returns the error for a reply that the broker refused."""
        for index, refusal in await self.runner.send(self.sender, replies):
            if refusal:
                named = replies[index].headers["type"]
                return BrokerError(f"The handler's {named} was not delivered. {refusal.reason}")
        if self.inbox:
            # If this fails, the only cost is that a repeat of a cause would repeat what was sent.
            with suppress(StorageError, HandlerError):
                await self.runner.call(
                    handler, self.inbox.mark_sent(self.topology.queue, causes, handler.is_async)
                )
        return None

    async def _pass_envelopes(self, handler: Handler, loans: Sequence[Loan]) -> Outcome:
        envelopes = [loan.envelope for loan in loans if loan.envelope.headers.get("type") != PROBE_TYPE]

        async def call() -> None:
            result = handler.function(envelopes)
            if (result := await result if handler.is_async else result) is not None:
                add_result(result, ())

        try:
            if envelopes:
                await self.runner.call(handler, call())
        except SystemExit as error:
            raise exited(error) from error
        except Exception as error:
            if not self._is_outage(error):
                raise
            return Outcome(Verdict.HOLD, loans, error)
        return Outcome(Verdict.DONE, loans)

    def _judge(self, loan: Loan, caught: Exception | SystemExit) -> Outcome:
        error = exited(caught) if isinstance(caught, SystemExit) else caught
        if self._is_outage(error):
            return Outcome(Verdict.HOLD, [loan], error)
        return retry_or_fail(loan, error, self.topology)

    def _is_outage(self, error: Exception) -> bool:
        if isinstance(error, ExceptionGroup):
            return all(map(self._is_outage, error.exceptions))
        return isinstance(error, (StorageError, *self.hold_on)) and not isinstance(error, FINAL)
