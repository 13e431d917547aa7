"""Running async code from plain code."""

import asyncio
import sys
from collections.abc import Coroutine
from typing import Any


def has_running_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


def run_on_a_new_loop(work: Coroutine[Any, Any, None]) -> None:
    # psycopg's async connections refuse the loop that Windows has by default.
    loop_factory = asyncio.SelectorEventLoop if sys.platform == "win32" else None
    with asyncio.Runner(loop_factory=loop_factory) as runner:
        runner.run(work)
