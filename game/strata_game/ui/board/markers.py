"""What lies on top of the columns: outlines, pulse counts, previews, pencil marks and sparks."""

import math
from collections.abc import Iterator
from functools import lru_cache

from strata_game.ui import theme
from strata_game.ui.board import terrain
from strata_game.ui.board.projection import Tile
from strata_game.ui.board.terrain import Kind
from strata_game.ui.drawing import (
    Circle,
    Colour,
    Command,
    Fill,
    Polygon,
    Shape,
    Sprite,
    Stamp,
    Text,
    centred,
    filled,
)
from strata_game.ui.geometry import Box, Point

_TIMES = "\N{MULTIPLICATION SIGN}"


@lru_cache(maxsize=16)
def outline(tile: Tile, colour: Colour, thickness: float) -> Sprite:
    """It runs round the outside of the top, so that it covers no frame, with a dark line between them."""
    larger = tile._replace(step=round((1.04 + thickness) * tile.step))
    inner = tile.step / larger.step
    edges = (1, colour), (inner + 0.01, theme.NIGHT), (inner - 0.03, None)
    return Sprite(*larger.size, [Polygon(larger.edge(share), ink) for share, ink in edges])


@lru_cache(maxsize=4)
def cursor(tile: Tile) -> Sprite:
    """Four corners, so that it is not taken for the frame of glass or the outline of a hint."""
    larger = tile._replace(step=round(1.14 * tile.step))
    shapes = []
    for outer, inner, arm, ink in ((1, 0.72, 0.38, theme.NIGHT), (0.96, 0.78, 0.44, theme.WHITE)):
        corner = (outer, outer), (arm, outer), (arm, inner), (inner, inner), (inner, arm), (outer, arm)
        for across, down in ((1, 1), (1, -1), (-1, 1), (-1, -1)):
            shapes.append(Polygon(larger.points(*((across * u, down * v) for u, v in corner)), ink))
    return Sprite(*larger.size, shapes)


def pulse_count(tile: Tile, top: Point, count: int, is_ghost: bool = False) -> Iterator[Command]:
    place = _offset(tile, top, flat=(0.38, -0.5), isometric=(0, -0.52))
    face, ink = (theme.GHOST, theme.NIGHT) if is_ghost else (theme.NIGHT, theme.GOLD)
    return _tag(tile, place, f"{'+' if is_ghost else _TIMES}{count}", face, ink)


def name_tag(tile: Tile, top: Point, name: str, colour: Colour) -> Iterator[Command]:
    place = _offset(tile, top, flat=(-0.36, 0.56), isometric=(0, tile.depth - 0.14))
    return _tag(tile, place, name, colour, theme.NIGHT)


def banner(tile: Tile, end: Point, side: int, words: str, width: float, colour: Colour) -> Iterator[Command]:
    """The words reach right from this end, or left if `side` is -1. Their width is in type sizes."""
    size = round(max(1.2 * tile.smallest_type, (0.3 if tile.flat else 0.36) * tile.step))
    box = Box.around((end[0] + side * (width + 1) * size / 2, end[1]), (width + 1) * size, 1.4 * size)
    yield filled(box, colour, 0.4 * size)
    yield Text(words, round(box.left + size / 2), round(end[1] + 0.35 * size), size, theme.NIGHT)


def preview(tile: Tile, top: Point, kind: Kind) -> Iterator[Command]:
    """A small token of what the column would become."""
    place = _aside(tile, top)
    yield centred(token(kind, tile.step), place)
    yield from terrain.need(kind, place, 0.34 * tile.step)


def lock(tile: Tile, top: Point) -> Stamp:
    """The column takes no further pulse."""
    return centred(_padlock(tile.step), _aside(tile, top))


@lru_cache(maxsize=4)
def _padlock(step: int) -> Sprite:
    radius = math.ceil(0.23 * step)
    body = [(radius * x, radius * y) for x, y in ((0.52, 0.9), (1.48, 0.9), (1.48, 1.56), (0.52, 1.56))]
    circles = (1, 1, theme.NIGHT), (0.76, 0.38, theme.TEXT), (0.76, 0.2, theme.NIGHT)
    shapes: list[Shape] = [Circle((radius, y * radius), share * radius, ink) for y, share, ink in circles]
    return Sprite(2 * radius, 2 * radius, [*shapes, Polygon(body, theme.TEXT)])


@lru_cache(maxsize=16)
def token(kind: Kind, step: int) -> Sprite:
    radius = math.ceil(0.26 * step)
    rings = (1, theme.NIGHT), (0.93, theme.TEXT), (0.8, kind.value)
    disc: list[Shape] = [Circle((radius, radius), share * radius, colour) for share, colour in rings]
    return Sprite(2 * radius, 2 * radius, disc + terrain.mark(kind, (radius, radius), 1.75 * radius))


@lru_cache(maxsize=4)
def pencil_ring(step: int) -> Sprite:
    radius = math.ceil(0.56 * step)
    rings = (1, theme.NIGHT), (0.97, theme.PENCIL), (0.86, theme.NIGHT), (0.83, None)
    return Sprite(
        2 * radius, 2 * radius, [Circle((radius, radius), share * radius, ink) for share, ink in rings]
    )


@lru_cache(maxsize=4)
def pencil_cross(step: int) -> Sprite:
    """Its middle is left open, so that the digit under it can still be read."""
    radius = math.ceil(0.46 * step)
    shapes: list[Shape] = []
    for reach, width, ink in ((0.98, 0.2, theme.NIGHT), (0.92, 0.12, theme.PENCIL)):
        bar = (-reach, width - reach), (width - reach, -reach), (reach, reach - width), (reach - width, reach)
        shapes += [
            Polygon([((1 + side * x) * radius, (1 + y) * radius) for x, y in bar], ink) for side in (1, -1)
        ]
    return Sprite(2 * radius, 2 * radius, [*shapes, Circle((radius, radius), 0.62 * radius, None)])


def pencil_line(step: int, start: Point, end: Point) -> Iterator[Stamp]:
    """Dots between two columns, which stop short of the marks on them."""
    bead = dot(max(2, round(0.085 * step)), theme.PENCIL)
    return (centred(bead, between(start, end, share)) for share in (0.44, 0.56))


@lru_cache(maxsize=8)
def beam(step: int, across: int, down: int) -> Sprite:
    """The charge between two neighbours on a winning link, whose middles are this far apart."""
    middle = math.ceil(abs(across) / 2 + step / 4), math.ceil(abs(down) / 2 + step / 4)
    ends = [(middle[0] + share * across, middle[1] + share * down) for share in (-0.24, 0.24)]
    shapes: list[Shape] = []
    for radius, ink in (
        (0.12 * step, theme.blend(theme.CYAN, theme.NIGHT, 0.3)),
        (0.065 * step, theme.WHITE),
    ):
        x, y = (radius * side / math.hypot(across, down) for side in (-down, across))
        (x1, y1), (x2, y2) = ends
        shapes.append(Polygon([(x1 + x, y1 + y), (x2 + x, y2 + y), (x2 - x, y2 - y), (x1 - x, y1 - y)], ink))
        shapes += [Circle(end, radius, ink) for end in ends]
    return Sprite(2 * middle[0], 2 * middle[1], shapes)


def bridge(tile: Tile, start: Point, end: Point, colour: Colour) -> Fill:
    """Fills the gap between two flat tiles that conduct, to show that they are joined."""
    return filled(Box.around(between(start, end, 0.5), 0.44 * tile.step, 0.44 * tile.step), colour)


@lru_cache(maxsize=16)
def dot(radius: int, colour: Colour, rim: Colour = theme.NIGHT) -> Sprite:
    centre = radius, radius
    return Sprite(
        2 * radius, 2 * radius, [Circle(centre, radius, rim), Circle(centre, 0.72 * radius, colour)]
    )


def burst(
    step: int, top: Point, done: float, colours: list[Colour], reach: float, room: Box
) -> Iterator[Fill]:
    """Pieces that fly up from a column and fall, as `done` goes from 0 to 1."""
    if not 0 < done < 1:
        return
    size = max(2, round(0.15 * step * (1 - done)))
    room, arc = room.inset(size, size), step * reach * done * (1.6 - 2 * done)
    for piece in range(10):
        angle, distance = piece * 2.4, step * reach * done * (0.5 + piece % 3 / 4)
        place = (
            round(top[0] + math.cos(angle) * distance),
            round(top[1] + math.sin(angle) * distance - arc),
        )
        if room.holds(place):
            yield Fill(*place, size, size, colours[piece % len(colours)])


def between(start: Point, end: Point, share: float) -> Point:
    return start[0] + (end[0] - start[0]) * share, start[1] + (end[1] - start[1]) * share


def _aside(tile: Tile, top: Point) -> Point:
    return _offset(tile, top, flat=(0.48, 0.48), isometric=(0.64, 0.12))


def _offset(tile: Tile, top: Point, flat: Point, isometric: Point) -> Point:
    across, down = flat if tile.flat else isometric
    return top[0] + across * tile.step, top[1] + down * tile.step


def _tag(tile: Tile, centre: Point, words: str, face: Colour, ink: Colour) -> Iterator[Command]:
    size = max(tile.smallest_type, 0.27 * tile.step)
    yield filled(Box.around(centre, (terrain.rough_width(words) + 0.7) * size, 1.25 * size), face, 0.5 * size)
    yield terrain.caption(words, centre, size, ink)
