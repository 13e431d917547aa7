"""One person is one player, at each server, and can always be erased."""

import json
import random
import shutil
from pathlib import Path

import pytest

from strata_events.http.protocol import Response
from strata_game.play.setups import Setup
from strata_game.storage.saves import Saves
from tests.support.device import Device
from tests.support.sessions import bodies, states, win
from tests.support.statistics_server import ADDRESS, StatisticsServer

ELSEWHERE = "https://elsewhere.example"
RELEASED_SAVE = Path(__file__).parents[2] / "formats/saves-2.sqlite3"
OLD_SECRETS = {"b" * 64, "c" * 64}


@pytest.fixture
def server():
    return StatisticsServer()


@pytest.fixture
def new_device(tmp_path, server):
    def make(name, *, sending=True):
        device = Device(tmp_path / name, server=server)
        if sending:
            device.sharing.turn_on(send_earlier=True)
            win(device.game), device.run()
        return device

    return make


def forget(device):
    told = []
    device.sharing.forget_me(told.append), device.run()
    return told[0]


def secrets_shown_to(address, server):
    """Wherever in a request they were put."""
    sent = [each for each in server.requests if each.url.startswith(address)]
    in_bodies = [json.loads(each.body) for each in sent if each.body and each.url.endswith("player")]
    joined = {each["secret"] for body in in_bodies for each in body.get("alsoKnownAs", [])}
    return joined | {each.headers.get("Authorization", "").removeprefix("Bearer ") for each in sent} - {""}


def test_a_name_reaches_the_server_with_no_further_game_and_so_does_its_removal(new_device, server):
    phone = new_device("phone")
    for name in ("Ada", ""):
        phone.sharing.rename(name), phone.run()
        assert server.names == {phone.sharing.player_id: name}


def test_a_name_that_is_set_offline_or_while_a_request_is_out_is_not_lost(new_device, server):
    phone = new_device("phone")
    phone.network.online = False
    phone.sharing.rename("Ada"), phone.run()
    phone.network.online, phone.now = True, phone.now + 60
    phone.game.tick()
    phone.sharing.rename("Zoë"), phone.run()
    assert list(server.names.values()) == ["Zoë"]


def test_a_device_that_has_set_no_name_leaves_the_players_name_alone(new_device, server):
    phone, laptop = new_device("phone"), new_device("laptop")
    laptop.game.import_save(phone.game.export_save())
    phone.sharing.rename("Ada"), phone.run(), laptop.run()
    assert list(server.names.values()) == ["Ada"]


def test_a_server_that_takes_only_games_gets_them_and_is_not_pestered(new_device, server, monkeypatch):
    monkeypatch.setattr(server, "_about_player", lambda *_: Response(405, {}, b"{}"))
    phone = new_device("phone")
    phone.sharing.rename("Ada"), phone.run()
    asked = len(server.requests)
    phone.run(600)
    assert (states(phone.game.saves), len(server.requests)) == (["delivered"], asked)
    monkeypatch.undo()
    win(phone.game), phone.run()
    assert list(server.names.values()) == ["Ada"]


def test_an_import_after_sending_makes_one_player_whom_either_device_can_erase(new_device, server):
    phone, laptop = new_device("phone"), new_device("laptop")
    first_id = laptop.sharing.player_id
    laptop.game.import_save(phone.game.export_save()), laptop.run()
    assert (laptop.sharing.player_id, server.links) == (
        phone.sharing.player_id,
        {first_id: phone.sharing.player_id},
    )
    assert ("erased 2 games" in forget(phone), server.events) == (True, {})


def test_a_save_that_goes_from_browser_to_browser_joins_each_id_that_played_and_no_other(new_device, server):
    device = new_device("first")
    for number in range(24):
        save, device = device.game.export_save(), new_device(str(number), sending=False)
        if number >= 2:
            win(device.game)
        device.game.import_save(save)
    device.sharing.turn_on(send_earlier=True), device.run()
    assert (len(server.links), set(server.links.values())) == (22, {device.sharing.player_id})


def test_an_import_neither_undoes_a_reset_nor_joins_what_it_parted(new_device, server):
    phone, laptop = new_device("phone"), new_device("laptop", sending=False)
    before = phone.game.export_save()
    laptop.game.import_save(before), laptop.sharing.turn_on(send_earlier=True)
    phone.sharing.reset_player_id()
    new_id = phone.sharing.player_id
    phone.game.import_save(before), laptop.game.import_save(phone.game.export_save())
    phone.run(), laptop.run()
    assert (phone.sharing.player_id, laptop.sharing.player_id, server.links) == (new_id, new_id, {})
    assert "erased 1 game," in forget(laptop)


def test_a_device_that_only_imported_can_erase_the_games_that_came_with_the_save(new_device, server):
    phone, laptop = new_device("phone"), new_device("laptop", sending=False)
    laptop.game.import_save(phone.game.export_save())
    assert ("has forgotten you" in forget(laptop), server.events) == (True, {})


def test_forget_me_names_an_id_that_it_cannot_speak_for(new_device, server):
    phone = new_device("phone")
    player_id, server.players = phone.sharing.player_id, {"another secret": phone.sharing.player_id}
    told = forget(phone)
    assert (player_id in told, "forgotten" in told, phone.sharing.player_id) == (True, False, player_id)


def test_a_server_that_goes_by_the_secret_alone_and_finds_nobody_has_forgotten_nobody(new_device, server):
    phone = new_device("phone")
    server.interruption = Response(200, {}, b'{"erased": 0}')
    assert "not been erased" in forget(phone)


def test_a_save_from_before_an_erasure_turns_sending_off_and_says_why(new_device, server, tmp_path):
    phone = new_device("phone")
    shutil.copytree(tmp_path / "phone", tmp_path / "restored")
    forget(phone)
    restored = new_device("restored", sending=False)
    win(restored.game), restored.run()
    assert (restored.sharing.is_on, "erased" in restored.sharing.status(), server.events) == (False, True, {})
    restored.sharing.turn_on(send_earlier=True), win(restored.game), restored.run(60)
    assert (states(restored.game.saves), "erased" in restored.sharing.status()) == (
        ["delivered", "withheld", "delivered"],
        False,
    )


def test_one_servers_word_that_it_erased_the_player_does_not_cost_them_their_place_at_another(
    new_device, server
):
    phone = new_device("phone")
    player_id, phone.network.server = phone.sharing.player_id, StatisticsServer()
    phone.network.server.erased.add(player_id)
    phone.sharing.turn_on(ELSEWHERE, send_earlier=True), phone.run()
    assert not phone.sharing.is_on
    phone.network.server = server
    phone.sharing.turn_on(ADDRESS, send_earlier=True), win(phone.game), phone.run(60)
    assert [body["playerId"] for body in server.events.values()] == [player_id] * 2


def test_a_device_that_finds_its_result_gone_learns_that_it_was_erased(new_device):
    phone, laptop = new_device("phone"), new_device("laptop")
    win(phone.game, Setup.for_day(phone.game.today)), phone.run()
    laptop.game.import_save(phone.game.export_save())
    assert phone.results().you
    forget(laptop)
    assert (phone.results(60), phone.sharing.is_on) == (None, False)


def test_importing_an_erased_players_save_does_not_cost_a_live_player_their_place(new_device):
    phone, laptop = new_device("phone"), new_device("laptop")
    backup, player_id = phone.game.export_save(), laptop.sharing.player_id
    forget(phone)
    laptop.game.import_save(backup), win(laptop.game), laptop.run()
    assert (laptop.sharing.player_id, states(laptop.game.saves)) == (player_id, ["delivered"] * 3)


def test_games_wait_and_are_not_lost_while_another_secret_holds_the_id(new_device, server):
    phone = new_device("phone")
    server.players = {"another secret": phone.sharing.player_id}
    win(phone.game), phone.run()
    assert (states(phone.game.saves)[-1], "another device" in phone.sharing.status()) == ("waiting", True)
    phone.sharing.reset_player_id(), phone.run(60)
    assert states(phone.game.saves) == ["delivered"] * 2


@pytest.mark.parametrize("origin", ["new", "opened", "imported"])
def test_no_server_is_shown_a_secret_that_another_was_shown(new_device, server, tmp_path, origin):
    if origin == "opened":
        (tmp_path / "phone").mkdir()
        shutil.copyfile(RELEASED_SAVE, tmp_path / "phone/saves.sqlite3")
    phone = new_device("phone", sending=False)
    if origin == "imported":
        phone.game.import_save(RELEASED_SAVE.read_bytes())
        phone.network.online = False
        phone.sharing.turn_on("https://mistyped.example", send_earlier=True), phone.run()
        phone.network.online = True
    # An opened save knows its server, so it may meet another first.
    for address in (ELSEWHERE, ADDRESS) if origin == "opened" else (ADDRESS, ELSEWHERE):
        phone.server = phone.network.server = StatisticsServer()
        phone.server.requests = server.requests
        phone.sharing.turn_on(address, send_earlier=True), win(phone.game), phone.results(60)
    for address in (ELSEWHERE, ADDRESS):
        phone.sharing.turn_on(address, send_earlier=True), forget(phone)
    here, there = (secrets_shown_to(address, server) for address in (ADDRESS, ELSEWHERE))
    assert (bool(there), here & there) == (True, set())
    assert here & OLD_SECRETS == (set() if origin == "new" else OLD_SECRETS)


def test_two_devices_that_upgraded_apart_are_mended_by_an_import_either_way(new_device, server, tmp_path):
    for name in ("phone", "laptop"):
        (tmp_path / name).mkdir()
        shutil.copyfile(RELEASED_SAVE, tmp_path / name / "saves.sqlite3")
    phone, laptop = devices = [new_device(name, sending=False) for name in ("phone", "laptop")]
    for device in devices:
        device.sharing.turn_on(ELSEWHERE, send_earlier=False), win(device.game), device.run()
    assert states(laptop.game.saves)[-1] == "waiting"
    phone.game.import_save(laptop.game.export_save()), laptop.game.import_save(phone.game.export_save())
    for device in devices:
        win(device.game), device.run(60)
        assert (device.sharing.unsent, device.sharing.player_id) == (0, "a" * 32)


@pytest.mark.parametrize("seed", range(8))
def test_after_any_imports_and_resets_a_save_that_has_seen_the_others_erases_every_game(
    new_device, server, seed
):
    chance, devices = random.Random(seed), [new_device(name) for name in "abc"]
    exports = [device.game.export_save() for device in devices]
    for _ in range(15):
        device = chance.choice(devices)
        match chance.choice(["win", "win", "export", "import", "import", "reset"]):
            case "win":
                win(device.game)
            case "export":
                exports.append(device.game.export_save())
            case "import":
                device.game.import_save(chance.choice(exports))
            case "reset":
                device.sharing.reset_player_id()
        device.run(chance.choice([0, 60]))
    for device in devices:
        device.run(60)
        assert set(states(device.game.saves)) == {"delivered"}
        assert len(Saves(device.game.saves.folder).identities.having("current")) == 1
        devices[0].game.import_save(device.game.export_save())
    assert len(server.events) == len(bodies(devices[0].game.saves))
    assert ("has forgotten you" in forget(devices[0]), server.events) == (True, {})


def test_a_pause_that_comes_with_a_partly_accepted_post_is_kept(new_device, server):
    phone = new_device("phone")
    win(phone.game), win(phone.game)
    server.allowance = 1
    phone.run()
    assert states(phone.game.saves) == ["delivered", "delivered", "waiting"]
    server.allowance, asked = None, len(server.requests)
    win(phone.game), phone.run(899)
    assert len(server.requests) == asked
    phone.run(1)
    assert phone.sharing.unsent == 0
