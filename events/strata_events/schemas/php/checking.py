"""Compares a message with a PHP class that exists already. PHP itself reads the class, by reflection."""

import json
import subprocess
from collections.abc import Iterator, Sequence
from importlib.resources import files
from typing import Any

from strata_events.errors import SchemaError
from strata_events.message import Message
from strata_events.schemas.choices import Schema, choices, values_of
from strata_events.schemas.json_schema import json_schema
from strata_events.schemas.php.types import SCALARS, built, is_time
from strata_events.serializer.comparison import loosely

_Type = dict[str, Any]

_PATIENCE = 60


def differences(model: type[Message], file: str, php: Sequence[str] = ("php",)) -> list[str]:
    """Each way in which the class in a file differs from a message. Raises `SchemaError`."""
    described, root = _describe(file, model.php_class, php), json_schema(model)
    [message] = choices(root, root)
    found = list(_Comparison(root, described["classes"]).of_class(message, described["name"], ""))
    if model.php_class not in ("", described["name"]):
        found.insert(0, f"The class is {described['name']} in PHP, but php_class is {model.php_class}.")
    return found


def _describe(file: str, name: str, php: Sequence[str]) -> Any:
    # The script goes through standard input, so that PHP can be in a container.
    script = (files(__package__) / "describe.php").read_bytes()
    try:
        done = subprocess.run([*php, "--", file, name], input=script, capture_output=True, timeout=_PATIENCE)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise SchemaError(
            f"PHP could not be run ({error}). Install it, or give its command with --php."
        ) from None
    try:
        return json.loads(done.stdout)
    except ValueError:
        said = (done.stderr or done.stdout).decode(errors="replace").strip().partition("\n")[0]
        raise SchemaError(f"PHP could not read {file}: {said or 'it printed nothing'}") from None


class _Comparison:
    def __init__(self, root: Schema, classes: dict[str, Any]) -> None:
        self._root, self._classes = root, classes
        self._within: list[tuple[int, str]] = []

    def of_class(self, schema: Schema, name: str, path: str) -> Iterator[str]:
        if (pair := (id(schema["properties"]), name)) in self._within:
            return
        self._within.append(pair)
        fields, properties = (
            schema["properties"],
            {each["name"]: each for each in self._classes[name]["properties"]},
        )
        strangers = {loosely(key): key for key in properties if key not in fields}
        for key, field in fields.items():
            spelling = key if key in properties else strangers.pop(loosely(key), None)
            if spelling is None:
                yield f"{path}{key}: is in Python, but {name} has no such property."
                continue
            if spelling != key:
                yield f"{path}{key}: is {spelling} in PHP. Declare it with Field(alias={spelling!r})."
            if not properties[spelling]["isSent"]:
                yield (
                    f"{path}{key}: is never sent by PHP, since it is not public and Symfony finds no getter "
                    "for it. Make it public, or give it a getter, such as getTags() for $tags."
                )
            if not properties[spelling]["isReceived"]:
                yield f"{path}{key}: is never received by PHP, since no parameter or setter sets it."
            yield from self._of_field(field, properties[spelling]["types"], path + key)
        for key in strangers.values():
            yield f"{path}{key}: is in {name}, but Python has no such field."
        self._within.pop()

    def _of_field(self, field: Schema | bool, types: list[_Type], path: str) -> Iterator[str]:
        ours = choices(field, self._root)
        if any(each["name"] == "mixed" for each in types):
            return
        takes_null = any(each.get("type", "null") == "null" for each in ours)
        if takes_null != any(each["name"] == "null" for each in types):
            yield f"{path}: may be null only in {'Python' if takes_null else 'PHP'}."
        ours = [each for each in ours if each.get("type") != "null"]
        types = [each for each in types if each["name"] != "null"]
        if unknown := [each["class"] for each in types if each["name"] == "unknown"]:
            yield f"{path}: cannot be checked. {unknown[0]} is missing, an interface or JsonSerializable."
            return
        pairs = [(choice, each) for choice in ours for each in types if self._is_alike(choice, each)]
        if any(
            all(part is not pair[side] for pair in pairs) for side in (0, 1) for part in (ours, types)[side]
        ):
            in_python, in_php = "|".join(map(_python_name, ours)), "|".join(map(_php_name, types))
            yield f"{path}: is {in_python} in Python, but {in_php} in PHP."
            return
        # In a union, each of Python's choices is held against the one of PHP's that it resembles most.
        for choice in ours:
            yield from min(
                (list(self._inside(choice, each, path)) for one, each in pairs if one is choice), key=len
            )

    def _is_alike(self, choice: Schema, php: _Type) -> bool:
        kind = choice.get("type")
        match php["name"]:
            case "class" if "cases" in (found := self._classes[php["class"]]):
                return all(
                    type(case) is {"string": str, "integer": int}.get(kind or "") for case in found["cases"]
                )
            case "class":
                return "properties" in choice
            case "time":
                return is_time(choice) or (choice.keys() == {"type"} and kind == "string")
            case "array":
                return kind in ("array", "object")
            case "list":
                return kind == "array"
        return bool(SCALARS.get(kind or "") == php["name"])

    def _inside(self, choice: Schema, php: _Type, path: str) -> Iterator[str]:
        if php["name"] == "class" and (cases := self._classes[php["class"]].get("cases")) is not None:
            if "enum" not in choice:
                yield f"{path}: may be any {_python_name(choice)} in Python, but is an enum in PHP."
                return
            for side, own, other in (("Python", choice["enum"], cases), ("PHP", cases, choice["enum"])):
                if only := [json.dumps(value) for value in own if value not in other]:
                    yield f"{path}: may be {' or '.join(only)} only in {side}."
        elif php["name"] == "class":
            yield from self.of_class(choice, php["class"], f"{path}.")
        elif php["name"] in ("array", "list") and not {"properties", "prefixItems"} & choice.keys():
            if "items" in php:
                yield from self._of_field(values_of(choice), php["items"], f"{path}[]")
            elif built(choice, self._root):
                yield f"{path}: has no @param or @var for its items, so PHP would get no objects in it."


def _python_name(choice: Schema) -> str:
    names = {
        "string": "str",
        "integer": "int",
        "number": "float",
        "boolean": "bool",
        "array": "list",
        "object": "dict",
    }
    formats = {"date-time": "datetime", "date": "date", "decimal": "Decimal", "uuid": "UUID"}
    return str(
        choice.get("$name")
        or formats.get(choice.get("format", ""))
        or names.get(choice.get("type", ""), "Any")
    )


def _php_name(php: _Type) -> str:
    return str(php.get("class", "DateTimeInterface" if php["name"] == "time" else php["name"]))
