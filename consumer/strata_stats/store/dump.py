"""The whole store, streamed in constant memory."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import select

from strata_stats.arrivals import Rejected
from strata_stats.store.database import Database
from strata_stats.store.dead_letters import as_rejected
from strata_stats.store.tables import dead_letters, erased_players, sessions


class Erasure(NamedTuple):
    player_hash: str


class Stored(NamedTuple):
    body: bytes
    received_ms: int
    verdict: str
    reason: str | None
    ids: list[str | None]
    """Message, correlation and causation."""


def everything(database: Database) -> Iterator[Erasure | Stored | Rejected]:
    """From one snapshot, so that a letter retried meanwhile is not missed. Erasures come first."""
    column = sessions.c
    ids = column.message_id, column.correlation_id, column.causation_id
    stored = select(column.body, column.received_ms, column.verdict, column.verdict_reason, *ids)
    letters = select(dead_letters).order_by(dead_letters.c.id)
    with database.reading() as connection:
        yield from map(Erasure, connection.scalars(select(erased_players).execution_options(yield_per=1000)))
        rows = connection.execute(stored.order_by(column.id).execution_options(yield_per=1000))
        for body, received_ms, verdict, reason, *its_ids in rows:
            yield Stored(body, received_ms, verdict, reason, its_ids)
        yield from map(as_rejected, connection.execute(letters.execution_options(yield_per=10)))
