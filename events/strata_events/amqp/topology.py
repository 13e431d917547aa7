"""Declares a worker's exchange and queues."""

from typing import Any

from amqp.exceptions import NotFound
from kombu import Queue

from strata_events.amqp import exchanges
from strata_events.amqp.connection import Connection
from strata_events.transport import Topology, first_step

QUEUE_ARGUMENTS = {
    "x-queue-type": "quorum",
    # Without this, a full queue drops messages that it has already confirmed.
    "x-overflow": "reject-publish",
    # RabbitMQ 4 drops a message after 20 redeliveries, and on 3.10 "unlimited" (-1) drops it at once.
    "x-delivery-limit": 1_000_000_000,
}


class Declarer:
    """Declares on a channel of its own, because the broker closes a channel when a declaration conflicts."""

    def __init__(self, connection: Connection) -> None:
        self._dsn, self._exchange_type = connection.dsn, ""
        with connection.translating_errors():
            self._channel: Any = connection.amqp.channel()

    def declare(self, topology: Topology, *, anew: bool = False) -> None:
        self._exchange_type = exchanges.join(topology, self._channel, self._dsn)
        queues = {topology.queue: QUEUE_ARGUMENTS}
        if topology.has_failure_queue:
            queues |= dict.fromkeys([topology.failure_queue, topology.suspect_queue], QUEUE_ARGUMENTS)
        for seconds in topology.delays:
            # The default exchange routes by a queue's name, so a retry goes back to this worker alone.
            back = {"x-dead-letter-routing-key": topology.queue}
            queues[topology.delay_queue(seconds)] = expiring(first_step(seconds), "") | back
        for name, arguments in queues.items():
            Queue(name, queue_arguments=arguments).bind(self._channel).declare()
        self.bind(topology, anew=anew)

    def bind(self, topology: Topology, *, anew: bool = False) -> None:
        """Bind the queue, and declare everything again if the exchange has gone.

        If the exchange is deleted during a bind, RabbitMQ 4.3 can keep a binding that routes nothing, and
        ignores later binds as repeats. So the exchange is checked afterwards, and `anew` unbinds first.
        """
        try:
            exchanges.bind(topology, self._exchange_type, self._channel, self._dsn, anew=anew)
            self._channel.exchange_declare(topology.exchange, self._exchange_type, passive=True)
        except NotFound as error:
            if "no exchange" not in str(error):
                raise
            self.declare(topology, anew=True)


def expiring(milliseconds: int, exchange: str) -> dict[str, object]:
    """The arguments of a queue that passes each message on to an exchange, after a wait and with no loss."""
    return QUEUE_ARGUMENTS | {
        "x-message-ttl": milliseconds,
        "x-dead-letter-exchange": exchange,
        "x-dead-letter-strategy": "at-least-once",
    }
