"""The pictures of columns. Each kind has a mark of its own as well as a colour, so it reads in greyscale."""

import math
from collections.abc import Iterator
from enum import Enum
from functools import lru_cache
from typing import NamedTuple

from strata_game.ui import theme
from strata_game.ui.board.projection import Tile
from strata_game.ui.drawing import Circle, Colour, Command, Polygon, Shape, Sprite, Stamp, Text, centred
from strata_game.ui.geometry import Point
from strata_game.ui.theme import NIGHT, WHITE, blend
from strata_rules.board import Board
from strata_rules.grid import Cell

_TALLEST = 10
_BOLT = (0.09, -0.3), (-0.17, 0.05), (-0.02, 0.05), (-0.09, 0.3), (0.17, -0.06), (0.02, -0.06)
_DOTTED_EDGE = [(u / 3.5, v / 3.5) for u in range(-3, 4) for v in range(-3, 4) if 3 in (abs(u), abs(v))]
_GEM_ASIDE, _MARK_ASIDE = -0.24, 0.2
"""In steps. A beacon's gem and its digit stand side by side, well inside its top."""


class Kind(Enum):
    LOW = theme.LOW
    RESONANT = theme.RESONANT
    HIGH = theme.HIGH
    CHARGED = theme.CHARGED
    STONE = theme.STONE
    SOURCE = blend(theme.STONE, theme.GOLD, 0.3)
    TARGET = blend(theme.STONE, theme.CYAN, 0.2)
    LINKED = blend(theme.CHARGED, theme.CYAN, 0.25)


LEVELS = (Kind.LOW, Kind.RESONANT, Kind.HIGH)
GROUND = (*LEVELS, Kind.CHARGED)


class Column(NamedTuple):
    kind: Kind
    glass: bool = False
    beacon: bool = False
    shaded: bool = False
    """Whether an explanation points it out as a pulser."""
    ghostly: bool = False
    """Whether it is shown as a supposition would leave it, and not as it is."""

    @classmethod
    def on(cls, board: Board, cell: Cell, charged: bool) -> "Column":
        if board.stone >> cell & 1:
            crystals = {board.source: Kind.SOURCE, board.target: Kind.LINKED if charged else Kind.TARGET}
            return cls(crystals.get(cell, Kind.STONE))
        kind = Kind.CHARGED if charged else LEVELS[board.level(cell)]
        return cls(kind, bool(board.glass >> cell & 1), bool(board.beacons >> cell & 1))

    @property
    def spoken(self) -> str:
        level = {Kind.LOW: "low, needs 1", Kind.HIGH: "high, needs 2", Kind.LINKED: "target, charged"}
        words = "glass" if self.glass else "", "beacon" if self.beacon else ""
        return ", ".join([*filter(None, words), level.get(self.kind, self.kind.name.lower())])


def draw(column: Column, tile: Tile, top: Point, height: float) -> Iterator[Command]:
    kind, step = column.kind, tile.step
    face = centred(_top(column, tile), top)
    if not tile.flat:
        # The sides are one tall picture, cut off where the top covers the cut, so any height costs the same.
        sides = _sides(kind, column.glass, tile)
        bottom = round(top[1] + height * tile.voxel * step) + tile.size[1] // 2
        yield Stamp(sides, face.left, bottom - sides.height, max(0, sides.height - bottom + round(top[1])))
    yield face
    middle = top[0] + column.beacon * _MARK_ASIDE * step, top[1]
    yield from need(kind, middle, max(tile.smallest_type, (0.66 if tile.flat else 0.6) * step))
    if kind in (Kind.SOURCE, Kind.TARGET, Kind.LINKED):
        yield centred(crystal(kind, step), top)
    if column.beacon:
        gem = crystal(Kind.LINKED if kind is Kind.CHARGED else Kind.TARGET, round(0.66 * step))
        yield centred(gem, (top[0] + _GEM_ASIDE * step, top[1]))


def need(kind: Kind, centre: Point, size: float) -> Iterator[Text]:
    """The digit on a low or a high column: how many pulses would make it resonant."""
    if kind is Kind.LOW:
        yield caption("1", centre, size, blend(kind.value, WHITE, 0.82))
    elif kind is Kind.HIGH:
        yield caption("2", centre, size, blend(kind.value, NIGHT, 0.72))


def caption(words: str, centre: Point, size: float, colour: Colour) -> Text:
    left = centre[0] - rough_width(words) * size / 2
    return Text(words, round(left), round(centre[1] + 0.35 * size), max(1, round(size)), colour)


def rough_width(words: str) -> float:
    """In type sizes. It is near enough to centre a digit or a column's name in any platform's font."""
    return 0.56 * len(words)


def mark(kind: Kind, centre: Point, unit: float) -> list[Shape]:
    """The ring on a resonant column, or the bolt on a charged one."""
    if kind is Kind.RESONANT:
        return [
            Circle(centre, 0.22 * unit, blend(kind.value, WHITE, 0.8)),
            Circle(centre, 0.15 * unit, kind.value),
        ]
    if kind is Kind.CHARGED:
        glow = [Circle(centre, (0.3 - 0.015 * n) * unit, blend(kind.value, WHITE, 0.1 * n)) for n in range(8)]
        bolt = [(centre[0] + x * unit, centre[1] + y * unit) for x, y in _BOLT]
        return [*glow, Polygon(bolt, blend(kind.value, NIGHT, 0.62))]
    return []


@lru_cache(maxsize=16)
def crystal(kind: Kind, step: int) -> Sprite:
    """The source is a solid gem. The target and the beacons are hollow ones that wait to be filled."""
    colour = theme.GOLD if kind is Kind.SOURCE else theme.CYAN
    x, y = math.ceil(0.34 * step), math.ceil(0.5 * step)

    def diamond(share: float) -> list[Point]:
        return [(x, y - y * share), (x + x * share, y), (x, y + y * share), (x - x * share, y)]

    shapes = [
        Polygon(diamond(1), blend(colour, NIGHT, 0.8)),
        Polygon(diamond(0.9), blend(colour, WHITE, 0.15)),
        Polygon(diamond(0.9)[:3], blend(colour, NIGHT, 0.25)),
    ]
    if kind is Kind.TARGET:
        shapes.append(Polygon(diamond(0.45), NIGHT))
    return Sprite(2 * x, 2 * y, shapes)


@lru_cache(maxsize=128)
def _top(column: Column, tile: Tile) -> Sprite:
    kind, (width, height) = column.kind, tile.size
    colour = blend(kind.value, theme.GHOST, 0.3) if column.ghostly else kind.value
    shapes: list[Shape] = [Polygon(tile.edge(), blend(colour, WHITE, 0.2)), Polygon(tile.edge(0.955), colour)]
    if column.glass:
        shapes = _pane(colour, tile, has_glints=not column.beacon)
    elif kind is Kind.STONE:
        shapes[0] = Polygon(tile.edge(), blend(colour, WHITE, 0.06))
        shapes += [Polygon(_band(tile, u, 0.035, 0.45), blend(colour, NIGHT, 0.45)) for u in (-0.36, 0, 0.36)]
    if column.shaded:
        stripes = (_band(tile, 0.38 * n, 0.09, 0.92) for n in range(-2, 3))
        ink = theme.DARK_GREEN if kind in (Kind.HIGH, Kind.CHARGED) else theme.LIGHT_GREEN
        shapes += [Polygon(stripe, ink) for stripe in stripes]
        shapes.append(Polygon(tile.edge(0.62 if column.beacon else 0.5), colour))
    if column.ghostly and not column.glass:
        shapes += [Circle(point, 0.045 * tile.step, theme.GHOST) for point in tile.points(*_DOTTED_EDGE)]
    aside = column.beacon * _MARK_ASIDE * tile.step
    shapes += mark(kind, (width / 2 + aside, height / 2), (0.9 if column.beacon else 1) * tile.step)
    return Sprite(width, height, shapes)


def _band(tile: Tile, middle: float, half_width: float, half_length: float) -> list[Point]:
    left, right = middle - half_width, middle + half_width
    return tile.points((left, -half_length), (right, -half_length), (right, half_length), (left, half_length))


def _pane(colour: Colour, tile: Tile, has_glints: bool) -> list[Shape]:
    """Glass has a broad pale frame, and glints across two corners if no gem needs the room."""
    reach = 0.76
    shapes: list[Shape] = [
        Polygon(tile.edge(), theme.ICE),
        Polygon(tile.edge(0.82), blend(colour, NIGHT, 0.6)),
        Polygon(tile.edge(reach), blend(colour, theme.ICE, 0.1)),
    ]
    for side, near, far in ((-1, 0.14, 0.36), (1, 0.32, 0.46)) if has_glints else ():
        corners = (reach, near), (reach, far), (far, reach), (near, reach)
        shapes.append(
            Polygon(tile.points(*((side * u, side * v) for u, v in corners)), blend(colour, WHITE, 0.7))
        )
    return shapes


@lru_cache(maxsize=48)
def _sides(kind: Kind, glass: bool, tile: Tile) -> Sprite:
    width, tile_height = tile.size
    voxel, drop, middle = tile.voxel * tile.step, tile_height / 2, width / 2
    height = math.ceil(drop + _TALLEST * voxel)
    colour = theme.GLASS if glass else kind.value
    faces = []
    for layer in range(_TALLEST + math.ceil(drop / voxel)):
        low = height - layer * voxel
        # Each layer runs on under the next, and one face under the other, so that no seam shows.
        for edge, corner, shade in ((0, middle + 0.5, 0.36), (width, middle, 0.54)):
            face = [
                (edge, low - drop),
                (corner, low),
                (corner, low - voxel - 1),
                (edge, low - drop - voxel - 1),
            ]
            faces.append(Polygon(face, blend(colour, NIGHT, shade + 0.07 * (layer % 2 and not glass))))
    return Sprite(width, height, faces)
