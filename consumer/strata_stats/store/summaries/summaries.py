"""Keeping the summaries exact. Only `sessions` calls this, in the transaction that changes the sessions."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from sqlalchemy import Connection, Row, Select, delete, select

from strata_stats.store.engine.database import Exclusive
from strata_stats.store.engine.dialects import among, insert_rows
from strata_stats.store.rows import MEASURES, Facts
from strata_stats.store.summaries import blocks
from strata_stats.store.summaries.blocks import BlockKey, Measures
from strata_stats.store.tables import summaries

# New sessions are merged with a block that is small, or not many times their number. So a day has few
# blocks to read, and yet one more session never makes a large block be written again.
_SMALL_BLOCK = 256
_MERGE_RATIO = 8
_FULL_BLOCK = 8192

_BLOCKS_REWRITTEN_AT_ONCE = 50

_column = summaries.c


def add(connection: Connection, sessions: Sequence[Facts]) -> None:
    added = blocks.measure(sessions)
    # A block that another consumer is merging is passed over, so consumers never wait for each other here.
    query = _blocks_near(connection, added).where(_column.sessions < _FULL_BLOCK).order_by(_column.sessions)
    sizes = {key: len(measures["step"]) for key, measures in added.items()}
    merged = []
    for block in connection.execute(query.with_for_update(skip_locked=True)).all():
        key = _key_of(block)
        if key in sizes and block.sessions <= max(_SMALL_BLOCK, _MERGE_RATIO * sizes[key]):
            sizes[key] += block.sessions
            merged.append(block.id)
    parts = {key: [measures] for key, measures in added.items()}
    for key, old in _take_out(connection, merged):
        parts[key].append(old)
    _put_in(connection, [(key, _joined(some)) for key, some in parts.items()])


def remove(connection: Exclusive, sessions: Sequence[Facts]) -> None:
    removed = blocks.measure(sessions)
    # A session's time of day nearly always singles out its block, and the others are left as they are.
    query = _blocks_near(connection, removed).add_columns(_column.time_ms).execution_options(yield_per=100)
    holding = [
        block.id
        for block in connection.execute(query)
        if (key := _key_of(block)) in removed
        and np.isin(
            blocks.unpack("time_ms", [block.time_ms], [block.sessions]), removed[key]["time_ms"]
        ).any()
    ]
    wanted = {key: Counter(_records(measures)) for key, measures in removed.items()}
    for start in range(0, len(holding), _BLOCKS_REWRITTEN_AT_ONCE):
        taken = _take_out(connection, holding[start : start + _BLOCKS_REWRITTEN_AT_ONCE])
        _put_in(connection, [(key, _without(measures, wanted[key])) for key, measures in taken])


def clear(connection: Connection, day: int) -> None:
    connection.execute(delete(summaries).where(_column.day == day))


def _without(measures: Measures, wanted: Counter[tuple[int, ...]]) -> Measures:
    """Sessions that are equal in every measure can stand for each other, so they are found by value."""
    time = list(MEASURES).index("time_ms")
    candidates = np.flatnonzero(np.isin(measures["time_ms"], [record[time] for record in wanted]))
    found = []
    records = _records({name: values[candidates] for name, values in measures.items()})
    for index, record in zip(candidates, records, strict=True):
        if wanted[record]:
            wanted[record] -= 1
            found.append(index)
    return {name: np.delete(values, found) for name, values in measures.items()}


def _records(measures: Measures) -> list[tuple[int, ...]]:
    return list(zip(*(measures[name].tolist() for name in MEASURES), strict=True))


def _blocks_near(connection: Connection, keys: Collection[BlockKey]) -> Select[Any]:
    return select(_column.id, _column.sessions, *_column[BlockKey._fields]).where(
        among(connection, _column.day, {key.day for key in keys}),
        among(connection, _column.game_id, {key.game_id for key in keys}),
    )


def _joined(parts: list[Measures]) -> Measures:
    return {name: np.concatenate([part[name] for part in parts]) for name in MEASURES}


def _key_of(block: Row[Any]) -> BlockKey:
    return BlockKey._make(getattr(block, name) for name in BlockKey._fields)


def _take_out(connection: Connection, ids: list[int]) -> list[tuple[BlockKey, Measures]]:
    """Delete these blocks, and return what each held."""
    if not ids:
        return []
    query = delete(summaries).where(among(connection, _column.id, ids)).returning(summaries)
    return [
        (
            _key_of(block),
            {name: blocks.unpack(name, [getattr(block, name)], [block.sessions]) for name in MEASURES},
        )
        for block in connection.execute(query).all()
    ]


def _put_in(connection: Connection, new: list[tuple[BlockKey, Measures]]) -> None:
    rows = [key._asdict() | blocks.pack(measures) for key, measures in new if len(measures["step"])]
    if rows:
        insert_rows(connection, summaries, list(rows[0]), [tuple(row.values()) for row in rows])
