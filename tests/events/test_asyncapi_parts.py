"""What an AsyncAPI document tells another program about the broker, the channels and the messages."""

import json
import sys
from typing import Annotated

import pytest
from click.testing import CliRunner
from pydantic import Field, WithJsonSchema, create_model

from strata_events import Dsn, Message
from strata_events.cli import main
from strata_events.schemas.asyncapi import Operation, Subscriber, document
from tests.support.shop import Invoice, Order

DSN = "amqp://broker.invalid/eu%2fwest/shop"
VERSION = {"bindingVersion": "0.3.0"}


class Refund(Message, php_class=r"App\Refund"):
    pass


def billing(*operations, dsn=DSN):
    return Subscriber("billing", Dsn.parse(dsn), "shop.billing", operations)


def describe(*subscribers):
    return document(subscribers, "Shop", "2")


@pytest.mark.parametrize(("scheme", "port"), [("amqp", 5672), ("amqps", 5671)])
def test_a_server_has_its_protocol_and_its_virtual_host(scheme, port):
    server = {"host": f"broker.invalid:{port}", "pathname": "/eu%2Fwest", "protocol": scheme}
    servers = describe(billing(dsn=DSN.replace("amqp", scheme)))["servers"]
    assert servers == {"broker.invalid": server | {"protocolVersion": "0.9.1"}}


def test_namesakes_on_other_brokers_or_virtual_hosts_are_kept_apart():
    addresses = DSN, DSN.replace("west", "east"), DSN.replace("broker", "other")
    channels = describe(*(billing(dsn=each) for each in addresses))["channels"]
    assert [channels[key]["servers"] for key in ("shop", "shop-2", "shop-3")] == [
        [{"$ref": f"#/servers/{key}"}] for key in ("broker.invalid", "broker.invalid-2", "other.invalid")
    ]


def test_an_exchange_is_not_taken_for_a_queue_of_the_same_name():
    channels = describe(billing(dsn=f"{DSN}.billing"))["channels"]
    assert [each["address"] for each in channels.values()] == ["{routingKey}", "shop.billing"]


@pytest.mark.parametrize("kind", ["topic", "direct", "fanout", "headers", "x-consistent-hash", ""])
def test_an_exchange_has_its_type_if_the_address_gives_one_that_asyncapi_knows(kind):
    channel = describe(billing(dsn=f"{DSN}?exchange[type]={kind}"))["channels"]["shop"]
    known = {"type": kind} if kind.isalpha() else {}
    exchange = {"name": "shop", "durable": True, "vhost": "eu/west", **known}
    assert channel["bindings"] == {"amqp": {"is": "routingKey", "exchange": exchange, **VERSION}}


@pytest.mark.parametrize(
    ("query", "key"), [("", "an empty key"), ("?exchange[default_publish_routing_key]=high", "the key high")]
)
def test_the_routing_key_of_php_classes_is_told(query, key):
    channel = describe(billing(dsn=DSN + query))["channels"]["shop"]
    assert key in channel["parameters"]["routingKey"]["description"]


def test_a_queue_is_durable_and_in_its_virtual_host():
    queue = {"name": "shop.billing", "durable": True, "vhost": "eu/west"}
    channel = describe(billing())["channels"]["shop.billing"]
    assert channel["bindings"] == {"amqp": {"is": "queue", "queue": queue, **VERSION}}


def test_an_exchange_carries_all_that_its_workers_receive_and_reply_and_a_queue_only_its_own():
    refunds = Subscriber("refunds", Dsn.parse(DSN), "shop.refunds", [Operation(Refund)])
    channels = describe(billing(Operation(Order, [Invoice])), refunds)["channels"]
    assert {key: list(each["messages"]) for key, each in channels.items()} == {
        "shop": ["order.placed.v2", "invoice.sent.v1", "App.Refund"],
        "shop.billing": ["order.placed.v2"],
        "shop.refunds": ["App.Refund"],
    }


def test_an_operation_receives_from_the_queue_and_acknowledges():
    assert describe(billing(Operation(Order)))["operations"] == {
        "billing.order.placed.v2": {
            "action": "receive",
            "channel": {"$ref": "#/channels/shop.billing"},
            "messages": [{"$ref": "#/channels/shop.billing/messages/order.placed.v2"}],
            "bindings": {"amqp": {"ack": True, **VERSION}},
        }
    }


def test_a_reply_goes_to_the_exchange():
    [operation] = describe(billing(Operation(Order, [Invoice])))["operations"].values()
    assert operation["reply"] == {
        "channel": {"$ref": "#/channels/shop"},
        "messages": [{"$ref": "#/channels/shop/messages/invoice.sent.v1"}],
    }


def message_of(model):
    [message] = describe(billing(Operation(model)))["components"]["messages"].values()
    return message


@pytest.mark.parametrize(("model", "required"), [(Order, ["type", "message_id"]), (Refund, ["type"])])
def test_only_the_interop_format_requires_an_id(model, required):
    assert message_of(model)["headers"]["required"] == required


def test_the_headers_are_the_type_and_three_ids():
    ids = {
        f"{kind}_id": {"type": "string", "maxLength": 255} for kind in ("message", "correlation", "causation")
    }
    message = message_of(Order)
    assert message["headers"]["properties"] == {
        "type": {"type": "string", "enum": ["order.placed.v2"]},
        **ids,
    }
    assert message["correlationId"] == {"location": "$message.header#/correlation_id"}


def test_a_message_has_its_class_as_its_title_and_json_as_its_body():
    assert message_of(Order)["title"] == "Order"
    assert describe()["defaultContentType"] == "application/json"


def schemas_of(annotation):
    model = create_model("M", __base__=Message, __cls_kwargs__={"type": "m"}, value=(annotation, ...))
    return describe(billing(Operation(model)))["components"]["schemas"]


def test_a_payload_names_no_dialect_and_keeps_its_definitions_among_the_components():
    schemas = schemas_of(Order)
    assert list(schemas) == ["m", "m.Order"]
    assert not {"$schema", "$id", "$defs"} & schemas["m"].keys()


def test_what_stands_beside_a_reference_is_kept_where_draft_7_reads_it():
    field = schemas_of(Annotated[Order, Field(description="The first.")])["m"]["properties"]["value"]
    assert field == {"description": "The first.", "allOf": [{"$ref": "#/components/schemas/m.Order"}]}


PAIR = {"prefixItems": [{"type": "integer"}], "items": False}
PAIR_IN_DRAFT_7 = {"items": [{"type": "integer"}], "additionalItems": False}


@pytest.mark.parametrize(
    ("keyword", "around"),
    [
        *((each, lambda inner: inner) for each in ("items", "additionalProperties", "contains", "not")),
        *((each, lambda inner: inner) for each in ("propertyNames", "contentSchema", "additionalItems")),
        *((each, lambda inner: [inner]) for each in ("allOf", "anyOf", "oneOf")),
        *((each, lambda inner: {"a": inner}) for each in ("properties", "patternProperties")),
    ],
)
def test_a_tuple_is_converted_wherever_it_stands(keyword, around):
    schemas = schemas_of(Annotated[object, WithJsonSchema({keyword: around(PAIR)})])
    assert schemas["m"]["properties"]["value"][keyword] == around(PAIR_IN_DRAFT_7)


OFFICE = """
from functools import partial
from strata_events import Envelope, Worker
from tests.support.shop import DSN, Order

billing, audit = Worker(DSN, "billing"), Worker(DSN, "audit", binding_keys=["#"])

def bill(rate, order: Order) -> None: ...

billing.handler(partial(bill, 20))

@audit.batch_handler
def keep(envelopes: list[Envelope]) -> None: ...
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    (tmp_path / "office.py").write_text(OFFICE)
    yield lambda *options: CliRunner().invoke(main, ["asyncapi", "office:billing", "office:audit", *options])
    sys.modules.pop("office", None)


@pytest.mark.parametrize(
    ("options", "info"),
    [
        ((), {"title": "billing, audit", "version": "1.0.0"}),
        (("--title", "Office", "--api-version", "2.1"), {"title": "Office", "version": "2.1"}),
    ],
    ids=["by default", "as given"],
)
def test_the_command_gives_the_document_a_title_and_a_version(run, options, info):
    assert json.loads(run(*options).stdout)["info"] == info


def test_the_command_says_which_workers_have_no_types_to_describe(run):
    assert run().stderr == "audit takes envelopes of any type, so only its queue is described.\n"


def test_a_handler_that_is_no_function_is_not_described_by_its_class(run):
    assert "description" not in json.loads(run().stdout)["operations"]["billing.order.placed.v2"]
