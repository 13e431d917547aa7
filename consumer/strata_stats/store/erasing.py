"""Forgetting a player, and keeping late events from bringing them back."""

from collections.abc import Collection, Sequence

from sqlalchemy import Connection, delete, select

from strata_stats.arrivals import Accepted, Arrival
from strata_stats.erasure import belongs_to, hash_player, players_in
from strata_stats.store.database import Database
from strata_stats.store.dialects import among, upsert
from strata_stats.store.tables import dead_letters, erased_players, sessions


def erase(database: Database, player_id: str) -> tuple[int, int]:
    """How many sessions and dead letters were removed."""
    # Alone, so that no batch that has already passed the check commits behind us.
    with database.writing(alone=True) as connection:
        _keep(connection, [hash_player(player_id)])
        removed = connection.execute(delete(sessions).where(sessions.c.player_id == player_id)).rowcount
        bodies = select(dead_letters.c.id, dead_letters.c.body).execution_options(yield_per=50)
        letters = [letter for letter, body in connection.execute(bodies) if belongs_to(body, player_id)]
        for letter in letters:
            connection.execute(delete(dead_letters).where(dead_letters.c.id == letter))
    database.scrub()
    return removed, len(letters)


def keep_hashes(database: Database, hashes: Collection[str]) -> None:
    with database.writing(alone=True) as connection:
        _keep(connection, hashes)


def of_erased_players(connection: Connection, arrivals: Sequence[Arrival]) -> set[int]:
    """The indexes of the arrivals that must leave no trace."""
    if connection.scalar(select(erased_players).limit(1)) is None:
        return set()
    hashes = [set(map(hash_player, _players_of(arrival))) for arrival in arrivals]
    wanted = among(connection, erased_players.c.hash, set().union(*hashes))
    erased = set(connection.scalars(select(erased_players).where(wanted)))
    return {index for index, theirs in enumerate(hashes) if theirs & erased}


def _players_of(arrival: Arrival) -> Collection[str]:
    if isinstance(arrival, Accepted):
        return [player] if (player := arrival.message.event.player_id) else []
    return players_in(arrival.envelope.body)


def _keep(connection: Connection, hashes: Collection[str]) -> None:
    connection.execute(
        upsert(connection, erased_players).on_conflict_do_nothing(), [{"hash": each} for each in hashes]
    )
