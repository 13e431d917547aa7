"""One board on screen, with everything that is marked on it."""

import math
from collections.abc import Callable, Iterator

from strata_game.ui import theme
from strata_game.ui.board import markers, terrain
from strata_game.ui.board.motion import Motion
from strata_game.ui.board.notes import LIT, POINTED, Notes, neighbours
from strata_game.ui.board.projection import BACK_TO_FRONT, Flat, Isometric, Projection, Tile, voxels
from strata_game.ui.board.terrain import Column, Kind
from strata_game.ui.drawing import Command, Sprite, Stamp, centred
from strata_game.ui.geometry import Box, Point
from strata_rules.board import Board
from strata_rules.grid import CELLS, SIZE, Cell, bitboard, cell_at, cells_in, place_of, spread
from strata_rules.notation import CELL_NAMES
from strata_rules.pulse import pulse

_STEADY_HAND = 0.2  # steps
_LIT_KINDS = {Kind.SOURCE, Kind.CHARGED, Kind.LINKED}


class BoardView:
    def __init__(self, board: Board, *, labelled: bool = False) -> None:
        self.board, self._labelled = board, labelled
        self.box = Box(0, 0, 1, 1)
        self.smallest_type = 11.0
        self.text_width: Callable[[str], float] = terrain.rough_width
        self.flat = False
        self.notes = Notes()
        self.cursor: Cell | None = None
        """The column under the pointer, or the one that the keyboard is on."""
        self.previews = True
        """Whether to show what a pulse at the cursor would change."""
        self.motion = Motion(board, board)
        self._last_press: tuple[Point, Cell, Projection] | None = None

    @property
    def projection(self) -> Projection:
        return (Flat if self.flat else Isometric).fitting(self.box, self.smallest_type)

    def show(self, board: Board, now: float | None) -> None:
        """Move on to this position: animated from `now`, or at once if that is `None`."""
        if board != self.board:
            self.board, self.motion = board, Motion(self.board, board, now)

    def is_moving(self, now: float) -> bool:
        return now < self.motion.ends_at

    def cell_under(self, point: Point) -> Cell | None:
        # A pulse moves the column from under the pointer, yet a second press there means the same column.
        if self._last_press and not self.flat:
            pressed_at, cell, projection = self._last_press
            is_near = math.dist(point, pressed_at) <= _STEADY_HAND * projection.tile.step
            if is_near and projection == self.projection:
                return cell
        return self.projection.cell_under(self.board, point)

    def note_press(self, point: Point, cell: Cell) -> None:
        self._last_press = point, cell, self.projection

    def move_cursor(self, across: int, down: int) -> None:
        if self.cursor is None:
            self.cursor = cell_at(SIZE // 2, SIZE // 2)
        else:
            self.cursor = self.projection.beside(self.cursor, across, down)

    def box_of(self, cell: Cell) -> Box:
        projection = self.projection
        side = projection.tile.step * (1.2 if self.flat else 0.8)
        return Box.around(projection.top_of(self.board, cell), side, side)

    def describe(self, cell: Cell) -> str:
        picture, count = self.notes.picture, self.notes.moves.count(cell)
        column = Column.on(self.board, cell, bool(self.board.charged >> cell & 1))
        words = [CELL_NAMES[cell], column.spoken]
        if count:
            words.append({1: "pulsed once", 2: "pulsed twice"}.get(count, f"pulsed {count} times"))
        if (picture.link | picture.avoided) >> cell & 1:
            words.append("marked" if picture.link >> cell & 1 else "ruled out")
        return ", ".join(words)

    def describe_changes(self, before: Board) -> str:
        return " ".join(f"{self.describe(change.cell)}." for change in self.board.changes_since(before))

    def draw(self, now: float = math.inf) -> Iterator[Command]:
        projection, notes = self.projection, self.notes
        tile, board = projection.tile, notes.picture.supposed or self.board
        lifts = [self.motion.lift(cell, now) for cell in CELLS]
        tops = [projection.top_of(board, cell, lifts[cell]) for cell in CELLS]
        columns = self._columns(board, now)
        for one, other in neighbours(board.resonant if self.flat else 0):
            is_lit = {columns[one].kind, columns[other].kind} <= _LIT_KINDS
            yield markers.bridge(tile, tops[one], tops[other], theme.CHARGED if is_lit else theme.RESONANT)
        for cell in BACK_TO_FRONT:
            yield from terrain.draw(columns[cell], tile, tops[cell], voxels(board.level(cell)) + lifts[cell])
        yield from self._draw_link(projection, tops, now)
        if self.cursor is not None and not board.won:
            yield centred(markers.cursor(tile), tops[self.cursor])
        yield from notes.draw(board, tile, tops)
        yield from notes.draw_banners(projection, self.text_width)
        yield from self._draw_preview(tile, tops)
        yield from self._draw_debris(tile.step, tops, now)
        yield from self._draw_labels(projection)

    def sprites(self) -> Iterator[Sprite]:
        """The larger pictures that play could need at this size, in either view."""
        present = {Column.on(self.board, cell, charged=False) for cell in CELLS}
        columns = {Column(kind) for kind in Kind}
        columns |= {column._replace(kind=kind) for column in present for kind in terrain.GROUND}
        for projection in (Isometric, Flat):
            tile = projection.fitting(self.box, self.smallest_type).tile
            drawn = (command for column in columns for command in terrain.draw(column, tile, (0, 0), 1))
            yield from (command.sprite for command in drawn if isinstance(command, Stamp))
            yield from (markers.token(kind, tile.step) for kind in terrain.GROUND)
            yield from (markers.outline(tile, theme.GREEN, thickness) for thickness in (LIT, POINTED))
            yield markers.cursor(tile)

    def _columns(self, shown: Board, now: float) -> list[Column]:
        lit = bitboard(cell for cell in cells_in(shown.charged) if self.motion.is_lit(cell, now))
        picture = self.notes.picture
        supposed = spread(bitboard(picture.ghosts)) & shown.ground
        return [
            Column.on(shown, cell, bool(lit >> cell & 1))._replace(
                shaded=bool(picture.shaded >> cell & 1), ghostly=bool(supposed >> cell & 1)
            )
            for cell in CELLS
        ]

    def _draw_labels(self, projection: Projection) -> Iterator[Command]:
        size = max(projection.tile.smallest_type, 0.27 * projection.tile.step)
        for index in range(SIZE if self._labelled else 0):
            letter, digit = projection.labels_at(index)
            # In the flat view, the banners stand where the letters would.
            if not (self.flat and any(self.notes.banners)):
                yield terrain.caption("abcde"[index], letter, size, theme.QUIET)
            yield terrain.caption(str(index + 1), digit, size, theme.QUIET)

    def _draw_preview(self, tile: Tile, tops: list[Point]) -> Iterator[Command]:
        """Every column that a pulse at the cursor would move, or that would gain or lose its charge."""
        board, picture = self.board, self.notes.picture
        if self.cursor is None or not self.previews or board.finished or not board.reach(self.cursor):
            return
        # A card that shows what columns would become must not be mixed up with a second such picture.
        if picture.supposed or picture.becomes:
            return
        after = pulse(board, self.cursor)
        charged = after.charged
        for cell in cells_in(
            board.resonant ^ after.resonant | board.high ^ after.high | board.charged ^ charged
        ):
            kind = Kind.CHARGED if charged >> cell & 1 else terrain.LEVELS[after.level(cell)]
            yield from markers.preview(tile, tops[cell], kind)

    def _draw_link(self, projection: Projection, tops: list[Point], now: float) -> Iterator[Command]:
        step = projection.tile.step
        for start, end, done in self.motion.link(now):
            if done >= 0.7:
                (x1, y1), (x2, y2) = (projection.at(*place_of(cell)) for cell in sorted((start, end)))
                beam = markers.beam(step, round(x2 - x1), round(y2 - y1))
                yield centred(beam, markers.between(tops[start], tops[end], 0.5))
            if 0 <= done < 1:
                spark = markers.dot(math.ceil(0.24 * step), theme.WHITE, theme.CYAN)
                yield centred(spark, markers.between(tops[start], tops[end], done))

    def _draw_debris(self, step: int, tops: list[Point], now: float) -> Iterator[Command]:
        if self.is_moving(now):
            for cell, done in self.motion.collapses(now):
                yield from markers.burst(step, tops[cell], done, [theme.HIGH], 0.9, self.box)
            for cell, done in self.motion.arrivals(now):
                for reach in (1.2, 2.2):
                    yield from markers.burst(
                        step, tops[cell], done, [theme.GOLD, theme.CYAN, theme.TEXT], reach, self.box
                    )
