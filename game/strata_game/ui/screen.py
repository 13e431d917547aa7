"""Between pygame and the scenes: events in, pixels out."""

from collections.abc import Callable
from contextlib import suppress

import pygame
from pygame import Event, FRect, Rect, Surface

from strata_game.ui import paint, theme
from strata_game.ui.app import App
from strata_game.ui.page import Button, Page
from strata_game.ui.paint import Point
from strata_game.ui.scene import Scene
from strata_game.ui.scenes.learning import Help

_ARROWS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
_CONFIRM = ("return", "enter", "space")


class Screen:
    def __init__(self, app: App, size: tuple[int, int]) -> None:
        self.app, self.size = app, size
        self.focus: int | None = None
        """The button that the keyboard is on."""
        self._hovered: int | None = None
        self._key_opened_scene = False
        self._page: Page | None = None
        self._composed_for: Scene | None = None
        self._stale = self._was_moving = True

    @property
    def page(self) -> Page:
        """Composed on demand, so that input which outruns the frames still meets the right buttons."""
        if self._page is None:
            if self.app.scene is not self._composed_for:
                self._composed_for, self.focus, self._hovered = self.app.scene, None, None
            self._page = Page(self.size)
            self.app.scene.compose(self._page)
            if self.focus is not None and self.focus >= len(self._page.buttons):
                self.focus = None
        return self._page

    def resize(self, size: tuple[int, int]) -> None:
        self.size, self._page, self._stale = size, None, True

    def handle(self, event: Event) -> None:
        # SDL reports a touch as a finger and as the mouse. Listening only to the mouse makes it one pulse.
        if event.type == pygame.MOUSEMOTION:
            self._hover(event.pos)
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            self._changing(lambda: self._press(event.pos, getattr(event, "touch", False)))
        elif event.type == pygame.KEYDOWN:
            before, self._hovered = self.app.scene, None
            self._changing(lambda: self._key(event))
            # A key is reported again as text, which the scene that it opened must not take for typing.
            self._key_opened_scene = self.app.scene is not before
        elif event.type == pygame.TEXTINPUT and not self._key_opened_scene:
            self._changing(lambda: self.app.scene.type_text(event.text))
        elif event.type == pygame.WINDOWEXPOSED:
            self._stale = True
        elif event.type == pygame.QUIT:
            self.app.quit()

    def tick(self, active_seconds: float) -> None:
        changed = True
        with self.app.explaining():
            changed = self.app.tick(active_seconds)
        if changed:
            self.resize(self.size)

    def draw(self, surface: Surface) -> Rect | None:
        """Returns the part of the surface that changed, if any did."""
        page, view, now = self.page, self.app.scene.view, self.app.timer()
        is_moving = view is not None and view.is_moving(now)
        if self._stale:
            area = surface.get_rect()
        elif view and self._was_moving:
            area = view.box
        else:
            if view:
                view.rehearse()
            return None
        self._stale, self._was_moving = False, is_moving
        surface.set_clip(area)
        surface.blit(paint.backdrop(self.size), area, area)
        if view:
            view.draw(surface, now)
        page.draw(surface, self.focus if self._hovered is None else self._hovered)
        if self.app.job:
            self._draw_progress(surface, self.app.job.label)
        surface.set_clip(None)
        return area

    def _changing(self, change: Callable[[], object]) -> None:
        with self.app.explaining():
            change()
        self.resize(self.size)

    def _hover(self, point: Point) -> None:
        page, scene = self.page, self.app.scene
        hovered = next(
            (index for index, (box, _) in enumerate(page.buttons) if box.collidepoint(point)), None
        )
        self._stale |= hovered != self._hovered
        self._hovered = hovered
        if scene.view and scene.takes_pulses and (cell := scene.view.cell_under(point)) != scene.view.cursor:
            scene.view.cursor, self._stale = cell, True

    def _press(self, point: Point, is_touch: bool) -> None:
        self._hover(point)
        scene, self.focus, self._key_opened_scene = self.app.scene, None, False
        if self._hovered is not None:
            _activate(self.page.buttons[self._hovered][1])
        elif scene.view and scene.takes_pulses and (cell := scene.view.press(point)) is not None:
            scene.pulse(cell)
            if is_touch:
                scene.view.cursor = None  # A lifted finger hovers over nothing.

    def _key(self, event: Event) -> None:
        buttons, scene = [button for _, button in self.page.buttons], self.app.scene
        key = pygame.key.name(event.key).strip("[]")  # The keypad's digits are named [1] and so on.
        view = scene.view if scene.takes_pulses else None
        if key == "v" and event.mod & (pygame.KMOD_CTRL | pygame.KMOD_GUI):
            with suppress(pygame.error):
                scene.type_text(pygame.scrap.get_text())
        elif key == "tab":
            self._step_focus(-1 if event.mod & pygame.KMOD_SHIFT else 1)
        elif key in _CONFIRM and self.focus is not None:
            _activate(buttons[self.focus])
        elif key in _CONFIRM and view:
            if view.cursor is not None:
                scene.pulse(view.cursor)
            view.move_cursor(0, 0)
        elif key in _ARROWS and view:
            self.focus = None
            view.move_cursor(*_ARROWS[key])
        elif shortcut := next((button for button in buttons if key in button.keys), None):
            _activate(shortcut)
        elif key in _ARROWS:
            self._step_focus(sum(_ARROWS[key]))
        elif key in ("return", "enter") and (
            default := next((each for each in buttons if each.primary), None)
        ):
            _activate(default)
        elif (key == "f1" or (event.unicode == "?" and not scene.takes_text)) and not isinstance(scene, Help):
            self.app.open(Help(self.app))

    def _step_focus(self, direction: int) -> None:
        """In reading order, whatever order the scene laid them out in."""
        buttons = self.page.buttons
        order = sorted(range(len(buttons)), key=lambda index: buttons[index][0].topleft[::-1])
        order = [index for index in order if buttons[index][1].enabled or index == self.focus][::direction]
        self.focus = order[0] if self.focus is None else order[(order.index(self.focus) + 1) % len(order)]

    def _draw_progress(self, surface: Surface, label: str) -> None:
        toast = Page(self.size)
        box = FRect(0, 0, 130, 34).move_to(center=toast.frame.center)
        toast.figure(box, lambda target, place: paint.panel(target, place, theme.TEXT, place.height))
        toast.line(box, label, 15, theme.NIGHT, "center")
        toast.draw(surface)


def _activate(button: Button) -> None:
    if button.enabled:
        button.action()
