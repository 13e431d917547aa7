"""Counts what a worker has done. It is cheap enough to be always on, and `monitoring` publishes it."""

import threading
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import product

from strata_events.receiving.handlers import Handler
from strata_events.receiving.outcomes import Verdict

BOUNDS = (0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0, 300.0)
"""The upper bounds of the histogram's buckets, in seconds. One more bucket has no bound."""

_COUNTED = [each for each in Verdict if each not in (Verdict.AT_ONCE, Verdict.PAUSED)]


class Tally:
    """A worker's counters. They are labelled by the handler's type, so a sender cannot add labels."""

    def __init__(self) -> None:
        self.outcomes: Counter[tuple[str, str]] = Counter()
        self.buckets: defaultdict[str, list[int]] = defaultdict(lambda: [0] * (len(BOUNDS) + 1))
        self.seconds: defaultdict[str, float] = defaultdict(float)
        self._lock = threading.Lock()

    def start(self, handlers: Iterable[Handler]) -> None:
        """Give each counter a zero, because Prometheus sees no increase in one that first appears as 1."""
        for handler, verdict in product([*handlers, None], _COUNTED):
            self.add_outcome(handler, verdict, 0)

    def add_outcome(self, handler: Handler | None, verdict: str, messages: int = 1) -> None:
        with self._lock:
            self.outcomes[handler.type_name if handler else "other", verdict] += messages

    def add_duration(self, handler: Handler | None, seconds: float) -> None:
        named = handler.type_name if handler else "other"
        with self._lock:
            self.buckets[named][bisect_left(BOUNDS, seconds)] += 1
            self.seconds[named] += seconds
