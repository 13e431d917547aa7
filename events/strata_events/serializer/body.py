"""Reading the JSON body of a message."""

from contextlib import suppress
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails, from_json, to_json

from strata_events.envelope import MAX_BODY_BYTES
from strata_events.errors import DecodingError
from strata_events.message import M
from strata_events.serializer.faults import json_error, schema_error

DECODING = object()
"""The pydantic context of a message that is being received, for validators that then allow more."""


def decode_body(body: bytes, model: type[M]) -> M:
    """Read a body alone, with no headers to check. Raises `DecodingError`."""
    # pydantic's own parser has no limit of size and takes NaN, so such bodies go through ours first.
    if len(body) > MAX_BODY_BYTES or b"NaN" in body or b"Infinity" in body:
        read_json(body)
    while True:
        try:
            return model.model_validate_json(body, by_name=False, extra="ignore", context=DECODING)
        except ValidationError as error:
            document, faults = read_json(body), error.errors()
            if not any(sum(mend(document, fault) for fault in faults) for mend in _MENDS):
                raise schema_error(error, model) from None
            body = to_json(document)


def read_json(body: bytes) -> Any:
    """The one parser of bodies, so that `validate` and a worker agree. Raises `DecodingError`."""
    if len(body) > MAX_BODY_BYTES:
        raise DecodingError(
            "too-large",
            f"The body is larger than the limit of {MAX_BODY_BYTES // 1024} KiB",
            "leave large properties out of the message class, or mark them #[Ignore]",
        )
    try:
        return from_json(body, allow_inf_nan=False)
    except ValueError as error:
        raise json_error(body, str(error)) from None


def _mend_whole_number(document: Any, fault: ErrorDetails) -> bool:
    """JSON Schema counts 42.0 as an integer, and PHP's round() returns one. Make it 42, and say so."""
    number = fault["input"]
    # From 2**53, a float may no longer be the number that its sender meant.
    is_whole = type(number) is float and number.is_integer() and abs(number) < 2**53
    return fault["type"] == "int_type" and is_whole and _replace(document, fault, int(number))


def _mend_php_map(document: Any, fault: ErrorDetails) -> bool:
    """PHP writes a map as a list if it is empty or its keys are 0, 1, 2 and so on. Undo that, and say so."""
    is_map = fault["type"] == "dict_type" or (fault["type"] == "model_type" and fault["input"] == [])
    if not (is_map and isinstance(fault["input"], list)):
        return False
    return _replace(document, fault, {str(index): item for index, item in enumerate(fault["input"])})


_MENDS = _mend_whole_number, _mend_php_map


def _replace(document: Any, fault: ErrorDetails, new: object) -> bool:
    """Put a new value in place of the faulty one, if that is there."""
    parent, key, value = None, None, document
    for step in fault["loc"]:
        # Inside a union, the path also names the member that was tried.
        with suppress(LookupError, TypeError):
            parent, key, value = value, step, value[step]
    if parent is None or type(value) is not type(fault["input"]) or value != fault["input"]:
        return False
    parent[key] = new
    return True
