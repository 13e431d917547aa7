"""Players, known by the hash of their id within a game: their numbers, and who has been erased."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from sqlalchemy import Connection, delete, select

from strata_stats.store.engine.dialects import among, upsert
from strata_stats.store.tables import erased_players, players

EVERY_GAME = ""
"""The game of an erasure that holds in all of them. No real game has an empty id."""


class Player(NamedTuple):
    hash: str
    game_id: str


def hash_id(player_id: str) -> str:
    return hashlib.sha256(player_id.encode(errors="surrogatepass")).hexdigest()


def known_as(connection: Connection, hashes: Collection[str]) -> dict[Player, int]:
    """The number of each player who has one of these hashes, in any game."""
    column = players.c
    query = select(column.hash, column.game_id, column.number).where(among(connection, column.hash, hashes))
    rows = connection.execute(query).all()
    return {Player(hashed, game): number for hashed, game, number in rows}


def numbered(connection: Connection, wanted: Collection[Player]) -> dict[Player, int]:
    """Their numbers, with new ones given out. Small numbers are what keeps the summaries small."""
    numbers = known_as(connection, {player.hash for player in wanted}) if wanted else {}
    # In one order, so that two consumers wait for each other and do not deadlock.
    if new := sorted({player for player in wanted if player not in numbers}):
        connection.execute(upsert(connection, players).on_conflict_do_nothing(), _as_rows(new))
        numbers |= known_as(connection, [player.hash for player in new])
    return numbers


def mark_erased(connection: Connection, erased: Collection[Player]) -> dict[Player, int]:
    """Returns the players whom that reaches, with the numbers that they had."""
    connection.execute(upsert(connection, erased_players).on_conflict_do_nothing(), _as_rows(erased))
    reached = {
        player: number
        for player, number in known_as(connection, [player.hash for player in erased]).items()
        if player in erased or Player(player.hash, EVERY_GAME) in erased
    }
    unnumber(connection, list(reached.values()))
    return reached


def unnumber(connection: Connection, numbers: Collection[int]) -> None:
    connection.execute(delete(players).where(among(connection, players.c.number, numbers)))


def any_erased(connection: Connection) -> bool:
    return connection.scalar(select(erased_players.c.hash).limit(1)) is not None


class Erasures:
    """A set of erased players, to ask about."""

    def __init__(self, erased: Iterable[Player]) -> None:
        self._games: defaultdict[str, set[str]] = defaultdict(set)
        for player in erased:
            self._games[player.hash].add(player.game_id)

    def cover(self, hashed: str, game_id: str | None) -> bool:
        """A message whose game cannot be read may be any game's."""
        games = self._games.get(hashed)
        return games is not None and (game_id is None or game_id in games or EVERY_GAME in games)


def erasures_of(connection: Connection, hashes: Collection[str]) -> Erasures:
    column = erased_players.c
    query = select(column.hash, column.game_id).where(among(connection, column.hash, hashes))
    return Erasures(map(Player._make, connection.execute(query)))


def all_erased(connection: Connection) -> list[Player]:
    query = select(erased_players.c.hash, erased_players.c.game_id).order_by(*erased_players.c)
    return list(map(Player._make, connection.execute(query)))


def _as_rows(some: Iterable[Player]) -> list[dict[str, str]]:
    return [{"hash": hashed, "game_id": game_id} for hashed, game_id in some]
