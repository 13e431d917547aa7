"""Figures about sessions: overall, by day and by stage."""

from typing import Any

from sqlalchemy import ColumnElement, Float, case, cast, func, select

from strata_stats import times
from strata_stats.figures import DayOutcomes, Overview, Scope, StageFigures
from strata_stats.store.database import Database
from strata_stats.store.dialects import Median
from strata_stats.store.scopes import counted, within
from strata_stats.store.tables import sessions

MOST_STAGES = 500

_column = sessions.c
_OUTCOMES = ("won", "failed", "abandoned")


def overview(database: Database, scope: Scope) -> Overview:
    groups = _column.day, _column.outcome, _column.verdict
    players = (
        select(_column.player_id, _column.game_id)
        .where(counted(scope), _column.player_id.is_not(None))
        .distinct()
    )
    with database.reading() as connection:
        counts = connection.execute(
            select(*groups, func.count()).where(within(scope)).group_by(*groups)
        ).all()
        median = connection.scalar(select(Median(_column.duration_ms)).where(counted(scope)))
        player_count = connection.execute(select(func.count()).select_from(players.subquery())).scalar_one()

    verdicts = {"verified": 0, "unverifiable": 0, "mismatch": 0}
    days: dict[int, dict[str, int]] = {}
    for day, outcome, verdict, count in counts:
        verdicts[verdict] += count
        if verdict != "mismatch":
            days.setdefault(day, dict.fromkeys(_OUTCOMES, 0))[outcome] += count
    outcomes = {outcome: sum(day[outcome] for day in days.values()) for outcome in _OUTCOMES}
    total = sum(outcomes.values())
    return Overview(
        **outcomes,
        sessions=total,
        players=player_count,
        win_rate=outcomes["won"] / total if total else None,
        median_duration_ms=median,
        verified=verdicts["verified"],
        mismatches=verdicts["mismatch"],
        days=[DayOutcomes(date=times.from_day(day), **days[day]) for day in sorted(days)],
    )


def stages(database: Database, scope: Scope) -> list[StageFigures]:
    won = _column.outcome == "won"
    stage = _column.game_id, _column.stage
    by_session = select(
        *stage,
        func.count().label("sessions"),
        _mean(case((won, 1), else_=0)).label("win_rate"),
        _mean(_column.turns).label("mean_turns"),
        Median(_column.duration_ms).label("median_duration_ms"),
        _mean(case((won, _column.turns - _column.par))).label("mean_over_par"),
        _share_above_zero(_column.hints).label("hint_rate"),
        _share_above_zero(_column.undos).label("undo_rate"),
        Median(case((_column.outcome == "abandoned", _column.turns))).label("median_turns_when_abandoned"),
    )
    by_session = by_session.where(counted(scope)).group_by(*stage).order_by(*stage).limit(MOST_STAGES)

    in_order = func.coalesce(_column.completed_ms, _column.received_ms), _column.message_id
    number = func.row_number().over(partition_by=[_column.player_id, *stage], order_by=in_order)
    tries = select(_column.player_id, *stage, case((won, number)).label("winning_try"))
    each_try = tries.where(counted(scope), _column.player_id.is_not(None)).subquery().c
    firsts = select(each_try.game_id, each_try.stage, func.min(each_try.winning_try).label("first_win"))
    player = firsts.group_by(each_try.player_id, each_try.game_id, each_try.stage).subquery().c
    by_player = select(
        player.game_id, player.stage, func.count(), func.count(player.first_win), _mean(player.first_win)
    )

    with database.reading() as connection:
        rows = connection.execute(by_session).all()
        players = {
            (game, number): figures
            for game, number, *figures in connection.execute(by_player.group_by(player.game_id, player.stage))
        }
    figures = []
    for row in rows:
        started, winners, attempts = players.get((row.game_id, row.stage), (0, 0, None))
        figures.append(
            StageFigures(
                **row._asdict(),
                players_started=started,
                players_won=winners,
                players_gave_up=started - winners,
                mean_attempts_to_first_win=attempts,
            )
        )
    return figures


def _mean(values: ColumnElement[Any]) -> ColumnElement[Any]:
    """Exact sums, divided once, so that both databases give the same digits."""
    return cast(func.sum(values), Float) / cast(func.nullif(func.count(values), 0), Float)


def _share_above_zero(values: ColumnElement[Any]) -> ColumnElement[Any]:
    return _mean(case((values > 0, 1), (values == 0, 0)))
