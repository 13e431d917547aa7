"""Chooses the transport for an address. Each is slow to import, and a program seldom needs more than one."""

from typing import TYPE_CHECKING

from strata_events.amqp.dsn import Dsn
from strata_events.transport import Receiver, Transport

if TYPE_CHECKING:
    from strata_events.memory import MemoryBroker

stand_in: "MemoryBroker | None" = None
"""A test's broker, which answers for every address."""


def transport_for(dsn: Dsn) -> Transport:
    if stand_in:
        return stand_in.transport(dsn.exchange)
    if dsn.url:
        from strata_events.http.client import HttpSender

        return HttpSender(dsn)
    from strata_events.amqp.publishing import AmqpSender

    return AmqpSender(dsn)


def receiver_for(dsn: Dsn) -> Receiver:
    if stand_in:
        return stand_in.receiver()
    from strata_events.amqp.receiver import AmqpReceiver

    return AmqpReceiver(dsn)
