"""A runner starts each job as soon as it may, keeps time limits, and leaves nothing behind."""

import asyncio
import threading
from contextlib import suppress

import pytest

from strata_events import TimeLimitError
from strata_events.flow import Handling
from strata_events.receiving.delivery import Delivery, Job
from strata_events.receiving.handlers import Handler
from strata_events.receiving.prefetch import Prefetch
from strata_events.receiving.runners import InlineRunner, LoopRunner, run_inline
from strata_events.receiving.schedule import Schedule
from strata_events.receiving.threads import Threads
from tests.support.shop import Order
from tests.support.waiting import eventually


def plain(order: Order): ...
async def asynchronous(order: Order): ...


@pytest.fixture(autouse=True)
def no_polling(monkeypatch):
    """A runner that is not woken now sleeps until the test's own time limit."""
    monkeypatch.setattr("strata_events.receiving.runners._LONGEST_WAIT", 3600)


def run(work):
    return asyncio.run(asyncio.wait_for(work, 20))


def deliveries(count, function=asynchronous, **options):
    handler = Handler(function, **options)
    return [Delivery(tag, None, handler, None) for tag in range(count)]


def schedule_for(runner, waiting, slots=1, rate=None):
    schedule = Schedule(slots, rate, Prefetch(None, slots, takes_batches=False), runner.wake)
    schedule.waiting += waiting
    return schedule


def close(schedule):
    schedule.is_closed = True
    schedule.wake()


@pytest.mark.parametrize("function", [plain, asynchronous])
def test_a_job_that_waits_for_the_rate_starts_on_time_once_its_slot_is_free(function):
    async def work():
        async def dispatch(job):
            started.append(job.deliveries[0].tag)
            if len(started) == 3:
                close(schedule)

        schedule = schedule_for(runner := LoopRunner(), deliveries(3, function), rate=50)
        await runner.work(schedule, dispatch)

    started = []
    run(work())
    assert started == [0, 1, 2]


def test_an_error_in_a_slot_ends_the_runner_at_once():
    async def dispatch(job):
        raise LookupError

    async def work():
        await (runner := LoopRunner()).work(schedule_for(runner, deliveries(1)), dispatch)

    with pytest.raises(LookupError):
        run(work())


@pytest.mark.parametrize("kind", [InlineRunner, LoopRunner])
def test_an_idle_runner_sleeps_until_another_thread_wakes_it(kind):
    async def work():
        async def dispatch(job):
            close(schedule)

        def seconds_to_wait(longest):
            sleeps.append(longest)
            threading.Timer(
                0.01, schedule.add if len(sleeps) == 2 else lambda _: runner.wake(), [late]
            ).start()
            return 20

        schedule = schedule_for(runner := kind(), [])
        schedule.seconds_to_wait = seconds_to_wait
        await runner.work(schedule, dispatch)
        await asyncio.sleep(0.001)  # The test's time limit cannot interrupt a runner that has no loop.

    sleeps, late = [], deliveries(1)
    run(work())
    assert 2 <= len(sleeps) <= 4


def test_a_runner_that_ends_gives_up_its_jobs_and_lets_them_unwind_but_starts_no_more():
    async def work():
        async def dispatch(job):
            job.handling, job.abort = Handling(None), lambda: steps.append("aborted")
            close(schedule)
            with suppress(asyncio.CancelledError):
                await asyncio.Event().wait()
            await asyncio.sleep(0)
            steps.append("over" if job.handling.is_over else "not over")

        schedule = schedule_for(runner := LoopRunner(), deliveries(2))
        await runner.work(schedule, dispatch)
        steps.append(f"{len(schedule.waiting)} waiting")

    steps = []
    run(work())
    assert steps == ["aborted", "over", "1 waiting"]


def test_a_runner_ends_its_threads_and_can_be_woken_after_its_loop_has_ended():
    async def work():
        runner = LoopRunner()
        await runner.blocking(lambda: threads.append(threading.current_thread()))
        close(schedule := schedule_for(runner, []))
        await runner.work(schedule, None)
        await runner.blocking(lambda: threads.append(threading.current_thread()))
        return runner

    threads = []
    run(work()).wake()
    eventually(lambda: not any(each.is_alive() for each in threads), 20)


def test_a_thread_is_used_again_and_a_call_that_was_given_up_ends_quietly(caplog):
    async def work():
        threads, release = Threads(), threading.Event()
        first = await threads.submit(threading.current_thread)
        assert await threads.submit(threading.current_thread) is first
        threads.submit(release.wait).cancel()
        threads.close()
        release.set()
        await asyncio.to_thread(first.join, 20)

    run(work())
    assert caplog.records == []


async def call(job, work):
    close(schedule := schedule_for(runner := LoopRunner(), []))
    try:
        return await runner.call(job, work)
    finally:
        await runner.work(schedule, None)  # This ends its threads.


@pytest.mark.parametrize("function", [plain, asynchronous])
def test_a_commit_that_ends_just_after_the_time_limit_still_counts(function, monkeypatch):
    async def commit():
        if function is plain:
            given_up.wait(20)
        else:
            with suppress(asyncio.CancelledError):
                await asyncio.Event().wait()
        return "committed"

    monkeypatch.setattr("strata_events.receiving.runners._SECONDS_TO_UNWIND", 20)
    job, given_up = Job(deliveries(1, function, timeout=0.01), 0), threading.Event()
    job.abort = given_up.set
    assert run(call(job, commit())) == "committed"
    assert (given_up.is_set(), job.overdue) == (True, None)


def test_a_task_is_cancelled_at_its_time_limit_and_frees_its_slot():
    job = Job(deliveries(1, timeout=0.01), 0)
    with pytest.raises(TimeLimitError, match=r"asynchronous took longer than its 0\.01 seconds"):
        run(call(job, asyncio.Event().wait()))
    assert job.overdue is None


def test_cancelling_a_slot_cancels_its_call_and_is_no_fault_of_the_handlers():
    async def work():
        async def handle():
            begun.set_result(asyncio.current_task())
            await asyncio.Event().wait()

        begun = asyncio.Future()
        slot = asyncio.create_task(call(Job(deliveries(1, timeout=60), 0), handle()))
        tasks = [slot, await begun]
        slot.cancel()
        await asyncio.wait(tasks)
        return [each.cancelled() for each in tasks]

    assert run(work()) == [True, True]


def test_waiting_with_no_event_loop_is_an_error():
    with pytest.raises(RuntimeError, match="async def"):
        run_inline(asyncio.sleep(0))
