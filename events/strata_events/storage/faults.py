"""Whose fault a database's error is: the database's own, another transaction's, or the message's."""

from collections.abc import Iterator
from contextlib import contextmanager

from strata_events.errors import ConflictError, DiskError, HandlerError, StorageError, UnrecoverableError
from strata_events.storage.tables import Dialect, TableName

# A code is PostgreSQL's SQLSTATE or the name of SQLite's result. Each entry matches the codes that it begins.
_CONFLICTS = ("40001", "40P01", "55P03", "SQLITE_BUSY_SNAPSHOT")
_CANCELLED = "57014"
_BAD_DISK = ("53100", "58030", "SQLITE_FULL", "SQLITE_IOERR")
_BAD_VALUES = ("22", "54", "SQLITE_TOOBIG")
_OUTAGES = ("08", "25006", "53", "57P", "58", "SQLITE_BUSY", "SQLITE_READONLY", "SQLITE_CANTOPEN", *_BAD_DISK)
_SESSION_TIMEOUTS = ("25P03", "25P04")
_MISSING_NAMES = ("42P01", "42703")

# These are libpq's numbers for the state of a transaction.
_IDLE, _IN_ERROR = 0, 3


def before_handler(error: Exception) -> Exception:
    """What to raise for an error in connecting, or in recording a message's id."""
    code = code_of(error)
    # Only a lock can make the inbox's own statements so slow that they are cancelled.
    if code.startswith((*_CONFLICTS, _CANCELLED)):
        return _conflict(error)
    return error if code.startswith(_BAD_VALUES) else unusable(error)


def in_handler(error: Exception) -> Exception:
    """What to raise for a handler's error, which may also come from a database other than the inbox's."""
    code = code_of(error)
    if code.startswith(_SESSION_TIMEOUTS):
        return HandlerError(f"The database ended the handler's transaction ({first_line(error)}).")
    if code.startswith(_CONFLICTS):
        return _conflict(error)
    return unusable(error) if code.startswith(_BAD_DISK) else error


def after_handler(error: Exception) -> Exception:
    """What to raise for an error in committing. A deferred constraint, for one, is the message's fault."""
    judged = in_handler(error)
    return unusable(error) if judged is error and code_of(error).startswith(_OUTAGES) else judged


def code_of(error: BaseException) -> str:
    """The database's code for an error, through the wrappers of SQLAlchemy and Django, or else ""."""
    for each in _causes(error):
        if isinstance(each, UnrecoverableError):
            break
        for name in ("sqlstate", "pgcode", "sqlite_errorname"):
            if isinstance(code := getattr(each, name, None), str):
                return code
    return ""


def is_read_only(error: BaseException) -> bool:
    """A connection that was opened while PostgreSQL was read-only stays so, and has to be replaced."""
    return code_of(error) == "25006"


@contextmanager
def explaining_missing_names(outbox: TableName, dialect: Dialect) -> Iterator[None]:
    """Name the cure if the outbox's table is missing, is out of date, or is no outbox at all."""
    try:
        yield
    except Exception as error:
        said = first_line(error)  # SQLite has no code for these errors.
        if not (code_of(error) in _MISSING_NAMES or said.startswith("no such ") or " has no column " in said):
            raise
        named = "" if outbox.unquoted == "outbox" else f" --outbox {outbox.unquoted}"
        command = f"strata-events tables {dialect.name}{named}"
        raise StorageError(
            f"The table {outbox.unquoted} is not an outbox of this version ({said}). If an earlier version "
            f"made it, run the SQL that `{command} --upgrade` prints, and if it is missing, that of "
            f"`{command}`. If it is in another schema, or your application has a table of that name, give "
            'the outbox\'s name as in table="shop.messages".'
        ) from error


def first_line(error: BaseException) -> str:
    """The first line of the driver's own message. Later lines may hold a statement's parameters."""
    return str(getattr(error, "orig", error)).partition("\n")[0]


def unusable(error: Exception) -> StorageError:
    if isinstance(error, StorageError):
        return error
    kind = DiskError if code_of(error).startswith(_BAD_DISK) else StorageError
    return kind(f"The inbox cannot be used ({first_line(error)}).")


def connection_lost(error: BaseException) -> StorageError:
    return StorageError(f"The connection to the database was lost ({first_line(error)}).")


def tried_to_commit() -> UnrecoverableError:
    """If a handler committed and then failed, its retry would be dropped as a repeat."""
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


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__


def _conflict(error: Exception) -> ConflictError:
    return ConflictError(f"Another transaction was in the way ({first_line(error)}).")
