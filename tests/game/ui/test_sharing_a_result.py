"""A result on the won screen, in the record, and on its way to a friend."""

import pytest

from strata_game.play.result import challenge, story
from strata_game.play.setups import Setup
from strata_game.ui.drawing import Stamp, Text
from strata_game.ui.events import WentBack
from strata_rules.notation import read_moves
from tests.support.player import Player
from tests.support.sessions import NOON
from tests.support.statistics_server import FakeNetwork
from tests.support.tour import win


@pytest.fixture
def newcomer(home):
    """A player who has won today's daily, and has not yet been asked about the server that is built in."""
    player = Player(home, first=Setup.for_day(NOON.date()), network=FakeNetwork())
    player.wait(83)
    win(player)
    return player


def test_neither_share_nor_back_brings_up_the_question_about_the_server(newcomer):
    newcomer.press("Share", "Share text", "Back")
    newcomer.app.handle(WentBack())
    assert (newcomer.scene, len(newcomer.platform.shared)) == ("Home", 1)
    assert newcomer.game.sharing.should_ask


def test_the_picture_says_where_to_play(newcomer):
    newcomer.press("Share", "Picture")
    [picture] = newcomer.platform.files.values()
    words = " ".join(command.words for command in picture.commands if isinstance(command, Text))
    assert "Play at relay.example" in words
    assert newcomer.session.setup.code in words
    assert f"Can you do it in {newcomer.session.setup.par}?" in words


def test_the_record_shows_times(newcomer):
    newcomer.key("escape", "r")
    assert any(line.startswith("Dailies") and "1:23" in line for line in newcomer.app.outline().text)
    newcomer.key("p")
    assert "1:23" in newcomer.words


@pytest.mark.parametrize("undos", [0, 1])
def test_only_a_clean_win_is_perfect_but_undo_costs_no_star(player, undos):
    for _ in range(undos):
        player.pulse(*read_moves("e5"))
        player.key("u")
    win(player)
    player.wait(3)
    assert (player.session.stars, "Perfect" in player.words) == (3, not undos)


def test_the_picture_shows_the_board_as_it_was_dealt_and_no_streak_of_one_day(newcomer):
    newcomer.press("Share")
    assert newcomer.view.board == newcomer.session.setup.puzzle.board
    assert "streak" not in newcomer.words


def test_the_share_screen_shows_the_challenge_and_the_story_and_the_picture_repeats_them(newcomer):
    newcomer.press("Share", "Picture")
    [picture] = newcomer.platform.files.values()
    words = " ".join(command.words for command in picture.commands if isinstance(command, Text))
    told = ["Strata Relay, Daily #68", challenge(newcomer.session), story(newcomer.session)]
    assert newcomer.app.outline().text == ["Sharing gives no move away.", *told]
    assert words.endswith(" ".join(["Play at relay.example/game", *told]))


def test_the_picture_has_the_board_to_the_right_of_its_words(newcomer):
    newcomer.press("Share", "Picture")
    [picture] = newcomer.platform.files.values()
    beside = [each for each in picture.commands if isinstance(each, Stamp) and each.left > picture.width / 2]
    assert len(beside) >= 25
