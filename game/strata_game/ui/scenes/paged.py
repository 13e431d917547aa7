"""A long list, a page at a time, newest first."""

from typing import TYPE_CHECKING

from strata_game.ui.page import Button, Page, take
from strata_game.ui.scene import Scene

if TYPE_CHECKING:
    from strata_game.ui.app import App

_ROWS = 8


class Paged(Scene):
    title: str

    def __init__(self, app: "App", total: int) -> None:
        super().__init__(app)
        self._total = total
        self._turn_to(0)

    def rows(self, skip: int, count: int) -> list[Button]:
        raise NotImplementedError

    def compose(self, page: Page) -> None:
        newer, older = self._skip - _ROWS, self._skip + _ROWS
        turning = [
            Button("Newer", lambda: self._turn_to(newer), ("left", "page up"), enabled=newer >= 0),
            Button(
                "Older", lambda: self._turn_to(older), ("right", "page down"), enabled=older < self._total
            ),
        ]
        box = self.titled(page, self.title, turning)
        for row in self._rows:
            page.button(take(box, 50, gap=6), row)

    def _turn_to(self, skip: int) -> None:
        self._skip, self._rows = skip, self.rows(skip, min(_ROWS, self._total - skip))
