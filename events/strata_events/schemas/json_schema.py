"""The JSON Schema of a message class."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from strata_events.message import Message, type_name_of

_FIRST_KEYWORDS = ("$schema", "$id", "title", "description", "examples")


def json_schema(model: type[Message]) -> dict[str, Any]:
    """The JSON Schema (draft 2020-12) of the bodies that a receiver of this message accepts."""
    title = type_name_of(model)
    schema = model.model_json_schema(schema_generator=_Readable)
    schema |= {"$schema": _Readable.schema_dialect, "title": title}
    return {keyword: schema[keyword] for keyword in _FIRST_KEYWORDS if keyword in schema} | schema


class _Readable(GenerateJsonSchema):
    """Writes the schema as a person would, which also makes validators' messages shorter."""

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        # Only a sender is kept from unknown fields. A receiver ignores them.
        described = super().model_schema(schema)
        described.pop("additionalProperties", None)
        return described

    def dict_schema(self, schema: core_schema.DictSchema) -> JsonSchemaValue:
        # PHP writes a map as a list if it is empty or its keys are 0, 1, 2 and so on.
        described = super().dict_schema(schema)
        return described | {"type": ["object", "array"], "items": described.get("additionalProperties", True)}

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        inner = self.generate_inner(schema["schema"])
        if not isinstance(inner.get("type"), str) or "const" in inner:
            return super().nullable_schema(schema)
        choices = {"enum": [*inner["enum"], None]} if "enum" in inner else {}
        return inner | choices | {"type": [inner["type"], "null"]}

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        if schema.get("default") is None:
            return self.generate_inner(schema["schema"])
        return super().default_schema(schema)

    def field_title_should_be_set(self, schema: object) -> bool:
        return False
