"""Forgetting a player, and keeping late events from bringing them back."""

from collections.abc import Callable, Collection, Sequence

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
        removed = _remove(connection, [player_id], lambda body: belongs_to(body, player_id))
    database.scrub()
    return removed


def erase_by_hash(database: Database, hashes: set[str]) -> None:
    """Repeat another store's erasures, which means hashing every id in this one."""
    with database.writing(alone=True) as connection:
        _keep(connection, hashes)
        everyone = select(sessions.c.player_id).where(sessions.c.player_id.is_not(None)).distinct()
        found = connection.scalars(everyone.execution_options(yield_per=1000))
        players = [player for player in found if hash_player(player) in hashes]
        _remove(connection, players, lambda body: not hashes.isdisjoint(map(hash_player, players_in(body))))
    database.scrub()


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


def _remove(
    connection: Connection, players: list[str], is_theirs: Callable[[bytes], bool]
) -> tuple[int, int]:
    removed = connection.execute(delete(sessions).where(sessions.c.player_id.in_(players))).rowcount
    bodies = select(dead_letters.c.id, dead_letters.c.body).execution_options(yield_per=50)
    letters = [letter for letter, body in connection.execute(bodies) if is_theirs(body)]
    for letter in letters:
        connection.execute(delete(dead_letters).where(dead_letters.c.id == letter))
    return removed, len(letters)


def _keep(connection: Connection, hashes: Collection[str]) -> None:
    connection.execute(
        upsert(connection, erased_players).on_conflict_do_nothing(), [{"hash": each} for each in hashes]
    )
