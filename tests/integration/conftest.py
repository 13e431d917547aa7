import os
import shutil
import sqlite3
import subprocess
from contextlib import closing, suppress

import amqp
import psycopg
import pytest

from strata_events import Dsn, Envelope, Sender, Worker
from strata_events.contract import SessionCompleted
from strata_events.outbox import PAGE
from strata_stats.settings import Settings
from strata_stats.store.engine.database import Database


class Route:
    """This test's own exchange and statistics queue."""

    def __init__(self, broker):
        self.broker, self.dsn = broker, broker.dsn()
        self.exchange = Dsn.parse(self.dsn).exchange
        self.queue = f"{self.exchange}.statistics"

    def declare(self):
        def ignore(batch: list[Envelope]):
            pass

        worker = Worker(self.dsn, "statistics", binding_keys=[SessionCompleted.type_name, ""])
        worker.batch_handler(ignore)
        worker.declare()

    def call(self, method, *args, **kwargs):
        with self.broker.connect() as connection:
            return getattr(connection.channel(), method)(*args, **kwargs)

    def send(self, *envelopes):
        with Sender(self.dsn) as sender:
            for page in (envelopes[start : start + PAGE] for start in range(0, len(envelopes), PAGE)):
                assert [refusal for _, refusal in sender.send(page)] == [None] * len(page)

    def send_raw(self, envelope, key=SessionCompleted.type_name, **properties):
        message = amqp.Message(envelope.body, application_headers=envelope.headers or None, **properties)
        self.call("basic_publish", message, self.exchange, key)

    def bind(self, name, key=SessionCompleted.type_name, **arguments):
        """Another queue on the exchange."""
        self.call("exchange_declare", self.exchange, "topic", durable=True, auto_delete=False)
        self.call(
            "queue_declare", f"{self.exchange}.{name}", durable=True, auto_delete=False, arguments=arguments
        )
        self.call("queue_bind", f"{self.exchange}.{name}", self.exchange, key)
        return f"{self.exchange}.{name}"

    def consumers_of(self, queue):
        with suppress(amqp.NotFound):
            return self.call("queue_declare", queue, passive=True).consumer_count
        return 0

    def drain(self, queue=None):
        with self.broker.connect() as connection:
            channel = connection.channel()
            return list(iter(lambda: channel.basic_get(queue or self.queue, no_ack=True), None))


@pytest.fixture
def route(broker, monkeypatch):
    route = Route(broker)
    monkeypatch.setenv("EVENT_TRANSPORT_DSN", route.dsn)
    yield route
    route.call("queue_delete", route.queue)


class Store:
    """The statistics store, seen from outside."""

    def __init__(self):
        self.url = os.environ.get("STRATA_DATABASE_URL", "")
        self.on_postgresql = self.url.startswith("postgresql")
        database = Database(Settings.from_environment().database_url)
        database.migrate()
        database.close()
        self.file = database.name

    def connect(self):
        if self.on_postgresql:
            return psycopg.connect(self.url, autocommit=True)
        return closing(sqlite3.connect(self.file, isolation_level=None))

    def sql(self, statement):
        with self.connect() as connection:
            cursor = connection.execute(statement)
            return [row[0] for row in cursor] if cursor.description else None

    def ids(self):
        return sorted(self.sql("SELECT message_id FROM sessions"))

    def reasons(self):
        return self.sql("SELECT reason FROM dead_letters ORDER BY id")


@pytest.fixture
def store():
    return Store()


@pytest.fixture
def either_store(store_url):
    return Store()


@pytest.fixture
def php():
    probe = "new AMQPConnection(); require 'Symfony/Bundle/FrameworkBundle/autoload.php';"
    if not shutil.which("php") or subprocess.run(["php", "-r", probe]).returncode:
        pytest.skip("Install the PHP and Symfony packages that docs/symfony.md lists.")
