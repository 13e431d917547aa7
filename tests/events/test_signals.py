"""SIGTERM and Ctrl+C ask for a clean stop once, and otherwise stay the program's own."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from strata_events.signals import on_termination

SIGNALS = (signal.SIGTERM, signal.SIGINT)


@pytest.fixture
def heard():
    """Each signal that reaches the program's own handler."""
    heard = []
    before = {number: signal.signal(number, lambda number, _: heard.append(number)) for number in SIGNALS}
    yield heard
    for number, handler in before.items():
        signal.signal(number, handler)


@pytest.mark.parametrize("first", SIGNALS)
@pytest.mark.parametrize("second", SIGNALS)
def test_the_first_signal_stops_and_the_second_is_the_programs_own(heard, first, second):
    with on_termination(lambda: heard.append("stop")):
        signal.raise_signal(first)
        signal.raise_signal(second)
    assert heard == ["stop", second]


def test_the_programs_handlers_are_back_after_an_error(heard):
    with pytest.raises(LookupError), on_termination(lambda: heard.append("stop")):
        raise LookupError
    for number in SIGNALS:
        signal.raise_signal(number)
    assert heard == [*SIGNALS]


def test_a_block_inside_another_leaves_the_signals_to_the_outer_one(heard):
    with on_termination(lambda: heard.append("outer")):
        with on_termination(lambda: heard.append("inner")):
            pass
        signal.raise_signal(signal.SIGTERM)
    signal.raise_signal(signal.SIGINT)
    assert heard == ["outer", signal.SIGINT]


def test_another_thread_leaves_the_signals_to_the_program(heard):
    def run():
        with on_termination(lambda: heard.append("stop")):
            return signal.getsignal(signal.SIGTERM)

    with ThreadPoolExecutor() as pool:
        assert pool.submit(run).result() is signal.getsignal(signal.SIGTERM)


def terminate_a_new_child():
    """Fork, send SIGTERM at once, and return how the child ended."""
    if not (child := os.fork()):
        try:
            time.sleep(5)
        finally:
            os._exit(0)
    os.kill(child, signal.SIGTERM)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_sigterm_ends_a_child_however_young_it_is_and_still_stops_its_parent(heard):
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    with on_termination(lambda: heard.append("stop")):
        endings = {terminate_a_new_child() for _ in range(3)}
        signal.raise_signal(signal.SIGINT)
    assert endings == {-signal.SIGTERM}
    assert heard == ["stop"]
