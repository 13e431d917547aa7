"""Our worker in a service: `python our_service.py MODE COUNT DSN [URL]`. Prints seconds."""

import asyncio
import sys

import sqlalchemy as sa
import uvloop
from shop import AT_ONCE, TYPE, Stopwatch, results, with_driver
from sqlalchemy.ext.asyncio import AsyncConnection, create_async_engine

from strata_events import Inbox, Message, Worker

mode, total, dsn, url = sys.argv[1:]
insert, stopwatch = results.insert(), Stopwatch(int(total))


class Session(Message, type=TYPE):
    game_id: str
    seed: int
    stage: int
    outcome: str
    turns: int
    duration_ms: int


def note():
    if stopwatch.is_last():
        worker.stop()


async def wait(session: Session) -> None:
    await asyncio.sleep(0.01)
    note()


def store(session: Session, db: sa.Connection) -> None:
    db.execute(insert, {"seed": session.seed, "turns": session.turns})
    note()


async def store_async(session: Session, db: AsyncConnection) -> None:
    await db.execute(insert, {"seed": session.seed, "turns": session.turns})
    note()


def store_all(sessions: list[Session], db: sa.Connection) -> None:
    db.execute(insert, [{"seed": session.seed, "turns": session.turns} for session in sessions])
    for _ in sessions:
        note()


if mode == "wait":
    worker = Worker(dsn, "statistics", concurrency=AT_ONCE)
    worker.handler(wait)
elif mode == "async":
    engine = create_async_engine(with_driver(url, "asyncpg"), pool_size=16)
    worker = Worker(dsn, "statistics", inbox=Inbox(engine), concurrency=16)
    worker.handler(store_async)
else:
    inbox = Inbox(sa.create_engine(with_driver(url, "psycopg")))
    worker = Worker(dsn, "statistics", inbox=inbox, concurrency=3 if mode == "threads" else 1)
    worker.batch_handler(store_all) if mode == "batch" else worker.handler(store)

uvloop.run(worker.serve()) if mode in ("wait", "async", "threads") else worker.run()
print(stopwatch.seconds())
