"""Rules 3: the pieces of rules 2, on boards where the tempting move fails and the reasoning is short.

Any change here would change published boards. A new stage goes at the end of the list.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache
from itertools import islice, product
from typing import TypeAlias

from strata_rules.board import Board
from strata_rules.errors import NoSuchBoardError
from strata_rules.grid import (
    CELLS,
    CROSSES,
    EVERYWHERE,
    Bitboard,
    Cell,
    bitboard,
    cells_in,
    flood,
    place_of,
    spread,
)
from strata_rules.pulse import step
from strata_rules.puzzle import Deal, Puzzle, Stage
from strata_rules.rng import Stream, mix
from strata_rules.rulesets.base import (
    SEEDS_PER_DAY,
    Search,
    Theme,
)
from strata_rules.rulesets.terrain import pick, toss_coins
from strata_rules.rulesets.weekly import WeeklyRuleset
from strata_rules.solving import bots
from strata_rules.solving.exact import Solution, solve
from strata_rules.solving.proofs import HARDEST, SHORT_REFUTATION, grade_of, outline, prove
from strata_rules.solving.techniques import Deduction, Knowledge, Technique

Bounds: TypeAlias = tuple[int, int]
"""The two ends of a range, both included."""

_SALT = 0x5255_4C33
_SPARE_PULSES = 2
_LEAST_DISTANCE = 5
_DECOYS = 2
"""This many pulsers of the link are always left over, so that the win is never just to pulse them all."""

# A try fails if it is cramped, walls off some ground, or starts out won. No seed comes near this bound.
_TRIES = 200

_OPENINGS = (Technique.CROSSING, Technique.OUT_OF_REACH, Technique.ONLY_REACH, Technique.DIFFERENCE)
"""The deductions that can be seen on a fresh board, with nothing to count or to suppose."""
_MOST_STEPS = 10

_RIVALS = (bots.impulsive, bots.greedy, bots.greedy_with_doubles, bots.look_ahead)
_GAMES_PER_RIVAL = 4
"""A bot chooses at random among equal moves, so one lost game may only have been bad luck."""


@dataclass(frozen=True)
class Recipe(Stage):
    """The ranges that a kind of board is drawn from, and the grade at which it is dealt."""

    grade: int
    stone: Bounds
    glass: Bounds
    beacons: Bounds
    shapes: Sequence[str]
    """The patterns that the win may have. `211` pulses one column twice, and two others once."""


_FOLLOW, _OVERSHOOT = "Follow what each tile needs", "A tile has to go past 0, and come round"
_COMPARE, _COUNT = "Compare two tiles that share their pulses", "Count what the link needs against par"
_SUPPOSE, _BEACONS = "Suppose a choice, and follow it until it fails", "Many beacons show the way"

STAGES = (
    # After the lesson come the grade and the bounds of stone, glass and beacons.
    Recipe(1, "Gentle", _FOLLOW, 1, (3, 7), (3, 6), (1, 3), ("21", "111", "211", "1111")),
    Recipe(2, "Overshoot", _OVERSHOOT, 2, (4, 8), (3, 6), (2, 4), ("211", "1111", "221", "2111")),
    Recipe(3, "Differences", _COMPARE, 3, (3, 7), (3, 6), (2, 4), ("211", "1111", "221", "2111")),
    Recipe(4, "Tight Budget", _COUNT, 4, (3, 7), (3, 6), (2, 4), ("211", "1111", "2111", "11111")),
    Recipe(5, "What If", _SUPPOSE, 5, (3, 7), (4, 7), (2, 4), ("2111", "11111", "2211", "21111")),
    # For the week of dailies.
    Recipe(6, "Long Count", _COUNT, 4, (3, 7), (4, 7), (3, 5), ("21111", "111111", "22111", "2211")),
    Recipe(7, "Constellation", _BEACONS, 3, (2, 5), (3, 6), (5, 6), ("211", "221", "2111", "2211")),
)

WEEK = (
    Theme("Gentle Monday", "Tiles off the link may go past 0, but none on it", stage=1),
    Theme("Overshoot Tuesday", "A tile of the link has to go past 0, and come round", stage=2),
    Theme("Difference Wednesday", "Two tiles share pulses: compare their numbers", stage=3),
    Theme("Budget Thursday", "Count what the link needs: par leaves nothing over", stage=4),
    Theme("Long Friday", "The win is a long one, and its pulses have to be counted", stage=6),
    Theme("What-If Saturday", "At one point, suppose a choice and follow it until it fails", stage=5),
    Theme("Constellation Sunday", "Many beacons show the way: compare those that lie close", stage=7),
)


class Tempting(WeeklyRuleset):
    version = 3
    stages = STAGES
    ladder = STAGES[:HARDEST]
    themes = WEEK
    first_daily = date(2027, 1, 11)

    def _walk(self, stage_number: int, seeds: Iterable[int]) -> Search:
        """The first of the seeds whose board needs the stage's grade, is fair, and defeats the bots.

        The cheap tests come first, and the search pauses before each costly one.
        """
        grade = STAGES[stage_number - 1].grade
        # The gentlest grade is the way in for newcomers, so there the tempting move may be right.
        games = [] if grade == 1 else list(product(_RIVALS, range(_GAMES_PER_RIVAL)))
        for seed in islice(seeds, SEEDS_PER_DAY):
            yield
            puzzle = self._build(stage_number, seed)
            board, win = puzzle.board, Solution(tuple(sorted(puzzle.unscramble)), ways=1)
            if any(bots.finds(bot, board, win.moves, luck) for bot, luck in games[:1]):
                continue
            # A proof shows by itself that the win is the only one, but a "what if" costs more than a search.
            if grade == HARDEST and solve(board) != win:
                continue
            yield
            start = Knowledge.of(board, win.par)
            if grade_of(start, proof := prove(start, grade, SHORT_REFUTATION)) != grade:
                continue
            yield
            if not _is_fair(outline(start, proof.deductions)):
                continue
            for bot, luck in games[1:]:
                yield
                if bots.finds(bot, board, win.moves, luck):
                    break
            else:
                return Deal(puzzle, win, grade)
        raise NoSuchBoardError(f"None of these seeds gives a stage {stage_number} board.")

    def _build(self, stage_number: int, seed: int) -> Puzzle:
        """Lay a link, choose the pulses that will win, hem them in with stone and glass, and undo them."""
        recipe, stream = STAGES[stage_number - 1], Stream.salted(seed, _SALT + stage_number)
        # A day's seeds all share one shape. Otherwise the shape that passes most often would fill the year.
        shape = recipe.shapes[mix(seed // SEEDS_PER_DAY ^ _SALT) % len(recipe.shapes)]
        for _ in range(_TRIES):
            link, source, target = _lay_route(stream)
            crystals = 1 << source | 1 << target
            beacons = pick(stream, spread(link) & ~crystals, _between(stream, recipe.beacons))
            link |= beacons
            near = spread(link) & ~crystals
            columns = stream.sample(cells_in(near), len(shape) + _DECOYS)
            pulsers = bitboard(columns)

            free, stones = EVERYWHERE & ~(crystals | link | pulsers), _between(stream, recipe.stone)
            stone = pick(stream, free & spread(link | crystals), stones)
            stone |= pick(stream, free & ~stone, stones - stone.bit_count())
            if (
                len(columns) < len(shape) + _DECOYS
                or flood(crystals, EVERYWHERE ^ stone) | stone != EVERYWHERE
            ):
                continue
            stone |= crystals
            glass = pick(stream, near & ~(stone | pulsers), _between(stream, recipe.glass))
            resonant, high = link | crystals, toss_coins(stream) & ~(link | stone)
            win = tuple(map(columns.__getitem__, _indexes_in(shape)))
            for cell in win:  # With the two levels swapped, a step goes round the cycle backwards.
                high, resonant = step(high, resonant, CROSSES[cell] & ~stone)
            board = Board(resonant, high, stone, source, target, len(win) + _SPARE_PULSES, glass, beacons)
            if not board.won:
                return Puzzle(self.version, recipe, seed, board, win)
        raise NoSuchBoardError(f"Seed {seed} gives no stage {stage_number} board: choose another.")


def _is_fair(steps: Sequence[Deduction]) -> bool:
    """Whether the proof opens with a step that is easy to spot, and is short enough to remember."""
    return steps[0].technique in _OPENINGS and len(steps) <= _MOST_STEPS


def _lay_route(stream: Stream) -> tuple[Bitboard, Cell, Cell]:
    """Place the crystals. Returns the columns of a shortest path between them, the source and the target."""
    source = target = distance = 0
    while distance < _LEAST_DISTANCE:
        source, target = stream.below(len(CELLS)), stream.below(len(CELLS))
        distance = _distance(source, target)
    route, cell = 0, source
    for _ in range(distance - 1):
        cell = stream.choice(_steps_towards(cell, target))
        route |= 1 << cell
    return route, source, target


@cache
def _indexes_in(shape: str) -> list[int]:
    """Which column each pulse of a shape falls on: 0, 0, 1 and 2 for `211`."""
    return [index for index, times in enumerate(shape) for _ in range(int(times))]


@cache
def _steps_towards(cell: Cell, target: Cell) -> list[Cell]:
    return [each for each in cells_in(CROSSES[cell]) if _distance(each, target) < _distance(cell, target)]


@cache
def _distance(one: Cell, other: Cell) -> int:
    (x, y), (other_x, other_y) = place_of(one), place_of(other)
    return abs(x - other_x) + abs(y - other_y)


def _between(stream: Stream, bounds: Bounds) -> int:
    least, most = bounds
    return least + stream.below(most - least + 1)
