"""Python's own `sqlite3`. A caller's connection is used as they have set it up, and is left that way."""

import sqlite3
from _thread import get_ident
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, closing, contextmanager
from functools import partial
from pathlib import Path
from urllib.parse import quote

from strata_events.errors import OutboxBusyError, StorageError
from strata_events.storage.interface import (
    Address,
    Connection,
    Database,
    Idle,
    Lender,
    Parameters,
    Pool,
    Result,
    rolled_back,
    tried_to_commit,
)
from strata_events.storage.tables import SQLITE, STATES

# The table of version 1.0.0 allows fewer states, and SQLite can change a CHECK only by copying.
_UPGRADE = (
    SQLITE.outbox[0].replace("IF NOT EXISTS outbox", "outbox_upgraded"),
    "INSERT INTO outbox_upgraded SELECT position, coalesce(headers, ''), coalesce(body, ''),"
    f" CASE WHEN state IN {STATES} THEN state ELSE 'refused' END, problem FROM outbox",
    "DROP TABLE outbox",
    "ALTER TABLE outbox_upgraded RENAME TO outbox",
)
# With this, text that is not UTF-8 spoils only its own row, and not the whole query.
_as_text = partial(str, encoding="utf-8", errors="surrogateescape")


def connection_to(db: object) -> Connection:
    return _CallersConnection(_checked(db))


def database_at(db: object) -> Database:
    return _CallersDatabase(_checked(db))


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    """Take the write lock first, so that what is read inside still holds at the commit.

    If a transaction is open already, join it and leave it open.
    """
    if db.in_transaction:
        yield
        return
    db.execute("BEGIN IMMEDIATE")
    # Statements are used because `commit()` does nothing on a connection with `autocommit=True`.
    try:
        yield
        if db.in_transaction:
            db.execute("COMMIT")
    finally:
        if db.in_transaction:
            db.execute("ROLLBACK")


class _Connection(Connection):
    dialect = SQLITE
    native: sqlite3.Connection

    def __init__(self, db: sqlite3.Connection) -> None:
        self.native = db

    def execute(self, statement: str, parameters: Parameters) -> Result:
        db, cursor = self.native, self.native.cursor()
        cursor.row_factory = None
        text_factory, db.text_factory = db.text_factory, _as_text
        try:
            return Result(cursor.execute(statement, parameters).fetchall(), cursor.rowcount)
        finally:
            db.text_factory = text_factory

    def write(self, *statements: tuple[str, Parameters]) -> None:
        with transaction(self.native):
            super().write(*statements)

    def address(self) -> Address:
        return Address(SQLITE, self.execute("PRAGMA database_list", {}).rows[0][2])

    def outbox_definition(self) -> str:
        rows, _ = self.execute("SELECT sql FROM sqlite_master WHERE type = 'table' AND name = 'outbox'", {})
        return "".join(sql for (sql,) in rows)

    def prepare_outbox(self) -> None:
        table, index = SQLITE.outbox
        self.native.execute(table)
        if "'held'" not in self.outbox_definition():
            self.write(*((statement, {}) for statement in _UPGRADE))
        self.native.execute(index)


class _CallersConnection(_Connection, Lender):
    def __init__(self, db: sqlite3.Connection) -> None:
        super().__init__(db)
        self._file, self._thread = self.address().target, get_ident()
        self.prepare_outbox()

    def own_pool(self) -> Lender:
        return self

    @contextmanager
    def borrow(self) -> Iterator[Connection]:
        is_own_thread = get_ident() == self._thread
        with _reporting_locks():
            if is_own_thread and not self.native.in_transaction:
                yield self
                return
            if not self._file:
                raise OutboxBusyError(
                    "An outbox in memory can be delivered only by its own thread, outside a transaction."
                )
            with closing(_open(self._file)) as db:
                second = _BesideATransaction(db, self) if is_own_thread else _Connection(db)
                if not second.outbox_definition():
                    raise OutboxBusyError("The transaction that created the outbox is not committed yet.")
                yield second


class _BesideATransaction(_Connection):
    """A second connection in a thread whose first has a transaction open."""

    def __init__(self, db: sqlite3.Connection, first: _Connection) -> None:
        super().__init__(db)
        self._first = first

    def write(self, *statements: tuple[str, Parameters]) -> None:
        # If that transaction holds the lock, waiting would never end, so the write joins it instead.
        # Should it be rolled back, the only cost is that the messages are sent again.
        with closing(_open(self.address().target, timeout=0)) as impatient:
            try:
                _Connection(impatient).write(*statements)
                return
            except sqlite3.OperationalError as error:
                if not _is_busy(error):
                    raise
        self._first.write(*statements)


class _CallersDatabase(Database):
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        db.execute(*SQLITE.inbox)

    def check(self, is_async: bool, concurrency: int, has_loop: bool) -> str | None:
        if concurrency > 1 or (has_loop and not is_async):
            return "one sqlite3 connection cannot serve other threads or tasks: use Inbox('sqlite:///FILE')"
        return None

    @asynccontextmanager
    async def transaction(self, is_async: bool) -> AsyncIterator[Connection]:
        if self._db.in_transaction:
            self._db.execute("COMMIT")
        try:
            with _sealed_transaction(self._db):
                yield _Connection(self._db)
        finally:
            # A connection with `autocommit=False` expects that a transaction is always open.
            if getattr(self._db, "autocommit", None) is False and not self._db.in_transaction:
                self._db.execute("BEGIN")


class OwnPool(Pool):
    def __init__(self, file: str) -> None:
        self._file = file
        self._idle = Idle()

    def check(self, is_async: bool, concurrency: int, has_loop: bool) -> str | None:
        if is_async and concurrency > 1:
            return "waiting for SQLite's lock would block the event loop: use a handler that is not async"
        if concurrency > 1 and self._file in ("", ":memory:"):
            return "each thread would have a database of its own in memory: name a file"
        return None

    @asynccontextmanager
    async def transaction(self, is_async: bool) -> AsyncIterator[Connection]:
        with (
            self._idle.lending(self._idle.take() or self._connect_for_inbox()) as db,
            _sealed_transaction(db),
        ):
            yield _Connection(db)

    @contextmanager
    def borrow(self) -> Iterator[Connection]:
        with _reporting_locks(), self._idle.lending(self._idle.take() or self._connect_for_outbox()) as db:
            yield _Connection(db)

    def close(self) -> None:
        for db in self._idle.take_all():
            db.close()

    async def release(self) -> None:
        self.close()

    def _connect_for_inbox(self) -> sqlite3.Connection:
        db = sqlite3.connect(self._file, check_same_thread=False)
        db.execute(*SQLITE.inbox)
        return db

    def _connect_for_outbox(self) -> sqlite3.Connection:
        if not Path(self._file).is_file():
            raise StorageError(f"There is no SQLite file {self._file!r}, and a relay needs one to read.")
        db = _open(self._file)
        _Connection(db).prepare_outbox()
        return db


@contextmanager
def _sealed_transaction(db: sqlite3.Connection) -> Iterator[None]:
    tried = []

    def authorize(action: int, *details: object) -> int:
        if action != sqlite3.SQLITE_TRANSACTION:
            return sqlite3.SQLITE_OK
        tried.append(action)
        return sqlite3.SQLITE_DENY

    with transaction(db):
        db.set_authorizer(authorize)
        try:
            yield
        finally:
            db.set_authorizer(None)
            if tried:
                raise tried_to_commit()
        # A full disk or an ON CONFLICT ROLLBACK ends the transaction, even if the handler catches the error.
        if not db.in_transaction:
            raise rolled_back()


@contextmanager
def _reporting_locks() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        if _is_busy(error):
            raise OutboxBusyError("The outbox is locked by a transaction that is still open.") from None
        raise


def _open(file: str, timeout: float = 5) -> sqlite3.Connection:
    """Never creates the file. Slashes are escaped too, or SQLite would take a network path for a host."""
    uri = f"file:{quote(file, safe='', errors='surrogateescape')}?mode=rw"
    return sqlite3.connect(uri, timeout, uri=True, check_same_thread=False)


def _is_busy(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY


def _checked(db: object) -> sqlite3.Connection:
    if not isinstance(db, sqlite3.Connection):
        raise TypeError(f"Give the sqlite3 connection itself, and not its {type(db).__name__}.")
    return db
