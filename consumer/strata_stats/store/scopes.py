"""Which sessions a figure counts."""

from datetime import date
from typing import Any

from sqlalchemy import ColumnElement, and_, true

from strata_stats import times
from strata_stats.figures import Scope
from strata_stats.store.tables import sessions


def in_dates(day: ColumnElement[Any], scope: Scope) -> ColumnElement[bool]:
    # Given both ends, even open ones, SQLite reads by day, which is nearly the order on disk.
    return day.between(times.to_day(scope.first or date.min), times.to_day(scope.last or date.max))


def within(scope: Scope) -> ColumnElement[bool]:
    return and_(
        in_dates(sessions.c.day, scope),
        sessions.c.game_id == scope.game if scope.game else true(),
        sessions.c.mode == scope.mode if scope.mode else true(),
    )


def counted(scope: Scope) -> ColumnElement[bool]:
    return and_(within(scope), sessions.c.verdict != "mismatch")
