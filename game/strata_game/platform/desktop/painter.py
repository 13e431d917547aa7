"""Paints frames on a pygame surface. Text and smooth shapes are each painted once, and then copied."""

import math
from functools import lru_cache
from itertools import chain, groupby
from pathlib import Path
from unicodedata import category
from weakref import WeakKeyDictionary

import pygame
from pygame import Rect, Surface

from strata_game.ui import theme
from strata_game.ui.drawing import Backdrop, Circle, Colour, Fill, Frame, Polygon, Sprite, Stamp, Text

_OVERSAMPLING = 2
_FONT_SIZE = 50
"""At small sizes the font spaces its letters unevenly, so text is drawn this large and shrunk."""

_painted: WeakKeyDictionary[Sprite, Surface] = WeakKeyDictionary()


def paint(frame: Frame, surface: Surface) -> Rect:
    """Returns the part of the surface that changed."""
    area = Rect(frame.changed.left, frame.changed.top, frame.changed.width, frame.changed.height)
    area = area.clip(surface.get_rect())
    surface.set_clip(area)
    for command in frame.commands:
        match command:
            case Stamp(sprite, left, top, skip):
                surface.blit(picture_of(sprite), (left, top + skip), (0, skip, sprite.width, sprite.height))
            case Fill(left, top, width, height, colour, radius):
                _fill(surface, Rect(left, top, width, height), colour, radius)
            case Text(words, left, baseline, size, colour) if text_width(words):
                picture, ascent = _text(words, size, colour)
                surface.blit(picture, (left, baseline - ascent))
            case Backdrop(colours):
                for shade, top, height in _bands(colours, surface.height):
                    surface.fill(shade, (0, top, surface.width, height))
    surface.set_clip(None)
    return area


def picture_of(sprite: Sprite) -> Surface:
    if (picture := _painted.get(sprite)) is None:
        picture = _painted[sprite] = _paint_sprite(sprite)
    return picture


@lru_cache(maxsize=2048)
def text_width(words: str) -> float:
    return _font(_FONT_SIZE).size(_drawable(words))[0] / _FONT_SIZE


def _drawable(words: str) -> str:
    """pygame raises on a NUL or a lone surrogate, which a file's name can hold.

    The font has no wide space and nothing to join, so a nickname's spaces become plain and its joiners go.
    """
    plain = "".join(" " if category(each) == "Zs" else each for each in words if category(each) != "Cf")
    return "".join(each if each.isprintable() else "?" for each in plain)


def _paint_sprite(sprite: Sprite) -> Surface:
    """pygame's polygons are jagged, so they are drawn larger and shrunk."""
    scale = _OVERSAMPLING
    large = Surface((sprite.width * scale, sprite.height * scale), pygame.SRCALPHA)
    # Clear pixels lend their colour to the edges as the picture shrinks.
    clear = (*(sprite.shapes[0].colour or theme.NIGHT), 0)
    large.fill(clear)
    for shape in sprite.shapes:
        match shape:
            case Polygon(points, colour):
                pygame.draw.polygon(large, colour or clear, [(x * scale, y * scale) for x, y in points])
            case Circle((x, y), radius, colour):
                pygame.draw.circle(large, colour or clear, (x * scale, y * scale), radius * scale)
    picture = pygame.transform.smoothscale(large, (sprite.width, sprite.height))
    picture.set_alpha(255, pygame.RLEACCEL)  # Most pixels are clear or solid, and then need no blending.
    return picture


def _fill(surface: Surface, box: Rect, colour: Colour, radius: int) -> None:
    # `Surface.fill` moves a box that begins off the surface, where it should cut it.
    surface.fill(colour, box.inflate(-2 * radius, 0).clip(surface.get_clip()))
    if radius:
        surface.fill(colour, box.inflate(0, -2 * radius).clip(surface.get_clip()))
        disc = _disc(radius, colour)
        for x, from_x in ((box.left, 0), (box.right - radius, radius)):
            for y, from_y in ((box.top, 0), (box.bottom - radius, radius)):
                surface.blit(disc, (x, y), (from_x, from_y, radius, radius))


@lru_cache(maxsize=128)
def _disc(radius: int, colour: Colour) -> Surface:
    return _paint_sprite(Sprite(2 * radius, 2 * radius, [Circle((radius, radius), radius, colour)]))


@lru_cache(maxsize=8)
def _font(size: int) -> pygame.Font:
    """The font that comes with pygame, so that the game looks the same on every machine."""
    return pygame.Font(Path(pygame.__file__).with_name(pygame.font.get_default_font()), size)


@lru_cache(maxsize=256)
def _text(words: str, size: int, colour: Colour) -> tuple[Surface, int]:
    """The picture, and how far down it the baseline is."""
    drawn_size = _FONT_SIZE * math.ceil(size / _FONT_SIZE)
    font, share = _font(drawn_size), size / drawn_size
    large = font.render(_drawable(words), True, colour)
    shrunk = max(1, round(text_width(words) * size)), max(1, round(large.height * share))
    return pygame.transform.smoothscale(large, shrunk), round(font.get_ascent() * share)


@lru_cache(maxsize=1)
def _bands(colours: tuple[Colour, ...], height: int) -> list[tuple[pygame.Color, int, int]]:
    """A gradient as runs of one colour, each with its top and its height. A picture would take megabytes."""
    stops = pygame.image.frombytes(bytes(chain(*colours)), (1, len(colours)), "RGB")
    column = pygame.transform.smoothscale(stops, (1, height))
    runs = ((colour, list(rows)) for colour, rows in groupby(range(height), lambda y: column.get_at((0, y))))
    return [(colour, rows[0], len(rows)) for colour, rows in runs]
