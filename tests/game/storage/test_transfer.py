import sqlite3
from datetime import timedelta
from pathlib import Path

import pytest

from strata_game.errors import SaveError
from strata_game.play.setups import Setup
from tests.support.sessions import BOARD, NOON, act, entries, open_game, states, win
from tests.support.statistics_server import ADDRESS, FakeNetwork


@pytest.fixture
def phone(tmp_path):
    return open_game(tmp_path / "phone")


def test_a_new_device_becomes_the_same_player_with_the_same_games(game, phone):
    game.change_settings(nickname="Zoë")
    win(game, Setup.for_day(game.today)), win(game, Setup.for_campaign(1))
    act(game, game.begin(BOARD), "hint c1 mark-d1")
    assert "3 games" in phone.import_save(game.export_save())
    assert (phone.settings, phone.sharing.identity) == (game.settings, game.sharing.identity)
    for read in (type(game).record, type(game).waiting, lambda each: each.past_sessions(9)):
        assert read(phone) == read(game)
    assert entries(phone.saves) == entries(game.saves)


def test_saves_going_back_and_forth_count_nothing_twice_and_keep_the_order_of_play(game, phone):
    played = []
    for minute, device in enumerate([game, phone, game, phone]):
        device.clock = lambda minute=minute: NOON + timedelta(minutes=minute)
        played.insert(0, win(device).id)
    for _ in range(2):
        phone.import_save(game.export_save())
        game.import_save(phone.export_save())
    assert "no game" in game.import_save(game.export_save())
    for device in (game, phone):
        assert [session.id for session in device.past_sessions(9)] == played
        assert len(entries(device.saves)) == 4


def test_a_game_begun_on_one_device_is_finished_on_the_other_once(game, phone):
    begun = act(game, game.begin(BOARD), "c1")
    phone.import_save(game.export_save())
    act(phone, phone.begin(BOARD), "d1 c2")
    game.import_save(phone.export_save())
    assert (game.waiting(), game.past_sessions(9)[0].id, len(entries(game.saves))) == ([], begun.id, 1)


def test_a_game_finished_on_both_devices_stays_one_game(game, phone):
    begun = act(game, game.begin(BOARD), "c1")
    phone.import_save(game.export_save())
    act(game, begun, "d1 c2"), phone.restart(phone.begin(BOARD), 0)
    game.import_save(phone.export_save())
    assert (game.record().played, game.record().won, len(entries(game.saves))) == (1, 1, 1)


def test_an_import_ends_no_waiting_game_and_brings_its_help_along(game, phone):
    ours = act(game, game.begin(Setup.for_grade(1)), "hint")
    phone.note_help(BOARD)
    theirs = act(phone, phone.begin(BOARD), "c1")
    game.import_save(phone.export_save())
    assert {session.id for session in game.waiting()} == {ours.id, theirs.id}
    assert act(game, game.begin(BOARD), "d1 c2").stars == 1


@pytest.mark.parametrize(("choice", "state"), [("unasked", "held"), ("on", "waiting"), ("off", "withheld")])
def test_consent_and_a_brokers_password_stay_on_their_device(game, phone, choice, state):
    game.sharing.turn_on("amqp://user:hunter2@broker.example", send_earlier=True)
    win(game)
    phone.change_settings(sharing=choice)
    phone.import_save(exported := game.export_save())
    assert b"hunter2" not in exported
    assert (phone.settings.sharing, phone.settings.dsn, states(phone.saves)) == (choice, "", [state])


def test_two_devices_that_both_share_send_each_game_as_one_event(tmp_path):
    network = FakeNetwork()
    laptop, phone = (open_game(tmp_path / name, None, network) for name in "ab")
    for device in (laptop, phone):
        device.sharing.turn_on(ADDRESS, send_earlier=True)

    def send(device):
        for _ in range(9):
            device.tick()

    win(phone), send(phone), win(laptop)
    phone.import_save(laptop.export_save())
    send(phone), send(laptop)
    assert (phone.sharing.player_id, states(phone.saves)) == (laptop.sharing.player_id, ["delivered"] * 2)
    assert len(network.server.events) == 2


def test_a_save_of_format_1_can_be_imported(game):
    game.import_save((Path(__file__).parents[2] / "formats/saves-1.sqlite3").read_bytes())
    assert (game.record().played, len(game.waiting()), game.settings.nickname) == (3, 1, "Zoë")


@pytest.mark.parametrize("share", [0.3, 0.5, 0.7, 0.9, 0.99, 0.99999])
def test_a_save_that_was_cut_short_is_refused_and_the_whole_one_then_brings_everything(game, phone, share):
    for _ in range(30):
        win(game)
    whole, before = game.export_save(), phone.export_save()
    with pytest.raises(SaveError, match="cut short"):
        phone.import_save(whole[: int(len(whole) * share)])
    assert phone.export_save() == before
    phone.import_save(whole)
    assert (phone.past_sessions(99), entries(phone.saves)) == (game.past_sessions(99), entries(game.saves))


def test_a_backup_restores_the_moves_and_events_that_damage_took(game):
    played = []
    for minute in range(3):
        game.clock = lambda minute=minute: NOON + timedelta(minutes=minute)
        played.insert(0, win(game))
    backup = game.export_save()
    game.saves.db.execute("DELETE FROM actions WHERE session = 1 AND position > 1")
    game.saves.db.execute("DELETE FROM outbox WHERE position = 2")
    game.import_save(backup)
    assert game.past_sessions(9) == played
    assert states(game.saves) == ["held"] * 3


def database(script):
    db = sqlite3.connect(":memory:")
    db.executescript(script)
    return db.serialize()


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "not a Strata Relay save"),
        (b'{"headers": {}}\n' * 50, "not a Strata Relay save"),
        (database("CREATE TABLE sessions (id)"), "not a Strata Relay save"),
        (database("CREATE TABLE settings (player_id); PRAGMA user_version = 99"), "newer"),
    ],
    ids=["empty", "events", "another database", "newer"],
)
def test_another_kind_of_file_changes_nothing(game, data, words):
    win(game)
    before = game.export_save()
    with pytest.raises(SaveError, match=words):
        game.import_save(data)
    assert game.export_save() == before


@pytest.mark.parametrize(
    ("ours", "theirs", "kept"),
    [
        ({"nickname": "Ada", "named_at": 2}, {"nickname": "Zoë", "named_at": 1}, ("Ada", 2, False)),
        ({"nickname": "Ada", "named_at": 1}, {"named_at": 2, "renamed": True}, ("", 2, True)),
        ({"nickname": "Ada"}, {"nickname": "Zoë"}, ("Zoë", 0, False)),
        ({"nickname": "Ada"}, {}, ("Ada", 0, False)),
        ({"renamed": True}, {}, ("", 0, True)),
    ],
)
def test_an_import_keeps_the_nickname_that_was_chosen_last(game, phone, ours, theirs, kept):
    game.change_settings(**ours), phone.change_settings(**theirs)
    game.import_save(phone.export_save())
    assert (game.settings.nickname, game.settings.named_at, game.settings.renamed) == kept


def test_a_backup_does_not_bring_back_the_nickname_of_a_forgotten_player(game):
    game.sharing.rename("Ada")
    backup = game.export_save()
    game.sharing.forget_me(ADDRESS), game.import_save(backup)
    assert game.settings.nickname == ""


def test_an_export_does_not_name_the_server_that_is_owed_an_erasure(game):
    game.sharing.forget_me(ADDRESS)
    assert ADDRESS.encode() not in game.export_save()


@pytest.mark.parametrize(
    ("use", "is_kept"),
    [
        (lambda game: None, False),
        (lambda game: (game.export_save(), game.sharing.reset_player_id()), False),
        (lambda game: game.change_settings(introduced=True), True),
        (lambda game: game.import_save(open_game(game.saves.path.parent / "other").export_save()), True),
        (win, True),
    ],
    ids=["new", "reset after an export", "known to a server", "taken from an import", "played"],
)
def test_an_import_joins_this_devices_id_only_if_anyone_can_know_it(game, phone, use, is_kept):
    use(game)
    game.import_save(phone.export_save())
    assert game.sharing.to_do.join is is_kept


@pytest.mark.parametrize("learner", [0, 1])
def test_a_player_who_was_taught_on_either_device_is_not_taught_again(game, phone, learner):
    (game, phone)[learner].change_settings(taught=True)
    game.import_save(phone.export_save())
    assert game.settings.taught


@pytest.mark.parametrize("has_moved_on", [False, True])
def test_the_news_of_an_erasure_outlasts_an_import_unless_that_replaces_the_id(game, phone, has_moved_on):
    phone.import_save(game.export_save())
    if has_moved_on:
        phone.sharing.reset_player_id()
    game.sharing.stop_for_erasure(), game.import_save(phone.export_save())
    assert game.sharing.is_stopped_by_erasure is not has_moved_on


def test_a_save_that_can_no_longer_be_written_can_still_be_exported(game, phone):
    win(game)
    game.saves.db.execute("PRAGMA query_only = ON")
    assert phone.import_save(game.export_save()) == "Added 1 game from that save."


def test_an_export_leaves_this_devices_erasure_still_to_do(game):
    game.sharing.forget_me(ADDRESS), game.export_save()
    assert list(game.sharing.to_do.erasures) == [ADDRESS]
