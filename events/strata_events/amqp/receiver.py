"""Receiving in batches. Nothing is acknowledged until the caller says that it is safe."""

import time
from contextlib import suppress
from typing import Any

from strata_events.amqp.dsn import Dsn
from strata_events.amqp.frames import tolerant_frame_handler
from strata_events.amqp.link import TIMEOUT, Link
from strata_events.amqp.topology import statistics_queue
from strata_events.envelope import Envelope

BATCH_MESSAGES = 1000
BATCH_BYTES = 4 * 1024 * 1024
LINGER = 0.01
"""A batch is handed over once the broker has been silent for this many seconds."""
LONGEST_BATCH = 0.05


class Receiver(Link):
    """Declares the topology and consumes the statistics queue. Every call may raise `BrokerError`."""

    def __init__(self, dsn: Dsn) -> None:
        super().__init__(dsn, heartbeat=dsn.heartbeat, frame_handler=tolerant_frame_handler)
        self._arrived: list[Envelope] = []
        self._arrived_bytes = self._last_arrived_tag = self._last_given_tag = 0
        with self.explaining():
            self._subscribe()

    def receive(self, wait: float) -> list[Envelope]:
        """The next batch, which is empty if nothing came within `wait` seconds."""
        with self.explaining():
            if not self._arrived:
                self._read(until=0, silence=wait)
            if self._arrived:
                self._read(until=time.monotonic() + LONGEST_BATCH, silence=LINGER)
            self._amqp.heartbeat_tick()
        batch, self._arrived, self._arrived_bytes = self._arrived, [], 0
        self._last_given_tag = self._last_arrived_tag
        return batch

    def ack(self) -> None:
        """Acknowledge everything that `receive` has returned."""
        with self.explaining():
            self._channel.basic_ack(self._last_given_tag, multiple=True)

    def keep_alive(self) -> None:
        """Call this every second or so while holding a batch."""
        with self.explaining():
            self._read(until=time.monotonic() + LONGEST_BATCH, silence=LINGER)
            self._amqp.send_heartbeat()

    def is_drained(self) -> bool:
        """Whether nothing is left to receive. Ask only after an empty batch."""
        with self.explaining():
            return not self._queue.queue_declare(passive=True).message_count and not self._arrived

    def renew(self) -> None:
        """Declare and subscribe afresh. Call this now and then while idle, and only after an empty batch.

        A quorum queue that is deleted and declared again leaves its consumers idle and untold, and
        even goes on counting them.
        """
        with self.explaining():
            self._channel.close()
            self._channel = self._amqp.channel()
            self._arrived, self._arrived_bytes = [], 0
            self._subscribe()

    def _subscribe(self) -> None:
        self._queue = statistics_queue(self.dsn.exchange).bind(self._channel)
        self._queue.declare()
        # The broker fills the next batch while the caller stores this one.
        self._channel.basic_qos(0, 2 * BATCH_MESSAGES, a_global=False)
        # Kombu's Consumer would inflate, decode and, on failure, acknowledge before we saw the bytes.
        self._channel.auto_decode = False
        self._channel.basic_consume(self._queue.name, callback=self._on_message)

    def _read(self, until: float, silence: float) -> None:
        # Passing a timeout to drain_events would set and reset the socket's for every frame.
        self._amqp.sock.settimeout(silence)
        with suppress(TimeoutError):
            while len(self._arrived) < BATCH_MESSAGES and self._arrived_bytes < BATCH_BYTES:
                self._amqp.drain_events()
                if time.monotonic() > until:
                    break
        self._amqp.sock.settimeout(TIMEOUT)

    def _on_message(self, message: Any) -> None:
        properties = message.properties
        body = message.body or b""
        headers = properties.get("application_headers") or {}
        # py-amqp leaves a name that is not UTF-8 as bytes.
        headers = {str(name): value for name, value in headers.items()}
        self._arrived.append(Envelope(body, headers, properties.get("message_id")))
        self._arrived_bytes += len(body)
        self._last_arrived_tag = message.delivery_info["delivery_tag"]
