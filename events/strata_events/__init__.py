"""Send and receive Symfony Messenger messages over RabbitMQ, with an outbox and an inbox.

Import every public name from here. Each is loaded when it is first used, so a program can open its
outbox without waiting for pydantic or Kombu. docs/library.md is the manual.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "2.0.0"

_NAMES_BY_MODULE = {
    "message": ["Message", "Received"],
    "serializer": ["encode", "decode"],
    "serializer.body": ["decode_body", "read_json"],
    "envelope": ["Envelope", "Refusal", "ID_HEADERS", "MAX_BODY_BYTES"],
    "schemas.json_schema": ["json_schema"],
    "lines": ["as_text", "read_envelope", "write_line"],
    "ids": ["uuid7"],
    "signing": ["Signer", "SECRET_VARIABLE"],
    "amqp.dsn": ["Dsn", "DSN_VARIABLE", "COMPOSE_DSN"],
    "outbox": ["Outbox", "Entry", "State"],
    "relay": ["deliver", "Delivery"],
    "publisher": ["Publisher"],
    "sender": ["Sender", "publish"],
    "concurrent_sender": ["ConcurrentSender"],
    "worker": ["Worker"],
    "observer": ["Observer"],
    "inbox": ["Inbox"],
    "amqp.failure_queue": ["FailureQueue", "Failure"],
    "errors": [
        "EventsError",
        "BrokerError",
        "BrokerRefusedError",
        "DecodingError",
        "DsnError",
        "EncodingError",
        "SchemaError",
        "UnrecoverableError",
    ],
}
__all__ = [name for names in _NAMES_BY_MODULE.values() for name in names]

if TYPE_CHECKING:
    from strata_events.amqp.dsn import COMPOSE_DSN as COMPOSE_DSN
    from strata_events.amqp.dsn import DSN_VARIABLE as DSN_VARIABLE
    from strata_events.amqp.dsn import Dsn as Dsn
    from strata_events.amqp.failure_queue import Failure as Failure
    from strata_events.amqp.failure_queue import FailureQueue as FailureQueue
    from strata_events.concurrent_sender import ConcurrentSender as ConcurrentSender
    from strata_events.envelope import ID_HEADERS as ID_HEADERS
    from strata_events.envelope import MAX_BODY_BYTES as MAX_BODY_BYTES
    from strata_events.envelope import Envelope as Envelope
    from strata_events.envelope import Refusal as Refusal
    from strata_events.errors import BrokerError as BrokerError
    from strata_events.errors import BrokerRefusedError as BrokerRefusedError
    from strata_events.errors import DecodingError as DecodingError
    from strata_events.errors import DsnError as DsnError
    from strata_events.errors import EncodingError as EncodingError
    from strata_events.errors import EventsError as EventsError
    from strata_events.errors import SchemaError as SchemaError
    from strata_events.errors import UnrecoverableError as UnrecoverableError
    from strata_events.ids import uuid7 as uuid7
    from strata_events.inbox import Inbox as Inbox
    from strata_events.lines import as_text as as_text
    from strata_events.lines import read_envelope as read_envelope
    from strata_events.lines import write_line as write_line
    from strata_events.message import Message as Message
    from strata_events.message import Received as Received
    from strata_events.observer import Observer as Observer
    from strata_events.outbox import Entry as Entry
    from strata_events.outbox import Outbox as Outbox
    from strata_events.outbox import State as State
    from strata_events.publisher import Publisher as Publisher
    from strata_events.relay import Delivery as Delivery
    from strata_events.relay import deliver as deliver
    from strata_events.schemas.json_schema import json_schema as json_schema
    from strata_events.sender import Sender as Sender
    from strata_events.sender import publish as publish
    from strata_events.serializer import decode as decode
    from strata_events.serializer import encode as encode
    from strata_events.serializer.body import decode_body as decode_body
    from strata_events.serializer.body import read_json as read_json
    from strata_events.signing import SECRET_VARIABLE as SECRET_VARIABLE
    from strata_events.signing import Signer as Signer
    from strata_events.worker import Worker as Worker
else:

    def __getattr__(name: str) -> object:
        for module, names in _NAMES_BY_MODULE.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
