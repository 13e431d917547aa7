"""An outbox finds its own table in its own database, whatever else is there."""

import asyncio
import sqlite3
from contextlib import closing, nullcontext

import psycopg
import pytest
import sqlalchemy as sa
from click.testing import CliRunner
from sqlalchemy.ext.asyncio import create_async_engine
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column, sessionmaker

from strata_events import (
    BrokerError,
    Inbox,
    Outbox,
    Publisher,
    StorageError,
    Worker,
    deliver,
    table_statements,
    upgrade_statements,
)
from strata_events.cli import main
from strata_events.storage.sqlalchemy import define_tables
from strata_events.testing import StubBroker
from tests.support.connections import Psycopg, awaited
from tests.support.shop import DSN, Order
from tests.support.waiting import eventually

OTHER_DSN = DSN.replace("shop", "billing")


def engine_at(url, **options):
    return sa.create_engine(
        url.replace("postgresql:", "postgresql+psycopg:"), poolclass=sa.NullPool, **options
    )


def add(url, number, **options):
    with psycopg.connect(url) as db:
        Outbox(db, **options).add(Order(number=number))


def numbers(broker):
    return [each.number for each in broker.sent(Order)]


@pytest.fixture
def schema(url):
    with psycopg.connect(url) as db:
        db.execute("DROP SCHEMA IF EXISTS shop CASCADE; CREATE SCHEMA shop")
    return "shop"


def test_the_tables_can_have_other_names_on_every_kind_of_connection(kind, request):
    prefix = f"{request.getfixturevalue('schema')}." if kind.on_postgresql else ""
    outbox, inbox = f"{prefix}Order", f"{prefix}seen-ids"
    for statement in table_statements("postgresql" if prefix else "sqlite", outbox=outbox, inbox=inbox):
        kind.sql(statement)

    async def pass_on(order, db):
        ours = Outbox(db, table=outbox)
        await awaited((ours.add_async if kind.is_async else ours.add)(Order(number=order.number + 1)))

    worker = Worker(DSN, "orders", inbox=Inbox(kind.source, table=inbox))
    worker.handler(kind.handler(pass_on, Order))
    with StubBroker(worker) as broker:
        broker.publish(Order(number=1))
        broker.run()
        assert deliver(Outbox(kind.source, table=outbox), DSN) == (1, None)
    assert kind.sql("SELECT 1 FROM outbox UNION ALL SELECT 1 FROM inbox") == []


def test_the_metadatas_schema_is_honoured(url, schema):
    Psycopg(url)
    add(url, 1)
    tables = define_tables(metadata := sa.MetaData(schema=schema))
    metadata.create_all(engine := engine_at(url))
    with engine.begin() as db:
        Outbox(db, table=tables.outbox).add(Order(number=2))
    with StubBroker() as broker:
        CliRunner().invoke(main, ["relay", url, "--table", "shop.outbox", "--dsn", DSN, "--once"])
    assert numbers(broker) == [2]


@pytest.mark.parametrize("name", ["", "a.b.c", 'x"; DROP TABLE orders; --', "x" * 51, None])
def test_a_name_that_is_not_a_tables_is_refused(name):
    with pytest.raises(ValueError, match=r"SCHEMA\.NAME"):
        Outbox("postgresql:///shop", table=name)


def test_a_second_migration_does_not_adopt_the_first_ones_table(url):
    shop = Psycopg(url)
    with pytest.raises(psycopg.errors.DuplicateTable):
        shop.make_tables()


def test_once_relays_for_two_exchanges_have_come_neither_sends_until_that_is_settled(kind):
    async def place():
        async with kind.begin() as db:
            await kind.add(db, Order(number=1))

    outbox = Outbox(kind.source)
    with StubBroker() as broker:
        deliver(outbox, DSN)
        kind.run(place())
        for dsn in (OTHER_DSN, DSN):
            with pytest.raises(StorageError, match="'billing' and 'shop'") as caught:
                deliver(outbox, dsn)
        assert numbers(broker) == []
        kind.sql(str(caught.value).partition("run: ")[2])
        assert deliver(outbox, OTHER_DSN) == (1, None)


def test_a_running_relay_stops_when_one_for_another_exchange_comes(url):
    Psycopg(url)
    reports = []
    with StubBroker() as broker, Publisher(Outbox(url), DSN, on_delivery=reports.append) as publisher:
        eventually(lambda: publisher.is_ready)
        second = CliRunner().invoke(main, ["relay", url, "--dsn", OTHER_DSN])
        assert "two services" in second.output
        add(url, 1)
        assert "two services" in eventually(lambda: reports)[0].problem
        assert not publisher.is_ready
    assert numbers(broker) == []


def test_a_mistyped_exchange_does_not_stand_in_the_way_of_the_right_one(url, monkeypatch):
    def refuse(*_):
        raise BrokerError("The broker has no such exchange.")

    Psycopg(url)
    add(url, 1)
    with StubBroker() as broker:
        with monkeypatch.context() as patch:
            patch.setattr(broker, "route", refuse)
            deliver(Outbox(url), OTHER_DSN)
        assert deliver(Outbox(url), DSN) == (1, None)


def test_an_applications_own_table_called_outbox_is_named_and_left_alone(kind):
    async def place():
        async with kind.begin() as db:
            await kind.add(db, Order(number=1))

    kind.sql("DROP TABLE outbox")
    kind.sql("CREATE TABLE outbox (position INTEGER, letter TEXT)")
    kind.sql("INSERT INTO outbox VALUES (1, 'Dear Ann')")
    for use in (lambda: kind.run(place()), lambda: deliver(Outbox(kind.source), DSN)):
        with pytest.raises(StorageError, match=r"your application.*table="):
            use()
    with pytest.raises((psycopg.Error, sqlite3.Error), match="headers"):
        kind.sql(upgrade_statements("postgresql" if kind.on_postgresql else "sqlite")[0])
    assert kind.sql("SELECT letter FROM outbox") == ["Dear Ann"]


@pytest.mark.parametrize("how", ["psycopg's connect_args", "asyncpg's connect_args", "a listener"])
def test_an_outbox_that_is_made_from_an_engine_connects_as_the_engine_does(url, schema, how):
    Psycopg(url)
    Psycopg(f"{url}?options=-csearch_path%3Dshop")
    add(url, 1)
    add(url, 2, table="shop.outbox")
    if how == "a listener":
        engine = engine_at(url)
        sa.event.listen(engine, "connect", lambda db, _: db.execute("SET search_path = shop"))
    elif "asyncpg" in how:
        settings = {"server_settings": {"search_path": "shop"}}
        engine = create_async_engine(url.replace(":", "+asyncpg:", 1), connect_args=settings)
    else:
        engine = engine_at(url, connect_args={"options": "-c search_path=shop"})
    with StubBroker() as broker:
        deliver(Outbox(engine), DSN)
    assert numbers(broker) == [2]


def test_a_percent_sign_in_a_sqlite_url_means_the_file_that_sqlalchemy_opens(tmp_path):
    engine = engine_at(url := f"sqlite:///{tmp_path}/a%20b.db")
    define_tables(metadata := sa.MetaData())
    metadata.create_all(engine)
    for source in (engine, url):
        with engine.begin() as db:
            Outbox(db).add(Order(number=1))
        with StubBroker():
            assert deliver(Outbox(source), DSN) == (1, None)


def test_a_sqlite_url_that_could_mean_two_files_is_refused(tmp_path):
    for name in ("a b.db", "a%20b.db"):
        (tmp_path / name).touch()
    with pytest.raises(StorageError, match="could mean"):
        Outbox(f"sqlite:///{tmp_path}/a%20b.db")


@pytest.mark.parametrize("how", ["binds", "a replica for reads"])
def test_a_session_adds_to_the_database_that_it_writes_to(tmp_path, how):
    class Base(DeclarativeBase):
        pass

    class Sale(Base):
        __tablename__ = "sales"
        id: Mapped[int] = mapped_column(primary_key=True)

    class Routing(Session):
        def get_bind(self, mapper=None, clause=None):
            is_write = self._flushing or isinstance(clause, sa.Update | sa.Delete)
            return primary if is_write else replica

    primary, replica = (engine_at(f"sqlite:///{tmp_path}/{name}") for name in ("primary", "replica"))
    define_tables(Base.metadata)
    for engine in (primary, replica):
        Base.metadata.create_all(engine)
    sessions = sessionmaker(binds={Base: primary}) if how == "binds" else sessionmaker(class_=Routing)
    for number in (1, 2):
        with sessions() as session:
            session.add(Sale(id=number))
            session.flush()
            Outbox(session).add(Order(number=number))
            session.commit() if number == 2 else session.rollback()
    with StubBroker() as broker:
        deliver(Outbox(sessions), DSN)
    assert numbers(broker) == [2]
    with closing(sqlite3.connect(tmp_path / "replica")) as db:
        assert Outbox(db).counts() == {}


def test_a_relay_that_cannot_connect_through_an_async_engine_leaves_no_event_loop_open(url, monkeypatch):
    class NotedLoop(asyncio.SelectorEventLoop):
        def __init__(self):
            super().__init__()
            loops.append(self)

    loops, missing = [], sa.make_url(url).set(drivername="postgresql+psycopg", database="missing")
    monkeypatch.setattr(asyncio, "SelectorEventLoop", NotedLoop)
    with StubBroker(), pytest.raises(Exception, match="does not exist"):
        deliver(Outbox(create_async_engine(missing)), DSN)
    assert {loop.is_closed() for loop in loops} == {True}


@pytest.mark.parametrize(
    ("name", "is_taken"), [(f"{'s' * 63}.{'x' * 50}", True), (f"{'s' * 64}.x", False), ("bo\xeete", False)]
)
def test_a_name_may_be_as_long_as_postgresql_keeps_whole(name, is_taken):
    with nullcontext() if is_taken else pytest.raises(ValueError, match="up to 50 letters"):
        assert Outbox("postgresql:///shop", table=name).table.unquoted == name
