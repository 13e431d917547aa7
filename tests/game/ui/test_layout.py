"""Every screen at every size, measured in the desktop's real font."""

import subprocess
import sys
from datetime import timedelta
from itertools import combinations
from pathlib import Path

import pygame
import pytest

from strata_game.platform.desktop.painter import paint, text_width
from strata_game.play.setups import Setup
from strata_game.ui import theme
from strata_game.ui.drawing import Fill, Frame, Scrim, Text
from strata_game.ui.events import Message, Resized
from strata_game.ui.geometry import Box
from strata_game.ui.navigation import Play
from strata_rules.campaign import BOARDS
from strata_rules.notation import read_moves
from tests.support.player import SIZES, Player
from tests.support.sessions import BOARD, NOON, WIN
from tests.support.statistics_server import FakeNetwork
from tests.support.tour import tour

every_size = pytest.mark.parametrize("size", SIZES, ids=str)

EVERY_SCENE = """
import pathlib, random, sys
from strata_game.ui.scenes.scene import Scene
from tests.support.player import Player
from tests.support.statistics_server import FakeNetwork
from tests.support.tour import tour

def family(parent):
    return [each for child in parent.__subclasses__() for each in (child, *family(child))]

random.seed(1)
player = Player(pathlib.Path(sys.argv[1]), (360, 640), taught=False, network=FakeNetwork())
seen = {type(player.app.scene) for _ in tour(player) if player.words}
print([scene.__name__ for scene in family(Scene) if not any(issubclass(each, scene) for each in seen)])
print("pygame" in sys.modules)
"""


def ink(text):
    return Box(
        text.left,
        text.baseline - 0.72 * text.size,
        text_width(text.words, text.bold) * text.size,
        0.9 * text.size,
    )


def overlap(one, other):
    across = min(one.right, other.right) - max(one.left, other.left)
    return across > 0 and min(one.bottom, other.bottom) > max(one.top, other.top)


def test_the_tour_visits_every_scene_with_no_pygame_loaded(tmp_path):
    command = [sys.executable, "-c", EVERY_SCENE, tmp_path]
    done = subprocess.run(command, cwd=Path(__file__).parents[3], capture_output=True, text=True)
    assert done.stdout.splitlines() == ["[]", "False"], done.stderr


@every_size
def test_on_every_screen_nothing_is_cut_off_overlapping_or_tiny(home, size):
    player = Player(home, size, taught=False, text_width=text_width, network=FakeNetwork())
    window = Box(0, 0, size[0] + 1, size[1] + 1)
    tiny, smallest = [], 11 * Resized(*size).ratio
    for stop in tour(player):
        page = player.app.page
        lines = [command for command in page.commands if isinstance(command, Text)]
        tiny += [(stop, line.words) for line in lines if line.size < smallest]
        if player.view:
            assert player.view.projection.tile.smallest_type >= smallest
        board = [player.view.box] if player.view else []
        for boxes in ([*map(ink, lines), *board], [box for box, _ in page.buttons] + board):
            for box in boxes:
                assert window.holds((box.left, box.top)), stop
                assert window.holds((box.right, box.bottom)), stop
            assert [pair for pair in combinations(boxes, 2) if overlap(*pair)] == [], stop
    assert not tiny, str(tiny)


@pytest.mark.parametrize("size", SIZES[:3], ids=str)
def test_every_campaign_tip_and_days_caption_fits_a_phone_and_the_board_keeps_still(home, size):
    player = Player(home, size, text_width=text_width)
    week = [Setup.for_day(NOON.date() - timedelta(days)) for days in range(7)]
    for setup in [*(Setup.for_campaign(board.number) for board in BOARDS), *week]:
        player.app.navigator.do(lambda setup=setup: Play(setup))
        player.app.handle(Resized(*size))
        if player.scene == "ChapterOpening":
            player.key("p")
        assert min(each.size for each in player.app.page.commands if isinstance(each, Text)) >= 11, (
            setup.series
        )
        place = player.view.box
        player.pulse(setup.puzzle.board.source)
        assert (player.view.box, place.height >= 200) == (place, True), setup.series


@every_size
def test_one_list_of_moves_gives_the_same_log_at_every_size(home, size):
    player = Player(home, size, BOARD)
    player.pulse(*read_moves(f"e5 e5 e5 {WIN}"))
    log = player.saves.sessions.load_with_log(player.session.id)[1]
    assert ([action.text for action in log], player.scene) == (
        ["e5", "e5", "take e5", "take e5", *WIN.split()],
        "Won",
    )


def luminance(colour):
    """A colour's relative luminance, as WCAG 2 defines it."""
    shares = (part / 255 for part in colour[:3])
    red, green, blue = (
        each / 12.92 if each <= 0.04045 else ((each + 0.055) / 1.055) ** 2.4 for each in shares
    )
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def test_all_text_has_a_contrast_of_4_5_to_1_with_what_is_painted_behind_it_in_both_themes(home):
    player = Player(home, (360, 640), taught=False, text_width=text_width, network=FakeNetwork())
    surface, faint, checked = pygame.Surface((360, 640)), set(), 0
    for stop in tour(player):
        player.wait(0)
        commands = player.frame.commands
        first = max((at for at, each in enumerate(commands) if isinstance(each, Scrim)), default=0)
        for is_dark in (False, True):
            for at, command in enumerate(commands):
                # WCAG asks nothing of a control that cannot be used, or of what lies under a sheet.
                if isinstance(command, Text) and at > first and command.colour != theme.DISABLED:
                    behind = surface.get_at([round(each) for each in ink(command).centre])
                    darker, lighter = sorted(map(luminance, (behind, command.colour[is_dark])))
                    checked += 1
                    if (lighter + 0.05) / (darker + 0.05) < 4.5:
                        faint.add((stop, command.words, is_dark))
                elif not isinstance(command, Text):
                    paint(Frame(360, 640, [command], Box(0, 0, 360, 640), is_dark), surface)
    assert checked > 2000
    assert not faint


@pytest.mark.parametrize("size", [(320, 568), (390, 844), (1366, 768)], ids=str)
def test_every_target_is_44_pixels_each_way(home, size):
    player = Player(home, size, taught=False, network=FakeNetwork())
    player.platform.has_text_fields = True
    small = set()
    for stop in tour(player):
        for control in player.app.outline().controls:
            # Ten pulses cannot stand side by side at that width on a phone, and Undo does their work too.
            width = 44 if control.name.startswith("Take back") else control.box.width
            is_terrain = not control.id.startswith("button") and not player.view.flat
            if min(width, control.box.height) < 44 and not is_terrain:
                small.add((stop, control.name))
    assert not small


@pytest.mark.parametrize("size", SIZES[:3], ids=str)
@pytest.mark.parametrize("keys", ["", "hy", "."], ids=["board", "hint", "sheet"])
def test_on_a_phone_a_passing_message_is_on_the_screen_and_below_the_heading(home, size, keys):
    player = Player(home, size, BOARD, text_width=text_width)
    name = next(each for each in player.frame.commands if isinstance(each, Text) and each.words == BOARD.name)
    player.key(*keys)
    toast = toast_on(player)
    assert ink(name).bottom < toast.top < toast.bottom < size[1]


@pytest.mark.parametrize("size", SIZES[:5], ids=str)
@pytest.mark.parametrize(("keys", "needed"), [("", "pulses left"), ("hy", "Look")])
def test_a_passing_message_hides_no_tile_and_not_the_hint_or_else_the_count(home, size, keys, needed):
    player = Player(home, size, BOARD, text_width=text_width)
    player.key(*keys)
    lines = [ink(each) for each in player.frame.commands if isinstance(each, Text) and needed in each.words]
    toast = toast_on(player)
    assert lines
    assert [box for box in (*lines, player.view.box) if overlap(box, toast)] == []


def toast_on(player):
    player.app.handle(Message("Copied."))
    player.wait(0)
    return next(Box(*each[:4]) for each in reversed(player.frame.commands) if isinstance(each, Fill))


@pytest.mark.parametrize("size", [(1024, 600), (1366, 768)], ids=str)
def test_on_a_laptop_a_passing_message_covers_no_words_and_no_tile(home, size):
    player = Player(home, size, BOARD, text_width=text_width)
    player.pulse(player.view.board.source)
    assert "cannot be pulsed" in player.words
    *_, toast = (Box(*each[:4]) for each in player.frame.commands if isinstance(each, Fill))
    lines = [ink(each) for each in player.app.page.commands if isinstance(each, Text)]
    assert [box for box in (*lines, player.view.box) if overlap(box, toast)] == []
