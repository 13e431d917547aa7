"""How much is played, and how it ends."""

import datetime as dt

from strata_rules import GAME_ID
from strata_stats import times
from strata_stats.reports.base import Figures, median, ratio
from strata_stats.store.engine.database import Database
from strata_stats.store.queries import scans
from strata_stats.store.queries.scope import Scope


class DayOutcomes(Figures):
    date: dt.date
    won: int
    failed: int
    abandoned: int


class Overview(Figures):
    """Mismatches are counted apart, and are in no other figure."""

    sessions: int
    players: int
    won: int
    failed: int
    abandoned: int
    win_rate: float | None
    median_duration_ms: float | None
    verified: int
    mismatches: int
    days: list[DayOutcomes]


def overview(database: Database, scope: Scope) -> Overview:
    with database.reading() as connection:
        totals = scans.totals(connection, scope)
    days = [
        DayOutcomes(date=times.from_day(day), won=won, failed=failed, abandoned=sessions - won - failed)
        for day, (sessions, won, failed) in sorted(totals.by_day.items())
    ]
    sessions, won, failed = map(sum, zip([0, 0, 0], *totals.by_day.values(), strict=True))
    return Overview(
        sessions=sessions,
        players=len(totals.players),
        won=won,
        failed=failed,
        abandoned=sessions - won - failed,
        win_rate=ratio(won, sessions),
        median_duration_ms=median(totals.durations_ms),
        verified=totals.by_verdict["verified"],
        mismatches=totals.by_verdict["mismatch"],
        days=days,
    )


def games(database: Database, scope: Scope) -> list[str]:
    """Every game that was played in the scope's dates: ours, and then the most played first."""
    with database.reading() as connection:
        return ranked_games(scans.sessions_by(connection, Scope(scope.first, scope.last), "game_id"))


def ranked_games(sessions: dict[str, int]) -> list[str]:
    """The order in which games are listed, so that a list that is cut short loses the least."""
    return sorted(sessions, key=lambda game: (game != GAME_ID, -sessions[game], game))


def app_versions(database: Database, scope: Scope) -> list[str]:
    """Those seen in the scope's dates and game, with the most played first."""
    with database.reading() as connection:
        sessions = scans.sessions_by(connection, Scope(scope.first, scope.last, scope.game), "app_version")
    return sorted(sessions, key=lambda version: (-sessions[version], version))


def rules_versions(database: Database, scope: Scope) -> list[int]:
    with database.reading() as connection:
        return sorted(
            scans.sessions_by(connection, Scope(scope.first, scope.last, scope.game), "rules_version")
        )
