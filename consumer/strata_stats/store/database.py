"""Opening the store, taking turns at it, and putting its failures into words."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from platformdirs import user_data_path
from sqlalchemy import URL, Connection, create_engine, event, func, inspect, make_url, select, text
from sqlalchemy.exc import ArgumentError, DBAPIError

from strata_stats.errors import RowRefusedError, StoreError, StoreUnavailableError
from strata_stats.store.dialects import SqliteMedian

URL_VARIABLE = "STRATA_DATABASE_URL"
REVISION = "0001"

_CONNECT_SECONDS = 5
_WRITERS_LOCK = 0x5354_5241
_WRONG_SETTING = ("authentication failed", "no password", "does not exist", "pg_hba", "permission denied")
_WRONG_FILE = ("unable to open", "not a database", "readonly", "malformed", "invalid connection option")


class Database:
    """Every method raises a `StoreError` in place of the driver's errors."""

    def __init__(self, address: str, patience: int = 30) -> None:
        """`patience` is how many seconds to wait for another writer's lock."""
        url, self._patience = _read_url(address), patience
        self._file = Path(url.database or "") if url.get_backend_name() == "sqlite" else None
        self.name = str(self._file or f"{url.host or 'localhost'}/{url.database}")
        if self._file:
            options: dict[str, object] = {"timeout": patience, "isolation_level": None}
        else:
            # A statement prepared while the table was small would keep that plan as it grew.
            options = {
                "connect_timeout": _CONNECT_SECONDS,
                "client_encoding": "utf8",
                "prepare_threshold": None,
            }
        self._engine = create_engine(url, connect_args=options, pool_pre_ping=not self._file, max_overflow=-1)
        event.listen(
            self._engine, "connect", _prepare_sqlite if self._file else partial(_prepare_postgresql, patience)
        )

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """One snapshot, in which the database itself refuses any write."""
        with self._explaining(), self._engine.connect() as connection:
            if self._file:
                connection.exec_driver_sql("PRAGMA query_only = ON")
                connection.exec_driver_sql("BEGIN")
            else:
                connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield connection

    @contextmanager
    def writing(self, *, alone: bool = False) -> Iterator[Connection]:
        """One transaction. On PostgreSQL writers run side by side, unless one asks to be `alone`."""
        with self._explaining(), self._sqlite_turn(), self._engine.begin() as connection:
            if self._file:
                connection.exec_driver_sql("PRAGMA query_only = OFF")
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                lock = func.pg_advisory_xact_lock if alone else func.pg_advisory_xact_lock_shared
                connection.execute(select(lock(_WRITERS_LOCK)))
            yield connection

    def migrate(self) -> None:
        """Bring the tables up to date. Any number of processes may do so at once."""
        with self._explaining():
            if self._file:
                self._file.parent.mkdir(parents=True, exist_ok=True)
        with self.reading() as connection:
            found = _revision_of(connection)
        if found == REVISION:
            return
        if found > REVISION:
            raise StoreError(
                f"The store {self.name} is from a newer Strata Relay, and is untouched: upgrade."
            )
        # Alembic is slow to import, and seldom needed.
        from alembic import command, config

        with self.writing(alone=True) as connection:
            settings = config.Config(attributes={"connection": connection})
            settings.set_main_option("script_location", "strata_stats.store:migrations")
            command.upgrade(settings, "head")

    def scrub(self) -> None:
        """Drop the old copies of deleted rows that SQLite keeps in its write-ahead log."""
        if self._file:
            with self._explaining(), self._sqlite_turn(), self._engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    @contextmanager
    def _sqlite_turn(self) -> Iterator[None]:
        # Before SQLite 3.51.3, a checkpoint that races another writer can lose a commit, and two
        # processes cannot switch a file to WAL at once. A second, empty database is a portable lock.
        if self._file is None:
            yield
            return
        with closing(sqlite3.connect(f"{self._file}-lock", timeout=self._patience)) as lock:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN IMMEDIATE")
            yield

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        driver: Any = self._engine.dialect.loaded_dbapi
        try:
            yield
        except (DBAPIError, driver.Error, PermissionError, FileExistsError, NotADirectoryError) as wrapped:
            error = getattr(wrapped, "orig", wrapped)
            # Later lines quote the row, and so the player.
            cause = str(error).partition("\n")[0]
            raised_by_trigger = getattr(error, "sqlstate", None) == "P0001"
            if isinstance(error, driver.IntegrityError | driver.DataError) or raised_by_trigger:
                raise RowRefusedError(cause) from None
            if isinstance(error, OSError) or any(words in cause for words in _WRONG_SETTING + _WRONG_FILE):
                raise StoreError(
                    f"The store {self.name} cannot be used ({cause}): check {URL_VARIABLE}."
                ) from None
            raise StoreUnavailableError(
                f"The store {self.name} is not available ({cause}): check that it is running and has space."
            ) from None


def url_in_environment() -> str:
    if address := os.environ.get(URL_VARIABLE, "").strip():
        return address
    home = os.environ.get("STRATA_HOME") or user_data_path("strata-relay", appauthor=False)
    return URL.create("sqlite", database=str(Path(home, "statistics.sqlite3"))).render_as_string()


def _read_url(address: str) -> URL:
    with suppress(ArgumentError, ValueError):
        url = make_url(address)
        backend = url.drivername.lower().partition("+")[0]
        if backend == "sqlite" and url.database not in (None, "", ":memory:") and not url.host:
            return url.set(drivername="sqlite", database=str(Path(url.database or "").expanduser()))
        # An @ beyond the first means that the password has been split, and its tail would be shown.
        if backend in ("postgres", "postgresql") and "@" not in f"{url.host}{url.database}":
            return url.set(drivername="postgresql+psycopg")
    raise StoreError(
        f"{URL_VARIABLE} is not valid: use sqlite:///PATH or postgresql://USER:PASSWORD@HOST/DATABASE, "
        "and percent-encode any @ or / in the password."
    )


def _revision_of(connection: Connection) -> str:
    if not inspect(connection).has_table("alembic_version"):
        return ""
    return str(connection.scalar(text("SELECT version_num FROM alembic_version")) or "")


def _prepare_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.execute("PRAGMA synchronous = FULL")  # A commit must outlive a power cut: it is then acked.
    connection.execute("PRAGMA fullfsync = ON")  # On macOS, only this reaches the disk.
    connection.execute("PRAGMA secure_delete = ON")  # Erased means overwritten.
    connection.execute("PRAGMA cache_size = -24000")
    connection.create_aggregate("median", 1, SqliteMedian)


def _prepare_postgresql(patience: int, connection: Any, _: object) -> None:
    connection.execute(f"SET lock_timeout = '{patience}s'; SET work_mem = '32MB'; SET jit = off")
    connection.commit()
