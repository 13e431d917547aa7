"""A handler's session or connection, and an outbox in each kind of session."""

import asyncio
from contextlib import suppress

import pytest
import sqlalchemy as sa
from sqlalchemy.ext.asyncio import async_scoped_session, async_sessionmaker, create_async_engine
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column, scoped_session, sessionmaker

from strata_events import Inbox, Outbox, StorageError, UnrecoverableError
from strata_events.errors import HandlerError
from strata_events.storage.sqlalchemy import define_tables
from tests.events.storage.calls import call, call_async
from tests.support.shop import Order


class Base(DeclarativeBase):
    pass


class Sale(Base):
    __tablename__ = "sales"
    id: Mapped[int] = mapped_column(primary_key=True)


TABLES = define_tables(Base.metadata)


@pytest.fixture
def make_engine():
    def make():
        engines.append(sa.create_engine("sqlite://"))
        Base.metadata.create_all(engines[-1])
        return engines[-1]

    engines = []
    yield make
    for engine in engines:
        engine.dispose()


@pytest.fixture
def engine(make_engine):
    return make_engine()


@pytest.fixture
def inbox(engine):
    return Inbox(sessionmaker(engine))


def column(engine, query):
    with engine.connect() as db:
        return db.scalars(sa.text(query)).all()


def sales(engine):
    return column(engine, "SELECT id FROM sales")


@pytest.mark.parametrize("habit", ["commit", "a block"])
def test_what_would_have_committed_gives_a_new_object_its_key(inbox, habit):
    def sell(session):
        if habit == "commit":
            session.add(sale := Sale())
            session.commit()
        else:
            with session.begin():
                session.add(sale := Sale())
        return sale.id

    assert call(inbox, sell) == 1


def test_closing_the_session_drops_what_it_has_not_flushed(inbox, engine):
    call(inbox, lambda session: (session.add(Sale(id=1)), session.close(), session.add(Sale(id=2))))
    assert sales(engine) == [2]


def test_an_error_that_is_caught_outside_a_block_still_fails_the_message(inbox, engine):
    def sell(session):
        with suppress(LookupError), session.begin():
            session.add(Sale(id=1))
            session.flush()
            raise LookupError

    with pytest.raises(HandlerError, match="rolled back"):
        call(inbox, sell)
    assert sales(engine) == []


def test_an_error_in_a_savepoint_undoes_only_its_own_work(inbox, engine):
    def sell(session):
        session.add(Sale(id=1))
        with suppress(LookupError), session.begin_nested():
            session.add(Sale(id=2))
            session.flush()
            raise LookupError

    call(inbox, sell)
    assert sales(engine) == [1]


@pytest.mark.parametrize("fails", [False, True])
def test_the_session_is_closed_after_its_handler(inbox, fails):
    def sell(session):
        session.add(sale)
        sessions.append(session)
        if fails:
            raise LookupError

    sale, sessions = Sale(id=1), []
    with suppress(LookupError):
        call(inbox, sell)
    assert sale not in sessions[0]


def test_the_session_has_the_sessionmakers_options_and_its_other_databases(engine, make_engine):
    def sell(session):
        session.add(Sale(id=1))
        return session.autoflush

    other = make_engine()
    assert call(Inbox(sessionmaker(engine, binds={Sale: other}, autoflush=False)), sell) is False
    assert (sales(engine), sales(other), column(engine, "SELECT queue FROM inbox")) == ([], [1], ["queue"])


@pytest.mark.parametrize(
    ("habit", "error"),
    [
        (lambda db: db.commit(), UnrecoverableError),
        (lambda db: db.begin(), UnrecoverableError),
        (lambda db: (db.rollback(), db.begin()), HandlerError),
        (lambda db: db.rollback(), HandlerError),
        (lambda db: db.connection.rollback(), HandlerError),
    ],
    ids=["commit", "begin", "begin again", "rollback", "the driver's rollback"],
)
def test_a_handler_that_commits_fails_for_good_and_one_that_rolls_back_is_retried(engine, habit, error):
    with pytest.raises(error):
        call(Inbox(engine), habit)


def test_a_listener_may_commit_as_it_sets_a_connection_up(engine):
    def set_up(db):
        db.execute(sa.text("INSERT OR IGNORE INTO sales VALUES (1)"))
        db.commit()

    sa.event.listen(engine, "engine_connect", set_up)
    with pytest.raises(ZeroDivisionError):
        call(Inbox(engine), lambda db: 1 / 0)
    sa.event.remove(engine, "engine_connect", set_up)
    assert sales(engine) == [1]


def test_a_database_in_memory_outlasts_its_inbox(inbox, engine):
    call(inbox, lambda session: session.add(Sale(id=1)))
    asyncio.run(inbox.ping.check()), asyncio.run(inbox.close())
    assert sales(engine) == [1]


def test_a_database_in_memory_cannot_be_relayed(engine):
    with pytest.raises(StorageError, match="no SQLite file ':memory:'"):
        Outbox(engine).counts()


def test_an_outbox_follows_a_scoped_session_from_one_request_to_the_next(engine):
    outbox = Outbox(session := scoped_session(sessionmaker(engine)))
    for end in (session.commit, session.rollback, session.commit):
        outbox.add(Order(number=1))
        end(), session.remove()
    assert outbox.counts() == {"waiting": 2}
    session.remove()


def test_an_async_scoped_session_or_one_with_only_binds_will_do(url):
    async def add(session):
        await Outbox(session).add_async(Order(number=1))

    async def use_both():
        async with engine.begin() as db:
            await db.run_sync(Base.metadata.create_all)
        await add(scoped := async_scoped_session(sessions, asyncio.current_task))
        await scoped.commit()
        await call_async(inbox := Inbox(sessions), add)
        count = await scoped.scalar(
            sa.select(sa.func.count(TABLES.outbox.c.position)), bind_arguments={"mapper": Sale}
        )
        await scoped.remove(), await inbox.close()
        return count

    engine = create_async_engine(url.replace(":", "+psycopg:", 1))
    sessions = async_sessionmaker(binds={Base: engine})
    assert asyncio.run(use_both()) == 2


def test_among_several_binds_the_outbox_needs_one_of_its_own(engine, make_engine):
    binds = {TABLES.inbox: make_engine(), Sale: make_engine()}
    with pytest.raises(TypeError, match="which database has the table outbox"):
        Outbox(Session(binds=binds))
    with Session(binds=binds | {TABLES.outbox: engine}) as session, session.begin():
        Outbox(session).add(Order(number=1))
    assert column(engine, "SELECT state FROM outbox") == ["waiting"]


@pytest.mark.parametrize(("table", "option"), [("outbox", ""), ("to_send", " --outbox to_send")])
def test_a_missing_table_names_the_command_that_makes_it(engine, table, option):
    TABLES.outbox.drop(engine)
    with engine.connect() as db, pytest.raises(StorageError, match=f"`strata-events tables sqlite{option}`"):
        Outbox(db, table=table).add(Order(number=1))


@pytest.mark.parametrize(("schema", "name"), [(None, "outbox"), ("shop", "outbox"), ("other", "shop.outbox")])
def test_an_applications_own_table_in_the_metadata_is_not_taken_for_the_outbox(schema, name):
    sa.Table("outbox", metadata := sa.MetaData(schema), schema=schema and "shop")
    with pytest.raises(ValueError, match="name ours otherwise"):
        define_tables(metadata, outbox=name)


def test_every_table_takes_the_schema_in_its_name():
    define_tables(metadata := sa.MetaData(), outbox="shop.to_send", inbox="billing.handled")
    assert set(metadata.tables) == {"shop.to_send", "shop.to_send_owners", "billing.handled"}


def test_a_session_is_in_a_transaction_once_the_handler_has_begun_one(inbox):
    assert call(inbox, lambda session: session.begin() and session.in_transaction())


def test_an_engine_that_commits_each_statement_is_refused_on_sqlite_too(engine):
    with pytest.raises(StorageError, match="AUTOCOMMIT"):
        call(Inbox(engine.execution_options(isolation_level="AUTOCOMMIT")))
