"""Every figure, computed the slow and obvious way from a list of sessions. It shares no code with `reports`.

A session here is the event's own JSON, with `arrived`, `imported` and `verdict` added.
"""

from datetime import UTC, date, datetime, time, timedelta
from statistics import mean, median

OURS = "strata-relay"
OUTCOMES = ("won", "failed", "abandoned")


def ended(session):
    claimed = datetime.fromisoformat(session.get("completedAt", "1900-01-01T00:00Z")).astimezone(UTC)
    is_believed = -timedelta(3653) <= claimed - session["arrived"] <= timedelta(minutes=5)
    return claimed if is_believed else session["arrived"]


def is_undated(session):
    return session["imported"] and ended(session) == session["arrived"]


def undated_people(sessions):
    return people(filter(is_undated, counted(sessions)))


def day_of(session):
    return ended(session).date()


def who(session):
    return session["gameId"], session["playerId"]


def people(sessions):
    return {who(each) for each in sessions if "playerId" in each}


def counted(sessions):
    return [each for each in sessions if each["verdict"] != "mismatch"]


def matching(sessions, scope):
    wanted = dict(zip(("gameId", "mode", "appVersion", "rulesVersion"), scope[2:6], strict=True))
    return [
        each for each in sessions if all(value in (None, each.get(name)) for name, value in wanted.items())
    ]


def within(sessions, scope):
    first, last = scope.first or date.min, scope.last or date.max
    in_dates = [each for each in matching(sessions, scope) if first <= day_of(each) <= last]
    if scope.until_ms is None:
        return in_dates
    end = datetime.combine(last, time(), UTC) + timedelta(milliseconds=scope.until_ms + 1)
    return [each for each in in_dates if ended(each) < end]


def or_none(figure, values):
    return figure(values) if values else None


def rate(marks):
    return {"count": sum(marks), "base": len(marks), "share": or_none(mean, marks)}


def overview(everything, scope):
    sessions = counted(within(everything, scope))

    def outcomes(some):
        return {outcome: sum(each["outcome"] == outcome for each in some) for outcome in OUTCOMES}

    return {
        **outcomes(sessions),
        "sessions": len(sessions),
        "players": len(people(sessions)),
        "winRate": or_none(mean, [each["outcome"] == "won" for each in sessions]),
        "medianDurationMs": or_none(median, [each["durationMs"] for each in sessions]),
        "verified": sum(each["verdict"] == "verified" for each in sessions),
        "mismatches": len(within(everything, scope)) - len(sessions),
        "days": [
            {"date": day, **outcomes([each for each in sessions if day_of(each) == day])}
            for day in sorted(set(map(day_of, sessions)))
        ],
    }


def track_and_step(session):
    if session.get("mode") in ("daily", "custom"):
        return session["mode"], session["stage"]
    if "campaignBoard" in session:
        return "campaign", session["campaignBoard"]
    if session["gameId"] == OURS and session.get("rulesVersion", 1) > 1:
        return "endless", session.get("grade", session["stage"])
    return "ladder", session["stage"]


def funnel(everything, scope, track, our_last_step, campaign_rules=()):
    """`campaign_rules` has the version of the rules of each of today's boards."""

    def is_replaced(session):
        if session["gameId"] != OURS or track != "campaign" or "rulesVersion" not in session:
            return False
        return session["rulesVersion"] != campaign_rules[session["campaignBoard"] - 1]

    def on_track(sessions):
        return [
            each | {"step": track_and_step(each)[1], "replaced": is_replaced(each)}
            for each in counted(sessions)
            if track_and_step(each)[0] == track
        ]

    ever, sessions = on_track(everything), on_track(within(everything, scope))
    games = [each["gameId"] for each in within(everything, scope)]
    steps = {(each["gameId"], each["step"], each["replaced"]) for each in sessions}
    figures, undated = [], undated_people(sessions)
    for key in sorted(steps, key=lambda key: (key[0] != OURS, -games.count(key[0]), *key[:2], not key[2])):
        game, step, replaced = key
        of_game = [each for each in ever if each["gameId"] == game]
        last = (game == OURS and our_last_step) or max(each["step"] for each in of_game)
        here = [each for each in sessions if (each["gameId"], each["step"], each["replaced"]) == key]
        names = {"gameId": game, "stage": step, "isReplaced": replaced}
        figures.append(names | _sessions_at(here) | _players_at(here, of_game, last, undated))
    return figures


def _sessions_at(here):
    wins = [each for each in here if each["outcome"] == "won"]
    return {
        "sessions": len(here),
        "winRate": len(wins) / len(here),
        "meanTurns": mean(each["turns"] for each in here),
        "medianDurationMs": median(each["durationMs"] for each in here),
        "meanOverPar": or_none(mean, [each["turns"] - each["par"] for each in wins if "par" in each]),
        "hintRate": or_none(mean, [each["hints"] > 0 for each in here if "hints" in each]),
        "undoRate": or_none(mean, [each["undos"] > 0 for each in here if "undos" in each]),
        "medianTurnsWhenAbandoned": or_none(
            median, [each["turns"] for each in here if each["outcome"] == "abandoned"]
        ),
    }


def _players_at(here, ever, last, undated):
    step, first_wins, after_loss, after_win = here[0]["step"], {}, 0, 0
    for player in people(here):
        tries = sorted((ended(each), each["outcome"] == "won") for each in here if people([each]) == {player})
        results = [won for _, won in tries]
        theirs = [each for each in ever if people([each]) == {player}]
        went_on = any(each["step"] > step for each in theirs)
        if True in results:
            first_wins[player] = results.index(True) + 1
            after_win += not went_on and step < last
        else:
            after_loss += not went_on and not any(
                each["step"] == step and each["outcome"] == "won" for each in theirs
            )
    stopped, started = after_loss + after_win, len(people(here))
    return {
        "playersStarted": started,
        "playersWon": len(first_wins),
        "playersGaveUp": stopped,
        "stoppedAfterLoss": after_loss,
        "stoppedAfterWin": after_win,
        "lost": rate([True] * stopped + [False] * (started - stopped)),
        "meanAttemptsToFirstWin": or_none(mean, [first_wins[each] for each in first_wins.keys() - undated]),
    }


def _visits(sessions):
    dated = [each for each in counted(sessions) if not is_undated(each)]
    return {(who(each), day_of(each)) for each in dated if "playerId" in each}


def _returns(everything, scope):
    return _visits(matching(everything, scope._replace(app_version=None, rules_version=None)))


def _new_and_returning(everything, scope):
    first_day = dict(sorted(_visits(everything), reverse=True))
    visits = _visits(within(everything, scope))
    undated = undated_people(everything)
    new = {(player, day) for player, day in visits if first_day[player] == day and player not in undated}
    return new, visits - new


def players(everything, scope, today):
    (new, returning), visits = _new_and_returning(everything, scope), _returns(everything, scope)

    def came_back(cohort, later):
        return [
            (player, day + timedelta(later)) in visits
            for player, day in cohort
            if day + timedelta(later) < today
        ]

    days = []
    for day in sorted({day for _, day in new | returning}):
        cohort = [visit for visit in new if visit[1] == day]
        back = {
            f"backOnDay{n}": sum(came_back(cohort, n)) if day + timedelta(n) < today else None for n in (1, 7)
        }
        days.append(
            {"date": day, "new": len(cohort), "returning": sum(on == day for _, on in returning), **back}
        )
    sessions = counted(within(everything, scope))
    is_known = days or not people(sessions)
    return {
        "players": len(people(sessions)),
        "new": len(new) if is_known else None,
        "returning": len(dict(returning)) if is_known else None,
        "undatedSessions": sum(map(is_undated, sessions)),
        "days": days,
        **{f"day{n}": rate(came_back(new, n)) for n in (1, 7)},
        **{f"day{n}Retention": or_none(mean, came_back(new, n)) for n in (1, 7)},
    }


def cohorts(everything, scope, today):
    def by_week(visits):
        return {(player, day - timedelta(day.weekday())) for player, day in visits}

    new, visits = (
        by_week(_new_and_returning(everything, scope)[0]),
        by_week(_returns(everything, scope)),
    )
    table = []
    for monday in sorted({week for _, week in new}):
        cohort = [player for player, week in new if week == monday]
        weeks = [
            rate([(player, week) in visits for player in cohort]) if week + timedelta(6) < today else None
            for week in (monday + timedelta(weeks=n) for n in range(1, 9))
        ]
        table.append({"week": monday, "players": len(cohort), "weeks": weeks})
    return table
