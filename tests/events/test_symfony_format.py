"""The format of Symfony's own serializer, in which a message goes under the name of its PHP class."""

import itertools
import json

import pytest
from pydantic import Field

from strata_events import DecodingError, Envelope, Message, decode, encode

STAMP = r"X-Message-Stamp-Symfony\Component\Messenger\Stamp\BusNameStamp"


class Line(Message):
    unit_price: int | None = None


class OrderPlaced(Message, php_class=r"\App\Message\OrderPlaced", type="order.placed.v1"):
    customer_id: int = Field(0, alias="customerID")
    gift_note: str | None = None
    lines: list[Line] = Field(default_factory=list)
    by_shop: dict[str, tuple[Line, ...]] | None = None


def from_symfony(body, **headers):
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    return decode(Envelope(body, {"type": OrderPlaced.php_class} | headers), OrderPlaced)


def test_it_is_sent_under_its_class_with_its_nulls():
    envelope = encode(OrderPlaced(customer_id=7))
    assert envelope.headers["type"] == r"App\Message\OrderPlaced"
    assert json.loads(envelope.body) == {"customerID": 7, "giftNote": None, "lines": [], "byShop": None}


@pytest.mark.parametrize("name", OrderPlaced.wire_names())
def test_it_is_received_under_either_name_with_no_id(name):
    assert from_symfony({"customerID": 7}, type=name).message == OrderPlaced(customer_id=7)


def test_a_named_message_with_no_class_and_no_id_is_refused_with_the_cure():
    class Named(Message, type="order.placed"):
        pass

    with pytest.raises(DecodingError, match="`php_class` beside its `type`"):
        decode(Envelope(b"{}", {"type": "order.placed"}), Named)


@pytest.mark.parametrize(
    "headers", [{}, {"x-strata-given-id": "left-by-an-older-worker"}], ids=itertools.count()
)
def test_a_message_with_no_id_is_given_none(headers):
    assert from_symfony({}, **headers).message_id is None


def test_a_message_with_an_id_keeps_it():
    assert from_symfony({}, message_id="kept").message_id == "kept"


@pytest.mark.parametrize("named", ["invoice.sent.v1", "invoice", r"App\Invoice", "Invoice", None])
def test_an_unknown_type_is_not_told_to_take_the_name_of_another(named):
    with pytest.raises(DecodingError) as error:
        from_symfony({}, type=named)
    assert "order" not in str(error.value).lower()


def test_stamps_and_other_properties_are_ignored():
    stamps = {STAMP: '[{"busName":"other"}]', "X-Message-Stamp-os.system": "not JSON"}
    assert from_symfony({"unknown": 1, "lines": [{"more": 2}]}, **stamps).message == OrderPlaced(
        lines=[Line()]
    )


@pytest.mark.parametrize(
    ("body", "field", "spelling"),
    [
        ({"gift_note": "Hello"}, "gift_note", "gift_note"),
        ({"gift_note": None}, "gift_note", "gift_note"),
        ({"customerId": 7}, "customer_id", "customerId"),
        ({"lines": [{"unitPrice": 1}, {"UnitPrice": 1}]}, "lines.1.unit_price", "UnitPrice"),
        ({"byShop": {"north": [{"unit_price": 1}]}}, "by_shop.north.0.unit_price", "unit_price"),
    ],
    ids=itertools.count(),
)
def test_a_property_in_another_spelling_is_not_taken_for_a_missing_one(body, field, spelling):
    with pytest.raises(DecodingError, match=rf"{field}.*alias='{spelling}'"):
        from_symfony(body)


def test_another_spelling_is_ignored_beside_the_right_one():
    assert from_symfony({"giftNote": "Hello", "gift_note": "Other"}).message.gift_note == "Hello"


def test_native_serialization_is_refused_with_the_line_to_change():
    native = Envelope(rb"O:36:\"Symfony\\Component\\Messenger\\Envelope\":2:{}", {})
    with pytest.raises(DecodingError, match=r"serializer: messenger\.transport\.symfony_serializer") as error:
        decode(native, OrderPlaced)
    assert error.value.kind == "php-serialized"


@pytest.mark.parametrize(
    "keywords",
    [{"php_class": "OrderPlaced"}, {"php_class": "App/Order"}, {"php_class": "App\new"}, {"php_bus": "bus"}],
    ids=itertools.count(),
)
def test_a_name_that_symfony_could_not_use_is_refused(keywords):
    with pytest.raises(TypeError, match=r"(?i)php.class"):
        type("Bad", (Message,), {}, **keywords)


class Interop(Message, type="order.placed.v2"):
    pass


@pytest.mark.parametrize(
    ("model", "named", "advice"),
    [
        (Interop, None, "no type header: set `serializer: messenger.transport.interop_serializer`"),
        (OrderPlaced, None, "no type header: set `serializer: messenger.transport.symfony_serializer`"),
        (Interop, r"App\Order", "class name: give the class its own type as its `serializedTypeName`"),
        (OrderPlaced, r"App\Order", "class name: declare it as the `php_class`"),
        (Interop, "order.placed.v10", "upgrade the consumer and retry, or send order.placed.v2."),
        (Interop, "order.placed", "or send order.placed.v2."),
        (Interop, "order.v1.placed", "is unknown: handle that type"),
    ],
    ids=itertools.count(),
)
def test_the_advice_on_a_wrong_type_suits_the_format_that_the_receiver_takes(model, named, advice):
    with pytest.raises(DecodingError) as error:
        decode(Envelope(b"{}", {"type": named, "message_id": "1"}), model)
    assert advice in str(error.value)


def test_only_a_message_with_a_php_class_minds_another_spelling():
    class Gift(Message, type="gift.v1"):
        gift_note: str = ""

    envelope = Envelope(b'{"GiftNote": "Hello"}', {"type": "gift.v1", "message_id": "1"})
    assert decode(envelope, Gift).message == Gift()


def test_a_hyphen_is_another_spelling_too():
    with pytest.raises(DecodingError, match="alias='gift-note'"):
        from_symfony({"gift-note": "Hello"})


def test_an_empty_id_is_no_id():
    assert decode(Envelope(b"{}", {"type": OrderPlaced.php_class}, ""), OrderPlaced).message_id is None
