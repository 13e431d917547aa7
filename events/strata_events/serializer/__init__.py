"""From a message to its envelope, and back."""

import re
from collections.abc import Mapping

from strata_events.envelope import DAMAGE_HEADER, ID_HEADERS, Envelope
from strata_events.errors import DecodingError, EncodingError
from strata_events.ids import uuid7
from strata_events.message import M, Message, Received, being_handled, type_name_of
from strata_events.serializer.body import decode_body
from strata_events.serializer.faults import BEFORE_8_2, type_error
from strata_events.signing import Signer

MAX_ID_LENGTH = 255


def encode(
    message: Message, *, causation_id: str | None = None, correlation_id: str | None = None
) -> Envelope:
    """Give a message its id and its bytes, which then stay the same however often it is sent.

    Inside a handler, the message joins the flow of the one being handled and names it as its cause.
    Raises `EncodingError` if a receiver would have to refuse it, for example because it is too large.
    """
    model, message_id = type(message), uuid7()
    if cause := being_handled.get():
        causation_id = causation_id or cause.message_id
        correlation_id = correlation_id or cause.correlation_id or cause.message_id
    headers = {
        "type": type_name_of(model),
        "message_id": message_id,
        "correlation_id": correlation_id or message.correlation_key() or message_id,
    }
    if causation_id:
        headers["causation_id"] = causation_id
    # A null may be left out only where the receiver's default would put it back.
    absent = {
        name
        for name, field in model.model_fields.items()
        if field.default is None and getattr(message, name) is None
    }
    try:
        envelope = Envelope(message.model_dump_json(by_alias=True, exclude=absent).encode(), headers)
        received = decode(envelope, model)
    except (DecodingError, ValueError) as error:
        problem = error.problem if isinstance(error, DecodingError) else error
        raise EncodingError(f"This {model.__name__} cannot be sent. {problem}") from None
    if b'"**********"' in envelope.body and received.message != message:
        raise EncodingError(
            f"This {model.__name__} cannot be sent, because pydantic writes a secret as asterisks: "
            "declare that field as a `str` with `Field(repr=False)`."
        )
    return envelope


def decode(envelope: Envelope, *models: type[M], signer: Signer | None = None) -> Received[M]:
    """Read an envelope as whichever of these message classes its type names. Raises `DecodingError`."""
    return decode_by_type(envelope, {model.type_name: model for model in models}, signer)


def decode_by_type(envelope: Envelope, models: Mapping[str, type[M]], signer: Signer | None) -> Received[M]:
    if DAMAGE_HEADER in envelope.headers:
        raise DecodingError(
            "damaged",
            "The AMQP headers or properties cannot be decoded",
            "in the sender's AmqpStamp, give timestamps in seconds, and names and ids in UTF-8",
        )
    if signer:
        envelope = signer.verify(envelope)
    named = envelope.headers.get("type")
    if not isinstance(named, str) or named not in models:
        raise type_error(envelope, models.keys())
    ids = envelope.message_id, envelope.id_in("correlation_id"), envelope.id_in("causation_id")
    if ids[0] is None:
        raise DecodingError(
            "no-message-id",
            "The message has no message_id header, so a repeat could not be told from a new message",
            f"set `identity_stamps: true` under `framework.messenger` {BEFORE_8_2}",
        )
    for name, value in zip(ID_HEADERS, ids, strict=True):
        if value and not _is_storable(value):
            raise DecodingError(
                "bad-id",
                f"The {name} is not text of at most {MAX_ID_LENGTH} characters with no NUL",
                "let `identity_stamps` make the ids, or send a UUID",
            )
    return Received(decode_body(envelope.body, models[named]), envelope.body, ids[0], ids[1], ids[2])


def _is_storable(value: str) -> bool:
    return len(value) <= MAX_ID_LENGTH and (value.isprintable() or not re.search("[\0\ud800-\udfff]", value))
