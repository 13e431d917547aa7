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
        return Accepted(envelope, received_at, message, verify(message.event, received_at.date()))
    except DecodingError as error:
        return Rejected(envelope, received_at, str(error))
    except Exception as error:  # noqa: BLE001 - a fault of ours must not let one message block the queue
        reason = (
            f"Strata Relay failed on this message ({type(error).__name__}): report it, upgrade, and retry."
        )
        return Rejected(envelope, received_at, reason)
