"""The PHP class of a message, for Symfony's serializer. It is written from the JSON Schema."""

import json
import re
from typing import Any, NamedTuple

from strata_events.errors import SchemaError
from strata_events.message import Message
from strata_events.schemas.json_schema import json_schema

_NAME = r"[^\W\d]\w*"
_TYPES = {
    "string": "string",
    "integer": "int",
    "number": "float",
    "boolean": "bool",
    "array": "array",
    "object": "array",
    "null": "null",
}
_FORMATS = {"date-time": "time as DATE_RFC3339", "date": "date as Y-m-d"}


class _Property(NamedTuple):
    declaration: str
    description: str
    shape: str
    is_optional: bool


def php_class(model: type[Message], namespace: str = "App\\Message", *, with_attribute: bool = False) -> str:
    """The source of a PHP 8.1 class. Nested messages and maps become arrays, and times stay text.

    Raises `SchemaError` if a name cannot be written in PHP.
    """
    schema, namespace = json_schema(model), namespace.strip("\\")
    definitions = schema.get("$defs", {})
    fields = _resolved(schema, definitions)
    for name in (*namespace.split("\\"), model.__name__, *fields["properties"]):
        if not re.fullmatch(_NAME, name):
            raise SchemaError(f"{name!r} cannot be a name in PHP.")
    properties = [
        _property(name, field, name not in fields.get("required", ()), definitions)
        for name, field in fields["properties"].items()
    ]
    # PHP wants parameters that have a default to come last.
    properties.sort(key=lambda each: each.is_optional)

    lines = ["<?php", "", f"namespace {namespace};", ""]
    if with_attribute:
        lines += ["use Symfony\\Component\\Messenger\\Attribute\\AsMessage;", ""]
    about = [_comment(fields["description"]), ""] if "description" in fields else []
    about.append(f"The message {model.type_name}, as `strata-events php` writes it.")
    lines += ["/**", *(f" * {line}".rstrip() for line in about), " */"]
    if with_attribute:
        lines.append(f"#[AsMessage(serializedTypeName: '{model.type_name}')]")
    lines += [f"final class {model.__name__}", "{", "    public function __construct("]
    for each in properties:
        if each.description:
            lines.append(f"        /** {each.description} */")
        # Symfony's serializer would act on a @var, and differently in each version.
        shape = f" // {each.shape}" if each.shape else ""
        lines.append(f"        public readonly {each.declaration},{shape}")
    return "\n".join([*lines, "    ) {", "    }", "}", ""])


def _property(name: str, field: dict[str, Any], is_optional: bool, definitions: dict[str, Any]) -> _Property:
    types = _types(field, definitions)
    default = field.get("default")
    if is_optional and default is None and "null" not in types:
        # The Python default comes from a function, so only an empty list or map can be written down.
        if types == ["array"]:
            default = []
        else:
            is_optional = False
    declaration = f"{_union(types)} ${name}" + (f" = {_literal(default)}" if is_optional else "")
    shape = _shape(field, definitions)
    # Even in a comment, ?> would end the PHP code.
    shape = "" if set(shape.split("|")) <= set(types) else shape.replace("?>", "? >")
    return _Property(declaration, _comment(field.get("description", "")), shape, is_optional)


def _types(field: dict[str, Any], definitions: dict[str, Any]) -> list[str]:
    field = _resolved(field, definitions)
    if choices := _choices(field):
        found = [name for choice in choices for name in _types(choice, definitions)]
    else:
        found = [_TYPES[name] for name in _json_types(field)] or ["mixed"]
    return ["mixed", "null"] if "mixed" in found else list(dict.fromkeys(found))


def _shape(field: dict[str, Any], definitions: dict[str, Any], within: tuple[str, ...] = ()) -> str:
    """What PHP's type cannot say, in PHPStan's notation: an array's keys, the choices, or a text's format."""
    if reference := field.get("$ref"):
        if reference in within:
            return "array"
        field, within = _resolved(field, definitions), (*within, reference)

    def inner(part: object) -> str:
        return _shape(part, definitions, within) if isinstance(part, dict) else "mixed"

    if choices := _choices(field):
        return "|".join(dict.fromkeys(map(inner, choices)))
    if "enum" in field or "const" in field:
        return "|".join(json.dumps(value) for value in field.get("enum") or [field["const"]])
    kinds = _json_types(field)
    if "properties" in field:
        required = field.get("required", ())
        keys = [
            f"{key}{'?' * (key not in required)}: {inner(part)}" for key, part in field["properties"].items()
        ]
        shape = f"array{{{', '.join(keys)}}}"
    elif "prefixItems" in field:
        shape = f"array{{{', '.join(map(inner, field['prefixItems']))}}}"
    elif "object" in kinds:
        shape = f"array<string, {inner(field.get('additionalProperties'))}>"
    elif "array" in kinds:
        shape = f"list<{inner(field.get('items'))}>"
    elif "format" in field:
        shape = _FORMATS.get(field["format"], field["format"])
    else:
        return "|".join(_TYPES[kind] for kind in kinds) or "mixed"
    return shape + "|null" * ("null" in kinds)


def _choices(field: dict[str, Any]) -> list[dict[str, Any]]:
    # A choice that is only a description tells of values that receivers ignore.
    return [each for each in field.get("anyOf", field.get("oneOf", [])) if each.keys() != {"description"}]


def _json_types(field: dict[str, Any]) -> list[str]:
    named = field.get("type", [])
    return [named] if isinstance(named, str) else named


def _resolved(field: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    return definitions[field["$ref"].rpartition("/")[2]] if "$ref" in field else field


def _union(types: list[str]) -> str:
    others = [name for name in types if name != "null"]
    if others in ([], ["mixed"]):
        return "mixed"
    return f"?{others[0]}" if len(others) == 1 and "null" in types else "|".join(types)


def _literal(value: object) -> str:
    match value:
        case None:
            return "null"
        case bool():
            return str(value).lower()
        case str():
            return "'{}'".format(re.sub(r"(['\\])", r"\\\1", value))
        case list():
            return f"[{', '.join(map(_literal, value))}]"
        case dict():
            return f"[{', '.join(f'{_literal(key)} => {_literal(item)}' for key, item in value.items())}]"
    return repr(value)


def _comment(text: str) -> str:
    """One line that neither ends its comment nor reads as an annotation."""
    return " ".join(text.split()).replace("*/", "* /").replace("@", "(at)")
