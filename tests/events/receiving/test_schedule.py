"""Which message starts when, on a clock that only the test moves."""

from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from strata_events.receiving.delivery import STUCK_SECONDS, Delivery
from strata_events.receiving.handlers import Handler
from strata_events.receiving.prefetch import Prefetch
from strata_events.receiving.schedule import LONGEST_PAUSE, Schedule
from tests.support.shop import Order


def one(order: Order): ...
def many(batch: list[Order]): ...


ONE, MANY = Handler(one), Handler(many, takes_batch=True)


class Simulation:
    def __init__(self, handlers, concurrency=1, rate=None):
        self.now = 0.0
        prefetch = Prefetch(100, concurrency, takes_batches=True)
        self.schedule = Schedule(concurrency, rate, prefetch, lambda: None, lambda: self.now)
        self.schedule.reset(self)
        self.deliveries = [Delivery(tag, None, handler, self) for tag, handler in enumerate(handlers)]
        self.schedule.add(self.deliveries)

    def take(self):
        job = self.schedule.take()
        return job and [each.tag for each in job.deliveries]

    def run(self, durations):
        """Plays a runner. Gives the start, the end and the first tag of each job."""
        schedule, ends, calls = self.schedule, {}, []
        while schedule.waiting or ends:
            while job := schedule.take():
                ends[job] = self.now + durations[job.deliveries[0].tag]
                calls.append((self.now, ends[job], job.deliveries[0].tag))
            self.now = min([self.now + schedule.seconds_to_wait(1e6) + 1e-9, *ends.values()])
            for job in [job for job, end in ends.items() if end <= self.now]:
                del ends[job]
                schedule.finish(job)
        return calls


@given(
    st.lists(st.floats(0.001, 5), min_size=1, max_size=40), st.integers(1, 6), st.none() | st.floats(0.1, 500)
)
def test_messages_start_in_order_within_the_limits_and_as_soon_as_those_allow(durations, concurrency, rate):
    calls = Simulation([ONE] * len(durations), concurrency, rate).run(durations)
    assert [tag for _, _, tag in calls] == list(range(len(durations)))
    for (before, _, _), (start, _, tag) in pairwise(calls):
        ends = sorted((end for _, end, _ in calls[:tag]), reverse=True)
        slot_frees_at = ends[concurrency - 1] if tag >= concurrency else 0
        assert abs(start - max(slot_frees_at, before + (1 / rate if rate else 0))) < 1e-6


def test_a_rate_saves_nothing_up_while_the_worker_is_idle():
    simulation = Simulation([ONE] * 3, concurrency=3, rate=20)
    simulation.now = 3600
    assert [simulation.take(), simulation.take()] == [[0], None]


def test_a_message_with_no_handler_uses_none_of_the_rate():
    simulation = Simulation([None, None, ONE, ONE], concurrency=4, rate=1)
    assert [simulation.take() for _ in range(4)] == [[0], [1], [2], None]


def test_a_batch_takes_its_own_kind_and_leaves_the_others_in_order():
    simulation = Simulation([MANY, ONE, MANY, ONE, MANY], concurrency=3)
    assert [simulation.take() for _ in range(3)] == [[0, 2, 4], [1], [3]]


def test_pauses_grow_to_a_limit_and_end_with_one_success():
    simulation, waits = Simulation([ONE]), []
    schedule = simulation.schedule
    for _ in range(12):
        job = schedule.take()
        schedule.pause(job, OSError())
        schedule.put_first(job.deliveries)
        schedule.finish(job)
        waits.append(schedule.seconds_to_wait(1e6))
        simulation.now += waits[-1] + 1e-9
    assert waits[0] == 0
    assert 0 < waits[1] < waits[4] < LONGEST_PAUSE / 2 <= waits[-1] <= LONGEST_PAUSE
    simulation.now -= 1
    assert simulation.take() is None
    schedule.resume()
    assert simulation.take() == [0]


def test_jobs_that_meet_one_outage_together_make_one_pause():
    simulation = Simulation([ONE] * 3, concurrency=3)
    jobs = [simulation.schedule.take() for _ in range(3)]
    simulation.now = 1
    assert [simulation.schedule.pause(job, OSError()) for job in jobs] == [True, False, False]


def test_nothing_starts_beside_a_suspect_unless_it_hangs():
    simulation = Simulation([MANY] * 3, concurrency=2)
    simulation.deliveries[0].isolation = 5
    assert [simulation.take(), simulation.take()] == [[0], None]
    simulation.now = 5
    assert simulation.take() == [1, 2]


def test_what_an_earlier_connection_delivered_is_not_started_again():
    simulation = Simulation([ONE] * 2)
    job = simulation.schedule.take()
    simulation.schedule.reset(object())
    simulation.schedule.put_first(job.deliveries)
    simulation.schedule.finish(job)
    assert simulation.take() is None


def test_a_worker_is_stuck_only_when_every_slot_is():
    simulation = Simulation([ONE] * 2, concurrency=2)
    simulation.take()
    simulation.now = STUCK_SECONDS + 1
    assert not simulation.schedule.stuck_jobs()
    simulation.take()
    assert not simulation.schedule.stuck_jobs()
    simulation.now *= 2
    assert len(simulation.schedule.stuck_jobs()) == 2


def test_an_outage_lasts_while_its_only_message_is_being_tried_again():
    schedule, outage = Simulation([ONE]).schedule, OSError()
    job = schedule.take()
    schedule.pause(job, outage)
    schedule.put_first(job.deliveries)
    schedule.finish(job)
    assert schedule.take()
    assert schedule.outage is outage


@pytest.mark.parametrize("change", ["add", "put_first", "add_receipts", "end_isolation"])
def test_whatever_may_let_a_job_start_wakes_the_runner(change):
    simulation, wakes = Simulation([ONE]), []
    simulation.schedule.wake = lambda: wakes.append(change)
    getattr(simulation.schedule, change)(*[] if change == "end_isolation" else [simulation.deliveries])
    assert wakes == [change]


def test_a_runner_sleeps_until_the_next_start_but_no_longer_than_it_wants_to():
    simulation = Simulation([ONE] * 2, concurrency=2, rate=0.25)
    assert simulation.schedule.seconds_to_wait(60) == 0
    simulation.take()
    simulation.now = 1
    assert [simulation.schedule.seconds_to_wait(longest) for longest in (60, 2)] == [3, 2]


@pytest.mark.parametrize(("messages", "slots", "is_stopping"), [(1, 2, False), (2, 1, False), (2, 2, True)])
def test_a_runner_that_can_start_nothing_sleeps_and_does_not_spin(messages, slots, is_stopping):
    simulation = Simulation([ONE] * messages, slots)
    simulation.take()
    simulation.schedule.is_stopping = is_stopping
    assert (simulation.take(), simulation.schedule.seconds_to_wait(60)) == (None, 60)


def test_receipts_go_first_and_together_by_handler_even_in_a_pause_or_a_stop():
    simulation = Simulation([ONE, MANY, ONE, ONE], concurrency=4)
    schedule, job = simulation.schedule, simulation.schedule.take()
    schedule.pause(job, OSError(), at_least=60)
    schedule.is_stopping = True
    schedule.add_receipts(simulation.deliveries[:3])
    assert [simulation.take() for _ in range(3)] == [[0, 2], [1], None]


def test_the_receipts_of_an_earlier_connection_are_dropped():
    simulation = Simulation([ONE] * 2)
    simulation.schedule.add_receipts(simulation.deliveries[:1])
    simulation.schedule.reset(object())
    simulation.schedule.add_receipts(simulation.deliveries[1:])
    assert simulation.take() is None


def test_a_new_connection_does_not_wait_for_the_suspect_of_the_one_before():
    simulation = Simulation([ONE])
    simulation.deliveries[0].isolation = 300
    simulation.take()
    simulation.schedule.reset(object())
    assert not simulation.schedule.is_isolating


def test_a_batch_leaves_out_a_message_that_is_to_be_alone():
    simulation = Simulation([MANY] * 3, concurrency=2)
    simulation.deliveries[1].isolation = 5
    assert [simulation.take(), simulation.take()] == [[0, 2], [1]]


def test_a_pause_lasts_at_least_as_long_as_the_handler_asked():
    schedule = Simulation([ONE] * 2, concurrency=2).schedule
    schedule.pause(schedule.take(), OSError(), at_least=90)
    assert schedule.seconds_to_wait(1e6) == 90


def test_an_outage_is_reported_only_while_there_is_a_message_to_try_again():
    schedule, outage = Simulation([ONE] * 2).schedule, OSError()
    schedule.pause(job := schedule.take(), outage)
    schedule.finish(job)
    assert schedule.outage is outage
    schedule.take_waiting()
    assert schedule.outage is None


@pytest.mark.parametrize(("timeout", "hangs_after"), [(None, 300), (20, 25), (600, 605)])
def test_a_call_is_taken_to_hang_after_five_minutes_or_soon_after_its_own_limit(timeout, hangs_after):
    simulation = Simulation([Handler(one, timeout=timeout)])
    simulation.now = 1000
    simulation.take()
    simulation.now += hangs_after
    assert not simulation.schedule.stuck_jobs()
    simulation.now += 0.1
    assert simulation.schedule.stuck_jobs()


@pytest.mark.parametrize(("rate", "wanted"), [(None, 16), (10, 5)])
def test_the_prefetch_learns_the_pace_of_the_calls_or_of_the_rate_and_not_of_receipts(rate, wanted):
    simulation = Simulation([ONE], concurrency=2, rate=rate)
    schedule, simulation.now = simulation.schedule, 1000
    schedule.prefetch = Prefetch(None, 2, takes_batches=False)
    schedule.prefetch.size = 100
    schedule.add_receipts(simulation.deliveries)
    for seconds in (60, 1 / 16):
        job = schedule.take()
        simulation.now += seconds
        schedule.finish(job)
    assert schedule.prefetch.wanted() == wanted
