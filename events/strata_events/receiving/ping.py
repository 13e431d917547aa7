"""Asks an inbox's database for a new connection, from a thread, so that a silent server blocks nobody."""

import asyncio
import concurrent.futures
import threading
import time
from collections.abc import Callable

from strata_events.errors import StorageError
from strata_events.storage import faults

_ANSWER_SECONDS = 3.0
_SECONDS_BETWEEN = 5.0
"""The pause between the attempts that serve the health checks."""
_FIRST_WAIT = 0.5
"""The first health check has no earlier answer to go by, so it waits this many seconds for one."""
_HUNG_SECONDS = 60.0
"""A connection can hang for good, so after this long the health checks try another."""


class Ping:
    def __init__(self, connect: Callable[[], None]) -> None:
        self._connect = connect
        self._attempt: concurrent.futures.Future[Exception | None] | None = None
        self._began, self._was_answered = float("-inf"), False
        self._lock, self._stop_watching = threading.Lock(), threading.Event()
        self._stop_watching.set()

    async def check(self) -> None:
        """Raise `StorageError` unless the database answers within three seconds."""
        # Handlers that time out together share one attempt.
        attempt = self._attempt
        if attempt is None or attempt.done() or self._age() > _ANSWER_SECONDS:
            attempt = self._begin()
        await asyncio.wait([asyncio.wrap_future(attempt)], timeout=_ANSWER_SECONDS)
        if not attempt.done():
            raise StorageError(f"The inbox's database did not answer within {_ANSWER_SECONDS:g} seconds.")
        if error := attempt.result():
            raise faults.unusable(error) from error

    def is_answered(self) -> bool:
        """Whether the database answered the latest attempt.

        From the first call until `close`, attempts go on in the background. So the answer is recent, however
        seldom it is asked for.
        """
        with self._lock:
            if self._stop_watching.is_set():
                self._stop_watching, has_answer = threading.Event(), threading.Event()
                self._was_answered = False
                _in_a_thread(self._watch, self._stop_watching, has_answer)
                has_answer.wait(_FIRST_WAIT)
        return self._was_answered

    def close(self) -> None:
        self._stop_watching.set()

    def _watch(self, stop: threading.Event, has_answer: threading.Event) -> None:
        while not stop.is_set():
            attempt = self._begin()
            for seconds in _ANSWER_SECONDS, _HUNG_SECONDS:
                concurrent.futures.wait([attempt], seconds)
                if not stop.is_set():
                    self._was_answered = attempt.done() and attempt.result() is None
                has_answer.set()
            stop.wait(_SECONDS_BETWEEN)

    def _age(self) -> float:
        return time.monotonic() - self._began

    def _begin(self) -> concurrent.futures.Future[Exception | None]:
        attempt = concurrent.futures.Future[Exception | None]()
        attempt.set_running_or_notify_cancel()
        self._attempt, self._began = attempt, time.monotonic()
        _in_a_thread(self._run, attempt)
        return attempt

    def _run(self, attempt: concurrent.futures.Future[Exception | None]) -> None:
        try:
            self._connect()
        except Exception as error:  # noqa: BLE001 - each database has errors of its own
            attempt.set_result(error)
        else:
            attempt.set_result(None)


def _in_a_thread(function: Callable[..., None], *arguments: object) -> None:
    threading.Thread(target=function, args=arguments, name="strata-events ping", daemon=True).start()
