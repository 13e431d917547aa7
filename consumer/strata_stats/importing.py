"""JSON Lines in: a game's `events --json`, or another store's `export`."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import IO, Any, Literal, NamedTuple

from strata_events.contract import read_instant
from strata_events.errors import DecodingError
from strata_events.lines import read_envelope
from strata_events.signing import Signer
from strata_stats import times
from strata_stats.arrivals import Arrival, Fate, Rejected, examine
from strata_stats.store import erasing, ledger
from strata_stats.store.database import Database

LONGEST_LINE = 32 * 1024 * 1024
_BATCH_LINES = 2000
_BATCH_CHARACTERS = 4 * 1024 * 1024


class Outcome(NamedTuple):
    line: int
    fate: Fate | Literal["unreadable"]
    problem: str | None = None


def import_lines(database: Database, file: IO[str], signer: Signer | None) -> Iterator[Outcome]:
    """What became of each event, a committed batch at a time. Importing a file twice adds nothing."""
    for batch in _batches(file):
        arrivals: dict[int, Arrival] = {}
        already_dead, erased, now = set(), [], times.now()
        for number, line in batch:
            try:
                record = _parse(line)
                if isinstance(record, dict) and _is_hash(record.get("erased")):
                    erased.append(record["erased"])
                elif arrival := _arrival(record, now, signer):
                    arrivals[number] = arrival
                    if "deadLetter" in record:
                        already_dead.add(number)
            except DecodingError as error:
                yield Outcome(number, "unreadable", str(error))
        if erased:
            erasing.keep_hashes(database, erased)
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
        raise DecodingError("The line is longer than the limit of 32 MiB.")
    try:
        return json.loads(line.lstrip("\ufeff"))  # Files joined with `cat` have such marks inside.
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", "nested too deeply, or a number too long")
        raise DecodingError(f"Not JSON ({cause}): each line must hold one whole event.") from None


def _is_hash(value: object) -> bool:
    return isinstance(value, str) and len(value) == 64 and value.isalnum() and value.isascii()


def _arrival(record: Any, now: datetime, signer: Signer | None) -> Arrival | None:
    envelope = read_envelope(record)
    try:
        claimed = read_instant(record.get("receivedAt"))
    except ValueError as error:
        raise DecodingError(f"receivedAt {error}.") from None
    received_at = min(now, claimed.astimezone(UTC)) if isinstance(claimed, datetime) else now
    if "deadLetter" not in record:
        return examine(envelope, received_at, signer)
    # It stays dead until someone retries it: a move is no reason to judge it again.
    property_id = record.get("propertyId")
    envelope = envelope._replace(property_id=property_id if isinstance(property_id, str) else None)
    return Rejected(envelope, received_at, str(record["deadLetter"]))
