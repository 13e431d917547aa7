"""What the outbox and the inbox need of a database, and each kind of connection that can give it.

A kind is known by the package of the caller's object, so no library is imported that the caller lacks.
"""

import re
from importlib import import_module
from typing import Any

from strata_events.errors import StorageError
from strata_events.storage.interface import Address, Connection, Database, Pool, Unattached
from strata_events.storage.tables import POSTGRESQL, SQLITE

_KINDS = {"sqlite3": "sqlite", "psycopg": "postgresql", "sqlalchemy": "sqlalchemy", "django": "django"}


def connection_to(source: object) -> Connection:
    """The caller's connection or session. A URL or an engine gives one that is in no transaction."""
    found = _address(source) if isinstance(source, str) else _kind_of(source).connection_to(source)
    return Unattached(found, pool_at(found)) if isinstance(found, Address) else found


def database_at(source: object) -> Database:
    """What opens a transaction for each call of a handler."""
    return pool_at(_address(source)) if isinstance(source, str) else _kind_of(source).database_at(source)


def pool_at(address: Address) -> Pool:
    try:
        kind = import_module(f"{__name__}.{address.dialect.name}")
    except ModuleNotFoundError as error:
        raise StorageError(
            f"{error.name} is missing: install strata-events with its extra `postgres`."
        ) from None
    return kind.OwnPool(address.target)  # type: ignore[no-any-return]


def _address(url: str) -> Address:
    """A driver's name is ignored, so the URL that SQLAlchemy is given serves here too."""
    if found := re.fullmatch(r"(?is)postgres(?:ql)?(?:\+\w+)?://(.*)", url.strip()):
        return Address(POSTGRESQL, f"postgresql://{found[1]}")
    if found := re.match(r"(?i)sqlite(?:\+\w+)?:///([^?]*)", url.strip()):
        return Address(SQLITE, found[1])
    raise StorageError("A database's URL is postgresql://USER:PASSWORD@HOST/NAME or sqlite:///FILE.")


def _kind_of(source: object) -> Any:
    for each in type(source).__mro__:
        if kind := _KINDS.get(each.__module__.partition(".")[0]):
            return import_module(f"{__name__}.{kind}")
    raise TypeError(
        f"{type(source).__name__} is not a database for this library: give a URL, or a connection, session "
        "or engine of sqlite3, psycopg 3, SQLAlchemy or Django."
    )
