"""A file in: an export, a game's `events --json`, or the plain bodies of another game's events."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from strata_events import DecodingError, Envelope, Signer
from strata_events.json_values import JsonValue
from strata_stats import times
from strata_stats.ingest.commit import Status, commit
from strata_stats.ingest.examine import Arrival
from strata_stats.maintenance.completeness import Completeness
from strata_stats.maintenance.lines import LineReader, envelope_fields
from strata_stats.maintenance.records import KINDS, Pruned, Record
from strata_stats.store.dead_letters import UNREADABLE_LINE, DeadLetter
from strata_stats.store.engine.database import Database
from strata_stats.store.players import links, players
from strata_stats.store.sessions import pruned

_BATCH_VALUES = 8000
_BATCH_CHARACTERS = 8 * 1024 * 1024


class LineResult(NamedTuple):
    line: int
    status: Status | Literal["record", "withheld", "unreadable"]
    problem: str | None = None


class Import:
    """One file's way into the store. Importing a file twice adds nothing."""

    def __init__(self, database: Database, signer: Signer | None) -> None:
        self._database, self._reader = database, LineReader(signer)
        self.completeness = Completeness()
        self.records = Counter[type[Record]]()

    def run(self, values: Iterable[JsonValue]) -> Iterator[LineResult]:
        """What became of each value, a committed batch at a time."""
        for batch in _batches(values):
            yield from sorted(self._import_batch(batch), key=lambda result: result.line)

    def _import_batch(self, batch: list[JsonValue]) -> Iterator[LineResult]:
        arrivals: list[tuple[JsonValue, Arrival]] = []
        left: list[tuple[int, Pruned]] = []
        records, now = [], times.now()
        for value in batch:
            if (line := envelope_fields(value)) and self.completeness.follow(line):
                continue
            if line.get("state") == "withheld":  # Its player had turned sharing off.
                yield LineResult(value.line, "withheld")
                continue
            try:
                content = self._reader.read(value, now)
            except DecodingError as error:
                # The stump of a line is no message, and would outlast the import of a whole copy.
                if value.problem and (self.completeness.is_inside_export or not value.text):
                    yield LineResult(value.line, "unreadable", str(error))
                    continue
                body = value.text.encode(errors="surrogateescape")
                content = DeadLetter(Envelope(body, {}), now, str(error), UNREADABLE_LINE, "file")
            if isinstance(content, Record):
                records.append(content)
                yield LineResult(value.line, "record")
            elif isinstance(content, Pruned):
                left.append((value.line, content))
            else:
                arrivals.append((value, content))
        self.records += restore_records(self._database, records)
        yield from self._commit(arrivals)
        if left:
            yield from self._restore_pruned(left)

    def _commit(self, arrivals: list[tuple[JsonValue, Arrival]]) -> Iterator[LineResult]:
        receipts = commit(self._database, [arrival for _, arrival in arrivals])
        for (value, _), (status, found) in zip(arrivals, receipts, strict=True):
            is_new_letter = status is Status.DEAD and "deadLetter" not in envelope_fields(value)
            if is_new_letter and isinstance(found, DeadLetter):
                is_unreadable = found.kind == UNREADABLE_LINE
                yield LineResult(value.line, "unreadable" if is_unreadable else status, found.reason)
            else:
                yield LineResult(value.line, status)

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


def restore_records(database: Database, records: Sequence[Record]) -> Counter[type[Record]]:
    """Returns how many there were of each kind."""
    by_kind = defaultdict(list)
    for record in records:
        by_kind[type(record)].append(record)
    for kind in filter(by_kind.__contains__, KINDS):
        kind.restore(database, by_kind[kind])
    return Counter(map(type, records))


def _batches(values: Iterable[JsonValue]) -> Iterator[list[JsonValue]]:
    batch, size = [], 0
    for value in values:
        batch.append(value)
        size += len(value.text)
        if len(batch) == _BATCH_VALUES or size > _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
