"""The chart and the notes of a daily's results."""

import json
import re
from itertools import pairwise

import pytest

from strata_events.http.protocol import Response
from strata_game.play.setups import Setup
from strata_game.ui.drawing import Fill, Text
from strata_game.ui.events import Shown
from strata_game.ui.scenes.results import Results
from tests.support.player import Player
from tests.support.sessions import BOARD, NOON, open_game, win
from tests.support.statistics_server import ADDRESS, FakeNetwork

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


def test_the_chart_and_the_leaders_are_drawn_as_they_are_read_out(winner):
    winner.key("o")
    assert "4 121 You 5 150 6 70 helped 30 no link 41" in winner.words
    assert "1 0:23 4 pulses Zoë 2 0:26 4 pulses Anonymous" in winner.words


def test_a_bar_is_as_high_as_its_share_of_the_players_and_the_players_own_stands_out(winner):
    winner.key("o")
    commands = winner.app.page.commands
    bars = {
        int(count.words): bar
        for bar, count in pairwise(commands)
        if isinstance(bar, Fill) and isinstance(count, Text) and count.words.isdigit()
    }
    assert sorted(bars, key=lambda count: bars[count].height) == [30, 41, 70, 121, 150]
    assert bars[30].height == pytest.approx(bars[150].height / 5, abs=2)
    assert [count for count, bar in bars.items() if bar.colour != bars[150].colour] == [121]


def test_the_web_page_of_todays_results_is_named_by_its_date_alone(winner):
    winner.key("o", "w")
    assert winner.platform.opened == [f"{ADDRESS}/daily?date=2027-03-09"]


def opens_results(player, setup=DAILY):
    player.app.navigator.do(lambda: Results(player.game, player.platform, setup))
    player.app.handle(Shown(True))
    player.wait(3)
    return [button.label for _, button in player.app.page.buttons if button.label]


def test_the_web_page_of_a_board_that_an_earlier_release_dealt_names_its_rules(winner):
    opens_results(winner, DAILY._replace(puzzle=BOARD.puzzle))
    winner.key("w")
    assert winner.platform.opened == [f"{ADDRESS}/daily?date=2027-03-09&rules=1"]


def test_a_player_who_does_not_send_is_told_what_would_bring_the_results(home, network):
    player = Player(home, network=network)
    assert opens_results(player) == ["Send games"]
    assert player.app.outline().text == ["You see how others did once you send your own games."]


def test_until_the_server_answers_the_results_are_promised_and_have_no_web_page(home, network):
    player = Player(home, network=network)
    player.game.sharing.turn_on(send_earlier=True)
    network.online = False
    assert opens_results(player) == ["Set a name"]
    assert player.app.outline().text == ["The results will appear here when the server has answered."]


def test_a_result_that_waits_gives_the_reason_and_is_never_offered_for_sending_again(home, network):
    player = Player(home, network=network)
    player.game.sharing.turn_on(send_earlier=True)
    network.online = False
    win(player.game, DAILY)
    opens_results(player)
    player.wait(25)
    assert "The server cannot be reached." in player.words
    assert "Send again" not in player.words


def test_a_result_that_is_held_back_is_sent_by_enter(home, tmp_path, network):
    player = Player(home, network=network)
    player.game.sharing.turn_on(send_earlier=True)
    win(other := open_game(tmp_path / "other"), DAILY)
    player.game.import_save(other.export_save())
    network.online = False
    opens_results(player)
    assert player.app.outline().announcement == (
        "Your result has not been sent. The results will appear here when the server has answered."
    )
    player.key("enter")
    assert player.game.sharing.held == 0


def test_with_no_results_to_show_a_player_is_reminded_of_an_erasure_that_is_owed(home, network):
    player = Player(home, network=network)
    network.online = False
    player.game.sharing.forget_me()
    opens_results(player)
    assert f"Still to do: erase you at {ADDRESS}." in player.words
