"""FastStream as a peer: `python faststream_worker.py COUNT URL QUEUE FILE`. Prints seconds."""

import asyncio
import sqlite3
import sys
import time

from faststream import AckPolicy, Header
from faststream.rabbit import Channel, RabbitBroker, RabbitQueue
from pydantic import BaseModel


class Session(BaseModel):
    gameId: str  # noqa: N815
    seed: int
    stage: int
    outcome: str
    turns: int
    durationMs: int  # noqa: N815


async def main(count, url, queue, file):
    db = sqlite3.connect(file, isolation_level=None)
    db.executescript(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
        "CREATE TABLE sessions (id TEXT PRIMARY KEY, game, seed, stage, outcome, turns, ms)"
    )
    broker, done, times = RabbitBroker(url, logger=None), asyncio.Event(), []

    @broker.subscriber(
        RabbitQueue(queue, declare=False),
        channel=Channel(prefetch_count=1000),
        ack_policy=AckPolicy.NACK_ON_ERROR,
    )
    async def store(session: Session, message_id: str = Header()):
        row = message_id, *session.__dict__.values()
        db.execute("INSERT INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING", row)
        times.append(time.perf_counter())
        if len(times) == int(count):
            done.set()

    await broker.start()
    await done.wait()
    await broker.stop()
    print(times[-1] - times[0])


asyncio.run(main(*sys.argv[1:]))
