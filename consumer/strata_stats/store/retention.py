"""Figures about players. A player is new on the day of their first session ever, in any mode."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date
from typing import Any

from sqlalchemy import ColumnElement, CompoundSelect, case, func, literal, null, select, union_all

from strata_stats import times
from strata_stats.figures import DayPlayers, Players, Scope
from strata_stats.store.database import Database
from strata_stats.store.scopes import counted
from strata_stats.store.tables import sessions


def players(database: Database, scope: Scope, today: date) -> Players:
    column, other = sessions.c, sessions.alias("other").c
    visits = select(column.player_id, column.game_id, column.day).distinct()
    visit = (
        visits.where(counted(scope), column.player_id.is_not(None))
        .cte("visits")
        .prefix_with("MATERIALIZED")
        .c
    )
    player = select(visit.player_id, visit.game_id, func.min(visit.day).label("day"))
    first = player.group_by(visit.player_id, visit.game_id).subquery().c

    # Each of these is one probe of an index, so the cost follows the players in scope and not history.
    def has_session(when: ColumnElement[bool]) -> ColumnElement[bool]:
        theirs = (other.player_id == first.player_id) & (other.game_id == first.game_id)
        probe = select(other.day).where(theirs, other.verdict != "mismatch", when).limit(1)
        return probe.scalar_subquery().is_not(None)

    came_back = (func.count(case((has_session(other.day == first.day + later), 1))) for later in (1, 7))
    is_new = ~has_session(other.day < first.day)
    # One statement, so that the visits are gathered once.
    counts: CompoundSelect[Any, Any, Any, Any, Any] = union_all(
        select(literal("new"), first.day, func.count(), *came_back).where(is_new).group_by(first.day),
        select(literal("active"), visit.day, func.count(), null(), null()).group_by(visit.day),
        select(literal("everyone"), null(), func.count(first.day), null(), null()),
    )
    by_kind: defaultdict[str, dict[Any, Any]] = defaultdict(dict)
    with database.reading() as connection:
        for kind, day, count, next_day, next_week in connection.execute(counts).all():
            by_kind[kind][day] = (count, next_day, next_week) if kind == "new" else count

    days = []
    for day, count in sorted(by_kind["active"].items()):
        new, next_day, next_week = by_kind["new"].get(day, (0, 0, 0))
        age = times.to_day(today) - day
        days.append(
            DayPlayers(
                date=times.from_day(day),
                new=new,
                returning=count - new,
                back_on_day_1=next_day if age > 1 else None,
                back_on_day_7=next_week if age > 7 else None,
            )
        )
    new = sum(day.new for day in days)
    return Players(
        new=new,
        returning=by_kind["everyone"][None] - new,
        day_1_retention=_retention((day.new, day.back_on_day_1) for day in days),
        day_7_retention=_retention((day.new, day.back_on_day_7) for day in days),
        days=days,
    )


def _retention(cohorts: Iterable[tuple[int, int | None]]) -> float | None:
    known = [(new, back) for new, back in cohorts if back is not None and new]
    return sum(back for _, back in known) / sum(new for new, _ in known) if known else None
