"""What pygame's events mean to the game."""

import pygame
import pytest

from strata_game.platform.desktop.inputs import translate
from strata_game.storage.transfer import MOST_BYTES
from strata_game.ui import events

AT = 3, 4


@pytest.fixture(autouse=True)
def headless(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    pygame.display.init()


@pytest.mark.parametrize(
    ("kind", "button", "meaning"),
    [
        (pygame.MOUSEMOTION, None, events.PointerMoved(AT)),
        (pygame.MOUSEBUTTONDOWN, pygame.BUTTON_RIGHT, events.PointerDown(AT, secondary=True)),
        (pygame.MOUSEBUTTONUP, pygame.BUTTON_RIGHT, None),
        (pygame.MOUSEBUTTONDOWN, pygame.BUTTON_WHEELUP, None),
        (pygame.MOUSEBUTTONDOWN, pygame.BUTTON_X1, events.WentBack()),
        (pygame.MOUSEBUTTONDOWN, pygame.BUTTON_X2, events.WentForward()),
        (pygame.WINDOWLEAVE, None, events.PointerLeft()),
        (pygame.WINDOWMINIMIZED, None, events.Shown(False)),
        (pygame.WINDOWHIDDEN, None, events.Shown(False)),
        (pygame.WINDOWRESTORED, None, events.Shown(True)),
        (pygame.WINDOWEXPOSED, None, events.Shown(True)),
    ],
)
def test_the_mouse_and_the_window_are_understood(kind, button, meaning):
    event = pygame.Event(kind, pos=AT, button=button, touch=False)
    assert repr(translate(event)) == repr(meaning)  # As tuples, events of two kinds can be equal.


@pytest.mark.parametrize(
    ("key", "mod", "typed", "meaning"),
    [
        (pygame.K_KP_3, 0, "3", events.Key("3")),
        (pygame.K_SLASH, pygame.KMOD_SHIFT, "?", events.Key("?", shift=True)),
        (pygame.K_z, pygame.KMOD_CTRL, "", events.Key("z")),
        (pygame.K_z, pygame.KMOD_GUI | pygame.KMOD_SHIFT, "", events.Key("z", shift=True)),
        (pygame.K_y, pygame.KMOD_CTRL, "", events.Key("z", shift=True)),
        (pygame.K_r, pygame.KMOD_CTRL, "", None),
        (pygame.K_q, pygame.KMOD_GUI, "", None),
    ],
)
def test_control_undoes_and_redoes_and_leaves_other_shortcuts_to_the_system(key, mod, typed, meaning):
    assert translate(pygame.Event(pygame.KEYDOWN, key=key, mod=mod, unicode=typed, scancode=0)) == meaning


def test_a_latin_letter_means_itself_wherever_the_layout_puts_it():
    event = pygame.Event(pygame.KEYDOWN, key=pygame.K_z, scancode=pygame.KSCAN_Y, mod=0, unicode="z")
    assert translate(event) == events.Key("z")


def test_a_dropped_file_that_is_too_large_to_be_a_save_is_not_read(tmp_path):
    with (film := tmp_path / "film.mov").open("wb") as file:
        file.truncate(MOST_BYTES + 1)
    dropped = translate(pygame.Event(pygame.DROPFILE, file=str(film)))
    assert dropped == events.Message("film.mov is too large to be a save.", warning=True)


def test_a_letter_that_is_not_latin_goes_by_its_place_only_among_the_letter_keys():
    letter = "\N{CYRILLIC SMALL LETTER EF}"

    def at(place):
        return translate(pygame.Event(pygame.KEYDOWN, key=ord(letter), scancode=place, mod=0, unicode=letter))

    assert (at(pygame.KSCAN_A), at(pygame.KSCAN_Z)) == (events.Key("a"), events.Key("z"))
    assert at(pygame.KSCAN_1) == at(pygame.KSCAN_SEMICOLON)
