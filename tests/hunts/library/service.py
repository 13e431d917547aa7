"""The programs under trial, written as a user of the library would write them. Each runs as a process."""

import asyncio
import logging
import os
import signal
import sqlite3
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import django
import django.conf
import django.db
import sqlalchemy as sa
from sqlalchemy.ext.asyncio import async_sessionmaker, create_async_engine
from sqlalchemy.orm import sessionmaker

from strata_events import BrokerError, Inbox, Outbox, Publisher, Worker
from tests.hunts.library.ledger import Ledger
from tests.hunts.library.plan import SQLITE_INBOXES
from tests.hunts.library.work import PartnerAwayError, Work

KEEP_DELIVERED = 20
SEARCH_PATH = "-c search_path=shop,public"


class Addresses(NamedTuple):
    folder: Path
    dsn: str
    postgresql: str

    def sqlite(self, name):
        return self.folder / f"{name}.sqlite3"


def run_relay(name, addresses, plan):
    ledger = _start(name, addresses)
    database = addresses.postgresql
    if plan.outbox == "sqlite":
        database = f"sqlite:///{addresses.sqlite('outbox')}"
    elif plan.tables == "search path":
        url = sa.make_url(database).set(drivername="postgresql+psycopg")
        database = sa.create_engine(url, connect_args={"options": SEARCH_PATH})
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    with Publisher(outbox_in(database, plan), addresses.dsn) as publisher:
        # Unlike `sigtimedwait`, this is not confused by a process that is frozen and thawed.
        while signal.SIGTERM not in signal.sigpending():
            time.sleep(0.05)
            if plan.is_woken:
                publisher.wake()
    ledger.note("returned")


def outbox_in(database, plan):
    return Outbox(database, keep_delivered=KEEP_DELIVERED, **plan.table_option(plan.outbox, "outbox"))


def run_replica(name, addresses, plan):
    ledger = _start(name, addresses)
    services = [service for service in plan.services if name in service.processes()]
    workers = [worker_of(each, each.processes()[name], addresses, plan) for each in services]
    if len(workers) == 1:
        workers[0].run()
    else:
        asyncio.run(_serve_together(workers))
    ledger.note("returned")


async def _serve_together(workers):
    def stop(*_):
        for worker in workers:
            worker.stop()

    def in_child():
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        unblock()

    # A handler's pool ends its children by SIGTERM, which Python drops if it comes just after the fork.
    block = partial(signal.pthread_sigmask, signal.SIG_BLOCK, [signal.SIGTERM])
    unblock = partial(signal.pthread_sigmask, signal.SIG_UNBLOCK, [signal.SIGTERM])
    os.register_at_fork(before=block, after_in_parent=unblock, after_in_child=in_child)
    signal.signal(signal.SIGTERM, stop)
    await asyncio.gather(*(worker.serve() for worker in workers))


def declare(name, addresses, plan, service):
    ledger = _start(name, addresses)
    worker = worker_of(service, "new", addresses, plan)
    for _ in range(20):  # A busy broker may not answer in time.
        with suppress(BrokerError):
            worker.declare()
            return ledger.note("returned")
    return None


def _start(name, addresses):
    os.setpgid(0, 0)  # A kill then reaches whatever a handler has forked.
    with (addresses.folder / f"{name}.log").open("a") as log:
        os.dup2(log.fileno(), 2)
    logging.basicConfig(level=logging.INFO, format="%(created).2f %(message)s")
    return Ledger(addresses.folder)


def worker_of(service, release, addresses, plan):
    inbox = None
    if service.inbox and service.flaw != "forgets its inbox":
        database = "sqlite" if service.inbox in SQLITE_INBOXES else "postgresql"
        inbox = Inbox(_database_of(service, addresses), **plan.table_option(database, "inbox"))
    options = _given(service, "concurrency", "prefetch", "retry_delays", "rate")
    worker = Worker(addresses.dsn, service.name, hold_on=[PartnerAwayError], inbox=inbox, **options)
    for handler in service.handlers_in(release):
        register = worker.batch_handler if handler.is_batch else worker.handler
        function = Work(worker, service, handler, addresses).as_function(bool(inbox))
        register(function, **_given(handler, "timeout", "retry_delays"))
    return worker


def _given(part, *names):
    """Options that are not set are not passed, so that a release which lacks them can run other plans."""
    return {name: value for name in names if (value := getattr(part, name)) is not None}


def _database_of(service, addresses):
    url, pool = sa.make_url(addresses.postgresql), {"pool_size": service.concurrency}
    match service.inbox:
        case "sqlite3 connection":
            return sqlite3.connect(addresses.sqlite(service.name))
        case "sqlite3":
            return f"sqlite:///{addresses.sqlite(service.name)}"
        case "psycopg":
            return addresses.postgresql
        case "sqlalchemy":
            return sessionmaker(sa.create_engine(url.set(drivername="postgresql+psycopg"), **pool))
        case "async sqlalchemy":
            return async_sessionmaker(create_async_engine(url.set(drivername="postgresql+asyncpg"), **pool))
        case "django" | "django pool":
            parts = url.translate_connect_args(database="name", username="user")
            database = {name.upper(): value for name, value in parts.items()}
            database["ENGINE"] = "django.db.backends.postgresql"
            database["OPTIONS"] = {"pool": service.inbox == "django pool"}
            django.conf.settings.configure(DATABASES={"default": database})
            django.setup()
            return django.db.connection
