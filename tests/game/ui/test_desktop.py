"""The pygame platform without a display: its pixels, its input, and what it does for the screens."""

import math
from itertools import combinations

import pygame
import pytest

from strata_game.platform.desktop import painter
from strata_game.platform.desktop.services import Desktop
from strata_game.platform.desktop.speaker import Speaker
from strata_game.platform.desktop.window import Window
from strata_game.ui import theme
from strata_game.ui.board import terrain
from strata_game.ui.board.projection import Tile
from strata_game.ui.board.terrain import Column, Kind
from strata_game.ui.drawing import Frame, Text
from strata_game.ui.events import Message, Shown
from strata_game.ui.geometry import Box
from strata_rules.grid import CELLS, EVERYWHERE
from strata_rules.notation import read_moves
from tests.support.player import Player
from tests.support.sessions import BOARD, WIN


@pytest.fixture(autouse=True)
def headless(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")
    pygame.display.init()


@pytest.fixture
def window(game):
    pygame.display.set_mode((800, 600))
    return Window(game, Desktop(game.saves.folder), BOARD)


def press(window, *names, mod=0):
    for name in names:
        text = name * (len(name) == 1 and not mod)
        window.handle(pygame.Event(pygame.KEYDOWN, key=pygame.key.key_code(name), mod=mod, unicode=text))
        if text:
            window.handle(pygame.Event(pygame.TEXTINPUT, text=text))


def touch(window, cell):
    """Tap a tile as SDL reports a touch: once as a finger, and once more as the mouse."""
    assert window.app.page
    x, y = window.app.scene.view.box_of(cell).centre
    for finger, mouse in (
        (pygame.FINGERDOWN, pygame.MOUSEBUTTONDOWN),
        (pygame.FINGERUP, pygame.MOUSEBUTTONUP),
    ):
        window.handle(pygame.Event(finger, x=x / 800, y=y / 600, touch_id=1, finger_id=1))
        window.handle(pygame.Event(mouse, pos=(x, y), button=pygame.BUTTON_LEFT, touch=True))


def picture(frame):
    surface = pygame.Surface((frame.width, frame.height))
    painter.paint(frame, surface)
    return surface


def test_one_touch_is_one_pulse(window):
    touch(window, 2)
    assert window.app.navigator.live.session.moves == (2,)


def test_the_key_that_opens_a_field_is_not_typed_into_it_and_paste_works(window, monkeypatch):
    monkeypatch.setattr(pygame.scrap, "get_text", lambda: "000")
    press(window, "escape", "e", *"13")
    press(window, "v", mod=pygame.KMOD_CTRL)
    assert window.app.outline().field.text == "13000"


def test_a_failing_clipboard_is_explained_and_the_picture_can_still_be_saved(window, game, monkeypatch):
    def refuse(text):
        raise pygame.error

    monkeypatch.setattr(pygame.scrap, "put_text", refuse)
    for cell in read_moves(WIN):
        touch(window, cell)
    press(window, "s", "c")
    assert "clipboard is not available" in window.app.outline().announcement
    press(window, "return", "p")
    [card] = (game.saves.folder / "cards").iterdir()
    assert pygame.image.load(card).size == (1200, 630)
    assert str(card) in window.app.outline().announcement


def test_an_exported_save_can_be_dropped_on_the_window_and_a_folder_cannot(window, game):
    press(window, "escape", "o", "e", "e", "return")
    [exported] = (game.saves.folder / "exports").iterdir()
    window.handle(pygame.Event(pygame.DROPFILE, file=str(exported)))
    assert "no game" in window.app.outline().announcement
    window.handle(pygame.Event(pygame.DROPFILE, file=str(exported.parent)))
    assert "could not be read" in window.app.outline().announcement


@pytest.mark.parametrize(
    ("words", "leaves_ink"),
    [
        ("\N{VARIATION SELECTOR-16}", False),
        ("\u3000\u200c", False),
        ("a\0b", True),
        ("\udcff", True),
        ("漢字", True),
        ("Ζήνων", True),
    ],
    ids=ascii,
)
def test_any_nickname_or_file_name_can_be_painted(words, leaves_ink):
    surface = picture(Frame(40, 20, [Text(words, 0, 15, 14, theme.TEXT)], Box(0, 0, 40, 20)))
    assert any(pygame.image.tobytes(surface, "RGB")) == leaves_ink


@pytest.mark.parametrize("size", [(360, 640), (1366, 768)], ids=str)
def test_the_visible_top_of_a_low_column_among_high_ones_is_hit(home, size):
    player = Player(home, size, BOARD)
    player.key("v")
    view = player.view
    for cell in CELLS:
        crystals = {"source": (cell + 5) % 25, "target": (cell + 6) % 25}
        view.show(view.board._replace(resonant=0, stone=0, high=EVERYWHERE ^ 1 << cell, **crystals), None)
        player.app.handle(Shown(True))
        surface, (x, y), tile = picture(player.app.frame()), player.top_of(cell), view.projection.tile
        across, down = (range(-side // 2, side // 2, tile.step // 9) for side in tile.size)
        near = [(x + dx, y + dy) for dx in across for dy in down]
        visible = [point for point in near if surface.get_at(point)[:3] == theme.ONE.dark]
        assert len(visible) > 0.2 * len(near)
        assert {view.cell_under(point) for point in visible} == {cell}


@pytest.mark.parametrize("flat", [False, True])
def test_every_kind_of_column_looks_different_in_greyscale(flat):
    ground = [Column(kind, glass, beacon) for kind in terrain.GROUND for glass in (0, 1) for beacon in (0, 1)]
    greys = {}
    for column in [*ground, *(Column(kind) for kind in Kind if kind not in terrain.GROUND)]:
        commands = [
            *terrain.block(column, Tile(32, flat), (40, 40), 3),
            *terrain.emblem(column, Tile(32, flat), (40, 40)),
        ]
        grey = pygame.transform.grayscale(picture(Frame(80, 80, commands, Box(0, 0, 80, 80))))
        greys[column] = pygame.image.tobytes(grey, "RGB")[::3]
    for one, other in combinations(greys, 2):
        clearly_different = sum(abs(a - b) > 48 for a, b in zip(greys[one], greys[other], strict=True))
        assert clearly_different > 60, (one, other)


@pytest.mark.parametrize("flat", [False, True])
def test_an_animation_ends_on_the_picture_that_reduced_motion_shows_at_once(tmp_path, flat):
    pictures = {}
    for reduced in (True, False):
        player = Player(tmp_path / str(reduced), (640, 480), BOARD)
        player.saves.change_settings(reduced_motion=reduced, flat_view=flat, view_chosen=True)
        player.key("tab")
        player.pulse(*read_moves(WIN))
        surface = pygame.Surface((640, 480))
        for number in range(70):
            if frame := player.app.frame():
                painter.paint(frame, surface)
            if number in (0, 69):
                pictures[reduced, number] = pygame.image.tobytes(surface, "RGB")
            player.platform.seconds += 1 / 20
    assert pictures[True, 0] == pictures[True, 69] == pictures[False, 69] != pictures[False, 0]


@pytest.mark.parametrize(("driver", "audible"), [("dummy", True), ("no-such-device", False)])
def test_sound_plays_where_it_can_and_is_silent_where_it_cannot(monkeypatch, driver, audible):
    monkeypatch.setenv("SDL_AUDIODRIVER", driver)
    speaker = Speaker()
    speaker.synthesise()
    speaker.play("won")
    assert bool(pygame.mixer.get_init() and pygame.mixer.get_busy()) == audible
    pygame.mixer.quit()


@pytest.mark.parametrize(
    "letter", ["\N{CYRILLIC SMALL LETTER GHE}", "\N{GREEK SMALL LETTER THETA}"], ids=ascii
)
def test_a_letter_key_works_on_a_layout_with_no_latin_letters(window, letter):
    touch(window, 2)
    window.handle(
        pygame.Event(pygame.KEYDOWN, key=ord(letter), scancode=pygame.KSCAN_U, mod=0, unicode=letter)
    )
    assert window.app.navigator.live.session.moves == ()


def test_spare_time_paints_the_tiles_before_a_pulse_needs_them(window, monkeypatch):
    monkeypatch.setattr(painter, "_painted", {True: {}})
    window.prepare(until=0)
    assert not painter._painted[True]
    window.prepare(until=math.inf)
    assert painter._painted[True].keys() == set(window.app.sprites())


def test_copying_a_result_says_so_in_passing(tmp_path, monkeypatch):
    monkeypatch.setattr(pygame.scrap, "put_text", (clipboard := []).append)
    (desktop := Desktop(tmp_path)).share_text("I won.")
    assert (clipboard, desktop.messages) == (["I won."], [Message("Copied. Paste it anywhere.")])


def test_an_export_is_private_and_one_that_cannot_be_written_is_explained(tmp_path):
    desktop = Desktop(tmp_path)
    desktop.save_file("save", b"games")
    [exported] = (tmp_path / "exports").glob("2*-save")
    assert exported.stat().st_mode & 0o077 == 0
    assert desktop.messages == [Message(f"Saved as {exported}", warning=True)]
    (desktop := Desktop(exported)).save_file("save", b"games")
    assert [("could not be saved" in each.text, each.warning) for each in desktop.messages] == [(True, True)]


def test_import_says_to_drop_the_file_on_the_window(window):
    press(window, "escape", "o", "e", "i")
    assert "drop it on this window" in window.app.outline().announcement


def test_the_game_fills_a_window_that_has_been_resized(window):
    window.draw()
    surface = pygame.display.set_mode((900, 700))
    window.draw()
    assert surface.get_at((899, 699))[:3] == theme.PAGE.dark
