"""Receives messages from a queue of its own, and acknowledges each after its handler has returned."""

import asyncio
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import aclosing, closing, contextmanager
from typing import Any, TypeVar, overload

from strata_events.amqp.dsn import Dsn
from strata_events.backoff import backoff
from strata_events.brokers import receiver_for
from strata_events.envelope import is_php_class
from strata_events.errors import BrokerError, BrokerRefusedError, DsnError
from strata_events.message import Message, Received
from strata_events.outgoing import LONGEST_DELAY
from strata_events.receiving.consumer import POLL_SECONDS, Consumer
from strata_events.receiving.dispatcher import Dispatcher
from strata_events.receiving.handlers import Handlers
from strata_events.receiving.hooks import Hook
from strata_events.receiving.inbox import Inbox
from strata_events.receiving.observer import Guarded, Observer
from strata_events.receiving.outages import LONGEST_WAIT
from strata_events.receiving.replies import add_reply
from strata_events.receiving.runners import InlineRunner, LoopRunner, Runner, run_inline
from strata_events.sender import Sender
from strata_events.signing import Signer, check_signer
from strata_events.transport import Topology, check_worker_name

_Function = TypeVar("_Function", bound=Callable[..., Any])

_MOST_CONCURRENCY = 10_000


class Worker:
    """Consumes the queue `EXCHANGE.name`, which is bound to each type that it has a handler for.

    Processes that run a worker with the same name share its messages.

    - `concurrency` is how many messages it handles at once: async handlers on one loop, others in threads.
    - `signer` refuses messages without a valid signature, and signs those that handlers send.
    - `retry_delays` are the seconds before each retry. After the last, a message goes to the failure queue.
    - `inbox` drops repeats, in the handler's own transaction.
    - `hold_on` are the errors that mean that something a handler needs, such as a database, is away.
      The worker then keeps the message and calls the handler again after a wait, with no limit.
    - `binding_keys` are more routing keys to bind, such as the empty one that Symfony uses by default.
    - `prefetch` fixes how many messages the broker may send ahead. A batch holds at most half as many.
    """

    def __init__(
        self,
        dsn: Dsn | str,
        name: str,
        *,
        concurrency: int = 1,
        signer: Signer | None = None,
        retry_delays: Sequence[float] = (1, 2, 4),
        inbox: Inbox | None = None,
        hold_on: Iterable[type[Exception]] = (),
        binding_keys: Iterable[str] = (),
        prefetch: int | None = None,
        observer: Observer | None = None,
    ) -> None:
        self._retry_delays, self._hold_on = tuple(retry_delays), tuple(hold_on)
        if not all(0.001 <= delay <= LONGEST_DELAY for delay in self._retry_delays):
            raise ValueError("Each of retry_delays must be a number of seconds, from 0.001 to 30 days.")
        if not all(isinstance(each, type) and issubclass(each, Exception) for each in self._hold_on):
            raise TypeError("hold_on must be a list of classes of errors.")
        if not (isinstance(concurrency, int) and 1 <= concurrency <= _MOST_CONCURRENCY):
            raise ValueError(f"concurrency must be from 1 to {_MOST_CONCURRENCY:,}.")
        if prefetch is not None and not concurrency <= prefetch < 2**16:
            raise ValueError("prefetch must be from the concurrency to 65,535.")
        if isinstance(binding_keys, str):
            raise TypeError(f"binding_keys must be a list, such as [{binding_keys!r}].")
        if not isinstance(inbox, Inbox | None):
            raise TypeError("Wrap the database in an inbox, as in inbox=Inbox(db).")
        self.dsn, self.name = Dsn.parse_broker(dsn), check_worker_name(name)
        self.signer = check_signer(signer)
        self._concurrency, self._prefetch, self._binding_keys = concurrency, prefetch, tuple(binding_keys)
        self._inbox, self._observer = inbox, Guarded(observer or Observer())
        self._handlers, self._hooks = Handlers(), list[Hook]()
        self._is_running = self._is_stopping = False

    @overload
    def handler(self, function: _Function, *, timeout: float | None = None) -> _Function: ...
    @overload
    def handler(self, *, timeout: float | None = None) -> Callable[[_Function], _Function]: ...
    def handler(self, function: Any = None, *, timeout: float | None = None) -> Any:
        """Register a callable that takes one `YourMessage`, or one `Received[YourMessage]` with its ids.

        With an inbox, a second parameter is given the transaction. After `timeout` seconds the call counts
        as failed.
        """
        return self._register(function, False, timeout)

    @overload
    def batch_handler(self, function: _Function, *, timeout: float | None = None) -> _Function: ...
    @overload
    def batch_handler(self, *, timeout: float | None = None) -> Callable[[_Function], _Function]: ...
    def batch_handler(self, function: Any = None, *, timeout: float | None = None) -> Any:
        """Register a callable that takes a `list[YourMessage]` or a `list[Received[YourMessage]]`.

        If it raises, it is called again with each half of the batch, so it should do all or nothing.

        One that takes a `list[Envelope]` gets everything in the queue, unchecked, and keeps its own
        failures. If that one raises, `run` does too, and the batch stays in the queue.
        """
        return self._register(function, True, timeout)

    def upgrade(self, function: _Function) -> _Function:
        """Register a function that turns an older version of a message into a newer one."""
        self._handlers.add_upgrade(function)
        return function

    def around(self, function: _Function) -> _Function:
        """Register a generator function that wraps each handling, and takes its list of `Received`."""
        self._hooks.append(Hook(function))
        return function

    def send(
        self,
        message: Message,
        *,
        cause: Received[Any] | None = None,
        headers: Mapping[str, str] | None = None,
        delay: float = 0,
    ) -> None:
        """From a handler, send a message once the handler has returned. If it raises, nothing is sent.

        The message being handled is the cause. A batch handler names one, or else starts a new flow.
        """
        add_reply(message, cause, headers, delay)

    def topology(self) -> Topology:
        """The worker's exchange and queues. Raises `TypeError` if its handlers do not fit together."""
        handlers = self._handlers
        handlers.check()
        if handlers.for_envelopes and (self._inbox or self.signer or self._hooks or not self._binding_keys):
            raise TypeError(
                "A handler for envelopes needs binding_keys, and can have no inbox, signer or hook."
            )
        for handler in handlers.all:
            if handler.takes_transaction and not self._inbox:
                raise TypeError(f"{handler.name} must have one parameter, since its worker has no inbox.")
            if not handler.is_async and any(hook.is_async for hook in self._hooks):
                raise TypeError(f"An async hook cannot wrap {handler.name}, which is not async.")
        if not self.dsn.names_exchange and any(map(is_php_class, handlers.models)):
            raise DsnError(
                "The DSN names no exchange, and Symfony's default is not this library's: "
                "end it with the application's exchange, as in /%2f/messages."
            )
        delays = None if handlers.for_envelopes else self._retry_delays
        types = tuple(handlers.models)
        return Topology(self.dsn.exchange, self.name, (*types, *self._binding_keys), delays, types)

    def declare(self) -> None:
        """Declare the queues without consuming, so that messages sent from now on wait for this worker."""
        topology = self.topology()
        with closing(receiver_for(self.dsn)) as receiver:
            receiver.declare(topology)

    def stop(self) -> None:
        """Make `run` or `serve` return once the work in hand is finished. Any thread may call this."""
        self._is_stopping = True

    def run(self, *, until_empty: bool = False) -> None:
        """Handle messages until `stop`, SIGTERM or Ctrl+C, and outlast any outage meanwhile.

        Raises `BrokerRefusedError` if a setting is wrong, such as the password. With `until_empty`, it
        returns once the broker says that the queue is empty, and raises instead of waiting for an outage.
        """
        needs_loop = self._concurrency > 1 or any(
            each.is_async or each.timeout for each in self._handlers.all
        )
        with _on_termination(self.stop):
            if not needs_loop:
                run_inline(self._run(InlineRunner(), until_empty))
            elif _has_running_loop():
                raise RuntimeError("Inside an event loop, use `await worker.serve()` in place of `run`.")
            else:
                asyncio.run(self.serve(until_empty=until_empty))

    async def serve(self, *, until_empty: bool = False) -> None:
        """Like `run`, inside the application's own event loop, and leaving the signals to the application."""
        await self._run(LoopRunner(), until_empty)

    def _register(self, function: Any, takes_batch: bool, timeout: float | None) -> Any:
        if function is None:
            return lambda function: self._register(function, takes_batch, timeout)
        self._handlers.add(function, takes_batch=takes_batch, timeout=timeout)
        return function

    async def _run(self, runner: Runner, until_empty: bool) -> None:
        if self._is_running:
            raise RuntimeError(
                f"The worker {self.name} is already running. To do more at once, set concurrency."
            )
        topology, failures = self.topology(), 0
        if self._inbox:
            self._inbox.check(self._handlers.all, self._concurrency, has_loop=isinstance(runner, LoopRunner))
        outages: tuple[type[Exception], ...] = (BrokerError, *self._hold_on)
        self._is_running = True
        try:
            while not self._is_stopping:
                session = self._consumer(topology, runner, until_empty)
                try:
                    async with aclosing(session):
                        self._observer.connecting()
                        await session.subscribe()
                        self._observer.consuming(self.dsn, topology.queue)
                        return await session.run()
                except outages as error:
                    if until_empty or isinstance(error, BrokerRefusedError):
                        raise
                    failures = 1 if session.has_worked else failures + 1
                    await self._wait(runner, error, backoff(failures, longest=LONGEST_WAIT))
        finally:
            self._is_running = self._is_stopping = False
            runner.close()
            if self._inbox:
                await self._inbox.close()

    def _consumer(self, topology: Topology, runner: Runner, until_empty: bool) -> Consumer:
        sender = Sender(self.dsn, self.signer)
        dispatcher = Dispatcher(
            self._handlers, topology, runner, sender, self.signer, self._inbox, self._hooks, self._hold_on
        )
        return Consumer(
            receiver_for(self.dsn),
            dispatcher,
            self._observer,
            concurrency=self._concurrency,
            prefetch=self._prefetch,
            until_empty=until_empty,
            is_stopping=lambda: self._is_stopping,
        )

    async def _wait(self, runner: Runner, problem: Exception, seconds: float) -> None:
        self._observer.waiting(problem)
        until = time.monotonic() + seconds
        while time.monotonic() < until and not self._is_stopping:
            self._observer.beat(problem)
            await runner.pause(POLL_SECONDS)


def _has_running_loop() -> bool:
    try:
        return bool(asyncio.get_running_loop())
    except RuntimeError:
        return False


@contextmanager
def _on_termination(stop: Callable[[], None]) -> Iterator[None]:
    """The first SIGTERM or SIGINT calls `stop`. A second one has its usual effect."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def restore() -> None:
        for number, handler in before.items():
            signal.signal(number, handler or signal.SIG_DFL)

    def on_signal(number: int, frame: object) -> None:
        stop()
        restore()

    before = {number: signal.getsignal(number) for number in (signal.SIGTERM, signal.SIGINT)}
    for number in before:
        signal.signal(number, on_signal)
    try:
        yield
    finally:
        restore()
