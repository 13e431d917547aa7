"""Hints, the solution and the walk-through, and what they cost."""

import re

from strata_game.play.setups import Setup
from strata_game.ui.drawing import Text
from strata_rules.notation import read_moves
from tests.support.player import Player
from tests.support.sessions import bodies
from tests.support.tour import ask, win

C1, E5 = read_moves("c1 e5")


def test_a_hint_says_where_then_why_then_the_move_and_hints_alone_reach_par(home):
    player = Player(home, first=Setup.for_grade(3))
    told = []
    while not told or not told[-1][0].actions:
        ask(player, "h")
        told.append((player.app.navigator.live.hint, player.view.notes))
        assert told[-1][0].text in player.words
    assert re.fullmatch("look( why)+ move", " ".join(hint.kind for hint, _ in told))
    assert all(notes.picture.focus and bool(notes.pointed) == (hint.kind == "move") for hint, notes in told)
    ask(player, "h")
    assert player.session.moves == tuple(read_moves(" ".join(told[-1][0].actions)))
    while player.scene == "Playing":
        ask(player, "h")
    assert (len(player.session.moves), player.session.stars) == (player.session.setup.par, 1)


def test_every_column_that_a_hint_mentions_is_named_on_the_board(home):
    player = Player(home, first=Setup.for_grade(5))
    while player.scene == "Playing":
        if hint := player.app.navigator.live.hint:
            drawn = {command.words for command in player.view.draw() if isinstance(command, Text)}
            assert set(re.findall("[a-e][1-5]", hint.text)) <= drawn
        ask(player, "h")
    assert player.session.hints > 3


def test_a_hint_names_a_wrong_pulse_and_can_take_it_back(player):
    player.pulse(E5, C1)
    player.key("h", "y", "h")
    assert "e5 is wrong" in player.words
    player.key("h", "h")
    assert (player.session.moves, player.session.shown) == ((C1,), False)


def test_the_walk_through_ends_on_the_link_and_makes_a_later_win_a_helped_one(home):
    player = Player(home, first=Setup.for_grade(2))
    win(player)
    player.press("Explain", "Back")
    assert not player.game.has_been_shown(player.session.setup)
    player.press("Explain")
    assert "keep the 3 stars" in player.words
    player.press("Show it")
    assert player.view.notes.picture.focus
    while "Done" not in player.words:
        player.key("enter")
    assert player.view.board.won
    assert player.game.past_sessions(1)[0].stars == 3
    player.key("enter", "r")
    win(player)
    assert player.session.stars == 1


def test_where_and_why_cost_one_star_on_this_attempt_and_the_move_is_asked_about_again(home):
    player = Player(home, first=Setup.for_grade(3))
    player.key("h", "enter")
    assert ("costs one star" in player.words, player.session.hints) == (True, 0)
    player.key("y")
    while player.scene == "Playing":
        player.key("h")
    assert "every later win" in player.words
    player.key("escape")
    assert not player.app.navigator.live.hint.actions
    win(player)
    assert player.session.stars == 2
    player.key("r")
    win(player)
    assert player.session.stars == 3


def test_a_move_that_was_shown_stays_with_the_board(player):
    while not player.view.notes.pointed:
        ask(player, "h")
    player.key("r", "y")
    win(player)
    assert (player.session.hints, player.session.stars) == (0, 1)


def test_a_saved_hint_never_opens_on_a_move_that_was_not_agreed_to(player):
    player.key("h", "y")
    for _ in range(20):
        player.app.navigator.live.act("hint")
    assert not player.app.navigator.live.hint.actions


def test_any_help_unranks_a_daily_and_the_game_says_so_first(player):
    player.key("escape", "d")
    for key in "sh":
        player.key(key)
        assert "not be ranked" in player.words
        player.key("escape")
    assert not player.session.helped
    player.key("h", "y")
    assert "HELPED" in player.words
    win(player)
    assert bodies(player.saves)[-1]["hints"] == 1
    player.key("escape", "d")
    assert (player.scene, "with help" in player.words) == ("Won", True)
