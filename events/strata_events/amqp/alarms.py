"""Remembers that a broker has a memory or disk alarm.

Such a broker stops reading from each connection that publishes, and so does not even notice when one is
closed. A process therefore keeps its first blocked connection, and opens no other until that one hears
that the alarm is over.
"""

import os
import threading

from strata_events.amqp.connection import Connection
from strata_events.amqp.dsn import Dsn
from strata_events.errors import BrokerError

_watches: dict[object, tuple[Connection, threading.Lock]] = {}


def watch(blocked: Connection) -> None:
    if _watches.setdefault(_key(blocked.dsn), (blocked, threading.Lock()))[0] is not blocked:
        blocked.drop()


def check(dsn: Dsn) -> None:
    """Raises `BrokerError` for as long as a known alarm lasts."""
    if not (found := _watches.get(_key(dsn))):
        return
    connection, lock = found
    with lock:
        if _watches.get(_key(dsn)) is not found:
            return
        try:
            with connection.translating_errors():
                connection.poll()
        except BrokerError:
            pass  # The broker has hung up, so only a new connection can tell whether the alarm lasts.
        else:
            if connection.is_blocked:
                raise alarm(dsn, was_sent=False)
        del _watches[_key(dsn)]
        connection.drop()


def alarm(dsn: Dsn, *, was_sent: bool) -> BrokerError:
    fate = "What was being sent may still arrive after that" if was_sent else "Nothing was sent"
    return BrokerError(
        f"The broker at {dsn.address} has a memory or disk alarm, and takes nothing until it ends. {fate}."
    )


def _key(dsn: Dsn) -> object:
    return os.getpid(), dsn.hosts
