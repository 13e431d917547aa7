"""Choosing a seed worth playing. A witness proves that a board can be won, not that it is a puzzle."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from strata_rules.build import SEEDS, Puzzle, build
from strata_rules.solver import Solution, solve
from strata_rules.stages import stage_numbered
from strata_rules.traits import false_echoes, pulses_beside_bedrock

WALK = 8192
"""The most seeds that a deal tries: far more than any stage needs."""


class Deal(NamedTuple):
    """A puzzle with its exact solution."""

    puzzle: Puzzle
    solution: Solution

    @property
    def par(self) -> int:
        return self.solution.par


def rate(puzzle: Puzzle) -> Deal:
    """The puzzle as it is, with its true par."""
    solution = solve(puzzle.board)
    assert solution, "the witness wins within the budget"
    return Deal(puzzle, solution)


def deal(stage_number: int, start: int) -> Deal:
    """The first board from this seed on that reaches the stage's least par and teaches its lesson."""
    seeds = ((start + step) % len(SEEDS) for step in range(WALK))
    return walk(stage_number, seeds, stage_numbered(stage_number).least_par, _teaches)


def walk(stage_number: int, seeds: Iterable[int], least_par: int, suits: Callable[[Deal], bool]) -> Deal:
    """The first of the seeds whose board reaches the par and suits, or else the hardest of them."""
    hardest = None
    for seed in seeds:
        puzzle = build(stage_number, seed)
        # Par is never more than the witness's length, which rules many boards out unsolved.
        if hardest and len(puzzle.witness) < min(least_par, hardest.par + 1):
            continue
        dealt = rate(puzzle)
        if dealt.par >= least_par and suits(dealt):
            return dealt
        if hardest is None or dealt.par > hardest.par:
            hardest = dealt
    assert hardest, "a walk needs at least one seed"
    return hardest


def _teaches(dealt: Deal) -> bool:
    stage, board, win = dealt.puzzle.stage, dealt.puzzle.board, dealt.solution.moves
    bedrock_matters = not stage.bedrock or pulses_beside_bedrock(board, win) > 0
    return bedrock_matters and false_echoes(board, win) >= stage.least_echoes
