"""What a sender can add to a message: headers of its own, and a delay."""

import re
import time
from collections.abc import Mapping
from typing import TYPE_CHECKING

from strata_events.envelope import DUE_HEADER, ID_HEADERS, TRANSIT_HEADERS, Envelope
from strata_events.errors import EncodingError

if TYPE_CHECKING:
    from strata_events.message import Message

LONGEST_DELAY = 30 * 24 * 3600

_RESERVED = ("type", *ID_HEADERS, "CC", "BCC", "Body-Sign", "Sign-Algo", "Sign-Headers", "Sign-Trust")
_MOST_HEADER_CHARACTERS = 16 * 1024


def prepare(
    message: "Message | Envelope", headers: Mapping[str, str] | None = None, delay: float = 0
) -> Envelope:
    """Raises `EncodingError` if the message cannot be sent in that way."""
    if not isinstance(message, Envelope):
        from strata_events.serializer import encode  # A program that only passes envelopes needs no pydantic.

        message = encode(message)
    added: dict[str, object] = {**_checked(headers)} if headers else {}
    if not isinstance(delay, int | float) or not delay <= LONGEST_DELAY:
        raise EncodingError(f"A delay is a number of seconds, up to 30 days, and not {delay!r}.")
    if delay > 0:
        # As a moment, it is not made longer by the time that the message spends in an outbox.
        added[DUE_HEADER] = int((time.time() + delay) * 1000)
    return message._replace(headers={**message.headers, **added}) if added else message


def _checked(headers: Mapping[str, str]) -> Mapping[str, str]:
    for name, value in headers.items():
        if not (isinstance(name, str) and re.fullmatch("[!-~]{1,128}", name)):
            raise EncodingError(f"The name of a header is up to 128 ASCII characters, and not {name!r}.")
        if name in _RESERVED or name.startswith(TRANSIT_HEADERS):
            raise EncodingError(f"The header {name} belongs to the library or the broker: use another name.")
        if not isinstance(value, str):
            raise EncodingError(f"The header {name} must be text, and not {type(value).__name__}.")
    if sum(len(name) + len(value) for name, value in headers.items()) > _MOST_HEADER_CHARACTERS:
        raise EncodingError(
            f"A message's own headers may have {_MOST_HEADER_CHARACTERS:,} characters in all."
        )
    return headers
