"""How many messages a worker fetches ahead, and how many of them make a batch."""

import pytest

from strata_events.receiving.prefetch import Prefetch


@pytest.mark.parametrize(
    ("fixed", "concurrency", "takes_batches", "size", "largest_batch"),
    [
        (None, 1, False, 1, 1),
        (None, 6, False, 6, 3),
        (None, 1, True, 32, 16),
        (None, 10_000, True, 65_535, 1000),
        (10, 2, True, 10, 5),
        (5000, 1, True, 5000, 2500),
    ],
)
def test_it_starts_small_and_a_batch_takes_half(fixed, concurrency, takes_batches, size, largest_batch):
    prefetch = Prefetch(fixed, concurrency, takes_batches=takes_batches)
    assert (prefetch.size, prefetch.largest_batch, prefetch.wanted()) == (size, largest_batch, None)


@pytest.mark.parametrize(
    ("concurrency", "takes_batches", "sizes"),
    [(1, False, [8, 64, 512, 1000]), (1, True, [256, 2000]), (500, False, [2000]), (3000, True, [])],
)
def test_it_grows_in_steps_up_to_a_limit(concurrency, takes_batches, sizes):
    prefetch, steps = Prefetch(None, concurrency, takes_batches=takes_batches), []
    prefetch.record(1_000_000, 1)
    while (wanted := prefetch.wanted()) and len(steps) < 10:
        steps.append(wanted)
        prefetch.size = wanted
    assert steps == sizes


@pytest.mark.parametrize(("a_second", "wanted"), [(100, 50), (102, None), (398, None), (400, 200)])
def test_it_changes_only_for_a_pace_that_has_halved_or_doubled(a_second, wanted):
    prefetch = Prefetch(None, 1, takes_batches=False)
    prefetch.size = 100
    prefetch.record(a_second, 1)
    assert prefetch.wanted() == wanted


def test_a_worker_that_takes_batches_fetches_for_ten_seconds():
    prefetch = Prefetch(None, 1, takes_batches=True)
    prefetch.record(20, 1)
    assert prefetch.wanted() == 200


def test_recent_calls_count_for_more_than_earlier_ones():
    prefetch = Prefetch(None, 1, takes_batches=False)
    prefetch.size = 1000
    prefetch.record(400, 2)
    assert prefetch.wanted() == 100
    prefetch.record(0, 1)
    assert prefetch.wanted() == 50


@pytest.mark.parametrize("seconds", [1e-6, 1e6])
def test_a_fixed_prefetch_stays_whatever_the_pace(seconds):
    prefetch = Prefetch(10, 1, takes_batches=False)
    prefetch.record(1, seconds)
    assert prefetch.wanted() is None
