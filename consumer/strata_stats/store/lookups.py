"""Single sessions, short lists, and the state of the pipeline."""

from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, func, select, text

from strata_stats import times
from strata_stats.figures import DeadLetterSummary, Pipeline, Scope, SessionSummary
from strata_stats.store import dead_letters, tables
from strata_stats.store.database import Database
from strata_stats.store.dialects import Median
from strata_stats.store.scopes import in_dates, within
from strata_stats.store.tables import OWN_CORRELATION, duplicates, sessions

LISTED = 25

_column = sessions.c


class Found(NamedTuple):
    summary: SessionSummary
    correlation_id: str | None
    causation_id: str | None
    body: bytes


def find_session(database: Database, any_id: str) -> Found | None:
    """By message, session, correlation or causation id, in that order."""
    with database.reading() as connection:
        for matching in (
            [_column.message_id == any_id],
            [_column.session_id == any_id],
            [_column.correlation_id == any_id, text(OWN_CORRELATION)],
            [_column.causation_id == any_id],
        ):
            if row := connection.execute(select(sessions).where(*matching).limit(1)).first():
                return Found(_summary(row), row.correlation_id, row.causation_id, row.body)
    return None


def latest_sessions(database: Database, scope: Scope) -> list[SessionSummary]:
    with database.reading() as connection:
        return _latest(connection, within(scope))


def games(database: Database, scope: Scope) -> list[str]:
    """The games that were played between the scope's dates."""
    query = select(_column.game_id).where(within(Scope(scope.first, scope.last))).distinct()
    with database.reading() as connection:
        return list(connection.scalars(query.order_by(_column.game_id).limit(200)))


def is_empty(database: Database) -> bool:
    with database.reading() as connection:
        return connection.scalar(select(_column.id).limit(1)) is None


def pipeline(database: Database, scope: Scope) -> Pipeline:
    recent = (
        select(_column.received_ms, _column.completed_ms).order_by(_column.id.desc()).limit(1000).subquery().c
    )
    repeats = select(func.sum(duplicates.c.messages)).where(in_dates(duplicates.c.day, scope))
    letter = tables.dead_letters.c
    letters = select(letter.id, letter.received_ms, letter.reason).order_by(letter.id.desc()).limit(LISTED)
    with database.reading() as connection:
        flow = select(func.max(recent.received_ms), Median(recent.received_ms - recent.completed_ms))
        last_ms, lag = connection.execute(flow).one()
        return Pipeline(
            last_received_at=None if last_ms is None else times.from_ms(last_ms),
            median_lag_ms=lag,
            duplicates=connection.scalar(repeats) or 0,
            dead_letters=dead_letters.count(connection),
            latest_dead_letters=[
                DeadLetterSummary(id=number, received_at=times.from_ms(received_ms), reason=reason)
                for number, received_ms, reason in connection.execute(letters)
            ],
            latest_mismatches=_latest(connection, within(scope) & (_column.verdict == "mismatch")),
        )


def _latest(connection: Connection, which: ColumnElement[bool]) -> list[SessionSummary]:
    query = (
        select(sessions).where(which).order_by(_column.day.desc(), _column.received_ms.desc()).limit(LISTED)
    )
    return [_summary(row) for row in connection.execute(query)]


def _summary(row: Row[Any]) -> SessionSummary:
    return SessionSummary.model_validate(row._asdict() | {"received_at": times.from_ms(row.received_ms)})
