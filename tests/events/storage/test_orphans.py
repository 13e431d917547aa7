"""A child that outlives its parent must not keep the parent's transaction, and so its locks, alive."""

import os

import psycopg
import pytest

from strata_events import Inbox, Outbox
from tests.events.storage.calls import call_async
from tests.support.connections import ON_POSTGRESQL, AsyncSessions, Engine, Psycopg
from tests.support.orphans import killed_with_a_child_left
from tests.support.waiting import eventually

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


def has_open_transaction(url):
    with psycopg.connect(url) as db:
        query = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND state LIKE 'idle in%'"
        return db.execute(query).rowcount > 0


@pytest.mark.parametrize("make", ON_POSTGRESQL)
def test_a_killed_handlers_transaction_ends(make, url):
    def program(crash):
        async def work(db):
            crash()

        kind = make(url)
        kind.run(call_async(Inbox(kind.source), work, is_async=kind.is_async))

    with killed_with_a_child_left(program):
        assert eventually(lambda: not has_open_transaction(url), 10)


@pytest.mark.parametrize("make", [Psycopg, Engine, AsyncSessions])
def test_a_killed_relays_transaction_ends(make, url):
    def program(crash):
        kind = make(url)
        with Outbox(getattr(kind, "engine", url)).connections.borrow():
            crash()

    with killed_with_a_child_left(program):
        assert eventually(lambda: not has_open_transaction(url), 10)


def test_a_fork_leaves_the_parents_transaction_whole(postgresql_kind):
    async def work(db):
        if not (child := os.fork()):
            os._exit(0)
        os.waitpid(child, 0)
        await kind.execute(db, "INSERT INTO effects VALUES (1)")

    async def handle():
        await call_async(inbox := Inbox(kind.source), work, is_async=kind.is_async)
        await inbox.close()

    (kind := postgresql_kind).run(handle())
    assert kind.effects() == [1]
