"""Generates the published JSON Schema from the contract: `python -m strata_events.schema`."""

import json
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from strata_events.contract import SessionCompleted
from strata_events.envelope import EVENT_TYPE

_EXAMPLE = {
    "gameId": "strata-relay",
    "seed": 42,
    "stage": 3,
    "outcome": "won",
    "turns": 6,
    "durationMs": 81234,
}


class _Readable(GenerateJsonSchema):
    """Writes the schema as a person would, which also makes validators' messages shorter."""

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        inner = self.generate_inner(schema["schema"])
        choices = {"enum": [*inner["enum"], None]} if "enum" in inner else {}
        return inner | choices | {"type": [inner["type"], "null"]}

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def generate() -> dict[str, Any]:
    return {
        "$schema": _Readable.schema_dialect,
        "$id": f"urn:strata-relay:{EVENT_TYPE}",
        "title": EVENT_TYPE,
        "description": SessionCompleted.__doc__,
        "examples": [_EXAMPLE],
    } | {
        keyword: value
        for keyword, value in SessionCompleted.model_json_schema(schema_generator=_Readable).items()
        if keyword != "title"
    }


if __name__ == "__main__":
    print(json.dumps(generate(), indent=2))
