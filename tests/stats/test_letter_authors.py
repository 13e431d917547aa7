"""Whose a dead letter is, and which import it came in, however little of it can be read."""

import json

import pytest

from strata_stats.ingest.authors import author_of, mentions
from strata_stats.maintenance import undoing
from strata_stats.store import dead_letters
from strata_stats.store.dead_letters import DeadLetter
from strata_stats.store.sessions.imports import Part
from tests.support.messages import LATER, SIX, envelope

on_sqlite = pytest.mark.parametrize("store_url", ["sqlite"], indirect=True)


def letter(body):
    return DeadLetter(envelope(raw=body), LATER, "It cannot be read.", "not-json")


@pytest.mark.parametrize(
    ("body", "game"),
    [
        (b'{"gameId": "orchard", "rival": {"gameId": "quest"}}', "orchard"),
        (b'{"gameId": "orchard", "seed": ', "orchard"),
        (b'{"game_id":"Zo\\u00eb\'s \\"own\\"", ', 'Zoë\'s "own"'),
        (b'O:1:"A":1:{s:6:"gameId";s:7:"orchard";}', "orchard"),
        (b'{"gameId": "orchard"}{"gameId": "orchard"}', "orchard"),
        (b'{"gameId": "orchard"}{"gameId": "quest"}', None),
        (b'{"gameId": "\\u0000", ', None),
        (b'{"seed": 1, ', None),
    ],
)
def test_a_letter_belongs_to_the_one_game_that_it_names(body, game):
    assert author_of(letter(body)).game_id == game


@pytest.mark.parametrize(
    ("body", "player_id", "is_theirs"),
    [
        (b"sent by ada@example.org", "ada@example.org", True),
        (b"sent by bob@example.org", "ada@example.org", False),
        (b"sent by ada@x", "ada@x", False),
        (b'{"playerId": "nada@example.org"}', "ada@example.org", False),
        (b'{"playerId": "nada@example.org", ', "ada@example.org", False),
    ],
)
def test_a_long_id_counts_anywhere_in_a_letter_that_names_no_player(body, player_id, is_theirs):
    assert mentions(letter(body), player_id) is is_theirs


def import_lines(stats, database, *lines):
    """Import lines of which the last is bad, and return the id of the import."""
    stats("import", "-", stdin="\n".join(map(json.dumps, lines)), status=1)
    return list(dead_letters.read(database))[-1][1].import_id


@on_sqlite
def test_undoing_an_import_of_bad_lines_spares_the_letters_of_another(database, stats):
    first = import_lines(stats, database, SIX | {"stage": 0})
    import_lines(stats, database, SIX | {"gameId": "quest", "turns": -1})
    stats("dead-letters", "retry", "--all", status=1)
    stats("undo-import", first)
    assert ["turns" in each["reason"] for each in stats.letters()] == [True]


@on_sqlite
def test_one_games_part_of_an_import_has_its_own_letters_and_those_of_no_game(database, stats):
    bad = [SIX | {"stage": 0, "gameId": game} for game in ("g", "quest", None)]
    import_id = import_lines(stats, database, SIX, *bad)
    ids = undoing.contents_of_parts(database, [Part(import_id, "g")]).letter_ids
    assert {author_of(each).game_id for _, each in dead_letters.read(database, ids)} == {"g", None}


@on_sqlite
def test_a_letter_that_a_retry_stores_is_undone_with_its_import(database, stats, monkeypatch):
    with monkeypatch.context() as faulty:
        faulty.setattr("strata_stats.ingest.examine.verify", None)
        import_id = import_lines(stats, database, SIX)
    stats("dead-letters", "retry", "--all")
    assert "sessions: 1;" in stats("undo-import", import_id).stdout


@on_sqlite
def test_a_line_in_conflict_is_undone_with_its_import(database, stats):
    import_id = import_lines(stats, database, *(SIX | {"sessionId": "s", "turns": turns} for turns in (1, 2)))
    assert "sessions: 1; dead letters: 1." in stats("undo-import", import_id).stdout
