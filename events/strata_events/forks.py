"""Keeps a forked child from holding its parent's connections open.

A server takes back a dead process's messages and locks when its sockets close. A child that outlives the
process, as those of a `multiprocessing` pool can, would otherwise put that off for as long as it lives.
"""

import os
from contextlib import suppress
from functools import cache
from typing import Any
from weakref import WeakSet


def close_in_children(connection: object) -> None:
    """Have every later fork close its copy of a socket, or of a PostgreSQL driver's connection."""
    _connections().add(connection)


@cache
def _connections() -> WeakSet[Any]:
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=_close_copies)
    return WeakSet()


def _close_copies() -> None:
    # The driver's own `close` would end the parent's session too. A bare `os.close` would free the
    # descriptor's number, and the driver could then write to whichever file is given that number next.
    with open(os.devnull, "rb") as nothing:  # noqa: PTH123 - only its descriptor is needed
        for connection in _connections():
            with suppress(Exception):  # Each driver has its own error for a connection that is closed.
                os.dup2(nothing.fileno(), _descriptor_of(connection), inheritable=False)
    _connections().clear()


def _descriptor_of(connection: Any) -> int:
    if not hasattr(connection, "fileno"):  # asyncpg has no public way to its socket.
        connection = connection._transport.get_extra_info("socket")
    return int(connection.fileno())
