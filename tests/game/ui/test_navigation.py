"""Moving between screens: Back, Forward, reloads, keys and double taps."""

import itertools

import pytest

from strata_game.play.setups import Setup
from strata_game.ui.events import Key, Resized, Typed, WentBack, WentForward
from strata_game.ui.navigation import Play
from strata_game.ui.scenes.notice import Notice
from strata_rules import campaign
from strata_rules.notation import read_moves
from tests.support.player import SIZES, Player
from tests.support.sessions import BOARD, WIN
from tests.support.tour import win

[C1] = read_moves("c1")


def test_dealing_goes_on_between_frames_and_leaving_cancels_it(player):
    def ticking():
        player.platform.seconds += 0.005
        return player.platform.seconds

    player.key("escape", "s")
    player.platform.now = ticking
    player.app.navigator.dealing = (None for _ in itertools.count())
    for _ in range(10):
        player.app.frame()
    assert (player.app.outline().announcement, player.app.delay) == ("Dealing...", 0)
    player.key("escape")
    assert (player.scene, "Dealing" in player.words) == ("Home", False)


def test_back_leads_home_in_as_many_steps_as_the_outline_says(player):
    player.key("s", "y", "f1")
    for depth in (3, 2, 1):
        assert player.app.outline().depth == depth
        player.app.handle(WentBack())
    assert (player.scene, player.app.outline().depth) == ("Home", 0)


def steps(player, *events):
    """Send the events, and return the scene that is open after each."""
    return [player.app.handle(event) or player.scene for event in events]


@pytest.mark.parametrize(
    ("keys", "listing"), [("g enter", "Campaign"), ("a enter", "Calendar"), ("n 1", "Endless")]
)
def test_back_from_a_board_goes_to_its_list_and_forward_returns_to_the_same_game(home, keys, listing):
    player = Player(home)
    player.key(*keys.split(), "h", "y")
    session = player.session
    assert steps(player, *[WentBack()] * 3) == [listing, "Home", "Home"]
    assert steps(player, *[WentForward()] * 3) == [listing, "Playing", "Playing"]
    assert (player.session.id, player.session.hint_step) == (session.id, 1)


def test_forward_never_brings_back_a_question_or_a_path_that_was_left(player):
    player.key("h")
    assert steps(player, WentBack(), WentForward()) == ["Playing", "Playing"]
    player.key("escape", "r")
    assert steps(player, WentForward()) == ["YourRecord"]


def test_the_list_shows_what_was_won_from_it(home):
    player = Player(home)
    player.key("g", "enter")
    win(player)
    player.key("escape")
    assert f"Campaign · 1 of {len(campaign.BOARDS)} won" in player.words


def test_back_on_a_chapters_card_starts_nothing(home):
    player = Player(home)
    player.press("Campaign", "Board 5,")
    assert player.scene == "ChapterOpening"
    assert (steps(player, WentBack()), player.game.waiting()) == (["Campaign"], [])
    player.app.handle(WentForward())
    player.press("Play")
    assert (player.session.setup.campaign_board, steps(player, WentBack())) == (5, ["Campaign"])


def test_a_reload_opens_the_same_screens_even_after_a_win(home):
    player = Player(home)
    player.key("a", "enter")
    win(player)
    player.key("s")
    again = Player(home, first=player.app.outline().place)
    assert (again.scene, again.session) == ("Won", player.session)
    assert steps(again, WentBack(), WentBack()) == ["Calendar", "Home"]


def test_the_arrows_move_among_the_campaigns_boards_as_they_point(home):
    player, reached = Player(home, SIZES[2]), []
    player.key("g")
    for arrow in ("down", "down", "right", "down", "left", "left", "up"):
        player.key(arrow)
        outline = player.app.outline()
        reached += [each.name.split(",")[0] for each in outline.controls if each.id == outline.focus]
    assert reached == [f"Board {number}" for number in (1, 5, 6, 10, 9, 9, 5)]


def test_shift_turns_undo_into_redo(player):
    player.pulse(C1)
    player.key("z")
    player.app.handle(Key("z", shift=True))
    assert player.session.moves == (C1,)


@pytest.mark.parametrize("text", ["code: 13000 001AX", "CODE:13000001ax"])
def test_a_code_with_a_label_can_be_typed(home, text):
    player = Player(home)
    player.key("e", *text, "enter")
    assert player.session.setup == BOARD


@pytest.mark.parametrize("size", SIZES, ids=str)
def test_the_second_tap_of_a_double_tap_does_nothing_on_the_screen_that_the_first_opened(home, size):
    player = Player(home, size, BOARD)
    win(player)
    player.press("More")
    player.double_tap(player.place_of("Play again"))
    assert (player.scene, player.session.logged) == ("Playing", 0)
    player.app.navigator.do(lambda: Play(Setup.for_campaign(5)))
    player.app.handle(Resized(*size))
    player.wait(2)  # This is a gesture of its own, even if it falls in the same place.
    player.double_tap(player.place_of("Play"))
    assert (player.scene, player.session.logged, player.platform.cues[-1]) == ("Playing", 0, "won")


def test_a_tap_in_the_same_place_counts_once_the_gesture_is_over(home):
    player = Player(home, SIZES[2], BOARD)
    place = player.place_of("Hint")
    player.double_tap(place)
    player.tap(place, touch=True)
    player.wait(0.5)
    assert player.scene == "Question"
    player.tap(place, touch=True)
    assert (player.scene, player.session.hints) == ("Playing", 0)


def test_a_tap_beside_a_sheet_closes_it_and_does_not_reach_the_board(player):
    corner = player.top_of(C1)
    player.key("h")
    player.click((corner[0], 2))
    assert (player.scene, player.session.logged) == ("Playing", 0)


def test_two_quick_taps_are_still_two_pulses_or_two_undos(player):
    for cell in (cells := read_moves("c1 e5 e4")):
        player.double_tap(player.top_of(cell))
    assert (player.scene, sorted(player.session.moves)) == ("Exhausted", sorted(cells * 2))
    player.double_tap(player.place_of("Undo"))
    assert len(player.session.moves) == 4


def test_on_a_phone_the_other_buttons_are_under_more(home):
    player = Player(home, SIZES[0], BOARD)
    player.pulse(C1)
    player.press("More")
    assert BOARD.code in player.words
    player.press("Restart", "Restart")
    assert (player.scene, player.session.moves, player.session.attempt) == ("Playing", (), 2)


def test_a_shared_result_can_be_pasted_as_a_code(player):
    player.pulse(*read_moves(WIN))
    player.key("s", "c", "escape", "escape", "e")
    player.app.handle(Typed(*player.platform.shared))
    player.key("enter")
    assert player.session.setup == BOARD


@pytest.mark.parametrize("size", SIZES[:6], ids=str)
def test_a_second_tap_however_late_never_lands_on_the_answer_that_ends_a_game(home, size):
    player = Player(home, size, BOARD)
    player.pulse(C1)
    player.key("escape", "n")
    for box in [box for box, button in player.app.page.buttons if button.detail]:
        for across, down in itertools.product((0.05, 0.5, 0.95), (0.1, 0.9)):
            player.click(place := (box.left + across * box.width, box.top + down * box.height), touch=True)
            player.wait(0.7)
            [answer] = [box for box, button in player.app.page.buttons if button.label == "End it"]
            assert not answer.holds(place)
            player.key("escape")


def test_a_question_keeps_its_answers_in_place_when_a_notice_over_it_is_closed(home):
    player = Player(home, SIZES[2], BOARD)
    player.pulse(C1)
    player.key("escape", "n")
    for box in [box for box, button in player.app.page.buttons if button.detail]:
        player.click(box.centre, touch=True)
        player.wait(0.7)
        before = player.place_of("End it")
        player.app.navigator.do(lambda: Notice(player.game, player.platform, "The save is full."))
        player.app.handle(Resized(*SIZES[2]))
        player.press("OK")
        assert player.place_of("End it") == before
        player.key("escape")


def test_the_focus_returns_to_the_button_whose_question_was_declined(player):
    player.press("Hint")
    player.key("escape", "enter")
    assert (player.scene, player.session.logged) == ("Question", 0)


def test_a_reload_passes_over_a_screen_whose_game_or_lesson_is_gone(home):
    assert Player(home, first=["WarmUpOffer", "lesson/withdrawn", "order"]).scene == "Home"
