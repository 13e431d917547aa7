"""Outboxes and inboxes as each release wrote them, and the step that upgrades them."""

import shutil
import sqlite3
from contextlib import closing

import psycopg
import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from click.testing import CliRunner

from strata_events import (
    Envelope,
    Inbox,
    Outbox,
    StorageError,
    Worker,
    deliver,
    table_statements,
    upgrade_statements,
)
from strata_events.cli import main
from strata_events.storage.sqlalchemy import define_tables
from strata_events.testing import StubBroker
from tests.support.connections import Django, Psycopg, Sessions
from tests.support.programs import ROOT
from tests.support.shop import DSN, Invoice, Order

FORMATS = ROOT / "tests/formats"
ADDED_BY_3 = """INSERT INTO outbox (headers, body, state)
    VALUES ('{"type": "order.placed.v2", "message_id": "6"}', '{"number": 6}', 'waiting')"""


def restore(url, version):
    with psycopg.connect(url) as db:
        db.execute((FORMATS / f"outbox-and-inbox-{version}.sql").read_text())


def upgrade(url):
    with psycopg.connect(url, autocommit=True) as db:
        for statement in upgrade_statements("postgresql"):
            db.execute(statement)


def check_whole(source):
    outbox, worker = Outbox(source), Worker(DSN, "orders", inbox=Inbox(source, keep_days=36500))
    assert outbox.backlog() == (2, "The broker was away.")

    @worker.handler
    def bill(order: Order):
        return Invoice(number=order.number)

    with StubBroker(worker) as broker:
        assert deliver(outbox, DSN) == (2, None)
        for known in ("done", "owing", "owing"):
            broker.publish(Envelope(b'{"number":0}', {"type": Order.type_name, "message_id": known}))
        broker.advance(60)
        broker.run()
    assert sorted(each.number for each in broker.sent(Invoice)) == [1, 5, 7, 8]
    assert outbox.counts() == {"delivered": 3, "held": 1, "withheld": 1, "refused": 1}
    outbox.connections.close()


@pytest.mark.parametrize("version", [2, 4])
@pytest.mark.parametrize("by_url", [False, True])
def test_a_sqlite_file_opens_whole_by_itself(tmp_path, version, by_url):
    file = shutil.copy(FORMATS / f"outbox-and-inbox-{version}.sqlite3", tmp_path)
    with closing(sqlite3.connect(file)) as db:
        check_whole(f"sqlite:///{file}" if by_url else db)


@pytest.mark.parametrize(("version", "upgrades"), [(3, 1), (3, 2), (4, 0), (4, 1)])
def test_postgresql_opens_whole_after_the_upgrade_however_often_it_runs(url, version, upgrades):
    restore(url, version)
    for _ in range(upgrades):
        upgrade(url)
    check_whole(url)


def test_a_program_of_3_0_0_can_still_add_to_the_upgraded_table(url):
    restore(url, 3)
    upgrade(url)
    with psycopg.connect(url) as db:
        db.execute(ADDED_BY_3)
    with StubBroker() as broker:
        deliver(Outbox(url), DSN)
    assert 6 in [each.number for each in broker.sent(Order)]


def test_the_upgrade_gives_up_rather_than_keep_writers_waiting_behind_a_long_transaction(url):
    restore(url, 3)
    with psycopg.connect(url) as long:
        long.execute(ADDED_BY_3)
        with pytest.raises(psycopg.errors.LockNotAvailable):
            upgrade(url)


def test_a_table_that_lacks_the_upgrade_names_the_step(postgresql_kind):
    async def add():
        async with kind.begin() as db:
            await kind.add(db, Order(number=1))

    kind = postgresql_kind
    kind.sql("DROP TABLE outbox, outbox_owners, inbox")
    restore(kind.url, 3)
    with pytest.raises(StorageError, match="strata-events tables postgresql --upgrade"):
        kind.run(add())
    with pytest.raises(StorageError, match="strata-events tables postgresql --upgrade"):
        deliver(Outbox(kind.source), DSN)


@pytest.mark.parametrize("make", [Sessions, Django])
def test_a_sqlite_table_that_belongs_to_migrations_is_upgraded_by_the_step_that_it_names(make, tmp_path):
    async def add():
        async with kind.begin() as db:
            await kind.add(db, Order(number=9), state="held")

    with closing(make(f"sqlite:///{tmp_path}/shop")) as kind:
        shutil.copy(FORMATS / "outbox-and-inbox-2.sqlite3", kind.file)
        with pytest.raises(StorageError, match="strata-events tables sqlite --upgrade"):
            kind.run(add())
        with closing(sqlite3.connect(kind.file)) as db:
            printed = CliRunner().invoke(main, ["tables", "sqlite", "--upgrade"]).output
            db.executescript(printed.removeprefix(".bail on"))
        kind.run(add())
    assert kind.sql("SELECT count(*) FROM outbox") == [7]


@pytest.mark.parametrize("is_upgraded", [False, True])
def test_alembic_finds_nothing_to_change_in_tables_that_the_sql_made(url, is_upgraded):
    if is_upgraded:
        restore(url, 3)
        upgrade(url)
    else:
        Psycopg(url).sql("DROP TABLE effects")
    define_tables(metadata := sa.MetaData())
    with sa.create_engine(url.replace(":", "+psycopg:", 1), poolclass=sa.NullPool).connect() as db:
        assert compare_metadata(MigrationContext.configure(db), metadata) == []


def test_the_tables_for_alembic_take_the_names_that_they_are_given():
    tables = define_tables(sa.MetaData(), outbox="to_send", inbox="handled")
    assert (tables.outbox.name, tables.inbox.name) == ("to_send", "handled")


def catalogue(url):
    """Every column, constraint and index, as PostgreSQL describes it."""
    with psycopg.connect(url) as db:
        return db.execute("""
            SELECT (table_name, column_name, data_type, is_nullable, column_default, is_identity)::text
                FROM information_schema.columns WHERE table_schema = 'public'
            UNION SELECT conrelid::regclass || ' ' || pg_get_constraintdef(oid)
                FROM pg_constraint WHERE connamespace = 'public'::regnamespace
            UNION SELECT indexdef FROM pg_indexes WHERE schemaname = 'public' ORDER BY 1
        """).fetchall()


@pytest.mark.parametrize("how", ["the SQL", "the upgrade", "SQLAlchemy"])
def test_however_the_tables_are_made_they_are_those_of_4_0_0(url, how):
    restore(url, 4)
    released = catalogue(url)
    with psycopg.connect(url) as db:
        db.execute("DROP TABLE outbox, outbox_owners, inbox")
        if how == "the SQL":
            db.execute(";".join(table_statements("postgresql")))
    if how == "the upgrade":
        restore(url, 3)
        upgrade(url)
    elif how == "SQLAlchemy":
        define_tables(metadata := sa.MetaData())
        metadata.create_all(sa.create_engine(url.replace(":", "+psycopg:", 1), poolclass=sa.NullPool))
    assert catalogue(url) == released


def test_the_tables_in_sqlite_are_those_of_4_0_0():
    def schema(db):
        with closing(db):
            return set(db.execute("SELECT sql FROM sqlite_master"))

    released = sqlite3.connect(f"{(FORMATS / 'outbox-and-inbox-4.sqlite3').as_uri()}?immutable=1", uri=True)
    Outbox(db := sqlite3.connect(":memory:")), Inbox(db)
    assert schema(db) == schema(released)


def test_the_upgrade_builds_its_index_without_blocking_writers_and_with_no_time_limit(url):
    restore(url, 3)
    with psycopg.connect(url, autocommit=True) as db:
        for statement in (statements := upgrade_statements("postgresql")):
            db.execute(statement)
        assert db.execute("SHOW lock_timeout").fetchone() == ("0",)
    assert all("CONCURRENTLY" in each for each in statements if " INDEX " in each)
