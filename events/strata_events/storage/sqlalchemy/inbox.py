"""A handler's transaction on an engine. An async engine runs the same code in a greenlet."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, closing, contextmanager, suppress
from functools import partial
from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine
from sqlalchemy.util import greenlet_spawn

from strata_events.errors import StorageError
from strata_events.forks import close_in_children
from strata_events.storage import abort as aborting
from strata_events.storage.abort import Abort
from strata_events.storage.faults import (
    check_libpq_status,
    code_of,
    connection_lost,
    is_read_only,
    rolled_back,
)
from strata_events.storage.interface import Connection, Database, Parameters, Result
from strata_events.storage.sqlalchemy.connections import PrivatePool, engine_of, execute
from strata_events.storage.sqlalchemy.joined import JoinedConnection, JoinedSession, refuse_statements
from strata_events.storage.tables import SQLITE, Dialect, TableName, dialect_named

_IN_FAILED_TRANSACTION = "25P02"


class _Database(Database):
    """An engine gives the handler a connection, and a sessionmaker gives it a session."""

    def __init__(self, source: Any, inbox: TableName) -> None:
        self._engine = engine_of(source, inbox)
        self._is_async, self.dialect = self._engine.dialect.is_async, dialect_named(self._engine.dialect.name)
        self._sessions = None if isinstance(source, sa.Engine | AsyncEngine) else _joined_sessions(source)
        if self._is_async:
            given = source if isinstance(source, AsyncEngine) else source.kw.get("bind")
            is_ours = given is not None and given.sync_engine is self._engine
            self._async_engine = given if is_ours else AsyncEngine(self._engine)

    def check(self, is_async: bool, concurrency: int, has_loop: bool) -> str | None:
        if is_async != self._is_async:
            return "an async handler needs an async engine, and a plain handler needs a plain one"
        return None

    @asynccontextmanager
    async def transaction(self, is_async: bool, abort: Abort) -> AsyncIterator[Connection]:
        transaction = self._transaction(abort)
        if not is_async:
            with transaction as db:
                yield db
            return
        db = await greenlet_spawn(transaction.__enter__)
        try:
            yield db
        except BaseException as error:
            await greenlet_spawn(transaction.__exit__, type(error), error, error.__traceback__)
            raise
        await greenlet_spawn(transaction.__exit__, None, None, None)

    def ping(self) -> None:
        if self.dialect is not SQLITE:
            with closing(PrivatePool(self._engine)) as pool, pool.borrow():
                pass

    async def close(self) -> None:
        # The connections of an async pool cannot be used from the next event loop either.
        if self.dialect is not SQLITE:
            await self._async_engine.dispose() if self._is_async else self._engine.dispose()

    @contextmanager
    def _transaction(self, abort: Abort) -> Iterator[Connection]:
        with closing(JoinedConnection(self._engine)) as connection:
            pooled = connection.connection
            dbapi, driver = pooled.dbapi_connection, pooled.driver_connection
            if self.dialect is not SQLITE:
                close_in_children(driver)
            try:
                with abort.by(self._ending(connection, driver, abort), self._is_async):
                    root, connection.is_sealed = connection.begin(), True
                    self._refuse_autocommit(dbapi, driver)
                    with self._given_to_handler(connection, root) as (native, flush, commit):
                        try:
                            yield _Transaction(self.dialect, connection, native)
                            flush()
                        finally:
                            abort.check()
                        self._check_still_open(connection, root, driver)
                        commit()
            except BaseException as error:
                is_lost = connection.invalidated or getattr(error, "connection_invalidated", False)
                if abort.is_called or is_read_only(error):
                    is_detached = pooled.is_detached
                    connection.invalidate()
                    if is_detached:
                        dbapi.close()  # type: ignore[union-attr]
                if is_lost and isinstance(error, Exception):
                    raise connection_lost(error) from error
                raise
            else:
                if abort.is_called:  # The abort came during the commit, and may have cut the connection.
                    connection.invalidate()

    @contextmanager
    def _given_to_handler(
        self, connection: sa.Connection, root: sa.RootTransaction
    ) -> Iterator[tuple[object, Callable[[], None], Callable[[], None]]]:
        """The handler's second argument, and the functions that flush its work and commit it."""
        bind = AsyncConnection(self._async_engine, connection) if self._is_async else connection
        if not self._sessions:
            yield bind, lambda: None, root.commit
            return
        given = self._sessions(bind=bind, join_transaction_mode="control_fully")
        session = given.sync_session if self._is_async else given
        try:
            yield given, session.flush, session.commit_for_real
        except BaseException:
            with suppress(sa.exc.SQLAlchemyError):  # The first error is the one to report.
                session.close_for_real()
            raise
        session.close_for_real()

    def _ending(self, connection: sa.Connection, driver: Any, abort: Abort) -> Callable[[], object]:
        """The function by which another thread ends the transaction."""
        if not self._is_async:
            return partial(self._end_plain, connection, connection.connection, abort)
        if hasattr(driver, "terminate"):
            return partial(asyncio.get_running_loop().call_soon_threadsafe, driver.terminate)
        if self.dialect is SQLITE:
            return lambda: None
        return partial(aborting.disconnect, driver)

    def _end_plain(self, connection: sa.Connection, pooled: sa.PoolProxiedConnection, abort: Abort) -> None:
        refuse_statements(connection, aborting.aborted())
        if not pooled.is_valid:
            return
        driver: Any = pooled.driver_connection
        pooled.detach()
        if self.dialect is SQLITE:
            aborting.interrupt_and_roll_back(driver, abort)
        elif hasattr(driver, "fileno"):
            aborting.cancel_and_disconnect(driver)

    def _refuse_autocommit(self, dbapi: Any, driver: Any) -> None:
        # SQLAlchemy's recipe for SQLite turns the driver's transactions off, and begins in a listener.
        has_begun = self.dialect is SQLITE and driver.in_transaction
        if not has_begun and self._engine.dialect.detect_autocommit_setting(dbapi):
            raise StorageError("An inbox needs transactions, so its engine must not be set to AUTOCOMMIT.")

    def _check_still_open(self, connection: sa.Connection, root: sa.RootTransaction, driver: Any) -> None:
        if not root.is_active or (self.dialect is SQLITE and not driver.in_transaction):
            raise rolled_back()
        if self.dialect is SQLITE:
            return
        if info := getattr(driver, "info", None):
            check_libpq_status(info.transaction_status)
            return
        # This driver does not say whether the transaction has failed, but a statement in such a one raises.
        try:
            _Transaction(self.dialect, connection, None).execute("SELECT 1", {})
        except Exception as error:
            if code_of(error) == _IN_FAILED_TRANSACTION:
                raise rolled_back() from None
            raise


database_at = _Database


class _Transaction(Connection):
    def __init__(self, dialect: Dialect, connection: sa.Connection, native: object) -> None:
        self.dialect, self._connection, self.native = dialect, connection, native

    def execute(self, statement: str, parameters: Parameters) -> Result:
        connection = self._connection
        try:
            return execute(connection.connection.dbapi_connection, connection.dialect, statement, parameters)
        except Exception:
            # SQLAlchemy replaces a lost connection only when a statement of its own has failed on it.
            with suppress(sa.exc.DBAPIError):
                connection.exec_driver_sql("SELECT 1")
            raise
        except BaseException:
            connection.invalidate()  # Nobody knows whether a cancelled statement began a transaction.
            raise

    async def execute_async(self, statement: str, parameters: Parameters) -> Result:
        if self._connection.dialect.is_async:
            return await greenlet_spawn(self.execute, statement, parameters)
        return self.execute(statement, parameters)


def _joined_sessions(sessions: Any) -> Callable[..., Any]:
    """Makes sessions as the application's sessionmaker does, but with `JoinedSession` before its class."""
    sample = sessions()
    plain = type(getattr(sample, "sync_session", sample))
    joined = type(plain.__name__, (JoinedSession, plain), {})
    if hasattr(sample, "sync_session"):
        return partial(sessions, sync_session_class=joined)
    return lambda **options: joined(**sessions.kw | options)
