"""One board a day for everyone, from the UTC date alone. Any change here splits the players."""

from collections.abc import Callable
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from strata_rules.board import Board
from strata_rules.build import SEEDS
from strata_rules.deal import WALK, Deal, walk
from strata_rules.errors import NoSuchBoardError
from strata_rules.rng import hash_text
from strata_rules.solver import Solution
from strata_rules.stages import GAME_ID
from strata_rules.traits import false_echoes, link_length, pulses_beside_bedrock

FIRST_DAY = date(2027, 1, 1)
LAST_DAY = date.fromordinal(FIRST_DAY.toordinal() + len(SEEDS) // WALK - 1)
PAR = 4


class Archetype(NamedTuple):
    """A day's character: a stage, and a test that its board must pass."""

    name: str
    description: str
    stage: int
    suits: Callable[[Board, Solution], bool]


ARCHETYPES = (
    Archetype(
        "Double Take",
        "Two columns, each pulsed twice, make the link",
        5,
        lambda board, win: len(set(win.moves)) == 2,
    ),
    Archetype(
        "Quarry",
        "A shortest win hugs the bedrock all the way",
        4,
        lambda board, win: pulses_beside_bedrock(board, win.moves) == win.par,
    ),
    Archetype(
        "Long Way Round",
        "The link winds through nine columns or more",
        4,
        lambda board, win: link_length(board, win.moves) >= 9,
    ),
    Archetype(
        "Mirage",
        "Three or more resonant columns lead nowhere",
        5,
        lambda board, win: false_echoes(board, win.moves) >= 3,
    ),
)


def daily_number(day: date) -> int:
    """Raises `NoSuchBoardError` for a date that has no daily."""
    if not FIRST_DAY <= day <= LAST_DAY:
        raise NoSuchBoardError(f"There is no daily for {day}: choose a date from {FIRST_DAY} to {LAST_DAY}.")
    return (day - FIRST_DAY).days + 1


def archetype_of(day: date) -> Archetype:
    return ARCHETYPES[_hash(day) % len(ARCHETYPES)]


@lru_cache(maxsize=4096)
def daily(day: date) -> Deal:
    """The day's board. Raises `NoSuchBoardError` for a date that has none."""
    archetype = archetype_of(day)
    # Each date walks around a block of seeds of its own, so no seed can come twice.
    block = (daily_number(day) - 1) * WALK
    start = _hash(day) // len(ARCHETYPES)
    seeds = (block + (start + step) % WALK for step in range(WALK))

    def suits(dealt: Deal) -> bool:
        return dealt.par == PAR and archetype.suits(dealt.puzzle.board, dealt.solution)

    return walk(archetype.stage, seeds, PAR, suits)


def day_of(stage_number: int, seed: int) -> date | None:
    """The date whose daily is this board, if there is one."""
    if seed not in SEEDS:
        return None
    day = date.fromordinal(FIRST_DAY.toordinal() + seed // WALK)
    is_daily = archetype_of(day).stage == stage_number and daily(day).puzzle.seed == seed
    return day if is_daily else None


def _hash(day: date) -> int:
    return hash_text(f"{GAME_ID}:{day.isoformat()}")
