"""Trouble inside the databases of the outbox and the inboxes."""

import sqlite3
import threading
from contextlib import closing, contextmanager, suppress

import psycopg

from strata_events import Publisher
from tests.hunts.library.plan import SQLITE_INBOXES
from tests.hunts.library.troubles.queues import DeletedExchange
from tests.hunts.library.troubles.trouble import Trouble
from tests.hunts.library.work import Glance, model_of
from tests.support.waiting import eventually

_ROOM_FOR_THE_LEDGER = 8_000_000


class ReadOnlyDatabase(Trouble):
    """As in a failover: connections are dropped, and new ones reach a server that is not yet promoted."""

    @contextmanager
    def applied(self, world):
        self._alter(world, "SET default_transaction_read_only = on")
        world.links["database"].drop_connections()
        yield
        self._alter(world, "RESET default_transaction_read_only")

    def _alter(self, world, change):
        def alter():
            with suppress(psycopg.OperationalError), world.connect(autocommit=True) as db:
                return db.execute(f"ALTER DATABASE {world.database} {change}")

        eventually(alter, 120)

    def touches(self, plan, task):
        return task.needs_postgresql(plan)


class LockedSqlite(Trouble):
    """Another program holds the write lock of a service's file."""

    @classmethod
    def targets(cls, plan):
        return [service.name for service in plan.services if service.inbox in SQLITE_INBOXES]

    @contextmanager
    def applied(self, world):
        with closing(sqlite3.connect(world.addresses.sqlite(self.target), isolation_level=None)) as db:
            with suppress(sqlite3.OperationalError):  # Then it is locked already.
                db.execute("BEGIN IMMEDIATE")
            yield

    def touches(self, plan, task):
        return plan.service(self.target) in (task.service, task.replier)


class FullDisk(LockedSqlite):
    """Simulates a full disk with a limit on the size of files, which the write-ahead log has reached."""

    # Only the commit fails, so each return of a postponed message is a call. A dozen span two minutes.
    repeats = 12

    @contextmanager
    def applied(self, world):
        file, replicas = world.addresses.sqlite(self.target), world.plan.service(self.target).processes()
        with closing(sqlite3.connect(file, isolation_level=None)) as reader:
            with suppress(sqlite3.OperationalError), closing(sqlite3.connect(file)) as writer:
                reader.executescript("BEGIN; SELECT * FROM totals")  # A reader keeps the log from restarting.
                writer.execute(f"CREATE TABLE filler AS SELECT zeroblob({_ROOM_FOR_THE_LEDGER})")
                world.fleet.limit_files(replicas, _ROOM_FOR_THE_LEDGER)
            yield
        world.fleet.limit_files(replicas)


class RestoredOutbox(Trouble):
    """What was delivered is sent again, as after the outbox's database is restored."""

    can_last = False

    @contextmanager
    def applied(self, world):
        with suppress(psycopg.OperationalError, sqlite3.OperationalError, TimeoutError):
            eventually(lambda: self._restore(world), 3)
        yield

    def _restore(self, world):
        with world.connect_to_outbox() as db:
            restored = world.outbox_in(db).move(["delivered"], "waiting")
            db.commit()
        return restored


class StrangersRelay(Trouble):
    """Another service's relay reads the outbox by mistake. It is healed as the library's error advises."""

    @contextmanager
    def applied(self, world):
        other = world.queue_of("stranger")
        world.queues.add(other)
        with world.channel() as channel:
            channel.exchange_declare(other, "topic", durable=True, auto_delete=True)
            channel.queue_declare(other, durable=True, auto_delete=False)
            channel.queue_bind(other, other, "#")
        with world.connect_to_outbox() as db, Publisher(world.outbox_in(db), world.broker.dsn(other)):
            yield
        eventually(lambda: self._forget_owners(world), 120)

    def _forget_owners(self, world):
        table = world.plan.table_names(world.plan.outbox).get("outbox", "outbox")
        with suppress(psycopg.OperationalError, sqlite3.OperationalError), world.connect_to_outbox() as db:
            with suppress(psycopg.errors.UndefinedTable):  # Older releases record no owners.
                db.execute(f"DELETE FROM {table}_owners")
            db.commit()
            return True

    def fits(self, plan):
        return super().fits(plan) and plan.outbox == "postgresql"

    def touches(self, plan, task):
        return task.via == "outbox"


class SteadyTraffic(Trouble):
    """The outbox is never empty for long, so no relay gets a quiet moment."""

    repeats = 0

    @contextmanager
    def applied(self, world):
        def keep_sending():
            with (
                suppress(psycopg.OperationalError, sqlite3.OperationalError),
                world.connect_to_outbox() as db,
            ):
                while not ended.wait(0.01):
                    world.outbox_in(db).add(Glance())
                    db.commit()

        ended, sending = threading.Event(), threading.Thread(target=keep_sending)
        sending.start()
        yield
        ended.set()
        sending.join()


class UnroutableBacklog(Trouble):
    """The outbox holds many messages that no queue takes, until one is bound for them."""

    repeats = 0
    rows = 2000

    @contextmanager
    def applied(self, world):
        with suppress(psycopg.OperationalError, sqlite3.OperationalError), world.connect_to_outbox() as db:
            for number in range(self.rows):
                world.outbox_in(db).add(model_of("unwanted")(key=str(number)))
            db.commit()
        yield
        with world.channel() as channel:
            discarding = {"x-max-length": 0}
            channel.queue_declare(
                world.queue_of("sink"), durable=True, auto_delete=False, arguments=discarding
            )
            world.bind(channel, "sink", "unwanted")

    def fits(self, plan):
        """Nobody would bind the new queue again after its exchange was deleted."""
        return super().fits(plan) and not any(isinstance(each, DeletedExchange) for each in plan.troubles)
