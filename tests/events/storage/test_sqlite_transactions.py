"""Whose transaction the library's statements join in SQLite, and which handlers an inbox there can serve."""

import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext, suppress
from types import SimpleNamespace

import pytest

from strata_events import Inbox, Outbox, UnrecoverableError, deliver
from strata_events.errors import HandlerError, OutboxBusyError
from strata_events.storage.sqlite import transaction
from strata_events.testing import StubBroker
from tests.events.storage.calls import call
from tests.support.shop import DSN, Order, effects


@pytest.fixture
def db(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop")) as db:
        db.execute("PRAGMA synchronous = OFF")
        db.execute("CREATE TABLE effects (number UNIQUE ON CONFLICT ROLLBACK)")
        yield db


@pytest.fixture
def outbox(db):
    with db, StubBroker():
        (outbox := Outbox(db)).add(Order(number=1))
        db.commit()
        yield outbox


def test_a_transaction_has_the_write_lock_from_its_start(db, tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop", timeout=0)) as other, transaction(db):  # noqa: SIM117
        with pytest.raises(sqlite3.OperationalError, match="locked"):
            other.execute("INSERT INTO effects VALUES (1)")


def test_what_the_program_left_uncommitted_is_not_undone_by_a_handler_that_fails(db):
    inbox = Inbox(db)
    db.execute("INSERT INTO effects VALUES (1)")
    with pytest.raises(ZeroDivisionError):
        call(inbox, lambda db: (db.execute("INSERT INTO effects VALUES (2)"), 1 / 0))
    assert (db.in_transaction, effects(db)) == (False, [1])


def test_a_connection_that_always_has_a_transaction_open_is_left_with_one():
    class BeforePython312(sqlite3.Connection):
        autocommit = False

    options = {"autocommit": False} if sys.version_info >= (3, 12) else {"factory": BeforePython312}
    with closing(sqlite3.connect(":memory:", **options)) as db:
        call(Inbox(db))
        assert db.in_transaction
        db.rollback()
        assert db.execute("SELECT count(*) FROM inbox").fetchone() == (1,)


def test_a_handler_that_swallows_the_refusal_of_its_commit_fails_all_the_same(db):
    def commit(db):
        with suppress(sqlite3.Error):
            db.commit()

    with pytest.raises(UnrecoverableError, match="the worker commits"):
        call(Inbox(db), commit)


def test_a_rollback_that_a_handler_did_not_notice_fails_its_message(db):
    def insert_twice(db):
        with suppress(sqlite3.IntegrityError):
            db.execute("INSERT INTO effects VALUES (1), (1)")

    with pytest.raises(HandlerError, match="rolled back"):
        call(Inbox(db), insert_twice)


def test_an_inbox_at_a_url_makes_its_table_and_serves_any_thread(db, sqlite_url):
    def insert(db):
        db.executemany("INSERT INTO effects VALUES (?)", [[1], [2]])

    inbox = Inbox(sqlite_url)
    with closing(call(inbox)), ThreadPoolExecutor() as threads:
        threads.submit(call, inbox, insert).result(30)
    assert effects(db) == [1, 2]


@pytest.mark.parametrize(
    ("source", "is_async", "concurrency", "has_loop", "problem"),
    [
        ("a connection", False, 1, False, None),
        ("a connection", True, 1, True, None),
        ("a connection", False, 1, True, "other threads"),
        ("a connection", True, 2, True, "other threads"),
        ("sqlite:///shop", False, 2, True, None),
        ("sqlite:///shop", True, 1, True, None),
        ("sqlite:///shop", True, 2, True, "block the event loop"),
        ("sqlite:///:memory:", False, 1, False, None),
        ("sqlite:///:memory:", False, 2, True, "name a file"),
        ("sqlite:///", False, 2, True, "name a file"),
    ],
)
def test_which_handlers_an_inbox_suits(db, source, is_async, concurrency, has_loop, problem):
    inbox = Inbox(db if source == "a connection" else source)
    with pytest.raises(TypeError, match=problem) if problem else nullcontext():
        inbox.check([SimpleNamespace(name="bill", is_async=is_async)], concurrency, has_loop=has_loop)


def test_marks_do_not_join_a_transaction_that_has_only_read(db, outbox):
    db.execute("PRAGMA journal_mode = WAL")
    db.execute("BEGIN")
    effects(db)
    deliver(outbox, DSN)
    db.rollback()
    assert outbox.counts() == {"delivered": 1}


def test_another_thread_does_not_join_the_transaction_that_has_the_lock(db, outbox, monkeypatch):
    monkeypatch.setattr("strata_events.storage.sqlite.outbox.BUSY_SECONDS", 0)
    db.execute("INSERT INTO effects VALUES (1)")
    with ThreadPoolExecutor() as threads:
        assert "locked" in threads.submit(deliver, outbox, DSN).result(30).problem


@pytest.mark.parametrize("in_transaction", [False, True])
def test_an_error_that_is_no_lock_is_not_taken_for_one(db, outbox, in_transaction):
    db.create_function("only_ours", 0, int)
    db.execute("CREATE TRIGGER noting AFTER UPDATE ON outbox BEGIN SELECT only_ours(); END")
    if in_transaction:
        db.execute("BEGIN")
    else:
        db.create_function("only_ours", 0, lambda: 1 / 0)
    with pytest.raises(sqlite3.OperationalError, match="function"):
        deliver(outbox, DSN)


def test_opening_an_outbox_that_is_up_to_date_needs_no_lock(db, outbox, tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop", timeout=0)) as other, transaction(db):
        assert Outbox(other).counts() == {"waiting": 1}


def test_a_relay_waits_for_a_lock_that_is_held_briefly(outbox, sqlite_url):
    with closing(Outbox(sqlite_url).connections) as pool, pool.borrow() as db:
        assert db.execute("PRAGMA busy_timeout", {}).rows[0][0] >= 1000


def test_a_block_may_end_its_transaction_itself(db):
    with transaction(db):
        db.execute("INSERT INTO effects VALUES (1)")
        db.rollback()
    assert effects(db) == []


def test_a_write_that_another_has_overtaken_counts_as_a_lock(db, outbox, sqlite_url):
    db.execute("PRAGMA journal_mode = WAL")
    with pytest.raises(OutboxBusyError), Outbox(sqlite_url).committed() as relays:  # noqa: PT012
        relays.db.execute("BEGIN", {}), relays.counts()
        with db:
            outbox.add(Order(number=2))
        relays.settle({1: None})
