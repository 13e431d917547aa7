"""Delivering an outbox in the background."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import closing
from typing import Self

from strata_events.amqp.dsn import Dsn
from strata_events.backoff import backoff
from strata_events.outbox import Outbox
from strata_events.relay import Delivery, Relay
from strata_events.sender import Sender
from strata_events.signing import Signer

_IDLE_SECONDS = 30.0
"""The connection to the broker is closed once nothing has been delivered for this long."""


class Publisher:
    """Delivers an outbox from a thread of its own, and tries again after growing waits if that fails.

    It looks for new messages every `interval` seconds, and at once when `wake` is called or PostgreSQL tells
    of a commit. After each pass that delivered something or met a problem, it calls `on_delivery` in that
    thread. Use it in a `with` block, or call `start` and `stop`.
    """

    def __init__(
        self,
        outbox: Outbox,
        dsn: Dsn | str,
        signer: Signer | None = None,
        *,
        interval: float = 1.0,
        on_delivery: Callable[[Delivery], None] | None = None,
    ) -> None:
        self._outbox, self._sender = outbox, Sender(dsn, signer)
        self._interval, self._on_delivery = interval, on_delivery
        self._connections = outbox.connections  # A mistake in them is raised here, and not in the thread.
        self._longest_wait = min(max(interval, 10), 60)
        self._nudged, self._stopping, self._cancelled = (threading.Event() for _ in range(3))
        self._is_woken = False
        # As a daemon it never keeps a program from ending. What it has not delivered stays in the outbox.
        self._thread = threading.Thread(target=self._run, name="strata-events publisher", daemon=True)

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *error: object) -> None:
        self.stop()

    def start(self) -> Self:
        self._thread.start()
        return self

    def wake(self) -> None:
        """Say that a message has been committed. This does not shorten a wait that the server asked for."""
        if self._thread.ident is None:
            raise RuntimeError("This publisher was never started: call `start`, or use it in a `with` block.")
        self._is_woken = True
        self._nudged.set()

    def stop(self, timeout: float = 5.0) -> None:
        """Spend up to `timeout` seconds on what is still waiting. No page is begun after this returns."""
        if timeout <= 0:
            self._cancelled.set()
        self._stopping.set()
        self._nudged.set()
        if self._thread.is_alive() and self._thread is not threading.current_thread():
            self._thread.join(timeout)
        self._cancelled.set()

    def _run(self) -> None:
        watching = self._nudged.set, self._cancelled
        threading.Thread(
            target=self._connections.watch, args=watching, name="strata-events watch", daemon=True
        ).start()
        with self._sender, closing(self._connections):
            self._keep_delivering()

    def _keep_delivering(self) -> None:
        """While the whole outbox waits for its next try, a broker that answers is still sent what is new."""
        failures, problem, was_answered = 0, None, True
        retry_at = delivered_at = 0.0
        while not self._cancelled.is_set():
            self._nudged.clear()
            is_last = self._stopping.is_set()
            is_whole = self._is_woken or is_last or time.monotonic() >= retry_at
            if is_whole or was_answered:
                self._is_woken &= not is_whole
                relay = Relay(self._outbox, self._sender)
                delivery = self._deliver(relay, None if is_whole else problem, untried_only=not is_whole)
                if is_last or (relay.retry_after and self._stopping.wait(relay.retry_after)):
                    return
                was_answered, now = relay.was_answered, time.monotonic()
                if is_whole:
                    failures, problem = failures + 1 if delivery.problem else 0, delivery.problem
                    retry_at = now + backoff(failures, longest=self._longest_wait) if failures else 0
                if delivery.delivered:
                    delivered_at = now
                elif now - delivered_at > _IDLE_SECONDS:
                    self._sender.close()
            self._nudged.wait(
                min(self._interval, retry_at - time.monotonic()) if failures else self._interval
            )

    def _deliver(self, relay: Relay, standing_problem: str | None, *, untried_only: bool) -> Delivery:
        log = logging.getLogger("strata_events")
        try:
            delivery = relay.run(cancelled=self._cancelled.is_set, untried_only=untried_only)
        except Exception as error:  # noqa: BLE001 - each database has errors of its own, and may come back
            cause = str(error).partition("\n")[0]
            delivery = Delivery(0, f"The outbox cannot be used ({cause}).")
        if self._on_delivery is None:
            if delivery.problem:
                log.warning("Messages are waiting in the outbox. %s", delivery.problem)
        elif delivery.delivered or delivery.problem:
            try:
                self._on_delivery(delivery._replace(problem=delivery.problem or standing_problem))
            except Exception:
                log.exception("on_delivery failed. The publisher goes on.")
        return delivery
