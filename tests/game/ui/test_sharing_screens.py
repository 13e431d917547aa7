"""The screens about sending, in the states that have the most to say."""

import json

import pytest

from strata_events.http.protocol import Response
from strata_game.platform.desktop.painter import text_width
from strata_game.play.setups import Setup
from strata_game.telemetry.consent import WHAT_IS_PUBLIC, WHAT_IS_SENT, WHAT_YOU_GET
from strata_game.ui.drawing import Text
from strata_game.ui.events import Shown, Typed
from strata_game.ui.scenes.results import Results
from strata_game.ui.scenes.sharing import ForgetMe, Sending
from tests.support.player import SIZES, Player
from tests.support.sessions import NOON, open_game, states, win
from tests.support.statistics_server import ADDRESS, FakeNetwork, StatisticsServer

DAILY = Setup.for_day(NOON.date())
HIDDEN = "You are shown as anonymous for now, because your nickname could spell out a daily's moves."


def show(player, scene, *arguments):
    player.app.navigator.do(lambda: scene(player.game, player.platform, *arguments))
    player.app.handle(Shown(True))
    player.wait(3)


def import_an_unsent_win(player, folder):
    win(other := open_game(folder), DAILY)
    player.game.import_save(other.export_save())


def troubles(player, network, folder):
    """Leads the player through each state, and yields words that its screen must show."""
    sharing, server = player.game.sharing, network.server
    sharing.turn_on(send_earlier=True)
    import_an_unsent_win(player, folder)
    show(player, Results, DAILY)
    yield "Your result has not been sent"
    player.press("Send it")
    player.wait(3)
    answer = json.loads(player.saves.remembered_results(NOON.date(), DAILY.puzzle.rules))
    answer["you"]["anonymous"] = HIDDEN
    server.interruption = Response(200, {}, json.dumps(answer).encode())
    player.wait(62)
    yield "shown as anonymous"
    server.interruption, network.online = None, False
    import_an_unsent_win(player, folder / "another")
    sharing.rename("Wilhelmina Mountjoy")
    win(player.game)
    show(player, Sending)
    yield "Still to do: tell the server your nickname and that your devices are one player."
    network.online = True
    server.erased.add(sharing.player_id)
    player.wait(62)
    yield "the server has erased"
    network.online = False
    player.press("Forget me")
    yield "It cannot be undone"
    player.press("Erase my games")
    yield "You have not been erased yet"
    show(player, Sending)
    yield f"Still to do: erase you at {ADDRESS}."


@pytest.mark.parametrize("size", SIZES[:5], ids=str)
def test_each_trouble_is_told_in_type_that_can_be_read(home, tmp_path, size):
    player = Player(home, size, text_width=text_width, network=(network := FakeNetwork()))
    for words in troubles(player, network, tmp_path / "other"):
        assert words in player.words
        lines = [command for command in player.app.page.commands if isinstance(command, Text)]
        assert [line.words for line in lines if line.size < 11] == [], words


def test_a_result_that_the_server_does_not_count_can_be_sent_again(home):
    player = Player(home, network=(network := FakeNetwork()))
    player.game.sharing.turn_on(send_earlier=True)
    win(player.game, DAILY)
    player.wait(3)
    network.server.events.clear()
    show(player, Results, DAILY)
    assert "sent, but not counted yet" in player.words
    player.wait(30)
    player.press("Send again")
    player.wait(3)
    assert "Rank 37" in player.words
    assert states(player.saves) == ["delivered"]


def test_forget_me_asks_for_the_address_if_the_device_knows_none(home):
    player = Player(home)
    show(player, ForgetMe)
    player.press("Enter its address")
    player.app.handle(Typed(f"{ADDRESS}/daily?date=2027-03-09"))
    player.key("enter")
    player.press("Erase my games")
    assert list(player.game.sharing.to_do.erasures) == [ADDRESS]
    player.press("Stop trying")
    player.key("y")
    assert player.game.sharing.reminder is None


def test_home_leads_a_player_whom_the_server_erased_to_the_reason(home):
    player = Player(home, network=(network := FakeNetwork()))
    player.game.sharing.turn_on(send_earlier=True)
    network.server.erased.add(player.game.sharing.player_id)
    win(player.game)
    player.wait(3)
    player.press("See to it")
    assert "the server has erased" in player.words


def test_a_result_that_was_sent_again_is_given_time_to_be_counted(home):
    class NeverCounting(StatisticsServer):
        def answer(self, request):
            self.events.clear()
            return super().answer(request)

    player = Player(home, network=(network := FakeNetwork()))
    network.server = NeverCounting()
    player.game.sharing.turn_on(send_earlier=True)
    win(player.game, DAILY)
    show(player, Results, DAILY)
    player.wait(30)
    player.press("Send again")
    player.wait(3)
    assert "sent, but not counted yet" in player.words
    assert "Send again" not in player.words


@pytest.mark.parametrize("keys", ["d", "o h"], ids=["the invitation", "settings"])
def test_a_player_is_told_all_that_sending_means_before_they_can_agree(home, keys):
    player = Player(home, network=FakeNetwork())
    win(player.game, DAILY)
    player.key(*keys.split(), "o")
    text = player.app.outline().text
    assert {ADDRESS, WHAT_YOU_GET, WHAT_IS_PUBLIC, WHAT_IS_SENT} <= set(text)
    assert any(words in player.words for words in ("already finished are sent too", "send 1 earlier game"))


def test_imported_games_can_be_sent_later_and_a_refusal_is_told(home, tmp_path):
    player = Player(home, network=(network := FakeNetwork()))
    player.game.sharing.turn_on(send_earlier=True)
    import_an_unsent_win(player, tmp_path / "other")
    network.server.refusal = "It is too old."
    player.press("Settings", "Send games", "Send 1 earlier game")
    player.wait(3)
    assert player.app.outline().announcement.endswith("1 game refused: It is too old.")
    player.press("Turn off")
    assert not player.game.sharing.is_on


def test_a_typed_address_is_named_before_it_is_agreed_to_and_a_bad_one_can_be_changed(home):
    player = Player(home, network=FakeNetwork())
    player.key("o", "a")
    assert player.app.outline().field.text == ADDRESS
    player.app.handle(Typed("elsewhere.example/gam", replaces=True))
    player.key("enter")
    player.wait(2)
    assert "No statistics server" in player.app.outline().announcement
    player.key("c", "e", "enter")
    player.wait(2)
    assert "Where your games go https://elsewhere.example/game" in player.words


def test_an_erasure_that_failed_is_followed_from_home_and_can_be_tried_at_once(home):
    player = Player(home, network=(network := FakeNetwork()))
    player.game.sharing.turn_on(send_earlier=True)
    win(player.game)
    player.wait(3)
    network.online = False
    player.key("o", "f", "y", "escape", "escape")
    assert player.game.sharing.reminder in player.words
    player.press("See to it")
    network.online = True
    player.press("Try now")
    assert (network.server.events, "Stop trying" in player.words) == ({}, False)


def test_a_player_who_stops_trying_to_be_erased_is_offered_it_afresh(home):
    player = Player(home, network=(network := FakeNetwork()))
    network.online = False
    player.press("Settings", "Forget me", "Erase my games", "Stop trying", "Stop")
    assert "Erase my games" in player.words


def choices(player):
    return [button.label for _, button in player.app.page.buttons if button.label]


def test_a_player_who_has_agreed_is_spared_the_explanation_only_while_there_is_more_to_say(home):
    player = Player(home, network=(network := FakeNetwork()))
    player.game.sharing.turn_on(send_earlier=True)
    player.key("o", "h")
    assert WHAT_IS_SENT in player.app.outline().text
    network.online = False
    player.game.sharing.rename("Ann")
    player.wait(2)
    assert player.app.outline().text[1:] == ["Where your games go", ADDRESS]


def test_a_player_who_has_not_agreed_gets_the_whole_explanation_though_an_erasure_is_owed(home):
    player = Player(home, network=(network := FakeNetwork()))
    network.online = False
    player.key("o", "f", "y", "escape", "h")
    assert WHAT_IS_SENT in player.app.outline().text
    assert choices(player) == ["Turn on"]


def test_a_player_whom_the_server_erased_may_finish_the_erasure_or_hear_all_about_a_new_server(home):
    player = Player(home, network=(network := FakeNetwork()))
    player.game.sharing.turn_on(send_earlier=True)
    network.server.erased.add(player.game.sharing.player_id)
    win(player.game)
    player.wait(3)
    player.key("o", "h")
    assert choices(player)[-1] == "Forget me, under every id"
    assert WHAT_IS_SENT not in player.app.outline().text
    show(player, Sending, "https://elsewhere.example/game")
    assert "Forget me, under every id" not in choices(player)
    assert WHAT_IS_SENT in player.app.outline().text


class SilentNetwork(FakeNetwork):
    def fetch(self, server, request, then):
        """The answer never comes."""


@pytest.mark.parametrize(
    ("keys", "words", "offered"),
    [("a enter", "Looking for the server...", ["Change it"]), ("f y", "Asking the server...", [])],
)
def test_a_screen_that_waits_for_the_server_says_so(home, keys, words, offered):
    player = Player(home, network=SilentNetwork())
    player.key("o", *keys.split())
    assert (player.app.outline().announcement, choices(player)) == (words, offered)


def test_an_erasure_at_a_second_server_is_asked_about_though_the_first_is_still_owed(home):
    player = Player(home, network=SilentNetwork())
    player.key("o", "f", "y")
    show(player, ForgetMe, "https://elsewhere.example/game")
    assert "every game that has been sent to https://elsewhere.example/game" in player.words
