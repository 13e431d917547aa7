"""FastStream in a service: `python faststream_service.py MODE COUNT DSN [URL]`. Prints seconds.

It runs on uvloop, with no logging and no dependency injection. As with ours, each message is acknowledged
by itself once its work is committed, and an outbox's row is removed only after the broker's confirm.
"""

import asyncio
import json
import sys
import time
import uuid

import asyncpg
import sqlalchemy as sa
import uvloop
from faststream import AckPolicy
from faststream.rabbit import Channel, RabbitBroker, RabbitExchange, RabbitQueue
from faststream_outbox import OutboxBroker, make_outbox_table
from faststream_worker import Session
from shop import AT_ONCE, TYPE, Stopwatch, results, with_driver
from sqlalchemy.ext.asyncio import async_sessionmaker, create_async_engine

CLAIM = sa.text("INSERT INTO inbox VALUES ('statistics', :id, :now) ON CONFLICT DO NOTHING")
TAKE = """
DELETE FROM outbox WHERE position = ANY(ARRAY(
    SELECT position FROM outbox ORDER BY position LIMIT 1000 FOR UPDATE SKIP LOCKED
)) RETURNING headers, body"""


async def undecoded(message):
    return message


async def consume(broker, exchange, count, work, at_once):
    done, stopwatch = asyncio.Event(), Stopwatch(count)

    @broker.subscriber(
        RabbitQueue(f"{exchange}.statistics", declare=False),
        channel=Channel(prefetch_count=at_once),
        ack_policy=AckPolicy.MANUAL,
        decoder=undecoded,
        no_reply=True,
    )
    async def take(message):
        await work(message.headers["message_id"], Session.model_validate_json(message.body))
        await message.ack()
        if stopwatch.is_last():
            done.set()

    await broker.start()
    await done.wait()
    return stopwatch.seconds()


async def wait(broker, exchange, count, url):
    return await consume(broker, exchange, count, lambda *_: asyncio.sleep(0.01), AT_ONCE)


async def store_async(broker, exchange, count, url):
    engine, insert = create_async_engine(with_driver(url, "asyncpg"), pool_size=16), results.insert()

    async def store(message_id, session):
        async with engine.begin() as db:
            if (await db.execute(CLAIM, {"id": message_id, "now": int(time.time())})).rowcount:
                await db.execute(insert, {"seed": session.seed, "turns": session.turns})

    return await consume(broker, exchange, count, store, 16)


async def store_in_threads(broker, exchange, count, url):
    engine, insert = sa.create_engine(with_driver(url, "psycopg")), results.insert()

    def store(message_id, session):
        with engine.begin() as db:
            if db.execute(CLAIM, {"id": message_id, "now": int(time.time())}).rowcount:
                db.execute(insert, {"seed": session.seed, "turns": session.turns})

    return await consume(broker, exchange, count, lambda *given: asyncio.to_thread(store, *given), 4)


async def skip_locked(broker, exchange, count, url):
    db, exchange = await asyncpg.connect(url), RabbitExchange(exchange, declare=False)
    await broker.connect()
    start, rows = time.perf_counter(), True
    while rows:
        async with db.transaction():
            rows = await db.fetch(TAKE)
            options = {"exchange": exchange, "routing_key": TYPE, "persist": True}
            await asyncio.gather(
                *(broker.publish(body, headers=json.loads(table), **options) for table, body in rows)
            )
    return time.perf_counter() - start


async def its_outbox(broker, exchange, count, url):
    engine = create_async_engine(with_driver(url, "asyncpg"), pool_size=40)
    table = make_outbox_table(metadata := sa.MetaData(), table_name="their_outbox")
    outbox = OutboxBroker(engine, outbox_table=table, logger=None, apply_types=False)

    @broker.publisher(exchange=RabbitExchange(exchange, declare=False), routing_key=TYPE, persist=True)
    @outbox.subscriber(
        "results",
        max_workers=32,
        fetch_batch_size=1000,
        terminal_flush_batch_size=100,
        min_fetch_interval=0.01,
    )
    async def relay(body):
        return body

    async with engine.begin() as db:
        await db.run_sync(metadata.create_all)
    async with async_sessionmaker(engine).begin() as session:
        body = {"gameId": "g", "seed": 1, "stage": 3, "outcome": "won", "turns": 6, "durationMs": 81234}
        headers = {"type": TYPE, "message_id": uuid.uuid4().hex}
        await outbox.publish_batch(*[body] * count, queue="results", session=session, headers=headers)
    db = await asyncpg.connect(url)
    await broker.connect()
    start = time.perf_counter()
    await outbox.start()
    while await db.fetchval("SELECT 1 FROM their_outbox LIMIT 1"):
        await asyncio.sleep(0.02)
    took = time.perf_counter() - start
    await outbox.stop()
    return took


async def main(mode, count, dsn, url):
    address, _, exchange = dsn.rsplit("/", 2)
    broker = RabbitBroker(address, logger=None, apply_types=False)
    job = {each.__name__: each for each in (wait, store_async, store_in_threads, skip_locked, its_outbox)}[
        mode
    ]
    print(await job(broker, exchange, int(count), url))
    await broker.stop()


uvloop.run(main(*sys.argv[1:]))
