"""Delivering an outbox in the background.

The outbox is polled, because PostgreSQL's `pg_notify` makes the commits of a whole server take turns.
"""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import Self

from strata_events.amqp.dsn import Dsn
from strata_events.backoff import backoff
from strata_events.errors import BrokerError, EventsError
from strata_events.outbox import PAGE, Outbox
from strata_events.relay import Delivery, Relay
from strata_events.signing import Signer
from strata_events.storage.faults import first_line

_RETRIES_AT_ONCE = 100
"""The most refused rows that are tried again in a second, while the broker goes on refusing them.

The limit keeps them from holding up new messages, and from bloating the table with their updates.
"""
_IDLE_SECONDS = 30.0
"""The connection to the broker is closed once nothing has been sent for this long."""
_LEAST_SECONDS_AFTER_A_FAILURE = 0.25
"""`wake` cuts a back-off short. A busy program would otherwise call a server that is down at every commit."""
_REPEAT_WARNING_SECONDS = 60.0
_SLOW_SECONDS, _STUCK_SECONDS = 15.0, 300.0


class Publisher:
    """Delivers an outbox from a thread of its own, and tries again after growing waits if that fails.

    It looks for messages that are due every `interval` seconds, and at once when `wake` is called. Each time
    that it has delivered something or met a problem, it calls `on_delivery` in that thread. Use it in a
    `with` block, or call `start` and `stop`.
    """

    def __init__(
        self,
        outbox: Outbox,
        dsn: Dsn | str,
        signer: Signer | None = None,
        *,
        interval: float = 0.1,
        on_delivery: Callable[[Delivery], None] | None = None,
    ) -> None:
        self.outbox, self._relay = outbox, Relay(outbox, dsn, signer)
        self._interval, self._on_delivery = interval, on_delivery
        outbox.connections  # noqa: B018 - a bad database is reported here, and not in the thread
        self._woken, self._stopping, self._cancelled = (threading.Event() for _ in range(3))
        self._retry_at = self._prune_at = self._sent_at = 0.0
        self._warned: tuple[str, float] = ("", 0)
        self._round_began: float | None = None
        self._has_succeeded = False
        self._standing_refusal: str | None = None
        # A daemon thread never keeps a program from ending. What it has not delivered stays in the outbox.
        self._thread = threading.Thread(target=self._run, name="strata-events publisher", daemon=True)

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *error: object) -> None:
        self.stop()

    @property
    def is_live(self) -> bool:
        """Whether the publisher's thread runs and is not stuck. Waiting out an outage is not being stuck."""
        return self._thread.is_alive() and self._seconds_in_round() < _STUCK_SECONDS

    @property
    def is_ready(self) -> bool:
        """Whether the last round reached the database, and the broker too if there was anything to send."""
        return self._thread.is_alive() and self._has_succeeded and self._seconds_in_round() < _SLOW_SECONDS

    def check(self) -> None:
        """Raise now what would keep the publisher from its table, such as another service's claim."""
        self._relay.claim()

    def start(self) -> Self:
        self._thread.start()
        return self

    def wake(self) -> None:
        """Say that a message has been committed.

        Neither a refused message nor a wait that the server asked for is hurried by this.
        """
        if self._thread.ident is None:
            raise RuntimeError("This publisher was never started: call `start`, or use it in a `with` block.")
        self._woken.set()

    def stop(self, timeout: float = 5.0) -> None:
        """Spend up to `timeout` seconds on what is still due. No page is begun after this returns."""
        if timeout <= 0:
            self._cancelled.set()
        self._stopping.set()
        self._woken.set()
        if self._thread.is_alive() and self._thread is not threading.current_thread():
            self._thread.join(timeout)
        self._cancelled.set()

    def _run(self) -> None:
        failures = 0
        with closing(self._relay):
            while not self._cancelled.is_set():
                self._woken.clear()
                is_last = self._stopping.is_set()
                began = time.monotonic()
                has_more, error = self._run_round(is_last)
                failures = failures + 1 if error else 0
                if has_more:
                    continue
                asked = error.retry_after if isinstance(error, BrokerError) else 0
                if is_last or (asked and self._stopping.wait(asked)):
                    return
                if error:
                    self._stopping.wait(_LEAST_SECONDS_AFTER_A_FAILURE)
                self._woken.wait(self._seconds_to_wait(failures, began))

    def _seconds_to_wait(self, failures: int, round_began: float) -> float:
        if failures:
            return backoff(failures, longest=min(max(self._interval, 10), 60))
        interval = min(self._interval, 1) if self._standing_refusal else self._interval
        return round_began + interval - time.monotonic()

    def _run_round(self, is_last: bool) -> tuple[bool, Exception | None]:
        """Send what is due and report it. Returns whether more is due, and any error."""
        relay, has_more, failure = self._relay, False, None
        before, relay.refusal, self._round_began = relay.delivered, None, time.monotonic()
        try:
            has_more = self._send_due(is_last)
        except Exception as error:  # noqa: BLE001 - each database has errors of its own, and may come back
            is_ours = isinstance(error, EventsError)
            relay.refusal = str(error) if is_ours else f"The outbox cannot be used ({first_line(error)})."
            failure = error
        self._round_began, self._has_succeeded = None, not failure
        if not failure:
            self._standing_refusal = relay.refusal or self._standing_refusal
        if relay.delivered > before or relay.refusal:
            self._report(Delivery(relay.delivered - before, relay.refusal or self._standing_refusal))
        return has_more, failure

    def _send_due(self, is_last: bool) -> bool:
        """Send a page of new rows, and now and then one of refused rows. Returns whether more is due."""
        relay = self._relay
        page = relay.send_page(partial(Outbox.take_due, most=PAGE, refused_before=False))
        has_more, now = len(page) == PAGE, time.monotonic()
        if (is_last or now >= self._retry_at) and not self._cancelled.is_set():
            before = relay.delivered
            retried = relay.send_page(partial(Outbox.take_due, most=_RETRIES_AT_ONCE, refused_before=True))
            is_draining = len(retried) == _RETRIES_AT_ONCE and relay.delivered > before
            self._retry_at = now if is_draining else now + 1
            page, has_more = page or retried, has_more or is_draining
            with self.outbox.committed() as outbox:
                self._standing_refusal = outbox.standing_refusal()
        if is_last or now >= self._prune_at:
            relay.prune()
            self._prune_at = now + 1
        if page:
            self._sent_at = now
        elif now - self._sent_at > _IDLE_SECONDS:
            relay.disconnect()
            self._sent_at = now
        return has_more

    def _report(self, delivery: Delivery) -> None:
        log, now = logging.getLogger("strata_events"), time.monotonic()
        if self._on_delivery:
            try:
                self._on_delivery(delivery)
            except Exception:
                log.exception("on_delivery failed. The publisher goes on.")
        elif delivery.problem and (delivery.problem != self._warned[0] or now >= self._warned[1]):
            log.warning("Messages are waiting in the outbox. %s", delivery.problem)
            self._warned = delivery.problem, now + _REPEAT_WARNING_SECONDS

    def _seconds_in_round(self) -> float:
        began = self._round_began
        return 0 if began is None else time.monotonic() - began
