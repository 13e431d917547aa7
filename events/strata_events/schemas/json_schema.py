"""The JSON Schema of a message class."""

import re
from datetime import timedelta
from decimal import Decimal
from enum import Flag, IntFlag
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from strata_events.message import Message, type_name_of
from strata_events.schemas.constraints import with_constraints
from strata_events.serializer.rules import plain_decimal, plain_duration

_FIRST_KEYWORDS = ("$schema", "$id", "title", "description", "examples")
_VERSIONED_NAME = r"[\w-]+(\.[\w-]+)*\.v[1-9][0-9]*"
_DECIMAL = r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$"

# pydantic leaves these out, which would make `dict[int, str]` look the same as `dict[str, str]`.
_KEY_PATTERNS = {"int": "^-?[0-9]+$", "float": _DECIMAL, "bool": "^(true|false)$"}


def json_schema(model: type[Message]) -> dict[str, Any]:
    """The JSON Schema (draft 2020-12) of the bodies that a receiver of this message accepts."""
    type_name_of(model)
    schema = model.model_json_schema(schema_generator=_Readable)
    schema |= {"$schema": _Readable.schema_dialect, "title": model.type_name or model.__name__}
    return {keyword: schema[keyword] for keyword in _FIRST_KEYWORDS if keyword in schema} | schema


def type_name_in(schema: dict[str, Any]) -> str | None:
    """The `type` of the message that a JSON Schema describes, if the message has one."""
    title = schema.get("title", "")
    return schema.get("x-type") or (title if re.fullmatch(_VERSIONED_NAME, title) else None)


class _Readable(GenerateJsonSchema):
    """Describes what a receiver accepts, in the short forms that a person would write."""

    def generate_inner(self, schema: Any) -> JsonSchemaValue:
        return with_constraints(super().generate_inner(schema), schema)

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        described = _as_received(super().model_schema(schema))
        if issubclass(model := schema["cls"], Message):
            described["title"] = model.type_name or described["title"]
            # A title with no version could be mistaken for the name of a class.
            if model.type_name and not type_name_in(described):
                described["x-type"] = model.type_name
            if model.php_class:
                described["x-php-class"] = model.php_class
        return described

    def dataclass_schema(self, schema: core_schema.DataclassSchema) -> JsonSchemaValue:
        return _as_received(super().dataclass_schema(schema))

    def typed_dict_schema(self, schema: core_schema.TypedDictSchema) -> JsonSchemaValue:
        # Without a title, a TypedDict stays an array in PHP, where its keys can be absent as in Python.
        described = _as_received(super().typed_dict_schema(schema))
        described.pop("title", None)
        return described

    def enum_schema(self, schema: core_schema.EnumSchema) -> JsonSchemaValue:
        # Flags can be combined, so their members are not all of their values. An IntFlag takes any integer.
        if issubclass(schema["cls"], IntFlag):
            return {"type": "integer"}
        if issubclass(schema["cls"], Flag):
            return {"type": "integer", "minimum": 0, "maximum": (~schema["cls"](0)).value}
        return super().enum_schema(schema) | {"x-enum-varnames": [each.name for each in schema["members"]]}

    def decimal_schema(self, schema: core_schema.DecimalSchema) -> JsonSchemaValue:
        return {"type": "string", "format": "decimal", "pattern": _DECIMAL}

    def complex_schema(self, schema: core_schema.ComplexSchema) -> JsonSchemaValue:
        return {"type": "string", "format": "complex"}

    def datetime_schema(self, schema: core_schema.DatetimeSchema) -> JsonSchemaValue:
        # The format date-time demands an offset.
        if schema.get("tz_constraint") == "naive":
            return {"type": "string", "format": "date-time-local"}
        return super().datetime_schema(schema)

    def dict_schema(self, schema: Any) -> JsonSchemaValue:
        described = super().dict_schema(schema)
        if pattern := _KEY_PATTERNS.get(schema.get("keys_schema", {}).get("type")):
            described["propertyNames"] = {"pattern": pattern}
        # PHP writes a map as a list if it is empty or its keys are 0, 1, 2 and so on.
        return described | {"type": ["object", "array"], "items": described.get("additionalProperties", True)}

    counter_schema = frozendict_schema = ordered_dict_schema = dict_schema

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        inner = self.generate_inner(schema["schema"])
        if not isinstance(inner.get("type"), str) or "const" in inner:
            return super().nullable_schema(schema)
        choices = {"enum": [*inner["enum"], None]} if "enum" in inner else {}
        return inner | choices | {"type": [inner["type"], "null"]}

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        default, factory = schema.get("default"), schema.get("default_factory")
        if factory in (list, tuple, set, frozenset, dict):
            default = {} if factory is dict else []
        elif isinstance(default, Decimal) or (type(default) is int and _is_decimal(schema["schema"])):
            default = plain_decimal(default)
        elif isinstance(default, timedelta):
            default = plain_duration(default)
        if default is None:
            return self.generate_inner(schema["schema"])
        return super().default_schema(core_schema.with_default_schema(schema["schema"], default=default))

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def _is_decimal(schema: Any) -> bool:
    """Whether a core schema is a decimal's, even one that is optional or has validators around it."""
    return schema["type"] == "decimal" or ("schema" in schema and _is_decimal(schema["schema"]))


def _as_received(described: JsonSchemaValue) -> JsonSchemaValue:
    """Widen an object's schema, in place, to all that a receiver accepts."""
    if "properties" in described:
        # Only a sender refuses unknown fields. A receiver ignores them.
        described.pop("additionalProperties", None)
        # PHP writes an object with no properties as an empty list.
        if "required" not in described:
            described |= {"type": ["object", "array"], "maxItems": 0}
    return described
