import json
import random
from contextlib import closing
from datetime import UTC, date, datetime, time, timedelta

import pytest

from strata_events.contract import SessionCompleted
from strata_events.serializer.body import decode_body
from strata_rules.errors import NoSuchBoardError
from strata_rules.notation import name_cells
from strata_rules.rulesets import CLASSIC, REASONED, Ruleset
from strata_stats.ingest.verify import verify
from strata_stats.maintenance.erasure import erase
from strata_stats.maintenance.pruning import prune
from strata_stats.reports.daily import daily
from strata_stats.reports.first_pulses import first_pulses
from strata_stats.reports.results import results
from strata_stats.reports.sessions import session_detail
from strata_stats.reports.standings import standing_of
from strata_stats.store.engine.database import Database
from strata_stats.store.sessions import sessions
from tests.support.messages import daily_win, take

DAY = date(2027, 1, 2)
IN_TIME = datetime(2027, 1, 2, 23, 59, 59, tzinfo=UTC)
CLOSING = datetime(2027, 1, 3, 1, tzinfo=UTC)
MOMENT = timedelta(milliseconds=1)
MOVES = json.loads(daily_win(DAY, "").body)["moves"]
LOST = {"outcome": "abandoned", "moves": MOVES[:1], "turns": 1}
SLOW = {"moves": [MOVES[0]] * 3 + MOVES, "turns": 7}


@pytest.mark.parametrize(
    ("changes", "verdict", "reason"),
    [
        ({}, "verified", ""),
        (LOST, "verified", ""),
        ({"par": 99}, "verified", ""),
        ({"moves": [], "turns": 0, "outcome": "abandoned"}, "verified", ""),
        ({"moves": None}, "unverifiable", "no moves"),
        ({"gameId": "other"}, "unverifiable", "another game"),
        ({"rulesVersion": 99}, "unverifiable", "rules version"),
        ({"stage": 6}, "unverifiable", "unknown stage"),
        (LOST | {"outcome": "won"}, "mismatch", "end as abandoned"),
        (LOST | {"outcome": "failed"}, "mismatch", "end as abandoned"),
        ({"turns": 1}, "mismatch", "1 turns are claimed"),
        ({"moves": [*MOVES, MOVES[0]], "turns": 5}, "mismatch", "follow the end"),
        ({"moves": ["z9"]}, "mismatch", "not on ground"),
        ({"seed": -1}, "mismatch", "no such board"),
        ({"dailyDate": "2027-01-01"}, "mismatch", "not that day's"),
        ({"dailyDate": "2026-01-01"}, "mismatch", "no such board"),
        ({"dailyDate": None}, "mismatch", "no date"),
    ],
)
def test_replay_gives_the_verdict(changes, verdict, reason):
    finding = verify(decode_body(daily_win(DAY, "p", **changes).body, SessionCompleted), DAY)
    assert finding.verdict == verdict
    assert reason in (finding.reason or "")


def test_a_day_that_has_not_begun_is_never_dealt(monkeypatch):
    event = decode_body(daily_win(DAY, "p").body, SessionCompleted)
    monkeypatch.delattr(Ruleset, "daily")
    assert verify(event, DAY - timedelta(1)) == ("mismatch", "that daily had not begun")


def test_only_verified_unhelped_first_attempts_are_ranked_by_pulses_then_time(database):
    take(
        database,
        daily_win(DAY, "many pulses", durationMs=1400, par=7, **SLOW),
        daily_win(DAY, "scripted", durationMs=0),
        daily_win(DAY, "second", durationMs=9000),
        daily_win(DAY, "first", durationMs=5000, at="23:30:00-00:20"),
        daily_win(DAY, "forger", **LOST | {"outcome": "won"}),
        daily_win(DAY, "forger", at="11:00:00Z"),
        daily_win(DAY, "helped", hints=1),
        daily_win(DAY, "retried", at="12:00:00Z"),
        daily_win(DAY, "first event lost", attempt=2),
        daily_win(DAY, "practised", at="11:00:00Z"),
        daily_win(DAY, "a day late", at="23:02:00-01:00"),
        daily_win(DAY, "no moves", moves=None),
        at=IN_TIME,
    )
    # The real first attempts arrive later, and by their offsets only look later.
    take(
        database,
        daily_win(DAY, "retried", at="13:00:00+02:00", **LOST),
        daily_win(DAY, "practised", mode="custom", dailyDate=None),
    )
    figures = daily(database, DAY, IN_TIME)
    assert [place.player_name for place in figures.leaderboard] == [
        "first",
        "second",
        "many pulses",
    ]
    assert (figures.entrants, figures.wins_by_turns, figures.helped_wins, figures.abandoned) == (
        6,
        {4: 3, 7: 1},
        1,
        1,
    )


def test_the_leaderboard_closes_an_hour_after_its_day_and_ties_share_a_rank(database):
    take(database, daily_win(DAY, "a"), daily_win(DAY, "b"), at=IN_TIME)
    take(database, daily_win(DAY, "night owl", at="23:59:00Z", durationMs=10**6), at=CLOSING - MOMENT)
    take(database, daily_win(DAY, "began too late", at="23:01:00-01:00"), at=CLOSING - MOMENT)
    take(database, daily_win(DAY, "read the solution", durationMs=1000), at=CLOSING)
    figures = daily(database, DAY, CLOSING)
    assert ([place.rank for place in figures.leaderboard], figures.entrants) == ([1, 1, 3], 4)
    assert figures.leaderboard[2].player_name == "night owl"
    with pytest.raises(NoSuchBoardError, match=str(DAY)):
        first_pulses(database, DAY, CLOSING - MOMENT)
    assert first_pulses(database, DAY, CLOSING)


@pytest.mark.parametrize("store_url", ["sqlite"], indirect=True)
@pytest.mark.parametrize(
    ("first", "expected"),
    [
        (LOST, (1, 1, [])),
        ({"hints": 1}, (1, 0, [])),
        (SLOW, (1, 0, [7])),
        ({"mode": "custom", "dailyDate": None}, (0, 0, [])),
    ],
    ids=["lost", "helped", "slow", "practice"],
)
@pytest.mark.parametrize("set_back_to", ["09:00:00Z", "00:00:00+01:00"])
def test_a_second_try_with_the_clock_set_back_never_betters_the_first(database, first, expected, set_back_to):
    take(database, daily_win(DAY, "p", **first), at=IN_TIME - timedelta(hours=1))
    take(database, daily_win(DAY, "p", at=set_back_to), at=IN_TIME)
    figures = daily(database, DAY, IN_TIME)
    if first is SLOW and "+" in set_back_to:  # By the player's own word, they saw the board the day before.
        expected = (0, 0, [])
    assert (figures.entrants, figures.abandoned, [place.turns for place in figures.leaderboard]) == expected


def test_a_second_attempt_that_overtakes_the_first_does_not_cost_its_rank(database):
    take(database, daily_win(DAY, "p", at="11:00:00Z", attempt=2, **LOST), at=IN_TIME - MOMENT)
    take(database, daily_win(DAY, "p"), at=IN_TIME)
    assert [place.rank for place in daily(database, DAY, IN_TIME).leaderboard] == [1]


NO_DAILY = {"mode": "custom", "dailyDate": None}


@pytest.mark.parametrize("store_url", ["sqlite"], indirect=True)
@pytest.mark.parametrize("changes", [{}, NO_DAILY, {"turns": 1}, NO_DAILY | {"gameId": "other"}], ids=str)
def test_a_dailys_moves_are_hidden_until_its_leaderboard_closes(database, changes):
    message = daily_win(DAY, "p", **changes)
    take(database, message)
    shown = [
        session_detail(database, message.message_id, now)
        for now in (IN_TIME - timedelta(1), CLOSING - MOMENT, CLOSING)
    ]
    assert [(detail.moves, detail.replay) for detail in shown[:2]] == [(None, None)] * 2
    assert shown[2].moves == MOVES
    assert daily(database, DAY, CLOSING - MOMENT).solution is None
    assert len(daily(database, DAY, CLOSING).solution) == CLASSIC.daily(DAY).par


def test_todays_solution_is_hidden_under_any_boards_name(database):
    message = daily_win(DAY, "p", **NO_DAILY, gameId="other", seed=1)
    take(database, message)
    assert session_detail(database, message.message_id, CLOSING - MOMENT).moves is None


@pytest.mark.parametrize("store_url", ["sqlite"], indirect=True)
@pytest.mark.parametrize("rules", [1, 2])
def test_a_nickname_that_spells_an_open_daily_is_anonymous_on_every_leaderboard(database, rules):
    day = REASONED.first_daily
    assert name_cells(REASONED.daily(day).solution.moves) == ["a2", "a2", "b4", "c4"]
    innocent = ["R2D2", "Ada1 Bee2", "b4 dawn"]
    spoiling = [
        "a2\u00d72 b4 c4",
        "A2 twice, then B4",
        "\uff41\uff12 \uff42\uff14",
        "a-2 \u0441-4",
        "2a 2a 4b 4c",
    ]
    midnight = datetime.combine(day, time(tzinfo=UTC))

    def shown(on, now):
        return [leader.name for leader in results(database, on, now, rules if on == day else 1).top]

    for on, version in ((day - timedelta(1), 1), (day, rules)):
        names = enumerate(innocent + spoiling)
        wins = (daily_win(on, name, rules=version, durationMs=5000 + place) for place, name in names)
        take(database, *wins, at=midnight + timedelta(minutes=30))
        assert shown(on, midnight + timedelta(hours=25) - MOMENT) == innocent + [None] * len(spoiling)
        assert shown(on, midnight + timedelta(hours=25)) == innocent + spoiling


def test_a_days_two_dailies_are_ranked_apart(database):
    day = REASONED.first_daily
    wins = (
        daily_win(day, "old"),
        daily_win(day, "new", rules=2),
        daily_win(day, "old", rules=2, durationMs=9000),
    )
    take(database, *wins, at=(now := datetime.combine(day, IN_TIME.timetz())))
    boards = [daily(database, day, now, rules).leaderboard for rules in (1, 2, None)]
    assert [[place.player_name for place in board] for board in boards] == [["old"], *[["old", "new"]] * 2]


def test_ranks_equal_a_plain_sort_through_erasure_pruning_rebuilding_and_export(database, stats, tmp_path):
    chance, tries, firsts = random.Random(14), [], {}
    for player in range(150):
        for hour in range(chance.choice([1, 1, 2])):
            play = chance.choice([{}, {}, {}, SLOW, LOST, {"hints": 1}])
            taken = chance.choice([1, 9000, chance.randrange(8000, 12_000)])
            tries.append(daily_win(DAY, f"p{player}", at=f"1{hour}:00:00Z", durationMs=taken, **play))
            firsts.setdefault(f"p{player}", (json.loads(tries[-1].body), tries[-1].message_id))
    chance.shuffle(tries)
    for start in range(0, len(tries), 40):
        take(database, *tries[start : start + 40], *tries[:3], at=IN_TIME)
    for name in ("p1", "p2", "p3"):
        erase(database, f"id-of-{name}")
        del firsts[name]
    scores = {
        message_id: (event["turns"], event["durationMs"])
        for event, message_id in firsts.values()
        if event["outcome"] == "won" and not event["hints"] and event["durationMs"] > 1
    }
    ranks = {key: 1 + sum(other < score for other in scores.values()) for key, score in scores.items()}
    with database.reading() as connection:
        stored = sessions.page_after(connection, 0, 1000).values()
        found = {each.details.message_id: standing_of(connection, each.facts) for each in stored}
    assert {key: each.rank for key, each in found.items() if not each.unranked} == ranks

    def figures(store):
        pages = [daily(store, DAY, IN_TIME, offset=offset, limit=7) for offset in range(0, 150, 7)]
        return pages[0].entrants, [place.rank for page in pages for place in page.leaderboard]

    expected = len(firsts), sorted(ranks.values())
    assert figures(database) == expected
    assert sum(prune(database, IN_TIME + timedelta(1))) == len(stored)
    stats("rebuild")
    assert figures(database) == expected
    copy = f"sqlite:///{tmp_path}/copy.sqlite3"
    stats("import", "-", stdin=stats("export").stdout, STRATA_DATABASE_URL=copy)
    with closing(Database(copy)) as restored:
        assert figures(restored) == expected
