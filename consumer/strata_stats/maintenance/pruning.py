"""Removing old sessions and dead letters, while every figure stays as it was."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from strata_stats import times
from strata_stats.store import dead_letters
from strata_stats.store.engine.database import Database
from strata_stats.store.players import names
from strata_stats.store.sessions import pruned, sessions

_BATCH = 5000


class Old(NamedTuple):
    sessions: int
    dead_letters: int


def count_older(database: Database, before: datetime) -> Old:
    """What `prune` would remove."""
    with database.reading() as connection:
        letters = dead_letters.ids_arrived_before(connection, times.to_ms(before))
        return Old(sessions.count_arrived_before(connection, times.to_ms(before)), len(letters))


def prune(database: Database, before: datetime) -> Iterator[int]:
    """Remove what arrived before that time. Yields the number of sessions in each batch."""
    before_ms, after = times.to_ms(before), 0
    while True:
        with database.reading() as connection:
            ids = pruned.ids_arrived_before(connection, before_ms, after, _BATCH)
        with database.exclusive() as connection:
            count = pruned.prune(connection, ids, before_ms)
        yield count
        if len(ids) < _BATCH:
            break
        after = ids[-1]
        database.give_way()
    with database.reading() as connection:
        letters = dead_letters.ids_arrived_before(connection, before_ms)
        unnamed = names.outlived(connection, before_ms)
    dead_letters.remove(database, letters)
    with database.writing() as connection:
        names.remove(connection, unnamed)
    database.reclaim()
