"""Where handlers run. A runner takes jobs from the schedule until it is closed.

The dispatcher is written once, as coroutines. Under an `InlineRunner` none of them suspends, so there is no
event loop, and handlers run in the thread that called `run`.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from contextvars import Context, copy_context
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, TypeAlias, TypeVar

from strata_events.errors import HandlerError, TimeLimitError
from strata_events.receiving.delivery import Job
from strata_events.receiving.schedule import Schedule
from strata_events.receiving.threads import Threads

_T = TypeVar("_T")
_Dispatch: TypeAlias = Callable[[Job], Awaitable[None]]

_SECONDS_TO_UNWIND = 1.0
"""How long a call has, after its time limit, to roll back or to finish its commit."""
_LONGEST_WAIT = 1.0
"""Python runs a signal's handler only when the main thread wakes, and not every signal wakes it."""


def run_inline(work: Awaitable[_T]) -> _T:
    """Run a coroutine that never suspends."""
    try:
        work.__await__().send(None)
    except StopIteration as stop:
        return stop.value  # type: ignore[no-any-return]
    raise RuntimeError("Only an `async def` handler can wait for an event loop.")


def exited(request: BaseException) -> HandlerError:
    code = getattr(request, "code", None)
    error = HandlerError(f"The handler called sys.exit({code!r}). To end a worker, call its `stop`.")
    error.__cause__ = request
    return error


class InlineRunner:
    def __init__(self) -> None:
        self._wakeups: SimpleQueue[None] = SimpleQueue()

    def wake(self) -> None:
        if self._wakeups.empty():
            self._wakeups.put(None)

    async def work(self, schedule: Schedule, dispatch: _Dispatch) -> None:
        while not schedule.is_closed:
            if job := schedule.take():
                await dispatch(job)
                schedule.finish(job)
            else:
                with suppress(Empty):
                    self._wakeups.get(timeout=schedule.seconds_to_wait(_LONGEST_WAIT))

    def call(self, job: Job, work: Awaitable[_T]) -> Awaitable[_T]:
        return work

    async def blocking(self, function: Callable[[], object]) -> None:
        function()


class LoopRunner:
    """Async handlers share the event loop, and plain ones have a thread each. The loop times both."""

    def __init__(self) -> None:
        self._loop, self._woken, self._threads = asyncio.get_running_loop(), asyncio.Event(), Threads()
        self._slots: set[asyncio.Task[None]] = set()
        self._error: BaseException | None = None

    def wake(self) -> None:
        with suppress(RuntimeError):  # The loop may have ended.
            self._loop.call_soon_threadsafe(self._woken.set)

    async def work(self, schedule: Schedule, dispatch: _Dispatch) -> None:
        try:
            while not schedule.is_closed:
                self._woken.clear()
                if self._error is not None:
                    raise self._error
                while job := schedule.take():
                    self._slots.add(slot := asyncio.create_task(self._fill_slot(job, schedule, dispatch)))
                    slot.add_done_callback(self._on_freed)
                timer = self._loop.call_later(schedule.seconds_to_wait(_LONGEST_WAIT), self._woken.set)
                await self._woken.wait()
                timer.cancel()
        finally:
            schedule.is_stopping = True
            for job in list(schedule.running):
                job.give_up()
            for slot in self._slots:
                slot.cancel()
            self._threads.close()
            if self._slots:
                await asyncio.wait(self._slots, timeout=_SECONDS_TO_UNWIND)

    async def call(self, job: Job, work: Awaitable[_T]) -> _T:
        """Raises `TimeLimitError` at the handler's limit, whether or not the work can be stopped."""
        if not (handler := job.handler) or not handler.needs_loop:
            return await work
        name, is_async, limit = handler.name, handler.is_async, handler.timeout
        call: asyncio.Future[_T]
        if is_async:
            # In a task of its own, its context variables and its cancellations reach no other message.
            call = asyncio.create_task(_without_exit(work))
        else:
            call = self._threads.submit(partial(copy_context().run, run_inline, work))
        try:
            if limit and not await _ends_within(call, limit):
                job.give_up()
                if is_async:
                    call.cancel()
                if not await _ends_within(call, _SECONDS_TO_UNWIND):
                    job.overdue = call
                if job.overdue or call.cancelled() or call.exception():
                    raise TimeLimitError(f"{name} took longer than its {limit:g} seconds.")
            return await call
        except asyncio.CancelledError as error:
            call.cancel()
            if (slot := asyncio.current_task()) and slot.cancelling():
                raise
            raise HandlerError(f"{name} awaited something that was cancelled.") from error

    async def blocking(self, function: Callable[[], object]) -> None:
        await self._threads.submit(function)

    async def _fill_slot(self, first: Job, schedule: Schedule, dispatch: _Dispatch) -> None:
        job: Job | None = first
        while job:
            if _is_for_a_thread(job):
                job = await self._threads.submit(
                    partial(_work_in_thread, job, schedule, dispatch, copy_context())
                )
                continue
            await dispatch(job)
            if job.overdue:
                await asyncio.gather(job.overdue, return_exceptions=True)
            schedule.finish(job)
            job = schedule.take()

    def _on_freed(self, slot: asyncio.Task[None]) -> None:
        self._slots.discard(slot)
        if not slot.cancelled() and slot.exception() is not None:
            self._error = slot.exception()
        self._woken.set()


Runner: TypeAlias = InlineRunner | LoopRunner


def _is_for_a_thread(job: Job) -> bool:
    return job.handler is not None and not job.handler.needs_loop


def _work_in_thread(job: Job | None, schedule: Schedule, dispatch: _Dispatch, context: Context) -> Job | None:
    """Go from job to job with no trip to the event loop. Returns a job that needs the loop, if one comes."""
    while job and _is_for_a_thread(job):
        context.copy().run(run_inline, dispatch(job))
        schedule.finish(job)
        job = schedule.take()
    return job


async def _ends_within(call: asyncio.Future[Any], seconds: float) -> bool:
    await asyncio.wait([call], timeout=seconds)
    return call.done()


async def _without_exit(work: Awaitable[_T]) -> _T:
    """In a task, `sys.exit` would end the whole event loop."""
    try:
        return await work
    except SystemExit as request:
        raise exited(request) from request
