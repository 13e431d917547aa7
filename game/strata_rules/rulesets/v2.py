"""Rules 2: beacons and glass, and boards that have one shortest win, which can be reasoned out.

Any change here would change published boards. A new stage goes at the end of the list.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from itertools import islice

from strata_rules.board import Board
from strata_rules.errors import NoSuchBoardError
from strata_rules.grid import CROSSES, EVERYWHERE, Bitboard, Cell, bitboard, cells_in, spread
from strata_rules.pulse import step
from strata_rules.puzzle import Deal, Puzzle, Stage
from strata_rules.rng import Stream
from strata_rules.rulesets.base import (
    SEEDS_PER_DAY,
    Search,
    Theme,
)
from strata_rules.rulesets.terrain import lay_route, pick, toss_coins
from strata_rules.rulesets.weekly import WeeklyRuleset
from strata_rules.solving.exact import Solution, solve
from strata_rules.solving.proofs import HARDEST, grade

_SALT = 0x5255_4C32
_SPARE_PULSES = 2

# A try fails if it starts out won or overshoots where it must not. No seed comes near this bound.
_TRIES = 200


@dataclass(frozen=True)
class Recipe(Stage):
    """A kind of terrain, and the grade at which it is dealt."""

    budget: int
    grade: int
    columns: int
    """How many different columns the win pulses."""
    stone: int
    glass: int
    beacons: int

    @property
    def par(self) -> int:
        return self.budget - _SPARE_PULSES


# fmt: off
STAGES = (
    # The last six numbers are the budget, grade, columns, stone, glass and beacons.
    Recipe(1, "Gentle", "Follow what each tile needs", 6, 1, 3, 4, 4, 3),
    Recipe(2, "Overshoot", "A tile has to go past 0, and come round", 6, 2, 2, 6, 5, 2),
    Recipe(3, "Differences", "Compare two tiles that share their pulses", 6, 3, 2, 1, 5, 4),
    Recipe(4, "Tight Budget", "Count what the link needs against par", 7, 4, 3, 3, 4, 4),
    Recipe(5, "What If", "Suppose a choice, and follow it until it fails", 9, 5, 4, 4, 6, 4),
    # For the week of dailies.
    Recipe(6, "Long Count", "Count what the link needs against par", 8, 4, 4, 3, 5, 4),
    Recipe(7, "Constellation", "Five beacons show the way", 6, 2, 2, 4, 3, 5),
    # For the campaign, which brings in one kind of column at a time.
    Recipe(8, "Channel", "One pulse makes the link", 3, 1, 1, 16, 0, 0),
    Recipe(9, "Channel", "Some tiles need two pulses", 4, 1, 1, 16, 0, 0),
    Recipe(10, "Channel", "Order never matters", 4, 1, 2, 18, 0, 0),
    Recipe(11, "Pass", "Stone leaves few ways through", 4, 1, 1, 8, 0, 0),
    Recipe(12, "Pass", "Stone leaves few ways through", 4, 1, 2, 8, 0, 0),
    Recipe(13, "Glassworks", "Glass moves only with its neighbours", 5, 1, 2, 10, 3, 0),
    Recipe(14, "Lighthouse", "A beacon must be charged too", 5, 1, 2, 8, 3, 1),
    Recipe(15, "Chain", "One settled tile settles the next", 6, 1, 3, 6, 5, 2),
    Recipe(16, "Overshoot", "A tile has to go past 0, and come round", 5, 2, 2, 8, 4, 1),
    Recipe(17, "Differences", "Compare two tiles that share their pulses", 6, 3, 3, 7, 4, 2),
    Recipe(18, "Tight Budget", "Count what the link needs against par", 6, 4, 3, 6, 4, 2),
    Recipe(19, "What If", "Suppose a choice, and follow it until it fails", 6, 5, 3, 5, 5, 2),
)
# fmt: on

WEEK = (
    Theme("Gentle Monday", "Tiles off the link may go past 0, but none on it", stage=1),
    Theme("Overshoot Tuesday", "A tile of the link has to go past 0, and come round", stage=2),
    Theme("Difference Wednesday", "Two tiles share pulses: compare their numbers", stage=3),
    Theme("Budget Thursday", "Count what the link needs: par leaves nothing over", stage=4),
    Theme("Long Friday", "Six pulses, and every one has to be counted", stage=6),
    Theme("What-If Saturday", "At one point, suppose a choice and follow it until it fails", stage=5),
    Theme("Constellation Sunday", "Five beacons show the way", stage=7),
)


class Reasoned(WeeklyRuleset):
    version = 2
    stages = STAGES
    ladder = STAGES[:HARDEST]
    themes = WEEK
    first_daily = date(2027, 1, 4)

    def _walk(self, stage_number: int, seeds: Iterable[int]) -> Search:
        """The first of the seeds whose board has the stage's par, and needs exactly its grade."""
        recipe = STAGES[stage_number - 1]
        for seed in islice(seeds, SEEDS_PER_DAY):
            puzzle = self._build(stage_number, seed)
            # A proof shows by itself that the win is the only one. But a "what if" costs more than
            # the exact solver, which therefore weeds out boards with other wins first.
            solution = Solution(tuple(sorted(puzzle.unscramble)), ways=1)
            may_suit = recipe.grade < HARDEST or solve(puzzle.board) == solution
            if may_suit and grade(puzzle.board, recipe.par, recipe.grade) == recipe.grade:
                return Deal(puzzle, solution, recipe.grade)
            yield
        raise NoSuchBoardError(f"None of these seeds gives a stage {stage_number} board.")

    def _build(self, stage_number: int, seed: int) -> Puzzle:
        """Lay a link, choose the pulses that will win, hem them in with stone and glass, and undo them."""
        recipe, stream = STAGES[stage_number - 1], Stream.salted(seed, _SALT + stage_number)
        for _ in range(_TRIES):
            route, source, target = lay_route(stream, bends=True)
            crystals = 1 << source | 1 << target
            beacons = pick(stream, spread(route) & ~crystals, recipe.beacons)
            link = (route | beacons) & ~crystals
            near = spread(link) & ~crystals
            columns = stream.sample(cells_in(near), recipe.columns)
            win = columns + columns[: recipe.par - recipe.columns]
            if recipe.grade == 1 and _reached_thrice(win) & link:
                continue

            free = EVERYWHERE & ~(crystals | link | bitboard(columns))
            stone = crystals | pick(stream, free & spread(link | crystals), recipe.stone)
            stone |= pick(stream, free & ~stone, recipe.stone - (stone ^ crystals).bit_count())
            glass = pick(stream, near & ~(stone | bitboard(columns)), recipe.glass)
            resonant, high = link | crystals, toss_coins(stream) & ~(link | stone)
            for cell in win:  # With the two levels swapped, a step goes round the cycle backwards.
                high, resonant = step(high, resonant, CROSSES[cell] & ~stone)
            board = Board(resonant, high, stone, source, target, recipe.budget, glass, beacons)
            if not board.won:
                return Puzzle(self.version, recipe, seed, board, tuple(win))
        raise NoSuchBoardError(f"Seed {seed} gives no stage {stage_number} board: choose another.")


def _reached_thrice(pulses: list[Cell]) -> Bitboard:
    once = twice = thrice = 0
    for cell in pulses:
        once, twice, thrice = (
            once | CROSSES[cell],
            twice | once & CROSSES[cell],
            thrice | twice & CROSSES[cell],
        )
    return thrice
