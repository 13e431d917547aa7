"""What the pages of help, the key to the marks and the cards that introduce something tell the player."""

import pytest

from strata_game.play.setups import Setup
from strata_game.ui.board.terrain import Kind
from strata_game.ui.widgets import diagrams
from tests.support.player import SIZES, Player


@pytest.fixture
def tiles(monkeypatch):
    """The tiles that are drawn as examples."""
    drawn, sample = [], diagrams.sample
    monkeypatch.setattr(
        diagrams, "sample", lambda page, box, column: drawn.append(column) or sample(page, box, column)
    )
    return drawn


def test_the_first_page_of_help_gives_each_rule_even_on_the_smallest_phone(home):
    rules = [
        "a path of tiles that are at zero and share a side",
        "counts a tile and its four neighbours down by one",
        "A 0 goes back to 2",
        "The order of your pulses never matters",
        "earns three stars. One or two over par earns two. Hints cost one star",
    ]
    player = Player(home, SIZES[0])
    player.key("f1")
    assert [rule for rule in rules if rule not in player.words] == []


@pytest.mark.parametrize(("size", "grids"), [(SIZES[0], 0), (SIZES[2], 2)])
def test_help_draws_the_countdown_and_where_there_is_room_the_reach_of_a_pulse(home, tiles, size, grids):
    Player(home, size).key("f1")
    assert [tile.kind for tile in tiles[9 * grids :]] == [Kind.TWO, Kind.ONE, Kind.ZERO, Kind.TWO]


def test_enter_turns_to_the_tiles_and_each_is_drawn_beside_its_own_meaning(player, tiles):
    player.key("f1")
    tiles.clear()
    player.key("enter")
    names = ["glass" if tile.glass else "beacon" if tile.beacon else tile.kind for tile in tiles]
    expected = {
        Kind.SOURCE: "gold crystal",
        Kind.TARGET: "blue crystal",
        Kind.CHARGED: "lights up",
        Kind.STONE: "Stone",
        "glass": "Glass",
        "beacon": "beacon",
    }
    meanings = dict(zip(names, player.app.outline().text, strict=True))
    assert [name for name, words in expected.items() if words not in meanings[name]] == []


def test_the_page_of_controls_covers_the_pointer_and_the_keyboard(player):
    player.key("f1", "right", "right")
    assert "Tap a tile to pulse it" in player.words
    assert "Space pulses it, T takes a pulse back, L locks it and M marks it" in player.words


def test_the_key_explains_each_mark_as_the_last_page_of_help_does(player):
    player.key("f1", "right", "right", "right")
    in_help = player.app.outline().text
    player.key("escape", "h", "y", "k")
    assert player.app.outline().text == in_help
    assert [line.split()[1] for line in in_help] == ["arrow", "padlock", "ring", "cross", "token", "tag"]


@pytest.mark.parametrize(
    ("board", "examples"), [(5, set()), (13, {(True, False)}), (17, {(False, True)})], ids=str
)
def test_a_chapters_card_shows_its_new_kind_of_tile_or_else_its_first_board(home, tiles, board, examples):
    player = Player(home, first=(setup := Setup.for_campaign(board)))
    assert {(tile.glass, tile.beacon) for tile in tiles} == examples
    assert (player.view and player.view.board) == (None if examples else setup.puzzle.board)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("n", "Every board has one shortest win"),
        ("s", "A board may have several shortest wins"),
        ("l", "takes about half a minute"),
        ("r", "Your usual time for a daily Mon Tue Wed Thu Fri Sat Sun"),
        ("o e", "Whoever has it can play as you"),
        ("o n", "anyone can see this name"),
        ("o i", "Forget me still erases the games of your old id"),
    ],
)
def test_a_menu_says_what_the_player_should_know_before_choosing(home, keys, words):
    player = Player(home)
    player.key(*keys.split())
    assert words in player.words


def test_the_last_page_of_help_has_no_next(player):
    player.key("f1", "right", "right", "right")
    assert [control.name for control in player.app.outline().controls if not control.enabled] == ["Next"]
