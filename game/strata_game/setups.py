"""The three ways to come by a board: dealt for a stage, the daily, or typed in."""

import random
from datetime import date
from typing import Literal, NamedTuple, TypeAlias

from strata_rules.build import SEEDS, Puzzle
from strata_rules.daily import archetype_of, daily, daily_number
from strata_rules.deal import deal, rate
from strata_rules.notation import board_code

Mode: TypeAlias = Literal["stage", "daily", "custom"]


class Setup(NamedTuple):
    puzzle: Puzzle
    par: int
    mode: Mode
    daily_date: date | None = None

    @classmethod
    def for_stage(cls, stage_number: int) -> "Setup":
        dealt = deal(stage_number, random.choice(SEEDS))
        return cls(dealt.puzzle, dealt.par, "stage")

    @classmethod
    def for_day(cls, day: date) -> "Setup":
        dealt = daily(day)
        return cls(dealt.puzzle, dealt.par, "daily", day)

    @classmethod
    def as_typed(cls, puzzle: Puzzle) -> "Setup":
        return cls(puzzle, rate(puzzle).par, "custom")

    @property
    def code(self) -> str:
        return board_code(self.puzzle.stage.number, self.puzzle.seed)

    @property
    def series(self) -> str:
        """Such as `Stage 3` or `Daily #12`."""
        return (
            f"Daily #{daily_number(self.daily_date)}"
            if self.daily_date
            else f"Stage {self.puzzle.stage.number}"
        )

    @property
    def name(self) -> str:
        return archetype_of(self.daily_date).name if self.daily_date else self.puzzle.stage.name

    @property
    def lesson(self) -> str:
        return archetype_of(self.daily_date).description if self.daily_date else self.puzzle.stage.lesson
