"""What the health checks know of an inbox's database."""

import threading
from queue import SimpleQueue

import pytest

from strata_events.receiving.ping import Ping
from tests.support.waiting import eventually


class Server:
    """Answers each attempt to connect only when the test says how."""

    def __init__(self):
        self.attempts, self._answers = 0, SimpleQueue()

    def connect(self):
        self.attempts += 1
        if error := self._answers.get(timeout=30):
            raise error

    def answer(self, error=None):
        """Answer the attempt that is waiting, and return once the next has begun."""
        before = eventually(lambda: self.attempts)
        self._answers.put(error)
        eventually(lambda: self.attempts > before)


@pytest.fixture
def server():
    return Server()


@pytest.fixture
def ping(server, monkeypatch):
    monkeypatch.setattr("strata_events.receiving.ping._SECONDS_BETWEEN", 0)
    monkeypatch.setattr("strata_events.receiving.ping._FIRST_WAIT", 0)
    yield (ping := Ping(server.connect))
    ping.close()


def test_a_check_that_comes_seldom_gets_the_latest_answer(server, ping):
    assert not ping.is_answered()
    server.answer()
    assert ping.is_answered()
    server.answer(ConnectionRefusedError())
    assert not ping.is_answered()
    server.answer()
    assert ping.is_answered()


def test_an_attempt_that_hangs_for_good_is_followed_by_another(server, ping, monkeypatch):
    monkeypatch.setattr("strata_events.receiving.ping._ANSWER_SECONDS", 0)
    monkeypatch.setattr("strata_events.receiving.ping._HUNG_SECONDS", 0.05)
    ping.is_answered()
    assert eventually(lambda: server.attempts > 1)


def test_the_very_first_check_waits_for_an_answer(monkeypatch):
    monkeypatch.setattr("strata_events.receiving.ping._FIRST_WAIT", 30)
    ping = Ping(lambda: threading.Event().wait(0.01))
    assert ping.is_answered()
    ping.close()


def test_a_closed_ping_leaves_no_thread_and_starts_again_when_it_is_asked():
    before, ping = set(threading.enumerate()), Ping(lambda: None)
    for _ in range(2):
        eventually(ping.is_answered)
        assert set(threading.enumerate()) - before
        ping.close()
        eventually(lambda: not set(threading.enumerate()) - before)
