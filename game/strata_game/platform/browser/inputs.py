"""Turns what the page reports into the app's events."""

from collections.abc import Sequence
from typing import Any

from strata_game.ui import events

_KEY_NAMES = {" ": "space", "pageup": "page up", "pagedown": "page down"}


def translate(report: Sequence[Any]) -> events.Event:
    match report:
        case "pointerMoved", x, y:
            return events.PointerMoved((x, y))
        case "pointerDown", x, y, touch, secondary:
            return events.PointerDown((x, y), touch, secondary)
        case "pointerUp", x, y, held:
            return events.PointerUp((x, y), held)
        case ("pointerLeft",):
            return events.PointerLeft()
        case "key", key, shift:
            name = key.lower().removeprefix("arrow")
            return events.Key(_KEY_NAMES.get(name, name), shift)
        case "typed", text:
            return events.Typed(text, replaces=True)
        case "focused", control:
            return events.Focused(control)
        case "activated", control:
            return events.Activated(control)
        case ("wentBack",):
            return events.WentBack()
        case ("wentForward",):
            return events.WentForward()
        case "resized", width, height, ratio:
            return events.Resized(width, height, ratio)
        case "shown", visible:
            return events.Shown(visible)
        case "linkOpened", link:
            return events.LinkOpened(link)
        case "fileChosen", content:
            return events.FileChosen(bytes(content))
        case "fileRefused", name:
            return events.Message(f"{name} could not be read, or is too large to be a save.", warning=True)
        case ("copied",):
            return events.Message("Copied. Paste it anywhere.")
        case ("notCopied",):
            return events.Message(
                "This browser does not let the game use the clipboard. Save the picture instead.", True
            )
        case ("updated",):
            return events.Message("A new version is ready, and starts on your next visit.")
    raise ValueError(f"The page reported {report[0]!r}, which the game does not know.")
