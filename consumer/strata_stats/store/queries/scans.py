"""Reading the summaries, as a stream.

The queries are plain SQL, because compiling one with SQLAlchemy takes as long as reading a month.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from operator import itemgetter
from typing import Any, Literal, NamedTuple

import numpy as np
from pyroaring import BitMap
from sqlalchemy import Connection

from strata_stats.store.engine.dialects import stream_rows
from strata_stats.store.queries.scope import Scope
from strata_stats.store.rows import NO_PLAYER
from strata_stats.store.summaries import blocks
from strata_stats.store.summaries.blocks import Array, Measures, Track

_SESSIONS_PER_FRAME = 100_000
_BLOCKS_AT_ONCE = 200
_COUNTED = "verdict <> 'mismatch'"


class Totals(NamedTuple):
    """Mismatches are in `by_verdict`, and in nothing else."""

    by_verdict: defaultdict[str, int]
    by_day: defaultdict[int, list[int]]
    """How many sessions there were, how many were won, and how many failed."""
    players: BitMap
    durations_ms: list[Array]


class DayPlayers(NamedTuple):
    """Who played the scope's game that day, who did so in its mode, and who matched all its filters."""

    day: int
    of_game: BitMap
    of_mode: BitMap
    matching: BitMap


class Frame(NamedTuple):
    """One game's sessions, of one or more whole days."""

    game_id: str
    measures: Measures
    days: Sequence[int]
    sizes: Sequence[int]

    def day_of_each(self) -> Array:
        return np.repeat(self.days, self.sizes)


def totals(connection: Connection, scope: Scope) -> Totals:
    found = Totals(defaultdict(int), defaultdict(lambda: [0, 0, 0]), BitMap(), [])
    by_verdict, by_day, everyone, durations_ms = found
    columns = "day, verdict, sessions, won, failed, players, duration_ms"
    rows = _select(connection, scope, f"SELECT {columns} FROM summaries WHERE {_within(scope)}")
    while some := list(islice(rows, _BLOCKS_AT_ONCE)):
        bitmaps, blobs, sizes = [], [], []
        for day, verdict, sessions, won, failed, players, durations in some:
            by_verdict[verdict] += sessions
            if verdict != "mismatch":
                counts = by_day[day]
                counts[0] += sessions
                counts[1] += won
                counts[2] += failed
                bitmaps.append(players)
                blobs.append(durations)
                sizes.append(sessions)
        everyone |= _union(bitmaps)
        durations_ms.append(blocks.unpack("duration_ms", blobs, sizes))
    return found


def players_before(connection: Connection, scope: Scope) -> BitMap:
    """Everyone who played the scope's game before its first day, whatever its other filters."""
    query = f"SELECT players FROM summaries WHERE day < :first AND {_COUNTED} AND {_same_game(scope)}"
    rows, seen = _select(connection, scope, query), BitMap()
    while some := [players for (players,) in islice(rows, _BLOCKS_AT_ONCE)]:
        seen |= _union(some)
    return seen


def players_by_day(connection: Connection, scope: Scope, days_after: int) -> Iterator[DayPlayers]:
    """For the scope's days, and so many after them."""
    query = f"""
        SELECT day, players, {_matching(Scope(mode=scope.mode))}, {_matching(scope)} FROM summaries
        WHERE day BETWEEN :first AND :last + :days_after AND {_COUNTED} AND {_same_game(scope)} ORDER BY day
    """
    for day, rows in groupby(_select(connection, scope, query, days_after=days_after), itemgetter(0)):
        found = DayPlayers(day, BitMap(), BitMap(), BitMap())
        _, of_game, of_mode, matching = found
        for _, players, has_mode, matches in rows:
            bitmap = BitMap.deserialize(players)
            of_game |= bitmap
            if has_mode:
                of_mode |= bitmap
            if matches:
                matching |= bitmap
        yield found


def frames(connection: Connection, scope: Scope, track: Track, measures: Sequence[str]) -> Iterator[Frame]:
    """The track's sessions in the scope. Each game's frames come in the order of their days."""
    return _frames(connection, scope, track, _within(scope), measures)


def frames_outside(
    connection: Connection, scope: Scope, track: Track, measures: Sequence[str]
) -> Iterator[Frame]:
    """The sessions of the scope's game and of this track that `frames` leaves out."""
    return _frames(
        connection, scope, track, f"({_within(scope)}) IS NOT TRUE AND {_same_game(scope)}", measures
    )


def sessions_by(
    connection: Connection, scope: Scope, field: Literal["game_id", "app_version", "rules_version"]
) -> dict[Any, int]:
    """How many sessions in the scope have each value of the field."""
    which = f"{_within(scope)} AND {field} IS NOT NULL"
    query = f"SELECT {field}, sum(sessions) FROM summaries WHERE {which} GROUP BY 1"
    return dict(_select(connection, scope, query))


def day_range(connection: Connection) -> range:
    """From the first day that has a summary to the last. It is empty for an empty store."""
    ends = "SELECT (SELECT min(day) FROM summaries), (SELECT max(day) FROM summaries)"
    first, last = connection.exec_driver_sql(ends).one()
    return range(0) if first is None else range(first, last + 1)


def highest_player(connection: Connection) -> int:
    return connection.exec_driver_sql("SELECT max(number) FROM players").scalar() or NO_PLAYER


def _frames(
    connection: Connection, scope: Scope, track: Track, condition: str, measures: Sequence[str]
) -> Iterator[Frame]:
    query = f"""
        SELECT game_id, day, sessions, {", ".join(measures)} FROM summaries
        WHERE track = :track AND {_COUNTED} AND {condition} ORDER BY day
    """
    by_game: defaultdict[str, list[tuple[Any, ...]]] = defaultdict(list)
    held, latest_day = 0, None
    for row in _select(connection, scope, query, track=track):
        game, day, size = row[:3]
        if held >= _SESSIONS_PER_FRAME and day != latest_day:
            yield from (_frame(rows, measures) for rows in by_game.values())
            by_game, held = defaultdict(list), 0
        by_game[game].append(row)
        held, latest_day = held + size, day
    yield from (_frame(rows, measures) for rows in by_game.values())


def _frame(rows: list[tuple[Any, ...]], measures: Sequence[str]) -> Frame:
    games, days, sizes, *packed = zip(*rows, strict=True)
    arrays = {name: blocks.unpack(name, blobs, sizes) for name, blobs in zip(measures, packed, strict=True)}
    return Frame(games[0], arrays, days, sizes)


def _union(bitmaps: list[bytes]) -> BitMap:
    return BitMap.union(BitMap(), *map(BitMap.deserialize, bitmaps))


def _select(connection: Connection, scope: Scope, query: str, **more: object) -> Iterator[tuple[Any, ...]]:
    return stream_rows(
        connection, query, {"first": scope.days[0], "last": scope.days[-1], **scope.filters, **more}
    )


def _within(scope: Scope) -> str:
    return f"day BETWEEN :first AND :last AND {_matching(scope)}"


def _matching(scope: Scope) -> str:
    return " AND ".join(f"{column} = :{column}" for column in scope.filters) or "TRUE"


def _same_game(scope: Scope) -> str:
    return _matching(Scope(game=scope.game))
