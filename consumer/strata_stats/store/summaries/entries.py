"""Which of a player's tries at a daily's board is their entry, and whether it is ranked."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, TypeAlias

from strata_stats.store.rows import Facts
from strata_stats.times import MS_PER_DAY

Standing: TypeAlias = Literal[
    "ranked", "late", "too-fast", "helped", "failed", "abandoned", "not-first", "other-day"
]
"""The first three are wins without help. The last two are not entrants, and are kept only to say why."""

FASTEST_PULSE_MS = 200
"""Nobody reads a new board and plays it at more than five pulses a second."""


class DailyEntry(NamedTuple):
    """One player's result in one daily."""

    seed: int
    player: int
    rules_version: int
    day: int
    standing: Standing
    turns: int
    duration_ms: int
    started_ms: int
    received_ms: int

    @property
    def score(self) -> tuple[int, int, int]:
        """The lower is the better, and entries that are equal in it share a rank."""
        return self.turns, self.duration_ms, self.started_ms


def is_daily(facts: Facts) -> bool:
    """Verification has shown that its board is the one of its date, so the sender's par plays no part."""
    return facts.verdict == "verified" and facts.daily_day is not None


def entries_of(tries: Iterable[Facts]) -> list[DailyEntry]:
    """From all of one player's sessions with one seed, an entry for each daily that they played."""
    tries = sorted(tries, key=_order)
    entries: dict[int | None, DailyEntry] = {}
    for daily in filter(is_daily, tries):
        if daily.rules_version not in entries:
            # Any earlier try at the board uses up the first attempt, whether in another mode or forged.
            first = next(
                each
                for each in tries
                if each.stage == daily.stage and each.rules_version in (None, daily.rules_version)
            )
            entries[daily.rules_version] = _entry(daily, is_first=daily is first)
    return list(entries.values())


def _order(facts: Facts) -> tuple[object, ...]:
    """Pruning removes a session's ids, so what it leaves must settle every tie. The worse result counts."""
    when = facts.started_ms, facts.attempt or 1, facts.received_ms
    return *when, is_daily(facts), facts.outcome, not facts.hints, -facts.turns, -facts.duration_ms


def _entry(facts: Facts, is_first: bool) -> DailyEntry:
    day, started_ms = facts.daily_day or 0, facts.started_ms or 0
    standing: Standing
    if not is_first or (facts.attempt or 1) > 1:  # The first attempt's event may never have come.
        standing = "not-first"
    elif started_ms // MS_PER_DAY != day:
        standing = "other-day"
    elif facts.outcome != "won":
        standing = facts.outcome
    elif facts.hints:
        standing = "helped"
    elif facts.received_ms // MS_PER_DAY > day:  # By then the solution was on show.
        standing = "late"
    elif facts.duration_ms < FASTEST_PULSE_MS * facts.turns:
        standing = "too-fast"
    else:
        standing = "ranked"
    key = facts.seed, facts.player or 0, facts.rules_version or 0
    return DailyEntry(*key, day, standing, facts.turns, facts.duration_ms, started_ms, facts.received_ms)
