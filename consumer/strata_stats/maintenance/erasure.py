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

    def is_theirs(letter: DeadLetter) -> bool:
        if not authors.mentions(letter, player_id):
            return False
        return game_id is None or authors.author_of(letter).game_id in (None, game_id)

    player = Player(players.hash_id(player_id), game_id or EVERY_GAME)
    return Erased(game_id, *_erase(database, {player}, is_theirs, player_id))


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
    return (
        erase(database, player_id, player.game_id).sessions
        if player_id
        else repeat_erasures(database, {player})
    )


def repeat_erasures(database: Database, erased: Collection[Player]) -> int:
    """Erase here whoever was erased in another store, of whom only hashes are left."""
    return _erase(database, erased, _written_by(erased))[0]


def _erase(
    database: Database,
    erased: Collection[Player],
    is_theirs: Callable[[DeadLetter], bool],
    player_id: str | None = None,
) -> tuple[int, int]:
    # It is exclusive, so that no batch that has already passed the check commits behind us.
    with database.exclusive() as connection:
        if joined := links.around(connection, erased):
            erased = {*erased, *(player for link in joined for player in (link.player, link.main))}
            main_ids = {link.main_id for link in joined}
            player_id = main_ids.pop() if player_id and len(main_ids) == 1 else None
        numbers = players.mark_erased(connection, erased)
        removed = sessions.remove_players(connection, list(numbers.values()), player_id)
    # No more letters of theirs can arrive now, so the search for them need not hold up the consumer.
    is_under_another_id = _written_by(erased if joined else ())
    letters = dead_letters.read(database)
    theirs = [number for number, letter in letters if is_theirs(letter) or is_under_another_id(letter)]
    dead_letters.remove(database, theirs)
    # The secret goes last, so that a player whose request failed half-way can make it again.
    with database.writing() as connection:
        hidden_names.show(connection, erased)
        names.remove(connection, erased)
        links.remove(connection, joined)
        secrets.unbind(connection, erased)
    return removed, len(theirs)


def _written_by(some: Collection[Player]) -> Callable[[DeadLetter], bool]:
    erasures = Erasures(some)

    def is_theirs(letter: DeadLetter) -> bool:
        author = authors.author_of(letter)
        return any(erasures.cover(hashed, author.game_id) for hashed in author.hashes)

    return is_theirs if some else lambda _: False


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
