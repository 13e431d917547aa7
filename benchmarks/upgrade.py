"""A 1.0.0 store of a million sessions is upgraded, and the command is killed half way."""

import json
import random
import re
from collections import Counter
from contextlib import closing
from datetime import UTC, datetime, timedelta

from pydantic.alias_generators import to_snake

from benchmarks.scoreboard import running, scratch, seconds, show
from benchmarks.traffic import full_event
from benchmarks.year import SESSIONS_PER_PLAYER
from strata_events.envelope import ID_HEADERS
from strata_stats import times
from strata_stats.store.engine.database import Database
from strata_stats.store.engine.dialects import insert_rows
from tests.support.old_store import make_tables_of_1_0
from tests.support.postgresql import find_postgresql
from tests.support.programs import Programs
from tests.support.waiting import eventually

SESSIONS = 1_000_000


def old_row(envelope, moment):
    event, ms = json.loads(envelope.body), times.to_ms(moment)
    named = "gameId seed stage outcome turns durationMs playerId mode sessionId playerName"
    fields = {to_snake(name): event[name] for name in named.split()}
    ids = {name: envelope.headers[name] for name in ID_HEADERS}
    dates = {"received_ms": ms, "started_ms": ms, "completed_ms": ms, "day": ms // times.MS_PER_DAY}
    return fields | ids | dates | {"verdict": "verified", "body": envelope.body}


def fill(url, size):
    """Returns the figures that the report should give."""
    chance, start = random.Random(3), datetime.now(UTC) - timedelta(365)
    outcomes, players = Counter(), set()
    with closing(Database(url)) as database, database.writing() as connection:
        sessions = make_tables_of_1_0(connection)["sessions"]
        for first in range(0, size, 10_000):
            moment = start + timedelta(365 * first / size)
            events = (
                full_event(chance, chance.randrange(size // SESSIONS_PER_PLAYER), moment)
                for _ in range(10_000)
            )
            rows = [old_row(each, moment) for each in events]
            insert_rows(connection, sessions, list(rows[0]), [tuple(row.values()) for row in rows])
            outcomes.update(row["outcome"] for row in rows)
            players.update(row["player_id"] for row in rows)
    return {"sessions": size, "verified": size, "players": len(players), **outcomes}


def upgrade(name, url, programs, size):
    expected, report = fill(url, size), {}

    def with_a_kill():
        first = programs.start("strata-stats", "report", STRATA_DATABASE_URL=url)
        eventually(lambda: re.search(r"\([4-9]\d%\)", first.output()) or first.poll() is not None, 600)
        first.kill()
        assert first.wait() < 0
        second = programs.start("strata-stats", "report", STRATA_DATABASE_URL=url)
        assert second.wait() == 0, second.output()
        report.update(programs.report(STRATA_DATABASE_URL=url))

    show(f"{name}: upgrading {size:,} sessions, with a kill", seconds(with_a_kill), "s")
    show(
        "  figures that differ", sum(report[figure] != value for figure, value in expected.items()), at_most=0
    )


def run(size=SESSIONS):
    with scratch() as folder, running(find_postgresql()) as cluster:
        upgrade("SQLite", f"sqlite:///{folder}/old.sqlite3", Programs(folder), size)
        upgrade("PostgreSQL", cluster.new_database(), Programs(folder), size)
