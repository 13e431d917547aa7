import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from strata_game.errors import SaveError
from strata_game.play.setups import Setup
from strata_game.storage import formats
from strata_game.storage.saves import Saves
from strata_rules.grid import cells_in
from strata_rules.notation import name_cells
from strata_rules.rulesets import REASONED, RULESETS
from strata_rules.rulesets.v1 import Classic
from tests.support.sessions import BOARD, NOON, act, bodies, entries, open_game, states, win

FORMATS = Path(__file__).parents[2] / "formats"


def place(name, home, *statements):
    home.mkdir()
    shutil.copyfile(FORMATS / name, home / "saves.sqlite3")
    with closing(sqlite3.connect(home / "saves.sqlite3", isolation_level=None)) as db:
        db.executescript(";".join(statements))


def schema(saves):
    return sorted(saves.db.execute("SELECT name, sql FROM sqlite_master WHERE tbl_name != 'outbox'"), key=str)


def test_a_newer_save_is_refused_untouched(game, home):
    game.saves.db.execute(f"PRAGMA user_version = {formats.FORMAT + 1}")
    before = {path: path.read_bytes() for path in home.iterdir()}
    with pytest.raises(SaveError, match="newer"):
        Saves(home)
    assert {path: path.read_bytes() for path in home.iterdir()} == before


def test_only_its_owner_can_read_a_save_and_its_secret_is_never_shown(game, home):
    assert (home / "saves.sqlite3").stat().st_mode & 0o077 == 0
    assert game.sharing.identity.key not in repr(game.sharing.identity)
    game.change_settings(dsn="amqp://ada:hunter2@127.0.0.1")
    assert "hunter2" not in repr(game.settings)


def test_settings_are_remembered(game, home):
    game.change_settings(flat_view=True, endless_grade=4)
    settings = Saves(home).settings
    assert (settings.flat_view, settings.endless_grade) == (True, 4)


def test_a_setting_needs_no_new_format(game, home):
    """A release ignores and keeps a setting that a later release of the same format has added."""
    game.saves.db.execute("INSERT INTO settings VALUES ('high_contrast', 1)")
    game.saves.db.execute("DELETE FROM settings WHERE name = 'sound'")
    (saves := Saves(home)).change_settings(flat_view=True)
    assert (saves.notice, saves.settings.sound) == (None, True)
    assert ("high_contrast", 1) in saves.db.execute("SELECT * FROM settings").fetchall()


def test_a_save_of_format_1_opens_whole(home, tmp_path):
    place("saves-1.sqlite3", home)
    game = open_game(home)
    settings = game.settings
    assert game.notice is None
    assert (game.sharing.player_id, settings.nickname) == ("f56858ee92fd0f073296a8cda4b924cd", "Zoë")
    assert (settings.sharing, settings.dsn) == ("on", "amqp://127.0.0.1")
    assert [(run.phase, run.setup.mode, run.stars) for run in game.past_sessions(9)] == [
        ("won", "daily", 3),
        ("failed", "custom", 0),
        ("won", "custom", 1),
    ]
    assert states(game.saves) == ["withheld", "delivered", "waiting"]
    assert schema(game.saves) == schema(Saves(tmp_path / "new"))

    assert act(game, game.begin(BOARD), "redo c2").helped
    assert (
        bodies(game.saves)[-1].items()
        > {"outcome": "won", "attempt": 3, "undos": 1, "durationMs": 5000}.items()
    )
    assert Saves(home).settings == settings


def test_games_that_format_1_recorded_unasked_go_on_waiting_for_consent(home):
    place("saves-1.sqlite3", home, "UPDATE settings SET sharing = 'unasked', dsn = NULL")
    assert states(Saves(home)) == ["withheld", "delivered", "held"]


def test_an_upgrade_that_fails_leaves_format_1_as_it_was(home, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    place("saves-1.sqlite3", home)
    monkeypatch.setattr(formats, "complete_rows", fail)
    with pytest.raises(SaveError, match="No space"):
        Saves(home)
    assert (home / "saves.sqlite3").read_bytes() == (FORMATS / "saves-1.sqlite3").read_bytes()


def test_sessions_of_rules_that_this_game_lacks_are_kept_until_it_has_them(game, home, monkeypatch):
    class Later(Classic):
        version = 9

    with monkeypatch.context() as newer_game:
        newer_game.setitem(RULESETS, 9, Later())
        setup = Setup.as_typed(RULESETS[9].build(3, 42))
        won, waiting = win(game, setup), act(game, game.begin(setup), "c1")

    older = open_game(home)
    assert (older.notice, older.waiting(), older.past_sessions(9)) == (None, [], [])
    assert act(older, older.begin(BOARD), "c1 d1 c2").attempt == 1

    monkeypatch.setitem(RULESETS, 9, Later())
    assert (game.waiting(), game.past_sessions(9)[-1]) == ([waiting], won)
    assert bodies(game.saves)[0]["rulesVersion"] == 9


def test_a_save_of_format_2_opens_whole(home, tmp_path):
    place("saves-2.sqlite3", home)
    game = open_game(home)
    settings, record = game.settings, game.record()
    assert game.notice is None
    assert (settings.nickname, settings.flat_view, settings.endless_grade) == ("Zoë", True, 3)
    assert (settings.sharing, settings.dsn, settings.invited) == ("on", "https://relay.example/game", True)
    server = "https://relay.example/game/"
    assert (game.sharing.player_id, schema(game.saves)) == ("a" * 32, schema(Saves(tmp_path / "new")))
    assert game.saves.identities.old_secrets() == [("b" * 64, "a" * 32, server), ("c" * 64, None, server)]
    assert [(run.setup.kind, run.setup.grade, run.phase, run.stars) for run in game.past_sessions(9)] == [
        ("custom", None, "won", 1),
        ("custom", None, "abandoned", 0),
        ("endless", 3, "won", 3),
        ("daily", 2, "won", 3),
        ("campaign", 1, "won", 3),
    ]
    assert (record.progress.stars, record.streak) == ({1: 3}, 1)
    assert states(game.saves) == ["withheld", "delivered", "refused", "held", "waiting"]
    assert game.results(Setup.of(REASONED.daily(game.today), "daily", game.today)).you.rank == 37

    [waiting] = game.waiting()
    assert (waiting.undos, waiting.hint_step, waiting.marks.bit_count(), waiting.crosses.bit_count()) == (
        1,
        1,
        1,
        1,
    )
    assert act(game, game.begin(BOARD), "d1 c2").stars == 1
    assert bodies(game.saves)[-1].items() > {"attempt": 3, "moves": ["c1", "d1", "c2"]}.items()


def test_a_save_of_format_3_opens_whole_and_gives_each_server_the_secret_that_it_knows(home):
    place("saves-3.sqlite3", home)
    game = open_game(home)
    settings, sharing, identities = game.settings, game.sharing, game.saves.identities
    assert game.notice is None
    assert (settings.nickname, settings.flat_view, settings.endless_grade) == ("Zoë B", True, 3)
    assert (settings.sharing, settings.introduced, settings.renamed) == ("on", True, True)
    ids = [
        each.player_id[0]
        for status in ("current", "joined", "given up")
        for each in identities.having(status)
    ]
    assert ids == ["a", "c", "e"]
    assert [
        sharing.signed_in(each).password for each in (sharing.server, sharing.parse("https://first.example"))
    ] == [
        "5ddc3239d87408ad3d83f2c6805726c5a496174f49810b29523ed07e3005b572",
        "0" * 64,
    ]
    assert [(run.setup.kind, run.stars) for run in game.past_sessions(9)] == [
        ("campaign", 3),
        ("daily", 3),
        ("campaign", 3),
    ]
    assert [(run.hints, run.shown, len(run.moves)) for run in game.waiting()] == [(2, True, 1), (1, False, 0)]
    assert states(game.saves) == ["withheld", "delivered", "waiting"]
    assert game.results(game.past_sessions(9)[1].setup).you.rank == 37


def test_a_save_of_format_4_opens_whole(home, tmp_path):
    place("saves-4.sqlite3", home)
    game = open_game(home)
    settings, [waiting] = game.settings, game.waiting()
    assert game.notice is None
    assert schema(game.saves) == schema(Saves(tmp_path / "new"))
    assert (settings.theme, settings.lessons, settings.view_chosen) == ("light", "differences warm-up", False)
    assert (name_cells(cells_in(waiting.locks)), name_cells(waiting.moves)) == (["c1", "e5"], ["c1"])
    assert (settings.tool, settings.tool_session) == ("lock", waiting.id)
    assert (game.record().streak, game.record().progress.stars) == (1, {1: 3})
    assert states(game.saves) == ["delivered", "withheld"]
    assert game.sharing.to_do.erasures


def test_a_new_save_leaves_the_view_to_the_board(game):
    assert not game.settings.view_chosen


@pytest.mark.parametrize("damage", [{"theme": "sepia"}, {"tool": "hammer"}, {"named_at": -1}], ids=str)
def test_a_setting_that_the_game_cannot_use_gives_way_to_its_default(game, home, damage):
    before = game.settings
    game.change_settings(**damage)
    assert open_game(home).settings == before


@pytest.mark.parametrize("name", ["saves-1.sqlite3", "saves-2.sqlite3", "saves-3.sqlite3"])
def test_an_older_save_keeps_its_view_and_has_made_none_of_the_newer_choices(home, name):
    place(name, home)
    settings = Saves(home).settings
    assert settings.view_chosen
    assert (settings.theme, settings.tool, settings.install_offered) == ("system", "pulse", False)


def test_a_save_of_format_3_learns_to_keep_when_a_game_ended(home):
    place("saves-3.sqlite3", home)
    win(open_game(home))
    assert [run.ended_at for run in open_game(home).past_sessions(2)] == [NOON, None]


@pytest.mark.parametrize(
    "choice", [{"theme": "dark"}, {"tool": "pencil"}, {"endless_grade": 5}, {"named_at": 2**62 - 1}], ids=str
)
def test_the_last_of_a_settings_choices_is_remembered_too(game, home, choice):
    game.change_settings(**choice)
    assert open_game(home).settings._asdict().items() > choice.items()


def test_no_delivered_event_is_pruned(game):
    win(game)
    [entry], outbox = entries(game.saves), game.saves.outbox
    with game.saves.transaction():
        for _ in range(1100):
            outbox.add(entry.envelope, "delivered")
    outbox.prune()
    assert outbox.counts()["delivered"] == 1100
