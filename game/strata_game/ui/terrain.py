"""The pictures of columns. Each kind has a mark of its own as well as a colour."""

from enum import Enum
from functools import lru_cache

import pygame
from pygame import Surface

from strata_game.ui import theme
from strata_game.ui.paint import Point, smooth
from strata_game.ui.projection import SLOPE, TILE, VOXEL
from strata_game.ui.theme import Colour, blend
from strata_rules.board import Board
from strata_rules.grid import Cell

_TALLEST = 7
_WHITE: Colour = (255, 255, 255)


class Kind(Enum):
    LOW = theme.LOW
    RESONANT = theme.RESONANT
    HIGH = theme.HIGH
    CHARGED = theme.CHARGED
    BEDROCK = theme.STONE
    SOURCE = blend(theme.STONE, theme.GOLD, 0.16)
    TARGET = blend(theme.STONE, theme.CYAN, 0.12)
    LINKED = blend(theme.CHARGED, theme.CYAN, 0.25)


LEVELS = (Kind.LOW, Kind.RESONANT, Kind.HIGH)


def kind_of(board: Board, cell: Cell, charged: bool) -> Kind:
    if board.stone >> cell & 1:
        anchors = {board.source: Kind.SOURCE, board.target: Kind.LINKED if charged else Kind.TARGET}
        return anchors.get(cell, Kind.BEDROCK)
    return Kind.CHARGED if charged else LEVELS[board.level(cell)]


def draw_column(surface: Surface, kind: Kind, step: int, base: Point, height: float) -> None:
    """The sides are one tall picture, cut off where the top covers the cut, so any height costs the same."""
    sides, top = _sides(kind, step), _top(kind, step)
    left = round(base[0] - top.width / 2)
    middle, bottom = round(base[1] - height * VOXEL * step), round(base[1] + top.height / 2)
    shown = bottom - middle
    surface.blit(sides, (left, middle), (0, sides.height - shown, sides.width, shown))
    surface.blit(top, (left, middle - top.height // 2))
    if kind in (Kind.SOURCE, Kind.TARGET, Kind.LINKED):
        gem = crystal(kind, step)
        surface.blit(gem, gem.get_rect(midbottom=(base[0], middle + 0.24 * step)))


def _tile_size(step: int) -> Point:
    return 2 * round(TILE * step), 2 * round(TILE * SLOPE * step)


def _diamond(surface: Surface, share: float = 1) -> list[Point]:
    x, y = surface.width / 2, surface.height / 2
    return [(x - x * share, y), (x, y - y * share), (x + x * share, y), (x, y + y * share)]


@lru_cache(maxsize=32)
def _top(kind: Kind, step: int) -> Surface:
    def draw(large: Surface, scale: float) -> None:
        pygame.draw.polygon(large, blend(kind.value, _WHITE, 0.2), _diamond(large))
        pygame.draw.polygon(large, kind.value, _diamond(large, 0.955))
        draw_mark(large, kind, large.get_rect().center, step * scale)

    return smooth(_tile_size(step), kind.value, draw)


def draw_mark(surface: Surface, kind: Kind, centre: Point, unit: float) -> None:
    def points(*offsets: Point) -> list[Point]:
        return [(centre[0] + x * unit, centre[1] + y * unit) for x, y in offsets]

    light, dark = blend(kind.value, _WHITE, 0.72), blend(kind.value, theme.NIGHT, 0.62)
    match kind:
        case Kind.LOW:
            pygame.draw.polygon(
                surface, light, points((-0.2, -0.04), (0.2, -0.04), (0.2, 0.04), (-0.2, 0.04))
            )
        case Kind.RESONANT:
            pygame.draw.circle(surface, light, centre, 0.22 * unit, max(1, round(0.065 * unit)))
        case Kind.HIGH:
            pygame.draw.polygon(surface, dark, points((0, -0.22), (0.22, 0.16), (-0.22, 0.16)))
        case Kind.CHARGED:
            for share in range(8):
                glow = blend(kind.value, _WHITE, 0.1 * share)
                pygame.draw.circle(surface, glow, centre, (0.52 - 0.035 * share) * unit)
            bolt = (0.09, -0.3), (-0.17, 0.05), (-0.02, 0.05), (-0.09, 0.3), (0.17, -0.06), (0.02, -0.06)
            pygame.draw.polygon(surface, dark, points(*bolt))
        case Kind.BEDROCK:
            for shift in (-0.24, -0.08, 0.08, 0.24):
                crack = points((shift - 0.24, (shift + 0.24) * SLOPE), (shift + 0.24, (shift - 0.24) * SLOPE))
                pygame.draw.line(surface, dark, crack[0], crack[1], max(1, round(0.06 * unit)))
        case Kind.SOURCE | Kind.TARGET | Kind.LINKED:
            pygame.draw.polygon(surface, dark, _diamond(surface, 0.55))


@lru_cache(maxsize=32)
def _sides(kind: Kind, step: int) -> Surface:
    width, tile_height = _tile_size(step)

    def draw(large: Surface, scale: float) -> None:
        voxel, drop, middle = VOXEL * step * scale, tile_height * scale / 2, large.width / 2
        for layer in range(_TALLEST + 6):
            low = large.height - layer * voxel
            for edge, shade in ((0, 0.36), (large.width, 0.54)):
                face = [(edge, low - drop), (middle, low), (middle, low - voxel), (edge, low - drop - voxel)]
                pygame.draw.polygon(large, blend(kind.value, theme.NIGHT, shade + 0.07 * (layer % 2)), face)

    return smooth(
        (width, tile_height / 2 + _TALLEST * VOXEL * step), blend(kind.value, theme.NIGHT, 0.5), draw
    )


@lru_cache(maxsize=8)
def crystal(kind: Kind, step: int) -> Surface:
    """The source is a solid gem, and the target a hollow one that waits to be filled."""
    colour = theme.GOLD if kind is Kind.SOURCE else theme.CYAN

    def draw(large: Surface, _: float) -> None:
        left, top, right, bottom = _diamond(large)
        pygame.draw.polygon(large, blend(colour, _WHITE, 0.15), [left, top, bottom])
        pygame.draw.polygon(large, blend(colour, theme.NIGHT, 0.25), [right, top, bottom])
        if kind is Kind.TARGET:
            pygame.draw.polygon(large, theme.NIGHT, _diamond(large, 0.5))

    return smooth((0.62 * step, 0.92 * step), colour, draw)


@lru_cache(maxsize=8)
def outline(step: int, colour: Colour, thickness: float) -> Surface:
    def draw(large: Surface, _: float) -> None:
        pygame.draw.polygon(large, colour, _diamond(large))
        pygame.draw.polygon(large, (*colour, 0), _diamond(large, 1 - thickness))

    return smooth(_tile_size(step), colour, draw)


@lru_cache(maxsize=8)
def badge(kind: Kind, step: int) -> Surface:
    """A small token of what a column would become."""

    def draw(large: Surface, _: float) -> None:
        centre, radius = large.get_rect().center, large.width / 2
        pygame.draw.circle(large, theme.TEXT, centre, radius)
        pygame.draw.circle(large, kind.value, centre, radius * 0.86)
        draw_mark(large, kind, centre, radius * 2.3)

    return smooth((0.46 * step, 0.46 * step), theme.TEXT, draw)
