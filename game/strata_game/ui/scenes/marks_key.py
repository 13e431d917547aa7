"""The key to the marks that hints and the player put on the board."""

from collections.abc import Callable, Iterable

from strata_game.ui import theme
from strata_game.ui.board import markers
from strata_game.ui.board.projection import Tile
from strata_game.ui.board.terrain import Column, Kind
from strata_game.ui.drawing import Command
from strata_game.ui.geometry import ROOMY, SNUG, Point
from strata_game.ui.scenes.commentary import PADLOCK
from strata_game.ui.scenes.scene import Scene
from strata_game.ui.widgets import diagrams, icons
from strata_game.ui.widgets.layouts import Menu
from strata_game.ui.widgets.page import Button, Page

Drawing = Callable[[Tile, Point], Iterable[Command]]

_MARKS: dict[str, Drawing] = {
    "An arrow comes from each tile whose pulse can still reach this one.": lambda tile, top: [
        markers.reach(tile, (top[0] - 1.1 * tile.step, top[1]), top)
    ],
    PADLOCK: lambda tile, top: [markers.padlock(tile, top, False)],
    "A ring shows that the link must pass through the tile.": lambda tile, top: [
        markers.ring(tile, top, False)
    ],
    "A cross shows that the link must avoid the tile.": lambda tile, top: [markers.cross(tile, top, False)],
    "A token shows what the tile would become.": lambda tile, top: markers.preview(tile, top, Kind.ONE),
    'A tag counts the pulses on a tile. A question mark means "what if?"': lambda tile, top: (
        markers.pulse_count(tile, top, 1)
    ),
}


class MarksKey(Scene):
    def compose(self, page: Page) -> None:
        lay_out_marks(page, Menu(page, "What the marks mean"))


def key_button(scene: Scene) -> Button:
    return Button("Key", scene.opener(MarksKey), ("k",), icon=icons.QUERY, name="Key to the marks")


def lay_out_marks(page: Page, menu: Menu) -> None:
    for meaning, draw in _MARKS.items():
        page.commands += draw(*legend_row(page, menu, Column(Kind.TWO), meaning))


def legend_row(page: Page, menu: Menu, column: Column, meaning: str) -> tuple[Tile, Point]:
    """A tile beside its meaning. Returns the tile's shape and its middle."""
    row = menu.take(68 if page.low or page.frame.height >= 600 else 58, gap=SNUG)
    drawn = diagrams.sample(page, row.cut_left(56, gap=ROOMY).at_most(52, 52), column)
    size = theme.SMALL if page.low or page.frame.height < 680 else theme.BODY
    page.paragraph(
        row.at_most(height=page.paragraph_height(meaning, size, row.width)), meaning, size, theme.TEXT
    )
    return drawn
