"""What the player is told of all that has yet to reach the server."""

import json
from datetime import timedelta

import pytest

from strata_events.http.protocol import Response
from strata_game.errors import SharingError
from strata_game.play.setups import Setup
from strata_game.storage import erasures
from strata_game.storage.identities import Identity, OldSecret
from strata_game.telemetry.own_result import ResultStatus, own_result
from strata_game.telemetry.results import DailyResults, You, read_results
from tests.support.device import Device
from tests.support.sessions import NOON, states, win
from tests.support.statistics_server import ADDRESS

DAY = NOON.date()
DAILY = Setup.for_day(DAY)


@pytest.fixture
def phone(home):
    phone = Device(home)
    phone.sharing.turn_on(send_earlier=True), phone.run()
    return phone


def status_of(device, you=None, day=DAY, rules=DAILY.puzzle.rules):
    own = own_result(device.sharing, day, rules, DailyResults(1, 4, {}, 0, 0, 0, [], you))
    return own and own.status


def test_a_result_is_followed_from_the_outbox_until_it_is_counted(phone):
    win(phone.game, DAILY)
    assert status_of(phone) is ResultStatus.SENDING
    phone.network.online = False
    phone.run()
    assert status_of(phone) is ResultStatus.DELAYED
    phone.network.online = True
    phone.run(60)
    assert status_of(phone) is ResultStatus.UNCOUNTED
    assert status_of(phone, You(1, 4, None, None, "won")) is None
    phone.sharing.reset_player_id()
    assert status_of(phone) is ResultStatus.UNDER_OLD_ID
    phone.sharing.turn_off()
    assert status_of(phone) is None


def test_a_result_belongs_to_one_day_and_one_version_of_the_rules(phone):
    win(phone.game, DAILY)
    assert status_of(phone, day=DAY - timedelta(1)) is None
    assert status_of(phone, rules=1) is None


def test_a_result_that_was_refused_can_be_sent_again_alone(phone):
    phone.server.refusal = "Not today."
    win(phone.game), win(phone.game, DAILY), phone.run()
    own = own_result(phone.sharing, DAY, DAILY.puzzle.rules, None)
    assert own.status is ResultStatus.REFUSED
    phone.server.refusal = None
    phone.sharing.send_result(own), phone.run()
    assert states(phone.game.saves) == ["refused", "delivered"]


def test_of_a_player_whom_the_server_has_but_does_not_count_only_a_held_result_is_told(home):
    uncounted = You(None, 4, None, "Not a first attempt.")
    win(Device(home).game, DAILY)
    phone = Device(home, dsn=ADDRESS)
    assert status_of(phone, uncounted) is ResultStatus.HELD
    assert status_of(phone, uncounted._replace(counted_as="won")) is None
    phone.sharing.turn_on(send_earlier=False)
    assert status_of(phone, uncounted) is None
    assert status_of(phone) is ResultStatus.WITHHELD


@pytest.mark.parametrize(
    ("fields", "you"),
    [
        ({"rank": 3}, You(3, 4, None, None, "won")),
        ({"countedAs": "failed", "unranked": "No win."}, You(None, 4, None, "No win.", "failed")),
        ({}, You(None, 4, None, None)),
    ],
)
def test_the_servers_answer_says_whether_the_player_is_counted(phone, fields, you):
    phone.results()
    answer = json.loads(phone.game.saves.remembered_results(DAY, DAILY.puzzle.rules))
    answer["you"] = {"rank": None, "turns": 4, "betterThan": None, "unranked": None} | fields
    assert read_results(json.dumps(answer).encode()).you == you


def test_the_summary_and_the_status_name_each_thing_that_waits(phone, tmp_path):
    sharing, save = phone.sharing, Device(tmp_path / "laptop").game.export_save()
    for change, status in [
        (lambda: win(phone.game), "1 game is queued."),
        (lambda: sharing.rename("Ada"), "No games are queued. Still to do: tell the server your nickname."),
        (lambda: phone.game.import_save(save), "tell the server that your devices are one player."),
    ]:
        change()
        assert sharing.summary == "On, with more still to send"
        assert sharing.status().endswith(status)
        phone.run()
        assert sharing.summary == "On"


def test_while_sending_is_off_what_waits_is_told_only_if_a_server_may_need_it(home, tmp_path):
    phone = Device(home)
    phone.sharing.rename("Ada"), win(phone.game), win(phone.game)
    assert phone.sharing.status() == "Sending has not been turned on, so nothing is sent. 2 games are queued."
    assert Device(home, dsn=ADDRESS).sharing.still_to_do() == "Still to do: tell the server your nickname."
    phone.sharing.turn_on(send_earlier=False), phone.sharing.turn_off()
    phone.game.import_save(Device(tmp_path / "laptop").game.export_save())
    assert phone.sharing.status() == (
        "Sending is off: finished games are never sent. Still to do: tell the server your nickname "
        "and that your devices are one player, once sending is on."
    )
    assert Device(home, dsn="amqp://broker").sharing.still_to_do() == ""
    phone.sharing.stop_for_erasure()
    assert phone.sharing.still_to_do() == ""


def test_forget_me_leaves_a_nameless_new_player_who_sends_nothing(phone):
    phone.sharing.rename("Ada")
    before = phone.sharing.player_id
    assert "holds no game of yours, and has forgotten you" in phone.forget()
    assert phone.sharing.player_id != before
    assert phone.game.settings.nickname == ""
    assert phone.sharing.summary == "Off: nothing is sent"


def test_forget_me_is_refused_at_a_broker_and_changes_nothing(phone):
    with pytest.raises(SharingError, match=phone.sharing.player_id):
        phone.sharing.forget_me("amqp://broker")
    assert phone.sharing.summary == "On"


def test_forget_me_reaches_an_id_that_only_an_old_event_names(home):
    phone = Device(home)
    win(phone.game)
    dropped = phone.sharing.player_id
    phone.sharing.reset_player_id()
    phone.game.saves.db.execute("DELETE FROM identities WHERE player_id = ?", [dropped])
    phone.sharing.forget_me(ADDRESS), phone.run()
    assert dropped in phone.server.erased


def test_an_erasure_that_waits_spares_an_id_that_is_given_up_later(phone):
    phone.sharing.forget_me()
    later = phone.sharing.player_id
    phone.sharing.reset_player_id(), phone.run()
    assert len(phone.server.erased) == 1
    assert later not in phone.server.erased


def test_an_erasure_waits_as_long_as_the_server_asks_unless_the_player_asks_again(phone):
    phone.server.interruption = Response(429, {"retry-after": "900"}, b"{}")
    phone.forget()
    phone.server.interruption = None
    phone.run(899)
    assert phone.sharing.summary == "Off. Forget me is still to do"
    phone.sharing.forget_me()
    assert phone.sharing.erasure_report == ""
    phone.run()
    assert phone.sharing.reminder is None


def test_an_erasure_that_waits_is_tried_when_the_network_is_back(phone):
    phone.network.online = False
    phone.forget()
    phone.network.online = True
    phone.sharing.wake(), phone.run()
    assert phone.sharing.reminder is None


def test_an_erasure_that_another_window_finished_is_reported_as_done(phone, home):
    phone.sharing.forget_me()
    Device(home, phone.server).run()
    assert phone.sharing.erasure_report == "The server has forgotten you."


def test_an_erasure_can_be_given_up(phone):
    phone.sharing.forget_me(), phone.sharing.give_up_erasing(), phone.run()
    assert phone.server.erased == set()


def test_an_erasure_is_owed_only_to_a_server_and_is_done_at_each_apart(phone):
    for address in ("amqp://broker", "spoilt", ADDRESS, "https://elsewhere.example"):
        erasures.add(phone.game.saves.db, address, ["an-id"])
    erasures.remove(phone.game.saves.db, ADDRESS, ["an-id"])
    assert phone.sharing.to_do.erasures == {"https://elsewhere.example": {"an-id"}}


def test_an_erasure_that_waits_is_shown_while_sending_is_on_again(phone):
    phone.sharing.forget_me(), phone.sharing.turn_on(send_earlier=True)
    assert phone.sharing.summary == "On. Forget me is still to do"


def test_forget_me_tries_each_old_secret_that_lost_its_id_and_counts_its_games(phone):
    for secret in ("unknown", "known"):
        phone.game.saves.identities.keep_old_secret(OldSecret(secret, None, phone.sharing.server.address))
    phone.server.players["known"], phone.server.events["old"] = "lost-id", {"playerId": "lost-id"}
    assert "has erased 1 game, and has forgotten you" in phone.forget()


def test_an_id_with_two_keys_is_erased_by_the_one_that_the_server_knows(phone):
    phone.game.saves.identities.put(Identity(phone.sharing.player_id, "another-key"), "joined")
    assert "has forgotten you" in phone.forget()
    assert phone.sharing.reminder is None


def test_an_erasure_that_was_done_in_part_leaves_only_the_rest_to_do(phone):
    win(phone.game), phone.run(), phone.sharing.reset_player_id()
    phone.server.players["another secret"] = taken = phone.sharing.player_id
    assert phone.forget().startswith(
        f"{ADDRESS} has erased 1 game, but you have not been erased wholly: "
        f"this device cannot speak for {taken}. "
    )
    assert phone.sharing.to_do.erasures == {ADDRESS: {taken}}


def test_forget_me_reaches_a_joined_id_that_the_server_has_yet_to_hear_of(phone):
    phone.game.saves.identities.put(Identity("joined-id", "key"), "joined")
    phone.forget()
    assert "joined-id" in phone.server.erased


def test_a_result_that_was_sent_under_an_id_that_is_joined_since_is_still_the_players(phone, tmp_path):
    win(phone.game, DAILY), phone.run()
    phone.game.import_save(Device(tmp_path / "laptop").game.export_save())
    assert status_of(phone) is ResultStatus.UNCOUNTED


def test_a_damaged_event_does_not_hide_the_result(phone):
    win(phone.game, DAILY), win(phone.game, DAILY)
    phone.game.saves.db.execute("UPDATE outbox SET body = substr(body, 2) WHERE position = 1")
    assert status_of(phone) is ResultStatus.SENDING


@pytest.mark.parametrize(
    ("first", "second", "told"),
    [
        ("waiting", "held", "Your result has not been sent."),
        ("delivered", "waiting", "Your result is being sent."),
        ("refused", "delivered", "Your result is sent, but not counted yet."),
        ("withheld", "refused", "Your result was refused by the server."),
    ],
)
def test_of_two_attempts_the_one_with_more_hope_of_counting_is_told_of(phone, first, second, told):
    win(phone.game, DAILY), win(phone.game, DAILY)
    phone.game.saves.db.execute("UPDATE outbox SET state = iif(position = 1, ?, ?)", [first, second])
    own = own_result(phone.sharing, DAY, DAILY.puzzle.rules, None)
    assert own.status.value == told
    assert [event.state for event in own.events] == [second]


@pytest.mark.parametrize("field", ["unranked", "anonymous"])
def test_a_servers_sentence_about_the_player_is_cut_short_and_only_text(phone, field):
    phone.results()
    answer = json.loads(phone.game.saves.remembered_results(DAY, DAILY.puzzle.rules))
    answer["you"] = {"rank": None, "turns": 4, "betterThan": None, "unranked": None}
    answer["you"][field] = "\x1b" + "x" * 999
    assert getattr(read_results(json.dumps(answer).encode()).you, field) == "x" * 199


def test_the_status_counts_queued_games_apart_from_earlier_ones_and_says_why_they_wait(home):
    win(Device(home).game)
    phone = Device(home, dsn=ADDRESS)
    phone.network.online = False
    win(phone.game), win(phone.game), phone.run()
    assert phone.sharing.status() == (
        "Sending is on. 2 games are queued. The server cannot be reached. "
        "1 earlier event will be sent only if you say so."
    )


def test_forget_me_asks_for_an_address_if_the_one_that_is_set_is_not_valid(home):
    with pytest.raises(SharingError, match="give its address"):
        Device(home, dsn="spoilt").sharing.forget_me()


def test_a_refusal_whose_reason_is_lost_is_still_counted(phone):
    win(phone.game), phone.game.saves.outbox.move(["waiting"], "refused")
    assert phone.sharing.refusals() == [(1, "No reason was kept.")]


def test_a_share_is_rounded_down_only_if_it_is_not_a_whole_percentage():
    standing = DailyResults(100, 4, {}, 0, 0, 0, [], You(71, 4, 0.29, None)).standing
    assert standing.startswith("Better than 29%")


def test_an_answer_whose_rank_is_no_number_holds_no_results(phone):
    phone.results()
    answer = json.loads(phone.game.saves.remembered_results(DAY, DAILY.puzzle.rules))
    answer["you"] = {"rank": "first", "turns": 4, "betterThan": None, "unranked": None}
    assert read_results(json.dumps(answer).encode()) is None
