"""Receives messages from a queue of its own, and acknowledges each after its handler has returned."""

import asyncio
import logging
import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from typing import Any, Self, TypeVar

from strata_events import brokers
from strata_events.amqp.dsn import Dsn
from strata_events.envelope import is_php_class
from strata_events.errors import DsnError
from strata_events.event_loops import has_running_loop, run_on_a_new_loop
from strata_events.receiving import lifespan
from strata_events.receiving.dispatcher import Dispatcher
from strata_events.receiving.envelopes import EnvelopeDispatcher
from strata_events.receiving.handlers import Handlers, checked_delays
from strata_events.receiving.hooks import Hook
from strata_events.receiving.inbox import Inbox
from strata_events.receiving.observer import GuardedObserver, Observer
from strata_events.receiving.outcomes import Policy
from strata_events.receiving.prefetch import Prefetch
from strata_events.receiving.router import Router
from strata_events.receiving.run import Run
from strata_events.receiving.runners import InlineRunner, LoopRunner, Runner, run_inline
from strata_events.receiving.schedule import Schedule
from strata_events.receiving.supervisor import Supervisor
from strata_events.receiving.tally import Tally
from strata_events.signals import on_termination
from strata_events.signing import Signer, check_signer
from strata_events.transport import Topology, check_worker_name

_Function = TypeVar("_Function", bound=Callable[..., Any])

_MOST_CONCURRENCY = 10_000


class Worker(Router):
    """Consumes the queue `EXCHANGE.name`, which is bound to each type that it has a handler for.

    Processes that run a worker with the same name share its messages.

    - `concurrency` is how many messages it handles at once: async handlers on one loop, others in threads.
    - `rate` is the most calls of its handlers that this process starts in a second.
    - `lifespan` opens what the handlers share, yields it, and closes it. A test can replace the attribute.
    - `signer` refuses messages without a valid signature, and signs those that handlers send.
    - `retry_delays` are the seconds before each retry. After the last, a message goes to the failure queue.
    - `inbox` drops repeats, in the handler's own transaction.
    - `hold_on` are the errors that mean that something a handler needs, such as a partner, is away.
      The message then steps aside and comes back later, as often as it takes.
    - `original_name` is the very first name of a renamed worker, under which its inbox remembers ids.
    - `binding_keys` are more routing keys to bind, such as the empty one that Symfony uses by default.
    - `prefetch` fixes how many messages the broker may send ahead. A batch holds at most half as many.
    """

    def __init__(
        self,
        dsn: Dsn | str,
        name: str,
        *,
        concurrency: int = 1,
        rate: float | None = None,
        lifespan: Callable[[], Any] | None = None,
        signer: Signer | None = None,
        retry_delays: Sequence[float] = (1, 2, 4),
        inbox: Inbox | None = None,
        hold_on: Iterable[type[Exception]] = (),
        original_name: str | None = None,
        binding_keys: Iterable[str] = (),
        prefetch: int | None = None,
        observer: Observer | None = None,
    ) -> None:
        super().__init__()
        self._policy = Policy(checked_delays(retry_delays), tuple(hold_on))
        if not all(isinstance(each, type) and issubclass(each, Exception) for each in self._policy.hold_on):
            raise TypeError("hold_on must be a list of classes of errors.")
        if not (isinstance(concurrency, int) and 1 <= concurrency <= _MOST_CONCURRENCY):
            raise ValueError(f"concurrency must be from 1 to {_MOST_CONCURRENCY:,}.")
        if rate is not None and not (isinstance(rate, int | float) and 0 < rate < math.inf):
            raise ValueError("rate must be a number of calls a second, above 0.")
        if prefetch is not None and not concurrency <= prefetch < 2**16:
            raise ValueError("prefetch must be from the concurrency to 65,535.")
        if isinstance(binding_keys, str):
            raise TypeError(f"binding_keys must be a list, such as [{binding_keys!r}].")
        if not isinstance(inbox, Inbox | None):
            raise TypeError("Wrap the database in an inbox, as in inbox=Inbox(db).")
        if lifespan is not None and not callable(lifespan):
            raise TypeError("Give the lifespan's function itself, without calling it.")
        self.dsn, self.name = Dsn.parse_broker(dsn), check_worker_name(name)
        self._original_name = check_worker_name(original_name or name)
        self.signer, self.lifespan, self.tally = check_signer(signer), lifespan, Tally()
        self._concurrency, self._rate, self._prefetch = concurrency, rate, prefetch
        self._inbox, self._observer = inbox, GuardedObserver(observer or Observer())
        self._binding_keys, self._hooks = tuple(binding_keys), list[Hook]()
        self._supervisor: Supervisor | None = None
        self._is_running = self._is_stopping = self._has_failed = False

    def around(self, function: _Function) -> _Function:
        """Register a generator function that wraps each handling, and takes its list of `Received`."""
        self._hooks.append(Hook(function))
        return function

    def topology(self) -> Topology:
        """The worker's exchange and queues. Raises `TypeError` if its handlers do not fit together."""
        self._check(handlers := self.handlers())
        types = tuple(handlers.models)
        delays = {delay for each in handlers.all for delay in self._policy.of(each.retry_delays).retry_delays}
        keys = (*types, *self._binding_keys)
        return Topology(self.dsn.exchange, self.name, keys, sorted(delays) if types else (), types)

    def declare(self) -> None:
        """Declare the queues without consuming, so that messages sent from now on wait for this worker."""
        topology = self.topology()
        with closing(brokers.receiver_for(self.dsn)) as receiver:
            receiver.declare(topology)

    @property
    def is_live(self) -> bool:
        """False only if a restart would help: an error has ended the worker, or all its handlers hang."""
        return supervisor.is_live if (supervisor := self._supervisor) else not self._has_failed

    @property
    def is_ready(self) -> bool:
        """Whether the worker is consuming, and can reach both the broker and its inbox's database."""
        if (supervisor := self._supervisor) is None or not supervisor.is_live or supervisor.problem:
            return False
        # With no message to handle, nothing else would notice a wrong address or a stopped server.
        return self._inbox is None or self._inbox.ping.is_answered()

    def stop(self) -> None:
        """Make `run` or `serve` return once the work in hand is finished. Any thread may call this."""
        self._is_stopping = True
        if supervisor := self._supervisor:
            supervisor.stop()

    def run(self, *, until_empty: bool = False) -> None:
        """Handle messages until `stop`, SIGTERM or Ctrl+C, and outlast any outage meanwhile.

        Raises `BrokerRefusedError` if a setting is wrong, such as the password. With `until_empty`, it
        returns once the broker says that the queue is empty, and raises instead of waiting for an outage.
        """
        manager = self._lifespan_manager()
        needs_loop = self._concurrency > 1 or (manager is not None and lifespan.needs_loop(manager))

        async def on_a_loop() -> None:
            await self._run(LoopRunner(), manager, until_empty)

        with on_termination(self.stop):
            if not (needs_loop or any(each.needs_loop for each in self.handlers().all)):
                run_inline(self._run(InlineRunner(), manager, until_empty))
            elif has_running_loop():
                raise RuntimeError("Inside an event loop, use `await worker.serve()` in place of `run`.")
            else:
                run_on_a_new_loop(on_a_loop())

    async def serve(self, *, until_empty: bool = False) -> None:
        """Like `run`, inside the application's own event loop, and leaving the signals to the application."""
        await self._run(LoopRunner(), self._lifespan_manager(), until_empty)

    async def __aenter__(self) -> Self:
        """Serve in the background until the block ends.

        A wrong setting is raised here. An error that ends the worker later is logged, fails `is_live`, and
        is raised when the block ends.
        """
        self._serving = serving = asyncio.create_task(self.serve())
        try:
            while not (serving.done() or (self._supervisor and self._supervisor.has_tried)):
                await asyncio.wait([serving], timeout=0.01)
        except asyncio.CancelledError:
            serving.cancel()
            raise
        if serving.done():
            serving.result()
        serving.add_done_callback(self._log_end)
        return self

    async def __aexit__(self, *error: object) -> None:
        if not self._serving.done():
            self.stop()
        await self._serving

    def _log_end(self, serving: asyncio.Task[None]) -> None:
        if not serving.cancelled() and (error := serving.exception()):
            logging.getLogger("strata_events").error("The worker %s has ended.", self.name, exc_info=error)

    def _lifespan_manager(self) -> Any:
        return lifespan.manager_from(self.lifespan) if self.lifespan else None

    def _check(self, handlers: Handlers) -> None:
        if handlers.for_envelopes and (self._inbox or self.signer or self._hooks or not self._binding_keys):
            raise TypeError(
                "A handler for envelopes needs binding_keys, and can have no inbox, signer or hook."
            )
        for handler in handlers.all:
            handler.check_parameters(has_inbox=bool(self._inbox), has_lifespan=bool(self.lifespan))
            if not handler.is_async and any(hook.is_async for hook in self._hooks):
                raise TypeError(f"An async hook cannot wrap {handler.name}, which is not async.")
        if not self.dsn.names_exchange and any(map(is_php_class, handlers.models)):
            raise DsnError(
                "The DSN names no exchange, and Symfony's default is not this library's: "
                "end it with the application's exchange, as in /%2f/messages."
            )

    async def _run(self, runner: Runner, manager: Any, until_empty: bool) -> None:
        if self._is_running:
            raise RuntimeError(
                f"The worker {self.name} is already running. To do more at once, set concurrency."
            )
        self._is_running, self._has_failed, has_loop = True, False, isinstance(runner, LoopRunner)
        try:
            run = self._new_run(runner, until_empty)
            if self._inbox:
                self._inbox.check(run.handlers.all, self._concurrency, has_loop=has_loop)
            async with lifespan.entered(manager, has_loop=has_loop) as shared:
                await self._work(run, runner, shared)
        except Exception:
            self._has_failed = True
            raise
        finally:
            self._supervisor, self._is_running, self._is_stopping = None, False, False
            if self._inbox:
                await self._inbox.close()

    def _new_run(self, runner: Runner, until_empty: bool) -> Run:
        topology, handlers = self.topology(), self.handlers()
        takes_batches = any(each.takes_batch for each in handlers.all)
        prefetch = Prefetch(self._prefetch, self._concurrency, takes_batches=takes_batches)
        rate = None if brokers.stub else self._rate  # A test should not have to wait.
        self.tally.start(handlers.all)
        return Run(
            dsn=self.dsn,
            topology=topology,
            scope=topology._replace(worker=self._original_name).queue,
            handlers=handlers,
            signer=self.signer,
            policy=self._policy,
            has_inbox=bool(self._inbox),
            until_empty=until_empty,
            schedule=Schedule(self._concurrency, rate, prefetch, runner.wake),
            observer=self._observer,
            tally=self.tally,
            now=brokers.clock(),
        )

    async def _work(self, run: Run, runner: Runner, shared: tuple[object, ...]) -> None:
        if handler := run.handlers.for_envelopes:
            dispatch = EnvelopeDispatcher(run, runner, handler, shared).dispatch
        else:
            dispatch = Dispatcher(run, runner, self._inbox, self._hooks, shared).dispatch
        self._supervisor = supervisor = Supervisor(run)
        if self._is_stopping:
            supervisor.stop()
        supervisor.start()
        try:
            await runner.work(run.schedule, dispatch)
        finally:
            supervisor.disconnect()
            await runner.blocking(supervisor.join)
        if supervisor.error is not None:
            raise supervisor.error
