"""PostgreSQL through psycopg 3, plain or async."""

import re
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from functools import partial
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.pq import TransactionStatus
from psycopg.rows import tuple_row

from strata_events.errors import StorageError
from strata_events.forks import close_in_children
from strata_events.storage.abort import Abort, cancel_and_disconnect, disconnect
from strata_events.storage.faults import check_libpq_status, connection_lost, rolled_back
from strata_events.storage.interface import (
    Connection,
    Database,
    Parameters,
    Pool,
    Result,
    Source,
    read_committed,
    with_percent_parameters,
)
from strata_events.storage.pool import IdleConnections
from strata_events.storage.tables import POSTGRESQL, TableName

# Without these, a server that has vanished is waited for until the system gives up, which takes hours.
_DEFAULTS = {
    "connect_timeout": 5,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "tcp_user_timeout": 30_000,
}


def connection_to(db: object, outbox: TableName) -> Source:
    if not isinstance(db, psycopg.Connection | psycopg.AsyncConnection):
        raise TypeError(f"Give the psycopg connection itself, and not its {type(db).__name__}.")
    return _Connection(db) if isinstance(db, psycopg.Connection) else _AsyncConnection(db)


def pool_at(conninfo: str, outbox: TableName) -> Pool:
    return _Pool(conninfo)


def database_at(url: object, inbox: TableName) -> Database:
    if not isinstance(url, str):
        raise TypeError(
            "An inbox must be able to replace a connection that drops: give it the postgresql:// URL, "
            "and give the handler a second parameter for the connection."
        )
    return _Database(url)


class _Base(Source):
    dialect = POSTGRESQL

    def __init__(self, db: Any) -> None:
        self.native = db

    def pool(self) -> Pool:
        info = self.native.info
        return _Pool(make_conninfo(info.dsn, password=info.password or None))


class _Connection(_Base):
    def execute(self, statement: str, parameters: Parameters) -> Result:
        # The connection's own kind of cursor and of row may be any.
        with psycopg.Cursor(self.native, row_factory=tuple_row) as cursor:
            cursor.execute(with_percent_parameters(statement), parameters)
            return Result(cursor.fetchall() if cursor.rownumber == 0 else (), cursor.rowcount)


class _AsyncConnection(_Base):
    async def execute_async(self, statement: str, parameters: Parameters) -> Result:
        async with psycopg.AsyncCursor(self.native, row_factory=tuple_row) as cursor:
            await cursor.execute(with_percent_parameters(statement), parameters)
            return Result(await cursor.fetchall() if cursor.rownumber == 0 else (), cursor.rowcount)


class _Pool(Pool):
    dialect = POSTGRESQL

    def __init__(self, target: str) -> None:
        self._conninfo, self._idle = _conninfo(target), IdleConnections(psycopg.Connection.close)

    @contextmanager
    def borrow(self) -> Iterator[Connection]:
        # A pooler may give the next transaction another session, so nothing is prepared.
        db = self._idle.take() or psycopg.connect(self._conninfo, autocommit=True, prepare_threshold=None)
        close_in_children(db)
        # A connection that was opened while the database was read-only stays so, and must not be kept.
        with self._idle.using(db, lambda error: not error), read_committed(_Connection(db)) as connection:
            yield connection

    def close(self) -> None:
        self._idle.close()


class _Database(Database):
    """Keeps as many connections as have been in use at once, which a worker's concurrency bounds."""

    dialect = POSTGRESQL

    def __init__(self, url: str) -> None:
        self._conninfo, self._idle = _conninfo(url), IdleConnections(psycopg.Connection.close)
        self._idle_async = IdleConnections(lambda db: db.pgconn.finish())  # This needs no event loop.

    def check(self, is_async: bool, concurrency: int, has_loop: bool) -> None:
        return None

    @asynccontextmanager
    async def transaction(self, is_async: bool, abort: Abort) -> AsyncIterator[Connection]:
        def is_reusable(error: object) -> bool:
            return not abort.is_called and db.pgconn.transaction_status == TransactionStatus.IDLE

        # Inside its own `transaction`, psycopg refuses to commit.
        db: Any
        if is_async:
            db = self._idle_async.take() or await psycopg.AsyncConnection.connect(
                self._conninfo, autocommit=True
            )
            close_in_children(db)
            with (
                self._idle_async.using(db, is_reusable),
                self._reporting_loss(db),
                abort.by(partial(disconnect, db), is_async),
            ):
                async with db.transaction():
                    with _unless_ended(db, abort):
                        yield _AsyncConnection(db)
        else:
            db = self._idle.take() or psycopg.connect(self._conninfo, autocommit=True)
            close_in_children(db)
            with (
                self._idle.using(db, is_reusable),
                self._reporting_loss(db),
                abort.by(partial(cancel_and_disconnect, db), is_async),
                db.transaction(),
                _unless_ended(db, abort),
            ):
                yield _Connection(db)

    def ping(self) -> None:
        with psycopg.connect(self._conninfo, autocommit=True) as db:
            db.execute("SELECT 1")

    async def close(self) -> None:
        self._idle.close()
        self._idle_async.close()

    @contextmanager
    def _reporting_loss(self, db: Any) -> Iterator[None]:
        try:
            yield
            if db.closed:
                raise psycopg.OperationalError("it was closed before the commit")
        except Exception as error:
            if not db.closed:
                raise
            # A restart has ended the idle connections too.
            self._idle.close()
            self._idle_async.close()
            raise connection_lost(error) from error


@contextmanager
def _unless_ended(db: Any, abort: Abort) -> Iterator[None]:
    """Raise if the transaction has ended. psycopg would swallow a `Rollback`, as if all were well."""
    try:
        yield
    except psycopg.Rollback as request:
        raise rolled_back() from request
    finally:
        abort.check()
    check_libpq_status(db.pgconn.transaction_status)


def _conninfo(target: str) -> str:
    try:
        # libpq would take the rest of such a password for the host, and show it in an error.
        if re.match(r"postgresql://[^?]*[@/][^?]*@", target):
            raise psycopg.ProgrammingError
        return make_conninfo("", **_DEFAULTS | conninfo_to_dict(_without_asyncpgs_options(target)))
    except psycopg.ProgrammingError:
        raise StorageError(
            "The database's URL is not valid: percent-encode any / ? # @ % in the password, "
            "and use only the options that libpq has."
        ) from None


def _without_asyncpgs_options(url: str) -> str:
    url = re.sub(r"(?<=[?&])prepared_statement_cache_size=\d+&?", "", url)
    return re.sub(r"(?<=[?&])ssl=(?!true)", "sslmode=", url)
