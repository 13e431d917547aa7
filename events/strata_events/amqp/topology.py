"""Declares a worker's exchange and queues."""

from typing import Any

from kombu import Queue

from strata_events.amqp import exchanges
from strata_events.amqp.dsn import Dsn
from strata_events.transport import Topology

QUEUE_ARGUMENTS = {
    "x-queue-type": "quorum",
    # Without this, a full queue drops messages that it has already confirmed.
    "x-overflow": "reject-publish",
    # RabbitMQ 4 drops a message after 20 redeliveries, and on 3.10 "unlimited" (-1) drops it at once.
    "x-delivery-limit": 1_000_000_000,
}


def declare(topology: Topology, channel: Any, dsn: Dsn) -> None:
    kind = exchanges.join(topology, channel, dsn)
    queues = [Queue(topology.queue, queue_arguments=QUEUE_ARGUMENTS)]
    if topology.retry_delays is not None:
        names = topology.failure_queue, topology.suspect_queue
        queues += [Queue(name, queue_arguments=QUEUE_ARGUMENTS) for name in names]
        for seconds in topology.retry_delays:
            # The default exchange routes by a queue's name, so a retry goes back to this worker alone.
            arguments = expiring(round(seconds * 1000), "") | {"x-dead-letter-routing-key": topology.queue}
            queues.append(Queue(topology.delay_queue(seconds), queue_arguments=arguments))
    for queue in queues:
        queue.bind(channel).declare()
    exchanges.bind(topology, kind, channel, dsn)


def expiring(milliseconds: int, exchange: str) -> dict[str, object]:
    """The arguments of a queue that passes each message on to an exchange, after a wait and with no loss."""
    return QUEUE_ARGUMENTS | {
        "x-message-ttl": milliseconds,
        "x-dead-letter-exchange": exchange,
        "x-dead-letter-strategy": "at-least-once",
    }
