"""A child that outlives its worker must not keep the worker's connection, and so its messages."""

import pytest

from strata_events import Worker
from tests.support.orphans import killed_with_a_child_left
from tests.support.shop import Order, orders
from tests.support.waiting import eventually


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_the_broker_takes_back_what_a_killed_worker_had_fetched(route):
    def worker_that(act):
        def handle(order: Order):
            act()

        # Without heartbeats, only a closed connection tells the broker that a worker has gone.
        worker = Worker(f"{route.dsn}?heartbeat=0", "billing")
        worker.handler(handle)
        return worker

    worker_that(None).declare()
    route.send(*orders(1, 2, 3))
    queue = f"{route.exchange}.billing"
    with killed_with_a_child_left(lambda crash: worker_that(crash).run()):
        assert eventually(lambda: route.call("queue_declare", queue, passive=True).message_count == 3, 10)
