"""What the settings show of themselves, and what a field says as it is typed in."""

import pytest

from strata_game.ui.events import Typed
from tests.support.player import Player
from tests.support.statistics_server import ADDRESS, FakeNetwork


def names(player):
    return [control.name for control in player.app.outline().controls]


@pytest.mark.parametrize(
    ("by_player", "by_device", "name"),
    [
        (False, False, "Reduced motion, off"),
        (True, False, "Reduced motion, on"),
        (False, True, "Reduced motion, Your device asks for it, on"),
    ],
)
def test_motion_is_shown_as_reduced_if_the_player_or_their_device_asks(home, by_player, by_device, name):
    player = Player(home)
    player.platform.prefers_reduced_motion = by_device
    player.key("o", *"m" * by_player)
    assert name in names(player)


@pytest.mark.parametrize(("network", "server"), [(None, "None"), (FakeNetwork(), ADDRESS)])
def test_the_settings_name_the_server_and_the_players_id(home, network, server):
    player = Player(home, network=network)
    player.key("o", "v")
    assert names(player)[1:] == [f"Server, {server}", f"Player id, {player.game.sharing.player_id}"]
    player.press("Player id")
    assert player.game.sharing.player_id in player.words


def test_a_fault_takes_the_place_of_the_prompt_until_the_text_is_changed(home):
    player = Player(home)
    player.key("e", *"13000-001ay")
    [prompt] = player.app.outline().text
    assert prompt.startswith("Every board has a code")
    player.key("enter")
    assert player.app.outline().text == [player.app.outline().announcement]
    player.key("backspace")
    assert player.app.outline().text == [prompt]


def test_a_drawn_field_shows_the_end_of_a_long_text(home):
    player = Player(home)
    player.key("o", "a")
    player.app.handle(Typed("https://statistics.of.a.distant.example/relay"))
    assert "distant.example/relay_" in player.words
    assert "https://statistics" not in player.words


def test_classic_is_played_on_the_terrain_until_the_player_chooses_a_view(home):
    player = Player(home)
    player.key("s", "1")
    assert not player.view.flat
    player.key("escape", "escape", "d")
    assert player.view.flat
    player.key("v", "v", "escape", "s", "1")
    assert player.view.flat
