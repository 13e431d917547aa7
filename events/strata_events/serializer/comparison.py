"""Finds the field that a message would lose, or that would change, on its way."""

from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from datetime import datetime
from typing import Any

from pydantic import BaseModel, Secret, SecretBytes, SecretStr


def first_change(sent: Any, arrived: Any, path: str = "") -> str | None:
    """What differs, as a sentence that quotes no value. Private attributes are no part of a message."""
    if isinstance(sent, SecretStr | SecretBytes | Secret) and sent != arrived:
        return f"{path} would arrive as asterisks: declare it as a `str` with `Field(repr=False)`."
    parts, arrived_parts = _parts(sent), _parts(arrived)
    if type(sent) is type(arrived) and parts and parts.keys() == arrived_parts.keys():
        paths = {key: f"{path}.{key}".removeprefix(".") for key in parts}
        return next(
            filter(None, (first_change(parts[key], arrived_parts[key], paths[key]) for key in parts)), None
        )
    # In the hour that a zone repeats, Python holds a time unequal to the same instant in any other zone.
    if sent == arrived or (isinstance(sent, datetime) and sent.isoformat() == _isoformat(arrived)):
        return None
    if type(sent) is not type(arrived):
        return (
            f"{path} is of the type {type(sent).__name__}, but would arrive as {type(arrived).__name__}: "
            "declare the field with the type that it holds, or with a union of each such type."
        )
    return (
        f"{path or 'It'} would arrive with another value: look for a validator that changes it each time, "
        "for a serializer or `exclude`, or for keys of a type that the field does not declare."
    )


def misnamed(value: Any, document: Any, path: str = "") -> Iterator[tuple[str, str]]:
    """Each field that the document lacks but has in another spelling, as its path and that spelling."""
    if isinstance(value, BaseModel) and isinstance(document, dict):
        names = {field.serialization_alias or name: name for name, field in type(value).model_fields.items()}
        strangers = {loosely(key): key for key in document.keys() - names.keys()}
        for key, name in names.items():
            if name not in value.model_fields_set and loosely(key) in strangers:
                yield path + name, strangers[loosely(key)]
            elif isinstance(document.get(key), dict | list):
                yield from misnamed(getattr(value, name), document[key], f"{path}{name}.")
    elif isinstance(value, dict | list | tuple) and isinstance(document, dict | list):
        for (key, item), part in zip(_parts(value).items(), _parts(document).values(), strict=False):
            yield from misnamed(item, part, f"{path}{key}.")


def loosely(name: str) -> str:
    """What `customerID`, `customerId` and `customer_id` have in common."""
    return name.replace("_", "").replace("-", "").casefold()


def _parts(value: Any) -> dict[Any, Any]:
    if isinstance(value, BaseModel):
        return {name: getattr(value, name, None) for name in type(value).model_fields} | (
            value.model_extra or {}
        )
    if is_dataclass(value):
        return {field.name: getattr(value, field.name, None) for field in fields(value)}
    if isinstance(value, list | tuple):
        return dict(enumerate(value))
    return value if isinstance(value, dict) else {}


def _isoformat(value: object) -> str | None:
    return value.isoformat() if isinstance(value, datetime) else None
