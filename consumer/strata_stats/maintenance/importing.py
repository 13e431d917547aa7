"""Imports a file: an export, a game's `events --json`, or the plain bodies of another game's events."""

import re
import secrets
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from operator import attrgetter
from typing import Literal, NamedTuple

from strata_events import DecodingError, Envelope, Signer, decode
from strata_events.contract import SessionCompleted
from strata_events.json_values import JsonValue
from strata_events.lines import read_envelope
from strata_events.signing import SECRET_VARIABLE
from strata_stats import times
from strata_stats.errors import StatsError
from strata_stats.ingest.commit import Status, commit
from strata_stats.ingest.examine import Arrival
from strata_stats.maintenance.completeness import Completeness
from strata_stats.maintenance.edits import Event
from strata_stats.maintenance.lines import (
    LineReader,
    envelope_fields,
    envelope_in,
    is_exported,
    is_record,
    type_of,
)
from strata_stats.maintenance.records import KINDS, Pruned, Record
from strata_stats.store.dead_letters import UNREADABLE_LINE, DeadLetter
from strata_stats.store.engine.database import Database
from strata_stats.store.players import links, players
from strata_stats.store.sessions import pruned

_BATCH_VALUES = 8000
_BATCH_CHARACTERS = 8 * 1024 * 1024
_END_OF_AN_ITEM = re.compile(r"(,|\n\]|(?<=\})\])\Z")
"""The punctuation after a broken item, which changes as an array grows and must not make a second letter."""


class LineResult(NamedTuple):
    line: int
    status: Status | Literal["record", "withheld", "unreadable"]
    problem: str | None = None


@dataclass
class _Batch:
    now: datetime
    values: int = 0
    characters: int = 0
    records: list[Record] = field(default_factory=list)
    arrivals: list[tuple[int, bool, Arrival]] = field(default_factory=list)
    """For each message: its line number, whether it was exported as a dead letter, and the message."""
    pruned: list[tuple[int, Pruned]] = field(default_factory=list)
    results: list[LineResult] = field(default_factory=list)
    """The results that are known before the store is asked."""


class Import:
    """Stores the values of one file. Importing a file twice adds nothing."""

    def __init__(self, database: Database, signer: Signer | None) -> None:
        self.id, self.can_be_undone = secrets.token_hex(4), False
        self._database, self._reader = database, LineReader(signer, self.id)
        self.completeness = Completeness()
        self.records = Counter[type[Record]]()

    def run(self, values: Iterable[JsonValue]) -> Iterator[LineResult]:
        """What became of each value, a committed batch at a time."""
        batch = _Batch(times.now())
        for value in values:
            self._add(value, batch)
            if batch.values == _BATCH_VALUES or batch.characters > _BATCH_CHARACTERS:
                yield from self._store(batch)
                batch = _Batch(times.now())
        yield from self._store(batch)

    def _add(self, value: JsonValue, batch: _Batch) -> None:
        batch.values += 1
        batch.characters += len(value.text)
        if (line := envelope_fields(value)) and self.completeness.follow(line):
            return
        if line.get("state") == "withheld":  # The player had turned sharing off.
            batch.results.append(LineResult(value.line, "withheld"))
            return
        try:
            content = self._reader.read(value, line, batch.now)
        except DecodingError as error:
            # A line that was cut off is not kept as a dead letter, since a whole copy could not replace it.
            if value.problem and (self.completeness.is_inside_export or not value.text):
                batch.results.append(LineResult(value.line, "unreadable", str(error)))
                return
            envelope = Envelope(_END_OF_AN_ITEM.sub("", value.text).encode(errors="surrogateescape"), {})
            content = DeadLetter(envelope, batch.now, str(error), UNREADABLE_LINE, "file", import_id=self.id)
        if isinstance(content, Arrival):
            batch.arrivals.append((value.line, "deadLetter" in line, content))
        elif isinstance(content, Pruned):
            batch.pruned.append((value.line, content))
        else:
            batch.records.append(content)
            batch.results.append(LineResult(value.line, "record"))

    def _store(self, batch: _Batch) -> list[LineResult]:
        self.records += restore_records(self._database, batch.records)
        results, receipts = batch.results, commit(self._database, [each for _, _, each in batch.arrivals])
        for (line, was_dead, _), (status, found) in zip(batch.arrivals, receipts, strict=True):
            self.can_be_undone |= status is Status.STORED and found.import_id == self.id
            if status is Status.DEAD and isinstance(found, DeadLetter) and not was_dead:
                is_unreadable = found.kind == UNREADABLE_LINE
                results.append(LineResult(line, "unreadable" if is_unreadable else status, found.reason))
            else:
                results.append(LineResult(line, status))
        if batch.pruned:
            results += self._restore_pruned(batch.pruned)
        return sorted(results, key=attrgetter("line"))

    def _restore_pruned(self, left: list[tuple[int, Pruned]]) -> list[LineResult]:
        with self._database.exclusive() as connection:
            named = {each.player for _, each in left if each.player}
            erasures = players.erasures_of(connection, {player.hash for player in named})
            erased = {player for player in named if erasures.cover(*player)}
            mains = links.mains(connection, named - erased)
            numbers = players.numbered(connection, set(mains.values()))
            kept = [(line, each) for line, each in left if each.player not in erased]
            sessions = [
                each.session(numbers[mains[each.player]] if each.player else None) for _, each in kept
            ]
            are_new = pruned.restore(connection, sessions)
        return [LineResult(line, Status.ERASED) for line, each in left if each.player in erased] + [
            LineResult(line, Status.STORED if is_new else Status.DUPLICATE)
            for (line, _), is_new in zip(kept, are_new, strict=True)
        ]


def events_in(values: Iterable[JsonValue], signer: Signer | None) -> Iterator[Event]:
    """The valid events that an import would store as its own, which leaves out those of an export."""
    reader, now = LineReader(signer), times.to_ms(times.now())
    for value in values:
        line = envelope_fields(value)
        if is_exported(line) or is_record(line) or "deadLetter" in line or line.get("state") == "withheld":
            continue
        with suppress(DecodingError):
            envelope = envelope_in(value, line)
            received = decode(reader.with_missing_headers(envelope), SessionCompleted, signer=signer)
            yield Event(received.message, str(received.message_id), bool(envelope.message_id), now)


def check_signatures(values: Iterable[JsonValue], signer: Signer) -> None:
    """Raises `StatsError` if the values hold an export that the signer would let in only in part."""
    completeness = Completeness()
    for value in values:
        if not (line := envelope_fields(value)) or completeness.follow(line):
            continue
        is_session = completeness.is_inside_export and type_of(line) == SessionCompleted.type_name
        try:
            if is_session or is_record(line):
                signer.verify(read_envelope(line))
        except DecodingError as error:
            if error.kind == "signature":
                raise StatsError(
                    f"Nothing was imported, because line {value.line} of this export is not signed with "
                    f"any secret in {SECRET_VARIABLE}. If you trust the file, import it with that variable "
                    "set to the secret that it was exported under, or to nothing. Then take a new backup."
                ) from None


def listed(counts: Mapping[type[Record], int]) -> str:
    """How many records there were of each kind, in words."""
    return "; ".join(f"{kind.plural}: {count:,}" for kind, count in counts.items())


def restore_records(database: Database, records: Sequence[Record]) -> Counter[type[Record]]:
    """Store the records in the order of `KINDS`, and return how many there were of each kind."""
    by_kind = defaultdict(list)
    for record in records:
        by_kind[type(record)].append(record)
    for kind in filter(by_kind.__contains__, KINDS):
        kind.restore(database, by_kind[kind])
    return Counter(map(type, records))
