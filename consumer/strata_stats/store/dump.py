"""Whole tables, streamed in constant memory."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import select

from strata_stats.store import tables
from strata_stats.store.database import Database


class DumpedSession(NamedTuple):
    body: bytes
    received_ms: int
    verdict: str
    reason: str | None
    ids: list[str | None]
    """Message, correlation and causation."""


def sessions(database: Database) -> Iterator[DumpedSession]:
    column = tables.sessions.c
    ids = column.message_id, column.correlation_id, column.causation_id
    query = select(column.body, column.received_ms, column.verdict, column.verdict_reason, *ids)
    with database.reading() as connection:
        rows = connection.execute(query.order_by(column.id).execution_options(yield_per=1000))
        for body, received_ms, verdict, reason, *its_ids in rows:
            yield DumpedSession(body, received_ms, verdict, reason, its_ids)


def erased_hashes(database: Database) -> Iterator[str]:
    with database.reading() as connection:
        yield from connection.scalars(select(tables.erased_players).execution_options(yield_per=1000))
