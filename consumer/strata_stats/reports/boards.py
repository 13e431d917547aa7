"""The boards that are harder than their grade says, among the campaign's and the dailies."""

import datetime as dt
from collections import Counter
from typing import Literal

import numpy as np

from strata_rules import GAME_ID
from strata_stats import times
from strata_stats.reports.base import Figures, Rate, could_be_chance
from strata_stats.store.engine.database import Database
from strata_stats.store.queries import scans
from strata_stats.store.queries.scope import Scope
from strata_stats.store.rows import ABSENT
from strata_stats.store.summaries.blocks import WON

FEWEST_SESSIONS = 20
LEAST_GAP = 0.1
"""How far a board's win rate must be below that of the other boards of its grade."""

_Board = tuple[Literal["campaign", "daily"], int, int]
"""Its track, its grade, and its place in the campaign or its day."""


class HardBoard(Figures):
    """Both rates are of sessions won with no hint."""

    campaign_board: int | None
    daily_date: dt.date | None
    grade: int
    wins: Rate
    wins_of_its_grade: Rate
    """On the other boards of that grade, in the campaign or among the dailies as the case may be."""


def hard_boards(database: Database, scope: Scope) -> list[HardBoard]:
    """Of our game, with the widest gap first."""
    played, won = _count_by_board(database, scope)
    grade_played, grade_won = Counter[tuple[str, int]](), Counter[tuple[str, int]]()
    for board in played:
        grade_played[board[:2]] += played[board]
        grade_won[board[:2]] += won[board]
    found = []
    for board in sorted(played):
        track, grade, number = board
        its = Rate(count=won[board], base=played[board])
        others = Rate(count=grade_won[track, grade] - its.count, base=grade_played[track, grade] - its.base)
        if gap := _clear_gap(its, others):
            hard = HardBoard(
                campaign_board=number if track == "campaign" else None,
                daily_date=times.from_day(number) if track == "daily" else None,
                grade=grade,
                wins=its,
                wins_of_its_grade=others,
            )
            found.append((gap, hard))
    return [hard for _, hard in sorted(found, key=lambda pair: -pair[0])]


def _clear_gap(its: Rate, others: Rate) -> float | None:
    """How much lower the first rate is, unless that is little, or could be a run of bad luck."""
    if min(its.base, others.base) < FEWEST_SESSIONS:
        return None
    gap = others.count / others.base - its.count / its.base
    return gap if gap >= LEAST_GAP and not could_be_chance(its, others) else None


def _count_by_board(database: Database, scope: Scope) -> tuple[Counter[_Board], Counter[_Board]]:
    played, won = Counter[_Board](), Counter[_Board]()
    if scope.game not in (None, GAME_ID):
        return played, won
    with database.reading() as connection:
        for track in ("campaign", "daily"):
            wanted = "board", "grade", "outcome", "hints"
            for frame in scans.frames(connection, scope._replace(game=GAME_ID), track, wanted):
                board, grade, outcome, hints = (frame.measures[name] for name in wanted)
                graded = (board != ABSENT) & (grade != ABSENT)
                keys = grade.astype(np.int64) << 32 | board
                for counts, marks in ((played, graded), (won, graded & (outcome == WON) & (hints <= 0))):
                    values, numbers = np.unique(keys[marks], return_counts=True)
                    for key, number in zip(values.tolist(), numbers.tolist(), strict=True):
                        counts[track, key >> 32, key & 0xFFFF_FFFF] += number
    return played, won
