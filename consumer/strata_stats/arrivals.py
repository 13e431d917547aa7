"""What a message turns out to be, before the store is asked, and what then becomes of it."""

from datetime import datetime
from enum import StrEnum
from typing import NamedTuple, TypeAlias

from strata_events.envelope import PROBE_TYPE, Envelope
from strata_events.errors import DecodingError
from strata_events.serializer import Message, decode
from strata_events.signing import Signer
from strata_stats.verification import Finding, verify


class Accepted(NamedTuple):
    envelope: Envelope
    received_at: datetime
    message: Message
    finding: Finding


class Rejected(NamedTuple):
    envelope: Envelope
    received_at: datetime
    reason: str


Arrival: TypeAlias = Accepted | Rejected


class Fate(StrEnum):
    STORED = "stored"
    DUPLICATE = "duplicate"
    DEAD = "dead"
    ERASED = "erased"


Receipt: TypeAlias = tuple[Fate, Arrival]


def examine(envelope: Envelope, received_at: datetime, signer: Signer | None) -> Arrival | None:
    """Every check that needs no database. The queue, `import` and `retry` all come this way.

    `None` is a routing probe, which leaves no trace.
    """
    if envelope.headers.get("type") == PROBE_TYPE:
        return None
    try:
        message = decode(envelope, signer)
    except DecodingError as error:
        return Rejected(envelope, received_at, str(error))
    return Accepted(envelope, received_at, message, verify(message.event, received_at.date()))
