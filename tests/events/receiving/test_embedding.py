"""A worker that serves in the background of an `async with` block."""

import asyncio
import threading
from unittest.mock import Mock

import pytest

from strata_events import BrokerError, BrokerRefusedError
from strata_events.testing import StubBroker
from tests.support.shop import Order


def ship(order: Order): ...


def test_an_embedded_worker_raises_a_wrong_setting_before_its_block_begins(shop):
    async def application():
        async with worker:
            steps.append("began")

    def refuse():
        threading.Event().wait(0.03)
        raise BrokerRefusedError("password")

    steps, shop.notes.connecting = [], refuse
    with StubBroker(worker := shop.worker(ship)), pytest.raises(BrokerRefusedError):
        asyncio.run(application())
    assert steps == []


def test_an_embedded_workers_block_begins_although_the_broker_is_away(shop):
    async def application():
        async with asyncio.timeout(20), worker:
            return worker.is_ready

    shop.notes.connecting = Mock(side_effect=BrokerError("away"))
    with StubBroker(worker := shop.worker(ship)):
        assert asyncio.run(application()) is False


def test_an_embedded_worker_that_is_cancelled_as_it_starts_does_not_go_on_serving(shop):
    async def lifespan():
        opening.set_result(asyncio.current_task())
        yield await asyncio.Event().wait()

    async def application():
        nonlocal opening
        opening = asyncio.Future()
        entering = asyncio.create_task(worker.__aenter__())
        serving = await opening
        entering.cancel()
        await asyncio.wait([entering, serving], timeout=20)
        return serving.cancelled()

    opening = None
    with StubBroker(worker := shop.worker(ship, lifespan=lifespan)):
        assert asyncio.run(application())


def test_an_embedded_worker_that_ended_inside_its_block_can_run_again(shop):
    async def application():
        async with worker:
            worker.stop()
            await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})

    with StubBroker(worker := shop.worker(ship)) as broker:
        asyncio.run(application())
        broker.publish(Order(number=1))
        worker.run(until_empty=True)
    assert not broker.queues["shop.orders"]


def test_an_embedded_worker_that_is_cancelled_logs_no_error(shop, caplog):
    async def application():
        async with worker:
            for task in asyncio.all_tasks() - {asyncio.current_task()}:
                task.cancel()

    with StubBroker(worker := shop.worker(ship)), pytest.raises(asyncio.CancelledError):
        asyncio.run(application())
    assert caplog.records == []
