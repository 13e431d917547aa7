"""Two relays and two concurrent workers on PostgreSQL, killed in the midst of work with their servers.

Each order is committed with its message. A worker writes an invoice for it and replies, and another handler
writes a receipt for the reply. `python -m benchmarks.service_soak --no-inbox` shows that this can fail.
"""

import argparse
import random
import time
from collections import Counter
from contextlib import suppress
from typing import NamedTuple

import psycopg

from benchmarks.scoreboard import running, scratch, show
from strata_events import FailureQueue, Outbox, table_statements
from tests.support.postgresql import find_postgresql
from tests.support.programs import Programs
from tests.support.rabbitmq import QUEUE_SETTLES, find_broker
from tests.support.shop import Order
from tests.support.waiting import eventually

WORKER = """
import asyncio, logging, sys
import sqlalchemy as sa
from sqlalchemy.ext.asyncio import create_async_engine
from strata_events import Inbox, Message, Worker

class Order(Message, type="order.placed.v2"):
    number: int

class Invoice(Message, type="invoice.sent.v1"):
    number: int

logging.basicConfig(level=logging.INFO)
dsn, url, has_inbox = sys.argv[1:]
engine = create_async_engine(url.replace("postgresql", "postgresql+asyncpg"))
inbox = Inbox(engine) if has_inbox == "True" else None
worker = Worker(dsn, "orders", concurrency=8, inbox=inbox, hold_on=[] if inbox else [Exception])

async def bill(order: Order, db):
    await db.execute(sa.text(f"INSERT INTO invoices VALUES ({order.number})"))
    return Invoice(number=order.number)

async def file(invoice: Invoice, db):
    await db.execute(sa.text(f"INSERT INTO receipts VALUES ({invoice.number})"))

def by_itself(handle):
    async def in_own_transaction(message):
        async with engine.begin() as db:
            return await handle(message, db)
    in_own_transaction.__annotations__["message"] = next(iter(handle.__annotations__.values()))
    return in_own_transaction

for handle in (bill, file):
    worker.handler(handle if inbox else by_itself(handle))
worker.run()
"""

VICTIMS = ("relay", "worker", "PostgreSQL", "worker", "relay", "broker")
ROUNDS, ORDERS_PER_KILL = 8, 500


class Result(NamedTuple):
    lost: int
    doubled: int
    failed: int


class Soak:
    def __init__(self, broker, postgresql, folder, *, has_inbox=True):
        self.servers, self.has_inbox = {"broker": broker, "PostgreSQL": postgresql}, has_inbox
        self.dsn, self.url = broker.dsn(), postgresql.new_database()
        self.chance, self.programs = random.Random(3), Programs(folder)
        self.processes, self.orders = {}, 0
        tables = [f"CREATE TABLE {name} (number int)" for name in ("invoices", "receipts")]
        self.sql(";".join([*table_statements("postgresql"), *tables, "SELECT 1"]))

    def run(self, victims, orders_per_kill):
        try:
            for kind in ("worker", "relay"):
                for number in range(2):
                    self.restart(kind, number)
            time.sleep(QUEUE_SETTLES if "broker" in victims else 0)
            for victim in victims:
                self.strike(victim, orders_per_kill)
            with suppress(TimeoutError):  # What is missing by then counts as lost.
                eventually(self.is_finished, 180)
            failed = len(list(FailureQueue(self.dsn, "orders")))
        finally:
            self.programs.end_all()
        wanted = Counter(range(self.orders))
        found = [Counter(self.sql(f"SELECT number FROM {table}")) for table in ("invoices", "receipts")]
        lost, doubled = (
            sum((wanted - each).total() for each in found),
            sum((each - wanted).total() for each in found),
        )
        return Result(lost, doubled, failed)

    def restart(self, kind, number):
        if old := self.processes.get((kind, number)):
            old.kill()
            old.wait()
        relay = "strata-events", "relay", self.url, "--dsn", self.dsn
        worker = "python", "-c", WORKER, self.dsn, self.url, self.has_inbox
        process = self.processes[kind, number] = self.programs.start(*relay if kind == "relay" else worker)
        eventually(lambda: ("Relaying" if kind == "relay" else "Consuming") in process.output())

    def strike(self, victim, orders):
        """Kills the victim while a burst of orders is on its way."""
        first, self.orders = self.orders, self.orders + orders
        with psycopg.connect(self.url) as db:
            for number in range(first, self.orders):
                Outbox(db).add(Order(number=number))
        if victim == "relay":
            time.sleep(self.chance.uniform(0.005, 0.05))
        else:
            begun = f"SELECT count(*) FROM invoices WHERE number >= {first}"
            eventually(lambda: self.sql(begun)[0] > orders // 10, 180)
        if server := self.servers.get(victim):
            server.kill()
            server.start()
        else:
            for number in range(self.chance.randint(1, 2)):
                self.restart(victim, number)

    def is_finished(self):
        receipts = "SELECT count(DISTINCT number) FROM receipts"
        if self.sql(receipts) != [self.orders] or self.sql("SELECT 1 FROM outbox WHERE state = 'waiting'"):
            return False
        # A clean stop finishes the repeats in hand, and gives back the rest, which are then waited for.
        for number in range(2):
            self.processes["worker", number].terminate()
            self.processes["worker", number].wait()
        with self.servers["broker"].connect() as connection:
            queue = f"{self.dsn.rpartition('/')[2]}.orders"
            if not connection.channel().queue_declare(queue, passive=True).message_count:
                return True
        for number in range(2):
            del self.processes["worker", number]
            self.restart("worker", number)
        time.sleep(1)
        return False

    def sql(self, statement):
        with psycopg.connect(self.url) as db:
            cursor = db.execute(statement)
            return [value for (value,) in cursor] if cursor.description else None


def run(*, no_inbox=False, rounds=ROUNDS):
    victims = list(VICTIMS * rounds)
    random.Random(1).shuffle(victims)
    with (
        scratch() as folder,
        running(find_broker(folder)) as broker,
        running(find_postgresql()) as postgresql,
    ):
        soak = Soak(broker, postgresql, folder, has_inbox=not no_inbox)
        result = soak.run(victims, ORDERS_PER_KILL)
    show(f"Kills during {soak.orders:,} orders", len(victims), note=str(dict(Counter(victims))))
    show("Rows or replies lost", result.lost, at_most=0)
    show("Rows or replies doubled", result.doubled, at_most=0)
    show("Messages in the failure queue", result.failed, at_most=0)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-inbox", action="store_true")
    parser.add_argument("--rounds", type=int, default=ROUNDS, help="how often each victim's turn comes")
    run(**vars(parser.parse_args()))
