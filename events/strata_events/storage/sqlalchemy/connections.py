"""Which engine a session writes with, and connections that are made as that engine makes its own."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import cache, partial
from typing import Any, TypeVar

import sqlalchemy as sa
from sqlalchemy.engine.default import DefaultDialect
from sqlalchemy.ext.asyncio import AsyncEngine, async_sessionmaker
from sqlalchemy.orm import Session, sessionmaker
from sqlalchemy.util import greenlet_spawn

from strata_events.event_loops import has_running_loop
from strata_events.forks import close_in_children
from strata_events.storage.interface import Connection, Parameters, Pool, Result, read_committed
from strata_events.storage.pool import IdleConnections
from strata_events.storage.tables import POSTGRESQL, TableName

_T = TypeVar("_T")


def engine_of(source: object, table: TableName) -> sa.Engine:
    """The plain engine behind an engine or a sessionmaker, which may be async."""
    if isinstance(source, sessionmaker | async_sessionmaker):
        session: Any = source()
        source = bind_for_writes(getattr(session, "sync_session", session), table)
    if not isinstance(source, sa.Engine | AsyncEngine):
        raise TypeError(
            f"Give an engine or a sessionmaker that is bound to one, and not this {type(source).__name__}."
        )
    return source.sync_engine if isinstance(source, AsyncEngine) else source


def bind_for_writes(session: Session, table: TableName) -> sa.Engine | sa.Connection:
    """The bind that a session writes the table through. A textual statement might be sent to a replica."""
    # SQLAlchemy 2.0 keeps the same mapping under a private name.
    binds = session.binds if hasattr(session, "binds") else session._Session__binds  # type: ignore[attr-defined]
    ours = next((key for key in binds if isinstance(key, sa.Table) and key.fullname == table.unquoted), None)
    with suppress(sa.exc.UnboundExecutionError):
        return session.get_bind(clause=_update(table) if ours is None else ours.update())
    if len(engines := set(binds.values())) == 1:
        return engines.pop()
    raise TypeError(
        f"The session does not say which database has the table {table.unquoted}: "
        "give it a `bind`, or add that table to its `binds`."
    )


def execute(db: Any, dialect: sa.Dialect, statement: str, parameters: Parameters) -> Result:
    """Run a statement on a DBAPI connection, which is faster and needs none of SQLAlchemy's types."""
    compiled, order = _compiled(statement, dialect.paramstyle)
    cursor = db.cursor()
    cursor.execute(compiled, parameters if order is None else [parameters[name] for name in order])
    return Result(cursor.fetchall() if cursor.description else (), cursor.rowcount)


def sqlite_file(engine: sa.Engine) -> str:
    """The file that an engine really opens, whatever its URL, `connect_args` or `creator` say."""
    with closing(_PrivateConnection(engine)) as db:
        return str(db.execute("PRAGMA database_list", {}).rows[0][2])


class PrivatePool(Pool):
    """Connections to an engine's PostgreSQL that take no place in its pool, and do not show in its log."""

    dialect = POSTGRESQL

    def __init__(self, engine: sa.Engine) -> None:
        self._engine, self._idle = engine, IdleConnections(_PrivateConnection.close)

    @contextmanager
    def borrow(self) -> Iterator[Connection]:
        db = self._idle.take() or _PrivateConnection(self._engine)
        with self._idle.using(db, lambda error: not error), read_committed(db):
            yield db

    def close(self) -> None:
        self._idle.close()


class _PrivateConnection(Connection):
    """A connection with the engine's `connect_args` and `connect` listeners, which any thread can use.

    An async driver's connection belongs to one event loop, so it gets a loop of its own.
    """

    dialect = POSTGRESQL

    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine
        self._loop = asyncio.SelectorEventLoop() if engine.dialect.is_async else None
        self.native = None
        try:
            self.native = self._call(self._connect)
        except BaseException:
            self.close()
            raise

    def execute(self, statement: str, parameters: Parameters) -> Result:
        return self._call(execute, self.native.dbapi_connection, self._engine.dialect, statement, parameters)

    def close(self) -> None:
        if self.native is not None:
            with suppress(Exception):
                self._call(self.native.close)
        if self._loop:
            self._loop.close()

    def _connect(self) -> sa.PoolProxiedConnection:
        db: Any = self._engine.pool.recreate().connect()
        if self._engine.dialect.name == POSTGRESQL.name:
            close_in_children(db.driver_connection)
        # Committing keeps what a listener has set, such as a search path.
        db.commit()
        self._engine.dialect.set_isolation_level(db.dbapi_connection, "AUTOCOMMIT")
        if hasattr(db.driver_connection, "prepare_threshold"):
            db.driver_connection.prepare_threshold = None
        db.detach()
        return db  # type: ignore[no-any-return]

    def _call(self, function: Callable[..., _T], *arguments: object) -> _T:
        if not self._loop:
            return function(*arguments)
        run = partial(self._loop.run_until_complete, greenlet_spawn(function, *arguments))
        if not has_running_loop():
            return run()
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(run).result()


@cache
def _update(table: TableName) -> sa.Update:
    return sa.update(sa.table(table.name, schema=table.schema))


@cache
def _compiled(statement: str, style: Any) -> tuple[str, list[str] | None]:
    """The statement with the driver's own placeholders, and their order if the driver does not name them."""
    compiled = sa.text(statement).compile(dialect=DefaultDialect(paramstyle=style))
    return compiled.string, compiled.positiontup
