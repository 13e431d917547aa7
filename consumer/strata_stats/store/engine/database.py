"""Opening the store, and taking turns at it."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError

from strata_stats.errors import StoreError
from strata_stats.settings import DATABASE_VARIABLE
from strata_stats.store.engine import faults
from strata_stats.store.engine.dialects import close_stream, table_names
from strata_stats.store.engine.glance import Glance, PostgresqlGlance, SqliteGlance

__all__ = ["REVISION", "Connection", "Database"]

REVISION = "0002"

_CONNECT_SECONDS = 5
_WRITERS_LOCK = 0x5354_5241
_PAGES_RECLAIMED_AT_ONCE = 2000
_LONGEST_SQLITE_NAP = 0.1
"""A writer that waits for SQLite's lock looks again at least this often, in seconds."""


class Database:
    """Every method raises a `StoreError` in place of the driver's errors."""

    def __init__(self, address: str, patience: int = 30) -> None:
        """`patience` is how many seconds to wait for another writer's lock."""
        url, self.patience = _read_url(address), patience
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
        self._options, self._has_connected, self._glances = options, False, ExitStack()
        self._engine = create_engine(url, connect_args=options, pool_pre_ping=not self._file, max_overflow=-1)
        event.listen(self._engine, "do_connect", self._connect)
        event.listen(self._engine, "connect", self._prepare)

    def close(self) -> None:
        self._glances.close()
        self._engine.dispose()

    def glance(self) -> Glance:
        """For one event loop. It connects when it is first used, and closes with the database."""
        glance: Glance
        if self._file:
            glance = SqliteGlance(self._file)
        else:
            _, address = self._engine.dialect.create_connect_args(self._engine.url)
            glance = PostgresqlGlance({**address, **self._options}, self._postgresql_settings())
        self._glances.callback(glance.close)
        return glance

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """One snapshot, in which the database itself refuses any write."""
        with self._translating_errors(), self._engine.connect() as connection:
            if self._file:
                connection.exec_driver_sql("PRAGMA query_only = ON")
                connection.exec_driver_sql("PRAGMA cache_size = -1000")  # Few pages are read twice.
                connection.exec_driver_sql("BEGIN")
            else:
                connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            try:
                yield connection
            finally:
                close_stream(connection)

    @contextmanager
    def writing(self, *, alone: bool = False) -> Iterator[Connection]:
        """One transaction. On PostgreSQL writers run side by side, unless one asks to be `alone`."""
        with self._translating_errors(), self._sqlite_turn(), self._engine.begin() as connection:
            if self._file:
                connection.exec_driver_sql("PRAGMA query_only = OFF")
                connection.exec_driver_sql("PRAGMA cache_size = -24000")
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                lock = "pg_advisory_xact_lock" if alone else "pg_advisory_xact_lock_shared"
                connection.exec_driver_sql(f"SELECT {lock}({_WRITERS_LOCK})")
            yield connection

    def give_way(self) -> None:
        """Call this between the transactions of a long job. SQLite keeps no queue of waiting writers."""
        if self._file:
            time.sleep(_LONGEST_SQLITE_NAP)

    def migrate(self, *, create: bool = True) -> None:
        """Bring the tables up to date. Any number of processes may do so at once."""
        found = self._revision()
        if found == REVISION:
            return
        if found is None and not create:
            raise StoreError(
                f"There is no store at {self.name}: check {DATABASE_VARIABLE}, "
                "or start one with `strata-stats consume` or `strata-stats import FILE`."
            )
        if found and found > REVISION:
            raise StoreError(
                f"The store {self.name} is from a newer Strata Relay, and is untouched: upgrade."
            )
        if found is None and self._file:
            with self._translating_errors():
                self._file.parent.mkdir(parents=True, exist_ok=True)
            self.allow_shrinking()

        from alembic import command, config  # It is slow to import, and seldom needed.

        with self.writing(alone=True) as connection:
            settings = config.Config(attributes={"connection": connection})
            settings.set_main_option("script_location", "strata_stats.store.engine:migrations")
            command.upgrade(settings, "head")

    def allow_shrinking(self) -> None:
        """Rewrite an SQLite file, once, so that `reclaim` can shorten it a little at a time."""
        if self._file:
            with self._sqlite_housekeeping() as connection:
                if connection.execute("PRAGMA auto_vacuum").fetchone() == (0,):
                    connection.executescript("PRAGMA auto_vacuum = INCREMENTAL; VACUUM")

    def reclaim(self) -> None:
        """Give back the space of deleted rows, without holding up other writers."""
        if not self._file:
            with self._translating_errors(), self._engine.connect() as connection:
                connection.execution_options(isolation_level="AUTOCOMMIT")
                connection.exec_driver_sql("VACUUM (ANALYZE) sessions, dead_letters")
            return
        while self._free_some_pages():
            self.give_way()
        self.scrub(seconds=0)

    def scrub(self, seconds: float) -> bool:
        """Overwrite the old copies that SQLite keeps of deleted rows. False if a reader still needs them."""
        until = time.monotonic() + seconds
        while self._file:
            # The checkpoint must not wait for readers itself, because it would keep writers out meanwhile.
            with self._sqlite_housekeeping() as connection:
                connection.execute("PRAGMA busy_timeout = 0")
                is_blocked, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            if not is_blocked or time.monotonic() >= until:
                return not is_blocked
            self.give_way()
        return True

    def _free_some_pages(self) -> bool:
        """Whether there may be more to free."""
        with self._sqlite_housekeeping() as connection:
            [before] = connection.execute("PRAGMA freelist_count").fetchone()
            connection.executescript(f"PRAGMA incremental_vacuum({_PAGES_RECLAIMED_AT_ONCE})")
            [after] = connection.execute("PRAGMA freelist_count").fetchone()
        return bool(0 < after < before)

    def _revision(self) -> str | None:
        """None if there is no store yet. Nothing is written, so a file that is not ours stays as it was."""
        with self._translating_errors():
            if self._file and not self._file.exists():
                return None
        with self.reading() as connection:
            tables = table_names(connection)
            if {"alembic_version", "sessions", "dead_letters"} <= tables:
                return str(connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar())
        # A PostgreSQL database may be shared with another program, as long as no name clashes.
        if tables if self._file else tables & {"alembic_version", "sessions"}:
            raise StoreError(
                f"{self.name} holds another program's tables, such as a player's save, and is untouched: "
                f"point {DATABASE_VARIABLE} at a statistics store, or at a new one."
            )
        return None

    @contextmanager
    def _sqlite_turn(self) -> Iterator[None]:
        # Before SQLite 3.51.3, a checkpoint that races another writer can lose a commit, and two
        # processes cannot switch a file to WAL at once. A second, empty database is a portable lock.
        if self._file is None:
            yield
            return
        with closing(sqlite3.connect(f"{self._file}-lock", timeout=self.patience)) as lock:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN IMMEDIATE")
            yield

    @contextmanager
    def _sqlite_housekeeping(self) -> Iterator[sqlite3.Connection]:
        """A writer's turn with no transaction open, which checkpoints and vacuums need."""
        with (
            self._translating_errors(),
            self._sqlite_turn(),
            closing(sqlite3.connect(self.name, timeout=self.patience, isolation_level=None)) as connection,
        ):
            self._prepare(connection, None)
            yield connection

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        driver: Any = self._engine.dialect.loaded_dbapi
        try:
            yield
        except (DBAPIError, driver.Error, PermissionError, FileExistsError, NotADirectoryError) as error:
            raise faults.store_error(getattr(error, "orig", error), self.name) from None

    def _connect(self, _dialect: object, _record: object, _args: object, options: dict[str, Any]) -> Any:
        """None leaves it to SQLAlchemy. Once a login has worked, a refusal is taken for an outage."""
        return None if self._file or self._has_connected else faults.connect_for_the_first_time(options)

    def _prepare(self, connection: Any, _: object) -> None:
        self._has_connected = True
        if self._file:
            connection.execute("PRAGMA synchronous = FULL")  # An acknowledged commit outlives a power cut.
            connection.execute("PRAGMA fullfsync = ON")  # On macOS, only this reaches the disk.
            connection.execute("PRAGMA secure_delete = ON")  # Erased means overwritten.
            # Batches change the same index pages again and again, and a checkpoint copies each only once.
            connection.execute("PRAGMA wal_autocheckpoint = 8000")
        else:
            connection.execute(self._postgresql_settings())
            connection.commit()

    def _postgresql_settings(self) -> str:
        return f"SET lock_timeout = '{self.patience}s'; SET work_mem = '32MB'; SET jit = off"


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
        f"{DATABASE_VARIABLE} is not valid: use sqlite:///PATH or postgresql://USER:PASSWORD@HOST/DATABASE, "
        "and percent-encode any @ or / in the password."
    )
