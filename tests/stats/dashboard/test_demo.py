"""The demo's simulated players must give the dashboard the trends that it is there to show."""

from collections import Counter
from contextlib import closing
from datetime import UTC, datetime, timedelta
from random import Random

import pytest

from strata_stats.demo import fill, mishaps
from strata_stats.demo.players import NEW_VERSION, OLD_VERSION, simulate
from strata_stats.ingest.examine import Accepted
from strata_stats.store.engine.database import Database
from tests.support.dashboard import client

NOW = datetime(2031, 3, 3, 0, 0, 20, tzinfo=UTC)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with closing(Database(f"sqlite:///{tmp_path_factory.mktemp('demo')}/store")) as database:
        database.migrate()
        fill(database, NOW, players=150)
        yield client(database, NOW)


@pytest.fixture(scope="module")
def events():
    return list(simulate(80, Random(1), NOW))


def figures(demo, name, **filters):
    return demo.get(f"/api/{name}", params={"period": "all"} | filters).json()


def test_the_demo_has_every_page_filled_even_in_the_first_minute_of_a_day(demo):
    assert demo.get("/api/pipeline").json()["mismatches"] == 3
    assert demo.get("/api/daily").json()["entrants"]
    for path in ("campaign", "stages", "cohorts", "first-pulses?date=2031-03-01", "versions"):
        answer = demo.get(f"/api/{path}")
        assert (answer.status_code, len(answer.json()) > 3) == (200, True), path


def test_the_ladder_has_a_cliff_where_players_take_longer_and_need_more_help(demo):
    stages = figures(demo, "stages")
    cliff = min(stages, key=lambda stage: stage["winRate"])
    assert cliff["stage"] == 4
    for measure in ("medianDurationMs", "hintRate", "undoRate", "meanOverPar"):
        assert cliff[measure] > stages[0][measure], measure


def test_one_board_of_the_campaign_is_too_hard_for_its_grade(demo):
    assert [board["campaignBoard"] for board in figures(demo, "hard-boards")] == [7]


def test_the_new_version_keeps_its_players_better(demo):
    versions = figures(demo, "versions")
    assert (versions["baselineVersion"], versions["currentVersion"]) == (OLD_VERSION, NEW_VERSION)
    assert min(versions["change"]["day1"], versions["change"]["day7"]) > 0.1


def test_the_pipeline_has_several_causes_of_dead_letters_and_a_short_lag(demo):
    pipeline = figures(demo, "pipeline")
    kinds = {cause["kind"] for cause in pipeline["causes"]}
    assert kinds == {"php-serialized", "schema", "conflict", "unreadable-line"}
    assert 0 < pipeline["medianLagMs"] < 5000


def test_the_new_version_came_three_weeks_ago_and_brought_the_campaign(events):
    released = min(event.started_at for event in events if event.app_version == NEW_VERSION)
    assert timedelta(weeks=2) < NOW - released < timedelta(weeks=3, days=1)
    assert {event.app_version for event in events if event.campaign_board} == {NEW_VERSION}


def test_there_is_some_of_every_mode_and_outcome_and_most_players_have_a_name(events):
    assert {event.mode for event in events} == {"stage", "daily", "custom"}
    assert {event.outcome for event in events} == {"won", "failed", "abandoned"}
    assert any(event.mode == "stage" and event.grade and not event.campaign_board for event in events)
    assert {event.outcome for event in events if event.hints} == {"won"}
    names = list({event.player_id: event.player_name for event in events}.values())
    assert 0 < names.count(None) < len(names) / 4


def test_only_a_daily_that_was_not_won_is_tried_again(events):
    tries = Counter((event.player_id, event.daily_date) for event in events if event.daily_date)
    firsts = [
        event for event in events if event.attempt == 1 and tries[event.player_id, event.daily_date] > 1
    ]
    assert {event.outcome for event in firsts} == {"failed", "abandoned"}


def test_games_are_played_at_all_hours_of_their_own_day(events):
    assert len({event.started_at.hour for event in events}) > 20
    assert [event for event in events if event.daily_date not in (None, event.started_at.date())] == []


def test_a_few_games_arrive_a_day_late_or_twice_and_none_in_the_future(events):
    arrivals = [each for each in mishaps.arrivals(events, Random(1), NOW) if isinstance(each, Accepted)]
    late = sum((each.received_at - each.received.message.completed_at).days == 1 for each in arrivals)
    repeats = len(arrivals) - len({each.received.message_id for each in arrivals})
    assert 0 < late < len(arrivals) / 10
    assert 0 < repeats < len(arrivals) / 50
    assert max(each.received_at for each in arrivals) <= NOW
