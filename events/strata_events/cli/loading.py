"""Finding the message class or the schema that a command's argument names."""

import json
import re
import sys
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from strata_events.errors import SchemaError

if TYPE_CHECKING:
    from strata_events.message import Message

_CLASS = re.compile(r"(.+):([^\W\d]\w*)")


def load_message_class(reference: str) -> "type[Message]":
    """Import `FILE.py:Class` or `package.module:Class`. Raises `SchemaError`."""
    from strata_events.message import Message

    if not (match := _CLASS.fullmatch(reference.strip())):
        raise SchemaError(f"{reference!r} names no class: write FILE.py:Class or package.module:Class.")
    place, name = match.groups()
    folder, module = (Path(place).parent, Path(place).stem) if place.endswith(".py") else (Path(), place)
    if place.endswith(".py") and not Path(place).is_file():
        raise SchemaError(f"There is no file {place}.")
    # As when Python runs a script, the file may import its neighbours.
    folder, loaded = folder.resolve(), set(sys.modules)
    sys.path.insert(0, str(folder))
    try:
        model = getattr(import_module(module), name)
        if isinstance(model, type) and issubclass(model, Message) and model.wire_names():
            model.model_rebuild()
            return model
    except Exception as error:  # noqa: BLE001 - importing runs the user's code
        raise SchemaError(f"{reference} cannot be loaded ({type(error).__name__}: {error})") from None
    finally:
        sys.path.remove(str(folder))
        if place.endswith(".py"):
            _forget(sys.modules.keys() - loaded, folder)
    raise SchemaError(
        f"{name} is not a message with a type or a php_class. If it is a part of one, name the message "
        f'that contains it. Otherwise, declare it as class {name}(Message, type="some.name.v1").'
    )


def _forget(modules: set[str], folder: Path) -> None:
    """Otherwise, new/messages.py would be taken for the old/messages.py that was loaded before it."""
    for name in modules:
        file = Path(getattr(sys.modules[name], "__file__", None) or "")
        top = folder / name.partition(".")[0]
        if file.is_relative_to(top) or file == top.with_suffix(".py"):
            del sys.modules[name]


def load_schema(reference: str) -> Any:
    """The JSON Schema in a file, or a message class. Raises `SchemaError`."""
    if _CLASS.fullmatch(reference) and not Path(reference).exists():
        return load_message_class(reference)
    try:
        return json.loads(Path(reference).read_bytes())
    except OSError as error:
        raise SchemaError(f"The schema {reference} cannot be read ({error.strerror}).") from None
    except (ValueError, RecursionError) as error:
        raise SchemaError(f"The schema {reference} is not JSON ({error}).") from None
