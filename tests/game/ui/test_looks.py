"""The looks that no plain statement can pin, compared with the approved drawings in `looks/`.

After a change that is meant to alter a look, see it in the game, rewrite the files and read their diff:

    APPROVE_LOOKS=1 .venv/bin/pytest tests/game/ui/test_looks.py

A file has a line for each drawing command. A sprite's shapes are listed where the file first uses it.
"""

import math
import os
from dataclasses import astuple
from datetime import date
from itertools import pairwise
from pathlib import Path

import pytest

from strata_game.ui import theme
from strata_game.ui.board import markers, terrain
from strata_game.ui.board.notes import Notes
from strata_game.ui.board.projection import Tile
from strata_game.ui.board.terrain import Column, Kind
from strata_game.ui.board.view import BoardView
from strata_game.ui.drawing import Circle, Colour, Facet, Fill, Polygon, Stamp, Text, centred
from strata_game.ui.events import Resized
from strata_game.ui.geometry import Box
from strata_game.ui.widgets import diagrams, icons, layouts
from strata_game.ui.widgets.page import Button, Page
from strata_rules.board import Board
from strata_rules.grid import bitboard
from strata_rules.notation import read_moves
from strata_rules.pulse import pulse
from strata_rules.solving.cards import Picture

HOW_TO_APPROVE = (
    "If this look is meant to change: APPROVE_LOOKS=1 .venv/bin/pytest tests/game/ui/test_looks.py"
)
PALETTE = {name: each for name, each in vars(theme).items() if isinstance(each, Colour)}
NAMES = {None: "clear"} | {colour: name for name, colour in PALETTE.items()}
SCREENS = {
    "small phone": (320, 500),
    "phone": (390, 750),
    "tall phone": (360, 780),
    "small phone on its side": (568, 300),
    "phone on its side": (700, 360),
    "long phone on its side": (844, 360),
    "square window": (600, 600),
    "small desktop": (800, 600),
    "desktop": (1366, 768),
}
WORDS = "Only c2 can still move the beacon, so it takes one pulse, and that leaves two for the rest."
YES, NO = Button("Give up", None, ("y",), primary=True), Button("Play on", None, ("n",))


def tiles(names):
    return bitboard(read_moves(names))


BOARD = Board(tiles("a3 b3 e3"), tiles("a1 c2 e4"), tiles("a3 e3"), 10, 14, 5, beacons=tiles("d2"))


def blank(*screen, show_keys=False):
    return Page(Resized(*screen), lambda words, bold: len(words) * (0.5625 if bold else 0.5), show_keys)


def palette():
    for name, colour in PALETTE.items():
        yield f"{name} is {in_hex(colour)}", []


def columns():
    glass, beacon = Column(Kind.ONE, glass=True), Column(Kind.TWO, beacon=True)
    on_terrain = [Column(Kind.STONE), glass, Column(Kind.CHARGED, beacon=True, dimmed=True)]
    flat = [
        *map(Column, Kind),
        glass,
        beacon,
        Column(Kind.CHARGED, True, True),
        Column(Kind.STONE, dimmed=True),
    ]
    for tile, kinds in ((Tile(50), on_terrain), (Tile(50, flat=True), flat)):
        for column in kinds:
            title = f"{column.spoken}{', dimmed' * column.dimmed}, {'flat' if tile.flat else 'terrain'}"
            yield title, [*terrain.block(column, tile, (50, 50), 5), *terrain.emblem(column, tile, (50, 50))]
    yield "too small for its digit", terrain.emblem(Column(Kind.ONE), Tile(10), (50, 50))


def marks():
    top = 80, 80
    for view, tile in (("terrain", Tile(60)), ("flat", Tile(60, flat=True))):
        yield f"outline, {view}", [centred(markers.outline(tile), top)]
        yield f"cursor, {view}", [centred(markers.cursor(tile), top)]
        for mark in (markers.padlock, markers.ring, markers.cross):
            yield f"{mark.__name__}, {view}", [mark(tile, top, False)]
        yield (
            f"name and pulses, {view}",
            [*markers.name_tag(tile, top, "c3"), *markers.pulse_count(tile, top, 2)],
        )
        yield (
            f"supposed and becomes, {view}",
            [*markers.supposed_pulses(tile, top, 1), *markers.preview(tile, top, Kind.TWO)],
        )
    yield "dimmed", [mark(tile, top, True) for mark in (markers.padlock, markers.ring, markers.cross)]
    yield "arrows", [markers.reach(tile, top, (140, 140)), markers.reach(tile, top, (0, 80), is_mutual=True)]
    yield (
        "too small for their type",
        [*markers.name_tag(Tile(20), top, "c3"), *markers.preview(Tile(20), top, Kind.ZERO)],
    )


def all_icons():
    for name, icon in vars(icons).items():
        if name.isupper() and isinstance(icon, tuple):
            yield name, [Stamp(icons.sprite(icon, 100, theme.TEXT), 0, 0)]
    yield "hollow STAR", [Stamp(icons.sprite(icons.STAR, 100, theme.TEXT, hollow=True), 0, 0)]


def board_view(is_flat, board=BOARD, **options):
    view = BoardView(board, **options)
    view.box, view.flat = Box(10, 20, 340, 380), is_flat
    return view


def boards():
    view = board_view(is_flat=False)
    view.show(pulse(BOARD, *read_moves("c2")), 0)
    yield "terrain, in the middle of a pulse on c2", view.draw(0.05)
    view = board_view(is_flat=True)
    view.box = Box(10, 20, 600, 480)
    picture = Picture(
        tiles("d2"), tiles("c2"), tiles("a1"), tiles("b1"), tiles("c1"), ((8, 0),), ghosts=(12, 12)
    )
    view.notes = Notes([7], picture, tiles("c2"), "Pulse c2.")
    yield "flat, with a card", view.draw()


def victory():
    view, won = board_view(is_flat=True), pulse(BOARD, *read_moves("d3"))
    view.show(won, 0)
    view.rise()
    view.box = Box(30, 20, 300, 260)
    yield "the charge on its way", view.draw(0.25)
    yield "turning into terrain, with sparks", view.draw(1.05)
    yield "as a picture", board_view(False, won, is_picture=True).draw()


def small_diagrams():
    for title, draw, height, *data in (
        ("countdown", diagrams.countdown, 40),
        ("reach", diagrams.reach, 120),
        (
            "week",
            diagrams.week,
            diagrams.WEEK_HEIGHT,
            date(2027, 3, 10),
            {date(2027, 3, 8): 3, date(2027, 3, 9): 2},
        ),
        ("figures", diagrams.figures, diagrams.FIGURES_HEIGHT, {"Won": "12", "Streak": "3"}),
        ("tall figures", diagrams.figures, 48, {"Won": "12"}),
    ):
        draw(page := blank(360, 600), Box(10, 10, 340, height), *data)
        yield title, page.commands


def buttons():
    for title, height, button in (
        ("primary, with stars", 60, YES._replace(detail="Par 3", stars=2)),
        ("disabled", 48, NO._replace(detail="Par 3", enabled=False)),
        ("a long detail", 60, NO._replace(detail=WORDS, stars=0)),
        ("a long detail in a low row", 48, NO._replace(detail=WORDS)),
        ("stars", 48, NO._replace(stars=1)),
        ("off", 60, NO._replace(is_switch=True)),
        ("on", 48, NO._replace(is_switch=True, selected=True)),
        ("the tool in use", 48, NO._replace(icon=icons.PENCIL, selected=True)),
    ):
        page = blank(720, 1200, show_keys=True)
        page.button(Box(10, 10, 300, height), button)
        yield title, page.commands
    layouts.question(page := blank(720, 1200, show_keys=True), "", "Sure?", [NO, YES])
    yield "the pointer and the focus on a sheet", page.draw("button-n", "button-y")


def menu(page):
    menu = layouts.Menu(page, "Settings", [NO, YES])
    menu.paragraph(WORDS)
    menu.section("Glass", "It cannot be pulsed.", theme.SMALL, 8)
    page.line(menu.take_last(20), f"Room for {menu.capacity(44, 4)}", theme.SMALL)
    menu.rows([Button(name, None) for name in "ABC"])


def game(page):
    view, tools = BoardView(BOARD), [Button(name, None, icon=icons.STAR) for name in ("Help", "More")]
    top, bottom = layouts.around_board(page, view, 96, layouts.message_height(page) + 56)
    page.commands.append(Fill(*astuple(view.box), theme.STONE))
    layouts.heading(page, top, "Daily", "Tuesday", *tools)
    layouts.message(page, top, "Three pulses left.")
    layouts.toast(page, bottom.cut_bottom(48), "Copied.")
    layouts.card(page, bottom, WORDS, Notes(is_wrong=page.wide), "Hint")


def title_card(page):
    page.panel(layouts.title_card(page, "Chapter 2", "Glass", WORDS, [NO, YES], 80), theme.STONE)


def question(page):
    layouts.question(page, "Give up?", "It will count as lost, and the streak ends.", [NO, YES])
    layouts.toast(page, None, WORDS)


def pages():
    for lay_out in (menu, game, title_card, question):
        for name, screen in SCREENS.items():
            lay_out(page := blank(*screen))
            yield f"{lay_out.__name__}, {name}", page.draw()


def in_hex(colour):
    return "/".join(bytes(each).hex() for each in colour)


def numbers(*values):
    """Rounded twice, so that the last bit of a machine's sine cannot tip a half either way."""
    return ",".join(f"{round(round(value, 6), 1) + 0:g}" for value in values)


def outline_of(points):
    """A curve is given by its length, its bounds and the mean of its points."""
    if len(points) <= 6:
        return " ".join(numbers(*point) for point in points)
    xs, ys = zip(*points, strict=True)
    mean = numbers(sum(xs) / len(xs), sum(ys) / len(ys))
    length = numbers(sum(math.dist(*pair) for pair in pairwise(points)))
    return f"{length} long, round {mean}, in {numbers(min(xs), min(ys))} to {numbers(max(xs), max(ys))}"


def line_for(item):
    colour = NAMES.get(item.colour) or in_hex(item.colour)
    match item:
        case Text(words, left, baseline, size, _, bold):
            return f'text {left},{baseline} {size}{" bold" * bold} {colour} "{words}"'
        case Fill(left, top, width, height, _, radius):
            return f"fill {left},{top} {width}x{height} r{radius} {colour}"
        case Circle(centre, radius):
            return f"circle {numbers(*centre)} r{numbers(radius)} {colour}"
        case Polygon(points) | Facet(points):
            return f"polygon {outline_of(points)} {colour}"


def transcript(drawings, lists_shapes):
    sprites = {}
    for title, commands in drawings:
        yield f"# {title}"
        for command in commands:
            if not isinstance(command, Stamp):
                yield line_for(command)
                continue
            sprite, left, top, skip = command
            shapes = tuple(f"    {line_for(shape)}" for shape in sprite.shapes)
            is_new, number = shapes not in sprites, sprites.setdefault(shapes, len(sprites) + 1)
            yield (
                f"sprite {number} at {left},{top} {sprite.width}x{sprite.height}"
                + f" from row {skip}" * bool(skip)
            )
            if is_new:
                yield from shapes if lists_shapes else shapes[-1:]


SPRITES = {"terrain": columns, "markers": marks, "icons": all_icons}
ARRANGEMENTS = {
    "palette": palette,
    "boards": boards,
    "victory": victory,
    "diagrams": small_diagrams,
    "buttons": buttons,
    "layouts": pages,
}
"""These show only the uppermost shape of a sprite, which is enough to tell which one it is."""


@pytest.mark.parametrize("name", SPRITES | ARRANGEMENTS)
def test_each_look_is_the_one_that_was_approved(name):
    drawn = list(transcript((SPRITES | ARRANGEMENTS)[name](), lists_shapes=name in SPRITES))
    approved = Path(__file__).parent / "looks" / f"{name}.txt"
    if os.environ.get("APPROVE_LOOKS"):
        approved.write_text("\n".join(drawn) + "\n", "utf-8")
    assert drawn == approved.read_text("utf-8").splitlines(), HOW_TO_APPROVE
