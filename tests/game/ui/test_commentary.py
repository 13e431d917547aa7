"""What the player is told during a game: in words, in sounds, and through a screen reader."""

from datetime import date

import pytest

from strata_game.play.setups import Setup
from strata_game.ui import theme
from strata_game.ui.drawing import Fill
from strata_game.ui.events import Focused, PointerDown, PointerLeft, PointerUp
from strata_rules.grid import cells_in
from strata_rules.notation import CELL_NAMES, read_moves
from tests.support.player import Player
from tests.support.sessions import BOARD, WIN, win
from tests.support.tour import ask, run_out

A1, C1, E5 = read_moves("a1 c1 e5")
WITH_BOTH = Setup.for_day(date(2027, 3, 3))
"""A board with glass and beacons."""


@pytest.fixture
def veteran(home):
    """A player on the known board, whose first game is behind them."""
    win(Player(home).game, Setup.for_campaign(1))
    return Player(home, first=BOARD)


def on_tile(player, name, *keys):
    player.app.handle(Focused(name))
    player.key(*keys)


def heard(player):
    return player.app.outline().announcement


@pytest.mark.parametrize(
    ("name", "keys", "reason"),
    [
        ("a1", "space", "A crystal cannot be pulsed."),
        ("a1", "l", "Only a tile that can be pulsed takes a padlock."),
        ("a1", "m", "Only a tile with a digit takes a pencil mark."),
        ("c1", "t", "There is no pulse on c1 to take back."),
        ("c1", "l space", "That tile is locked. Hold it, or use Lock, to unlock it."),
    ],
)
def test_a_refusal_is_explained_and_heard(player, name, keys, reason):
    on_tile(player, name, *keys.split())
    assert (heard(player), player.platform.cues) == (reason, ["refused"])


def test_a_refusal_goes_with_the_next_press_and_not_with_the_pointer_leaving(player):
    player.pulse(A1)
    player.app.handle(PointerLeft())
    assert "cannot be pulsed" in player.words
    player.key("tab")
    assert "cannot be pulsed" not in player.words


def test_each_kind_of_move_has_its_sound(player):
    player.pulse(E5, C1)
    player.key("u", "u", "h", "y")
    player.pulse(*read_moves(WIN))
    assert player.platform.cues[:5] == ["pulse", "nearer", "undo", "undo", "hint"]
    assert player.platform.cues[-1] == "won"


@pytest.mark.parametrize(
    ("setup", "advice", "refusal"),
    [
        (BOARD, "You are out of pulses. Undo is free", "You are out of pulses. Take one back first."),
        (Setup.for_campaign(1), "You have no taps left.", "You are out of taps. Take one back first."),
    ],
    ids=["pulses", "taps"],
)
def test_a_player_who_has_run_out_is_led_to_undo(home, setup, advice, refusal):
    player = Player(home, first=setup)
    assert not any(button.primary for _, button in player.app.page.buttons)
    run_out(player)
    assert (advice in player.words, player.platform.cues[-1]) == (True, "exhausted")
    assert [button.label for _, button in player.app.page.buttons if button.primary] == ["Undo"]
    player.pulse(max(cells_in(player.view.board.pulsable)))
    assert heard(player) == refusal


def test_a_third_tap_says_what_it_did(player):
    player.pulse(C1, C1, C1)
    assert heard(player) == "A third tap takes back the first two."


def test_the_first_board_asks_for_a_brief_tap_on_a_number_and_takes_no_padlock(home):
    player = Player(home, first=Setup.for_campaign(1))
    player.pulse(player.view.board.source)
    assert heard(player) == "Tap a tile with a number."
    place = player.top_of(player.session.setup.puzzle.witness[0])
    player.app.handle(PointerDown(place, touch=True))
    player.app.handle(PointerUp(place, held=1))
    assert (heard(player), player.session.logged) == ("Holding only shows a preview. Tap briefly instead.", 0)


def test_only_the_campaigns_very_first_pulse_is_pointed_out(home, tmp_path):
    player = Player(home, first=Setup.for_campaign(1))
    assert "Tap the outlined tile." in player.words
    player.pulse(max(cells_in(player.view.board.pulsable & ~player.view.notes.pointed)))
    assert ("outlined" in player.words, player.view.notes.pointed) == (False, 0)
    second = Player(tmp_path / "other", first=Setup.for_campaign(2))
    assert ("outlined" in second.words, second.view.notes.pointed) == (False, 0)


def test_the_rules_stay_up_for_the_whole_of_a_first_game(player):
    player.pulse(C1)
    assert (
        "Link the two crystals. A tap takes 1 off a tile and its neighbours. Zeros connect." in player.words
    )
    assert "glass" not in player.words


def test_after_a_pulse_the_boards_idea_gives_way_to_how_far_the_link_is(veteran):
    assert heard(veteran) == f"{BOARD.lesson.rstrip('.')}. 6 pulses left."
    veteran.pulse(C1)
    assert heard(veteran).endswith("The link needs at least 1 more zero. 5 pulses left.")


def test_a_second_attempt_is_compared_with_the_best_run_pulse_by_pulse(player):
    player.pulse(*read_moves(WIN))
    player.key("r")
    player.pulse(E5)
    assert "At this point your best run needed 1 more." in player.words
    player.pulse(*read_moves("e5 a5 a5"))
    assert "At this point your best run had won." in player.words


@pytest.mark.parametrize(
    ("locked", "name", "words"),
    [
        ("", "d2", "Tile d2 needs 2 pulses to reach 0. Only c2, d1 and d2 can move it."),
        ("b3 b2", "b3", "Tile b3 is at 0. Only a3 and c3 can move it."),
        ("c1 d1 d2", "d1", "Tile d1 needs 1 pulse to reach 0. No unlocked tile can move it."),
    ],
)
def test_a_pencilled_tile_says_what_it_needs_and_what_can_move_it(player, locked, name, words):
    for each in locked.split():
        on_tile(player, each, "l")
    on_tile(player, name, "m")
    assert words in player.words
    assert heard(player).startswith(f"{player.view.describe(*read_moves(name))}.")


@pytest.mark.parametrize("key", ["left", "space", "p", "h y x"])
def test_what_can_move_a_tile_is_put_away_when_the_player_moves_on(player, key):
    on_tile(player, "d2", "m", *key.split())
    assert "can move it" not in player.words


def test_the_pencil_says_how_it_is_used_previews_no_pulse_and_is_put_down_by_a_hint(player):
    player.press("Pencil")
    assert ("Tap a tile to ring it" in player.words, player.view.previews) == (True, False)
    assert [button.label for _, button in player.app.page.buttons if button.selected] == ["Pencil"]
    ask(player, "h")
    player.pulse(C1)
    assert player.session.moves == (C1,)


def test_a_held_finger_still_pencils_while_the_pencil_is_on(player):
    player.press("Pencil")
    player.app.handle(PointerDown(player.top_of(C1), touch=True))
    player.app.handle(PointerUp(player.top_of(C1), held=1))
    assert (player.session.marks, player.session.locks) == (1 << C1, 0)


def test_a_mark_that_a_hint_hides_is_confirmed_in_words(player):
    ask(player, "h")
    told = [on_tile(player, "e5", key) or heard(player) for key in "llm"]
    assert told == ["Locked e5.", "Unlocked e5.", "Marked e5."]


def test_a_tool_puts_the_hint_away(player):
    ask(player, "h")
    player.key("p")
    assert "Tap a tile to ring it" in player.words


def test_a_hints_button_says_what_comes_next_and_a_double_pulse_asks_for_its_second_tap(home):
    player, labels = Player(home, first=Setup.for_campaign(2)), []
    while "Do it" not in labels:
        ask(player, "h")
        labels += [button.label for _, button in player.app.page.buttons if button.primary]
    assert [label for label in labels if label != "Go on"] == ["Why?", "Show", "Do it"]
    [cell] = cells_in(player.view.notes.pointed)
    assert f"The move Pulse {CELL_NAMES[cell]} twice." in player.words
    player.pulse(cell)
    assert heard(player) == "Once more."


def test_a_hints_first_card_has_no_previous_and_undo_keeps_its_key(player):
    player.pulse(C1)
    ask(player, "h")
    assert [each.name for each in player.app.outline().controls if not each.enabled] == ["Previous"]
    player.key("u")
    assert player.session.moves == ()


def test_the_row_of_pulses_names_those_spent_and_shows_in_gold_those_left_to_par(player):
    player.pulse(E5)
    chips = [each.colour for each in player.app.page.commands if isinstance(each, Fill)][:6]
    assert chips == [theme.PANEL, *[theme.STAR] * 2, *[theme.DISABLED] * 3]
    assert "e5 5 pulses left" in player.words


@pytest.mark.parametrize(
    ("setup", "lessons", "told"),
    [
        (WITH_BOTH, "", True),
        (WITH_BOTH, "warm-up", False),
        (BOARD, "", False),
    ],
)
def test_glass_and_suns_are_explained_only_where_they_are_and_until_the_warm_up(
    veteran, home, setup, lessons, told
):
    veteran.game.change_settings(lessons=lessons)
    veteran.key("escape")
    words = Player(home, first=setup).words
    assert ("Light every sun too." in words, "Framed tiles are glass" in words) == (told, told)


def test_a_campaign_board_keeps_its_own_tip_up_and_adds_no_rules_or_offer(home):
    player = Player(home, first=(setup := Setup.for_campaign(18)))
    assert heard(player) == f"{setup.lesson.rstrip('.')}. {setup.puzzle.budget} pulses left."
    assert "Free lesson" not in player.words
    player.pulse(setup.puzzle.witness[0])
    assert setup.lesson.rstrip(".") in player.words


def test_a_finger_held_on_glass_shows_what_can_move_it_and_is_not_refused(home):
    player = Player(home, first=WITH_BOTH)
    place = player.top_of(min(cells_in(player.view.board.glass)))
    player.app.handle(PointerDown(place, touch=True))
    player.app.handle(PointerUp(place, held=1))
    assert ("can move it" in player.words, player.platform.cues) == (True, [])


def test_a_crystal_is_never_described_as_a_tile_that_pulses_move(player):
    player.pulse(A1)
    assert "can move it" not in player.words


def test_the_first_boards_have_no_lock_or_pencil_but_their_keys_work(home):
    player = Player(home, first=Setup.for_campaign(1))
    assert not {"Lock", "Pencil"} & set(player.words.split())
    player.key("p")
    assert "Tap a tile to ring it" in player.words
