"""Measures difficulty by letting every bot play the same boards."""

from collections.abc import Iterable, Iterator
from datetime import timedelta
from itertools import count, islice
from typing import NamedTuple

from strata_rules.bots import BOTS, play
from strata_rules.build import SEEDS
from strata_rules.daily import ARCHETYPES, FIRST_DAY, Archetype, archetype_of, daily
from strata_rules.deal import Deal, deal
from strata_rules.rng import Stream
from strata_rules.stages import STAGES


class Score(NamedTuple):
    runs: int
    wins: int
    pulses_over_par: int
    """Summed over the wins."""


def deals(stage_number: int, seed: int) -> Iterator[Deal]:
    """An endless, repeatable run of dealt boards."""
    stream = Stream.salted(seed, stage_number)
    while True:
        yield deal(stage_number, stream.below(len(SEEDS)))


def dailies(archetype: Archetype) -> Iterator[Deal]:
    days = (FIRST_DAY + timedelta(offset) for offset in count())
    return (daily(day) for day in days if archetype_of(day) is archetype)


def groups(boards: int, seed: int) -> dict[str, Iterator[Deal]]:
    """That many boards of each stage and of each archetype, by name."""
    stages = {f"stage {stage.number}": deals(stage.number, seed) for stage in STAGES}
    archetypes = {archetype.name: dailies(archetype) for archetype in ARCHETYPES}
    return {name: islice(run, boards) for name, run in (stages | archetypes).items()}


def score_bots(boards: Iterable[Deal], seed: int) -> dict[str, Score]:
    scores = dict.fromkeys(BOTS, Score(0, 0, 0))
    for number, dealt in enumerate(boards):
        for name, bot in BOTS.items():
            moves, end = play(bot, dealt.puzzle.board, seed + number)
            runs, wins, over = scores[name]
            scores[name] = Score(runs + 1, wins + end.won, over + (len(moves) - dealt.par) * end.won)
    return scores
