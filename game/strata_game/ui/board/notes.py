"""What the player, a hint or a walk-through has marked on the board, and how it is drawn."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from strata_game.ui import theme
from strata_game.ui.board import markers
from strata_game.ui.board.projection import Projection, Tile
from strata_game.ui.board.terrain import Kind
from strata_game.ui.drawing import Colour, Command, centred
from strata_game.ui.geometry import Point
from strata_rules.board import Board
from strata_rules.grid import CELLS, CROSSES, Bitboard, Cell, bitboard, cells_in
from strata_rules.notation import CELL_NAMES
from strata_rules.solving.cards import Picture

POINTED, LIT = 0.16, 0.08
"""The thickness of each kind of outline."""
_KIND_BY_NEED = Kind.RESONANT, Kind.LOW, Kind.HIGH


class Notes(NamedTuple):
    moves: Sequence[Cell] = ()
    picture: Picture = Picture()
    """A card's picture, or one that holds only the player's pencil marks."""
    pointed: Bitboard = 0
    """The columns to act on."""
    sentence: str = ""
    """Every column that this mentions is named on the board."""
    is_wrong: bool = False

    @property
    def colour(self) -> Colour:
        if self.is_wrong or self.picture.is_dead_end:
            return theme.RED
        return theme.GHOST if self.picture.supposed else theme.GREEN

    @property
    def named(self) -> Bitboard:
        mentioned = bitboard(cell for cell in CELLS if CELL_NAMES[cell] in self.sentence)
        return self.picture.focus | self.pointed | mentioned

    @property
    def banners(self) -> tuple[str, str]:
        """What stands above the board: on the left the sum that is counted, and on the right par's side."""
        picture = self.picture
        par = "" if picture.par_left is None else f"par leaves {picture.par_left}"
        if len(picture.terms) > 1:
            return f"{'+'.join(map(str, picture.terms))} = {sum(picture.terms)}", par
        if picture.supposed:
            return "dead end" if picture.is_dead_end else "what if?", par
        return f"needs {picture.terms[0]}" if picture.terms else "", par

    def draw(self, board: Board, tile: Tile, tops: Sequence[Point]) -> Iterator[Command]:
        picture = self.picture
        for cell in cells_in(picture.focus | self.pointed):
            thickness = POINTED if self.pointed >> cell & 1 else LIT
            yield centred(markers.outline(tile, self.colour, thickness), tops[cell])
        if not board.won:
            yield from self._draw_route(board, tile, tops)
        for cell, count in Counter(self.moves).items():
            if cell not in picture.ghosts:
                yield from markers.pulse_count(tile, tops[cell], count)
        for cell, count in Counter(picture.ghosts).items():
            yield from markers.pulse_count(tile, tops[cell], count, is_ghost=True)
        yield from (markers.lock(tile, tops[cell]) for cell in cells_in(picture.spared))
        for cell, need in picture.becomes:
            yield from markers.preview(tile, tops[cell], _KIND_BY_NEED[need])
        for cell in cells_in(self.named):
            yield from markers.name_tag(tile, tops[cell], CELL_NAMES[cell], self.colour)

    def draw_banners(self, projection: Projection, text_width: Callable[[str], float]) -> Iterator[Command]:
        for words, end, side in zip(self.banners, projection.corners(), (1, -1), strict=True):
            if words:
                colour = self.colour if side > 0 else theme.GOLD
                yield from markers.banner(projection.tile, end, side, words, text_width(words), colour)

    def _draw_route(self, board: Board, tile: Tile, tops: Sequence[Point]) -> Iterator[Command]:
        link, avoided = self.picture.link, self.picture.avoided
        for one, other in neighbours(link | 1 << board.source | 1 << board.target):
            yield from markers.pencil_line(tile.step, tops[one], tops[other])
        yield from (centred(markers.pencil_ring(tile.step), tops[cell]) for cell in cells_in(link))
        yield from (centred(markers.pencil_cross(tile.step), tops[cell]) for cell in cells_in(avoided))


def neighbours(cells: Bitboard) -> Iterator[tuple[Cell, Cell]]:
    """Each pair of these cells that share a side."""
    return (
        (one, other) for one in cells_in(cells) for other in cells_in(CROSSES[one] & cells) if one < other
    )
