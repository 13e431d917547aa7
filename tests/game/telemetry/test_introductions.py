"""What the game tells a server about its player, and when it does so again."""

import json

import pytest

from strata_events.http.protocol import Response
from strata_game.play.setups import Setup
from strata_game.storage.identities import Identity
from strata_game.telemetry import introduction
from tests.support.device import Device
from tests.support.sessions import NOON, bodies, states, win
from tests.support.statistics_server import ADDRESS

DAILY = Setup.for_day(NOON.date())
NOON_MS = int(NOON.timestamp() * 1000)


def introductions(device):
    return [json.loads(each.body) for each in device.server.requests if each.url.endswith("player")]


def names_told(device):
    return [(body.get("playerName"), body.get("namedAt")) for body in introductions(device)]


def answer_with(device, fields):
    device.server.interruption = Response(200, {}, json.dumps(fields).encode())


@pytest.mark.parametrize(
    ("settings", "told"),
    [
        ({}, (None, None)),
        ({"nickname": "Ada", "named_at": 7}, ("Ada", 7)),
        ({"nickname": "", "named_at": 7}, ("", 7)),
        ({"nickname": "Ada"}, ("Ada", 0)),
        ({"nickname": "Ada", "renamed": True}, ("Ada", None)),
    ],
    ids=["never named", "named", "name removed", "named in an older save", "renamed in an older save"],
)
def test_each_start_tells_the_server_the_nickname_and_when_it_was_chosen(phone, home, settings, told):
    phone.game.change_settings(**settings)
    restarted = Device(home, phone.server)
    restarted.run()
    assert names_told(restarted) == [told]


def test_a_new_name_is_told_at_once_and_is_the_latest_even_if_the_clock_was_set_back(phone):
    phone.sharing.rename("Ada"), phone.run()
    phone.now -= 60
    phone.sharing.rename("Zoë"), phone.run()
    assert names_told(phone) == [("Ada", NOON_MS), ("Zoë", NOON_MS + 1)]


@pytest.mark.parametrize(
    ("name", "named_at", "kept"),
    [("Zoë", 0, "Zoë"), ("Zo\ud800", 7, "Zo?"), ("Zoë", -1, "Ada"), ("Zoë", 2**62, "Ada"), (None, 7, "Ada")],
    ids=ascii,
)
def test_the_name_that_the_server_holds_is_adopted_if_it_can_be_saved(phone, name, named_at, kept):
    answer_with(phone, {"playerId": phone.sharing.player_id, "playerName": name, "namedAt": named_at})
    phone.sharing.rename("Ada"), phone.run()
    assert phone.game.settings.nickname == kept
    assert phone.sharing.summary == "On"


def test_an_answer_about_another_player_is_not_believed(phone):
    answer_with(phone, {"playerId": "another"})
    phone.sharing.rename("Ada"), phone.run()
    assert phone.sharing.to_do.name


@pytest.mark.parametrize(("seconds", "count"), [(299, 0), (300, 1), (-1, 1)])
def test_a_game_that_is_sent_repeats_an_introduction_that_is_five_minutes_old(phone, seconds, count):
    phone.now += seconds
    win(phone.game), phone.run()
    assert len(introductions(phone)) == count


def test_looking_at_results_repeats_an_old_introduction(phone):
    phone.run(299), phone.results(1)
    assert len(introductions(phone)) == 1


def test_an_introduction_that_failed_is_tried_again_with_nothing_else_to_send(phone, home):
    restarted = Device(home, phone.server)
    restarted.network.online = False
    restarted.run()
    restarted.network.online = True
    restarted.run(60)
    assert len(introductions(restarted)) == 1


def test_a_refused_game_has_the_server_asked_whether_it_has_erased_the_player(phone):
    phone.server.refusal = "This player is erased."
    phone.server.erased.add(phone.sharing.player_id)
    win(phone.game), phone.run()
    assert phone.sharing.summary == "Off. The server erased you"


@pytest.mark.parametrize("refusal", [None, "Not this one."])
def test_one_refused_game_makes_an_introduction_due_and_one_that_must_wait_does_not(phone, refusal):
    phone.server.allowance, phone.server.refusal = 1, refusal
    win(phone.game), win(phone.game), phone.run()
    assert introduction.is_due(phone.sharing) is bool(refusal)


def test_the_nickname_is_told_only_once_no_id_can_turn_out_to_be_erased(phone):
    for number in range(21):
        phone.game.saves.identities.put(Identity(f"id-{number}", "key"), "joined")
    phone.sharing.rename("Ada"), phone.run()
    told = [(len(body["alsoKnownAs"]), body.get("playerName")) for body in introductions(phone)]
    assert told == [(20, None), (1, "Ada")]


def test_a_second_server_that_has_erased_the_player_is_not_given_a_new_id_unasked(phone):
    player_id = phone.sharing.player_id
    phone.server.erased.add(player_id)
    for address in (ADDRESS, "https://elsewhere.example"):
        phone.sharing.turn_on(address, send_earlier=True), phone.run()
    assert phone.sharing.reminder == "The server erased you"
    assert phone.sharing.player_id == player_id


def test_a_new_id_is_introduced_at_once(phone):
    phone.sharing.reset_player_id(), phone.run()
    assert [body["playerId"] for body in introductions(phone)] == [phone.sharing.player_id]


def test_a_game_that_waited_through_a_reset_takes_the_new_id_and_name_in_the_save_too(phone):
    win(phone.game), phone.sharing.reset_player_id(), phone.sharing.rename("Ada"), phone.run()
    [body] = bodies(phone.game.saves)
    assert (body["playerId"], body["playerName"]) == (phone.sharing.player_id, "Ada")


def test_a_name_or_an_import_from_another_window_is_told_within_a_minute(phone, home, tmp_path):
    other_window = Device(home)
    other_window.sharing.rename("Ada"), phone.run(60)
    assert list(phone.server.names.values()) == ["Ada"]
    other_window.game.import_save(Device(tmp_path / "laptop").game.export_save()), phone.run(60)
    assert len(phone.server.links) == 1


@pytest.mark.parametrize(
    ("nickname", "rank", "shown", "anonymous", "count"),
    [
        ("Ada", 1, "Ada", None, 0),
        ("", 1, None, None, 0),
        ("Ada", 37, "Zoë", None, 0),
        ("Ada", 1, "Zoë", None, 1),
        ("Ada", 1, None, "It is hidden.", 1),
    ],
)
def test_results_with_another_name_for_the_player_have_the_server_asked_once(
    phone, nickname, rank, shown, anonymous, count
):
    phone.game.change_settings(nickname=nickname)
    phone.results()
    answer = json.loads(phone.game.saves.remembered_results(NOON.date(), DAILY.puzzle.rules))
    answer["top"][0]["name"], answer["top"][1]["name"] = shown, nickname
    you = {"rank": rank, "turns": 4, "betterThan": None, "unranked": None, "anonymous": anonymous}
    answer_with(phone, answer | {"you": you, "playerId": phone.sharing.player_id})
    phone.results(60), phone.results(60)
    assert len(introductions(phone)) == count


def test_an_erasure_holds_the_waiting_games_and_drops_the_results(phone):
    phone.results()
    phone.server.erased.add(phone.sharing.player_id)
    win(phone.game), phone.run(300)
    assert states(phone.game.saves) == ["held"]
    assert phone.game.saves.remembered_results(NOON.date(), DAILY.puzzle.rules) is None
    assert phone.sharing.status().startswith("Sending is off, because the server has erased")
    phone.sharing.turn_on(send_earlier=True)
    assert phone.sharing.reminder is None
