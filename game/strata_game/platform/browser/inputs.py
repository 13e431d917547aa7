"""Turns what the page reports into the app's events."""

from collections.abc import Sequence
from typing import Any

from strata_game.ui.events import (
    Activated,
    Event,
    FileChosen,
    Focused,
    Key,
    LinkOpened,
    Message,
    PointerDown,
    PointerLeft,
    PointerMoved,
    PointerUp,
    Resized,
    Shown,
    Typed,
    WentBack,
    WentForward,
)

_KEY_NAMES = {" ": "space", "pageup": "page up", "pagedown": "page down"}


def translate(report: Sequence[Any]) -> Event:
    match report:
        case "pointerMoved", x, y:
            return PointerMoved((x, y))
        case "pointerDown", x, y, touch, secondary:
            return PointerDown((x, y), touch, secondary)
        case "pointerUp", x, y, held:
            return PointerUp((x, y), held)
        case ("pointerLeft",):
            return PointerLeft()
        case "key", key, shift:
            name = key.lower().removeprefix("arrow")
            return Key(_KEY_NAMES.get(name, name), shift)
        case "typed", text:
            return Typed(text, replaces=True)
        case "focused", control:
            return Focused(control)
        case "activated", control:
            return Activated(control)
        case ("wentBack",):
            return WentBack()
        case ("wentForward",):
            return WentForward()
        case "resized", width, height, ratio:
            return Resized(width, height, ratio)
        case "shown", visible:
            return Shown(visible)
        case "linkOpened", link:
            return LinkOpened(link)
        case "fileChosen", content:
            return FileChosen(bytes(content))
        case "fileRefused", name:
            return Message(f"{name} could not be read, or is too large to be a save.", warning=True)
        case ("copied",):
            return Message("Copied. Paste it anywhere.")
        case ("notCopied",):
            return Message(
                "This browser does not let the game use the clipboard. Save the picture instead.", True
            )
        case ("updated",):
            return Message("A new version is ready, and starts on your next visit.")
    raise ValueError(f"The page reported {report[0]!r}, which the game does not know.")
