"""Which sessions a figure counts."""

from sqlalchemy import ColumnElement, and_, true

from strata_stats import times
from strata_stats.figures import Scope
from strata_stats.store.tables import sessions


def within(scope: Scope) -> ColumnElement[bool]:
    column = sessions.c
    return and_(
        column.day >= times.to_day(scope.first) if scope.first else true(),
        column.day <= times.to_day(scope.last) if scope.last else true(),
        column.game_id == scope.game if scope.game else true(),
        column.mode == scope.mode if scope.mode else true(),
    )


def counted(scope: Scope) -> ColumnElement[bool]:
    return and_(within(scope), sessions.c.verdict != "mismatch")
