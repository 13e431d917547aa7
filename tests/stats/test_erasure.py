import base64
import json
import sqlite3
from contextlib import closing
from datetime import date

import pytest

from strata_events import Envelope
from strata_stats.cli import housekeeping
from strata_stats.maintenance.erasure import erase, erase_all
from strata_stats.maintenance.exporting import export_lines
from strata_stats.store.players import hidden_names, names, secrets
from strata_stats.store.players.players import EVERY_GAME, Player, hash_id, numbers_of
from tests.support.advice import commands_in
from tests.support.messages import SIX, daily_win, envelope, take

PLAYER = "0123456789abcdef0123456789abcdef"


def files_of(folder):
    return b"".join(path.read_bytes() for path in folder.glob("*.sqlite3*"))


def test_an_erased_player_leaves_nothing_and_cannot_come_back(database, stats):
    theirs = [
        envelope(playerId=PLAYER),
        envelope(playerId=PLAYER, stage=0),
        envelope(player_id=PLAYER, stage=0),
        envelope(raw=json.dumps(SIX | {"playerId": PLAYER}).encode()[:-1]),
        envelope(raw=json.dumps(SIX | {"playerId": PLAYER}).encode("utf-16")),
        envelope(padding="x" * 300_000, playerId=PLAYER),
        Envelope(rb"O:1:\"A\":1:{s:8:\"playerId\";s:32:\"%b\";}" % PLAYER.encode(), {}),
        Envelope(base64.b64encode(b'O:1:"A":1:{s:2:"\xff\0";s:32:"%b";}' % PLAYER.encode()), {}),
    ]
    take(database, *theirs, envelope(playerId="someone-else"), envelope(playerId="someone-else", stage=0))
    assert "sessions: 1; dead letters: 7" in stats("erase", f" {PLAYER} ").stdout
    assert take(database, *theirs) == ["erased"] * len(theirs)
    assert stats.report().items() > {"sessions": 1, "players": 1, "deadLetters": 1}.items()


def test_erasing_a_short_id_spares_other_peoples_dead_letters(database):
    take(database, envelope(raw=b'{"playerId": 42, '), envelope(raw=b'{"playerId": "7", "seed": 42, '))
    assert erase(database, "42", "g") == ("g", 0, 1)
    assert take(database, envelope(raw=b'{"seed": "42"')) == ["dead"]


@pytest.mark.usefixtures("store_url")
def test_an_id_that_games_share_is_erased_only_in_the_game_named(stats):
    sevens = [envelope(gameId=game, playerId="7", stage=stage) for game in "ab" for stage in (1, 0)]
    stats.store(*sevens, status=1)
    assert "'a', 'b'" in stats("erase", "7", status=1).stderr
    assert stats.report().items() > {"sessions": 2, "deadLetters": 2}.items()

    said = stats("erase", "7", "--game", "a").stdout
    assert [part for part in ("sessions: 1", "letters: 1", "game a") if part not in said] == []
    assert stats.store(*sevens, status=1).startswith("0 stored, 1 duplicate, 1 dead, 2 erased")


@pytest.mark.parametrize(("game", "spared"), [("a", ["b"]), (EVERY_GAME, [])])
def test_an_erasure_takes_the_secret_and_the_names_in_its_own_games_only(database, game, spared):
    theirs = {each: Player(hash_id(PLAYER), each) for each in "ab"}
    with database.writing() as connection:
        secrets.bind(connection, theirs)
        hidden_names.hide(connection, theirs.values())
        names.keep(connection, [names.Name(player, "Ada", 0) for player in theirs.values()])
    erase_all(database, [Player(hash_id(PLAYER), game)])
    with database.reading() as connection:
        assert list(secrets.owners(connection, theirs)) == spared
        assert [player.game_id for player in hidden_names.everyone(connection)] == spared
        assert [name.player.game_id for name in names.everyone(connection)] == spared


def test_erasing_one_games_player_does_not_shut_out_another_games(stats):
    stats.store(envelope(gameId="a", playerId="7"))
    stats("erase", "7")
    assert stats.store(envelope(gameId="b", playerId="7")).startswith("1 stored")


def test_an_unknown_id_is_refused_in_every_game_unless_it_is_short(stats):
    stats.store(envelope())
    assert "--game" in stats("erase", "7", status=1).stderr
    assert "any game" in stats("erase", PLAYER).stdout
    assert stats.store(envelope(playerId="7"), envelope(playerId=PLAYER)).startswith(
        "1 stored, 0 duplicate, 0 dead, 1 erased"
    )


@pytest.mark.parametrize("store_url", ["sqlite"], indirect=True)
def test_beside_a_stalled_export_erasing_leaves_no_trace_in_the_files(database, stats, tmp_path):
    class StalledReader:
        def write(self, _):
            if b"forget-me" in files_of(tmp_path):
                stats("erase", "id-of-forget-me")
                assert b"forget-me" not in files_of(tmp_path)

    take(database, daily_win(date(2027, 1, 1), "forget-me"), envelope())
    export_lines(database, StalledReader(), None)
    assert stats.report()["sessions"] == 1


@pytest.mark.parametrize("store_url", ["sqlite"], indirect=True)
def test_erase_fails_while_another_program_keeps_old_copies_alive(database, stats, tmp_path, monkeypatch):
    monkeypatch.setattr(housekeeping, "_SECONDS_TO_WAIT_FOR_READERS", 0)
    take(database, daily_win(date(2027, 1, 1), "forget-me"))
    with closing(sqlite3.connect(database.name)) as notebook:
        notebook.executescript("BEGIN; SELECT * FROM sessions")
        assert "strata-stats scrub" in stats("erase", "id-of-forget-me", status=1).stderr
    stats("scrub")
    assert b"forget-me" not in files_of(tmp_path)


@pytest.mark.parametrize("store_url", ["sqlite"], indirect=True)
def test_sessions_are_stored_while_an_erasure_waits_for_a_reader(database, monkeypatch):
    take(database, envelope())
    with closing(sqlite3.connect(database.name)) as notebook:
        notebook.executescript("BEGIN; SELECT * FROM sessions")
        meanwhile = []

        def store_one_and_stop_reading():
            meanwhile.extend(take(database, envelope()))
            notebook.rollback()

        monkeypatch.setattr(database, "give_way", store_one_and_stop_reading)
        assert (database.scrub(10), meanwhile) == (True, ["stored"])


@pytest.mark.parametrize("game", [[], ["--game", "g"]], ids=["every game", "one game"])
def test_an_imported_erasure_erases_and_with_a_secret_must_be_signed(stats, tmp_path, game):
    other, secret = {"STRATA_DATABASE_URL": f"sqlite:///{tmp_path}/other"}, {"STRATA_SIGNING_SECRET": "s"}
    stats.store(envelope(playerId="q", message_id="q"), **other)
    stats("erase", PLAYER, *game, **other)
    stats.store(
        envelope(playerId=PLAYER), envelope(playerId=PLAYER, stage=0), envelope("q", playerId="q"), status=1
    )
    stats("import", "-", stdin=stats("export", **other).stdout, status=1, **secret)
    assert stats.report()["sessions"] == 2
    stats("import", "-", stdin=stats("export", **other, **secret).stdout, **secret)
    assert (stats.report()["sessions"], [each["kind"] for each in stats.letters()]) == (
        1,
        [],
    )


def test_no_erasure_is_kept_under_a_name_that_no_game_can_have(stats):
    stats.store(envelope(gameId="x" * 65, playerId=PLAYER), status=1)
    assert "not a gameId" in stats("erase", PLAYER, "--game", "x" * 65, status=1).stderr
    assert "dead letters: 1" in stats("erase", PLAYER).stdout
    stats("import", "-", stdin=stats("export").stdout)


@pytest.mark.parametrize("store_url", ["sqlite"], indirect=True)
def test_undoing_an_import_forgets_the_players_who_came_only_with_it(database, stats):
    take(database, envelope(playerId="regular"))
    lines = json.dumps([SIX | {"playerId": player, "seed": 1} for player in ("regular", "imported")])
    stats(*commands_in(stats("import", "-", stdin=lines).stderr)[0])
    with database.reading() as connection:
        known = numbers_of(connection, [hash_id("regular"), hash_id("imported")])
    assert list(known) == [Player(hash_id("regular"), "g")]
