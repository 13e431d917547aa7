"""Receiving over AMQP. Nothing is acknowledged until the caller says that it is safe."""

import sys
import threading
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress

from strata_events.amqp.connection import TIMEOUT, Connection
from strata_events.amqp.dsn import Dsn
from strata_events.amqp.frames import DeliveryReader, ack_frames, get_frame
from strata_events.amqp.publishing import AmqpSender
from strata_events.amqp.topology import declare
from strata_events.envelope import Envelope
from strata_events.errors import BrokerError
from strata_events.transport import Answers, Tagged, Topology

BATCH_BYTES = 4 * 1024 * 1024
LONGEST_BATCH = 0.05
"""What has arrived is handed over after this many seconds, even if messages are still coming."""

_READ_AHEAD_BYTES = 64 * 1024 * 1024
_KEEP_ALIVE_SECONDS = 0.4
_SHORTEST_WAIT, _WAIT_TO_FILL = 0.001, 0.02


class AmqpReceiver:
    """While the caller works, a thread keeps the connection alive, however long the work takes."""

    blocks = True
    _connection: Connection
    _arrived: list[Tagged]
    _arrived_bytes: int

    def __init__(self, dsn: Dsn) -> None:
        self._dsn, self._sender = dsn, AmqpSender(dsn)
        self._lock, self._closed = threading.Lock(), threading.Event()
        self._error: BrokerError | None = None
        self._queue = self._subscription = ""
        self._prefetch = 0
        self._got: list[Tagged | None] = []
        self._forget_loans()
        self._thread = threading.Thread(target=self._keep_alive, name="strata-events heartbeat", daemon=True)

    def declare(self, topology: Topology) -> None:
        with self._talking():
            declare(topology, self._connection.channel, self._connection.dsn)

    def subscribe(self, queue: str, prefetch: int) -> None:
        with self._talking():
            if self._subscription:
                self._connection.reopen_channel()
                self._forget_loans()
            self._queue = queue
            self._consume(prefetch)

    def extend(self, prefetch: int) -> bool:
        # A prefetch is fixed for the life of a subscription. Ending one while a message is on its way
        # would count as a return of that message, and none can be on its way while the prefetch is full.
        with self._talking():
            if len(self._counted) * 4 >= self._prefetch:
                self._read(lambda: len(self._counted) >= self._prefetch, _WAIT_TO_FILL)
            if len(self._counted) < self._prefetch:
                return False
            self._connection.channel.basic_cancel(self._subscription)
            self._consume(prefetch)
        return True

    def receive(self, wait: float, linger: float = 0) -> list[Tagged]:
        # With half of the prefetch in hand, the broker sends the rest while the caller handles these.
        most = max(self._prefetch // 2, 1)
        with self._talking():
            self._read(lambda: bool(self._arrived), wait)
            if self._arrived and linger:
                self._read(lambda: len(self._arrived) >= most or self._arrived_bytes >= BATCH_BYTES, linger)
            self._connection.amqp.heartbeat_tick()
            batch, self._arrived = self._arrived[:most], self._arrived[most:]
            self._arrived_bytes = sum(len(envelope.body) for _, envelope in self._arrived)
        return batch

    def fetch(self, queue: str) -> Tagged | None:
        with self._talking():
            self._connection.amqp.transport.write(get_frame(queue, self._connection.channel.channel_id))
            while not self._got:
                self._connection.amqp.blocking_read()
            return self._got.pop()

    def ack(self, tags: Collection[int]) -> None:
        with self._talking():
            if tags:
                self._loans.difference_update(tags)
                self._counted.difference_update(tags)
                oldest = min(self._loans, default=sys.maxsize)
                up_to = max((tag for tag in tags if tag < oldest), default=0)
                others = [tag for tag in tags if tag > oldest]
                channel = self._connection.channel.channel_id
                self._connection.amqp.transport.write(ack_frames(up_to, others, channel))

    def copy(self, queue: str, envelopes: Mapping[int, Envelope]) -> Answers:
        # An alarm blocks a connection that publishes, and this one must go on acknowledging.
        return self._sender.send_to_queue(queue, envelopes)

    def is_drained(self) -> bool:
        # The count leaves out what has been sent to us, and its answer can overtake those messages. They
        # do arrive before the answer to a second question.
        with self._talking():
            return self._looks_empty() and self._looks_empty()

    def give_back(self) -> None:
        with self._talking():
            self._connection.channel.basic_cancel(self._subscription)
            self._connection.channel.basic_recover(requeue=True)

    def close(self) -> None:
        self._closed.set()
        if self._thread.ident:
            self._thread.join()
            with self._lock:
                self._connection.close()
        self._sender.close()

    @contextmanager
    def _talking(self) -> Iterator[None]:
        with self._lock:
            if self._error:
                raise self._error
            try:
                if not self._thread.ident:
                    self._connect()
                with self._connection.translating_errors():
                    yield
            except BrokerError as error:
                self._error = error
                raise

    def _connect(self) -> None:
        self._connection = Connection(self._dsn, heartbeat=self._dsn.heartbeat)
        reader = DeliveryReader(self._connection.amqp.sock.recv, self._on_delivered, self._on_got)
        self._connection.amqp.transport.read_frame = reader.read_frame
        self._thread.start()

    def _forget_loans(self) -> None:
        self._arrived = []
        self._arrived_bytes = 0
        self._last_tag = 0  # A channel numbers its deliveries from 1, with no gaps.
        self._loans: set[int] = set()
        self._counted: set[int] = set()  # The loans that count against the prefetch.

    def _consume(self, prefetch: int) -> None:
        self._prefetch, self._counted = prefetch, set()
        self._connection.channel.basic_qos(0, prefetch, a_global=False)
        # Kombu's Consumer would inflate, decode and, on failure, acknowledge before we saw the bytes.
        self._subscription = self._connection.channel.basic_consume(self._queue)

    def _looks_empty(self) -> bool:
        # A queue that is too busy to answer is reported as having no messages and no consumers.
        _, messages, consumers = self._connection.channel.queue_declare(self._queue, passive=True)
        return bool(consumers) and not messages

    def _keep_alive(self) -> None:
        with suppress(BrokerError):
            while not self._closed.wait(_KEEP_ALIVE_SECONDS):
                if self._lock.locked():
                    continue
                with self._talking():
                    # The broker also hangs up on a client that does not read what it is sent.
                    self._read(lambda: self._arrived_bytes >= _READ_AHEAD_BYTES, 0)
                    self._connection.amqp.send_heartbeat()

    def _read(self, is_enough: Callable[[], bool], silence: float) -> None:
        amqp, until = self._connection.amqp, time.monotonic() + LONGEST_BATCH
        # Passing a timeout to py-amqp would set and reset the socket's for every read.
        amqp.sock.settimeout(max(silence, _SHORTEST_WAIT))
        with suppress(TimeoutError):
            while not is_enough() and time.monotonic() < until:
                amqp.blocking_read()
        amqp.sock.settimeout(TIMEOUT)
        # py-amqp reopens a channel that the broker has closed, and raises only if that is done in time.
        if not self._connection.channel.is_open:
            raise ConnectionResetError("it closed the channel")

    def _on_delivered(self, envelope: Envelope) -> None:
        tag = self._last_tag = self._last_tag + 1
        self._loans.add(tag)
        self._counted.add(tag)
        self._arrived.append((tag, envelope))
        self._arrived_bytes += len(envelope.body)

    def _on_got(self, envelope: Envelope | None) -> None:
        if envelope:
            self._last_tag += 1
            self._loans.add(self._last_tag)
        self._got.append(envelope and (self._last_tag, envelope))
