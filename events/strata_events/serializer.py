"""Between an event and its envelope. It knows no broker, and a decoding error is never retried."""

import re
import reprlib
from typing import NamedTuple

from pydantic import ValidationError
from pydantic_core import from_json

from strata_events.contract import SessionCompleted
from strata_events.envelope import DAMAGE_HEADER, EVENT_TYPE, ID_HEADERS, Envelope
from strata_events.errors import DecodingError
from strata_events.ids import uuid7
from strata_events.signing import Signer

MAX_BODY_BYTES = 64 * 1024
MAX_ID_LENGTH = 255

_USE_INTEROP = "set `serializer: messenger.transport.interop_serializer` on the sending transport"
_NAME_THE_TYPE = f"put #[AsMessage(serializedTypeName: '{EVENT_TYPE}')] on the message class"
_BEFORE_8_2 = "(before Symfony 8.2, see examples/symfony/config/messenger-before-8.2.yaml)"


class Message(NamedTuple):
    """An event that passed every check, with its ids and the exact bytes that it came as."""

    event: SessionCompleted
    body: bytes
    message_id: str
    correlation_id: str | None
    causation_id: str | None


def encode(event: SessionCompleted, *, causation_id: str | None = None) -> Envelope:
    """Give the event its message id and its bytes, which are then fixed for every retry."""
    message_id = uuid7()
    headers = {"type": EVENT_TYPE, "message_id": message_id, "correlation_id": event.session_id or message_id}
    if causation_id:
        headers["causation_id"] = causation_id
    return Envelope(event.model_dump_json(by_alias=True, exclude_none=True).encode(), headers)


def decode(envelope: Envelope, signer: Signer | None = None) -> Message:
    """Raises `DecodingError`, with the cause and the sender's setting that cures it."""
    if DAMAGE_HEADER in envelope.headers:
        raise DecodingError(
            "The AMQP headers or properties cannot be decoded: in the sender's AmqpStamp, "
            "give timestamps in seconds, and names and ids in UTF-8."
        )
    if signer:
        envelope = signer.verify(envelope)
    if envelope.headers.get("type") != EVENT_TYPE:
        raise DecodingError(_explain_type(envelope))
    ids = envelope.message_id, envelope.id_in("correlation_id"), envelope.id_in("causation_id")
    if ids[0] is None:
        raise DecodingError(
            "The message has no message_id header, so a repeat could not be told from a new session: "
            f"set `identity_stamps: true` under `framework.messenger` {_BEFORE_8_2}."
        )
    for name, value in zip(ID_HEADERS, ids, strict=True):
        if value and not _is_storable(value):
            raise DecodingError(
                f"The {name} is not text of at most {MAX_ID_LENGTH} characters with no NUL: "
                "let `identity_stamps` make the ids, or send a UUID."
            )
    return Message(read_event(envelope.body), envelope.body, ids[0], ids[1], ids[2])


def read_event(body: bytes) -> SessionCompleted:
    """Raises `DecodingError`."""
    try:
        return SessionCompleted.model_validate(read_json(body), by_name=False)
    except ValidationError as error:
        raise DecodingError(_explain_fields(error)) from None


def read_json(body: bytes) -> object:
    """The one parser of bodies, so that `validate` and the consumer agree. Raises `DecodingError`."""
    if len(body) > MAX_BODY_BYTES:
        raise DecodingError(
            f"The body is larger than the limit of {MAX_BODY_BYTES // 1024} KiB: "
            "leave large properties out of the message class, or mark them #[Ignore]."
        )
    try:
        return from_json(body, allow_inf_nan=False)
    except ValueError as error:
        raise DecodingError(_explain_json(body, str(error))) from None


def _is_storable(value: str) -> bool:
    return len(value) <= MAX_ID_LENGTH and (value.isprintable() or not re.search("[\0\ud800-\udfff]", value))


def _explain_type(envelope: Envelope) -> str:
    named = envelope.headers.get("type")
    # Symfony falls back on base64 when the serialized text is not UTF-8.
    if envelope.body.startswith((b"O:", b"Tzo")):
        return f"The body is PHP-serialized text, Symfony's default: {_USE_INTEROP} {_BEFORE_8_2}."
    if not isinstance(named, str):
        return f"The message has no type header: {_USE_INTEROP}, or send the header type: {EVENT_TYPE}."
    shown = repr(named[:120]).replace("\\\\", "\\")
    if "\\" in named or re.fullmatch("[A-Z][A-Za-z0-9]*", named):
        return f"The type {shown} is a PHP class name: {_NAME_THE_TYPE} {_BEFORE_8_2}."
    if named.startswith(EVENT_TYPE.removesuffix("1")):
        return (
            f"The type {shown} is a version that this consumer does not know: upgrade the consumer "
            f"and retry, or set `serializedTypeName` to {EVENT_TYPE}."
        )
    return f"The type {shown} is unknown: {_NAME_THE_TYPE}, or route other messages to another exchange."


def _explain_json(body: bytes, fault: str) -> str:
    if body.decode(errors="replace").encode() != body:
        return "The body is not UTF-8: send uncompressed JSON, and convert text with mb_convert_encoding()."
    if "recursion limit" in fault:
        return "The body is nested more than 200 levels deep: mark deep properties #[Ignore]."
    return f"The body is not JSON ({fault}): {_USE_INTEROP}, with `format: json`."


def _explain_fields(error: ValidationError) -> str:
    faults = []
    for fault in error.errors()[:3]:
        field = ".".join(map(str, fault["loc"])) or "the body"
        if fault["type"] == "missing":
            faults.append(f"{field} is missing")
        elif fault["type"] == "model_type":
            faults.append("the body should be one JSON object")
        else:
            should = re.sub("^(Input|String|List|Value error,) ", "", fault["msg"])
            # Reasons appear on dashboards, where a player's id and a daily's solution must not.
            shown = "wrong" if field.startswith(("playerId", "moves")) else reprlib.repr(fault["input"])
            faults.append(f"{field} is {shown} ({should})")
    is_misnamed = any(fault["type"] == "missing" for fault in error.errors())
    cure = "camelCase names, with no `name_converter`" if is_misnamed else "the schema's types and values"
    return f"The body does not fit the schema: {'; '.join(faults)}. Give the message's properties {cure}."
