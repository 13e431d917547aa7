"""The messages that a worker has given up on."""

import pickle
import re
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from tempfile import SpooledTemporaryFile
from typing import NamedTuple

from strata_events.amqp.dsn import Dsn
from strata_events.brokers import receiver_for
from strata_events.envelope import Envelope
from strata_events.receiving import retries
from strata_events.transport import Receiver, Topology, check_worker_name

_PAGE = 100
_BYTES_IN_MEMORY = 16 * 1024 * 1024


class Failure(NamedTuple):
    id: str
    """Names this failure. A message that could not be decoded may have no id of its own."""
    envelope: Envelope
    error: str
    traceback: str
    attempts: int
    failed_at: str

    def is_among(self, ids: Collection[str] | None) -> bool:
        return ids is None or self.id in ids or self.envelope.message_id in ids


class FailureQueue:
    """One worker's failure queue. Any call may raise `BrokerError`.

    AMQP can show a message only by lending it, so while one reader looks at the queue, another sees less.
    """

    def __init__(self, dsn: Dsn | str, worker: str) -> None:
        self._dsn = Dsn.parse_broker(dsn)
        self._topology = Topology(self._dsn.exchange, check_worker_name(worker))

    def __iter__(self) -> Iterator[Failure]:
        """Every failure, oldest first. They stay in the queue."""
        with closing(receiver_for(self._dsn)) as receiver, self._borrowing_all(receiver) as borrowed:
            receiver.give_back()
            receiver.close()
            yield from (failure for _, failure in borrowed)

    def retry(self, ids: Collection[str] | None = None) -> list[Failure]:
        """Give messages back to their worker, oldest first, with fresh retries, and return their failures.

        `ids` are the ids of failures or of messages. `None` means all of them. To save memory, the
        result leaves out the bodies.
        """
        return self._take(ids, self._topology.queue)

    def remove(self, ids: Collection[str] | None = None) -> list[Failure]:
        """Delete messages for good. The argument and the result are those of `retry`."""
        return self._take(ids, None)

    def _take(self, ids: Collection[str] | None, destination: str | None) -> list[Failure]:
        wanted = None if ids is None else {ids} if isinstance(ids, str) else set(ids)
        taken = []
        with closing(receiver_for(self._dsn)) as receiver, self._borrowing_all(receiver) as borrowed:
            chosen = ((tag, failure) for tag, failure in borrowed if failure.is_among(wanted))
            while page := dict(islice(chosen, _PAGE)):
                if destination:
                    retries.forward(receiver, destination, [failure.envelope for failure in page.values()])
                receiver.ack(page.keys())
                taken += [each._replace(envelope=each.envelope._replace(body=b"")) for each in page.values()]
            receiver.give_back()
        return taken

    @contextmanager
    def _borrowing_all(self, receiver: Receiver) -> Iterator[Iterator[tuple[int, Failure]]]:
        """Each failure after its tag, oldest first. Lending shuffles the queue, so they are sorted here."""
        with SpooledTemporaryFile(_BYTES_IN_MEMORY) as spool:
            index, is_drained = [], False
            receiver.subscribe(self._topology.failure_queue, _PAGE)
            while (arrived := receiver.receive(0)) or not is_drained:
                for tag, envelope in arrived:
                    index.append((str(envelope.headers.get(retries.FAILED_AT, "")), tag, spool.tell()))
                    pickle.dump(envelope, spool)
                if not arrived and not receiver.extend(_PAGE):
                    is_drained = receiver.is_drained()

            def read(offset: int) -> Failure:
                spool.seek(offset)
                return _failure(pickle.load(spool))

            yield ((tag, read(offset)) for _, tag, offset in sorted(index))


def _failure(envelope: Envelope) -> Failure:
    def note(header: str) -> str:
        return str(envelope.headers.get(header, ""))

    return Failure(
        id=note(retries.FAILURE_ID),
        envelope=retries.noted(envelope, {}),
        error=note(retries.ERROR),
        traceback=note(retries.TRACEBACK),
        attempts=retries.attempts_of(envelope),
        failed_at=re.sub(r"\.\d+", "", note(retries.FAILED_AT)),
    )
