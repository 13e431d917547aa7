"""PostgreSQL through psycopg 3, plain or async. Every relay uses this, whatever the application uses."""

import re
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.pq import TransactionStatus
from psycopg.rows import tuple_row

from strata_events.errors import StorageError
from strata_events.storage.interface import (
    Address,
    Connection,
    Database,
    Idle,
    Parameters,
    Pool,
    Result,
    check_libpq_status,
    rolled_back,
    with_percent_parameters,
)
from strata_events.storage.tables import CHANNEL, POSTGRESQL

# Without these, a server that has vanished is waited for until the system gives up, which takes hours.
_DEFAULTS = {
    "connect_timeout": 5,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "tcp_user_timeout": 30_000,
}
_WATCH_SECONDS = 0.5


def connection_to(db: object) -> Connection:
    if not isinstance(db, psycopg.Connection | psycopg.AsyncConnection):
        raise TypeError(f"Give the psycopg connection itself, and not its {type(db).__name__}.")
    return _Connection(db) if isinstance(db, psycopg.Connection) else _AsyncConnection(db)


def database_at(db: object) -> Database:
    raise TypeError(
        "An inbox must be able to replace a connection that drops: give it the postgresql:// URL, "
        "and give the handler a second parameter for the connection."
    )


class _Base(Connection):
    dialect = POSTGRESQL

    def __init__(self, db: Any) -> None:
        self.native = db

    def address(self) -> Address:
        info = self.native.info
        return Address(POSTGRESQL, make_conninfo(info.dsn, password=info.password or None))


class _Connection(_Base):
    def execute(self, statement: str, parameters: Parameters) -> Result:
        # The connection's own kind of cursor and of row may be any.
        with psycopg.Cursor(self.native, row_factory=tuple_row) as cursor:
            cursor.execute(with_percent_parameters(statement), parameters)
            return Result(cursor.fetchall() if cursor.rownumber == 0 else (), cursor.rowcount)

    @contextmanager
    def holding_rows(self) -> Iterator[None]:
        self.native.execute("BEGIN")
        try:
            yield
        finally:
            if not self.native.closed:
                self.native.execute("COMMIT")


class _AsyncConnection(_Base):
    async def execute_async(self, statement: str, parameters: Parameters) -> Result:
        async with psycopg.AsyncCursor(self.native, row_factory=tuple_row) as cursor:
            await cursor.execute(with_percent_parameters(statement), parameters)
            return Result(await cursor.fetchall() if cursor.rownumber == 0 else (), cursor.rowcount)


class OwnPool(Pool):
    """It has as many connections as have been in use at once, which a worker's concurrency bounds."""

    def __init__(self, target: str) -> None:
        try:
            # libpq would take the rest of such a password for the host, and show it in an error.
            if re.match(r"postgresql://[^?]*[@/][^?]*@", target):
                raise psycopg.ProgrammingError
            self._conninfo = make_conninfo(
                "", **_DEFAULTS | conninfo_to_dict(_without_asyncpgs_options(target))
            )
        except psycopg.ProgrammingError:
            raise StorageError(
                "The database's URL is not valid: percent-encode any / ? # @ % in the password, "
                "and use only the options that libpq has."
            ) from None
        self._idle, self._idle_async = Idle(), Idle()

    def check(self, is_async: bool, concurrency: int, has_loop: bool) -> None:
        return None

    @asynccontextmanager
    async def transaction(self, is_async: bool) -> AsyncIterator[Connection]:
        db: Any = None
        try:
            # Inside `transaction`, psycopg itself refuses to commit.
            if is_async:
                db = self._idle_async.take() or await psycopg.AsyncConnection.connect(
                    self._conninfo, autocommit=True
                )
                with self._idle_async.lending(db, _is_sound):
                    async with db.transaction():
                        with _unless_ended(db):
                            yield _AsyncConnection(db)
            else:
                with (
                    self._idle.lending(self._idle.take() or self._connect(), _is_sound) as db,
                    db.transaction(),
                    _unless_ended(db),
                ):
                    yield _Connection(db)
            if db.closed:
                raise psycopg.OperationalError("it was closed before the commit")
        except Exception as error:
            if not (db and db.closed):
                raise
            await self.release()  # A restart has ended the idle ones too.
            raise StorageError(f"The connection to the database was lost ({error}).") from error

    @contextmanager
    def borrow(self) -> Iterator[Connection]:
        with self._idle.lending(self._idle.take() or self._connect(), _is_sound) as db:
            db.prepare_threshold = None  # A pooler may give the next transaction another session.
            yield _Connection(db)

    def watch(self, on_commit: Callable[[], None], until: threading.Event) -> None:
        while not until.is_set():
            try:
                with self._connect() as db:
                    db.execute(f"LISTEN {CHANNEL}")
                    on_commit()  # One may have come before this began to listen.
                    while not until.is_set():
                        for _ in db.notifies(timeout=_WATCH_SECONDS):
                            on_commit()
            except psycopg.Error:
                until.wait(1)  # The relay reports the outage, and polls meanwhile.

    def close(self) -> None:
        for db in self._idle.take_all():
            db.close()

    async def release(self) -> None:
        self.close()
        for db in self._idle_async.take_all():
            db.pgconn.finish()  # Unlike `close`, this needs no event loop.

    def _connect(self) -> psycopg.Connection[Any]:
        return psycopg.connect(self._conninfo, autocommit=True)


@contextmanager
def _unless_ended(db: Any) -> Iterator[None]:
    """Raise if the block ended the transaction. psycopg would swallow a `Rollback`, as if all were well."""
    try:
        yield
    except psycopg.Rollback as request:
        raise rolled_back() from request
    check_libpq_status(db.pgconn.transaction_status)


def _without_asyncpgs_options(url: str) -> str:
    url = re.sub(r"(?<=[?&])prepared_statement_cache_size=\d+&?", "", url)
    return re.sub(r"(?<=[?&])ssl=(?!true)", "sslmode=", url)


def _is_sound(db: Any) -> bool:
    return bool(db.pgconn.transaction_status == TransactionStatus.IDLE)
