"""Damage to a save loses only the rows that it hits. The tests use the commands, as a player would."""

import json
import random
import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest

from strata_events import StorageError
from strata_game.errors import SaveError
from tests.support.sessions import BOARD, NOON, WIN, act, open_game, win

PAGE = 4096


@pytest.fixture
def path(game, home):
    """A save with five unsent wins and an open game."""
    game.change_settings(nickname="Zoë")
    for _ in range(5):
        win(game)
    act(game, game.begin(BOARD), "c1 d1")
    game.close()
    return home / "saves.sqlite3"


def run_sql(path, script):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.executescript(f"PRAGMA writable_schema = ON; {script}")


def survivors(relay):
    stats = json.loads(relay("stats", "--json").stdout)
    events = [json.loads(line) for line in relay("events", "--json").stdout.splitlines()]
    waiting = sum(event["state"] == "waiting" for event in events)
    return {
        "player": stats["playerId"],
        "won": stats["won"],
        "listed": len(stats["latest"]),
        "events": waiting,
    }


@pytest.mark.parametrize(
    ("damage", "lost"),
    [
        ("UPDATE actions SET text = 'z9' WHERE session = 6 AND position = 2", {}),
        ("UPDATE actions SET text = CAST(x'ff' AS TEXT) WHERE session = 6", {}),
        ("UPDATE actions SET active_ms = 'soon' WHERE session = 6", {}),
        ("UPDATE sessions SET active_ms = 1e15 WHERE number = 6", {}),
        ("UPDATE sessions SET turns = NULL WHERE number = 2", {}),
        ("UPDATE sessions SET turns = 'three', hints = NULL", {}),
        ("UPDATE sessions SET attempt = NULL, helped = '' WHERE number = 2", {}),
        ("REPLACE INTO settings VALUES ('sound', 'loud'), ('nickname', x'00'), ('endless_grade', 9)", {}),
        (
            "INSERT INTO settings VALUES ('unheard of', NULL); INSERT INTO old_secrets VALUES (x'ff', 1, 2)",
            {},
        ),
        ("DROP TABLE daily_results", {}),
        (
            "UPDATE sqlite_master SET sql = 'CREATE TABLE (' WHERE name = 'helped_boards'",
            {},
        ),
        ("DELETE FROM actions WHERE session = 5 AND position = 2", {"listed": 4}),
        ("UPDATE sessions SET stage = 9 WHERE number = 5", {"listed": 4}),
        ("UPDATE sessions SET seed = 'x' WHERE number = 5", {"listed": 4}),
        ("UPDATE sessions SET daily_date = 'never' WHERE number = 5", {"listed": 4, "won": 4}),
        ("UPDATE sessions SET started_at = 'once' WHERE number = 5", {"listed": 4}),
        ("UPDATE outbox SET headers = 'not JSON' WHERE position = 2", {"events": 4}),
        ("DROP TABLE actions", {"listed": 0}),
    ],
)
def test_a_damaged_row_costs_only_itself(relay, path, damage, lost):
    before = survivors(relay)
    run_sql(path, damage)
    assert survivors(relay) == before | lost
    relay("stats"), relay("events"), relay("play", "13000-001AX", "--moves", "c1 d1 c2"), relay("replay")


def test_an_event_whose_body_is_damaged_is_still_listed(relay, path):
    run_sql(path, "UPDATE outbox SET body = x'ff' WHERE position = 2")
    assert relay("events").stdout.count("won") == 4


def test_a_damaged_open_game_is_kept_and_the_player_is_told_once(path, home):
    run_sql(path, "UPDATE actions SET text = 'z9' WHERE session = 6")
    game = open_game(home)
    assert "cannot be continued" in game.notice
    assert open_game(home).notice is None
    assert game.begin(BOARD).moves == ()
    assert game.saves.db.execute("SELECT count(*) FROM actions WHERE text = 'z9'").fetchone() == (2,)


def test_an_open_game_of_a_grade_that_does_not_exist_is_not_offered(path, home):
    run_sql(path, "UPDATE sessions SET grade = 6 WHERE number = 6")
    assert open_game(home).waiting() == []


def test_a_new_session_does_not_inherit_the_log_of_a_lost_one(path, home):
    run_sql(path, "DELETE FROM sessions WHERE number = 6")
    game = open_game(home)
    assert act(game, game.begin(BOARD), "c1 d1 c2").stars == 3


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[:-PAGE], lambda data: data[: -3 * PAGE] + b"\xff" * PAGE + data[-2 * PAGE :]],
    ids=["cut short", "a bad page"],
)
def test_what_can_be_read_of_a_damaged_file_is_carried_over(relay, game, home, damage):
    for _ in range(100):
        win(game)
    player, path = game.sharing.player_id, home / "saves.sqlite3"
    damaged = damage(path.read_bytes())
    path.write_bytes(damaged)

    assert "was damaged" in relay("stats").stderr
    left = survivors(relay)
    assert left["player"] == player
    assert left["won"] + left["events"] >= 180
    [aside] = home.glob("saves-damaged-*")
    assert aside.read_bytes() == damaged
    assert [each.stat().st_mode & 0o077 for each in home.iterdir()] == [0, 0]


def test_a_file_with_nothing_to_read_is_kept_each_time_and_the_game_starts(relay, path, home):
    for junk in (b"not a database" * 20, b"nor is this" * 20):
        path.write_bytes(junk)
        assert survivors(relay)["won"] == 0
    assert len({each.read_bytes() for each in home.glob("saves-damaged-*")}) == 2


@pytest.mark.parametrize(
    ("damage", "sharing"),
    [
        ("UPDATE settings SET value = 'off'; DROP TABLE actions", "off"),
        ("UPDATE settings SET value = 'on'; DROP TABLE actions", "on"),
        ("UPDATE settings SET value = 'of'", "off"),
        ("DELETE FROM settings", "off"),
        ("DROP TABLE settings", "off"),
    ],
)
def test_damage_never_turns_a_no_into_a_yes(path, home, damage, sharing):
    run_sql(path, damage)
    game = open_game(home)
    assert (game.settings.sharing, game.record().won) == (sharing, 5)


def test_damage_that_shows_only_in_use_is_repaired_at_the_next_start(path, home):
    run_sql(
        path,
        "UPDATE sqlite_master SET sql = replace(sql, 'withheld', 'xithheld')",
    )
    with pytest.raises(SaveError, match="start the game again"):
        open_game(home).sharing.turn_off()
    assert open_game(home).sharing.turn_off() == 5
    assert open_game(home).notice is None


def test_no_stray_bytes_stop_the_game(path, tmp_path):
    whole, chance = path.read_bytes(), random.Random(4)
    in_use = [index for index, byte in enumerate(whole) if byte and index >= 100]
    for trial in range(40):
        data, folder = bytearray(whole), tmp_path / str(trial)
        for index in chance.sample(in_use, 8):
            data[index] = chance.randrange(256)
        folder.mkdir()
        (folder / "saves.sqlite3").write_bytes(data)
        game = open_game(folder)
        before = game.record().won
        win(game)
        assert game.record().won == before + 1
        assert game.share_text(game.past_sessions(9)[0])
        game.close()


@pytest.mark.parametrize(
    ("change", "is_listed"),
    [
        ("ended_at = 'once'", True),
        ("ended_at = '2027-03-09 12:00'", True),
        ("ended_at = NULL", True),
        ("grade = 5", True),
        ("grade = 0", False),
        ("par = 1000", False),
        ("campaign_board = 1000", False),
        ("mode = 'unheard of'", False),
        ("started_at = '2027-03-09 12:00'", False),
        ("outcome = 'failed'", False),
    ],
)
def test_a_finished_game_is_listed_unless_its_row_cannot_be_true(game, change, is_listed):
    win(game, BOARD._replace(mode="daily", daily_date=game.today))
    game.saves.db.execute(f"UPDATE sessions SET {change}")
    assert [game.is_past(each) for each in game.past_sessions(1)] == [False] * is_listed


@pytest.mark.parametrize("table", ["actions", "outbox"])
def test_damage_that_shows_in_use_is_told_in_sqlites_words(game, table):
    game.saves.db.execute(f"DROP TABLE {table}")
    with pytest.raises(SaveError, match=rf"saves.sqlite3 is damaged \(no such table: {table}\): start"):
        win(game)


def test_advice_that_is_meant_for_the_librarys_users_is_kept_from_the_player(game):
    with pytest.raises(SaveError, match=r"damaged \(its outbox is not one\)"), game.saves.reporting_errors():
        raise StorageError("Run: DELETE FROM outbox_owners")


@pytest.mark.parametrize(("hours_later", "streak"), [(0, 1), (13, 0)])
def test_a_daily_whose_summary_is_damaged_counts_for_the_streak_as_before(game, hours_later, streak):
    session = game.begin(BOARD._replace(mode="daily", daily_date=game.today))
    game.clock = lambda: NOON + timedelta(hours=hours_later)
    act(game, session, WIN)
    game.saves.db.execute("UPDATE sessions SET turns = NULL")
    assert (game.record().won, game.record().streak) == (1, streak)


def test_an_erasure_whose_address_is_damaged_is_not_owed(game):
    game.saves.db.execute("INSERT INTO erasures VALUES (x'ff', 'an-id')")
    assert game.sharing.to_do.erasures == {}


@pytest.mark.parametrize(
    "damage",
    ["DELETE FROM actions WHERE text = 'mark c1'", "UPDATE sessions SET active_ms = 1e15"],
    ids=["a lost action", "a time of centuries"],
)
def test_an_open_game_is_not_offered_if_its_log_has_a_gap_or_its_clock_cannot_be_true(game, home, damage):
    act(game, game.begin(BOARD), "mark-c1 c1")
    game.saves.db.execute(damage)
    assert open_game(home).waiting() == []


def test_a_move_that_the_log_says_was_shown_outlasts_damage_to_the_summary(game):
    act(game, game.begin(BOARD), "c1 reveal resume leave")
    game.saves.db.execute("UPDATE sessions SET helped = 0")
    assert game.past_sessions(1)[0].shown
