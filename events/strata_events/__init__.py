"""Send and receive Symfony Messenger messages over RabbitMQ, with an outbox and an inbox.

`__init__.pyi` lists the names that can be imported from here. Each is loaded when it is first used, so a
program can open its outbox without waiting for pydantic or Kombu. docs/library.md is the manual.
"""

import re
from functools import cache
from importlib import import_module

__version__ = "3.0.0"


def __getattr__(name: str) -> object:
    if name == "__all__":
        return list(_homes())
    if name not in _homes():
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_homes()[name]), name)


def __dir__() -> list[str]:
    return [*globals(), *_homes()]


@cache
def _homes() -> dict[str, str]:
    stub = __spec__.loader.get_data(f"{__path__[0]}/__init__.pyi").decode()
    return {name: module for module, name in re.findall(r"from (\S+) import (\w+)", stub)}
