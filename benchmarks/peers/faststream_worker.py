"""FastStream as a peer: `python faststream_worker.py idle|batch|send COUNT DSN [FILE]`. Prints seconds.

It runs on uvloop, with no logging and no dependency injection. FastStream has no batch handler for
RabbitMQ, so this one keeps its own batch, and acknowledges it with one frame once it is committed.
"""

import asyncio
import sqlite3
import sys
import time
import uuid

import uvloop
from faststream import AckPolicy
from faststream.rabbit import Channel, RabbitBroker, RabbitExchange, RabbitQueue
from pydantic import BaseModel

BATCH = 500
TYPE = "game.session.completed.v1"


class Session(BaseModel):
    gameId: str  # noqa: N815
    seed: int
    stage: int
    outcome: str
    turns: int
    durationMs: int  # noqa: N815


def open_store(file):
    db = sqlite3.connect(file)
    db.executescript(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
        "CREATE TABLE sessions (id TEXT PRIMARY KEY, game, seed, stage, outcome, turns, ms)"
    )
    return db


async def consume(broker, exchange, count, db):
    done, rows = asyncio.Event(), []

    async def undecoded(message):
        return message

    @broker.subscriber(
        RabbitQueue(f"{exchange}.statistics", declare=False),
        channel=Channel(prefetch_count=4 * BATCH),
        ack_policy=AckPolicy.MANUAL,
        decoder=undecoded,
        no_reply=True,
    )
    async def take(message):
        nonlocal count
        session = Session.model_validate_json(message.body)
        if db:
            rows.append((message.headers["message_id"], *session.__dict__.values()))
        count -= 1
        if count % BATCH == 0:
            last = count == 0
            if db:
                with db:
                    db.executemany("INSERT INTO sessions VALUES (?,?,?,?,?,?,?) ON CONFLICT DO NOTHING", rows)
                rows.clear()
            await message.ack(multiple=True)
            if last:
                done.set()

    await broker.connect()
    start = time.perf_counter()
    await broker.start()
    await done.wait()
    return time.perf_counter() - start


async def send(broker, exchange, count):
    """With many confirms outstanding at once."""
    seeds, exchange = iter(range(count)), RabbitExchange(exchange, declare=False)

    async def publish_some():
        for seed in seeds:
            body = Session(gameId="g", seed=seed, stage=3, outcome="won", turns=6, durationMs=81234)
            message_id = uuid.uuid4().hex
            headers = {"type": TYPE, "message_id": message_id, "correlation_id": message_id}
            await broker.publish(
                body.model_dump_json(), exchange=exchange, routing_key=TYPE, headers=headers, persist=True
            )

    await broker.connect()
    start = time.perf_counter()
    await asyncio.gather(*(publish_some() for _ in range(BATCH)))
    return time.perf_counter() - start


async def main(mode, count, dsn, file=None):
    url, _, exchange = dsn.rsplit("/", 2)
    broker = RabbitBroker(url, logger=None, apply_types=False)
    if mode == "send":
        print(await send(broker, exchange, int(count)))
    else:
        print(await consume(broker, exchange, int(count), open_store(file) if mode == "batch" else None))
    await broker.stop()


if __name__ == "__main__":
    uvloop.run(main(*sys.argv[1:]))
