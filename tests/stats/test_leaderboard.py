import json
import random
from contextlib import closing
from datetime import UTC, date, datetime, timedelta

import pytest

from strata_events import decode_body
from strata_events.contract import SessionCompleted
from strata_rules.rulesets import CLASSIC, REASONED, Ruleset
from strata_stats.ingest.verify import verify
from strata_stats.maintenance.erasure import erase
from strata_stats.maintenance.pruning import prune
from strata_stats.reports.daily import daily
from strata_stats.reports.results import results
from strata_stats.reports.sessions import session_detail
from strata_stats.reports.standings import standings
from strata_stats.store.engine.database import Database
from strata_stats.store.sessions import sessions
from tests.support.messages import daily_win, take

DAY = date(2027, 1, 2)
IN_TIME = datetime(2027, 1, 2, 23, 59, 59, tzinfo=UTC)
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
    figures = daily(database, DAY, DAY)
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


def test_the_leaderboard_closes_before_the_solution_is_shown_and_ties_share_a_rank(database):
    take(
        database, daily_win(DAY, "a"), daily_win(DAY, "b"), daily_win(DAY, "c", durationMs=10**6), at=IN_TIME
    )
    take(database, daily_win(DAY, "read the solution", durationMs=1), at=IN_TIME + timedelta(seconds=1))
    figures = daily(database, DAY, DAY + timedelta(1))
    assert ([place.rank for place in figures.leaderboard], figures.entrants) == ([1, 1, 3], 4)


NO_DAILY = {"mode": "custom", "dailyDate": None}


@pytest.mark.parametrize("store_url", ["sqlite"], indirect=True)
@pytest.mark.parametrize("changes", [{}, NO_DAILY, {"turns": 1}, NO_DAILY | {"gameId": "other"}], ids=str)
def test_a_dailys_moves_are_hidden_until_its_day_is_over(database, changes):
    message = daily_win(DAY, "p", **changes)
    take(database, message)
    shown = [session_detail(database, message.message_id, DAY + timedelta(days)) for days in (-1, 0, 1)]
    assert [(detail.moves, detail.replay) for detail in shown[:2]] == [(None, None)] * 2
    assert shown[2].moves == MOVES
    assert daily(database, DAY, DAY).solution is None
    assert len(daily(database, DAY, DAY + timedelta(1)).solution) == CLASSIC.daily(DAY).par


def test_todays_solution_is_hidden_under_any_boards_name(database):
    message = daily_win(DAY, "p", **NO_DAILY, gameId="other", seed=1)
    take(database, message)
    assert session_detail(database, message.message_id, DAY).moves is None


def test_a_nickname_that_spells_moves_is_public_only_once_the_day_is_over(database):
    take(database, daily_win(DAY, name := " ".join(MOVES)), at=IN_TIME)
    names = [results(database, DAY, today).top[0].name for today in (DAY, DAY + timedelta(1))]
    assert names == [None, name]


def test_a_days_two_dailies_are_ranked_apart(database):
    day = REASONED.first_daily
    wins = (
        daily_win(day, "old"),
        daily_win(day, "new", rules=2),
        daily_win(day, "old", rules=2, durationMs=9000),
    )
    take(database, *wins, at=datetime.combine(day, IN_TIME.timetz()))
    boards = [daily(database, day, day, rules).leaderboard for rules in (1, 2, None)]
    assert [[place.player_name for place in board] for board in boards] == [["old"], *[["old", "new"]] * 2]


def test_ranks_equal_a_plain_sort_through_erasure_pruning_rebuilding_and_export(database, stats, tmp_path):
    chance, tries, firsts = random.Random(14), [], {}
    for player in range(150):
        for hour in range(chance.choice([1, 1, 2])):
            play = chance.choice([{}, {}, {}, SLOW, LOST, {"hints": 1}])
            time = chance.choice([1, 9000, chance.randrange(8000, 12_000)])
            tries.append(daily_win(DAY, f"p{player}", at=f"1{hour}:00:00Z", durationMs=time, **play))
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
    found = standings(database, stored)
    assert {key: each.rank for key, each in found.items() if not each.unranked} == ranks

    def figures(store):
        pages = [daily(store, DAY, DAY, offset=offset, limit=7) for offset in range(0, 150, 7)]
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
