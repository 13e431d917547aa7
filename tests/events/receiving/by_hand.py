"""A consumer that the test turns by hand, on a clock that only the test moves. The test plays the runner."""

import sys

from strata_events import Worker
from strata_events.envelope import Refusal
from strata_events.memory import MemoryReceiver
from strata_events.receiving.consumer import Consumer
from strata_events.receiving.delivery import settle
from strata_events.receiving.outcomes import ACKNOWLEDGE, Outcome, Policy, Verdict
from strata_events.receiving.prefetch import Prefetch
from strata_events.receiving.run import Run
from strata_events.receiving.schedule import Schedule
from strata_events.testing import StubBroker
from tests.support.shop import DSN, Notes, Order, orders
from tests.support.waiting import eventually

QUEUE, FAILURES, SUSPECTS = "shop.orders", "shop.orders.failed", "shop.orders.suspect"
FAILED = Outcome(Verdict.FAILED, error=LookupError())


def ship(order: Order): ...


class Clock:
    """Stands in for the `time` module."""

    now = 1_800_000_000.0

    def time(self):
        return self.now

    def monotonic(self):
        return self.now - 1_700_000_000


class Broker(StubBroker):
    def __init__(self):
        super().__init__()
        self.clock, self.connections = Clock(), []
        self.refusals = {}
        """What to answer or to raise, by the name of a queue or of a type."""

    def connect(self, dsn):
        self.connections.append(connection := Connection(self))
        return connection

    def route(self, exchange, key, envelope):
        if isinstance(refusal := self.refusals.get(key), Exception):
            raise refusal
        return refusal or super().route(exchange, key, envelope)

    def fill(self, queue):
        self.refusals[queue] = Refusal("The queue is full.")

    def put(self, *numbers, queue=QUEUE, body=None, headers=()):
        for order in orders(*numbers):
            headed = order._replace(body=body or order.body, headers={**order.headers, **dict(headers)})
            self.queues[queue].append(headed)

    def count(self, queue=QUEUE):
        return len(self.queues[queue])


class Connection(MemoryReceiver):
    """It never waits, and notes what it was asked to do."""

    binds = subscriptions = acknowledged = 0
    is_woken = False

    def bind(self, topology):
        self.binds += 1

    def subscribe(self, queue, prefetch):
        self.subscriptions += 1
        super().subscribe(queue, prefetch)

    def receive(self, wait, linger=0, most_bytes=sys.maxsize):
        self.wait, self.linger, self.most_bytes, self.is_woken = wait, linger, most_bytes, False
        return super().receive(0)

    def wake(self):
        self.is_woken = True

    def ack(self, tags):
        self.acknowledged += len(tags)
        super().ack(tags)


class ByHand:
    def __init__(
        self,
        broker,
        name="orders",
        *,
        handler=ship,
        batch=None,
        timeout=None,
        slots=1,
        prefetch=None,
        **settings,
    ):
        worker = Worker(DSN, name, binding_keys=["#"] if batch else [])
        worker.handler(handler, timeout=timeout)
        if batch:
            worker.batch_handler(batch)
        self.clock, self.notes = broker.clock, Notes()
        prefetch = Prefetch(prefetch, slots, takes_batches=False)
        self.schedule = Schedule(slots, None, prefetch, lambda: None, self.clock.monotonic)
        usual = {"topology": worker.topology(), "signer": None, "has_inbox": False, "until_empty": False}
        self.run = Run(
            dsn=worker.dsn,
            scope=name,
            handlers=worker.handlers(),
            policy=Policy(),
            schedule=self.schedule,
            observer=self.notes,
            tally=worker.tally,
            now=broker.now,
            **usual | settings,
        )
        self.consumer = Consumer(self.run)
        self.connection, self.settler = broker.connections[-1], self.consumer.settler
        self.consumer.subscribe()

    def turn(self, after=0):
        self.clock.now += after
        return self.consumer.turn()

    def finish(self, job, outcome=ACKNOWLEDGE, seconds=0.001):
        self.clock.now += seconds
        settle(job.deliveries, outcome)
        self.schedule.finish(job)

    def handle(self, outcome=ACKNOWLEDGE, seconds=0.001):
        self.finish(self.schedule.take(), outcome, seconds)

    def handle_in_vain(self, outcome=FAILED):
        """Handle a message, and wait until the broker has refused what had to be sent for it."""
        before = self.settler.refused.ever
        self.handle(outcome)
        eventually(lambda: self.settler.refused.ever > before)

    def turn_until_acknowledged(self, messages):
        eventually(lambda: self.turn() and self.connection.acknowledged == messages)
