"""Text and smooth shapes, each drawn once and kept."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TypeAlias

import pygame
from pygame import Surface

from strata_game.ui import theme
from strata_game.ui.theme import Colour

Point: TypeAlias = tuple[float, float]

_OVERSAMPLING = 2
_BUNDLED_FONT_SCALE = 0.6875
_EVEN_FONT_PIXELS = 40


@lru_cache(maxsize=24)
def _font(pixels: int) -> pygame.Font:
    """The bundled font, so that the game looks the same on every machine."""
    return pygame.Font(None, math.ceil(pixels / _BUNDLED_FONT_SCALE))


@lru_cache(maxsize=128)
def text(words: str, pixels: int, colour: Colour, wrap: int = 0, centred: bool = False) -> Surface:
    # At small sizes this font spaces its letters unevenly, so those are drawn large and shrunk.
    scale = math.ceil(_EVEN_FONT_PIXELS / max(pixels, 12))
    face = _font(pixels * scale)
    face.align = pygame.FONT_CENTER if centred else pygame.FONT_LEFT
    face.set_linesize(round(pixels * scale * 1.3) if wrap else face.get_height())
    large = face.render(words, True, colour, wraplength=wrap * scale)
    return pygame.transform.smoothscale_by(large, 1 / scale) if words else Surface((0, 0))


def smooth(size: Point, under: Colour, draw: Callable[[Surface, float], object]) -> Surface:
    """Call `draw` with a larger surface and its scale, and shrink that: pygame's polygons are jagged.

    The edges blend towards `under`.
    """
    width, height = (max(1, math.ceil(side)) for side in size)
    large = Surface((width * _OVERSAMPLING, height * _OVERSAMPLING), pygame.SRCALPHA)
    large.fill((*under, 0))
    draw(large, _OVERSAMPLING)
    picture = pygame.transform.smoothscale(large, (width, height))
    picture.set_alpha(255, pygame.RLEACCEL)  # Most pixels are clear or solid, and then need no blending.
    return picture


@lru_cache(maxsize=1)
def backdrop(size: tuple[int, int]) -> Surface:
    surface = Surface(size)
    width, height = size
    for y in range(height):
        surface.fill(theme.blend(theme.NIGHT, theme.DUSK, math.sin(math.pi * y / height)), (0, y, width, 1))
    return surface


def panel(surface: Surface, box: pygame.Rect, fill: Colour, radius: int) -> None:
    """A rectangle with smooth round corners."""
    radius = max(1, min(radius, box.width // 2, box.height // 2))
    surface.fill(fill, box.inflate(-2 * radius, 0))
    surface.fill(fill, box.inflate(0, -2 * radius))
    for x, from_x in ((box.left, 0), (box.right - radius, radius)):
        for y, from_y in ((box.top, 0), (box.bottom - radius, radius)):
            surface.blit(_disc(radius, fill), (x, y), (from_x, from_y, radius, radius))


@lru_cache(maxsize=64)
def _disc(radius: int, fill: Colour) -> Surface:
    def draw(large: Surface, scale: float) -> None:
        pygame.draw.circle(large, fill, large.get_rect().center, radius * scale)

    return smooth((2 * radius, 2 * radius), fill, draw)


@lru_cache(maxsize=32)
def shape(outline: Sequence[Point], pixels: int, colour: Colour, hollow: bool = False) -> Surface:
    """An icon, from points between -1 and 1. The bundled font has no stars or arrows."""

    def draw(large: Surface, scale: float) -> None:
        half = pixels * scale / 2
        pygame.draw.polygon(large, colour, [(half + x * half, half + y * half) for x, y in outline])
        if hollow:
            inner = [(half + 0.66 * x * half, half + 0.66 * y * half) for x, y in outline]
            pygame.draw.polygon(large, (*colour, 0), inner)

    return smooth((pixels, pixels), colour, draw)


STAR = tuple(
    (reach * math.sin(point * math.pi / 5), -reach * math.cos(point * math.pi / 5))
    for point, reach in enumerate((1, 0.48) * 5)
)
ARROW = ((-1, -0.1), (0.4, -0.1), (0.4, -0.42), (1, 0), (0.4, 0.42), (0.4, 0.1), (-1, 0.1))


def stars(surface: Surface, box: pygame.Rect, earned: int, colour: Colour = theme.GOLD) -> None:
    """Three in a row, hollow where not earned."""
    for index in range(3):
        star = shape(STAR, box.height, colour if index < earned else theme.DISABLED, index >= earned)
        surface.blit(star, (box.left + index * (box.width - box.height) // 2, box.top))
