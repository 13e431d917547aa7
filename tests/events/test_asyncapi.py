"""The AsyncAPI document, held against the official schema and against real messages."""

import itertools
import json
import shutil
import subprocess
import sys
import tarfile
from contextlib import suppress
from typing import Annotated, Literal

import pytest
from jsonschema import Draft7Validator
from pydantic import Field, create_model
from referencing import Registry

from strata_events import Dsn, EncodingError, Message, encode
from strata_events.contract import SessionCompleted
from strata_events.schemas import asyncapi
from strata_events.schemas.asyncapi import Operation, Subscriber
from tests.support.random_messages import RandomMessages

SPECS = "6.11.1"
DSN = Dsn.parse("amqps://me:hunter2@one.invalid,two.invalid/%2f/shop.events?exchange[type]=topic")


@pytest.fixture(scope="module")
def official(request):
    """A validator with AsyncAPI's own schema, which is downloaded once into pytest's cache."""
    if not shutil.which("npm"):
        pytest.skip("Install Node.js, with npm.")
    folder = request.config.cache.mkdir("asyncapi")
    if not (archive := folder / f"asyncapi-specs-{SPECS}.tgz").exists():
        download = request.getfixturevalue("tmp_path_factory").mktemp("npm")
        subprocess.run(["npm", "pack", "--silent", f"@asyncapi/specs@{SPECS}"], cwd=download, check=True)
        shutil.move(download / archive.name, archive)
    with tarfile.open(archive) as package:
        schema = json.load(package.extractfile("package/schemas/3.0.0-without-$id.json"))
    return Draft7Validator(schema, registry=Registry())


class Card(Message):
    kind: Literal["card"]


class Cash(Message):
    kind: Literal["cash"]


class Order(Message, type="order:placed"):
    payment: Annotated[Card | Cash, Field(discriminator="kind")]
    size: tuple[int, str]
    parts: "list[Order]" = Field(default_factory=list)


class Invoice(Message, php_class=r"App\Message\Invoice"):
    prefix_items: int = 0


def document_of(*operations):
    return asyncapi.document([Subscriber("billing", DSN, "shop.events.billing", operations)], "Shop", "1")


def follow(document, reference):
    """What a reference finally leads to."""
    while "$ref" in reference:
        steps, reference = reference["$ref"].split("/")[1:], document
        for step in steps:
            reference = reference[step]
    return reference


def accepts(document, schema, value):
    return Draft7Validator(document | {"allOf": [schema]}, registry=Registry()).is_valid(value)


def received(document):
    return [follow(document, operation["messages"][0]) for operation in document["operations"].values()]


def test_the_document_is_valid(official):
    document = document_of(
        Operation(Order, [Invoice, SessionCompleted], "Bills."), Operation(SessionCompleted)
    )
    assert [error.message for error in official.iter_errors(document)] == []


def test_the_official_schema_looks_inside_a_payload(official):
    document = document_of(Operation(Order))
    document["components"]["schemas"]["order_placed.Card"]["discriminator"] = {}
    assert not official.is_valid(document)


@pytest.mark.filterwarnings("ignore:Default value .* is not JSON serializable")
def test_what_is_sent_fits_the_document(official):
    source = RandomMessages(seed=4)
    kinds = [source.message(in_symfonys_format=number % 2) for number in range(12)]
    document, fits = document_of(*(Operation(kind.annotation) for kind in kinds)), []
    assert official.is_valid(document)
    for kind, message in zip(kinds, received(document), strict=True):
        with suppress(EncodingError):
            envelope = encode(kind.draw())
            fits.append(accepts(document, message["payload"], json.loads(envelope.body)))
            fits.append(accepts(document, message["headers"], envelope.headers))
    assert set(fits) == {True}


ORDER = {"payment": {"kind": "cash"}, "size": [1, "a"]}


@pytest.mark.parametrize(
    ("change", "fits"),
    [
        ({"parts": [ORDER]}, True),
        ({"size": ["a", 1]}, False),
        ({"payment": {"kind": "gold"}}, False),
        ({"parts": [ORDER | {"size": [1]}]}, False),
    ],
    ids=itertools.count(),
)
def test_tuples_unions_and_recursion_keep_their_meaning(change, fits):
    [message] = received(document := document_of(Operation(Order)))
    assert accepts(document, message["payload"], ORDER | change) == fits


def test_two_workers_keep_their_own_descriptions_of_one_type():
    models = [
        create_model("M", __base__=Message, __cls_kwargs__={"type": "m.v1"}, a=each) for each in (int, str)
    ]
    subscribers = [
        Subscriber(name, DSN, name, [Operation(model)]) for name, model in zip("xy", models, strict=True)
    ]
    document = asyncapi.document(subscribers, "Shop", "1")
    assert [accepts(document, each["payload"], {"a": 1}) for each in received(document)] == [True, False]


def test_the_document_holds_no_password():
    assert "hunter2" not in json.dumps(document_of(Operation(Order)))


SHOP = """
from strata_events import Envelope, Message, Worker

print("Loading.")

class OldOrder(Message, type="order.v1"): ...
class Order(Message, type="order.v2", php_class="App\\\\Order"): ...
class Paid(Message, type="paid.v1"): ...
class Declined(Message, type="declined.v1"): ...

DSN = "amqp://broker.invalid/%2f/shop"
billing, shipping = Worker(DSN, "billing"), Worker(DSN, "shipping")
audit = Worker(DSN, "audit", binding_keys=["#"])

@billing.handler
def bill(order: Order) -> list[Paid] | Paid | Declined | None:
    "Charges the card."

@billing.upgrade
def renew(order: OldOrder) -> Order: ...

@shipping.handler
async def ship(paid: Paid) -> None: ...

@audit.batch_handler
def keep(envelopes: list[Envelope]) -> None: ...
"""


@pytest.fixture(scope="module")
def printed(tmp_path_factory):
    (folder := tmp_path_factory.mktemp("shop")).joinpath("shop.py").write_text(SHOP)
    command = [
        sys.executable,
        "-m",
        "strata_events",
        "asyncapi",
        "shop:billing",
        "shop.py:shipping",
        "shop:audit",
    ]
    return json.loads(subprocess.check_output(command, cwd=folder))


def test_the_command_prints_a_valid_document(official, printed):
    assert [error.message for error in official.iter_errors(printed)] == []


def test_the_command_lists_what_each_queue_receives_and_replies(printed):
    def names(part):
        return [follow(printed, each)["name"] for each in part.get("messages", ())]

    assert [
        (follow(printed, each["channel"])["address"], names(each), names(each.get("reply", {})))
        for each in printed["operations"].values()
    ] == [
        ("shop.billing", [r"App\Order"], ["paid.v1", "declined.v1"]),
        ("shop.billing", ["order.v1"], ["paid.v1", "declined.v1"]),
        ("shop.shipping", ["paid.v1"], []),
    ]


def test_a_handlers_docstring_describes_its_operation(printed):
    assert printed["operations"]["billing.order.v2"]["description"] == "Charges the card."


def test_each_host_of_a_cluster_is_a_server():
    servers = document_of()["servers"].values()
    assert [each["host"] for each in servers] == ["one.invalid:5671", "two.invalid:5671"]
