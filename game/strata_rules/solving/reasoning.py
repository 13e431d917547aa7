"""Explains a board: the deductions that its win needs and no others, as steps that a person can follow."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from strata_rules.board import Board
from strata_rules.grid import Bitboard, Cell, bitboard
from strata_rules.solving import wording
from strata_rules.solving.proofs import outline, prove, spoiled
from strata_rules.solving.techniques import Deduction, Knowledge, Technique


class Step(NamedTuple):
    technique: Technique
    focus: Bitboard
    """The columns that the step is about."""
    look: str
    """Where to look, which gives little away."""
    why: str
    pulses: tuple[Cell, ...]
    link: Bitboard
    """Columns now known to be on the link."""
    avoided: Bitboard
    """Columns now known not to be on it."""
    spared: Bitboard
    """Columns now known to take no further pulse."""


def explain(board: Board, par: int) -> tuple[Step, ...] | None:
    """The steps to the one shortest win, or `None` if reasoning does not reach it."""
    start = Knowledge.of(board, par)
    deductions, end = prove(start)
    return tuple(_steps(start, deductions, end)) if end.board.won else None


def hint(board: Board, pulses_to_go: int) -> tuple[Step, ...]:
    """The steps to the next pulse of a win in that many pulses. There are none if reasoning finds none."""
    start = Knowledge.of(board, pulses_to_go)
    deductions, end = prove(start)
    first = next((index for index, deduction in enumerate(deductions) if deduction.pulses), -1)
    return tuple(_steps(start, deductions[: first + 1], end))


def _steps(known: Knowledge, deductions: Sequence[Deduction], end: Knowledge) -> Iterator[Step]:
    # Breaking a resonant column of the link looks like a mistake, so the step that does it says so.
    unexplained = bitboard(end.board.link) | end.link
    for deduction in outline(known, deductions):
        technique, _, pulses, spared, link, avoided = deduction
        focus, look, why = wording.describe(known, deduction)
        if overshot := spoiled(known, deduction) & unexplained:
            technique = max(technique, Technique.OVERSHOOT, key=lambda each: each.grade)
            why, unexplained = f"{why} {wording.overshoot(overshot)}", unexplained ^ overshot
        yield Step(technique, focus, look, why, pulses, link, avoided, spared)
        known = known.after(deduction)
