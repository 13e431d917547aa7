"""A process that is killed while a child that it has forked lives on."""

import os
import signal
import traceback
from contextlib import contextmanager


@contextmanager
def killed_with_a_child_left(program):
    """Runs `program(crash)` in a process, where `crash()` forks and is killed. The block is its aftermath."""
    lifeline, held = os.pipe()

    def crash():
        if not os.fork():
            os.read(lifeline, 1)
            os._exit(0)
        os.kill(os.getpid(), signal.SIGKILL)

    if not (process := os.fork()):
        try:
            os.close(held)
            program(crash)
        except BaseException:  # noqa: BLE001 - it must not unwind into the copy of pytest
            traceback.print_exc()
        finally:
            os._exit(1)
    try:
        assert os.waitstatus_to_exitcode(os.waitpid(process, 0)[1]) == -signal.SIGKILL
        yield
    finally:
        os.close(held)
        os.close(lifeline)
