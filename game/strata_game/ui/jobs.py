"""Slow work, such as a deal or a hint, done off the frame loop."""

import threading
from collections.abc import Callable
from functools import partial
from typing import TypeVar

T = TypeVar("T")


class Job:
    """Dropping a job cancels it: nothing comes of its work unless `finish` is called."""

    def __init__(self, label: str, work: Callable[[], T], then: Callable[[T], object]) -> None:
        self.label = label
        self.finish: Callable[[], object] | None = None
        """Set once the work is done. Call it on the main thread."""

        def run() -> None:
            try:
                self.finish = partial(then, work())
            except Exception as error:  # noqa: BLE001 - raised again by `finish`
                self.finish = partial(_raise, error)

        self.thread = threading.Thread(target=run, daemon=True)
        self.thread.start()


def _raise(error: Exception) -> None:
    raise error
