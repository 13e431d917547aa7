"""Django's `connection`, on SQLite or PostgreSQL."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from django.db import connections, transaction

from strata_events.errors import StorageError
from strata_events.storage.interface import (
    Address,
    Connection,
    Database,
    Parameters,
    Result,
    check_libpq_status,
    rolled_back,
    with_percent_parameters,
)
from strata_events.storage.tables import SQLITE, dialect_named

_NOT_FOR_LIBPQ = ("context", "cursor_factory", "prepare_threshold")


class _Connection(Connection, Database):
    """Django has a connection for each thread, so this keeps only the database's alias."""

    def __init__(self, db: Any) -> None:
        self._alias, self.dialect = db.alias, dialect_named(db.vendor)

    @property
    def native(self) -> Any:
        return connections[self._alias]

    def execute(self, statement: str, parameters: Parameters) -> Result:
        with self.native.cursor() as cursor:
            cursor.execute(with_percent_parameters(statement), parameters)
            return Result(cursor.fetchall() if cursor.description else (), cursor.rowcount)

    def address(self) -> Address:
        if self.dialect is SQLITE:
            return Address(SQLITE, str(self.native.settings_dict["NAME"]))
        options = self.native.get_connection_params()
        return Address.of_postgresql({name: options[name] for name in options if name not in _NOT_FOR_LIBPQ})

    def check(self, is_async: bool, concurrency: int, has_loop: bool) -> str | None:
        return "Django's transactions need a handler that is not async" if is_async else None

    @asynccontextmanager
    async def transaction(self, is_async: bool) -> AsyncIterator[Connection]:
        db, driver = self.native, None
        if not (db.in_atomic_block or db.get_autocommit()):
            raise StorageError("An inbox needs Django's AUTOCOMMIT, without which `atomic` commits nothing.")
        try:
            # Inside `atomic`, Django itself refuses to commit.
            with transaction.atomic(self._alias, durable=True):
                driver = db.connection
                yield self
                if db.needs_rollback or db.closed_in_transaction:
                    raise rolled_back()
                if self.dialect is not SQLITE:
                    check_libpq_status(driver.info.transaction_status)
        except Exception as error:
            # After a failed rollback, Django has replaced the connection already.
            if driver is not None and driver is db.connection and db.is_usable():
                raise
            db.close()
            raise StorageError(f"The connection to the database was lost ({error}).") from error


connection_to = database_at = _Connection
