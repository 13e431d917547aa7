"""Handlers from several modules, what they share, and a worker inside an application."""

import asyncio
import sqlite3
import sys
from contextlib import asynccontextmanager, closing, contextmanager
from typing import TYPE_CHECKING

import pytest

from strata_events import Envelope, Inbox, Message, Router, Worker, brokers
from strata_events.testing import StubBroker
from tests.support.shop import DSN, Invoice, OldOrder, Order, effects, orders
from tests.support.waiting import eventually

if TYPE_CHECKING:
    from decimal import Decimal


def test_a_worker_runs_the_routers_that_it_includes_at_any_depth_and_each_once(shop):
    billing, versions, worker = Router(), Router(), shop.worker()
    worker.include(billing, versions)
    billing.include(versions)

    @billing.handler
    def bill(order: Order):
        billing.send(Invoice(number=order.number))

    @versions.upgrade
    def upgrade(old: OldOrder) -> Order:
        return Order(number=old.pence)

    assert shop.run(worker, 1, OldOrder(pence=2)) == [1, 2]


def test_two_workers_may_handle_one_type_with_one_router():
    router, workers = Router(), [Worker(DSN, "north"), Worker(DSN, "south")]

    @router.handler
    def bill(order: Order):
        return Invoice(number=order.number)

    for worker in workers:
        worker.include(router)
    with StubBroker(*workers) as broker:
        broker.publish(Order(number=1))
        broker.run()
    assert len({each.message_id for each in broker.envelopes}) == 2


def test_annotations_that_are_only_for_type_checkers_are_left_alone(shop):
    def handle(order: "Order", rate: "Decimal" = 1) -> "Decimal | None":
        return Invoice(number=order.number)

    assert shop.run(shop.worker(handle), 1) == [1]


def test_a_message_class_that_is_only_for_type_checkers_is_named(shop):
    def handle(order: "Decimal"): ...

    with pytest.raises(TypeError, match=r"handle.*Decimal.*TYPE_CHECKING"):
        shop.worker(handle)


def lifespans(steps):
    def plain():
        steps.append("opened")
        try:
            yield 40
        finally:
            steps.append("closed")

    async def asynchronous():
        with contextmanager(plain)() as shared:
            await asyncio.sleep(0)
            yield shared

    return [plain, contextmanager(plain), asynchronous, asynccontextmanager(asynchronous)]


@pytest.mark.parametrize("form", range(4))
@pytest.mark.parametrize("is_async", [False, True])
def test_a_lifespan_is_opened_once_handed_to_the_handlers_and_closed(shop, form, is_async):
    def handle(order: Order, base: int):
        steps.append(base + order.number)

    async def handle_async(order: Order, *, base: int):
        handle(order, base)

    steps = []
    shop.run(shop.worker(handle_async if is_async else handle, lifespan=lifespans(steps)[form]), 1, 2)
    assert steps == ["opened", 41, 42, "closed"]


def test_with_an_inbox_the_transaction_comes_first_and_can_be_left_out(shop):
    def both(order: Order, db, base):
        db.execute("INSERT INTO effects VALUES (?)", [base])

    def only_shared(old: OldOrder, *, base):
        return Invoice(number=base)

    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE TABLE effects (number)")
        worker = shop.worker(both, only_shared, inbox=Inbox(db), lifespan=lifespans([])[0])
        assert shop.run(worker, 1, OldOrder(pence=1)) == effects(db) == [40]


def test_a_test_can_replace_the_lifespan(shop, monkeypatch):
    def handle(order: Order, base: int):
        return Invoice(number=base)

    worker = shop.worker(handle, lifespan=lambda: pytest.fail("The real one was opened."))
    monkeypatch.setattr(worker, "lifespan", lifespans([])[0])
    assert shop.run(worker, 1) == [40]


def test_a_lifespan_that_returns_in_place_of_yielding_is_named(shop):
    async def connect():
        return 40

    def handle(order: Order, base: int): ...

    with pytest.raises(TypeError, match="yield"):
        shop.run(shop.worker(handle, lifespan=connect), 1)


def test_a_renamed_worker_shares_its_inbox_and_its_replies_ids_with_its_former_self():
    def bill(order: Order, db):
        db.execute("INSERT INTO effects VALUES (?)", [order.number])

    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE TABLE effects (number)")
        old = Worker(DSN, "billing", inbox=Inbox(db))
        new = Worker(DSN, "invoicing", inbox=Inbox(db), original_name="billing")
        old.handler(bill), new.handler(bill)
        with StubBroker(old, new) as broker:
            for envelope in orders(1, 2):
                broker.publish(envelope)
            broker.run()
        assert effects(db) == [1, 2]


def test_an_error_that_ends_an_embedded_worker_is_logged_fails_its_health_and_is_raised(shop, caplog):
    def store(batch: list[Envelope]):
        raise LookupError

    async def application():
        async with worker:
            broker.publish(Order(number=1))
            await asyncio.to_thread(eventually, lambda: caplog.records)
            seen.append(worker.is_live)

    seen, worker = [], shop.worker(batch=store, binding_keys=["#"])
    with StubBroker(worker) as broker, pytest.raises(LookupError):
        asyncio.run(application())
    assert seen == [False]


def test_annotations_that_python_evaluates_late_may_name_what_was_never_imported(shop):
    """Python 3.14 does this with any annotation, and earlier versions with this import."""
    source = "def handle(order: Order, rate: Decimal = 1) -> Decimal: return Invoice(number=order.number)"
    scope = {"Order": Order, "Invoice": Invoice}
    exec(source if sys.version_info >= (3, 14) else f"from __future__ import annotations\n{source}", scope)
    assert shop.run(shop.worker(scope["handle"]), 1) == [1]


def test_an_inbox_on_sqlite_makes_the_table_that_it_is_given(shop):
    def handle(order: Order, db): ...

    with closing(sqlite3.connect(":memory:")) as db:
        shop.run(shop.worker(handle, inbox=Inbox(db, table="handled")), 1)
        assert db.execute("SELECT count(*) FROM handled").fetchone() == (1,)


def test_a_worker_that_has_not_started_is_live(shop):
    assert shop.worker().is_live


def test_a_message_two_versions_old_goes_through_both_upgrades(shop):
    class OldestOrder(Message, type="order.placed.v0"):
        pounds: int

    def bill(order: Order):
        return Invoice(number=order.number)

    worker = shop.worker(bill)

    @worker.upgrade
    def to_pence(oldest: OldestOrder) -> OldOrder:
        return OldOrder(pence=100 * oldest.pounds)

    @worker.upgrade
    def to_number(old: OldOrder) -> Order:
        return Order(number=old.pence)

    assert shop.run(worker, OldestOrder(pounds=2)) == [200]


def test_a_stub_that_refuses_its_worker_does_not_stay_in_place_of_the_broker():
    with pytest.raises(TypeError), StubBroker(Worker(DSN, "without-handlers")):
        pass
    assert brokers.stub is None
