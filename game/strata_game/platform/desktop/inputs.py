"""Turns pygame's events into the app's."""

from contextlib import suppress
from pathlib import Path

import pygame

from strata_game.storage.transfer import MOST_BYTES
from strata_game.ui.events import (
    Event,
    FileChosen,
    Key,
    Message,
    PointerDown,
    PointerLeft,
    PointerMoved,
    PointerUp,
    Shown,
    Typed,
    WentBack,
    WentForward,
)


def translate(event: pygame.Event) -> Event | None:
    # SDL reports a touch both as a finger and as the mouse. Listening only to the mouse makes it one pulse.
    match event.type:
        case pygame.MOUSEMOTION:
            return PointerMoved(event.pos)
        case pygame.MOUSEBUTTONDOWN if event.button in (pygame.BUTTON_LEFT, pygame.BUTTON_RIGHT):
            return PointerDown(event.pos, event.touch, secondary=event.button == pygame.BUTTON_RIGHT)
        case pygame.MOUSEBUTTONDOWN if event.button == pygame.BUTTON_X1:
            return WentBack()
        case pygame.MOUSEBUTTONDOWN if event.button == pygame.BUTTON_X2:
            return WentForward()
        case pygame.MOUSEBUTTONUP if event.button == pygame.BUTTON_LEFT:
            return PointerUp(event.pos)
        case pygame.WINDOWLEAVE:
            return PointerLeft()
        case pygame.KEYDOWN:
            return _key(event)
        case pygame.TEXTINPUT:
            return Typed(event.text)
        case pygame.WINDOWEXPOSED | pygame.WINDOWRESTORED | pygame.WINDOWMAXIMIZED | pygame.WINDOWSHOWN:
            return Shown(True)
        case pygame.WINDOWMINIMIZED | pygame.WINDOWHIDDEN:
            return Shown(False)
        case pygame.DROPFILE:
            return _read(Path(event.file))
    return None


def _key(event: pygame.Event) -> Event | None:
    name = pygame.key.name(event.key).strip("[]")  # The keypad's digits are named [1] and so on.
    if event.mod & (pygame.KMOD_CTRL | pygame.KMOD_GUI):
        if name == "v":
            with suppress(pygame.error):
                return Typed(pygame.scrap.get_text())
        if name == "y":  # It means Redo, and must not answer a question as Y alone does.
            return Key("z", shift=True)
        if name != "z":
            return None
    name = "?" if event.unicode == "?" else "enter" if name == "return" else name
    return Key(name, shift=bool(event.mod & pygame.KMOD_SHIFT))


def _read(path: Path) -> Event:
    try:
        if path.stat().st_size > MOST_BYTES:
            return Message(f"{path.name} is too large to be a save.", warning=True)
        return FileChosen(path.read_bytes())
    except OSError as error:
        return Message(f"{path.name} could not be read: {error.strerror}.", warning=True)
