"""Hints, the solution and the walk-through, and what they cost."""

import re

from strata_game.play.setups import Setup
from strata_game.ui.drawing import Text
from strata_rules.notation import read_moves
from tests.support.player import Player
from tests.support.tour import win

C1, E5 = read_moves("c1 e5")


def test_a_hint_says_where_then_why_then_the_move_and_hints_alone_reach_par(home):
    player = Player(home, first=Setup.for_grade(3))
    told = []
    while not told or not told[-1][0].actions:
        player.key("h")
        told.append((player.app.navigator.live.hint, player.view.notes))
        assert told[-1][0].text in player.words
    assert re.fullmatch("look( why)+ move", " ".join(hint.kind for hint, _ in told))
    assert all(notes.lit and bool(notes.pointed) == (hint.kind == "move") for hint, notes in told)
    player.key("h")
    assert player.session.moves == tuple(read_moves(" ".join(told[-1][0].actions)))
    while player.scene == "Playing":
        player.key("h")
    assert (len(player.session.moves), player.session.stars) == (player.session.setup.par, 1)


def test_every_column_that_a_hint_mentions_is_named_on_the_board(home):
    player = Player(home, first=Setup.for_grade(5))
    while player.scene == "Playing":
        if hint := player.app.navigator.live.hint:
            drawn = {command.words for command in player.view.draw() if isinstance(command, Text)}
            assert set(re.findall("[a-e][1-5]", hint.text)) <= drawn
        player.key("h")
    assert player.session.hints > 3


def test_a_hint_names_a_wrong_pulse_and_can_take_it_back(player):
    player.pulse(E5, C1)
    player.key("h", "h")
    assert "e5 is wrong" in player.words
    player.key("h", "h")
    assert player.session.moves == (C1,)


def test_the_walk_through_ends_on_the_link_and_makes_a_later_win_a_helped_one(home):
    player = Player(home, first=Setup.for_grade(2))
    win(player)
    player.press("Explain")
    assert player.view.notes.lit
    while "Done" not in player.words:
        player.key("enter")
    assert player.view.board.won
    assert player.game.past_sessions(1)[0].stars == 3
    player.key("enter", "r")
    win(player)
    assert player.session.stars == 1


def test_help_on_a_daily_is_asked_about_once_and_a_won_daily_shows_its_win(player):
    player.key("escape", "d", "s", "escape")
    assert not player.session.helped
    player.key("h", "enter", "s", "escape", "r")
    assert "HELPED" in player.words
    win(player)
    player.key("escape", "d")
    assert (player.scene, "with help" in player.words) == ("Won", True)
