"""JSON Lines in: a game's `events --json`, or another store's `export`."""

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import IO, Any, Literal, NamedTuple

from strata_events.contract import read_instant
from strata_events.envelope import Envelope
from strata_events.errors import DecodingError
from strata_events.lines import read_envelope
from strata_events.signing import Signer
from strata_stats import times
from strata_stats.arrivals import Arrival, Fate, Rejected, examine
from strata_stats.erasure import ERASURE_TYPE
from strata_stats.store import erasing, ledger
from strata_stats.store.database import Database

LONGEST_LINE = 128 * 1024 * 1024
"""Room for RabbitMQ 4's largest message, 16 MiB, with every byte escaped."""
_BATCH_LINES = 2000
_BATCH_CHARACTERS = 4 * 1024 * 1024


class Outcome(NamedTuple):
    line: int
    fate: Fate | Literal["erasure", "withheld", "unreadable"]
    problem: str | None = None


def import_lines(database: Database, file: IO[str], signer: Signer | None) -> Iterator[Outcome]:
    """What became of each line, a committed batch at a time. Importing a file twice adds nothing."""
    for batch in _batches(file):
        arrivals: dict[int, Arrival] = {}
        already_dead, erased, now = set(), set(), times.now()
        for number, line in batch:
            try:
                record = _parse(line)
                envelope, received_at = read_envelope(record), _received_at(record, now)
                if record.get("state") == "withheld":  # Its player had turned sharing off.
                    yield Outcome(number, "withheld")
                elif "deadLetter" in record:  # It stays dead until someone retries it.
                    arrivals[number] = Rejected(envelope, received_at, str(record["deadLetter"]))
                    already_dead.add(number)
                elif envelope.headers.get("type") == ERASURE_TYPE:
                    erased.add(_erased_hash(signer.verify(envelope) if signer else envelope))
                    yield Outcome(number, "erasure")
                elif arrival := examine(envelope, received_at, signer):
                    arrivals[number] = arrival
            except DecodingError as error:
                yield Outcome(number, "unreadable", str(error))
        if erased:
            erasing.erase_by_hash(database, erased)
        receipts = ledger.commit(database, list(arrivals.values()))
        for number, (fate, arrival) in zip(arrivals, receipts, strict=True):
            is_news = fate is Fate.DEAD and number not in already_dead
            yield Outcome(number, fate, arrival.reason if is_news and isinstance(arrival, Rejected) else None)


def _batches(file: IO[str]) -> Iterator[list[tuple[int, str]]]:
    batch, size = [], 0
    for number, line in enumerate(iter(lambda: file.readline(LONGEST_LINE), ""), 1):
        rest = line
        while len(rest) == LONGEST_LINE and not rest.endswith("\n"):
            rest = file.readline(LONGEST_LINE)
        if not line.isspace():
            batch.append((number, line))
            size += len(line)
        if len(batch) == _BATCH_LINES or size > _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _parse(line: str) -> Any:
    if len(line) == LONGEST_LINE:
        raise DecodingError("The line is longer than the limit of 128 MiB.")
    try:
        return json.loads(line.lstrip("\ufeff"))  # Files joined with `cat` have such marks inside.
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", "nested too deeply, or a number too long")
        raise DecodingError(f"Not JSON ({cause}): each line must hold one whole event.") from None


def _erased_hash(envelope: Envelope) -> str:
    if not re.fullmatch(b'"[0-9a-f]{64}"', envelope.body):
        raise DecodingError("An erasure's body should be the hash that `export` wrote.")
    return envelope.body[1:-1].decode()


def _received_at(record: Any, now: datetime) -> datetime:
    try:
        claimed = read_instant(record.get("receivedAt"))
    except ValueError as error:
        raise DecodingError(f"receivedAt {error}.") from None
    return min(now, claimed.astimezone(UTC)) if isinstance(claimed, datetime) else now
