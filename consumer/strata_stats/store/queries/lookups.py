"""Lists of sessions, a page at a time, and the state of the pipeline."""

from collections.abc import Iterable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from sqlalchemy import ColumnElement, Connection, Select, exists, func, select, text

from strata_rules.puzzle import Puzzle
from strata_stats.store.engine.dialects import among
from strata_stats.store.queries.scope import Scope, arrived_in_dates, in_dates, matching, within
from strata_stats.store.rows import Session
from strata_stats.store.sessions.sessions import WHOLE, as_session
from strata_stats.store.tables import (
    MISMATCHED,
    dead_letters,
    duplicates,
    pruned_sessions,
    sessions,
    summaries,
)

T = TypeVar("T")

_column = sessions.c
_letter = dead_letters.c
_NEWEST_FIRST = _column.played_ms.desc(), _column.id.desc()


class Window(NamedTuple):
    """Which part of a list is wanted."""

    offset: int = 0
    limit: int = 25

    def of(self, items: Sequence[T]) -> Sequence[T]:
        return items[self.offset : self.offset + self.limit]


class Page(NamedTuple, Generic[T]):
    items: list[T]
    total: int
    """The length of the whole list."""


class Career(NamedTuple):
    """Of one player's sessions that are not mismatches."""

    sessions: int
    won: int
    days: int
    first_ms: int | None
    last_ms: int | None


class Letter(NamedTuple):
    """A dead letter without its body, which may be large and may hold a player's id."""

    id: int
    received_ms: int
    reason: str
    kind: str | None
    source: str | None


def latest_sessions(connection: Connection, scope: Scope, window: Window) -> Page[Session]:
    """Whole days are passed over by their counts, so the last page costs no more than the first."""
    counts = _sessions_by_day(connection, scope)
    found: list[Session] = []
    skip = window.offset
    for day in sorted(counts, reverse=True):
        if skip < counts[day] and len(found) < window.limit:
            of_the_day = select(_column.id).where(_column.day == day, matching(sessions, scope))
            part = Window(skip, window.limit - len(found))
            found += sessions_in(connection, of_the_day.order_by(*_NEWEST_FIRST), part)
        skip = max(0, skip - counts[day])
    return Page(found, sum(counts.values()))


def latest_mismatches(connection: Connection, scope: Scope, window: Window) -> Page[Session]:
    """By their arrival, since a forger chooses the session's own date."""
    arrived = arrived_in_dates(_column.received_ms, scope)
    query = select(_column.id).where(text(MISMATCHED), arrived, matching(sessions, scope))
    return page_of(connection, query.order_by(_column.received_ms.desc(), _column.id.desc()), window)


def sessions_of(connection: Connection, game_id: str, player_id: str, window: Window) -> Page[Session]:
    query = select(_column.id).where(_of_player(game_id, player_id))
    return page_of(connection, query.order_by(*_NEWEST_FIRST), window)


def career(connection: Connection, game_id: str, player_id: str) -> Career:
    query = select(
        func.count(),
        func.count().filter(_column.outcome == "won"),
        func.count(_column.day.distinct()),
        func.min(_column.played_ms),
        func.max(_column.played_ms),
    )
    theirs = _of_player(game_id, player_id), _column.verdict != "mismatch"
    return Career._make(connection.execute(query.where(*theirs)).one())


def nicknames(connection: Connection, game_id: str, player_id: str, limit: int) -> list[str]:
    """The latest first."""
    query = select(_column.player_name).where(_of_player(game_id, player_id), _column.player_name != "")
    query = query.group_by(_column.player_name).order_by(func.max(_column.played_ms).desc())
    return list(connection.scalars(query.limit(limit)))


def first_attempts(connection: Connection, day: int, puzzle: Puzzle) -> Iterable[tuple[bytes, bool]]:
    """The body of each verified first attempt at a daily, and whether it was won with no help."""
    is_clean_win = (_column.outcome == "won") & (func.coalesce(_column.hints, 0) == 0)
    query = select(_column.body, is_clean_win).where(
        _column.seed == puzzle.seed,
        _column.started_ms.is_not(None),
        _column.daily_day == day,
        _column.rules_version == puzzle.rules,
        _column.verdict == "verified",
        func.coalesce(_column.attempt, 1) == 1,
    )
    yield from connection.execute(query, execution_options={"yield_per": 1000})


def sessions_in(connection: Connection, ids: Select[Any], window: Window) -> list[Session]:
    """The sessions whose ids a query selects. Sorting only ids saves reading the others' bodies."""
    wanted = list(connection.scalars(ids.offset(window.offset).limit(window.limit)))
    rows = connection.execute(select(_column.id, *WHOLE).where(among(connection, _column.id, wanted)))
    by_id = {row[0]: as_session(row[1:]) for row in rows}
    return [by_id[number] for number in wanted]


def page_of(connection: Connection, ids: Select[Any], window: Window) -> Page[Session]:
    return Page(sessions_in(connection, ids, window), _count(connection, ids))


def latest_times(connection: Connection, limit: int) -> list[tuple[int, int]]:
    """When each of the last sessions to be stored ended, and when it arrived."""
    query = select(_column.played_ms, _column.received_ms).order_by(_column.id.desc()).limit(limit)
    return [(played, received) for played, received in connection.execute(query)]


def latest_letters(connection: Connection, window: Window, *which: ColumnElement[bool]) -> Page[Letter]:
    query = select(*_letter[Letter._fields]).where(*which).order_by(_letter.id.desc())
    rows = connection.execute(query.offset(window.offset).limit(window.limit))
    return Page(list(map(Letter._make, rows)), _count(connection, query))


def letters_where(connection: Connection, window: Window, values: dict[str, str | None]) -> Page[Letter]:
    return latest_letters(connection, window, *(_letter[name] == value for name, value in values.items()))


def letters_by_cause(connection: Connection) -> list[tuple[Letter, int]]:
    """For each kind and source, the latest letter and how many there are."""
    groups = select(func.max(_letter.id), func.count()).group_by(_letter.kind, _letter.source)
    counts = dict(connection.execute(groups).all())
    latest = latest_letters(connection, Window(0, len(counts)), among(connection, _letter.id, counts))
    return [(letter, counts[letter.id]) for letter in latest.items]


def count_duplicates(connection: Connection, scope: Scope) -> int:
    query = select(func.sum(duplicates.c.messages)).where(in_dates(duplicates.c.day, scope))
    return int(connection.scalar(query) or 0)


def is_empty(connection: Connection) -> bool:
    return connection.scalar(select(summaries.c.id).limit(1)) is None


def _sessions_by_day(connection: Connection, scope: Scope) -> dict[int, int]:
    """The summaries count pruned sessions too, so on a day that has any, the rest are counted one by one."""
    block = summaries.c
    has_pruned = exists().where(pruned_sessions.c.day == block.day)
    by_day = select(block.day, func.sum(block.sessions), has_pruned).where(within(summaries, scope))
    days = connection.execute(by_day.group_by(block.day)).all()
    counts = {day: int(count) for day, count, is_pruned in days if not is_pruned}
    if pruned := [day for day, _, is_pruned in days if is_pruned]:
        left = among(connection, _column.day, pruned), matching(sessions, scope)
        rows = connection.execute(select(_column.day, func.count()).where(*left).group_by(_column.day))
        counts |= dict(rows.all())
    return counts


def _of_player(game_id: str, player_id: str) -> ColumnElement[bool]:
    return (_column.player_id == player_id) & (_column.game_id == game_id)


def _count(connection: Connection, query: Select[Any]) -> int:
    return connection.scalar(select(func.count()).select_from(query.order_by(None).subquery())) or 0
