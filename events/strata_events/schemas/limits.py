"""Whether every value within one schema's limits, such as a minimum or a length, is within another's."""

import math
from fractions import Fraction
from typing import Any

from strata_events.schemas.choices import Schema

_LEAST_SIZES = "minLength", "minItems", "minProperties"
_MOST_SIZES = "maxLength", "maxItems", "maxProperties", "maxDigits", "maxPlaces", "maxWholeDigits"
_MOST_LISTED = 1000

_Bound = tuple[float, bool]
"""A number, and whether that number itself is excluded."""


def satisfies(schema: Schema, rule: str, wanted: Any) -> bool:
    """Whether every value of a schema satisfies a rule. An unknown rule must be in the schema as it is."""
    match rule:
        case "minimum" | "exclusiveMinimum":
            return _lower_bound(schema) >= (wanted, rule != "minimum")
        case "maximum" | "exclusiveMaximum":
            return _lower_bound(_negated(schema)) >= (-wanted, rule != "maximum")
        case "multipleOf":
            return bool((step := _step(schema)) and step % Fraction(str(wanted)) == 0)
        case "uniqueItems":
            return bool(not wanted or schema.get(rule) or schema.get("maxItems", math.inf) <= 1)
    if rule in _LEAST_SIZES:
        return bool(schema.get(rule, 0) >= wanted)
    if rule in _MOST_SIZES:
        return bool(schema.get(rule, math.inf) <= wanted)
    return rule in schema and schema[rule] == wanted


def listed_values(schema: Schema) -> list[Any] | None:
    """Every value of a schema, if it has few enough to try each one."""
    match schema.get("type"):
        case _ if "enum" in schema:
            return list(schema["enum"])
        case "boolean":
            return [False, True]
        case "integer":
            (least, _), (negated_most, _) = _lower_bound(schema), _lower_bound(_negated(schema))
            if -negated_most - least < _MOST_LISTED:
                return list(range(int(least), int(-negated_most) + 1, _step(schema).numerator))
    return None


def _lower_bound(schema: Schema) -> _Bound:
    """The tightest lower bound of a number. If its values come in steps, that is the least of them."""
    bound, is_excluded = max(
        (schema.get("minimum", -math.inf), False), (schema.get("exclusiveMinimum", -math.inf), True)
    )
    if bound == -math.inf or not (step := _step(schema)):
        return bound, is_excluded
    steps = Fraction(str(bound)) / step
    least = step * (math.floor(steps) + 1 if is_excluded else math.ceil(steps))
    return (least.numerator if least.denominator == 1 else float(least)), False


def _negated(schema: Schema) -> Schema:
    """A number's schema mirrored about zero, so that its upper bounds become lower ones."""
    most, above = schema.get("maximum", math.inf), schema.get("exclusiveMaximum", math.inf)
    return schema | {"minimum": -most, "exclusiveMinimum": -above}


def _step(schema: Schema) -> Fraction:
    """What every value of a number's schema is a multiple of, or zero if there is no such number."""
    # Through text, 0.1 is a tenth and not the float nearest to it.
    step = Fraction(str(schema.get("multipleOf", 0)))
    return Fraction(step.numerator or 1) if schema.get("type") == "integer" else step
