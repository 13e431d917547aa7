"""What the worker tells operators: JSON logs, Prometheus metrics, and whether it is ready."""

import sys
import time
from collections import defaultdict

import structlog
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

from strata_events.envelope import ID_HEADERS
from strata_stats.arrivals import Accepted, Arrival, Fate, Receipt, Rejected

# A line for each message would cost more than storing it, and log collectors split much longer ones.
_MESSAGES_PER_LINE = 50
_STALLED_SECONDS = 120


class Monitor:
    def __init__(self) -> None:
        self.problem: str | None = "The worker is starting."
        self._last_beat = time.monotonic()
        self.log = structlog.wrap_logger(
            structlog.WriteLogger(sys.stderr),
            processors=[
                structlog.processors.add_log_level,
                structlog.processors.TimeStamper("iso"),
                structlog.processors.JSONRenderer(),
            ],
        )
        self.registry = registry = CollectorRegistry()
        self._messages = Counter(
            "strata_messages", "Messages by what became of them.", ["fate"], registry=registry
        )
        self._batch = Histogram(
            "strata_batch_seconds", "Time to check and commit a batch.", registry=registry
        )
        self._lag = Gauge("strata_lag_seconds", "The last event's age when it arrived.", registry=registry)
        for fate in Fate:
            self._messages.labels(fate)

    @property
    def alive(self) -> bool:
        """A worker that waits for the broker or the database is alive. One that hangs is not."""
        return time.monotonic() - self._last_beat < _STALLED_SECONDS

    def beat(self) -> None:
        self._last_beat = time.monotonic()

    def waiting(self, problem: Exception) -> None:
        self.problem = str(problem)
        self.log.warning("waiting", reason=self.problem)

    def committed(self, receipts: list[Receipt], seconds: float) -> None:
        self.problem = None
        self._batch.observe(seconds)
        by_fate: defaultdict[Fate, list[Arrival]] = defaultdict(list)
        for fate, arrival in receipts:
            by_fate[fate].append(arrival)
        for fate, arrivals in by_fate.items():
            self._messages.labels(fate).inc(len(arrivals))
            described = [_describe(arrival) for arrival in arrivals]
            write = self.log.warning if fate is Fate.DEAD else self.log.info
            for start in range(0, len(described), _MESSAGES_PER_LINE):
                write(fate.value, messages=described[start : start + _MESSAGES_PER_LINE])
        last = by_fate[Fate.STORED][-1] if by_fate[Fate.STORED] else None
        if isinstance(last, Accepted) and last.message.event.completed_at:
            self._lag.set((last.received_at - last.message.event.completed_at).total_seconds())


def _describe(arrival: Arrival) -> dict[str, str | None]:
    if isinstance(arrival, Rejected):
        ids = {name: value and value[:255] for name in ID_HEADERS if (value := arrival.envelope.id_in(name))}
        return {**ids, "reason": arrival.reason}
    _, _, message_id, correlation_id, causation_id = arrival.message
    return {"message_id": message_id, "correlation_id": correlation_id, "causation_id": causation_id}
