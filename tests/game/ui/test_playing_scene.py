"""Details of a game in progress: what a tap on an odd tile says, and what is offered beside the board."""

from datetime import date

import pytest

from strata_game.play.setups import Setup
from strata_game.ui.events import Focused
from strata_rules.grid import cells_in
from strata_rules.notation import CELL_NAMES, read_moves
from tests.support.player import SIZES, Player
from tests.support.sessions import BOARD, win
from tests.support.tour import ask

C1, E4, E5 = read_moves("c1 e4 e5")
WITH_GLASS = Setup.for_day(date(2027, 3, 3))


def heard(player):
    return player.app.outline().announcement


def suggested(player):
    return [button.label for _, button in player.app.page.buttons if button.primary]


@pytest.mark.parametrize(
    ("key", "refusal"),
    [
        ("space", "Glass cannot be pulsed. Pulse a tile beside it."),
        ("l", "Only a tile that can be pulsed takes a padlock."),
    ],
)
def test_glass_that_refuses_a_pulse_or_a_padlock_says_what_can_move_it(home, key, refusal):
    player = Player(home, first=WITH_GLASS)
    player.app.handle(Focused(CELL_NAMES[min(cells_in(player.view.board.glass))]))
    player.key(key)
    assert heard(player) == refusal
    assert "can move it" in player.words


def test_a_mark_or_a_padlock_on_one_tile_has_no_say_over_another(player):
    player.hover(E5)
    player.key("m", "l")
    player.hover(E4)
    player.key("m")
    assert set(cells_in(player.session.marks)) == {E4, E5}
    player.pulse(C1)
    assert player.session.moves == (C1,)


def test_a_third_tap_works_even_when_the_pulses_have_run_out(player):
    player.pulse(C1, C1, E5, E5, E4, E4)
    assert player.scene == "Exhausted"
    player.pulse(E5)
    assert player.session.moves == (C1, C1, E4, E4)


def test_a_press_on_a_spent_pulse_takes_that_one_back(player):
    player.pulse(C1, E5)
    player.press("Take back c1")
    assert player.session.moves == (E5,)


def test_a_tile_that_is_pencilled_during_a_hint_draws_no_arrows_over_it(player):
    ask(player, "h")
    player.hover(E5)
    player.key("m")
    assert player.view.chosen is None


def test_a_second_padlock_is_not_explained_again(player):
    told = []
    for cell in (E5, E4):
        player.hover(cell)
        player.key("l")
        told.append(heard(player).startswith("A padlock means"))
    assert told == [True, False]


def test_a_player_who_needs_the_rules_is_given_them_in_place_of_a_free_lesson_on_a_small_phone(home):
    player = Player(home, SIZES[0], WITH_GLASS)
    assert player.app.outline().text[-1].startswith("Link the two crystals and every sun. A tap takes 1")
    assert "Free lesson" not in player.words


def test_a_first_game_after_the_warm_up_does_not_repeat_the_rules(home):
    Player(home).game.change_settings(lessons="warm-up")
    assert "A tap takes 1" not in Player(home, first=BOARD).words


def test_a_campaign_boards_tip_stays_up_for_a_player_who_knows_the_rules(home):
    win(Player(home).game)
    player = Player(home, first=(setup := Setup.for_campaign(18)))
    player.pulse(setup.puzzle.witness[0])
    assert setup.lesson.rstrip(".") in player.words


def test_ending_a_game_to_make_way_for_another_is_never_suggested(home):
    player = Player(home, first=Setup.for_stage(5))
    ask(player, "h")
    player.key("n")
    assert (player.app.page.title, suggested(player)) == ("End that game?", [])


def test_the_question_before_a_hint_suggests_its_yes_but_enter_does_not_give_it(player):
    player.key("h", "enter")
    assert suggested(player) == ["Give a hint"]


def test_a_pulse_that_a_hint_has_not_asked_for_twice_is_not_met_with_once_more(player):
    ask(player, "h")
    player.pulse(E5)
    assert "Once more" not in heard(player)


def test_during_a_hint_a_second_padlock_is_confirmed_as_locked(player):
    ask(player, "h")
    for cell in (E5, E4):
        player.hover(cell)
        player.key("l")
    assert heard(player) == "Locked e4."


def test_the_lock_tool_does_not_repeat_what_it_has_just_said_of_padlocks(player):
    player.key("o")
    player.pulse(E5)
    assert "A padlock means" not in player.words


def test_a_board_with_no_lesson_offers_none(player):
    player.press("More")
    assert "Lesson" not in player.words
