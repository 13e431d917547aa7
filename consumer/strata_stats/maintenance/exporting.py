"""The store out, as a stream, in constant memory.

It is read a page at a time, and no transaction stays open while the output is written. So a slow reader
of the export holds up neither the consumer nor an erasure.
"""

import csv
import json
import shutil
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import IO, NamedTuple, TypeVar

from strata_events import Signer
from strata_stats import times
from strata_stats.errors import StatsError, WhichGameError
from strata_stats.ingest.authors import author_of, mentions
from strata_stats.maintenance import records
from strata_stats.plain_text import spreadsheet_cell
from strata_stats.store import dead_letters
from strata_stats.store.engine.database import Connection, Database
from strata_stats.store.players import hidden_names, players, secrets
from strata_stats.store.players.players import Player
from strata_stats.store.queries import player_data
from strata_stats.store.rows import Session
from strata_stats.store.sessions import pruned, sessions

_Item = TypeVar("_Item")

_PAGE = 500
_OUR_COLUMNS = ("messageId", "correlationId", "causationId", "receivedAt", "verdict", "verdictReason")
_EVENT_COLUMNS = (
    "gameId", "seed", "stage", "outcome", "turns", "durationMs", "sessionId", "playerId", "playerName",
    "startedAt", "completedAt", "mode", "dailyDate", "attempt", "rulesVersion", "moves", "par", "undos",
    "hints", "appVersion", "grade", "campaignBoard",
)  # fmt: skip


class Person(NamedTuple):
    player_id: str
    player: Player
    number: int | None
    """None if the store has no session of theirs."""


def export_lines(database: Database, out: IO[str], signer: Signer | None) -> int:
    """Everything that `import` needs to rebuild the store. Returns the number of lines.

    A retry turns a dead letter into a session, and pruning turns a session into a pruned one. They are read
    in that order, so that nothing slips past the export by moving. `import` drops what is there twice.
    """
    erased = _erased(database)
    count = _write(out, (records.erasure_line(player, signer) for player in erased))
    # These come before the sessions, so that an import that is cut short shows no nickname that was hidden.
    count += _write(out, (records.hidden_name_line(player, signer) for player in _hidden(database)))
    count += _write(out, (records.secret_line(each, signer) for each in _secrets(database)))
    with tempfile.TemporaryFile("w+", encoding="ascii", newline="") as letters:
        count += _write(letters, (records.letter_line(letter) for _, letter in dead_letters.read(database)))
        count += _write(
            out, (records.session_line(each, signer) for each in _paged(database, sessions.page_after))
        )
        left = _paged(database, pruned.page_after)
        count += _write(out, (records.pruned_line(records.Pruned(*each), signer) for each in left))
        letters.seek(0)
        shutil.copyfileobj(letters, out)
    erased_meanwhile = sorted(set(_erased(database)) - set(erased))
    return count + _write(out, (records.erasure_line(player, signer) for player in erased_meanwhile))


def find_person(database: Database, player_id: str, game_id: str | None) -> Person:
    """Raises `StatsError` if nothing has that id, or if several games' players do and none is named."""
    hashed = players.hash_id(player_id)
    with database.reading() as connection:
        numbers = players.known_as(connection, [hashed])
    theirs = (letter for _, letter in dead_letters.read(database) if mentions(letter, player_id))
    games = {player.game_id for player in numbers} | {author_of(letter).game_id for letter in theirs}
    named = {game for game in games if game and game_id in (None, game)}
    if not named and None not in games:
        raise StatsError(
            f"Nothing in {database.name} has that id. Give the playerId, in its own case, not the nickname."
        )
    if len(named) > 1:  # They may be different people, and neither may be given the other's data.
        raise WhichGameError(f"{len(named):,} games have a player with that id: say which with --game.")
    player = Player(hashed, named.pop() if named else game_id or players.EVERY_GAME)
    return Person(player_id, player, numbers.get(player))


def export_person(database: Database, out: IO[str], signer: Signer | None, person: Person) -> int:
    """All that is kept of one player, in the same form as the whole store. Returns the number of lines."""
    player_id, player, number = person
    left = _paged(database, partial(player_data.pruned_after, number=number)) if number else ()
    letters = (letter for _, letter in dead_letters.read(database) if mentions(letter, player_id))
    with database.reading() as connection:
        secret_hash = secrets.of_player(connection, player)
    found = chain(
        (records.hidden_name_line(each, signer) for each in _hidden(database) if each == player),
        [records.secret_line(records.Secret(secret_hash, player), signer)] if secret_hash else (),
        (records.session_line(each, signer) for each in _sessions(database, person)),
        (records.pruned_line(records.Pruned(each, player), signer) for each in left),
        (records.letter_line(each) for each in letters if author_of(each).game_id in (None, player.game_id)),
    )
    return _write(out, found)


def export_csv(database: Database, out: IO[str], person: Person | None = None) -> int:
    """One row for each session that is still whole, for spreadsheets. Returns the number of rows."""
    out.write("\N{BYTE ORDER MARK}")  # Without it, Excel does not read the file as UTF-8.
    writer = csv.writer(out)
    writer.writerow(_OUR_COLUMNS + _EVENT_COLUMNS)
    count = 0
    for facts, details in _sessions(database, person):
        ids = details.message_id, details.correlation_id, details.causation_id
        ours = *ids, times.from_ms(facts.received_ms).isoformat(), facts.verdict, details.verdict_reason
        writer.writerow(map(spreadsheet_cell, (*ours, *map(json.loads(details.body).get, _EVENT_COLUMNS))))
        count += 1
    return count


def _sessions(database: Database, person: Person | None) -> Iterator[Session]:
    if person is None:
        return _paged(database, sessions.page_after)
    theirs = partial(player_data.sessions_after, player_id=person.player_id, game_id=person.player.game_id)
    return _paged(database, theirs)


def _secrets(database: Database) -> Iterator[records.Secret]:
    after = ""
    while True:
        with database.reading() as connection:
            page = secrets.page_after(connection, after, _PAGE)
        if not page:
            return
        yield from map(records.Secret._make, page.items())
        after = max(page)


def _hidden(database: Database) -> list[Player]:
    with database.reading() as connection:
        return hidden_names.everyone(connection)


def _erased(database: Database) -> list[Player]:
    with database.reading() as connection:
        return players.all_erased(connection)


def _paged(database: Database, read: Callable[[Connection, int, int], dict[int, _Item]]) -> Iterator[_Item]:
    after = 0
    while True:
        with database.reading() as connection:
            page = read(connection, after, _PAGE)
        if not page:
            return
        yield from page.values()
        after = max(page)


def _write(out: IO[str], some: Iterator[str]) -> int:
    count = 0
    for line in some:
        out.write(line + "\n")
        count += 1
    return count
