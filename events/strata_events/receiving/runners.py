"""Where a worker's code runs. It is written once, as coroutines, and a runner says what `await` does.

Under an `InlineRunner` nothing ever suspends, so there is no event loop, and handlers run in the thread
that called `run`. Under a `LoopRunner`, whatever would block the loop goes to a thread.
"""

import asyncio
import queue
import threading
import time
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from typing import Any, TypeAlias, TypeVar

from strata_events.envelope import Envelope
from strata_events.errors import HandlerError
from strata_events.receiving.handlers import Handler
from strata_events.sender import Sender
from strata_events.transport import Answers

_T = TypeVar("_T")


def run_inline(work: Awaitable[_T]) -> _T:
    """Run a coroutine that never suspends."""
    try:
        work.__await__().send(None)
    except StopIteration as stop:
        return stop.value  # type: ignore[no-any-return]
    raise RuntimeError("Only an `async def` handler can wait for an event loop.")


def exited(request: SystemExit) -> HandlerError:
    error = HandlerError(f"The handler called sys.exit({request.code!r}). To end a worker, call its `stop`.")
    error.__cause__ = request
    return error


async def _without_exit(work: Awaitable[_T]) -> _T:
    """In a task, `sys.exit` would end the whole event loop."""
    try:
        return await work
    except SystemExit as request:
        raise exited(request) from request


class InlineRunner:
    busy = 0
    """How many tasks are at work beside the caller."""

    async def blocking(self, function: Callable[..., _T], *arguments: object) -> _T:
        return function(*arguments)

    def call(self, handler: Handler, work: Awaitable[_T]) -> Awaitable[_T]:
        return work

    async def send(self, sender: Sender, envelopes: Sequence[Envelope]) -> Answers:
        return sender.send(envelopes)

    async def start(self, work: Coroutine[Any, Any, None]) -> None:
        await work

    async def give_way(self) -> bool:
        """Let the consumer take a turn. Returns `False` if the caller must return for that to happen."""
        return False

    async def pause(self, seconds: float) -> None:
        time.sleep(seconds)

    def check(self) -> None:
        pass

    async def cancel(self, after: float) -> None:
        pass

    def close(self) -> None:
        pass


class LoopRunner:
    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[None]] = set()
        self._ended, self._threads = asyncio.Event(), _Threads()
        self._talker = ThreadPoolExecutor(1, "strata-events broker")
        self._errors: list[BaseException] = []

    @property
    def busy(self) -> int:
        return len(self._tasks)

    async def blocking(self, function: Callable[..., _T], *arguments: object) -> _T:
        """Talk to the broker, one call at a time. Each is made even if its caller is cancelled."""
        return await asyncio.shield(asyncio.wrap_future(self._talker.submit(function, *arguments)))

    async def call(self, handler: Handler, work: Awaitable[_T]) -> _T:
        """Run a handler's work on the loop if the handler is async, and else in a thread."""
        if handler.is_async:
            # In a task of its own, its context variables and its cancellations reach no other message.
            work = asyncio.create_task(_without_exit(work))
        else:
            work = self._threads.submit(partial(copy_context().run, run_inline, work))
        limit = asyncio.timeout(handler.timeout) if handler.timeout else None
        try:
            if not limit:
                return await work
            async with limit:
                return await work
        except TimeoutError as error:
            if not (limit and limit.expired()):
                raise
            raise HandlerError(f"{handler.name} took longer than its {handler.timeout:g} seconds.") from error
        except asyncio.CancelledError as error:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            raise HandlerError(f"{handler.name} awaited something that was cancelled.") from error

    async def send(self, sender: Sender, envelopes: Sequence[Envelope]) -> Answers:
        return await sender.send_async(envelopes)

    async def start(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._on_ended)

    async def give_way(self) -> bool:
        await asyncio.sleep(0)
        return True

    async def pause(self, seconds: float) -> None:
        """Wait, but only until a task ends."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._ended.wait()
        self._ended.clear()

    def check(self) -> None:
        """Raise what ended a task."""
        if self._errors:
            raise self._errors[0]

    async def cancel(self, after: float) -> None:
        """End the tasks, once they have had so many seconds to finish. A thread can only be given up."""
        try:
            if self._tasks and after:
                await asyncio.wait(self._tasks, timeout=after)
        finally:
            for task in self._tasks:
                task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        self._errors.clear()

    def close(self) -> None:
        self._threads.close()
        self._talker.shutdown(wait=False)

    def _on_ended(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        self._ended.set()
        if not task.cancelled() and (error := task.exception()):
            self._errors.append(error)


Runner: TypeAlias = InlineRunner | LoopRunner

_Job: TypeAlias = tuple[Callable[[], Any], asyncio.Future[Any]] | None


class _Threads:
    """Unlike a `ThreadPoolExecutor`'s, a thread that never returns holds up neither a job nor the exit."""

    def __init__(self) -> None:
        self._idle: list[queue.SimpleQueue[_Job]] = []
        self._is_closed = False

    def submit(self, function: Callable[[], _T]) -> asyncio.Future[_T]:
        future: asyncio.Future[_T] = asyncio.get_running_loop().create_future()
        if self._idle:
            jobs = self._idle.pop()
        else:
            jobs = queue.SimpleQueue()
            threading.Thread(target=self._run, args=[jobs], name="strata-events worker", daemon=True).start()
        jobs.put((function, future))
        return future

    def close(self) -> None:
        self._is_closed = True
        while self._idle:
            self._idle.pop().put(None)

    def _run(self, jobs: queue.SimpleQueue[_Job]) -> None:
        while job := jobs.get():
            function, future = job
            try:
                finish = partial(future.set_result, function())
            except BaseException as error:  # noqa: BLE001 - whoever awaits the job raises it again
                finish = partial(future.set_exception, error)
            self._idle.append(jobs)
            with suppress(RuntimeError):  # The loop has ended, if this thread was given up.
                future.get_loop().call_soon_threadsafe(_unless_cancelled, future, finish)
            if self._is_closed:
                return


def _unless_cancelled(future: asyncio.Future[Any], finish: Callable[[], None]) -> None:
    if not future.cancelled():
        finish()
