"""The streak that a result boasts of, and the player's usual time."""

from datetime import timedelta, timezone

import pytest

from strata_game.play.setups import Setup
from strata_rules.notation import name_cells
from strata_rules.rulesets import CLASSIC
from strata_rules.solving.exact import solve
from tests.support.sessions import BOARD, NOON, WIN, act, win

TODAY = NOON.date()


def daily(days_ago):
    day = TODAY - timedelta(days_ago)
    return Setup.of(CLASSIC.daily(day), "daily", day)


def test_only_a_daily_that_is_won_on_its_day_carries_the_streak(game):
    game.clock = lambda: NOON - timedelta(1)
    win(game, daily(1))
    game.clock = lambda: NOON
    assert game.share_text(win(game, daily(0))).splitlines()[2] == "🔥 2-day streak"
    left = act(game, game.begin(daily(0)), "hint leave")
    assert [game.streak_of(each) for each in (left, win(game, daily(2)), win(game))] == [0, 0, 0]


def test_only_a_daily_can_be_past(game):
    assert game.is_past(win(game, daily(1)))
    assert not game.is_past(win(game))


@pytest.mark.parametrize(
    ("options", "usual"),
    [
        ({}, 25),
        ({"weekday": TODAY.weekday()}, 20),
        ({"weekday": TODAY.weekday(), "apart_from": TODAY}, 55),
        ({"weekday": (TODAY.weekday() + 1) % 7}, None),
    ],
)
def test_the_usual_time_is_the_median_of_the_days_asked_for(game, options, usual):
    times = {TODAY - timedelta(days_ago): time for days_ago, time in {0: 10, 1: 30, 7: 90, 14: 20}.items()}
    assert game.record()._replace(times_by_day=times).usual_time(**options) == usual


def test_only_a_daily_that_is_won_at_the_first_try_has_a_time(game):
    def moves(setup):
        return " ".join(name_cells(solve(setup.puzzle.board).moves))

    act(game, game.begin(BOARD), WIN)
    act(game, game.begin(daily(1)), "hint leave")
    act(game, game.begin(daily(1)), moves(daily(1)))
    won = act(game, game.begin(daily(0)), moves(daily(0)))
    assert game.record().times_by_day == {TODAY: won.active_ms}


@pytest.mark.parametrize("hours", [-13, 13])
def test_a_dailys_day_is_that_of_utc_whatever_the_players_clock_says(game, hours):
    game.clock = lambda: NOON.astimezone(timezone(timedelta(hours=hours)))
    assert game.can_be_ranked(game.begin(daily(0)))
