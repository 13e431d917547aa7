"""Every figure beside a plain computation, over late, repeated and shuffled events with offset times."""

import json
import random
from collections import Counter
from datetime import UTC, date, datetime, timedelta, timezone
from statistics import mean, median

import pytest

from strata_stats.figures import Scope
from strata_stats.store import lookups, retention, totals
from strata_stats.store.leaderboard import standings
from tests.support.messages import LATER, daily_win, envelope, take

TODAY = date(2027, 5, 30)


def make_events():
    chance, events = random.Random(7), []
    for number in range(1500):
        moment = datetime(2027, 5, 1, tzinfo=UTC) + timedelta(seconds=chance.randrange(30 * 86400))
        stamp = moment.astimezone(timezone(timedelta(hours=chance.randint(-11, 13)))).isoformat()
        optional = {
            "playerId": f"p{int(chance.expovariate(1 / 70))}",
            "completedAt": stamp,
            "mode": chance.choice(["stage", "custom"]),
            **{name: chance.randrange(3) for name in ("par", "hints", "undos")},
        }
        fields = {name: value for name, value in optional.items() if chance.random() < 0.9} | {
            "gameId": chance.choice(["a", "a", "b"]),
            "stage": chance.randint(1, 3),
            "outcome": chance.choice(["won", "failed", "abandoned"]),
            "turns": chance.randrange(12),
            "durationMs": chance.randrange(10**6),
        }
        if number % 10 == 0:
            fields = json.loads(daily_win(date(2027, 5, 20), "").body) | {
                "startedAt": stamp,
                "completedAt": stamp,
            }
            fields |= {
                "playerId": f"p{number % 170}",
                "durationMs": number + 1,
                "hints": int(number % 70 == 0),
            }
            fields |= {"startedAt": (moment.replace(day=20)).isoformat()} | (
                {"turns": 1} if number % 30 == 0 else {}
            )
        events.append(fields | {"id": f"m{number:04}"})
    return events


EVENTS = make_events()


def ended(event):
    return datetime.fromisoformat(event["completedAt"]).astimezone(UTC) if "completedAt" in event else LATER


def is_mismatch(event):
    return "moves" in event and event["turns"] != len(event["moves"])


def player(event):
    return event["gameId"], event["playerId"]


def or_none(figure, values):
    return figure(values) if values else None


def plain_stage(events):
    tries = {}
    for event in sorted(events, key=lambda event: (ended(event), event["id"])):
        if "playerId" in event:
            tries.setdefault(player(event), []).append(event["outcome"])
    first_wins = [outcomes.index("won") + 1 for outcomes in tries.values() if "won" in outcomes]
    return {
        "sessions": len(events),
        "winRate": mean(e["outcome"] == "won" for e in events),
        "meanTurns": mean(e["turns"] for e in events),
        "medianDurationMs": median(e["durationMs"] for e in events),
        "meanOverPar": or_none(
            mean, [e["turns"] - e["par"] for e in events if "par" in e and e["outcome"] == "won"]
        ),
        "hintRate": or_none(mean, [e["hints"] > 0 for e in events if "hints" in e]),
        "undoRate": or_none(mean, [e["undos"] > 0 for e in events if "undos" in e]),
        "medianTurnsWhenAbandoned": or_none(
            median, [e["turns"] for e in events if e["outcome"] == "abandoned"]
        ),
        "playersStarted": len(tries),
        "playersWon": len(first_wins),
        "playersGaveUp": len(tries) - len(first_wins),
        "meanAttemptsToFirstWin": or_none(mean, first_wins),
    }


def plain_players(events):
    ever = {(player(e), ended(e).date()) for e in EVENTS if "playerId" in e and not is_mismatch(e)}
    first_day = dict(sorted(ever, reverse=True))
    active = {(player(e), ended(e).date()) for e in events if "playerId" in e}
    new = [(who, day) for who, day in active if first_day[who] == day]

    def came_back(cohort, days):
        return [(who, day + timedelta(days)) in ever for who, day in cohort if day + timedelta(days) < TODAY]

    days = []
    for day, count in sorted(Counter(day for _, day in active).items()):
        cohort = [visit for visit in new if visit[1] == day]
        back = {
            f"backOnDay{n}": sum(came_back(cohort, n)) if day + timedelta(n) < TODAY else None for n in (1, 7)
        }
        days.append({"date": day, "new": len(cohort), "returning": count - len(cohort), **back})
    rates = {f"day{n}Retention": or_none(mean, came_back(new, n)) for n in (1, 7)}
    return {"new": len(new), "returning": len({who for who, _ in active}) - len(new), "days": days, **rates}


@pytest.fixture
def filled(database):
    messages = [envelope(event["id"], **event) for event in EVENTS + EVENTS[::7]]
    random.Random(1).shuffle(messages)
    for start in range(0, len(messages), 400):
        take(database, *messages[start : start + 400])
    return database


@pytest.mark.parametrize(
    "scope",
    [
        Scope(),
        Scope(date(2027, 5, 10), date(2027, 5, 24)),
        Scope(date(2027, 5, 3), None, "a", "custom"),
        Scope(game="x"),
    ],
    ids=["all time", "two weeks", "one game and mode", "nothing"],
)
def test_figures_match_a_plain_computation(filled, scope):
    within = [
        event
        for event in EVENTS
        if (scope.first or date.min) <= ended(event).date() <= (scope.last or date.max)
        and scope.game in (None, event["gameId"])
        and scope.mode in (None, event.get("mode"))
    ]
    events = [event for event in within if not is_mismatch(event)]

    def outcomes(some):
        return {
            outcome: sum(e["outcome"] == outcome for e in some) for outcome in ("won", "failed", "abandoned")
        }

    days = sorted({ended(e).date() for e in events})
    assert totals.overview(filled, scope).model_dump() == {
        **outcomes(events),
        "sessions": len(events),
        "players": len({player(e) for e in events if "playerId" in e}),
        "winRate": or_none(mean, [e["outcome"] == "won" for e in events]),
        "medianDurationMs": or_none(median, [e["durationMs"] for e in events]),
        "verified": sum("moves" in e for e in events),
        "mismatches": len(within) - len(events),
        "days": [{"date": day, **outcomes([e for e in events if ended(e).date() == day])} for day in days],
    }
    assert [stage.model_dump() for stage in totals.stages(filled, scope)] == [
        {
            "gameId": game,
            "stage": stage,
            **plain_stage([e for e in events if (e["gameId"], e["stage"]) == (game, stage)]),
        }
        for game, stage in sorted({(e["gameId"], e["stage"]) for e in events})
    ]
    assert retention.players(filled, scope, TODAY).model_dump() == plain_players(events)


def test_the_leaderboard_and_the_pipeline_match_too(filled):
    dailies = sorted((e for e in EVENTS if "moves" in e), key=lambda e: e["startedAt"], reverse=True)
    firsts = [e for e in {e["playerId"]: e for e in dailies}.values() if not is_mismatch(e)]
    ranked = sorted((e for e in firsts if not e["hints"]), key=lambda e: e["durationMs"])
    figures = standings(filled, date(2027, 5, 20), dailies[0]["stage"], dailies[0]["seed"])
    assert [place.message_id for place in figures.leaderboard] == [e["id"] for e in ranked] != []
    assert (figures.entrants, figures.helped_wins) == (len(firsts), len(firsts) - len(ranked))

    pipeline = lookups.pipeline(filled, Scope())
    assert (pipeline.duplicates, pipeline.dead_letters, pipeline.last_received_at) == (
        len(EVENTS[::7]),
        0,
        LATER,
    )


def test_lag_is_the_median_age_on_arrival(database):
    take(
        database,
        envelope(),
        *(envelope(completedAt=(LATER - timedelta(seconds=s)).isoformat()) for s in (1, 5, 900)),
    )
    assert lookups.pipeline(database, Scope()).median_lag_ms == 5000
