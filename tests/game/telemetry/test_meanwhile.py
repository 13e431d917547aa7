"""What the player, another device or the server changes while a game waits or a request is out."""

import json

import pytest

from strata_events.http.protocol import Response
from strata_game.play.setups import Setup
from strata_game.storage.identities import Identity, OldSecret
from tests.support.device import Device
from tests.support.sessions import NOON, bodies, entries, states, win
from tests.support.statistics_server import ADDRESS

DAY = NOON.date()
DAILY = Setup.for_day(DAY)
RULES = DAILY.puzzle.rules


def join(device, count):
    for number in range(count):
        device.game.saves.identities.put(Identity(f"id-{number}", f"key-{number}"), "joined")


def introductions(device):
    return [json.loads(each.body) for each in device.server.requests if each.url.endswith("player")]


def untold(device):
    """The joined ids that the server has not heard of from the player's current id."""
    current = [body for body in introductions(device) if body["playerId"] == device.sharing.player_id]
    told = {other["playerId"] for body in current for other in body["alsoKnownAs"]}
    return {each.player_id for each in device.game.saves.identities.having("joined")} - told


def test_a_game_that_takes_a_new_id_and_is_put_off_is_still_sent_later(phone):
    win(phone.game), win(phone.game), phone.sharing.reset_player_id()
    phone.server.allowance = 1
    phone.run()
    assert states(phone.game.saves) == ["delivered", "waiting"]
    phone.run(900)
    assert states(phone.game.saves) == ["delivered", "delivered"]


def test_a_game_that_takes_a_new_id_changes_in_nothing_else(phone):
    win(phone.game)
    [entry], [body] = entries(phone.game.saves), bodies(phone.game.saves)
    phone.sharing.reset_player_id(), phone.run()
    assert phone.server.events == {entry.envelope.message_id: body | {"playerId": phone.sharing.player_id}}


def test_twenty_ids_and_a_nickname_fit_in_one_introduction(phone):
    join(phone, 20)
    phone.sharing.rename("Ada"), phone.run()
    [body] = introductions(phone)
    assert (body["gameId"], len(body["alsoKnownAs"]), body["playerName"]) == ("strata-relay", 20, "Ada")


def test_an_id_that_is_imported_halfway_through_an_introduction_is_joined_to_every_other(phone, tmp_path):
    join(phone, 21)
    phone.sharing.rename("Ada"), phone.game.tick(), phone.game.tick()
    laptop = Device(tmp_path / "laptop")
    phone.game.import_save(laptop.game.export_save())
    phone.game.tick(), phone.game.tick(), phone.game.tick()
    assert phone.sharing.player_id == laptop.sharing.player_id
    assert untold(phone) == set()


def test_an_id_that_takes_over_from_an_erased_one_is_joined_to_every_other(phone):
    join(phone, 21)
    phone.sharing.stop_for_erasure(), phone.sharing.turn_on(send_earlier=True), phone.game.tick()
    phone.server.erased.add(phone.sharing.player_id)
    phone.run()
    assert phone.sharing.player_id == "id-20"
    assert untold(phone) == set()


def test_a_player_who_carried_on_after_one_erasure_is_told_of_the_next(phone):
    join(phone, 2)
    phone.server.erased.add("id-0")
    for _ in range(2):
        phone.sharing.turn_on(send_earlier=True), phone.run()
    assert phone.sharing.summary == "On"
    phone.server.erased.add("id-1")
    win(phone.game), phone.run(300)
    assert phone.sharing.summary == "Off. The server erased you"


@pytest.mark.parametrize("erase", ["forget_me", "stop_for_erasure"])
def test_after_an_erasure_the_server_hears_nothing_of_a_nickname(phone, erase):
    phone.sharing.rename("Ada"), getattr(phone.sharing, erase)(), phone.run()
    phone.sharing.turn_on(send_earlier=True), phone.run()
    assert phone.sharing.summary == "On"
    assert phone.server.names == {}


def test_a_delivery_does_not_repeat_a_fetch_that_is_under_way(phone):
    win(phone.game), phone.game.tick()
    phone.game.results(DAILY), phone.game.tick()
    phone.results()
    assert [request.method for request in phone.server.requests] == ["POST", "GET"]


def test_results_are_fetched_at_once_when_the_network_is_back(phone):
    phone.network.online = False
    phone.results()
    phone.network.online = True
    phone.sharing.wake()
    assert phone.results()


def test_results_that_arrive_after_the_player_has_left_their_server_are_dropped(phone):
    phone.game.results(DAILY), phone.game.tick()
    phone.network.online = False
    phone.sharing.turn_on("https://elsewhere.example", send_earlier=True), phone.run()
    assert phone.game.results(DAILY) is None


def test_one_days_results_under_two_versions_of_the_rules_are_kept_apart(phone):
    assert phone.results()
    assert phone.sharing.results(DAY, 1) is None


def test_a_hidden_name_that_another_device_drops_has_the_server_asked_again(phone):
    phone.game.change_settings(nickname="Ada"), phone.results()
    answer = json.loads(phone.game.saves.remembered_results(DAY, RULES))
    answer["top"][0]["name"], answer["playerId"] = None, phone.sharing.player_id
    for anonymous, share, asked in [("It is hidden.", 0.5, 1), ("It is hidden.", 0.6, 1), (None, 0.6, 2)]:
        answer["you"] = {"rank": 1, "turns": 4, "betterThan": share, "unranked": None, "anonymous": anonymous}
        phone.server.interruption = Response(200, {}, json.dumps(answer).encode())
        phone.results(60)
        assert len(introductions(phone)) == asked


def test_an_id_that_another_device_holds_is_not_swapped_for_a_joined_one(phone):
    join(phone, 1)
    phone.server.players = {"another secret": (player_id := phone.sharing.player_id)}
    phone.sharing.rename("Ada"), phone.run()
    assert phone.sharing.player_id == player_id


def test_a_key_that_the_server_does_not_know_is_given_up_for_the_ids_other_key(phone):
    known, identities = phone.sharing.identity, phone.game.saves.identities
    identities.put(known, "joined"), identities.put(unknown := known._replace(key="unknown"), "current")
    phone.sharing.rename("Ada"), phone.run()
    assert (identities.having("current"), identities.having("given up")) == ([known], [unknown])


def test_results_that_count_an_erased_id_go_when_it_is_given_up(phone):
    join(phone, 1), phone.results()
    phone.server.erased.add("id-0")
    phone.game.change_settings(erased=True), phone.sharing.rename("Ada"), phone.run()
    assert phone.game.saves.remembered_results(DAY, RULES) is None


def test_an_erasure_that_waits_spares_the_old_secret_of_a_player_who_came_later(phone):
    phone.sharing.forget_me()
    phone.game.saves.identities.keep_old_secret(OldSecret("old", "later-id", phone.sharing.server.address))
    phone.server.players["old"] = "later-id"
    phone.run()
    assert "later-id" not in phone.server.erased


def test_an_erasure_that_is_under_way_is_not_begun_again_and_asks_once_for_each_id(phone):
    win(phone.game), phone.run(), phone.sharing.reset_player_id()
    phone.sharing.forget_me(), phone.game.tick(), phone.sharing.wake()
    for _ in range(3):
        phone.game.tick()
    assert sum(request.method == "DELETE" for request in phone.server.requests) == 2
    assert "has erased 1 game," in phone.sharing.erasure_report


@pytest.mark.parametrize(("shown_to", "methods"), [(None, ["GET", "POST"]), (f"{ADDRESS}/", ["POST"])])
def test_an_address_is_tried_before_it_is_shown_an_old_secret_for_the_first_time(phone, shown_to, methods):
    phone.game.saves.identities.keep_old_secret(OldSecret("old", phone.sharing.player_id, shown_to))
    phone.sharing.rename("Ada"), phone.run()
    assert [request.method for request in phone.server.requests] == methods
    assert phone.server.requests[-1].headers["Authorization"] == "Bearer old"
