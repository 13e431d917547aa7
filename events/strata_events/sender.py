"""Sending with no outbox, to a broker or to an HTTPS listener."""

import os
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from typing import TYPE_CHECKING, Self

from strata_events import brokers
from strata_events.amqp.dsn import Dsn
from strata_events.envelope import UNROUTED_HEADER, Envelope, Refusal
from strata_events.errors import BrokerError, BrokerRefusedError
from strata_events.outgoing import prepare
from strata_events.signing import Signer, check_signer
from strata_events.transport import UNROUTED, Answers, Transport

if TYPE_CHECKING:
    from strata_events.message import Message

MOST_WAITING_BYTES = 16 * 1024 * 1024

_THREAD_IDLE_SECONDS = 5.0


class Sender:
    """Signs and sends over one connection, which it opens when needed and reopens after a failure.

    Any number of threads and tasks can share it, and a process that is forked gets its own connection.
    Any call but `submit` and `close` may raise `BrokerError`.
    """

    def __init__(self, dsn: Dsn | str, signer: Signer | None = None) -> None:
        self._dsn, self._signer = Dsn.parse(dsn), check_signer(signer)
        self._connections: dict[object, _SharedConnection] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def publish(
        self,
        message: "Message | Envelope",
        *,
        headers: Mapping[str, str] | None = None,
        delay: float = 0,
        routing_key: str | None = None,
        priority: int | None = None,
    ) -> str:
        """Send one message, and return its id once a queue holds it.

        `delay` is in seconds. A `routing_key` takes the place of the message's type in choosing its queues.
        A `priority` counts only in a queue that has priorities.
        """
        envelope = prepare(message, headers, delay, routing_key, priority)
        return _id_of_delivered(envelope, self.send([envelope]))

    async def publish_async(
        self,
        message: "Message | Envelope",
        *,
        headers: Mapping[str, str] | None = None,
        delay: float = 0,
        routing_key: str | None = None,
        priority: int | None = None,
    ) -> str:
        """Like `publish`, without blocking the event loop."""
        envelope = prepare(message, headers, delay, routing_key, priority)
        return _id_of_delivered(envelope, await self.send_async([envelope]))

    def send(self, envelopes: Sequence[Envelope]) -> Answers:
        """Send the envelopes, and then give each one's index with `None`, or with the reason for a refusal.

        If the broker fails midway, the answers so far come first and then the error is raised. An envelope
        with no answer may or may not have arrived.
        """
        submission = self._submission(envelopes)
        self._connection().send(submission)
        return submission.answers_or_error()

    async def send_async(self, envelopes: Sequence[Envelope]) -> Answers:
        import asyncio  # It is slow to load, and whoever awaits has loaded it already.

        submission = self._submission(envelopes)
        await asyncio.wrap_future(self._connection().submit(submission))
        return submission.answers_or_error()

    def submit(self, envelopes: Sequence[Envelope]) -> Future[list[Refusal | None]]:
        """Like `send`, but never blocks. A broker's failure becomes refusals that are not permanent."""
        return self._connection().submit(self._submission(envelopes))

    def connect(self) -> None:
        """Connect and log in now, instead of when the first envelope is sent."""
        with (connection := self._connection()).in_use:
            connection.transport.connect()

    def probe(self) -> str | None:
        """Try the route without sending a real message. Returns what is wrong with it, or `None`."""
        with (connection := self._connection()).in_use:
            refusal = connection.transport.probe()
        return refusal.reason if refusal else None

    def close(self) -> None:
        """Wait until everything that was submitted has its answer, and then disconnect."""
        if connection := self._connections.get((os.getpid(), brokers.stub)):
            connection.send(_Submission([]))
            with connection.in_use:
                connection.transport.close()

    def _submission(self, envelopes: Sequence[Envelope]) -> "_Submission":
        if not all(isinstance(envelope, Envelope) for envelope in envelopes):
            raise TypeError("`send` and `submit` take a list of envelopes. For a message, call `publish`.")
        return _Submission(list(map(self._signer.sign, envelopes)) if self._signer else envelopes)

    def _connection(self) -> "_SharedConnection":
        # A forked process needs a connection of its own.
        key = os.getpid(), brokers.stub
        return self._connections.get(key) or self._connections.setdefault(
            key, _SharedConnection(brokers.transport_for(self._dsn))
        )


def publish(
    dsn: Dsn | str,
    message: "Message | Envelope",
    signer: Signer | None = None,
    *,
    headers: Mapping[str, str] | None = None,
    delay: float = 0,
    routing_key: str | None = None,
    priority: int | None = None,
) -> str:
    """Connect, send one message and return its id. Raises `BrokerError` unless a queue has taken it."""
    with Sender(dsn, signer) as sender:
        return sender.publish(
            message, headers=headers, delay=delay, routing_key=routing_key, priority=priority
        )


def _id_of_delivered(envelope: Envelope, answers: Answers) -> str:
    [(_, refusal)] = answers
    if refusal:
        raise (BrokerRefusedError if refusal.permanent else BrokerError)(refusal.reason)
    return envelope.message_id or ""


class _Submission:
    def __init__(self, envelopes: Sequence[Envelope]) -> None:
        self.envelopes = envelopes
        self.future: Future[list[Refusal | None]] = Future()
        self._answers: dict[int, Refusal | None] = {}
        self._error: Exception | None = None
        self.is_finished = False

    def answer(self, index: int, refusal: Refusal | None) -> None:
        is_allowed = refusal is UNROUTED and UNROUTED_HEADER in self.envelopes[index].headers
        self._answers[index] = None if is_allowed else refusal

    def finish(self, error: Exception | None) -> None:
        self._error = error if len(self._answers) < len(self.envelopes) else None
        self.is_finished = True

    def resolve(self) -> None:
        """Complete the future. The caller must hold no lock, because the future's callbacks may send too."""
        if self._error and not isinstance(self._error, BrokerError):
            self.future.set_exception(self._error)
        else:
            failure = Refusal(str(self._error))
            self.future.set_result([self._answers.get(at, failure) for at in range(len(self.envelopes))])

    def answers_or_error(self) -> Answers:
        if self._error and not self._answers:
            raise self._error
        return self._answers_and_then_error()

    def _answers_and_then_error(self) -> Answers:
        yield from self._answers.items()
        if self._error:
            raise self._error


class _SharedConnection:
    """One process's connection. Messages that arrive during one round of confirms go together in the next.

    A busy server therefore pays for one round trip, and one write to the broker's disk, for many requests.
    """

    def __init__(self, transport: Transport) -> None:
        self.transport, self.in_use = transport, threading.Lock()
        self._changed = threading.Condition()
        self._waiting: list[_Submission] = []
        self._waiting_bytes = 0
        self._is_sending = self._has_thread = False

    def send(self, submission: _Submission) -> None:
        """Return once the submission is answered. A caller that finds the connection free sends for all."""
        with self._changed:
            self._waiting.append(submission)
            self._changed.wait_for(lambda: submission.is_finished or not self._is_sending)
            if submission.is_finished:
                return
            taken = self._begin_round()
        self._send_round(taken)

    def submit(self, submission: _Submission) -> Future[list[Refusal | None]]:
        """Leave the sending to a thread, which ends by itself when nothing has come for a while."""
        if not self.transport.blocks:
            self.send(submission)
            return submission.future
        with self._changed:
            if self._waiting_bytes > MOST_WAITING_BYTES:
                submission.finish(
                    BrokerError("Too many messages are waiting for the broker: try again later.")
                )
                submission.resolve()
                return submission.future
            self._waiting.append(submission)
            self._waiting_bytes += sum(len(envelope.body) for envelope in submission.envelopes)
            if not self._has_thread:
                threading.Thread(target=self._run, name="strata-events sender", daemon=True).start()
                self._has_thread = True
            elif not self._is_sending:
                self._changed.notify_all()
        return submission.future

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting and not self._is_sending, _THREAD_IDLE_SECONDS)
                if not self._waiting:
                    self._has_thread = False
                    return
                if self._is_sending:
                    continue
                taken = self._begin_round()
            self._send_round(taken)

    def _begin_round(self) -> list[_Submission]:
        self._is_sending = True
        taken, self._waiting, self._waiting_bytes = self._waiting, [], 0
        return [each for each in taken if each.future.set_running_or_notify_cancel()]

    def _send_round(self, submissions: list[_Submission]) -> None:
        owners = [(each, index) for each in submissions for index in range(len(each.envelopes))]
        envelopes = {key: each.envelopes[index] for key, (each, index) in enumerate(owners)}
        error: Exception | None = BrokerError("The thread that was sending was interrupted: try again.")
        try:
            with self.in_use:
                for key, refusal in self.transport.send(envelopes) if envelopes else ():
                    owner, index = owners[key]
                    owner.answer(index, refusal)
            error = None
        except Exception as caught:  # noqa: BLE001 - each caller raises it again
            error = caught
        finally:
            with self._changed:
                # Submissions that arrived meanwhile fail too, so that none waits for two timeouts.
                if isinstance(error, BrokerError):
                    submissions += self._begin_round()
                for submission in submissions:
                    submission.finish(error)
                self._is_sending = False
                self._changed.notify_all()
            for submission in submissions:
                submission.resolve()
