"""Relays on PostgreSQL, and mistakes in what an outbox or an inbox is given."""

import itertools
import os
import sqlite3
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest
import sqlalchemy as sa
from click.testing import CliRunner
from sqlalchemy.ext.asyncio import AsyncSession, create_async_engine
from sqlalchemy.orm import Session, sessionmaker

from strata_events import Inbox, Outbox, Publisher, StorageError, Worker, deliver
from strata_events.cli import main
from strata_events.testing import StubBroker
from tests.support.connections import Psycopg
from tests.support.shop import DSN, Order, orders
from tests.support.waiting import eventually


@pytest.fixture
def shop(url):
    return Psycopg(url)


@pytest.fixture
def stub():
    with StubBroker() as broker:
        yield broker


def numbers(broker):
    return [each.number for each in broker.sent(Order)]


def test_a_row_that_commits_late_is_not_skipped(shop, stub):
    with Publisher(Outbox(shop.url), DSN), psycopg.connect(shop.url) as slow:
        Outbox(slow).add(Order(number=1))
        with psycopg.connect(shop.url) as quick:
            Outbox(quick).add(Order(number=2))
        eventually(lambda: numbers(stub) == [2])
        slow.commit()
        eventually(lambda: numbers(stub) == [2, 1])


def test_a_relay_outlasts_the_loss_of_its_connections(shop, stub):
    with Publisher(Outbox(shop.url), DSN):
        others = "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
        eventually(lambda: shop.sql(f"SELECT pid {others} AND query = 'COMMIT'"))
        shop.sql(f"SELECT pg_terminate_backend(pid, 5000) {others}")
        with psycopg.connect(shop.url) as db:
            Outbox(db).add(Order(number=1))
        eventually(lambda: numbers(stub) == [1])


def test_two_relays_share_an_outbox_and_send_nothing_twice(shop, stub, monkeypatch):
    monkeypatch.setattr("strata_events.outbox.PAGE", 10)
    with psycopg.connect(shop.url) as db:
        for envelope in orders(*range(40)):
            Outbox(db).add(envelope)
    second = []

    def while_a_page_is_out(exchange, key, envelope):
        monkeypatch.delattr(stub, "route")
        with ThreadPoolExecutor() as pool, StubBroker() as other:
            second.append(pool.submit(deliver, Outbox(shop.url), DSN).result(30))
        second.extend(numbers(other))
        return stub.route(exchange, key, envelope)

    monkeypatch.setattr(stub, "route", while_a_page_is_out)
    assert deliver(Outbox(shop.url, keep_delivered=5), DSN) == (10, None)
    assert (numbers(stub), second) == (list(range(10)), [(30, None), *range(10, 40)])
    assert shop.sql("SELECT count(*) FROM outbox") == [5]


def test_the_commands_make_the_tables_and_deliver(url, stub):
    def command(*arguments, status=0):
        done = CliRunner().invoke(main, arguments, env={"EVENT_TRANSPORT_DSN": DSN}, catch_exceptions=False)
        assert done.exit_code == status, done.output
        return done.output

    missing = command("relay", url, "--once", status=1)
    assert ('"outbox" does not exist' in missing, "s3cret" in missing) == (True, False)
    with psycopg.connect(url) as db:
        db.execute(command("tables", "PostgreSQL"))
        Outbox(db).add(Order(number=1))
    assert (
        command("relay", f" {url.replace('postgresql', 'Postgres+asyncpg')}\n", "--once") == "Delivered 1.\n"
    )
    assert numbers(stub) == [1]


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://shop:s3cret@x@localhost/shop",
        "postgresql://shop:s3cret/x@localhost/shop",
        "postgresql://shop:x@s3cret/x@localhost/shop",
        "postgresql://shop:s3cret%zz@localhost/shop",
        "mysql://shop:s3cret@localhost/shop",
        "shop.sqlite3",
    ],
    ids=itertools.count(),
)
def test_a_wrong_url_is_refused_without_its_password(url):
    with pytest.raises(StorageError, match="URL") as caught:
        Inbox(url)
    assert "s3cret" not in str(caught.value)
    assert caught.value.__cause__ is None


def test_a_message_cannot_be_added_outside_the_callers_transaction(shop):
    engine = sa.create_engine(shop.url.replace("postgresql", "postgresql+psycopg"))
    for source in (shop.url, engine):
        with pytest.raises(TypeError, match="session"):
            Outbox(source).add(Order(number=1))
    with pytest.raises(TypeError, match="add_async"):
        Outbox(AsyncSession(create_async_engine(engine.url))).add(Order(number=1))
    assert shop.sql("SELECT count(*) FROM outbox") == [0]


def test_an_inbox_that_could_not_keep_its_promise_is_refused(shop, tmp_path):
    def plain(order: Order): ...
    async def asynchronous(order: Order): ...

    def run(source, handler, **options):
        worker = Worker(DSN, "orders", inbox=Inbox(source), **options)
        worker.handler(handler)
        with StubBroker(worker) as broker:
            broker.publish(Order(number=1))
            broker.run()

    url = shop.url.replace("postgresql", "postgresql+psycopg")
    with psycopg.connect(shop.url) as db, pytest.raises(TypeError, match="URL"):
        Inbox(db)
    with pytest.raises(TypeError, match="sessionmaker"):
        Inbox(Session(sa.create_engine(url)))
    with pytest.raises(TypeError, match="async engine"):
        run(sa.create_engine(url), asynchronous)
    with pytest.raises(StorageError, match="AUTOCOMMIT"):
        run(sa.create_engine(url, isolation_level="AUTOCOMMIT"), plain)
    with closing(sqlite3.connect(":memory:")) as db, pytest.raises(TypeError, match="sqlite:///FILE"):
        run(db, plain, concurrency=2)
    with pytest.raises(TypeError, match=r"asynchronous.*SQLite"):
        run(f"sqlite:///{tmp_path}/shop", asynchronous, concurrency=2)
    with pytest.raises(TypeError, match="memory"):
        run("sqlite:///:memory:", plain, concurrency=2)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_opens_its_own_connection(shop):
    def backend():
        with outbox.connections.borrow() as db:
            return db.execute("SELECT pg_backend_pid()", {}).rows[0][0]

    outbox = Outbox(shop.url)
    parents = backend()
    if not (child := os.fork()):
        try:
            os._exit(backend() == parents)
        finally:
            os._exit(2)
    assert (os.waitpid(child, 0)[1], backend()) == (0, parents)
    outbox.connections.close()


def test_a_session_with_binds_of_its_own_stays_in_the_inboxs_transaction(shop):
    engine = sa.create_engine(shop.url.replace("postgresql", "postgresql+psycopg"), poolclass=sa.NullPool)
    effects = sa.Table("effects", sa.MetaData(), sa.Column("number", sa.Integer))
    worker = Worker(DSN, "orders", inbox=Inbox(sessionmaker(engine, binds={effects: engine})))

    @worker.handler
    def bill(order: Order, session: Session):
        session.execute(effects.insert().values(number=order.number))
        session.commit()
        assert order.number == 2

    with StubBroker(worker) as broker:
        broker.publish(Order(number=1)), broker.publish(Order(number=2))
        broker.run()
    assert shop.effects() == [2]


def test_a_locked_sqlite_file_is_not_sent_from_since_nothing_could_be_marked(tmp_path, stub, monkeypatch):
    monkeypatch.setattr("strata_events.storage.sqlite.outbox.BUSY_SECONDS", 0)
    with closing(sqlite3.connect(tmp_path / "shop")) as db:
        with db:
            Outbox(db).add(Order(number=1))
        Outbox(db).add(Order(number=2))
        assert "locked" in deliver(Outbox(f"sqlite:///{tmp_path}/shop"), DSN).problem
    assert numbers(stub) == []


@pytest.mark.parametrize(
    "query",
    [
        "host=127.0.0.1:{0.port}&host=127.0.0.1:{0.port}",
        "ssl=prefer&prepared_statement_cache_size=0",
    ],
)
def test_a_relay_reaches_whatever_an_engines_url_does(shop, query):
    name, url = f"r{uuid.uuid4().hex}", sa.make_url(shop.url)
    shop.sql(f"CREATE ROLE {name} SUPERUSER LOGIN PASSWORD 'a b+c@%'")
    query = query.format(url)
    url = url.set(drivername="postgresql+asyncpg", username=name, password="a b+c@%")
    url = url._replace(host=None, port=None) if "host" in query else url
    assert deliver(Outbox(create_async_engine(url.update_query_string(query))), DSN) == (0, None)


def test_a_url_may_have_the_options_of_sqlalchemys_drivers(shop, tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop")) as db:
        Outbox(db)
    for url in (
        f"{shop.url.replace(':', '+asyncpg:', 1)}?prepared_statement_cache_size=0&ssl=prefer",
        f"sqlite:///{tmp_path}/shop?check_same_thread=false",
    ):
        assert deliver(Outbox(url), DSN) == (0, None)
    with pytest.raises(psycopg.OperationalError, match="SSL"):
        deliver(Outbox(f"{shop.url}?ssl=require"), DSN)


def test_a_relay_prepares_no_statement_since_a_pooler_may_not_keep_it(shop):
    outbox = Outbox(shop.url)
    for _ in range(10):
        outbox.counts()
    with closing(outbox.connections), outbox.connections.borrow() as db:
        assert db.execute("SELECT name FROM pg_prepared_statements", {}).rows == []


def test_a_relay_waits_for_no_row_that_another_has_locked(shop):
    outbox = Outbox(f"{shop.url}?options=-clock_timeout%3D1000", keep_delivered=0)
    with psycopg.connect(shop.url) as db, closing(outbox.connections):
        for state in ("delivered", "delivered", "waiting", "waiting"):
            Outbox(db).add(Order(number=1), state)
        db.commit()
        db.execute("SELECT 1 FROM outbox WHERE position IN (1, 3) FOR UPDATE")
        outbox.prune(), outbox.explain_wait("away")
        [rows] = outbox.pages()
    assert [(row.position, row.problem) for row in rows] == [(1, None), (3, None), (4, "away")]
