"""However a message is defined, it arrives as it was sent, or someone is told why it cannot."""

import itertools
import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from enum import Enum
from functools import cached_property
from typing import Annotated, Any, Generic, Literal, TypeVar
from uuid import UUID
from zoneinfo import ZoneInfo

import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NaiveDatetime,
    create_model,
    field_validator,
    model_validator,
)

from strata_events import DecodingError, EncodingError, Envelope, Message, decode, encode
from strata_events.contract import SessionCompleted, read_stored
from strata_events.schemas.json_schema import json_schema
from strata_events.schemas.validation import Validator
from tests.support.messages import SIX

NOON = datetime(2027, 1, 1, 12, 0, 0, 123456, tzinfo=UTC)
T = TypeVar("T")


def holding(annotation, default=...):
    """A message class with the one field `value`."""
    return create_model(
        "Holder", __base__=Message, __cls_kwargs__={"type": "h.v1"}, value=(annotation, default)
    )


def received(model, body):
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    return decode(Envelope(body, {"type": model.type_name, "message_id": "1"}), model).message


def arrived(message):
    return decode(encode(message), type(message)).message


class Payment(Message):
    cents: int


class VoucherPayment(Payment):
    code: str


class CashPayment(Payment):
    pass


class OrderPlaced(Message, type="order.placed.v1"):
    payments: list[Payment]


def test_a_subclass_is_not_sent_under_its_parents_type():
    class OrderCancelled(OrderPlaced):
        pass

    with pytest.raises(TypeError, match="OrderCancelled"):
        encode(OrderCancelled(payments=[]))


def test_a_generic_message_keeps_its_type():
    class Page(Message, Generic[T], type="page.v1"):
        items: list[T]

    assert arrived(Page[UUID](items=[UUID(int=1)])).items == [UUID(int=1)]


@pytest.mark.parametrize(
    "payment", [VoucherPayment(cents=1, code="s3cret"), CashPayment(cents=1)], ids=itertools.count()
)
def test_a_subclass_in_a_field_is_refused_by_name(payment):
    with pytest.raises(EncodingError, match=rf"payments\.1 .*{type(payment).__name__}") as error:
        encode(OrderPlaced(payments=[Payment(cents=2), payment]))
    assert "s3cret" not in str(error.value)


def test_a_union_carries_the_subclass():
    message = holding(list[VoucherPayment | Payment])(
        value=[Payment(cents=2), VoucherPayment(cents=1, code="x")]
    )
    assert arrived(message) == message


class Speed(Enum):
    SLOW = "slow"


class Stop(BaseModel):
    at: datetime
    count: int


@dataclass
class Point:
    x: int


class Booked(Message, type="booked.v1"):
    count: int
    id: UUID
    price: Decimal
    at: datetime
    day: date
    lasts: timedelta
    speed: Speed
    pair: tuple[int, date]
    tags: frozenset[str]
    by_number: dict[int, bool]
    first: Stop
    last: Stop
    point: Point


class Before(Booked, type="booked.v2"):
    @model_validator(mode="before")
    @classmethod
    def change_nothing(cls, fields):
        return fields


class Around(Booked, type="booked.v3"):
    @field_validator("*", mode="wrap")
    @classmethod
    def change_nothing(cls, value, read):
        return read(value)


class Strict(Before, type="booked.v4"):
    model_config = ConfigDict(strict=True)


STOP = Stop(at=NOON, count=1)
BOOKING = {
    "count": 42,
    "id": UUID(int=7),
    "price": Decimal("1.10"),
    "at": NOON,
    "day": NOON.date(),
    "lasts": timedelta(hours=1),
    "speed": Speed.SLOW,
    "pair": (1, NOON.date()),
    "tags": frozenset("a"),
    "by_number": {1: True},
    "first": STOP,
    "last": STOP,
    "point": Point(1),
}


@pytest.mark.parametrize("model", [Booked, Before, Around, Strict])
def test_a_validator_that_changes_nothing_changes_nothing(model):
    assert arrived(model(**BOOKING)) == model(**BOOKING)


@pytest.mark.parametrize("model", [Booked, Before, Around])
@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("count", "42"),
        ("count", True),
        ("pair", ["42", "2027-01-01"]),
        ("first", {"at": "2027-01-01T12:00:00Z", "count": "42"}),
        ("point", {"x": "42"}),
        ("byNumber", {"1": "yes"}),
        ("at", 1_800_000_000),
        ("price", 0.1 + 0.2),
    ],
    ids=itertools.count(),
)
def test_the_wire_converts_nothing(model, field, value):
    body = json.loads(encode(Booked(**BOOKING)).body)
    with pytest.raises(DecodingError, match=field):
        received(model, body | {field: value})


def test_a_message_is_a_body_for_fastapi():
    app, seen = FastAPI(), []

    @app.post("/")
    def book(booking: Booked) -> None:
        seen.append(booking)

    answer = TestClient(app).post("/", json=json.loads(encode(Booked(**BOOKING)).body))
    assert (answer.status_code, seen) == (200, [Booked(**BOOKING)])


class Price(BaseModel):
    amount: Decimal


@pytest.mark.parametrize(
    ("annotation", "value", "written"),
    [
        (Decimal, Decimal("100.00").normalize(), "100"),
        (Decimal, Decimal("1E-8"), "0.00000001"),
        (Decimal, Decimal("1.10"), "1.10"),
        (list[Decimal | None], [Decimal("1E+2"), None], ["100", None]),
        (list[int | Decimal], [Decimal("1E+2"), 5], ["100", 5]),
        (Annotated[Decimal, Field(gt=0), BeforeValidator(lambda value: value)], Decimal("1E+2"), "100"),
        (Price, Price(amount=Decimal("1E+2")), {"amount": "100"}),
        (Sequence[Decimal], [Decimal("1E+2")], ["100"]),
        (dict[Decimal, int], {Decimal("1E+2"): 1}, {"100": 1}),
    ],
    ids=itertools.count(),
)
def test_a_decimal_is_a_plain_string(annotation, value, written):
    assert json.loads(encode(holding(annotation)(value=value)).body) == {"value": written}


@pytest.mark.parametrize(
    ("value", "written"),
    [(timedelta(400), "P400D"), (timedelta(-1, 1), "-PT23H59M59S"), (timedelta(1, 1.5), "P1DT1.5S")],
)
def test_a_duration_is_written_with_no_calendar_units(value, written):
    assert json.loads(encode(holding(timedelta)(value=value)).body) == {"value": written}


@pytest.mark.parametrize("written", ["P0Y1M0DT0H0M0S", "-P1Y0M0DT0H0M0S", "P10M"])
def test_a_calendar_month_or_year_is_not_guessed_at(written):
    with pytest.raises(DecodingError, match="calendar"):
        received(holding(timedelta), {"value": written})


def test_a_duration_that_waits_in_an_outbox_with_pydantics_years_is_read():
    assert received(holding(timedelta), {"value": "P1Y35D"}).value == timedelta(400)


def test_a_seed_is_never_read_as_another_number():
    body = json.dumps(SIX).replace("42", "9007199254740993.0").encode()
    with pytest.raises(DecodingError, match="seed"):
        received(SessionCompleted, body)
    assert received(SessionCompleted, SIX | {"seed": 7.0, "grade": 3.0}).grade == 3
    assert read_stored(body).seed == 2**53, "a store may hold one that was rounded"


def test_a_message_with_no_fields_is_read_as_symfony_writes_it():
    class Ping(Message, type="ping.v1"):
        pass

    assert received(Ping, []) == Ping()
    assert Validator(json_schema(Ping)).check_body(b"[]") == {}
    assert Validator(json_schema(Ping)).check_body(b"[1]")
    with pytest.raises(DecodingError):
        received(Ping, [1])


@pytest.mark.parametrize(
    ("annotation", "default", "value"),
    [
        (dict[str, Any], ..., {"when": NOON}),
        (Any, ..., (1, 2)),
        (dict, ..., {1: "a"}),
        (datetime, ..., NOON.replace(tzinfo=None)),
        (list[int], ..., [2**63]),
        (Any, ..., {"deep": [-(2**63) - 1]}),
        (str | UUID, ..., str(UUID(int=1))),
        (Annotated[int, BeforeValidator(lambda euros: euros * 100)], ..., 1),
        (str, Field("", exclude=True), "kept back"),
        (Point | None, None, type("Point3", (Point,), {})(1)),
    ],
    ids=itertools.count(),
)
def test_a_value_that_would_change_on_the_way_is_refused_by_name(annotation, default, value):
    with pytest.raises(EncodingError, match=r"Holder.*[ (]value[ .]"):
        encode(holding(annotation, default)(value=value))


def test_a_decimal_too_long_to_write_is_refused_at_once():
    with pytest.raises(EncodingError, match="digits"):
        encode(holding(Decimal)(value=Decimal("1E+999999999999")))


@pytest.mark.parametrize(
    ("annotation", "value"),
    [
        (datetime, datetime(2027, 10, 31, 2, 30, fold=1, tzinfo=ZoneInfo("Europe/Berlin"))),
        (NaiveDatetime, NOON.replace(tzinfo=None)),
        (datetime | date, NOON.date()),
        (dict[str, Any], {"a": [1, None]}),
        (Literal[1, "a"], 1),
    ],
    ids=itertools.count(),
)
def test_a_value_that_survives_is_sent(annotation, value):
    assert str(arrived(holding(annotation)(value=value)).value) == str(value)


def test_a_cached_property_is_no_part_of_a_message():
    class Total(OrderPlaced, type="total.v1"):
        @cached_property
        def cents(self):
            return sum(payment.cents for payment in self.payments)

    message = Total(payments=[Payment(cents=2)])
    assert message.cents == arrived(message).cents == 2


def test_a_message_that_allows_other_fields_receives_them():
    class Open(Message, type="open.v1", extra="allow"):
        pass

    assert arrived(Open(colour="red")).colour == "red"
    with pytest.raises(EncodingError, match="when"):
        encode(Open(when=NOON))


@pytest.mark.filterwarnings("ignore:Field name")
@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"note": (str | None, Field(None, serialization_alias="gift_note"))}, "gift_note"),
        ({"note": (str | None, Field(None, validation_alias="gift_note"))}, "gift_note"),
        ({"order_id": (int, 0), "other": (int, Field(0, alias="orderId"))}, "orderId"),
        ({"type_name": (str, ...)}, "type_name"),
        ({"php_class": (str, "App")}, "php_class"),
    ],
    ids=itertools.count(),
)
def test_a_class_whose_names_would_lose_a_field_cannot_be_defined(fields, named):
    with pytest.raises(TypeError, match=named):
        create_model("Muddled", __base__=Message, **fields)


def test_a_shared_class_can_have_a_validator_that_runs_first():
    class Leg(BaseModel):
        start: Stop
        end: Stop

        @model_validator(mode="before")
        @classmethod
        def change_nothing(cls, fields):
            return fields

    leg = Leg(start=STOP, end=STOP)
    sent = holding(tuple[Leg, Leg])(value=(leg, leg))
    assert received(type(sent), encode(sent).body) == sent
