"""What each kind of connection provides. Statements name their parameters, as in `:name`."""

import os
import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import (
    AbstractAsyncContextManager,
    AbstractContextManager,
    contextmanager,
    nullcontext,
    suppress,
)
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias
from urllib.parse import quote, urlencode

from strata_events.errors import HandlerError, UnrecoverableError
from strata_events.storage.tables import POSTGRESQL, Dialect

if TYPE_CHECKING:
    from threading import Event  # A browser has no threads.

Parameters: TypeAlias = Mapping[str, object]

# These are libpq's numbers for the state of a transaction.
_IDLE, _IN_ERROR = 0, 3


class Address(NamedTuple):
    dialect: Dialect
    target: str
    """A file, or what libpq connects to."""

    @classmethod
    def of_postgresql(cls, options: Parameters) -> "Address":
        return cls(POSTGRESQL, f"postgresql://?{urlencode(options, quote_via=quote)}")

    def __repr__(self) -> str:
        return f"Address({self.dialect.name})"


class Result(NamedTuple):
    rows: Sequence[Sequence[Any]]
    changed: int


class Connection(ABC):
    """Runs statements in whichever transaction is open. An async one overrides `execute_async`."""

    dialect: Dialect
    native: Any
    """The driver's own object, which a handler is given."""

    def execute(self, statement: str, parameters: Parameters) -> Result:
        raise TypeError(
            "This connection is async: call `await outbox.add_async(...)`. "
            "To read an outbox, make one from a URL or an engine."
        )

    async def execute_async(self, statement: str, parameters: Parameters) -> Result:
        return self.execute(statement, parameters)

    def write(self, *statements: tuple[str, Parameters]) -> None:
        """Join the open transaction, or else commit."""
        for statement in statements:
            self.execute(*statement)

    @abstractmethod
    def address(self) -> Address:
        """Where a relay can open a connection of its own to the same database."""

    def own_pool(self) -> "Lender | None":
        """How a relay gets a connection, if not from a new pool at the address."""
        return None

    def holding_rows(self) -> AbstractContextManager[object]:
        """Keeps what `Dialect.skip_locked` takes from other relays. It commits, however the block ends."""
        return nullcontext()


class Database(ABC):
    """Gives each call of a handler a transaction."""

    @abstractmethod
    def check(self, is_async: bool, concurrency: int, has_loop: bool) -> str | None:
        """What is wrong with using it for such a handler, if anything is."""

    @abstractmethod
    def transaction(self, is_async: bool) -> AbstractAsyncContextManager[Connection]:
        """It has really been committed when the block ends, and nothing in the block can commit it.

        Raises `StorageError` if the connection was lost, and then the next one has a new connection.
        """

    async def release(self) -> None:  # noqa: B027 - most kinds have nothing to release
        """Close what belongs to the event loop or to this object. It can still be used afterwards."""


class Lender(ABC):
    """Gives a relay connections that see only what has been committed. Any thread may use it."""

    @abstractmethod
    def borrow(self) -> AbstractContextManager[Connection]: ...

    def watch(self, on_commit: Callable[[], None], until: "Event") -> None:  # noqa: B027
        """Block, and report each commit that added a message. A database that cannot returns at once."""

    def close(self) -> None:  # noqa: B027
        """Close the idle connections. It can still be used afterwards."""


class Pool(Database, Lender):
    """The library's own connections to a URL."""


class Unattached(Connection):
    """Borrows a connection for each statement, so it can read an outbox but cannot join a transaction."""

    def __init__(self, address: Address, pool: Pool) -> None:
        self.dialect, self._address, self._pool = address.dialect, address, pool

    def execute(self, statement: str, parameters: Parameters) -> Result:
        with self._pool.borrow() as connection:
            return connection.execute(statement, parameters)

    def address(self) -> Address:
        return self._address

    def own_pool(self) -> Lender:
        return self._pool


@cache
def with_percent_parameters(statement: str) -> str:
    return re.sub(r":(\w+)", r"%(\1)s", statement)


def tried_to_commit() -> UnrecoverableError:
    """If a handler committed and then failed, the rest of its work would be dropped as a repeat."""
    return UnrecoverableError(
        "With an inbox, the worker commits for the handler: "
        "take `with db:`, `commit()`, `rollback()` and `executescript()` out of it."
    )


def rolled_back() -> HandlerError:
    return HandlerError(
        "The handler's transaction was rolled back, by the handler or after an error it caught."
    )


def check_libpq_status(status: int) -> None:
    """PostgreSQL answers COMMIT in a failed transaction by rolling back, with no error."""
    if status == _IN_ERROR:
        raise rolled_back()
    if status == _IDLE:
        raise tried_to_commit()


class Idle:
    """Open connections that nobody is using. A forked process leaves those of its parent alone."""

    def __init__(self) -> None:
        self._by_process: defaultdict[int, list[Any]] = defaultdict(list)

    def take(self) -> Any | None:
        with suppress(IndexError):
            return self._by_process[os.getpid()].pop()
        return None

    def take_all(self) -> Iterator[Any]:
        return iter(self.take, None)

    @contextmanager
    def lending(self, connection: Any, is_sound: Callable[[Any], bool] = bool) -> Iterator[Any]:
        """Keep a connection for the next borrower when the block ends, if it is still sound."""
        try:
            yield connection
        finally:
            if is_sound(connection):
                self._by_process[os.getpid()].append(connection)
