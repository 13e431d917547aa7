"""Sharing an exchange with a Symfony application that was there first, whatever its type."""

import re
from typing import Any

from amqp.exceptions import AccessRefused, NotFound, PreconditionFailed

from strata_events.amqp.dsn import Dsn
from strata_events.envelope import ROUTING_KEY_HEADER, UNROUTED_HEADER, Envelope, Refusal, is_php_class
from strata_events.errors import BrokerError, DsnError
from strata_events.transport import UNROUTED, Topology

_NO_QUEUE_FOR_KEY = Refusal(
    "No queue took the message: run Symfony's `messenger:setup-transports`, and if messenger.yaml has a "
    "routing key, add ?exchange[default_publish_routing_key]=KEY to the DSN."
)
_UNKNOWN = "unknown"
SAFE_TYPES = ("topic", _UNKNOWN)
"""The types of exchange that may get interop messages. A write-only account cannot learn the type."""


def join(topology: Topology, channel: Any, dsn: Dsn) -> str:
    """Find or declare the exchange, and return the type that it has."""
    wanted = dsn.exchange_type or "topic"
    if not topology.types:
        # A handler for envelopes chooses them by routing key alone, so the exchange must have this type.
        channel.exchange_declare(topology.exchange, wanted, durable=True, auto_delete=False)
        return wanted
    if _takes_php_classes(topology):
        return _join_application(topology, channel, dsn)
    return _declare_or_find(topology.exchange, wanted, channel)


def bind(topology: Topology, kind: str, channel: Any, dsn: Dsn, *, anew: bool) -> None:
    """Bind the worker's queue to the exchange. With `anew`, each binding is first removed."""
    target, keys = topology.queue, {*topology.binding_keys}
    add, remove = channel.queue_bind, channel.queue_unbind
    if topology.types and (kind != "topic" or _takes_php_classes(topology)):
        target, keys = _declare_type_filter(topology, channel), keys | {dsn.routing_key or "", "", "#"}
        add, remove = channel.exchange_bind, channel.exchange_unbind
    for key in keys:
        if anew:
            remove(target, topology.exchange, key)
        add(target, topology.exchange, key)


def routing_key(envelope: Envelope, dsn: Dsn) -> str:
    if isinstance(chosen := envelope.headers.get(ROUTING_KEY_HEADER), str):
        return chosen
    named = envelope.id_in("type") or ""
    return (dsn.routing_key or "") if is_php_class(named) else named


def unrouted(envelope: Envelope, dsn: Dsn) -> Refusal:
    """The reason to give if no queue takes the envelope, which depends on how its sender routed it."""
    if UNROUTED_HEADER in envelope.headers:
        return UNROUTED
    if ROUTING_KEY_HEADER in envelope.headers:
        return Refusal(
            f"No queue is bound to the exchange with the routing key {routing_key(envelope, dsn)!r}: "
            "check the key, and run the program that consumes it once, so that it declares its queue."
        )
    return _NO_QUEUE_FOR_KEY if is_php_class(envelope.headers.get("type")) else UNROUTED


def type_of(exchange: str, channel: Any) -> str:
    """Find an exchange's type without creating anything. Raises `NotFound` if there is no such exchange."""
    try:
        channel.exchange_declare(exchange, "topic", passive=True)
        return _declare_or_find(exchange, "topic", channel)
    except AccessRefused:
        return _UNKNOWN


def interop_refusal(exchange: str, kind: str, key: str, named: object) -> Refusal | None:
    """The refusal for an interop message that could reach a queue of Symfony's, or else `None`."""
    # On a direct exchange, a queue that is bound to any key but the type may be Symfony's.
    if kind in SAFE_TYPES or (kind == "direct" and key and key == named):
        return None
    return Refusal(
        f"The {kind} exchange {exchange!r} would give this message to queues that did not ask for its type, "
        "and an application with Symfony's own serializer would destroy it. Give the message a php_class, "
        "or if every receiver reads the interop format, add ?allow_interop=true to the DSN."
    )


def _takes_php_classes(topology: Topology) -> bool:
    return any(map(is_php_class, topology.types))


def _join_application(topology: Topology, channel: Any, dsn: Dsn) -> str:
    """Find the exchange that a Symfony application uses, and return its type.

    No setting is guessed, because a wrong name or key brings no messages, and a wrong type stops Symfony.
    """
    exchange = topology.exchange
    if not dsn.exchange_type:
        try:
            channel.exchange_declare(exchange, "fanout", passive=True)
        except NotFound:
            raise BrokerError(
                f"The broker has no exchange {exchange!r}: end the DSN with the one that messenger.yaml "
                "names. If the application has not declared it yet, run `messenger:setup-transports`, or "
                "add ?exchange[type]=TYPE to the DSN, where Symfony's default is fanout."
            ) from None
    kind = _declare_or_find(exchange, dsn.exchange_type or "fanout", channel)
    if kind == "direct" and dsn.routing_key is None and set(topology.binding_keys) <= set(topology.types):
        raise DsnError(
            f"The exchange {exchange!r} is direct, so the worker needs the routing key in messenger.yaml: "
            "add ?exchange[default_publish_routing_key]=KEY to the DSN, with an empty KEY if there is none."
        )
    return kind


def _declare_or_find(exchange: str, kind: str, channel: Any) -> str:
    # AMQP has no way to ask for an exchange's type, but RabbitMQ names it when it refuses another.
    try:
        channel.exchange_declare(exchange, kind, durable=True, auto_delete=False)
    except PreconditionFailed as error:
        # The type is compared first, so if it is not named, only other settings differ.
        if "inequivalent arg 'type'" in (reply := str(error.reply_text)):
            # The reply is cut off after 255 bytes, which a long name can fill.
            found = re.search("current is '+([^']+)'", reply)
            return found[1] if found else "other"
    return kind


def _declare_type_filter(topology: Topology, channel: Any) -> str:
    """Declare an exchange that passes only the worker's types on to its queue, and return its name.

    If the worker passed over the others itself, they would pile up while it is away. Its queue would also
    take its own replies, which would then look delivered even if nobody else had got them.
    """
    by_type, untyped = f"{topology.queue}.types", f"{topology.queue}.untyped"
    # What has no type header is probably PHP's native serialization. The worker must get that, to say so.
    channel.exchange_declare(untyped, "fanout", durable=True, auto_delete=False)
    channel.queue_bind(topology.queue, untyped)
    otherwise = {"alternate-exchange": untyped}
    channel.exchange_declare(by_type, "headers", durable=True, auto_delete=False, arguments=otherwise)
    # `None` matches any value. So a message of any other type is routed back to this exchange, where it
    # ends, and does not go to the alternate exchange.
    channel.exchange_bind(by_type, by_type, arguments={"type": None})
    for named in topology.types:
        channel.queue_bind(topology.queue, by_type, arguments={"type": named})
    return by_type
