"""What the app does for every scene: its theme, its sheets, and the saving of its clock."""

import pytest

from strata_game.ui.drawing import Scrim, Text
from strata_game.ui.events import Changed, Key, LinkOpened, Message, Shown
from strata_game.ui.geometry import Box
from strata_rules.notation import read_moves
from tests.support.player import Player
from tests.support.sessions import BOARD

[C1] = read_moves("c1")


def names(player):
    return [control.name for control in player.app.outline().controls]


@pytest.mark.parametrize("device_is_dark", [False, True])
def test_the_theme_goes_from_the_devices_own_to_light_to_dark_and_back(home, device_is_dark):
    player, seen = Player(home), []
    player.platform.prefers_dark = device_is_dark
    for key in "ottt":
        player.key(key)
        seen += [(name, player.frame.is_dark) for name in names(player) if name.startswith("Theme")]
    automatic = "Theme, Automatic", device_is_dark
    assert seen == [automatic, ("Theme, Light", False), ("Theme, Dark", True), automatic]


def test_the_switches_say_how_they_stand_and_sound_is_heard_as_it_comes_on(home):
    player = Player(home)
    player.key("o", "s", "m")
    assert {"Sound, off", "Reduced motion, on"} <= set(names(player))
    player.key("s", "m")
    assert {"Sound, on", "Reduced motion, off"} <= set(names(player))
    assert player.platform.cues == ["pulse"]
    player.platform.prefers_reduced_motion = True
    player.app.handle(Changed())
    assert "Reduced motion, Your device asks for it, on" in names(player)


def test_a_sheet_lies_over_the_darkened_scene_and_goes_without_trace(player):
    def layers():
        texts = (each.words if isinstance(each, Text) else type(each) for each in player.frame.commands)
        return [each for each in texts if each in (BOARD.name, Scrim, "Cancel")]

    player.key("h")
    assert layers() == [BOARD.name, Scrim, "Cancel"]
    player.key("escape")
    assert layers() == [BOARD.name]


def test_only_the_sheet_is_painted_again_until_something_beneath_it_changes(player):
    player.key("h")
    events = Key("tab"), Message("Copied."), Shown(True)
    painted = [player.app.handle(event) or player.app.frame().changed for event in events]
    assert painted == [player.app.page.sheet, *[Box(0, 0, 1366, 768)] * 2]


def test_good_news_outlasts_a_key_but_not_a_few_seconds(player):
    player.app.handle(Message("Copied."))
    player.key("tab")
    player.wait(3)
    assert ("Copied." in player.words, 0 < player.app.delay < 1) == (True, True)
    player.wait(1)
    assert "Copied." not in player.words


@pytest.mark.parametrize(
    "leave",
    [
        lambda player: player.app.close(),
        lambda player: player.app.handle(Shown(False)),
        lambda player: player.key("escape"),
        lambda player: player.app.handle(LinkOpened("#board=2D0Q7-8QKXQ")) or player.wait(0),
    ],
    ids=["closing", "hiding", "back", "a link"],
)
def test_however_a_board_is_left_its_last_second_is_saved(player, leave):
    player.pulse(C1)
    player.platform.seconds += 1
    leave(player)
    assert [game.active_ms for game in player.game.waiting() if game.moves] == [1000]


def test_a_machine_that_slept_adds_two_seconds_at_most_and_a_question_does_not_stop_the_clock(player):
    player.platform.seconds += 3600
    player.key("h")
    player.wait(1)
    assert player.app.navigator.live.active_ms == 3000


def test_help_turns_through_its_four_pages_and_stops_at_each_end(player):
    titles = [player.key(key) or player.app.page.title for key in ("f1", "left", *["right"] * 4, "left")]
    assert titles == [*["How to play"] * 2, "The tiles", "Controls", *["The marks"] * 2, "Controls"]


def test_a_frame_has_the_board_between_the_ground_and_the_page(player):
    board = list(player.view.draw())
    assert player.frame.commands[1:] == [*board, *player.app.page.draw()]


def test_the_whole_screen_is_painted_while_the_board_still_moves_under_a_sheet(player):
    player.pulse(C1)
    player.key("h")
    player.app.handle(Key("tab"))
    assert player.app.frame().changed.width == player.frame.width


def test_a_board_names_the_sprites_to_paint_ahead_and_a_menu_has_none(player):
    assert any(player.app.sprites())
    player.key("f1")
    assert not any(player.app.sprites())
