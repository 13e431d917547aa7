"""Finding the message class, the schema or the worker that a command's argument names."""

import json
import os
import re
import sys
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from strata_events.errors import EventsError, SchemaError

if TYPE_CHECKING:
    from strata_events.message import Message
    from strata_events.receiving.worker import Worker

_CLASS = re.compile(r"(.+):([^\W\d]\w*)")


def load_message_class(reference: str) -> "type[Message]":
    """Import `FILE.py:Class` or `package.module:Class`. Raises `SchemaError`."""
    from strata_events.message import Message

    folder, module, name = _split(reference, "class", "Class")
    loaded = set(sys.modules)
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
        if ".py:" in reference:
            _forget(sys.modules.keys() - loaded, folder)
    raise SchemaError(
        f"{name} is not a message with a type or a php_class. If it is a part of one, name the message "
        f'that contains it. Otherwise, declare it as class {name}(Message, type="some.name.v1").'
    )


def load_workers(references: Iterable[str]) -> "list[Worker]":
    """Import each `FILE.py:worker` or `package.module:worker`, and check it. Raises `EventsError`."""
    from strata_events.receiving.worker import Worker

    workers: dict[tuple[Any, str], Worker] = {}
    for reference in references:
        folder, module, name = _split(reference, "worker", "worker")
        if str(folder) not in sys.path:
            sys.path.insert(0, str(folder))
        if os.environ.get("DJANGO_SETTINGS_MODULE") and not workers:
            import_module("django").setup()
        try:
            loaded = import_module(module)
        except ModuleNotFoundError as error:
            if not f"{module}.".startswith(f"{error.name}."):
                raise
            raise EventsError(
                f"There is no module {module} in this folder, or among those installed."
            ) from None
        if ".py:" in reference and not _is_from(loaded, folder / f"{module}.py"):
            raise EventsError(
                f"Another module is already called {module}, so {reference} cannot be loaded: "
                "rename the file, or write package.module:worker."
            )
        if not isinstance(worker := getattr(loaded, name, None), Worker):
            raise EventsError(f"{module} has no Worker that is called {name}.")
        try:
            queue = worker.topology().queue
        except TypeError as error:
            raise EventsError(str(error)) from None
        if workers.setdefault((worker.dsn, queue), worker) is not worker:
            raise EventsError(f"Two workers have the queue {queue}: give each a name of its own.")
    return list(workers.values())


def _is_from(module: ModuleType, file: Path) -> bool:
    return Path(getattr(module, "__file__", None) or "").resolve() == file.resolve()


def _split(reference: str, kind: str, example: str) -> tuple[Path, str, str]:
    """The folder to import from, the module and the name. A file may import its neighbours."""
    if not (match := _CLASS.fullmatch(reference.strip())):
        raise SchemaError(
            f"{reference!r} names no {kind}: write FILE.py:{example} or package.module:{example}."
        )
    place, name = match.groups()
    if not place.endswith(".py"):
        return Path.cwd(), place, name
    if not Path(place).is_file():
        raise SchemaError(f"There is no file {place}.")
    return Path(place).parent.resolve(), Path(place).stem, name


def _forget(modules: set[str], folder: Path) -> None:
    """Unload a folder's modules, or new/messages.py would be taken for an earlier old/messages.py."""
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
