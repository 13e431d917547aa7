"""What every screen has in common."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pygame import FRect

from strata_game.ui import theme
from strata_game.ui.board_view import BoardView
from strata_game.ui.page import MARGIN, Button, Page, take, take_bottom, take_right
from strata_rules.grid import Cell

if TYPE_CHECKING:
    from strata_game.ui.app import App

BUTTON_HEIGHT = 46


class Scene:
    """A scene describes its page whenever anything changes. It never draws, and never reads raw input."""

    view: BoardView | None = None
    takes_pulses = False
    """Whether the pointer and the arrow keys work on the board."""
    takes_text = False

    def __init__(self, app: "App") -> None:
        self.app = app

    def compose(self, page: Page) -> None:
        raise NotImplementedError

    def pulse(self, cell: Cell) -> None:
        """The player chose a column."""

    def type_text(self, text: str) -> None:
        """The player typed or pasted."""

    def tick(self) -> bool:
        """Time has passed. Returns whether the page has changed."""
        return False

    def titled(self, page: Page, title: str, footer: Sequence[Button] = ()) -> FRect:
        """Lay out a menu's title and its row with Back, and return the room between them."""
        box = page.column()
        page.line(take(box, 44), title, 28)
        page.row(take_bottom(box, BUTTON_HEIGHT), [Button("Back", self.app.back, ("escape",)), *footer])
        return box

    def beside_board(self, page: Page, above: float, below: float) -> tuple[FRect, FRect]:
        """Place the board, and return two boxes of these heights: over and under it, or in a side panel."""
        assert self.view
        if page.wide:
            panel = page.column(min(980, 0.94 * page.frame.width))
            board = take_right(panel, panel.width - 340 - 2 * MARGIN, gap=2 * MARGIN)
            panel.inflate_ip(0, min(0, max(above + below + 60, 460) - panel.height))
            boxes = take(panel, above), take_bottom(panel, below)
        else:
            board = page.column(520)
            boxes = take(board, above, gap=2), take_bottom(board, below, gap=2)
            board.inflate_ip(MARGIN, 0)
        self.view.box = page.pixels(board)
        return boxes

    def heading(
        self, page: Page, box: FRect, series: str, name: str, aside: tuple[str, str] | None = None
    ) -> None:
        """Takes 54 units from the top of the box."""
        strip = take(box, 52, gap=2)
        if aside:
            corner = take_right(strip, 76)
            page.line(take(corner, 36, gap=0), aside[0], 32, align="midright")
            page.line(corner, aside[1], 12, theme.QUIET, "midright")
        page.line(take(strip, 18, gap=0), series, 12, theme.GOLD)
        page.line(strip, name, 26)
