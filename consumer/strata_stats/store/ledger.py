"""Counting once: every way into the store ends here, in one transaction a batch.

Two keys identify a session: its message id, and its game and session id where it has one. A message
that matches a stored one on either is a duplicate if their fields are equal, and otherwise a conflict.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

from sqlalchemy import Connection, select

from strata_events.serializer import Message, read_event
from strata_stats import times
from strata_stats.arrivals import Accepted, Arrival, Fate, Receipt, Rejected
from strata_stats.errors import RowRefusedError
from strata_stats.store import dead_letters, erasing
from strata_stats.store.database import Database
from strata_stats.store.dialects import among, insert_rows, upsert
from strata_stats.store.tables import duplicates, sessions

SessionKey: TypeAlias = str | tuple[str, str]


def commit(database: Database, arrivals: Sequence[Arrival]) -> list[Receipt]:
    """What became of each arrival, in order. After a `StoreError` it is safe to offer them all again."""
    try:
        return _commit_together(database, arrivals)
    except RowRefusedError:
        # Either another consumer has just stored one of them, which a second look will show, or the
        # database will not have one. Halving finds that one without holding up the rest.
        if half := len(arrivals) // 2:
            return commit(database, arrivals[:half]) + commit(database, arrivals[half:])
    try:
        return _commit_together(database, arrivals)
    except RowRefusedError as error:
        reason = f"The database refused the row ({error}): lift that rule in the database, then retry."
        return _commit_together(database, [_rejected(arrivals[0], reason)])


def _commit_together(database: Database, arrivals: Sequence[Arrival]) -> list[Receipt]:
    with database.writing() as connection:
        erased = erasing.of_erased_players(connection, arrivals)
        known = _stored_bodies(connection, [each.message for each in arrivals if isinstance(each, Accepted)])
        receipts = [
            (Fate.ERASED, arrival) if index in erased else _judge(arrival, known)
            for index, arrival in enumerate(arrivals)
        ]
        fates: dict[Fate, list[Any]] = {fate: [] for fate in Fate}
        for fate, arrival in receipts:
            fates[fate].append(arrival)
        if fates[Fate.STORED]:
            # In one order, so that consumers that share duplicates wait for each other and do not deadlock.
            insert_rows(connection, sessions, sorted(map(_row, fates[Fate.STORED])))
        if fates[Fate.DEAD]:
            dead_letters.keep(connection, fates[Fate.DEAD])
        if fates[Fate.DUPLICATE]:
            _count_duplicates(connection, len(fates[Fate.DUPLICATE]))
    return receipts


def _judge(arrival: Arrival, known: dict[SessionKey, bytes]) -> Receipt:
    """A new session joins `known`, so the rule holds inside a batch too."""
    if isinstance(arrival, Rejected):
        return Fate.DEAD, arrival
    event, body, message_id, _, _ = arrival.message
    session_key = (event.game_id, event.session_id) if event.session_id else message_id
    first = known.get(message_id) or known.get(session_key)
    if first is None:
        known[message_id] = known[session_key] = body
        return Fate.STORED, arrival
    # One event has many spellings, so unequal bytes prove nothing.
    if first == body or (stored := read_event(first)) == event:
        return Fate.DUPLICATE, arrival
    fields = type(event).model_fields
    differing = [
        str(field.alias) for name, field in fields.items() if getattr(stored, name) != getattr(event, name)
    ]
    key = "message_id" if message_id in known else "sessionId"
    return Fate.DEAD, _rejected(
        arrival,
        f"Conflict: a stored session has this {key} but differs in {', '.join(differing)}. "
        f"The first is kept: give each session a {key} of its own.",
    )


def _stored_bodies(connection: Connection, messages: list[Message]) -> dict[SessionKey, bytes]:
    column = sessions.c
    wanted = {
        column.message_id: [message.message_id for message in messages],
        column.session_id: [message.event.session_id for message in messages if message.event.session_id],
    }
    known: dict[SessionKey, bytes] = {}
    for key, values in wanted.items():
        if values:
            query = select(column.message_id, column.game_id, column.session_id, column.body)
            query = query.where(key.is_not(None), among(connection, key, values))
            for message_id, game_id, session_id, body in connection.execute(query):
                known[message_id] = known[game_id, session_id] = body
    return known


def _row(arrival: Accepted) -> tuple[Any, ...]:
    """In the order of the table's columns."""
    _, received_at, (event, body, message_id, correlation_id, causation_id), (verdict, reason) = arrival
    received_ms = times.to_ms(received_at)
    completed_ms = times.to_ms(event.completed_at) if event.completed_at else None
    day = (received_ms if completed_ms is None else completed_ms) // times.MS_PER_DAY
    return (
        message_id, correlation_id, causation_id, received_ms, day, verdict, reason,
        event.game_id, event.seed, event.stage, event.outcome, event.turns, event.duration_ms,
        event.session_id, event.player_id, event.player_name,
        event.started_at and times.to_ms(event.started_at), completed_ms,
        event.mode, event.daily_date and times.to_day(event.daily_date),
        event.attempt, event.par, event.undos, event.hints, body,
    )  # fmt: skip


def _count_duplicates(connection: Connection, count: int) -> None:
    today = upsert(connection, duplicates).values(day=times.to_day(times.now().date()), messages=count)
    connection.execute(
        today.on_conflict_do_update(index_elements=["day"], set_={"messages": duplicates.c.messages + count})
    )


def _rejected(arrival: Arrival, reason: str) -> Rejected:
    return Rejected(arrival.envelope, arrival.received_at, reason)
