"""Who plays, and who comes back.

A player is a `playerId` within a game. They are new on the day of their first session ever, whatever the
filters, and returning on any later day. A visit counts only if it matches the filters. For retention,
a return must be in the same mode, but may be with any version, since someone who upgrades has not left.
A session that was imported with no time is no visit. Its player is never new, as their first day is unknown.
"""

import datetime as dt
from collections.abc import Iterable
from typing import NamedTuple

from pyroaring import BitMap

from strata_stats import times
from strata_stats.reports.base import Figures, Rate
from strata_stats.store.engine.database import Database
from strata_stats.store.queries import scans
from strata_stats.store.queries.scope import Scope

COHORT_WEEKS = 8
"""For how many weeks after their first a cohort is followed."""

_NOBODY = BitMap()


class DayPlayers(Figures):
    """`back_on_day_1` and `back_on_day_7` count that day's new players, once the later day is over."""

    date: dt.date
    new: int
    returning: int
    back_on_day_1: int | None
    back_on_day_7: int | None


class Players(Figures):
    """Someone who began in these dates and came back in them is both new and returning."""

    players: int
    new: int | None
    returning: int | None
    """Both are null if the only sessions with players have no time."""
    undated_sessions: int
    """Those that were imported with no `completedAt`. Their players are in no retention or cohort."""
    day_1_retention: float | None
    day_7_retention: float | None
    day_1: Rate
    day_7: Rate
    days: list[DayPlayers]


class PeriodPlayers(Figures):
    """Each person counts once in a period, however many of its days they played."""

    first: dt.date
    last: dt.date
    players: int
    new: int


class Cohort(Figures):
    """The players who were new in the week from this Monday, and how many played in each week after it."""

    week: dt.date
    players: int
    weeks: list[Rate | None]
    """A week that is not over yet is null."""


class _Visits(NamedTuple):
    """Players by day. `back`, for retention, may run on after the scope's days."""

    active: dict[int, BitMap]
    new: dict[int, BitMap]
    back: dict[int, BitMap]
    undated: scans.Undated


def players(database: Database, scope: Scope, today: dt.date) -> Players:
    active, new, returns, undated = _visits(database, scope, days_after=7)

    def back(day: int, later: int) -> int | None:
        is_over = day + later < times.to_day(today)
        return new[day].intersection_cardinality(returns.get(day + later, _NOBODY)) if is_over else None

    days = [
        DayPlayers(
            date=times.from_day(day),
            new=len(new[day]),
            returning=len(active[day]) - len(new[day]),
            back_on_day_1=back(day, 1),
            back_on_day_7=back(day, 7),
        )
        for day in new
    ]
    day_1 = _retention((day.new, day.back_on_day_1) for day in days)
    day_7 = _retention((day.new, day.back_on_day_7) for day in days)
    returning = BitMap.union(_NOBODY, *(active[day] - new[day] for day in new))
    is_known = days or not undated.players
    return Players(
        players=len(_anyone(active, new) | undated.players),
        new=sum(day.new for day in days) if is_known else None,
        returning=len(returning) if is_known else None,
        undated_sessions=undated.sessions,
        day_1_retention=day_1.share,
        day_7_retention=day_7.share,
        day_1=day_1,
        day_7=day_7,
        days=days,
    )


def players_by_period(database: Database, scope: Scope, first: dt.date, days: int) -> list[PeriodPlayers]:
    """For a chart whose bars are each so many days long, from `first`. A period with nobody is left out."""
    active, new, *_ = _visits(database, scope, days_after=0)
    return [
        PeriodPlayers(
            first=times.from_day(start),
            last=times.from_day(min(start + days - 1, scope.days[-1])),
            players=len(_anyone(active, period)),
            new=len(_anyone(new, period)),
        )
        for start, period in _periods(new, times.to_day(first), days).items()
    ]


def cohorts(database: Database, scope: Scope, today: dt.date) -> list[Cohort]:
    """Oldest first. A week that the scope cuts through holds only the players who were new inside it."""
    _, new, returns, _ = _visits(database, scope, days_after=7 * (COHORT_WEEKS + 1))
    a_monday = times.to_day(dt.date(1970, 1, 5))
    weekly = {monday: _anyone(returns, days) for monday, days in _periods(returns, a_monday, 7).items()}

    def back(cohort: BitMap, monday: int) -> Rate | None:
        if monday + 7 > times.to_day(today):
            return None
        return Rate(count=cohort.intersection_cardinality(weekly.get(monday, _NOBODY)), base=len(cohort))

    return [
        Cohort(
            week=times.from_day(monday),
            players=len(cohort),
            weeks=[back(cohort, monday + 7 * later) for later in range(1, COHORT_WEEKS + 1)],
        )
        for monday, days in _periods(new, a_monday, 7).items()
        if (cohort := _anyone(new, days))
    ]


def _visits(database: Database, scope: Scope, days_after: int) -> _Visits:
    days = scope.days
    with database.reading() as connection:
        ever_undated = scans.undated(connection, Scope(game=scope.game))
        visits = _Visits(
            {}, {}, {}, scans.undated(connection, scope) if ever_undated.sessions else ever_undated
        )
        seen = scans.players_before(connection, scope) | ever_undated.players
        for day, of_game, of_mode, matching in scans.players_by_day(connection, scope, days_after):
            visits.back[day] = of_mode
            if matching and day in days:
                visits.active[day], visits.new[day] = matching, matching - seen
            seen |= of_game
    return visits


def _periods(days: Iterable[int], origin: int, length: int) -> dict[int, list[int]]:
    """The days, grouped under the first day of their period."""
    periods: dict[int, list[int]] = {}
    for day in days:
        periods.setdefault(day - (day - origin) % length, []).append(day)
    return periods


def _anyone(by_day: dict[int, BitMap], days: Iterable[int]) -> BitMap:
    return BitMap.union(_NOBODY, *(by_day[day] for day in days))


def _retention(days: Iterable[tuple[int, int | None]]) -> Rate:
    known = [(new, back) for new, back in days if back is not None]
    return Rate(count=sum(back for _, back in known), base=sum(new for new, _ in known))
