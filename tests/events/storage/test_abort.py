"""When an abort ends a transaction, and when it leaves the connection alone."""

from types import SimpleNamespace

import pytest

from strata_events.errors import HandlerError
from strata_events.storage.abort import Abort


@pytest.fixture
def timers(monkeypatch):
    """The timers that have been started, which fire only when the test says so."""

    def timer(seconds, fire):
        made = SimpleNamespace(seconds=seconds, fire=fire, start=lambda: started.append(made))
        return made

    started = []
    monkeypatch.setattr("threading.Timer", timer)
    return started


@pytest.mark.parametrize("is_async", [False, True])
def test_only_a_task_is_given_time_to_cancel_its_own_statement(timers, is_async):
    with (abort := Abort()).by(lambda: None, is_async):
        abort()
    assert (timers[0].seconds > 0) == is_async


def test_a_handler_that_returns_before_the_timer_fires_has_its_transaction_ended_once(timers):
    abort, ends = Abort(), []
    with abort.by(lambda: ends.append("ended")):
        abort()
        with pytest.raises(HandlerError, match="time limit"):
            abort.check()
        assert ends == ["ended"]
        timers[0].fire()
    assert ends == ["ended"]


def test_no_transaction_begins_after_an_abort(timers):
    (abort := Abort())()
    with pytest.raises(HandlerError, match="time limit"), abort.by(lambda: None):
        pass


def test_a_late_abort_leaves_the_connection_to_its_next_user(timers):
    abort, ends = Abort(), []
    with abort.by(lambda: ends.append("ended")):
        assert abort.is_in_use
    abort(), timers[0].fire()
    assert (ends, abort.is_in_use) == ([], False)
