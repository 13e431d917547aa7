"""The chart and the notes of a daily's results."""

import json
import re

import pytest

from strata_events.http.protocol import Response
from strata_game.play.setups import Setup
from tests.support.player import Player
from tests.support.sessions import NOON, win
from tests.support.statistics_server import FakeNetwork

DAILY = Setup.for_day(NOON.date())


@pytest.fixture
def network():
    return FakeNetwork()


@pytest.fixture
def winner(home, network):
    """A player who sends their games, looking at their win of today's daily."""
    player = Player(home, network=network)
    player.game.sharing.turn_on(send_earlier=True)
    win(player.game, DAILY)
    player.key("d")
    player.wait(3)
    return player


def hears(player, server, **fields):
    answer = json.loads(server.answer(server.requests[-1]).body) | fields
    server.interruption = Response(200, {}, json.dumps(answer).encode())
    player.key("o")
    player.wait(65)


@pytest.mark.parametrize(
    ("wins", "bars"),
    [
        ({4: 1}, "4: 1 player, including you|5: 0 players|6: 0 players"),
        ({5: 2, 8: 3}, "4: 0 players, including you|5: 2 players|6: 0 players|7: 0 players|8: 3 players"),
        ({8: 3, 9: 4}, "4: 0 players, including you|5: 0 players|6: 0 players|7: 0 players|8+: 7 players"),
    ],
)
def test_the_chart_has_three_to_five_bars_of_wins_and_the_last_takes_the_longer_ones(
    winner, network, wins, bars
):
    hears(winner, network.server, winsByTurns=wins, helpedWins=30, failed=25, abandoned=16)
    shown = [line for line in winner.app.outline().text if re.match(r"[\w +]+: \d+ player", line)]
    assert shown == [*bars.split("|"), "helped: 30 players", "no link: 41 players"]
    assert "Pulses to win (par 4)" in winner.words


def test_a_win_gives_the_players_standing_or_says_in_short_that_they_have_none(winner, network):
    assert "Better than 71% of 412 players. Rank 37." in winner.words
    hears(winner, network.server, you={"rank": None, "turns": 4, "betterThan": None, "unranked": "Late."})
    assert winner.app.outline().announcement == "Late."
    winner.key("escape")
    assert "412 played. You are not ranked." in winner.words


def test_a_nickname_that_has_not_reached_the_server_says_so(winner, network):
    winner.key("o")
    assert "has not reached" not in winner.words
    network.online = False
    winner.key("n", "A", "enter")
    assert "Your new nickname has not reached the server yet." in winner.words
    assert "Rename" in winner.words


def test_a_player_who_has_said_no_is_not_offered_the_results(winner):
    winner.game.sharing.turn_off()
    winner.key("escape", "d")
    assert (winner.scene, "How others did" in winner.words) == ("Won", False)


def test_a_result_that_cannot_be_sent_is_said_to_be_safe(home, network):
    player = Player(home, network=network)
    player.game.sharing.turn_on(send_earlier=True)
    network.online = False
    win(player.game, DAILY)
    player.key("d")
    player.wait(3)
    assert "waiting to be sent" in player.words
    player.key("o")
    assert "It is safe here, and the game will keep trying." in player.words
