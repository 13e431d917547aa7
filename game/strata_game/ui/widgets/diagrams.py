"""Small pictures that several scenes use."""

from strata_game.play.result import Mark, trail
from strata_game.play.session import Session
from strata_game.ui import theme
from strata_game.ui.board import terrain
from strata_game.ui.board.projection import Tile
from strata_game.ui.board.terrain import Column, Kind
from strata_game.ui.geometry import Box
from strata_game.ui.widgets import icons
from strata_game.ui.widgets.page import Page

_TRAIL_COLOURS = {
    Mark.CLEAN: theme.GREEN,
    Mark.REDONE: theme.BLUE,
    Mark.HELPED: theme.PURPLE,
    Mark.EXTRA: theme.GOLD,
    Mark.UNLINKED: theme.EDGE,
}


def sample(page: Page, box: Box, column: Column, flat: bool) -> None:
    """One column, as it stands on the board."""
    place, height = page.pixels(box), {Kind.LOW: 2, Kind.HIGH: 8}.get(column.kind, 5)
    tile = Tile(max(4, int(place.height / (1.4 if flat else 2.2))), flat, 11 * page.scale)
    standing = place.centre[0], place.bottom - (tile.depth + height * tile.voxel) * tile.step
    page.commands += terrain.draw(column, tile, place.centre if flat else standing, height)


def cycle(page: Page, box: Box, flat: bool) -> None:
    """What pulses do to a column: high, then low, then resonant, and then high again."""
    box = box.at_most(320)
    kinds = Kind.HIGH, Kind.LOW, Kind.RESONANT, Kind.HIGH
    names = box.cut_bottom(16, gap=1).split(4, gap=0)
    for place, name, kind in zip(box.split(4, gap=0), names, kinds, strict=True):
        sample(page, place, Column(kind), flat)
        page.label(name, kind.name.lower(), 12, theme.QUIET, "centre")
        if place.left > box.left:
            page.icon(Box.around((place.left, place.centre[1]), 20, 20), icons.ARROW, theme.QUIET)


def shared_trail(page: Page, box: Box, session: Session) -> None:
    """The squares and the bolt of the shared text, which the game's font cannot write."""
    marks = trail(session)
    if not marks:
        return
    side = min(box.height, box.width / len(marks) / 1.15)
    places = box.at_most(1.15 * side * len(marks), side).split(len(marks), gap=0)
    for place, mark in zip(places, marks, strict=True):
        if mark is Mark.LINK:
            page.icon(place, icons.BOLT, theme.CHARGED)
        else:
            page.panel(place.at_most(side), _TRAIL_COLOURS[mark], side / 6)
