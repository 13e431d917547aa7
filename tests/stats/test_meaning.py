"""What the figures mean, each on a few sessions that can be counted by hand."""

from datetime import UTC, date, datetime, timedelta

import pytest

from strata_rules import campaign
from strata_stats.reports.boards import hard_boards
from strata_stats.reports.comparison import activity_in, compare, period_before
from strata_stats.reports.pipeline import pipeline
from strata_stats.reports.players import players_by_period
from strata_stats.reports.stages import funnel
from strata_stats.reports.visits import visits_in
from strata_stats.store.queries.scope import Scope
from tests.support.messages import LATER, daily_win, envelope, take

ARRIVED = datetime(2026, 12, 30, 12, tzinfo=UTC)
on_sqlite = pytest.mark.parametrize("store_url", ["sqlite"], indirect=True)


def played(player, day, **fields):
    return envelope(playerId=player, completedAt=f"2026-12-{day:02}T10:00:00Z", **fields)


def compared(database, *scopes):
    return compare(*activity_in(database, scopes, LATER.date()))


def column(report, name):
    return {stage["stage"]: stage[name] for stage in report["stages"]}


def test_dailies_and_typed_codes_are_no_part_of_the_ladder(stats):
    stats.store(
        played("p", 1, stage=1, mode="stage", outcome="failed"),
        played("p", 1, stage=5, mode="daily", outcome="failed"),
        played("p", 1, stage=4, mode="custom"),
    )
    assert column(stats.report(), "playersGaveUp") == {1: 1}
    assert column(stats.report("--mode", "daily"), "sessions") == {5: 1}


def test_giving_up_is_stopping_for_good_after_a_loss_or_a_win(stats):
    stats.store(
        played("won before", 1, stage=1),
        played("won before", 10, stage=1, outcome="failed"),
        played("lost and left", 10, stage=1, outcome="failed"),
        played("won and left", 10, stage=2),
        played("won later", 10, stage=2, outcome="abandoned"),
        played("won later", 25, stage=2),
        played("finished", 10, stage=3),
    )
    report = stats.report("--from", "2026-12-05", "--to", "2026-12-20")
    assert column(report, "playersGaveUp") == {1: 1, 2: 1, 3: 0}
    assert column(report, "stoppedAfterWin") == {1: 0, 2: 1, 3: 0}


def test_with_a_filter_only_returns_that_match_it_count(stats):
    stats.store(
        *(played(player, 1, mode="daily") for player in "ab"),
        played("a", 2, mode="daily"),
        played("b", 2, mode="stage"),
    )
    assert stats.report("--mode", "daily")["retention"]["day1Retention"] == 0.5
    assert stats.report()["retention"]["day1Retention"] == 1


def test_a_player_who_upgrades_has_not_left(stats):
    stats.store(played("a", 1, appVersion="1"), played("a", 2, appVersion="2"))
    assert stats.report("--app-version", "1")["retention"]["day1Retention"] == 1


def test_returning_means_the_same_for_a_range_as_for_a_day(stats):
    stats.store(played("a", 1), played("a", 2), played("b", 2))
    retention = stats.report()["retention"]
    assert (retention["returning"], [day["returning"] for day in retention["days"]]) == (1, [0, 1])


@pytest.mark.parametrize(
    ("claimed", "day"),
    [
        ("1970-01-01T00:00:00Z", "2026-12-30"),
        ("2016-12-01T00:00:00Z", "2026-12-30"),
        ("2017-01-01T00:00:00Z", "2017-01-01"),
        ("2026-12-31T00:03:00Z", "2026-12-31"),
        ("2026-12-31T00:05:00Z", "2026-12-30"),
        ("2999-01-01T00:00:00Z", "2026-12-30"),
    ],
)
def test_a_time_that_cannot_be_true_gives_way_to_the_arrival(stats, claimed, day):
    stats.store(envelope(completedAt=claimed), at=ARRIVED.replace(hour=23, minute=59))
    assert [each["date"] for each in stats.report()["days"]] == [day]


def test_a_session_dated_1970_does_not_spoil_retention(stats):
    ancient = (envelope(playerId=player, completedAt="1970-01-01T00:00:00Z") for player in "ab")
    stats.store(played("a", 1), played("b", 1), played("a", 2), *ancient, at=ARRIVED)
    assert stats.report()["retention"]["day1Retention"] == 0.5


def test_among_many_games_ours_comes_first_and_the_cut_is_announced(stats):
    stats.store(*(envelope(gameId=f"a{number}") for number in range(510)), envelope(gameId="strata-relay"))
    stats.store(envelope(gameId="z"), envelope(gameId="z"))
    assert [stage["gameId"] for stage in stats.report()["stages"][:3]] == ["strata-relay", "z", "a0"]
    assert "first 500" in stats("report").stderr
    assert "first 500" not in stats("report", "--game", "a99").stderr


def test_lag_is_the_median_age_on_arrival_of_what_can_be_believed(database):
    ages = [timedelta(seconds=seconds) for seconds in (-60, 1, 5, 900, 1000)] + [timedelta(-300_000)] * 3
    take(database, envelope(), *(envelope(completedAt=(LATER - age).isoformat()) for age in ages))
    assert pipeline(database, Scope()).median_lag_ms == 5000


def test_the_pipeline_shows_a_mismatch_on_the_day_that_it_arrived(database):
    forged = daily_win(date(2027, 1, 1), "forger", turns=1)
    take(database, forged, forged)
    figures = pipeline(database, Scope(LATER.date(), LATER.date()))
    assert ([each.player_name for each in figures.latest_mismatches], figures.last_received_at) == (
        ["forger"],
        LATER,
    )
    assert pipeline(database, Scope()).duplicates == 1


@on_sqlite
def test_a_period_counts_each_person_once(database):
    take(database, *(played(f"p{number}", day) for number in range(10) for day in (1, 2, 3, 4)))
    periods = players_by_period(*visits_in(database, [Scope()]), date(2026, 12, 6), days=3)
    assert [(each.last.day, each.players, each.new) for each in periods] == [(3, 10, 10), (4, 10, 0)]


@on_sqlite
def test_a_comparison_gives_shares_for_amounts_and_points_for_rates(database):
    before = [played("a", 7, appVersion="1"), played("b", 1, appVersion="1", outcome="failed")]
    take(database, *before, *(played("a", day, appVersion="2") for day in (8, 9, 14)))
    week = Scope(date(2026, 12, 8), date(2026, 12, 14))
    change = compared(database, week, period_before(week, LATER)).change
    assert (change.sessions, change.players, change.wins, change.returning) == (0.5, -0.5, 0.5, None)
    assert compared(database, Scope(app_version="2"), Scope(app_version="1")).change == change
    assert period_before(Scope(), LATER) is period_before(Scope(date.min, date.max), LATER) is None


@on_sqlite
def test_a_comparison_says_which_changes_could_be_chance(database):
    take(database, *(envelope(appVersion=v, outcome=o) for v, o in [("1", "won"), ("2", "failed")] * 3))
    take(database, envelope(appVersion="3", outcome="won"), envelope(appVersion="3", outcome="failed"))
    unsure = [compared(database, Scope(app_version=v), Scope(app_version="1")).could_be_chance for v in "23"]
    assert unsure == [["day1", "day7"], ["wins", "day1", "day7"]]


def board(place, wins, losses, grade=2, **fields):
    ours = {
        "gameId": "strata-relay",
        "rulesVersion": 2,
        "mode": "stage",
        "campaignBoard": place,
        "grade": grade,
    }
    return [envelope(outcome=outcome, **ours | fields) for outcome in ["won"] * wins + ["failed"] * losses]


def test_a_board_is_hard_only_if_it_is_clearly_behind_its_grade(database):
    usual, unlucky, few, other_grade = (
        board(1, 80, 20),
        board(2, 14, 8),
        board(3, 0, 5),
        board(4, 3, 27, grade=3),
    )
    helped = board(5, 10, 10) + board(5, 20, 0, hints=1)
    dailies = [
        each
        for day, wins in (("2027-01-04", 30), ("2027-01-11", 15))
        for each in board(None, wins, 30 - wins, mode="daily", dailyDate=day)
    ]
    take(database, *usual, *unlucky, *few, *other_grade, *helped, *dailies)
    found = [
        (each.campaign_board or each.daily_date, each.wins.share) for each in hard_boards(database, Scope())
    ]
    assert found == [(date(2027, 1, 11), 0.5), (5, 0.25)]


@on_sqlite
def test_the_campaign_is_followed_board_by_board(database):
    take(
        database, *board(1, 1, 2, playerId="a"), *board(1, 1, 0, playerId="b"), *board(2, 1, 0, playerId="b")
    )
    steps = funnel(database, Scope(), "campaign").stages
    assert [(each.stage, each.lost.count, each.lost.base) for each in steps] == [(1, 1, 2), (2, 1, 1)]
    assert funnel(database, Scope(), "ladder").stages == []


@on_sqlite
def test_made_up_boards_neither_lengthen_our_campaign_nor_fill_its_page(database):
    last = len(campaign.BOARDS)
    made_up = [each for place in range(last + 1, 300) for each in board(place, 1, 0)]
    take(database, *board(last, 1, 0, playerId="finisher"), *made_up)
    listed = funnel(database, Scope(game="strata-relay"), "campaign")
    assert (listed.stages[0].players_gave_up, len(listed.stages), listed.is_cut_short) == (0, 100, True)
