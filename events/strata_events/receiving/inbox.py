"""Remembers which messages have been handled, in the transaction that holds their effects."""

import json
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import Any, NoReturn

from strata_events import storage
from strata_events.envelope import Envelope
from strata_events.errors import DecodingError, StorageError
from strata_events.lines import read_envelope, write_line
from strata_events.message import Received
from strata_events.receiving.handlers import Handler
from strata_events.receiving.ping import Ping
from strata_events.storage import faults
from strata_events.storage.abort import Abort, aborted
from strata_events.storage.interface import Connection
from strata_events.storage.tables import SQLITE, TableName

_HOUR, _DAY = 3600, 24 * 3600
_PRUNED_AT_ONCE = 5000


class Inbox:
    """A table in the database that a worker's handlers write to.

    `db` is a sqlite3 connection, a URL, a SQLAlchemy engine or sessionmaker, or Django's `connection`. The
    worker opens a transaction for each call of a handler, and commits it when the handler returns. A message
    is known as a repeat for `keep_days` after it was handled. `table` is `NAME` or `SCHEMA.NAME`.
    """

    def __init__(self, db: object, *, keep_days: float = 30, table: object = "inbox") -> None:
        if not keep_days > 0:
            raise ValueError("keep_days must be above 0, or no repeat would be known.")
        self._table, self._keep_seconds = TableName.parse(table), keep_days * _DAY
        self._database = storage.database_at(db, self._table)
        self.ping = Ping(self._database.ping)
        self._prune_at: dict[str, float] = {}

    def check(self, handlers: Iterable[Handler], concurrency: int, *, has_loop: bool) -> None:
        for handler in handlers:
            if problem := self._database.check(handler.is_async, concurrency, has_loop):
                raise TypeError(f"The inbox does not suit {handler.name}, because {problem}.")

    def check_id(self, received: Received[Any]) -> None:
        """Raises `DecodingError` for a message whose repeats could not be recognised."""
        if received.message_id is None:
            raise DecodingError(
                "no-message-id",
                "The message came with no id, so this worker's inbox could not recognise a repeat of it",
                "dispatch it with new AmqpStamp(attributes: ['message_id' => $id]), "
                "or make its handler safe to run twice and give the worker no inbox",
            )

    async def handle_once(
        self,
        queue: str,
        messages: Sequence[Received[Any]],
        handle: Callable[[Sequence[Received[Any]], object], Awaitable[list[Envelope]]],
        is_async: bool,
        abort: Abort | None = None,
    ) -> list[Envelope]:
        """Handle the messages that are not repeats, and return the replies that are still to be sent.

        Raises `StorageError` for the database's own trouble, and `ConflictError` if another transaction was
        in the way. Any other error is the fault of the messages.
        """
        judge, abort = faults.before_handler, abort or Abort()
        try:
            async with self._database.transaction(is_async, abort) as db:
                await self._prune(db, queue)
                by_id = {each.message_id: each for each in reversed(messages)}
                claimed = await self._claim(db, queue, sorted(by_id))
                owed = []
                if len(claimed) < len(by_id):
                    unsent = (await self._unsent(db, queue, by_id.keys() - claimed)).values()
                    owed = [read_envelope(json.loads(line)) for each in unsent for line in each.splitlines()]
                if not claimed:
                    return owed
                fresh = [
                    each for each in messages if each.message_id in claimed and by_id[each.message_id] is each
                ]
                abort.check()
                judge = faults.in_handler
                replies = await handle(fresh, db.native)
                judge = faults.after_handler
                # After a crash the handler is not called again, but its replies must still go out.
                if replies:
                    lines = "\n".join(write_line(envelope, with_body=False) for envelope in replies)
                    await self._keep_unsent(db, queue, fresh[0].message_id, lines)
        except Exception as error:  # noqa: BLE001 - each database has errors of its own
            await self._raise(aborted() if abort.is_called else judge(error), error)
        return owed + replies

    async def mark_sent(
        self, queue: str, causes: Sequence[Received[Any]], is_async: bool, abort: Abort | None = None
    ) -> None:
        """Forget the replies to these messages, which the broker now has. Raises only `StorageError`."""
        try:
            async with self._database.transaction(is_async, abort or Abort()) as db:
                ids = {each.message_id for each in causes if each.message_id}
                for message_id in ids if len(ids) == 1 else await self._unsent(db, queue, ids):
                    await self._keep_unsent(db, queue, message_id, None)
        except Exception as error:
            raise faults.unusable(error) from error

    async def close(self) -> None:
        self.ping.close()
        await self._database.close()

    async def _raise(self, judged: Exception, cause: Exception) -> NoReturn:
        if isinstance(judged, StorageError) and faults.is_read_only(cause):
            await self._database.close()  # The idle connections may be read-only too.
        if judged is cause:
            raise cause
        raise judged from cause

    async def _prune(self, db: Connection, queue: str) -> None:
        """Forget old ids, a few at a time, so that no handler waits for long."""
        if (now := time.time()) < self._prune_at.get(queue, 0):
            return
        self._prune_at[queue] = now + _HOUR
        _, deleted = await db.execute_async(
            f"DELETE FROM {self._table} WHERE queue = :queue AND message_id IN ("
            f"SELECT message_id FROM {self._table} WHERE queue = :queue AND handled_at < :before"
            f" AND unsent IS NULL LIMIT :most{db.dialect.skip_locked})",
            {"queue": queue, "before": int(max(now - self._keep_seconds, 0)), "most": _PRUNED_AT_ONCE},
        )
        if deleted == _PRUNED_AT_ONCE:
            self._prune_at[queue] = now + 0.1

    async def _claim(self, db: Connection, queue: str, ids: list[str]) -> set[str]:
        """Record ids as handled, and return the new ones. The ids come sorted, so workers cannot deadlock."""
        now, insert = int(time.time()), f"INSERT INTO {self._table} (queue, message_id, handled_at)"
        if len(ids) == 1 or db.dialect is SQLITE:  # SQLite has had RETURNING only since 3.35.
            insert += " VALUES (:queue, :id, :now) ON CONFLICT DO NOTHING"
            return {
                each
                for each in ids
                if (await db.execute_async(insert, {"queue": queue, "id": each, "now": now})).changed
            }
        rows, _ = await db.execute_async(
            f"{insert} SELECT CAST(:queue AS TEXT), value, CAST(:now AS BIGINT) FROM {db.dialect.each}"
            " ON CONFLICT DO NOTHING RETURNING message_id",
            {"queue": queue, "each": json.dumps(ids), "now": now},
        )
        return {message_id for (message_id,) in rows}

    async def _unsent(self, db: Connection, queue: str, ids: Iterable[str]) -> dict[str, str]:
        """The lines of the replies that are still owed, by the id of their cause."""
        # Each id is looked up by itself. Given a list, PostgreSQL may read all of a new queue's rows instead.
        rows, _ = await db.execute_async(
            f"SELECT value, (SELECT unsent FROM {self._table} WHERE queue = :queue AND message_id = value)"
            f" FROM {db.dialect.each}",
            {"queue": queue, "each": json.dumps(sorted(ids))},
        )
        return {message_id: lines for message_id, lines in rows if lines}

    async def _keep_unsent(self, db: Connection, queue: str, message_id: str, lines: str | None) -> None:
        await db.execute_async(
            f"UPDATE {self._table} SET unsent = :lines WHERE queue = :queue AND message_id = :id",
            {"queue": queue, "id": message_id, "lines": lines},
        )
