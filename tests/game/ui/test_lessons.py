"""How a lesson answers each tap, and who is offered the warm-up."""

import re

import pytest

from strata_game.play.setups import Setup
from strata_game.ui.drawing import Stamp
from strata_game.ui.events import LinkOpened
from strata_rules.grid import cells_in
from strata_rules.notation import read_moves
from tests.support.player import Player
from tests.support.sessions import BOARD, NOON, win
from tests.support.tour import step

B3, C3, C4, D3 = read_moves("b3 c3 c4 d3")
DAILY = Setup.for_day(NOON.date())


def learner(home, lesson):
    return Player(home, first=[f"lesson/{lesson}"])


def heard(player):
    return player.app.outline().announcement


def test_the_first_of_two_taps_counts_the_tile_down_and_asks_for_the_second(home):
    player = learner(home, "warm-up")
    player.pulse(C3)
    assert (heard(player), player.view.board.need(C3), player.view.notes.moves) == ("Once more.", 1, (C3,))
    player.pulse(C3)
    assert player.platform.cues == ["pulse", "won"]


def test_a_miss_is_told_apart_from_a_tap_on_glass(home):
    player = learner(home, "reach")
    told = [player.pulse(cell) or heard(player) for cell in (B3, C3)]
    assert told == [
        f"{reason} Try the outlined tile, c4." for reason in ("Not that one.", "Glass cannot be tapped.")
    ]


def test_outlined_tiles_must_be_tapped_in_their_order(home):
    player = learner(home, "order")
    player.pulse(D3)
    assert "Try the outlined tile, b3." in player.words
    player.pulse(B3)
    assert ("Once more" in player.words, player.view.notes.pointed) == (False, 1 << D3)


def test_a_lesson_explains_the_first_move_and_leaves_the_rest_to_be_made_in_any_order(home):
    player = learner(home, "twins")
    while "finish the link yourself" not in player.words:
        assert player.scene == "Learning"
        step(player)
    rest = player.app.scene.slides[player.app.scene.at].pulses
    assert (f"It takes {len(rest)} more" in player.words, player.view.notes.pointed) == (True, 0)
    player.pulse(*reversed(rest))
    assert player.view.board.won


def test_a_lesson_from_a_chapters_card_ends_on_its_board(home):
    player = Player(home)
    player.press("Campaign", "Board 5,", "Show me how")
    while "Play" not in player.words:
        assert player.scene == "Learning"
        step(player)
    player.press("Play")
    assert player.session.setup.campaign_board == 5


@pytest.mark.parametrize(
    ("has_won", "lessons", "sent", "scene"),
    [
        (True, "", BOARD, "Playing"),
        (True, "", DAILY, "WarmUpOffer"),
        (False, "", BOARD, "WarmUpOffer"),
        (False, "warm-up", DAILY, "Playing"),
    ],
)
def test_a_link_offers_the_warm_up_only_if_its_board_has_something_new(home, has_won, lessons, sent, scene):
    player = Player(home)
    player.game.change_settings(lessons=lessons)
    if has_won:
        win(player.game, Setup.for_campaign(1))
    player.app.handle(LinkOpened(f"#board={sent.code}"))
    player.wait(0)
    assert (player.scene, player.app.page.title) == (scene, f"{sent.series}: {sent.name}")


def test_a_board_that_is_under_way_offers_neither_the_warm_up_nor_its_free_lesson(home):
    player = Player(home, first=DAILY)
    assert "Free lesson" in player.words
    player.pulse(min(cells_in(player.view.board.pulsable)))
    assert "Free lesson" not in player.words
    assert Player(home, first=[f"#board={DAILY.code}"]).scene == "Playing"


def test_a_lesson_that_is_done_is_no_longer_offered_beside_the_board_but_stays_under_more(home):
    player = Player(home, first=DAILY)
    player.game.change_settings(lessons="overshoot")
    player.key("tab")
    assert "Free lesson" not in player.words
    player.press("Lesson")
    assert player.app.page.title == "Lesson: Overshoot"


def test_the_offer_of_a_warm_up_suggests_taking_it(home):
    player = Player(home, first=[f"#board={BOARD.code}"])
    assert [button.label for _, button in player.app.page.buttons if button.primary] == ["Teach me"]


def test_a_lesson_from_the_list_ends_with_done_and_is_then_ticked_there(home):
    player = Player(home)
    player.key("l")
    before = sum(isinstance(each, Stamp) for each in player.app.page.commands)
    player.press("Beacons")
    step(player)
    player.press("Done")
    assert sum(isinstance(each, Stamp) for each in player.app.page.commands) == before + 1


def test_the_last_tap_of_an_exercise_sounds_like_a_win_only_if_it_makes_the_link(home):
    player = learner(home, "twins")
    while not player.app.scene.takes_pulses:
        step(player)
    step(player)
    assert set(player.platform.cues) == {"pulse"}


@pytest.mark.parametrize("lesson", ["warm-up", "order"])
def test_the_next_exercise_appears_at_once_with_no_tile_chosen(home, lesson):
    player = learner(home, lesson)
    step(player)
    player.hover(C3)
    player.key("right")
    assert (player.view.is_moving(player.platform.now()), player.view.cursor) == (False, None)


def test_a_miss_is_forgotten_when_the_exercise_is_begun_again(home):
    player = learner(home, "beacons")
    player.pulse(C4)
    assert player.view.notes.pointed
    step(player)
    player.key("left")
    assert not player.view.notes.pointed


def test_a_short_last_reason_shares_a_card_with_the_pulse_that_it_leads_to(home):
    player = learner(home, "reach")
    step(player)
    player.key("right")
    while not player.view.notes.pointed:
        assert player.scene == "Learning"
        player.key("right")
    assert re.search(r"\. Pulse \w\d", heard(player))


def test_the_tile_to_tap_is_outlined_from_the_start_and_none_is_once_the_link_is_made(home):
    player = learner(home, "warm-up")
    assert player.view.notes.pointed == 1 << C3
    step(player)
    player.wait(0)
    assert player.view.notes.pointed == 0


def test_a_lesson_stops_explaining_after_its_first_pulse(home):
    player = learner(home, "differences")
    while not player.view.notes.pointed:
        assert player.scene == "Learning"
        player.key("right")
    step(player)
    assert heard(player) == "Now finish the link yourself. It takes 1 more pulse."


def test_a_lesson_whose_reasoning_does_not_begin_with_a_crossing_keeps_its_own_first_reason(home):
    player = learner(home, "what-if")
    player.key("right")
    assert heard(player) == "Suppose that the link avoided b3."
