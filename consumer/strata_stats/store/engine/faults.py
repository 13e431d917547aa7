"""Telling the drivers' errors apart by their codes, since their words change with the server's language."""

import sqlite3
from typing import Any

from strata_stats.errors import RowRefusedError, StoreError, StoreUnavailableError
from strata_stats.settings import DATABASE_VARIABLE

_SQLITE_REFUSED_ROW = {sqlite3.SQLITE_CONSTRAINT, sqlite3.SQLITE_MISMATCH, sqlite3.SQLITE_TOOBIG}
_SQLITE_PASSING = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_NOMEM,
    sqlite3.SQLITE_PROTOCOL,
}

# Classes of SQLSTATE: bad data, a broken constraint, and an exception raised by a trigger.
_POSTGRESQL_REFUSED_ROW = ("22", "23", "P0001")
# A refused login, no such database, no such schema, and no such table or privilege.
_POSTGRESQL_WRONG_SETTING = ("28", "3D", "3F", "42")


def store_error(error: Exception, store: str) -> StoreError:
    """Our error for one of the driver's or the file system's."""
    cause = str(error).partition("\n")[0]  # Later lines quote the row, and so the player.
    kind = _kind_of(error)
    if kind is RowRefusedError:
        return kind(cause)
    if kind is StoreUnavailableError:
        return kind(f"The store {store} is not available ({cause}): check that it is running and has space.")
    return kind(f"The store {store} cannot be used ({cause}): check {DATABASE_VARIABLE}.")


def connect_for_the_first_time(options: dict[str, Any]) -> Any:
    """A PostgreSQL connection. Raises `PermissionError` if the server is up and will not have us.

    libpq gives no SQLSTATE for a failed login, but its ping tells whether the server takes connections.
    """
    import psycopg

    try:
        return psycopg.connect(**options)
    except psycopg.OperationalError:
        address = {name: options.get(name) for name in ("host", "port", "user", "dbname", "connect_timeout")}
        if (
            psycopg.pq.PGconn.ping(psycopg.conninfo.make_conninfo("", **address).encode())
            != psycopg.pq.Ping.OK
        ):
            raise
    try:
        return psycopg.connect(**options)  # The server may have finished starting just before the ping.
    except psycopg.OperationalError as error:
        raise PermissionError(str(error)) from None


def _kind_of(error: Exception) -> type[StoreError]:
    if isinstance(error, OSError):
        return StoreError
    if isinstance(error, sqlite3.Error):
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # The upper bits only refine it.
        if code in _SQLITE_REFUSED_ROW:
            return RowRefusedError
        return StoreUnavailableError if code in _SQLITE_PASSING else StoreError

    import psycopg

    state = getattr(error, "sqlstate", None) or ""
    if state.startswith(_POSTGRESQL_REFUSED_ROW) or isinstance(error, psycopg.DataError):
        return RowRefusedError
    if state.startswith(_POSTGRESQL_WRONG_SETTING) or isinstance(error, psycopg.ProgrammingError):
        return StoreError
    return StoreUnavailableError
