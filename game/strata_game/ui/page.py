"""What a scene puts on screen, as a list. Scenes lay out in units, and the page turns those into pixels."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, TypeAlias

from pygame import FRect, Rect, Surface

from strata_game.ui import paint, theme
from strata_game.ui.theme import Colour

Align: TypeAlias = Literal["midleft", "center", "midright"]

SMALLEST = 360, 600
"""Every scene fits this many units."""
MARGIN = 16
GAP = 8


class Button(NamedTuple):
    label: str
    action: Callable[[], object]
    keys: tuple[str, ...] = ()
    """By pygame's names. The first is shown."""
    detail: str = ""
    stars: int | None = None
    primary: bool = False
    enabled: bool = True


class Label(NamedTuple):
    words: str
    pixels: int
    picture: Surface
    place: Rect
    room: Rect


class Page:
    def __init__(self, size: tuple[int, int]) -> None:
        self.scale = min(size[0] / SMALLEST[0], size[1] / SMALLEST[1])
        self.frame = FRect(0, 0, size[0] / self.scale, size[1] / self.scale)
        self.buttons: list[tuple[Rect, Button]] = []
        self.labels: list[Label] = []
        self.figures: list[tuple[Rect, Callable[[Surface, Rect], object]]] = []

    @property
    def wide(self) -> bool:
        return self.frame.width >= 780

    def pixels(self, box: FRect) -> Rect:
        left, top, right, bottom = (round(edge * self.scale) for edge in (*box.topleft, *box.bottomright))
        return Rect(left, top, right - left, bottom - top)

    def column(self, widest: float = 440) -> FRect:
        """The middle of the frame, inside the margins."""
        box = FRect(
            0, 0, min(widest, self.frame.width - 2 * MARGIN), min(680, self.frame.height - 2 * MARGIN)
        )
        return box.move_to(center=self.frame.center)

    def line(
        self, box: FRect, words: str, size: float, colour: Colour = theme.TEXT, align: Align = "midleft"
    ) -> None:
        """One line, made smaller if it must be."""
        room, pixels = self.pixels(box), round(size * self.scale)
        while (picture := paint.text(words, pixels, colour)).width > room.width and pixels > 6:
            pixels = min(pixels - 1, pixels * room.width // picture.width)
        self.labels.append(
            Label(words, pixels, picture, picture.get_rect(**{align: getattr(room, align)}), room)
        )

    def paragraph(
        self, box: FRect, words: str, size: float = 13, colour: Colour = theme.QUIET, *, centred: bool = False
    ) -> None:
        room, pixels = self.pixels(box), round(size * self.scale)
        while (
            picture := paint.text(words, pixels, colour, room.width, centred)
        ).height > room.height and pixels > 6:
            pixels -= 1
        place = picture.get_rect(midtop=room.midtop) if centred else picture.get_rect(topleft=room.topleft)
        self.labels.append(Label(words, pixels, picture, place, room))

    def figure(self, box: FRect, draw: Callable[[Surface, Rect], object]) -> None:
        self.figures.append((self.pixels(box), draw))

    def stars(self, box: FRect, earned: int, colour: Colour = theme.GOLD) -> None:
        self.figure(box, lambda surface, place: paint.stars(surface, place, earned, colour))

    def button(self, box: FRect, button: Button) -> None:
        """A tile with its key under the label, or, if it has a detail or stars, a row."""
        self.buttons.append((self.pixels(box), button))
        ink = theme.DISABLED if not button.enabled else theme.NIGHT if button.primary else theme.TEXT
        faint = theme.QUIET if ink == theme.TEXT else theme.blend(ink, theme.GOLD, 0.15 * button.primary)
        key = _KEY_NAMES.get(button.keys[0], button.keys[0].title()) if button.keys else ""
        is_row = bool(button.detail) or button.stars is not None
        inside = box.inflate(-24 if is_row else -8, 0)
        if is_row and key:
            self.line(take_right(inside, 16), key, 12, faint, "midright")
        align: Align = "midleft" if is_row else "center"
        second = button.detail if is_row else key
        lines = inside.inflate(0, (36 if second else 20) - inside.height)
        first = take(lines, 20, gap=0)
        if button.stars is not None:
            self.stars(take_right(first, 52).inflate(0, -4), button.stars)
        self.line(first, button.label, 15, ink, align)
        if second:
            self.line(lines, second, 12, faint, align)

    def row(self, box: FRect, buttons: Sequence[Button], gap: float = GAP) -> None:
        for place, button in zip(split(box, len(buttons), gap), buttons, strict=True):
            self.button(place, button)

    def draw(self, surface: Surface, highlighted: int | None = None) -> None:
        radius, border = round(9 * self.scale), max(1, round(self.scale))
        for index, (box, button) in enumerate(self.buttons):
            fill = theme.GOLD if button.primary else theme.PANEL if button.enabled else theme.DUSK
            rim = theme.TEXT if index == highlighted else fill if button.primary else theme.EDGE
            width = border * (2 if index == highlighted else 1)
            paint.panel(surface, box, rim, radius)
            paint.panel(surface, box.inflate(-2 * width, -2 * width), fill, radius - width)
        for box, draw in self.figures:
            draw(surface, box)
        surface.blits([(label.picture, label.place) for label in self.labels])


_KEY_NAMES = {"escape": "Esc", "return": "Enter"}


def take(box: FRect, height: float, gap: float = GAP) -> FRect:
    """Cut a strip from the top of the box."""
    strip = FRect(box.left, box.top, box.width, height)
    box.update(box.left, box.top + height + gap, box.width, box.height - height - gap)
    return strip


def take_bottom(box: FRect, height: float, gap: float = GAP) -> FRect:
    box.height -= height + gap
    return FRect(box.left, box.bottom + gap, box.width, height)


def take_right(box: FRect, width: float, gap: float = GAP) -> FRect:
    box.width -= width + gap
    return FRect(box.right + gap, box.top, width, box.height)


def split(box: FRect, parts: int, gap: float = GAP) -> list[FRect]:
    width = (box.width - gap * (parts - 1)) / parts
    return [FRect(box.left + index * (width + gap), box.top, width, box.height) for index in range(parts)]
