"""Forgetting a player under all their ids, and keeping late events from bringing them back."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from strata_stats.errors import WhichGameError
from strata_stats.ingest import authors
from strata_stats.store import dead_letters
from strata_stats.store.dead_letters import DeadLetter
from strata_stats.store.engine.database import Database
from strata_stats.store.players import hidden_names, links, names, players, secrets
from strata_stats.store.players.players import EVERY_GAME, Erasures, Player
from strata_stats.store.queries import player_data
from strata_stats.store.sessions import sessions


class Erased(NamedTuple):
    game_id: str | None
    """None if no game had the id, which is now refused in all of them."""
    sessions: int
    dead_letters: int


def erase(database: Database, player_id: str, game_id: str | None = None) -> Erased:
    """Raises `WhichGameError` if no game is given and the id does not settle it.

    SQLite may still hold old copies of the rows afterwards. `Database.scrub` overwrites those.
    """
    if game_id and not authors.is_game_id(game_id):
        raise WhichGameError("That is not a gameId, which has at most 64 characters: check --game.")
    game_id = game_id or _only_game_of(database, player_id)
    player = Player(players.hash_id(player_id), game_id or EVERY_GAME)
    return Erased(game_id, *erase_all(database, {player}, player_id))


def was_erased(database: Database, player_id: str, game_id: str | None) -> bool:
    hashed = players.hash_id(player_id)
    with database.reading() as connection:
        return players.erasures_of(connection, [hashed]).cover(hashed, game_id)


def erase_by_hash(database: Database, player: Player) -> int:
    """For a player who asks with their secret, and is known only by a hash. Returns their sessions."""
    with database.reading() as connection:
        player = links.main_of(connection, player)
        number = players.known_as(connection, [player.hash]).get(player)
        player_id = player_data.id_of(connection, number) if number else None
    return erase_all(database, {player}, player_id)[0]


def erase_all(
    database: Database, erased: Collection[Player], player_id: str | None = None
) -> tuple[int, int]:
    """Returns the numbers of sessions and of dead letters. `player_id` is a lone player's id, if known."""
    # It is exclusive, so that no batch that has already passed the check commits behind us.
    with database.exclusive() as connection:
        joined = links.around(connection, erased)
        erased = {*erased, *(player for link in joined for player in (link.player, link.main))}
        stored_under = joined[0].main_id if joined and player_id else player_id
        removed = sessions.remove_players(connection, players.mark_erased(connection, erased), stored_under)
    # No more letters of theirs can arrive now, so the search for them need not hold up the consumer.
    is_theirs = written_by(erased, player_id)
    theirs = [number for number, letter in dead_letters.read(database) if is_theirs(letter)]
    dead_letters.remove(database, theirs)
    # The secret goes last, so that a player whose request failed half-way can make it again.
    with database.writing() as connection:
        hidden_names.show(connection, erased)
        names.remove(connection, erased)
        links.remove(connection, erased)
        secrets.unbind(connection, erased)
    return removed, len(theirs)


def written_by(some: Collection[Player], player_id: str | None) -> Callable[[DeadLetter], bool]:
    """Tells whether a dead letter may be theirs. With an id in hand, it searches the bytes for that too."""
    wanted = Erasures(some)

    def is_theirs(letter: DeadLetter) -> bool:
        hashes, game_id, _ = authors.author_of(letter)
        if player_id and authors.mentions(letter, player_id):
            hashes.add(players.hash_id(player_id))
        return any(wanted.cover(hashed, game_id) for hashed in hashes)

    return is_theirs


def _only_game_of(database: Database, player_id: str) -> str | None:
    with database.reading() as connection:
        hashed = players.hash_id(player_id)
        joined = [link.main for link in links.around(connection, [Player(hashed, EVERY_GAME)])]
        games = {player.game_id for player in (*players.known_as(connection, [hashed]), *joined)}
    theirs = (letter for _, letter in dead_letters.read(database) if authors.mentions(letter, player_id))
    games.update(filter(None, (authors.author_of(letter).game_id for letter in theirs)))
    if len(games) > 1:
        listed = ", ".join(map(ascii, sorted(games)[:10]))
        raise WhichGameError(
            f"{len(games):,} games have a player with that id ({listed}), and nothing was erased: "
            "say which with --game."
        )
    if not games and len(player_id) < authors.SHORTEST_DISTINCT_ID:
        raise WhichGameError(
            "No game has a player with that id, and it is so short that any game might use it one day: "
            "check the id, or say which game with --game."
        )
    return games.pop() if games else None
