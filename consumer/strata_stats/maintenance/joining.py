"""Making one player of two ids."""

from strata_stats.store.engine.database import Connection, Database
from strata_stats.store.players import hidden_names, links, names, players
from strata_stats.store.players.links import Link
from strata_stats.store.players.players import Player, hash_id
from strata_stats.store.sessions import sessions


def join(database: Database, link: Link, player_id: str | None = None) -> None:
    """Give all that one id has to the main one. Nothing happens if they are one already, or either is erased.

    If the id itself is known, and not only its hash, giving it saves a search of every session.
    """
    with database.reading() as connection:  # Most requests repeat a link, and need not hold up the consumer.
        if links.main_of(connection, link.player) == links.main_of(connection, link.main):
            return
    with database.exclusive() as connection:
        link, player_id = _between_mains(connection, link, player_id)
        old, main = link.player, link.main
        erasures = players.erasures_of(connection, [old.hash, main.hash])
        if old == main or erasures.cover(*old) or erasures.cover(*main):
            return
        links.add(connection, link)
        if number := players.known_as(connection, [old.hash]).get(old):
            new_number = players.numbered(connection, [main])[main]
            sessions.hand_over(connection, number, player_id, new_number, link.main_id)
            players.unnumber(connection, [number])
        for name in names.of_players(connection, [old]):
            names.keep(connection, name)
        names.remove(connection, [old])
        if old in hidden_names.everyone(connection):
            hidden_names.hide(connection, [main])
            hidden_names.show(connection, [old])


def _between_mains(connection: Connection, link: Link, player_id: str | None) -> tuple[Link, str | None]:
    """Either id may lead to another already."""
    main_ids, old = links.main_ids(connection, [link.player, link.main]), link.player
    if old in main_ids:
        old = Player(hash_id(player_id := main_ids[old]), old.game_id)
    return Link(old, main_ids.get(link.main, link.main_id)), player_id
