"""Writes those of pydantic's constraints that its own JSON Schemas leave out, or leave untranslated.

JSON Schema has no keywords for the limits of a value that travels as text, such as a decimal or a date. They
go under `x-limits`, where `compat` reads them and other tools ignore them.
"""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from pydantic_core import to_jsonable_python

from strata_events.schemas.choices import Schema

_KEYWORDS = {
    "gt": "exclusiveMinimum",
    "ge": "minimum",
    "lt": "exclusiveMaximum",
    "le": "maximum",
    "multiple_of": "multipleOf",
}
_NAMES = (*_KEYWORDS, "max_digits", "decimal_places", "now_op")
_AS_TEXT = "decimal", "date", "time", "datetime", "timedelta"


def with_constraints(described: Schema, core: Mapping[str, Any]) -> Schema:
    """Complete the JSON Schema that pydantic has made from a core schema."""
    # A constraint that follows a validator is copied under pydantic's own name for it.
    source = core if core["type"] in _AS_TEXT else described
    if not (found := {name: source[name] for name in _NAMES if source.get(name) is not None}):
        return described
    rest = {keyword: value for keyword, value in described.items() if keyword not in found}
    if rest.get("type") in ("integer", "number", ["integer", "null"], ["number", "null"]):
        return rest | _of_a_number(found)
    limits = _of_a_decimal(found) if rest.get("format") == "decimal" else to_jsonable_python(found)
    return rest | {"x-limits": rest.get("x-limits", {}) | limits}


def _of_a_number(found: dict[str, Any]) -> Schema:
    return {keyword: _number(found[name]) for name, keyword in _KEYWORDS.items() if name in found}


def _of_a_decimal(found: dict[str, Any]) -> Schema:
    limits, digits, places = _of_a_number(found), found.get("max_digits"), found.get("decimal_places")
    if digits is not None:
        limits["maxDigits"] = digits
    if places is not None:
        limits["maxPlaces"] = places
    if digits is not None and places is not None:
        limits["maxWholeDigits"] = digits - places
    return limits


def _number(value: object) -> float:
    number = Decimal(str(value))
    return int(number) if number.is_finite() and number == int(number) else float(number)
