"""SQLAlchemy's connections and sessions, plain or async, on SQLite or PostgreSQL."""

import weakref
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import cache, partial
from typing import Any, NoReturn

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql.psycopg2 import PGDialect_psycopg2
from sqlalchemy.engine.default import DefaultDialect
from sqlalchemy.ext.asyncio import (
    AsyncConnection,
    AsyncEngine,
    AsyncSession,
    async_scoped_session,
    async_sessionmaker,
)
from sqlalchemy.orm import Session, scoped_session, sessionmaker

from strata_events.errors import StorageError
from strata_events.storage.interface import (
    Address,
    Connection,
    Database,
    Parameters,
    Result,
    check_libpq_status,
    rolled_back,
    tried_to_commit,
)
from strata_events.storage.tables import SQLITE, STATES, dialect_named

_text = cache(sa.text)


def define_tables(metadata: sa.MetaData) -> None:
    """Add both tables to your metadata, so that `create_all` and Alembic's autogenerate make them."""
    # The library's statements name no schema, so the tables do not take the metadata's.
    position, waiting = sa.BigInteger().with_variant(sa.Integer, "sqlite"), sa.text("state = 'waiting'")
    sa.Table(
        "outbox",
        metadata,
        sa.Column("position", position, sa.Identity(), primary_key=True),
        sa.Column("headers", sa.Text, nullable=False),
        sa.Column("body", sa.LargeBinary, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("problem", sa.Text),
        sa.CheckConstraint(f"state IN {STATES}", "outbox_state_check"),
        sa.Index("outbox_waiting", "position", postgresql_where=waiting, sqlite_where=waiting),
        schema=sa.BLANK_SCHEMA,
    )
    sa.Table(
        "inbox",
        metadata,
        sa.Column("queue", sa.Text, primary_key=True),
        sa.Column("message_id", sa.Text, primary_key=True),
        sa.Column("handled_at", sa.BigInteger, nullable=False),
        sa.Column("unsent", sa.Text),
        sa.Index("inbox_handled_at", "handled_at"),
        schema=sa.BLANK_SCHEMA,
    )


def connection_to(source: object) -> Connection | Address:
    if isinstance(source, scoped_session | async_scoped_session):
        # The proxy finds the current session anew for each statement.
        return (_AsyncConnection if isinstance(source, async_scoped_session) else _Connection)(source)
    if isinstance(source, sa.Connection | Session):
        return _Connection(source)
    if isinstance(source, AsyncConnection | AsyncSession):
        return _AsyncConnection(source)
    return _address(_engine_of(source).url)


def database_at(source: object) -> Database:
    return _Database(source)


class _Base(Connection):
    def __init__(self, source: Any, native: object = None) -> None:
        self._source, self.native = source, native or source
        self._bind = source.get_bind() if hasattr(source, "get_bind") else source
        self.dialect = dialect_named(self._bind.dialect.name)

    def address(self) -> Address:
        return _address(self._bind.engine.url)


class _Connection(_Base):
    def execute(self, statement: str, parameters: Parameters) -> Result:
        return _result(self._source.execute(_text(statement), parameters))


class _AsyncConnection(_Base):
    async def execute_async(self, statement: str, parameters: Parameters) -> Result:
        return _result(await self._source.execute(_text(statement), parameters))


class _Transaction(_Base):
    """The inbox's own statements need none of SQLAlchemy's types, so they go straight to a plain driver.

    An async one is left to SQLAlchemy, which discards a connection whose statement was cancelled.
    """

    def execute(self, statement: str, parameters: Parameters) -> Result:
        spelt, order = _spelt(statement, self._source.dialect.paramstyle)
        try:
            cursor = self._source.connection.cursor()
            cursor.execute(spelt, parameters if order is None else [parameters[name] for name in order])
            return Result(cursor.fetchall() if cursor.description else (), cursor.rowcount)
        except Exception:
            # SQLAlchemy replaces a lost connection only when a statement of its own has failed on it.
            with suppress(sa.exc.DBAPIError):
                self._source.exec_driver_sql("SELECT 1")
            raise


class _Database(Database):
    """An engine gives the handler a connection, and a sessionmaker gives it a session."""

    def __init__(self, source: Any) -> None:
        self._engine = _engine_of(source)
        self._sessions = None if source is self._engine else source
        self._is_async = isinstance(self._engine, AsyncEngine)
        dialect_named(self._engine.dialect.name)

    def check(self, is_async: bool, concurrency: int, has_loop: bool) -> str | None:
        if is_async != self._is_async:
            return "an async handler needs an async engine, and a plain handler needs a plain one"
        return None

    @asynccontextmanager
    async def transaction(self, is_async: bool) -> AsyncIterator[Connection]:
        # A session that is joined in this way only flushes when it is told to commit.
        joined = {"join_transaction_mode": "rollback_only"}
        if is_async:
            async with self._engine.connect() as connection:
                with _reporting_loss(connection.sync_connection):
                    begun = await connection.run_sync(_begin)
                    if self._sessions:
                        async with self._sessions(bind=connection, **joined) as session:
                            _keep_on(connection.sync_connection, session.sync_session)
                            yield _AsyncConnection(connection, session)
                            await session.commit()
                    else:
                        yield _AsyncConnection(connection)
                    await connection.run_sync(_commit, begun)
        else:
            with self._engine.connect() as connection, _reporting_loss(connection):
                begun = _begin(connection)
                if self._sessions:
                    with self._sessions(bind=connection, **joined) as session:
                        _keep_on(connection, session)
                        yield _Transaction(connection, session)
                        session.commit()
                else:
                    yield _Transaction(connection)
                _commit(connection, begun)

    async def release(self) -> None:
        # The connections of an async pool cannot be used from the next event loop.
        if self._is_async and self._engine.dialect.name != SQLITE.name:
            await self._engine.dispose()


def _begin(connection: sa.Connection) -> sa.RootTransaction:
    if connection.dialect.detect_autocommit_setting(connection.connection.dbapi_connection):  # type: ignore[arg-type]
        raise StorageError("An inbox needs transactions, so its engine must not be set to AUTOCOMMIT.")
    begun = connection.begin()
    connection.commit = _refuse_commit  # type: ignore[method-assign]
    # After a rollback, the next write would begin a transaction that lacks the message's id.
    # The reference is weak, so that each message does not leave a cycle for the garbage collector.
    connection.begin = partial(_refuse_another, weakref.proxy(connection))  # type: ignore[method-assign]
    return begun


def _refuse_commit() -> NoReturn:
    raise tried_to_commit()


def _refuse_another(connection: sa.Connection) -> NoReturn:
    raise tried_to_commit() if connection.in_transaction() else rolled_back()


def _keep_on(connection: sa.Connection, session: Session) -> None:
    """A session's `binds`, or its own `get_bind`, would open a second connection to the same database."""
    get_bind = session.get_bind

    def get_our_bind(*arguments: Any, **options: Any) -> sa.Engine | sa.Connection:
        bind = get_bind(*arguments, **options)
        return connection if bind.engine.pool is connection.engine.pool else bind

    session.get_bind = get_our_bind  # type: ignore[method-assign]


def _commit(connection: sa.Connection, begun: sa.RootTransaction) -> None:
    if not begun.is_active:
        raise rolled_back()
    driver = connection.connection.driver_connection
    if connection.dialect.name == SQLITE.name:
        if not getattr(driver, "in_transaction", True):
            raise rolled_back()
    elif info := getattr(driver, "info", None):
        check_libpq_status(info.transaction_status)
    else:
        connection.exec_driver_sql("SELECT 1")  # This driver does not say, but a failed transaction raises.
    begun.commit()


@contextmanager
def _reporting_loss(connection: sa.Connection) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if connection.invalidated or getattr(error, "connection_invalidated", False):
            raise StorageError(
                f"The connection to the database was lost ({getattr(error, 'orig', error)})."
            ) from error
        raise


@cache
def _spelt(statement: str, style: Any) -> tuple[str, list[str] | None]:
    """The statement with the driver's own placeholders, and their order if the driver does not name them."""
    compiled = sa.text(statement).compile(dialect=DefaultDialect(paramstyle=style))
    return compiled.string, compiled.positiontup


def _result(result: Any) -> Result:
    return Result(result.all() if result.returns_rows else (), result.rowcount)


def _engine_of(source: object) -> Any:
    engine = source.kw.get("bind") if isinstance(source, sessionmaker | async_sessionmaker) else source
    if not isinstance(engine, sa.Engine | AsyncEngine):
        raise TypeError(
            f"Give an engine or a sessionmaker that is bound to one, and not this {type(source).__name__}."
        )
    return engine


def _address(url: sa.URL) -> Address:
    if (dialect := dialect_named(url.get_backend_name())) is SQLITE:
        return Address(dialect, url.database or "")
    # libpq cannot read how SQLAlchemy spells a space or several hosts, and this dialect translates them.
    _, options = PGDialect_psycopg2().create_connect_args(url)  # type: ignore[no-untyped-call]
    return Address.of_postgresql(options)
