"""The library's errors. Each one names its cause and its cure, and never holds a password."""

import time
from contextlib import suppress
from typing import Literal, TypeAlias

DecodingFault: TypeAlias = Literal[
    "damaged",
    "signature",
    "php-serialized",
    "no-type",
    "unknown-type",
    "no-message-id",
    "bad-id",
    "too-large",
    "not-json",
    "schema",
    "not-envelope",
]


class EventsError(Exception):
    """The base of every error in this package."""


class EncodingError(EventsError, ValueError):
    """A message cannot be sent, because its receivers would have to refuse it."""


class DecodingError(EventsError):
    """An envelope does not hold a valid message. Trying again cannot help.

    `kind` is a stable name for the fault, `problem` says what is wrong, and `cure` says what a
    Symfony sender should change.
    """

    def __init__(self, kind: DecodingFault, problem: str, cure: str = "") -> None:
        super().__init__(kind, problem, cure)
        self.kind, self.problem, self.cure = kind, f"{problem}.", cure

    def __str__(self) -> str:
        return f"{self.problem[:-1]}: {self.cure}." if self.cure else self.problem


class UnrecoverableError(EventsError):
    """Raise this in a handler to send its message to the failure queue at once, with no retries."""


class RetryLaterError(EventsError):
    """Raise this in a handler to have its message come back after a delay, with no retry used.

    `delay` is a number of seconds, or the value of a `Retry-After` header, which may be a date. If it is
    missing, unreadable or past, the message waits as it does for an error in `hold_on`.
    """

    def __init__(self, delay: float | str | None = None) -> None:
        super().__init__(delay)
        self.delay = seconds if (seconds := _seconds(delay)) > 0 else 0

    def __str__(self) -> str:
        return "Its handler asked to try again later."


class UnwantedError(EventsError):
    """No handler takes a message, or no queue takes a reply. It waits, as another release may take it."""


class UnknownTypeError(UnwantedError):
    """This process has no handler for a message's type, though another replica of its worker may have one."""


class HandlerError(EventsError):
    """A handler ran out of time, tried to exit, or lost its transaction. Its message will be retried."""


class TimeLimitError(HandlerError):
    """A handler outlasted its `timeout`."""


class StorageError(EventsError):
    """The database of an outbox or an inbox cannot be used. A worker holds its messages meanwhile."""


class OutageError(StorageError):
    """The database failed before a handler was called, or is silent, so no message can be handled."""


class DiskError(StorageError):
    """The database's disk is full or failing, which trying again at once does not cure."""


class ConflictError(EventsError):
    """Another transaction was in the way. Nothing is wrong with the message, so no retry is used up."""


class OutboxBusyError(EventsError):
    """An open transaction keeps the outbox from being delivered. Trying again after it ends will help."""


class SchemaError(EventsError):
    """A JSON Schema or a message class cannot be found or used."""


class DsnError(EventsError):
    """The text is not the address of a broker or of an HTTPS listener."""


class BrokerError(EventsError):
    """The broker, or the HTTPS listener in front of it, could not be used. Trying again later may help.

    `retry_after` is how many seconds the server asked us to wait, or 0 if it did not say.
    """

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class BrokerRefusedError(BrokerError):
    """The broker refused a request, and will go on refusing it until someone changes a setting."""


def _seconds(delay: float | str | None) -> float:
    if not isinstance(delay, str):
        return float(delay or 0)
    from email.utils import mktime_tz, parsedate_tz

    with suppress(ValueError, OverflowError):
        return mktime_tz(date) - time.time() if (date := parsedate_tz(delay)) else float(delay)
    return 0
