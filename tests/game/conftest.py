import time
from itertools import count
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from strata_game.cli import main
from tests.support.sessions import open_game


@pytest.fixture(autouse=True)
def ids_in_order(monkeypatch):
    """Ids sort by the millisecond, and a test, unlike a player, can act several times within one."""
    ticks = count(time.time_ns(), 1_000_000)
    monkeypatch.setattr("strata_events.ids.time", SimpleNamespace(time_ns=ticks.__next__))


@pytest.fixture
def game(home):
    return open_game(home)


@pytest.fixture
def relay():
    """Runs `strata-relay` in this process, and fails the test unless the command exits with `status`."""

    def run(*arguments, status=0, stdin="", **env):
        done = CliRunner().invoke(main, list(map(str, arguments)), stdin, env, catch_exceptions=False)
        assert done.exit_code == status, done.output
        return done

    return run
