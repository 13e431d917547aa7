"""Django's `connection`, on SQLite or PostgreSQL."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from functools import partial
from typing import Any
from urllib.parse import quote, urlencode

from asgiref.sync import sync_to_async
from django.db import Error, connections, transaction

from strata_events import storage
from strata_events.errors import StorageError
from strata_events.forks import close_in_children
from strata_events.storage import sqlite
from strata_events.storage.abort import Abort, cancel_and_disconnect, interrupt_and_roll_back
from strata_events.storage.faults import check_libpq_status, connection_lost, is_read_only, rolled_back
from strata_events.storage.interface import (
    Connection,
    Database,
    Parameters,
    Pool,
    Result,
    Source,
    with_percent_parameters,
)
from strata_events.storage.tables import SQLITE, TableName, dialect_named

_NOT_FOR_LIBPQ = ("context", "cursor_factory", "prepare_threshold")


@asynccontextmanager
async def request_scope(is_async: bool) -> AsyncIterator[None]:
    """Treat a call of a handler as Django treats a request. An async one's queries run in Django's thread."""
    await sync_to_async(_tidy)() if is_async else _tidy()
    try:
        yield
    finally:
        await sync_to_async(_tidy)() if is_async else _tidy()


def _tidy() -> None:
    """Empty this thread's query logs, and close its old connections or give them back to their pool."""
    for db in connections.all(initialized_only=True):
        if not db.in_atomic_block:  # A `TestCase` keeps its transaction.
            db.queries_log.clear()
            db.close_if_unusable_or_obsolete()


class _Connection(Source, Database):
    """Django's database. Only its alias is kept, because Django has a connection for each thread."""

    def __init__(self, db: Any, table: TableName) -> None:
        self._alias, self._table, self.dialect = db.alias, table, dialect_named(db.vendor)

    @property
    def native(self) -> Any:
        return connections[self._alias]

    def execute(self, statement: str, parameters: Parameters) -> Result:
        with self.native.cursor() as cursor:
            cursor.execute(with_percent_parameters(statement), parameters)
            return Result(cursor.fetchall() if cursor.description else (), cursor.rowcount)

    def pool(self) -> Pool:
        if self.dialect is SQLITE:
            return sqlite.pool_at(str(self.native.settings_dict["NAME"]), self._table)
        given = self.native.get_connection_params()
        options = {name: value for name, value in given.items() if name not in _NOT_FOR_LIBPQ}
        if role := self.native.settings_dict["OPTIONS"].get("assume_role"):
            options["options"] = f"{options.get('options', '')} -c role={role}"
        url = f"postgresql://?{urlencode(options, quote_via=quote)}"
        return storage.connection_to(url, self._table).pool()

    def check(self, is_async: bool, concurrency: int, has_loop: bool) -> str | None:
        return "Django's transactions need a handler that is not async" if is_async else None

    @asynccontextmanager
    async def transaction(self, is_async: bool, abort: Abort) -> AsyncIterator[Connection]:
        db = self.native
        if not (db.in_atomic_block or db.get_autocommit()):
            raise StorageError("An inbox needs Django's AUTOCOMMIT, without which `atomic` commits nothing.")
        db.close_if_health_check_failed()
        db.ensure_connection()
        driver, pool = db.connection, getattr(db, "pool", None)
        if self.dialect is not SQLITE:
            close_in_children(driver)
        if not pool and db.settings_dict["CONN_MAX_AGE"] == 0:
            db.close_at = None  # An inbox replaces a lost connection, so each message needs no new one.
        try:
            # Inside `atomic`, Django itself refuses to commit.
            with (
                abort.by(partial(self._end, db, driver, abort)),
                transaction.atomic(self._alias, durable=True),
            ):
                try:
                    yield self
                finally:
                    abort.check()
                if db.needs_rollback or db.closed_in_transaction:
                    raise rolled_back()
                if self.dialect is not SQLITE:
                    check_libpq_status(driver.info.transaction_status)
        except Exception as error:
            # After a failed rollback, Django has replaced the connection already.
            is_lost = driver is not db.connection or not db.is_usable()
            if is_lost or is_read_only(error):
                if hasattr(pool, "drain") and not abort.is_called:
                    pool.drain()  # type: ignore[union-attr]
                db.close()
            if is_lost:
                raise connection_lost(error) from error
            raise
        finally:
            if abort.is_called and self.dialect is SQLITE and db.connection:
                db.connection.execute("PRAGMA query_only = OFF")
            if pool and not db.in_atomic_block:
                db.close()

    def ping(self) -> None:
        if self.dialect is not SQLITE:
            with closing(self.pool()) as pool, pool.borrow():
                pass

    def _end(self, db: Any, driver: Any, abort: Abort) -> None:
        """Abort from another thread. Inside `atomic`, Django does not replace a closed connection."""
        if self.dialect is SQLITE:
            db.needs_rollback = db.in_atomic_block
            interrupt_and_roll_back(driver, abort)
            return
        cancel_and_disconnect(driver)
        # This waits until the handler's thread has left the driver, which is then safe to close.
        with suppress(driver.Error):
            driver.cursor().execute("SELECT 1")
        db.inc_thread_sharing()
        try:
            with suppress(Error):
                db.close()
        finally:
            db.dec_thread_sharing()


connection_to = database_at = _Connection
