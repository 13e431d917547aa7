"""From the queue to the store: receive a batch, commit it, and only then acknowledge it.

A crash between the last two steps brings the batch back, and the store knows it for a duplicate.
"""

import time
from collections.abc import Callable
from itertools import count

from strata_events.amqp.dsn import Dsn
from strata_events.amqp.receiver import Receiver
from strata_events.backoff import backoff
from strata_events.envelope import Envelope
from strata_events.errors import BrokerError, BrokerRefusedError
from strata_events.signing import Signer
from strata_stats import times
from strata_stats.arrivals import examine
from strata_stats.errors import StoreUnavailableError
from strata_stats.monitoring import Monitor
from strata_stats.store import ledger
from strata_stats.store.database import Database

_POLL_SECONDS = 0.2
_IDLE_POLLS_PER_RENEWAL = 50
_LONGEST_WAIT = 10.0


class Worker:
    def __init__(self, dsn: Dsn, database: Database, signer: Signer | None, monitor: Monitor) -> None:
        self._dsn, self._database, self._signer, self._monitor = dsn, database, signer, monitor
        self._stopping = False
        self._failures = 0

    def stop(self) -> None:
        """Finish the batch in hand, then return from `run`. Safe in a signal handler."""
        self._stopping = True

    def run(self, *, until_empty: bool = False) -> None:
        """Outlasts any outage, unless `until_empty`. Raises if a setting is wrong, such as a password."""
        while not self._stopping:
            try:
                self._database.migrate()
                with Receiver(self._dsn) as receiver:
                    self._monitor.log.info("consuming", broker=self._dsn.address, exchange=self._dsn.exchange)
                    self._consume(receiver, until_empty)
            except (BrokerError, StoreUnavailableError) as error:
                if until_empty or isinstance(error, BrokerRefusedError):
                    raise
                self._failures += 1
                self._wait(error, self._failures, meanwhile=lambda: None)

    def _consume(self, receiver: Receiver, until_empty: bool) -> None:
        idle_polls = 0
        while not self._stopping:
            self._monitor.problem = None
            self._monitor.beat()
            batch = receiver.receive(_POLL_SECONDS)
            if batch and self._commit(batch, receiver):
                receiver.ack()
            self._failures = 0
            idle_polls = 0 if batch else idle_polls + 1
            if idle_polls and until_empty and receiver.is_drained():
                self.stop()
            elif idle_polls and idle_polls % _IDLE_POLLS_PER_RENEWAL == 0:
                receiver.renew()

    def _commit(self, batch: list[Envelope], receiver: Receiver) -> bool:
        """While the database is away the batch is held, not requeued: redeliveries count against it."""
        started, now = time.perf_counter(), times.now()
        arrivals = [arrival for envelope in batch if (arrival := examine(envelope, now, self._signer))]
        for failures in count(1):
            try:
                receipts = ledger.commit(self._database, arrivals)
            except StoreUnavailableError as error:
                self._wait(error, failures, meanwhile=receiver.keep_alive)
                if self._stopping:
                    return False
            else:
                self._monitor.committed(receipts, time.perf_counter() - started)
                break
        return True

    def _wait(self, problem: Exception, failures: int, meanwhile: Callable[[], None]) -> None:
        self._monitor.waiting(problem)
        until = time.monotonic() + backoff(failures, longest=_LONGEST_WAIT)
        while time.monotonic() < until and not self._stopping:
            self._monitor.beat()
            meanwhile()
            time.sleep(_POLL_SECONDS)
