"""JSON Lines in: a game's `events --json`, or another store's `export`."""

from collections.abc import Iterator
from datetime import datetime
from typing import IO, Any, Literal, NamedTuple

from strata_events import DecodingError, Envelope, Signer
from strata_stats import times
from strata_stats.ingest.commit import Status, collector_paused, commit
from strata_stats.ingest.examine import Accepted, Arrival
from strata_stats.maintenance import erasure, records
from strata_stats.maintenance.records import UNREADABLE_LINE, HiddenName, Pruned, Secret
from strata_stats.store.dead_letters import DeadLetter
from strata_stats.store.engine.database import Database
from strata_stats.store.players import hidden_names, players, secrets
from strata_stats.store.players.players import Player
from strata_stats.store.sessions import pruned

LONGEST_LINE = 128 * 1024 * 1024
"""An export from 1.0.0 may hold RabbitMQ 4's largest message, of 16 MiB, with every byte escaped."""

_BATCH_LINES = 8000
_BATCH_CHARACTERS = 8 * 1024 * 1024


class LineResult(NamedTuple):
    line: int
    status: Status | Literal["erasure", "secret", "hidden name", "withheld", "unreadable"]
    problem: str | None = None


def import_lines(database: Database, file: IO[str], signer: Signer | None) -> Iterator[LineResult]:
    """What became of each line, a committed batch at a time. Importing a file twice adds nothing."""
    for batch in _batches(file):
        with collector_paused():
            results = sorted(_import_batch(database, batch, signer))
        yield from results


def _import_batch(database: Database, batch: dict[int, str], signer: Signer | None) -> Iterator[LineResult]:
    arrivals: dict[int, Arrival] = {}
    left: dict[int, Pruned] = {}
    bound: dict[str, Player] = {}
    hidden: set[Player] = set()
    erased, unreadable, already_dead, now = set(), set(), set(), times.now()
    for number, text in batch.items():
        try:
            line = _parse(text)
            if line.get("state") == "withheld":  # Its player had turned sharing off.
                yield LineResult(number, "withheld")
                continue
            record = records.read_record(line, now, signer)
        except DecodingError as error:
            arrivals[number] = _as_dead_letter(text, now, error)
            unreadable.add(number)
            continue
        if isinstance(record, Accepted):
            arrivals[number] = record
        elif isinstance(record, Player):
            erased.add(record)
            yield LineResult(number, "erasure")
        elif isinstance(record, Secret):
            bound.setdefault(*record)
            yield LineResult(number, "secret")
        elif isinstance(record, HiddenName):
            hidden.add(record.player)
            yield LineResult(number, "hidden name")
        elif isinstance(record, Pruned):
            left[number] = record
        else:
            arrivals[number] = record
            if "deadLetter" in line:
                already_dead.add(number)

    if erased:
        erasure.repeat_erasures(database, erased)
        database.scrub(seconds=0)
    if bound or hidden:
        with database.writing() as connection:
            secrets.bind(connection, bound)
            hidden_names.hide(connection, hidden)
    for number, (status, arrival) in zip(arrivals, commit(database, list(arrivals.values())), strict=True):
        is_news = status is Status.DEAD and number not in already_dead
        problem = arrival.reason if is_news and isinstance(arrival, DeadLetter) else None
        yield LineResult(number, "unreadable" if is_news and number in unreadable else status, problem)
    if left:
        yield from _restore(database, left)


def _restore(database: Database, left: dict[int, Pruned]) -> list[LineResult]:
    with database.exclusive() as connection:
        erasures = players.erasures_of(connection, {player.hash for _, player in left.values() if player})
        kept = {
            number: each
            for number, each in left.items()
            if not (each.player and erasures.cover(*each.player))
        }
        numbers = players.numbered(connection, {player for _, player in kept.values() if player})
        numbered = [
            session._replace(facts=session.facts._replace(player=numbers[player])) if player else session
            for session, player in kept.values()
        ]
        is_new = dict(zip(kept, pruned.restore(connection, numbered), strict=True))
    statuses = {True: Status.STORED, False: Status.DUPLICATE, None: Status.ERASED}
    return [LineResult(number, statuses[is_new.get(number)]) for number in left]


def _batches(file: IO[str]) -> Iterator[dict[int, str]]:
    batch, size = {}, 0
    for number, line in enumerate(iter(lambda: file.readline(LONGEST_LINE), ""), 1):
        rest = line
        while len(rest) == LONGEST_LINE and not rest.endswith("\n"):
            rest = file.readline(LONGEST_LINE)
        if not line.isspace():
            batch[number] = line
            size += len(line)
        if len(batch) == _BATCH_LINES or size > _BATCH_CHARACTERS:
            yield batch
            batch, size = {}, 0
    if batch:
        yield batch


def _parse(text: str) -> dict[str, Any]:
    if len(text) == LONGEST_LINE:
        raise DecodingError("too-large", "The line is longer than the limit of 128 MiB")
    return records.parse_line(text)


def _as_dead_letter(text: str, now: datetime, error: DecodingError) -> DeadLetter:
    body = text.strip().encode(errors="surrogateescape")
    return DeadLetter(Envelope(body, {}), now, str(error), UNREADABLE_LINE, "file")
