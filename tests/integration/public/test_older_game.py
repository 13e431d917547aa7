"""The real game of release 2.0.0 at today's listener, and its save in today's game."""

import json

import httpx
import pytest

from tests.support.listener import Listener
from tests.support.releases import Release
from tests.support.statistics_server import StatisticsServer
from tests.support.waiting import eventually

PLAY = """
import sys
from strata_game import bootstrap
from strata_game.play.setups import Setup
from strata_game.telemetry.delivery import send_now
from strata_rules.notation import name_cells
from strata_rules.solving.exact import solve
game = bootstrap.open_for_command()
game.sharing.turn_on(sys.argv[1], send_earlier=True)
def win(setup):
    session = game.begin(setup)
    for move in name_cells(solve(setup.puzzle.board).moves):
        session = game.act(session, move, session.active_ms + 2000)
    assert send_now(game.sharing) == (1, None)
win(Setup.for_campaign(1))
game.sharing.reset_player_id()
win(Setup.for_day(game.today))
game.change_settings(nickname="Zoë")
"""


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    return Release("2.0.0", tmp_path_factory.mktemp("release"))


@pytest.fixture
def listener(release, route, store, programs, monkeypatch):
    """The old game has won a board, reset its id, won today's daily, and then set a name."""
    listener = Listener(programs, "--consume")
    monkeypatch.delenv("EVENT_TRANSPORT_DSN")
    release.python("-c", PLAY, listener.url)
    eventually(lambda: store.sql("SELECT verdict FROM sessions") == ["verified"] * 2)
    return listener


def test_the_old_game_is_ranked_and_forgotten(release, listener, store):
    assert json.loads(release.game("results", "--json"))["you"]["rank"] == 1
    for _ in range(2):  # The second time, the server knows none of its secrets.
        release.game("forget", "--yes")
        assert store.ids() == []


def test_the_old_game_is_not_told_of_an_erasure_that_did_not_happen(release, listener, store):
    store.sql("DELETE FROM secrets")
    assert "player id" in release.game("forget", "--yes", status=1)
    assert len(store.ids()) == 2


@pytest.mark.parametrize("secrets", ["kept", "lost"])
def test_its_player_upgrades_keeps_their_place_and_is_erased_under_both_ids(
    release, listener, store, programs, secrets
):
    record = json.loads(release.game("stats", "--json"))
    if secrets == "lost":
        store.sql("DELETE FROM secrets")
    with (other := StatisticsServer()).listening() as address:
        programs.run("strata-relay", "connect", address)
    [secret] = other.players
    httpx.delete(f"{listener.url}/player", headers={"Authorization": f"Bearer {secret}"}, verify=False)
    assert len(store.ids()) == 2
    programs.run("strata-relay", "connect", f"{listener.url}/daily")
    now = json.loads(programs.run("strata-relay", "stats", "--json").stdout)
    assert [now[name] for name in ("playerId", "won", "streak")] == [record["playerId"], 2, 1]
    results = json.loads(programs.run("strata-relay", "results", "--json").stdout)
    assert (results["you"]["rank"], results["top"][0]["name"]) == (1, "Zoë")
    assert "erased 2 games, and has forgotten you" in programs.run("strata-relay", "forget", "--yes").stderr
    assert store.ids() == []
