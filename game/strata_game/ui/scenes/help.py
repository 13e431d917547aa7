"""How to play, on three pages."""

from functools import partial

from strata_game.ui import theme
from strata_game.ui.board.terrain import Column, Kind
from strata_game.ui.scenes.scene import Scene
from strata_game.ui.widgets import diagrams
from strata_game.ui.widgets.layouts import Menu
from strata_game.ui.widgets.page import Button, Page

_COLUMNS = {
    Column(Kind.SOURCE): "The source is where charge starts.",
    Column(Kind.TARGET): "The target is what it must reach.",
    Column(Kind.CHARGED): "A charged column is resonant, and joined to the source.",
    Column(Kind.STONE): "Stone never moves, and carries nothing.",
    Column(Kind.LOW, glass=True): "Glass cannot be pulsed, but it moves when a neighbour is.",
    Column(Kind.HIGH, beacon=True): "A beacon must be charged too.",
}
_BY_POINTER = (
    "Tap a column to pulse it. Hold your finger on it, or hover, to see what the pulse would do.",
    "Your pulses are listed above the board. Tap one to take it back, or right-click its column.",
    "Pencil rings the columns of a route, or crosses them out.",
)
_BY_KEYS = (
    "The arrow keys choose a column. Space pulses it, T takes a pulse back, and M marks it. "
    "Tab moves through the buttons."
)


class Help(Scene):
    _page_number = 0

    def compose(self, page: Page) -> None:
        pages = {"How to play": self._rules, "The columns": self._columns, "Controls": self._controls}
        at = self._page_number
        turning = [
            Button("Previous", partial(self._turn_to, at - 1), ("left",), enabled=at > 0),
            Button("Next", partial(self._turn_to, at + 1), ("right",), enabled=at + 1 < len(pages)),
        ]
        title, lay_out = list(pages.items())[at]
        lay_out(page, Menu(page, title, turning))

    def _turn_to(self, number: int) -> None:
        self._page_number = number

    def _rules(self, page: Page, menu: Menu) -> None:
        menu.paragraph("Link the two crystals through resonant columns that share a side.")
        menu.paragraph("A pulse moves a column and its four neighbours one step round this cycle:")
        diagrams.cycle(page, menu.take(62, gap=14), self.game.settings.flat_view)
        menu.paragraph(
            "The digit on a column says how many pulses it needs. The order of pulses never matters."
        )
        stars = (
            "Par is the fewest pulses that win, and earns three stars. "
            "Up to two more earn two stars. Hints cost one star, and after seeing a move a win earns one."
        )
        menu.paragraph(stars, colour=theme.QUIET)

    def _columns(self, page: Page, menu: Menu) -> None:
        for column, meaning in _COLUMNS.items():
            row = menu.take(60 if page.low else 52, gap=6)
            diagrams.sample(
                page, row.cut_left(48, gap=12).at_most(height=50), column, self.game.settings.flat_view
            )
            page.paragraph(
                row.at_most(height=page.paragraph_height(meaning, 14, row.width)), meaning, 14, theme.TEXT
            )

    def _controls(self, page: Page, menu: Menu) -> None:
        for words in _BY_POINTER:
            menu.paragraph(words)
        menu.paragraph("Each press of Hint says more: where to look, then why, and then the move.")
        menu.paragraph(_BY_KEYS, colour=theme.QUIET)
