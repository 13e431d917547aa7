"""The one object that a platform talks to. It has no loop and no thread of its own.

A platform passes each event to `App.handle`. After that, and whenever `App.delay` has run out, it calls
`App.frame` and paints what comes back.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from strata_game.errors import SaveError, StaleSessionError
from strata_game.game import Game
from strata_game.ui import theme
from strata_game.ui.controls import Controls
from strata_game.ui.drawing import Command, Frame, Scrim, Sprite, filled
from strata_game.ui.events import (
    Changed,
    Event,
    FileChosen,
    Key,
    LinkOpened,
    Message,
    PointerDown,
    PointerLeft,
    PointerMoved,
    PointerUp,
    Resized,
    Shown,
)
from strata_game.ui.geometry import Box
from strata_game.ui.navigation import Action
from strata_game.ui.navigator import Navigator, Start
from strata_game.ui.platform import Outline, Platform
from strata_game.ui.scenes.notice import Notice
from strata_game.ui.scenes.scene import Scene
from strata_game.ui.widgets import layouts
from strata_game.ui.widgets.page import Page

_FRAMES_BEFORE_MESSAGE = 8
"""A deal that is over in fewer frames than this shows no message."""
_DEALING = "Dealing..."
_LONGEST_DELAY = 1.0
_LONGEST_ACTIVE_GAP = 2.0
"""A longer gap between frames means that the machine slept, which is not playing time."""
_TOAST_SECONDS = 3.5
_BRIGHTNESS_UNDER_A_SHEET = 0.55


class App:
    def __init__(self, game: Game, platform: Platform, screen: Resized, first: Start = None) -> None:
        self._game, self._platform, self._screen = game, platform, screen
        self.navigator = Navigator(game, platform)
        self.navigator.start(first)
        self._controls = Controls(self.scene, self._platform.now)
        self._covered: dict[Scene, Controls] = {}
        """The controls of the scenes that others have opened over."""
        self._page: Page | None = None
        self._toast, self._toast_until = "", math.inf
        self._counted_to, self._frames_dealing = platform.now(), 0
        self._is_visible = self._is_stale = True
        self._show_keys = False
        self._last_setting: object = None
        self._beneath: Page | None = None
        """The page that the sheet on screen lies over."""
        self._was_moving = self._has_drawn = self._is_remarking = False
        self._today, self._theme = game.today, game.settings.theme

    @property
    def scene(self) -> Scene:
        return self.navigator.scene

    @property
    def is_dark(self) -> bool:
        return self._platform.prefers_dark if self._theme == "system" else self._theme == "dark"

    @property
    def has_quit(self) -> bool:
        return self.navigator.has_quit

    @property
    def page(self) -> Page:
        """The scene's page, composed on demand so that input between frames finds the right buttons."""
        if self._page is None:
            try:
                self._page = self._compose()
            except SaveError as error:
                self.navigator.explain(error)
                self._invalidate()
                self._page = self._compose()
        return self._page

    @property
    def delay(self) -> float:
        """Seconds until `frame` is next needed, if no event comes first. Zero means at the next refresh."""
        if self._is_stale or self._was_moving or self.navigator.dealing:
            return 0
        due = min(self._toast_until, math.inf if self.scene.due is None else self.scene.due)
        return max(0, min(_LONGEST_DELAY, due - self._platform.now()))

    def handle(self, event: Event) -> None:
        self._count_time()
        match event:
            case Resized():
                self._screen = event
                self._invalidate()
            case Changed():
                self._invalidate()
            case Shown(visible):
                self._is_visible, self._last_setting = visible, None
                # The date may have changed while the game was hidden, and a hidden game may be killed.
                self._do(self._refresh if visible else self._save_clock)
            case Message(text, warning=True):
                self._do(lambda: Notice(self._game, self._platform, text))
            case Message(text):
                self._say(text, self._platform.now() + _TOAST_SECONDS)
            case LinkOpened(link):
                self._do(partial(self.navigator.open_link, link))
            case FileChosen(content):
                self._do(partial(self.navigator.import_save, content))
            case PointerMoved():
                before = self._pointed_at()
                self._controls.handle(event, self.page)
                self._is_stale |= self._pointed_at() != before
            case _:
                is_typing = bool(self.page.field)
                scene = self.scene
                if not isinstance(event, PointerUp | PointerLeft) and self._is_remarking:
                    self._say("")
                self._do(partial(self._controls.handle, event, self.page))
                if scene.remark:
                    self._say(scene.remark, self._platform.now() + _TOAST_SECONDS)
                    scene.remark, self._is_remarking = "", True
                if isinstance(event, PointerDown):
                    self._show_keys = False
                elif isinstance(event, Key) and not is_typing:  # In a field, a phone has an Enter key too.
                    self._show_keys = True

    def frame(self) -> Frame | None:
        """Let time pass, and return the picture if it has changed."""
        self._advance()
        page, view, now = self.page, self.navigator.backdrop.view, self._platform.now()
        width, height, _ = self._screen
        setting = self.scene, self._screen, self.is_dark, self._toast, page.sheet
        if self._is_stale and page.sheet and setting == self._last_setting and not self._was_moving:
            changed = page.sheet  # Darkening the whole screen is slow, and nothing beneath a sheet changes.
        elif self._is_stale:
            changed = Box(0, 0, width, height)
        elif view and self._was_moving:
            changed = view.moving_box
        else:
            return None
        self._has_drawn, self._last_setting = True, setting
        self._controls.note_drawn()
        self._is_stale, self._was_moving = False, view is not None and view.is_moving(now)
        commands = [filled(Box(0, 0, width, height), theme.PAGE), *(view.draw(now) if view else ())]
        if page.sheet:
            commands += [*(self._beneath.draw() if self._beneath else ()), Scrim(_BRIGHTNESS_UNDER_A_SHEET)]
        commands += [*page.draw(self._controls.hovered, self._controls.focus), *self._draw_toast()]
        return Frame(width, height, commands, changed, self.is_dark)

    def outline(self) -> Outline:
        page = self.page
        controls, announcement = self._controls, self._toast or page.announcement
        return Outline(
            page.title,
            page.text,
            controls.listed(page),
            announcement,
            page.field,
            controls.focus,
            self.navigator.depth,
            self.navigator.place,
        )

    def sprites(self) -> Iterator[Sprite]:
        """The sprites that the next animation may need. Painting them while idle keeps it smooth."""
        return self.scene.view.sprites() if self.page and self.scene.view else iter(())

    def close(self) -> None:
        """Suspend any game in progress, because the player is leaving."""
        self._count_time()
        with suppress(StaleSessionError):
            self.navigator.suspend()

    def _compose(self) -> Page:
        self._beneath = None
        with suppress(SaveError):  # A sheet may be about to say what is wrong with the save.
            self._theme = self._game.settings.theme
            if self.scene.is_sheet:
                self._beneath = Page(self._screen, self._platform.text_width)
                self.navigator.backdrop.compose(self._beneath)
        page = Page(self._screen, self._platform.text_width, self._show_keys)
        page.opening_tap = self._controls.opening_tap
        self.scene.compose(page)
        return page

    def _advance(self) -> None:
        self._count_time()
        now = self._platform.now()
        if now >= self._toast_until:
            self._say("")
        if self._game.today != self._today:
            self._do(self._refresh)
        if self.scene.due is not None and now >= self.scene.due:
            self.scene.due = None
            self._do(self.scene.wake)
        self._frames_dealing = self._frames_dealing + 1 if self.navigator.dealing else 0
        if self._frames_dealing == _FRAMES_BEFORE_MESSAGE:
            self._say(_DEALING)
        # A picture that is due goes first, because one step of a deal can take longer than a frame.
        if self.navigator.dealing and not self._is_stale:
            self._do_without_redraw(self.navigator.deal)
        if not self.navigator.dealing and self._toast == _DEALING:
            self._say("")
        # The first frame does not wait for the network's libraries to load.
        if self._has_drawn:
            self._do_without_redraw(self._tick_game)

    def _refresh(self) -> None:
        self._today = self._game.today
        self.scene.refresh()

    def _save_clock(self) -> None:
        if self.navigator.live:
            self.navigator.live.save_clock()

    def _tick_game(self) -> None:
        if self._game.tick():
            self._invalidate()

    def _count_time(self) -> None:
        now, live = self._platform.now(), self.navigator.timed
        elapsed, self._counted_to = min(now - self._counted_to, _LONGEST_ACTIVE_GAP), now
        if live and self._is_visible:
            self._do_without_redraw(partial(live.count_time, elapsed))

    def _do_without_redraw(self, action: Action) -> None:
        """Run an action, and compose the page again only if the action leads to another scene."""
        before = self.scene
        self.navigator.do(action)
        if self.scene is not before:
            self._invalidate()

    def _do(self, action: Action) -> None:
        self.navigator.do(action)
        self._invalidate()

    def _invalidate(self) -> None:
        self._page, self._is_stale = None, True
        if self._controls.scene is not self.scene:
            covered = self._covered | {self._controls.scene: self._controls}
            self._controls = self._controls.passed_to(self.scene, covered.pop(self.scene, None))
            self._covered = {scene: covered[scene] for scene in self.navigator.scenes if scene in covered}

    def _pointed_at(self) -> tuple[str | None, int | None]:
        return self._controls.hovered, self.scene.view.cursor if self.scene.view else None

    def _say(self, text: str, until: float = math.inf) -> None:
        self._toast, self._toast_until, self._is_stale, self._is_remarking = text, until, True, False

    def _draw_toast(self) -> Iterator[Command]:
        if not self._toast:
            return
        page = Page(self._screen, self._platform.text_width)
        layouts.toast(page, self.page.toast_room, self._toast)
        yield from page.draw()
