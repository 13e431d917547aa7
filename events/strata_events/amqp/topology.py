"""The exchange, the statistics queue and their bindings. The consumer declares them; games never do."""

from typing import Any

from kombu import Exchange, Queue, binding

from strata_events.envelope import EVENT_TYPE

QUEUE_ARGUMENTS = {
    "x-queue-type": "quorum",
    # A full queue otherwise drops messages that it has already confirmed.
    "x-overflow": "reject-publish",
    # RabbitMQ 4 drops a message after 20 redeliveries, and on 3.10 "unlimited" (-1) drops it at once.
    "x-delivery-limit": 1_000_000_000,
}


def statistics_queue(exchange_name: str) -> Any:
    exchange = Exchange(exchange_name, type="topic", durable=True)
    # Symfony's default routing key is empty, and it reports success when nothing is routed.
    bindings = [binding(exchange, routing_key=key) for key in (EVENT_TYPE, "")]
    return Queue(f"{exchange_name}.statistics", bindings=bindings, queue_arguments=QUEUE_ARGUMENTS)
