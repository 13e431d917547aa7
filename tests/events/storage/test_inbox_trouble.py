"""Time limits and the database's errors, as the inbox meets them on every kind of connection."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import psycopg
import pytest
import sqlalchemy as sa
from django.db import connections
from sqlalchemy.ext.asyncio import async_sessionmaker
from sqlalchemy.orm import Session, sessionmaker

from strata_events import Inbox, StorageError, decode, storage
from strata_events.errors import ConflictError, DiskError, HandlerError
from strata_events.storage.abort import Abort
from tests.support.connections import (
    AsyncEngine,
    AsyncPsycopg,
    AsyncSessions,
    Django,
    OneSlotEngine,
    Psycopg,
    Sessions,
    SqliteUrl,
    awaited,
)
from tests.support.shop import Order, orders
from tests.support.waiting import eventually, free_port

ENDLESS_IN_SQLITE = "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c) SELECT count(*) FROM c"


class PooledDjango(Django):
    def __init__(self, url):
        super().__init__(url)
        self.source.settings_dict["OPTIONS"]["pool"] = {"min_size": 1}

    def close(self):
        super().close()
        self.source.close_pool()


def message(number=1):
    return decode(orders(number)[0], Order)


def handle_once(kind, inbox, work, received=None, abort=None):
    async def handle(messages, db):
        await work(db)
        return []

    return inbox.handle_once("queue", [received or message()], handle, kind.is_async, abort)


def run(kind, work, source=None):
    async def once():
        inbox = Inbox(source or kind.source)
        try:
            await handle_once(kind, inbox, work)
        finally:
            await inbox.close()

    kind.run(once())


def insert(kind, number):
    return lambda db: kind.execute(db, f"INSERT INTO effects VALUES ({number})")


def raising(code):
    return f"DO $$ BEGIN RAISE 'trouble' USING ERRCODE = '{code}'; END $$"


@pytest.mark.parametrize("where", ["in Python", "in a statement"])
@pytest.mark.parametrize(
    ("make", "database"),
    [
        *((each, "SQLite") for each in (SqliteUrl, OneSlotEngine, Sessions, Django)),
        *((each, "PostgreSQL") for each in (Psycopg, OneSlotEngine, Sessions, Django, PooledDjango)),
    ],
)
def test_an_abort_frees_the_locks_and_the_pool_while_the_handler_runs_on(
    make, database, where, url, tmp_path
):
    kind = make(url if database == "PostgreSQL" else f"sqlite:///{tmp_path}/shop")
    inbox, abort, received = Inbox(kind.source), Abort(), message()
    has_begun, may_go_on, later_errors = threading.Event(), threading.Event(), []

    async def hang(db):
        await insert(kind, 1)(db)
        has_begun.set()
        if where == "in a statement":
            with suppress(Exception):
                await kind.execute(db, "SELECT pg_sleep(99)" if kind.on_postgresql else ENDLESS_IN_SQLITE)
        may_go_on.wait(60)
        for statement in ("SELECT 1", "INSERT INTO effects VALUES (3)"):
            try:
                await kind.execute(db, statement)
            except Exception as error:  # noqa: BLE001
                later_errors.append(error)

    with closing(kind), ThreadPoolExecutor() as threads:
        first = threads.submit(kind.run, handle_once(kind, inbox, hang, received, abort))
        try:
            has_begun.wait(30)
            if where == "in a statement" and kind.on_postgresql:
                eventually(lambda: kind.sql("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'"))
            abort()
            # The same id needs the first call's lock, and the only connection of a small pool.
            kind.run(handle_once(kind, inbox, insert(kind, 2), received))
            assert not first.done()
        finally:
            may_go_on.set()
        with pytest.raises(HandlerError, match="time limit"):
            first.result(30)
        assert len(later_errors) == 2
        threads.submit(kind.run, handle_once(kind, inbox, insert(kind, 4))).result(30)
        assert kind.effects() == [2, 4]
        kind.run(inbox.close())


def test_an_abort_frees_a_sqlite_file_from_a_cursor_that_was_half_read(tmp_path):
    kind, abort = SqliteUrl(f"sqlite:///{tmp_path}/shop"), Abort()
    kind.sql("INSERT INTO effects VALUES (1), (2), (3)")

    async def hang(db):
        cursor = db.execute("SELECT * FROM effects")
        next(cursor)
        abort()
        kind.sql("INSERT INTO effects VALUES (4)")

    with pytest.raises(HandlerError):
        kind.run(handle_once(kind, Inbox(kind.source), hang, abort=abort))
    assert kind.effects() == [1, 2, 3, 4]


@pytest.mark.parametrize("make", [AsyncPsycopg, AsyncEngine, AsyncSessions])
def test_an_abort_frees_the_locks_of_an_async_handler_that_ignores_it(make, url, monkeypatch):
    monkeypatch.setattr("strata_events.storage.abort.ASYNC_GRACE_SECONDS", 0)
    kind, abort, received = make(url), Abort(), message()
    inbox = Inbox(kind.source)

    async def overstay(db):
        await insert(kind, 1)(db)
        abort()
        await handle_once(kind, inbox, insert(kind, 2), received)

    async def both():
        with pytest.raises(HandlerError, match="time limit"):
            await handle_once(kind, inbox, overstay, received, abort)
        await inbox.close()

    kind.run(both())
    assert kind.effects() == [2]


def test_each_error_of_a_handlers_statement_is_put_down_to_its_cause(postgresql_kind):
    kind, found = postgresql_kind, {}
    causes = {ConflictError: "conflict", DiskError: "disk", StorageError: "database"}
    expected = {
        "serialization_failure": "conflict",
        "deadlock_detected": "conflict",
        "lock_not_available": "conflict",
        "disk_full": "disk",
        "program_limit_exceeded": "message",
        "query_canceled": "message",
        "unique_violation": "message",
    }
    for code in expected:
        with pytest.raises(Exception, match="trouble") as caught:
            run(kind, lambda db, code=code: kind.execute(db, raising(code)))
        found[code] = causes.get(caught.type, "message")
    assert found == expected


def test_a_conflict_that_shows_only_at_the_commit_is_a_conflict(postgresql_kind):
    kind = postgresql_kind
    kind.sql(
        "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql"
        " AS $$ BEGIN RAISE 'late' USING ERRCODE = 'serialization_failure'; END $$;"
        "CREATE CONSTRAINT TRIGGER late AFTER INSERT ON effects INITIALLY DEFERRED"
        " FOR EACH ROW EXECUTE FUNCTION refuse()"
    )
    with pytest.raises(ConflictError, match="late"):
        run(kind, insert(kind, 1))


def test_a_handler_that_idles_past_the_servers_limit_is_at_fault_itself(url):
    async def idle(db):
        # If the limit fell before the answer to this was read, libpq would take its error for a notice.
        db.execute("SET idle_in_transaction_session_timeout = 500")
        eventually(lambda: not kind.sql(f"SELECT 1 FROM pg_stat_activity WHERE pid = {db.info.backend_pid}"))

    with pytest.raises(HandlerError, match="idle"):
        run(kind := Psycopg(url), idle)


def test_another_database_that_is_away_is_not_taken_for_the_inboxs(url):
    async def call_a_partner(db):
        psycopg.connect(host="127.0.0.1", port=free_port())

    with pytest.raises(psycopg.OperationalError):
        run(Psycopg(url), call_a_partner)


def test_a_connection_that_was_opened_while_the_database_was_read_only_is_replaced(
    postgresql_kind, read_only
):
    kind, inbox = postgresql_kind, Inbox(postgresql_kind.source)

    async def during_and_after():
        with read_only(), pytest.raises(StorageError, match="read-only"):
            await handle_once(kind, inbox, insert(kind, 1))
        await handle_once(kind, inbox, insert(kind, 2))
        await inbox.close()

    kind.run(during_and_after())
    assert kind.effects() == [2]


@pytest.mark.parametrize("make", [Psycopg, Sessions, AsyncSessions, Django])
def test_a_ping_tells_a_silent_database_from_one_that_answers(make, url, postgresql, monkeypatch):
    with closing(make(url)) as kind:
        inbox = Inbox(kind.source)
        with postgresql.frozen(), monkeypatch.context() as patch:
            patch.setattr("strata_events.receiving.ping._ANSWER_SECONDS", 0.05)
            with pytest.raises(StorageError, match="did not answer"):
                asyncio.run(inbox.ping.check())
        asyncio.run(inbox.ping.check())


@pytest.mark.parametrize("has_inbox", [False, True])
def test_djangos_pool_gets_its_connection_back_after_each_call(url, has_inbox):
    kind = PooledDjango(url)
    inbox, everyone = Inbox(kind.source), threading.Barrier(3, timeout=30)

    async def call():
        db = connections[kind.alias]
        db.force_debug_cursor = True
        async with storage.request_scope()(False):
            await (handle_once(kind, inbox, insert(kind, 1)) if has_inbox else insert(kind, 1)(db))
        everyone.wait()  # No thread ends, or is used twice.
        return db.queries

    with closing(kind), ThreadPoolExecutor(3) as threads:
        assert list(threads.map(lambda _: kind.run(call()), range(3))) == [[], [], []]
    assert kind.effects() == [1, 1, 1]


def test_django_keeps_one_connection_for_an_inbox(url):
    async def note_the_backend(db):
        backends.add(db.connection.info.backend_pid)

    async def call():
        async with storage.request_scope()(False):
            await handle_once(kind, inbox, note_the_backend)

    with closing(Django(url)) as kind:
        inbox, backends = Inbox(kind.source), set()
        kind.run(call()), kind.run(call())
    assert len(backends) == 1


@pytest.mark.parametrize("make", [Sessions, AsyncSessions])
@pytest.mark.parametrize("habit", ["nothing", "commit", "begin", "close"])
def test_after_commit_fires_once_the_work_is_really_committed(make, habit, url):
    class Ours(Session):
        pass

    async def work(session):
        if habit != "begin":
            await insert(kind, 1)(session)
        elif kind.is_async:
            async with session.begin():
                await insert(kind, 1)(session)
        else:
            with session.begin():
                await insert(kind, 1)(session)
        if habit in ("commit", "close"):
            await awaited(getattr(session, habit)())

    with closing(make(url)) as kind:
        seen = []
        sa.event.listen(
            Ours, "before_commit", lambda session: session.execute(sa.text("INSERT INTO effects VALUES (2)"))
        )
        sa.event.listen(Ours, "after_commit", lambda session: seen.append(kind.effects()))
        if kind.is_async:
            run(kind, work, async_sessionmaker(kind.engine, sync_session_class=Ours))
        else:
            run(kind, work, sessionmaker(kind.engine, class_=Ours))
    assert seen == [[1, 2]]


def test_after_commit_does_not_fire_if_the_commit_fails(url):
    with closing(Sessions(url)) as kind:
        kind.sql("ALTER TABLE effects ADD UNIQUE (number) INITIALLY DEFERRED")
        sa.event.listen(kind.source, "after_commit", (seen := []).append)
        with pytest.raises(sa.exc.IntegrityError):
            run(kind, insert(kind, "1), (1"))
    assert seen == []


def test_sqlalchemys_recipe_for_sqlite_transactions_is_accepted(tmp_path):
    with closing(Sessions(f"sqlite:///{tmp_path}/shop")) as kind:
        sa.event.listen(kind.engine, "connect", lambda db, _: setattr(db, "isolation_level", None))
        sa.event.listen(kind.engine, "begin", lambda db: db.exec_driver_sql("BEGIN"))
        run(kind, insert(kind, 1))
    assert kind.effects() == [1]
