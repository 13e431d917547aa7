"""How often the game troubles a server that is slow, away or busy."""

import pytest

from strata_events.http.protocol import Response
from strata_game.play.setups import Setup
from tests.support.sessions import NOON, states, win
from tests.support.statistics_server import StatisticsServer

DAILY = Setup.for_day(NOON.date())


def test_tries_grow_rarer_while_they_fail_and_are_quick_again_after_a_success(phone):
    phone.server.interruption = away = Response(503, {}, b"{}")
    win(phone.game)
    for _ in range(30):
        phone.run(1)
    assert 3 < len(phone.server.requests) < 10
    phone.server.interruption = None
    phone.run(60)
    phone.server.interruption = away
    win(phone.game), phone.run()
    phone.server.interruption = None
    phone.run(1)
    assert states(phone.game.saves) == ["delivered"] * 2


def test_results_that_lack_the_player_are_fetched_ever_more_seldom(phone):
    for _ in range(20):
        phone.results(1)
    assert 2 < len(phone.server.requests) < 10


def test_a_pause_that_one_server_asked_for_does_not_hold_for_the_next(phone):
    phone.server.interruption = Response(429, {"retry-after": "900"}, b"{}")
    win(phone.game), phone.run()
    phone.network.server = StatisticsServer()
    phone.sharing.turn_on("https://elsewhere.example", send_earlier=True), phone.run()
    assert states(phone.game.saves) == ["delivered"]


@pytest.mark.parametrize(("headers", "seconds"), [({"retry-after": "120"}, 119), ({}, 0)])
def test_results_that_failed_are_not_asked_for_again_at_once(phone, headers, seconds):
    phone.server.interruption = Response(503, headers, b"{}")
    phone.results(), phone.results(seconds)
    assert len(phone.server.requests) == 1


def test_a_slow_answer_is_not_asked_for_twice(phone):
    win(phone.game), phone.game.tick()
    for _ in range(3):
        phone.game.results(DAILY)
    phone.run(100)
    assert [request.method for request in phone.server.requests] == ["POST", "GET"]


def test_results_are_fetched_again_as_soon_as_a_delayed_game_is_delivered(phone):
    phone.server.interruption = Response(503, {"retry-after": "30"}, b"{}")
    win(phone.game, DAILY), phone.run()
    phone.server.interruption = None
    assert phone.results(29.9).you is None
    assert phone.results(0.1).you.rank == 37


def test_looking_at_results_does_not_hurry_an_introduction_that_failed(phone):
    phone.server.interruption = Response(503, {}, b"{}")
    phone.sharing.rename("Ada"), phone.run(), phone.results()
    assert [request.method for request in phone.server.requests] == ["POST", "GET"]


def test_an_erasure_is_soon_tried_again_however_long_the_last_one_took(phone):
    phone.network.online = False
    phone.forget()
    for _ in range(8):
        phone.run(60)
    for seconds in (60, 1):
        phone.network.online = True
        phone.run(seconds)
        assert phone.sharing.reminder is None
        phone.network.online = False
        phone.forget()
