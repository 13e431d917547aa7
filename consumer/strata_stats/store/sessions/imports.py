"""The sessions that each import of a file of events has stored, pruned ones included."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, Table, func, select, text, union_all

from strata_stats.store.engine.database import Exclusive
from strata_stats.store.engine.dialects import among
from strata_stats.store.rows import Facts
from strata_stats.store.sessions import sessions
from strata_stats.store.sessions.pruned import hash_key
from strata_stats.store.sessions.sessions import SessionKey
from strata_stats.store.tables import pruned_sessions, summaries
from strata_stats.store.tables import sessions as whole_sessions

_TABLES = whole_sessions, pruned_sessions


class Part(NamedTuple):
    """The sessions of one game that one import stored."""

    import_id: str
    game_id: str

    def holds(self, table: Table) -> ColumnElement[bool]:
        return (table.c.import_id == self.import_id) & (table.c.game_id == self.game_id)


class Summary(NamedTuple):
    sessions: int
    received_ms: int


class Stored(NamedTuple):
    """A session that was found by one of its ids."""

    part: Part | None
    """None if the session came by the queue, or was imported by an earlier release."""
    message_hash: str
    body: bytes | None
    """None if the session has been pruned."""


def parts(connection: Connection) -> dict[Part, Summary]:
    """The parts of every import, the oldest first."""
    imported = union_all(
        *(
            select(*table.c["import_id", "game_id", "received_ms"]).where(table.c.import_id.is_not(None))
            for table in _TABLES
        )
    ).subquery()
    key, arrived = imported.c["import_id", "game_id"], func.max(imported.c.received_ms)
    rows = connection.execute(select(*key, func.count(), arrived).group_by(*key).order_by(arrived, *key))
    return {Part._make(row[:2]): Summary._make(row[2:]) for row in rows}


def find(connection: Connection, keys: Collection[SessionKey]) -> dict[SessionKey, Stored]:
    """The session that is stored under each of the keys, where there is one."""
    found: dict[SessionKey, Stored] = {}
    whole, pruned = whole_sessions.c, pruned_sessions.c
    message_ids = [key for key in keys if isinstance(key, str)]
    session_ids = [key[1] for key in keys if not isinstance(key, str)]
    for column, ids in ((whole.message_id, message_ids), (whole.session_id, session_ids)):
        query = select(*whole["import_id", "game_id", "message_id", "session_id", "body"])
        for row in connection.execute(query.where(column.is_not(None), among(connection, column, ids))):
            stored = Stored(_part_of(*row[:2]), hash_key(row.message_id), row.body)
            found[row.message_id] = found[row.game_id, row.session_id] = stored
    by_hash = {hash_key(key): key for key in keys if key not in found}
    for column in (pruned.message_hash, pruned.session_hash):
        query = select(*pruned["import_id", "game_id", "message_hash"], column.label("hash"))
        for row in connection.execute(query.where(column.is_not(None), among(connection, column, by_hash))):
            found[by_hash[row.hash]] = Stored(_part_of(*row[:2]), row.message_hash, None)
    return found


def sessions_in(connection: Connection, part: Part, *, with_ids: bool) -> Iterator[tuple[str, Facts]]:
    """Each session's hashed message id and facts. Unless `with_ids`, those with a session id are left out."""
    for table, message_id, session_id in (
        (whole_sessions, "message_id", "session_id"),
        (pruned_sessions, "message_hash", "session_hash"),
    ):
        query = select(*table.c[(message_id, *Facts._fields)]).where(part.holds(table))
        query = query if with_ids else query.where(table.c[session_id].is_(None))
        with connection.execute(query, execution_options={"yield_per": 500}) as rows:
            for key, *facts in rows:
                yield hash_key(key) if table is whole_sessions else key, Facts._make(facts)


def games(connection: Connection) -> set[str]:
    """Every game that has a session, whether or not it was imported."""
    return set(connection.scalars(select(summaries.c.game_id).distinct()))


def unlisted(
    connection: Connection, game_ids: Collection[str], days: Collection[int], durations: Collection[int]
) -> tuple[int, list[tuple[str, Facts]]]:
    """Look among the games' unpruned sessions of no import, on those days and on any with undated sessions.

    Returns how many there are, and the message id and facts of each that has one of the durations.
    """
    column = whole_sessions.c
    with_undated = connection.scalars(select(summaries.c.day).where(text("is_undated")))
    in_scope = (
        among(connection, column.day, {*days, *with_undated}),
        among(connection, column.game_id, game_ids),
        column.import_id.is_(None),
    )
    count = connection.execute(select(func.count()).select_from(whole_sessions).where(*in_scope)).scalar_one()
    query = select(*column[("message_id", *Facts._fields)])
    rows = connection.execute(query.where(*in_scope, among(connection, column.duration_ms, durations)))
    return count, [(message_id, Facts._make(facts)) for message_id, *facts in rows]


def remove(connection: Exclusive, part: Part) -> set[int]:
    """Remove a part's sessions, and return the numbers of their players."""
    theirs = (select(table.c.player).distinct().where(part.holds(table)) for table in _TABLES)
    numbers = {number for query in theirs for number in connection.scalars(query) if number}
    sessions.remove(connection, part.holds)
    return numbers


def _part_of(import_id: str | None, game_id: str) -> Part | None:
    return Part(import_id, game_id) if import_id else None
