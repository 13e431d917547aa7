"""The boards that are harder than their grade says, among the campaign's and the dailies."""

import datetime as dt
from collections import Counter
from typing import Literal, NamedTuple

import numpy as np

from strata_rules import GAME_ID, campaign
from strata_stats import times
from strata_stats.reports.base import Figures, Rate, could_be_chance
from strata_stats.store.engine.database import Database
from strata_stats.store.queries import scans
from strata_stats.store.queries.scope import Scope
from strata_stats.store.rows import ABSENT
from strata_stats.store.summaries.blocks import WON, Array

FEWEST_SESSIONS = 20
LEAST_GAP = 0.1
"""How far a board's win rate must be below that of the other boards of its grade."""


class _Kind(NamedTuple):
    """A board is compared with the others of its kind. One grade is harder under some rules than others."""

    track: Literal["campaign", "daily"]
    rules: int
    grade: int


_Board = tuple[_Kind, int]
"""The number is its place in the campaign, or its day."""


class HardBoard(Figures):
    """Both rates are of sessions won with no hint."""

    campaign_board: int | None
    daily_date: dt.date | None
    rules_version: int | None
    grade: int
    wins: Rate
    wins_of_its_grade: Rate
    """On the other campaign boards, or the other dailies, of that grade and those rules."""


def is_replaced(number: int, rules: Array) -> Array:
    """For sessions at this place in our campaign, whether each was on another board than today's."""
    if number > len(campaign.BOARDS):
        return np.zeros_like(rules, bool)
    return np.isin(rules, (ABSENT, campaign.BOARDS[number - 1].rules), invert=True)


def hard_boards(database: Database, scope: Scope) -> list[HardBoard]:
    """Of our game, with the widest gap first. A board that has been replaced is not listed."""
    played, won = _count_by_board(database, scope)
    kind_played, kind_won = Counter[_Kind](), Counter[_Kind]()
    for board in played:
        kind_played[board[0]] += played[board]
        kind_won[board[0]] += won[board]
    found = []
    for kind, number in sorted(board for board in played if played[board] >= FEWEST_SESSIONS):
        if kind.track == "campaign" and is_replaced(number, np.array(kind.rules)):
            continue
        its = Rate(count=won[kind, number], base=played[kind, number])
        others = Rate(count=kind_won[kind] - its.count, base=kind_played[kind] - its.base)
        if gap := _clear_gap(its, others):
            hard = HardBoard(
                campaign_board=number if kind.track == "campaign" else None,
                daily_date=times.from_day(number) if kind.track == "daily" else None,
                rules_version=None if kind.rules == ABSENT else kind.rules,
                grade=kind.grade,
                wins=its,
                wins_of_its_grade=others,
            )
            found.append((gap, hard))
    return [hard for _, hard in sorted(found, key=lambda pair: -pair[0])]


def _clear_gap(its: Rate, others: Rate) -> float | None:
    """How much lower the first rate is, unless that is little, or could be a run of bad luck."""
    if others.base < FEWEST_SESSIONS:
        return None
    gap = others.count / others.base - its.count / its.base
    return gap if gap >= LEAST_GAP and not could_be_chance(its, others) else None


def _count_by_board(database: Database, scope: Scope) -> tuple[Counter[_Board], Counter[_Board]]:
    played, won = Counter[_Board](), Counter[_Board]()
    if scope.game not in (None, GAME_ID):
        return played, won
    with database.reading() as connection:
        for track in ("campaign", "daily"):
            wanted = "board", "rules", "grade", "outcome", "hints"
            for frame in scans.frames(connection, scope._replace(game=GAME_ID), track, wanted):
                board, rules, grade, outcome, hints = (frame.measures[name] for name in wanted)
                graded = (board != ABSENT) & (grade != ABSENT)
                keys = rules.astype(np.int64) << 32 | grade.astype(np.int64) << 24 | board
                for counts, marks in ((played, graded), (won, graded & (outcome == WON) & (hints <= 0))):
                    values, numbers = np.unique(keys[marks], return_counts=True)
                    for key, number in zip(values.tolist(), numbers.tolist(), strict=True):
                        counts[_Kind(track, key >> 32, key >> 24 & 0xFF), key & 0xFF_FFFF] += number
    return played, won
