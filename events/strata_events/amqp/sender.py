"""Publishing with pipelined confirms. It declares nothing, so a write-only account is enough."""

import time
from collections.abc import Iterator, Sequence
from typing import Any

from amqp import Message
from amqp.exceptions import PreconditionFailed

from strata_events.amqp.dsn import Dsn
from strata_events.amqp.link import Link
from strata_events.envelope import EVENT_TYPE, PROBE_TYPE, Envelope
from strata_events.ids import uuid7

UNROUTED = "No queue is bound to the exchange: run `strata-stats consume` once, or bind a queue of your own."
_NACKED = "The broker refused the event, usually because a queue is full: drain it, or raise its limit."


class Sender(Link):
    """Opening one raises `BrokerError` if the broker cannot be reached or refuses the login."""

    _answers: list[tuple[int, bool, str | None]]
    """Confirms as they came: the tag, whether it covers the earlier ones too, and any refusal."""
    _returned: set[str | None]

    def __init__(self, dsn: Dsn) -> None:
        super().__init__(dsn)
        with self.explaining():
            self._start_confirms()

    def send(self, envelopes: Sequence[Envelope], key: str = EVENT_TYPE) -> Iterator[tuple[int, str | None]]:
        """Each envelope's index, with `None` if it was confirmed and routed, or else why not.

        Raises `BrokerError` if the connection fails. The fate of those not yet answered is unknown.
        """
        with self.explaining():
            unanswered = dict(enumerate(envelopes))
            try:
                yield from self._pipeline(unanswered, key)
            except PreconditionFailed:
                # One message closed the channel, and the broker does not say which.
                for index, envelope in unanswered.items():
                    self._reopen()
                    try:
                        yield from self._pipeline({index: envelope}, key)
                    except PreconditionFailed as error:
                        yield index, f"The broker refused the event ({error.reply_text}): raise that limit."
                self._reopen()

    def probe(self) -> str | None:
        """Why the empty key is not routed, or `None`. Queues bound only to events see nothing."""
        probe = Envelope(b"{}", {"type": PROBE_TYPE, "message_id": uuid7()})
        [(_, refusal)] = self.send([probe], key="")
        return refusal

    def _pipeline(self, unanswered: dict[int, Envelope], key: str) -> Iterator[tuple[int, str | None]]:
        """Publish them all, then wait. Each leaves `unanswered` as its answer is given."""
        indexes = {}
        for index, envelope in unanswered.items():
            self._published += 1
            indexes[self._published] = index
            self._channel.basic_publish(_as_amqp(envelope), self.dsn.exchange, key, mandatory=True)
        while indexes:
            if not self._answers:
                self._amqp.drain_events()
            answers, self._answers = self._answers, []
            for last, multiple, refusal in answers:
                for tag in [tag for tag in indexes if tag <= last] if multiple else [last]:
                    index = indexes.pop(tag)
                    # An unroutable message is returned, with no tag, and then confirmed all the same.
                    returned = unanswered.pop(index).message_id in self._returned
                    yield index, refusal or (UNROUTED if returned else None)
        self._returned.clear()

    def _reopen(self) -> None:
        self._channel.close()
        self._channel = self._amqp.channel()
        self._start_confirms()

    def _start_confirms(self) -> None:
        self._published = 0
        self._answers, self._returned = [], set()
        events = self._channel.events
        events["basic_ack"].add(lambda tag, multiple: self._answers.append((tag, multiple, None)))
        events["basic_nack"].add(lambda tag, multiple: self._answers.append((tag, multiple, _NACKED)))
        events["basic_return"].add(self._on_return)
        self._channel.confirm_select()

    def _on_return(self, error: Exception, exchange: str, key: str, message: Any) -> None:
        self._returned.add(message.properties.get("message_id"))


def _as_amqp(envelope: Envelope) -> Message:
    # Symfony reads only the header table, and most other tools only the properties.
    return Message(
        envelope.body,
        application_headers=envelope.headers,
        type=envelope.id_in("type"),
        message_id=envelope.message_id,
        correlation_id=envelope.id_in("correlation_id"),
        content_type="application/json",
        delivery_mode=2,
        timestamp=int(time.time()),
    )
