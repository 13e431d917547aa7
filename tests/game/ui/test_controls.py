"""The keyboard's focus, shortcuts, and the timing of a press."""

import pytest

from strata_game.play.setups import Setup
from strata_game.ui.events import Activated, Focused, Key, PointerDown, PointerLeft, PointerMoved, PointerUp
from strata_rules.notation import read_moves
from tests.support.player import SIZES, Player
from tests.support.sessions import BOARD

C1, C3, E5 = read_moves("c1 c3 e5")


def focused(player):
    outline = player.app.outline()
    return next((each.name for each in outline.controls if each.id == outline.focus), None)


def test_tab_goes_round_the_buttons_that_can_be_used_and_shift_turns_it_back(player):
    visited = [player.key("tab") or focused(player) for _ in range(7)]
    assert visited == ["Back", "Terrain view", "More", "Lock", "Pencil", "Hint", "Back"]
    player.app.handle(Key("tab", shift=True))
    assert focused(player) == "Hint"


@pytest.mark.parametrize("key", ["enter", "space"])
def test_the_first_press_of_a_confirming_key_shows_the_cursor_and_the_second_pulses(player, key):
    player.key(key)
    assert (player.app.outline().focus, player.session.moves) == ("c3", ())
    player.key(key)
    assert player.session.moves == (C3,)


def test_an_arrow_takes_the_focus_from_a_button_to_the_board(player):
    player.key("tab", "up", "enter", "delete")
    assert (player.scene, player.session.undos) == ("Playing", 1)


def test_enter_on_an_undo_with_nothing_left_to_undo_does_not_pulse(player):
    player.pulse(C1)
    player.app.handle(Focused("button-u"))
    player.hover(E5)
    player.key("enter", "enter")
    assert player.session.moves == ()


def test_a_tile_under_the_mouse_does_not_take_a_screen_readers_focus(player):
    player.key("up")
    player.hover(E5)
    assert player.app.outline().focus is None


def test_the_cursor_keeps_the_focus_when_the_pulses_run_out(player):
    for name in ("c1", "e5", "e4"):
        player.app.handle(Focused(name))
        player.key("space", "space")
    assert (player.scene, player.app.outline().focus) == ("Exhausted", "e4")


@pytest.mark.parametrize(
    ("keys", "scene"), [("?", "Help"), ("escape r f1", "Help"), ("f1 f1 escape", "Playing")]
)
def test_help_opens_from_anywhere_but_only_once(player, keys, scene):
    player.key(*keys.split())
    assert player.scene == scene


def test_a_question_mark_in_a_field_does_not_open_help(player):
    player.key("escape", "e")
    player.app.handle(Key("?"))
    assert player.scene == "CodeEntry"


def test_buttons_show_their_keys_from_the_first_key_until_the_next_click(player):
    def shows_keys():
        return "H" in player.words.split()

    assert not shows_keys()
    player.key("tab")
    assert shows_keys()
    player.pulse(C1)
    assert (shows_keys(), focused(player)) == (False, None)


@pytest.mark.parametrize(
    ("touch", "held", "is_pulse"), [(True, 0.3, True), (True, 0.5, False), (False, 5, True)]
)
def test_only_a_finger_that_rests_for_about_half_a_second_is_holding(player, touch, held, is_pulse):
    player.app.handle(PointerDown(player.top_of(C1), touch))
    player.wait(held)
    player.app.handle(PointerUp(player.top_of(C1)))
    assert (bool(player.session.moves), bool(player.session.locks)) == (is_pulse, not is_pulse)


def test_a_lifted_finger_previews_nothing_and_a_mouse_still_does(player):
    cursors = [player.click(player.top_of(C1), touch) or player.view.cursor for touch in (True, False)]
    assert cursors == [None, C1]


def test_a_touch_that_the_system_takes_away_does_nothing(player):
    for event in (PointerDown(player.top_of(C1), True), PointerLeft(), PointerUp(player.top_of(C1))):
        player.app.handle(event)
    assert player.session.logged == 0


def test_a_mouse_may_wander_off_a_tile_and_back_before_it_is_released(player):
    player.app.handle(PointerDown(player.top_of(C1)))
    for cell in (E5, C1):
        player.hover(cell)
    player.app.handle(PointerUp(player.top_of(C1)))
    assert player.session.moves == (C1,)


@pytest.mark.parametrize("between", [Key("tab"), PointerMoved((0, 0))], ids=["a key", "a move"])
def test_two_clicks_with_something_between_them_are_no_double_click(home, between):
    player = Player(home, SIZES[2], BOARD)
    player.click(place := player.place_of("Hint"))
    player.app.handle(between)
    player.tap(place, touch=False)
    assert player.scene == "Playing"


def test_a_quick_tap_elsewhere_is_no_double_tap(home):
    player = Player(home, SIZES[2], BOARD)
    player.tap(player.place_of("Hint"), touch=True)
    player.tap(player.place_of("Give a hint"), touch=True)
    assert player.session.hints == 1


def test_a_board_that_is_only_watched_offers_no_tile_to_a_screen_reader(player):
    player.key("s", "y")
    player.app.handle(Activated("c1"))
    player.app.handle(Focused("c1"))
    outline = player.app.outline()
    assert (outline.focus, [each.id for each in outline.controls if "button" not in each.id]) == (None, [])


def test_the_picture_is_drawn_again_only_when_the_pointer_reaches_something_else(player):
    x, y = player.top_of(C1)
    places = (x, y), (x + 1, y), (0, 0), player.place_of("Hint")
    redrawn = [player.app.handle(PointerMoved(place)) or bool(player.app.frame()) for place in places]
    assert redrawn == [True, False, True, True]


@pytest.mark.parametrize(("keys", "scene"), [("l m t", "Playing"), ("f1 l m t", "Help")])
def test_a_key_for_a_tile_does_nothing_without_one(player, keys, scene):
    player.key(*keys.split())
    assert (player.scene, player.platform.cues) == (scene, [])


def test_the_arrows_pass_over_a_button_that_cannot_be_used(player):
    player.key("escape", "r", "down", "down")
    assert focused(player) == "Back"


def test_a_mistyped_code_is_explained_beside_its_field_until_it_is_changed(home):
    player = Player(home)
    player.key("e", *" 13000-001ay", "enter")
    outline = player.app.outline()
    assert (player.scene, outline.field.text, outline.field.kind) == ("CodeEntry", "13000-001AY", "code")
    assert "code" in outline.announcement
    assert outline.announcement in player.words
    player.key("backspace")
    assert player.app.outline().announcement == ""


def test_a_key_that_means_nothing_does_not_press_the_suggested_button(home):
    player = Player(home)
    player.key("j")
    assert player.scene == "Home"


def test_the_keyboard_carries_on_when_the_button_that_it_was_on_has_gone(player):
    player.key("h", "y")
    player.app.handle(Focused("button-x"))
    player.key("enter", "tab")
    assert focused(player) == "Back"


def test_tab_moves_on_from_a_button_that_has_just_been_used_up(player):
    player.pulse(C1)
    player.app.handle(Focused("button-u"))
    player.key("enter", "tab")
    assert focused(player) == "Lock"


def test_the_focus_is_not_carried_over_to_the_next_board(home):
    player = Player(home, first=Setup.for_stage(1))
    player.key("tab", "n")
    assert (player.scene, player.app.outline().focus) == ("Playing", None)
