"""A message as it travels, in the form of Symfony Messenger's interop serializer."""

from collections.abc import Mapping
from typing import NamedTuple

EVENT_TYPE = "game.session.completed.v1"

PROBE_TYPE = "game.routing.probe.v1"
"""Sent only to learn whether a queue is bound. Consumers discard it."""

ID_HEADERS = ("message_id", "correlation_id", "causation_id")

DAMAGE_HEADER = "x-strata-undecodable-properties"
"""Stands in for headers that could not be decoded, and holds the AMQP properties as they came, in hex."""


class Envelope(NamedTuple):
    body: bytes
    headers: Mapping[str, object]
    property_id: str | None = None
    """The AMQP `message_id` property, which stands in for a missing header."""

    def id_in(self, header: str) -> str | None:
        """An id as Symfony reads one: any text but the empty one, or an integer's digits."""
        value = self.headers.get(header)
        return str(value) if value != "" and type(value) in (str, int) else None

    @property
    def message_id(self) -> str | None:
        return self.id_in("message_id") or self.property_id or None
