"""How to play, on four pages."""

from functools import partial

from strata_game.ui import theme
from strata_game.ui.board.terrain import Column, Kind
from strata_game.ui.geometry import SNUG
from strata_game.ui.scenes.marks_key import lay_out_marks, legend_row
from strata_game.ui.scenes.scene import Scene
from strata_game.ui.widgets import diagrams
from strata_game.ui.widgets.layouts import Menu, message_size
from strata_game.ui.widgets.page import Button, Page

_TILES = {
    Column(Kind.SOURCE): "The charge starts at the solid gold crystal.",
    Column(Kind.TARGET): "It must reach the hollow blue crystal.",
    Column(Kind.CHARGED): "A tile at 0 lights up once the charge reaches it.",
    Column(Kind.STONE): "Stone never moves, and carries nothing.",
    Column(Kind.ONE, glass=True): "Glass cannot be pulsed, but it counts down when a neighbour is.",
    Column(Kind.TWO, beacon=True): "A beacon, with its sun, must light up too.",
}
_CONTROLS = (
    "Tap a tile to pulse it. A third tap takes back the first two. Tap any pulse above the board to undo it.",
    "Hold a tile, or use Lock, to padlock it. Pulses beside it still change it.",
    "Pencil rings a tile or crosses it out, and shows which tiles can reach it.",
    "Slide your finger over the tiles, or hover, to see what a pulse would do.",
)
_KEYS = (
    "The arrow keys choose a tile. Space pulses it, T takes a pulse back, L locks it and M marks it. "
    "The full stop opens More."
)


class Help(Scene):
    _page_number = 0

    def compose(self, page: Page) -> None:
        pages = {
            "How to play": _rules,
            "The tiles": _tiles,
            "Controls": _controls,
            "The marks": lay_out_marks,
        }
        at = self._page_number
        turning = [
            Button("Previous", partial(self._turn_to, at - 1), ("left",), enabled=at > 0),
            Button(
                "Next", partial(self._turn_to, at + 1), ("right",), enabled=at + 1 < len(pages), primary=True
            ),
        ]
        title, lay_out = list(pages.items())[at]
        lay_out(page, Menu(page, title, turning))

    def _turn_to(self, number: int) -> None:
        self._page_number = number


def _rules(page: Page, menu: Menu) -> None:
    size = message_size(page)
    menu.paragraph("Link the two crystals with a path of tiles that are at zero and share a side.", size)
    menu.paragraph("A tap, or pulse, counts a tile and its four neighbours down by one.", size)
    if page.frame.height >= 560:
        diagrams.reach(page, menu.take(144 if size == theme.BODY else 96))
    menu.paragraph("A 0 goes back to 2.", size, gap=SNUG)
    diagrams.countdown(page, menu.take(theme.TARGET))
    menu.paragraph("The order of your pulses never matters, and taking one back is free.", size)
    stars = (
        "Par is the fewest pulses that win, and earns three stars. "
        "One or two over par earns two. Hints cost one star."
    )
    menu.paragraph(stars, size, theme.QUIET)


def _tiles(page: Page, menu: Menu) -> None:
    for column, meaning in _TILES.items():
        legend_row(page, menu, column, meaning)


def _controls(page: Page, menu: Menu) -> None:
    for words in _CONTROLS:
        menu.paragraph(words, message_size(page))
    menu.paragraph(_KEYS, message_size(page), theme.QUIET)
