"""Tiny boards that teach one idea each. Playing one costs no stars and records no event."""

from typing import NamedTuple

from strata_game.play.setups import Setup
from strata_rules.board import Board
from strata_rules.campaign import BOARDS
from strata_rules.grid import EVERYWHERE, SIZE, Bitboard, bitboard

_ENOUGH_PULSES = 9


class Exercise(NamedTuple):
    rows: str
    """The board's three middle rows, with slashes between them. `S` and `T` are the crystals, a dot is
    stone, and a digit is a tile's need, with `g` after it for glass or `b` for a beacon."""
    task: str
    moral: str
    taps: str = ""
    """The pulses to make. With none, the hints lead to the first move, and the player finds the rest."""
    is_outlined: bool = True
    """Whether the next of `taps` is pointed out at once, and not only after a miss."""

    @property
    def board(self) -> Board:
        places = dict(enumerate(self.rows.replace("/", " ").split(), SIZE))

        def having(symbols: str) -> Bitboard:
            return bitboard(cell for cell, place in places.items() if set(place) & set(symbols))

        source, target = (having(crystal).bit_length() - 1 for crystal in "ST")
        stone = EVERYWHERE ^ having("012")
        return Board(
            having("0ST"), having("2"), stone, source, target, _ENOUGH_PULSES, having("g"), having("b")
        )


class Lesson(NamedTuple):
    key: str
    """The lesson's name in the save, which must therefore never change."""
    name: str
    exercises: tuple[Exercise, ...]


_COUNT_DOWN = Exercise(
    ". . . . . / S 2 2 2 T / . . . . .",
    "Join the crystals with a path of zeros. Each tap takes 1 off a tile and its neighbours. "
    "Tap the middle tile twice.",
    "Zeros carry the light from crystal to crystal. The tiles around this path are stone, and block it.",
    taps="c3 c3",
)
_GLASS = Exercise(
    ". . . . . / S 0 1g 0 T / . . 2 . .",
    "A bolt is a lit 0. The framed tile is glass, and takes no taps. Which neighbour would you tap?",
    "A tap, or pulse, never reaches diagonally. It turns a 0 back into a 2, and some boards need that.",
    taps="c4",
    is_outlined=False,
)
_BEACON = Exercise(
    ". 1b 1 . . / S 0 1 0 T / . . 2 . .",
    "The tile with a sun is a beacon, and must light up too. One pulse is enough. Which one?",
    "This path is the link. Pulses are limited, and the fewest, called par, earn three stars. Undo is free.",
    taps="c2",
    is_outlined=False,
)
_ORDER = ". . . . . / S 1 2 1 T / . . . . ."

WARM_UP = Lesson("warm-up", "Warm-up", (_COUNT_DOWN, _GLASS, _BEACON))
LESSONS = {
    lesson.key: lesson
    for lesson in (
        WARM_UP,
        Lesson(
            "order",
            "Any order",
            (
                Exercise(
                    _ORDER,
                    "Pulse the left tile, and then the right.",
                    "The middle tile took one from each.",
                    "b3 d3",
                ),
                Exercise(
                    _ORDER,
                    "Now try the other way round: right, and then left.",
                    "It is the same. Order never matters, so ask only how often to pulse each tile.",
                    "d3 b3",
                ),
            ),
        ),
        Lesson(
            "narrow",
            "Narrow ways",
            (
                Exercise(
                    ". 1 . . . / S 2 2 2 T / . . . . .",
                    "Start with the tiles that every link must cross. Par here is 2.",
                    "Ask what each of those tiles needs, and which pulses can give it that.",
                ),
                Exercise(
                    ". 2 . . . / S 2 0 T . / . . 1 . .",
                    "A tile at 0 needs three more pulses to come round again. Par here is 2.",
                    "Near the end, keep your pulses away from the link's tiles that are at 0.",
                ),
            ),
        ),
        Lesson(
            "reach",
            "What can reach",
            (
                _GLASS,
                Exercise(
                    ". 0 2g 2g . / S 2 2g T . / . . . . .",
                    "Glass leaves some tiles with few pulses that can reach them. Par here is 2.",
                    "If only one pulse can reach a tile of the link, it must give all that the tile needs.",
                ),
            ),
        ),
        Lesson("beacons", "Beacons", (_BEACON,)),
        Lesson(
            "padlocks",
            "Settled tiles",
            (
                Exercise(
                    ". . . . . / S 2 2b 0g T / . 0 . . .",
                    "Settling one tile often leaves only one way to reach the next. Par here is 2.",
                    "In your own games, hold a tile to padlock it. Pulses beside it still change it.",
                ),
            ),
        ),
        Lesson(
            "overshoot",
            "Overshoot",
            (
                Exercise(
                    ". 2 . . . / S 2 0g 1 T / . . . . .",
                    "A pulse that you need may spoil a tile that is at 0 already. Par here is 3.",
                    "Trust the reasoning: three pulses bring any tile back to where it was.",
                ),
            ),
        ),
        Lesson(
            "differences",
            "Differences",
            (
                Exercise(
                    _ORDER,
                    "One pulse often moves two neighbours, so compare their numbers. Par here is 2.",
                    "Shared pulses move both tiles alike, so the unshared one makes up their difference.",
                ),
            ),
        ),
        Lesson(
            "twins",
            "Twins",
            (
                Exercise(
                    "1 1g 1 . . / S 2g 0 T . / . . . . .",
                    "Sometimes two tiles share every pulse. Par here is 3.",
                    "Two tiles that share every pulse keep their difference for good.",
                ),
            ),
        ),
        Lesson(
            "budgets",
            "Budgets",
            (
                Exercise(
                    ". 1b 1 0 . / S 1 2 1 T / 1 1b . . .",
                    "Tiles that lie far apart each need pulses of their own, so add them up. Par here is 2.",
                    "When the needs add up to par, every tile that reaches none of them is settled.",
                ),
            ),
        ),
        Lesson(
            "routes",
            "Choosing a route",
            (
                Exercise(
                    "1b 0 1g 2 . / S 2 1g T . / . . . . .",
                    "There are two ways to the blue crystal. Count what one would cost. Par here is 2.",
                    "A route that costs more than par is closed, however tempting it looks.",
                ),
            ),
        ),
        Lesson(
            "what-if",
            "What if",
            (
                Exercise(
                    ". . . . . / S 2 2g 0 T / 1 1g 2 2 .",
                    "When nothing else works, suppose a choice and follow it. Par here is 2.",
                    "A choice that leads to a dead end proves its opposite.",
                ),
            ),
        ),
    )
}

_BY_CHAPTER = {
    "From the Side": "order",
    "Stone": "narrow",
    "Glass": "reach",
    "Beacons": "beacons",
    "Forced Tiles": "padlocks",
    "Overshoot": "overshoot",
    "Differences": "differences",
    "Budgets": "budgets",
    "Choosing a Route": "routes",
    "Summit": "what-if",
}
_BY_GRADE = {1: "padlocks", 2: "overshoot", 3: "differences", 4: "budgets", 5: "what-if"}


def lesson_for(setup: Setup) -> Lesson | None:
    """The lesson of a campaign board's chapter, or of the hardest reasoning that another board takes."""
    if setup.campaign_board:
        chapter = BOARDS[min(setup.campaign_board, len(BOARDS)) - 1].chapter
        return LESSONS.get(_BY_CHAPTER.get(chapter.name, ""))
    return LESSONS.get(_BY_GRADE.get(setup.grade or 0, ""))
