import ast
import inspect
import itertools
import json
import subprocess
import sys
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal
from enum import Enum
from typing import Any, NamedTuple
from uuid import UUID

import pytest
from click.testing import CliRunner
from pydantic import AliasChoices, AliasPath, Field, SecretStr, ValidationError

import strata_events
from strata_events import DecodingError, EncodingError, Message, decode, encode
from strata_events.cli import main
from strata_events.contract import SessionCompleted
from strata_events.schemas.json_schema import json_schema
from strata_events.schemas.validation import Validator
from strata_events.serializer.body import decode_body
from tests.support.messages import SIX
from tests.support.programs import ROOT

FIELDS = {"game_id": "g", "seed": 1, "stage": 1, "outcome": "won", "turns": 1, "duration_ms": 1}


class Speed(Enum):
    SLOW = "slow"


class Line(Message):
    unit_price: Decimal = Decimal(0)


class OrderPlaced(Message, type="order.placed.v1"):
    """An order. This */ must not end a comment."""

    note: str | None = "it's \\ $fine"
    order_id: UUID
    placed_at: datetime
    speed: Speed
    coupon: str | None
    first_line: Line | None = None
    lines: list[Line] = Field(default_factory=list)
    extras: dict[str, dict[str, int]] = {}  # noqa: RUF012
    type: int | str = 1


ORDER = OrderPlaced(
    note=None,
    order_id=UUID(int=7),
    placed_at=datetime(2027, 1, 1, tzinfo=UTC),
    speed=Speed.SLOW,
    coupon=None,
    lines=[Line(unit_price=Decimal("1.10"))],
)


def test_any_message_survives_the_wire_and_fits_its_schema():
    envelope = encode(ORDER)
    assert envelope.headers["type"] == "order.placed.v1"
    assert envelope.headers["correlation_id"] == envelope.message_id
    assert json.loads(envelope.body)["lines"] == [{"unitPrice": "1.10"}]
    assert decode(envelope, SessionCompleted, OrderPlaced).message == ORDER
    assert Validator(json_schema(OrderPlaced)).check_body(envelope.body) == {}


def test_a_misspelt_field_is_the_senders_error_and_a_receiver_ignores_it():
    with pytest.raises(ValidationError, match="playerid"):
        SessionCompleted(**FIELDS, playerid="x")
    body = json.dumps(json.loads(encode(ORDER).body) | {"new": 1, "firstLine": {"new": 1}}).encode()
    assert decode_body(body, OrderPlaced).first_line == Line()
    assert Validator(json_schema(OrderPlaced)).check_body(body) == {}


@pytest.mark.parametrize(
    ("changes", "ids", "cause"),
    [
        ({"moves": ["\x01" * 16] * 1000}, {}, "64 KiB"),
        ({"stage": 0}, {}, "stage is 0"),
        ({"player_name": "\ud800"}, {}, "cannot be sent"),
        ({}, {"causation_id": "x" * 256}, "causation_id"),
    ],
    ids=itertools.count(),
)
def test_what_a_receiver_would_refuse_is_not_encoded(changes, ids, cause):
    with pytest.raises(EncodingError, match=cause):
        encode(SessionCompleted(**FIELDS).model_copy(update=changes), **ids)


class Card(Message):
    pin: int = Field(repr=False)


class CardsAdded(Message, type="cards.added.v1"):
    cards: list[Card]
    next: "CardsAdded | None" = None


@pytest.mark.parametrize("cards", [[{"pin": "s3cret"}], {"pin": "s3cret"}], ids=itertools.count())
def test_a_private_field_is_quoted_in_no_error(cards):
    with pytest.raises(DecodingError, match="cards") as received:
        decode_body(json.dumps({"cards": cards}).encode(), CardsAdded)
    with pytest.raises(ValidationError, match="cards") as made:
        CardsAdded(cards=cards)
    assert "s3cret" not in f"{received.value} {made.value}"


@dataclass
class Safe:
    door_code: int = field(repr=False)


class Holder(NamedTuple):
    card: Card


class Secrets(Message, type="secrets.v1"):
    renamed: int = Field(0, repr=False, validation_alias="x", serialization_alias="x")
    either: int = Field(0, repr=False, validation_alias=AliasChoices("either", "or"))
    safe: Safe | None = None
    holder: Holder | None = None
    public: int = 0


@pytest.mark.parametrize(
    "body",
    [{"x": "s3cret"}, {"or": "s3cret"}, {"safe": {"doorCode": "s3cret"}}, {"holder": [{"pin": "s3cret"}]}],
    ids=["an alias", "a choice of aliases", "in a dataclass", "in a named tuple"],
)
def test_a_private_field_is_not_quoted_however_it_is_declared(body):
    with pytest.raises(DecodingError, match="integer") as refusal:
        decode_body(json.dumps(body).encode(), Secrets)
    assert "s3cret" not in str(refusal.value)


class Vault(Message, type="vault.v1"):
    code: int = Field(0, repr=False, validation_alias=AliasChoices("code", AliasPath("door", "digits")))


def test_a_private_field_is_not_quoted_from_a_path_of_aliases():
    with pytest.raises(DecodingError, match=r"door\.digits is wrong"):
        decode_body(b'{"door": {"digits": "s3cret"}}', Vault)


def test_a_field_of_a_dataclass_is_quoted_unless_it_is_private():
    @dataclass
    class Shelf:
        row: int

    class Stocked(Message, type="stocked.v1"):
        shelf: Shelf

    with pytest.raises(DecodingError, match=r"shelf\.row is \['six'\]"):
        decode_body(b'{"shelf": {"row": ["six"]}}', Stocked)


def test_a_field_beside_private_ones_is_quoted():
    with pytest.raises(DecodingError, match="public is 'six'"):
        decode_body(b'{"public": "six"}', Secrets)


def test_a_secret_is_not_sent_as_asterisks():
    class Login(Message, type="login.v1"):
        password: SecretStr | None = None
        note: str = ""

    with pytest.raises(EncodingError, match="repr=False"):
        encode(Login(password=SecretStr("s3cret")))
    assert b"*" * 10 in encode(Login(note="*" * 10)).body


def test_a_field_added_later_binds_only_senders():
    with pytest.raises(ValidationError):
        SessionCompleted(**FIELDS, grade=6)
    event = decode_body(json.dumps(SIX | {"grade": "A", "campaignBoard": 3}).encode(), SessionCompleted)
    assert (event.grade, event.campaign_board) == (None, 3)


def test_maps_are_read_as_php_writes_them():
    body = json.loads(encode(ORDER).body) | {"extras": [[], [5]], "firstLine": []}
    order = decode_body(json.dumps(body).encode(), OrderPlaced)
    assert (order.extras, order.first_line) == ({"0": {}, "1": {"0": 5}}, Line())
    maps = json.dumps(body | {"firstLine": None}).encode()
    assert Validator(json_schema(OrderPlaced)).check_body(maps) == {}
    with pytest.raises(DecodingError, match="one JSON object"):
        decode_body(b"[]", OrderPlaced)


class Counted(Message, type="counted.v1"):
    count: int = 0
    either: int | str = 0
    cards: list[Card] | Card | None = None
    totals: list[int] | dict[str, int] | None = None
    anything: Any = None


@pytest.mark.parametrize(
    ("body", "read"),
    [
        ('{"count":42.0,"anything":1.0}', '{"count":42,"anything":1.0}'),
        ('{"either":1e2}', '{"either":100}'),
        ('{"cards":[{"pin":1},{"pin":2.0}]}', '{"cards":[{"pin":1},{"pin":2}]}'),
        ('{"cards":{"pin":2.0}}', '{"cards":{"pin":2}}'),
        ('{"totals":[1.0]}', '{"totals":[1]}'),
    ],
    ids=itertools.count(),
)
def test_a_whole_number_is_an_integer_to_the_worker_as_to_the_schema(body, read):
    assert decode_body(body.encode(), Counted).model_dump_json(exclude_unset=True) == read
    assert Validator(json_schema(Counted)).check_body(body.encode()) == {}


@pytest.mark.parametrize("number", ["42.5", "9007199254740993.0", "1e999", "true", '"42"'])
def test_no_other_value_is_made_an_integer(number):
    with pytest.raises(DecodingError, match="count"):
        decode_body(f'{{"count":{number}}}'.encode(), Counted)


@pytest.mark.parametrize(
    "name", ["", "order.*.v1", "#", "Order Placed.v1", r"App\Order", "a" * 256], ids=itertools.count()
)
def test_a_type_name_is_a_routing_key(name):
    with pytest.raises(TypeError, match="not a type name"):
        type("Bad", (Message,), {}, type=name)


@pytest.mark.parametrize("name", ["a", "Order:placed/v1!~", "a" * 255], ids=itertools.count())
def test_any_other_ascii_name_that_fits_a_routing_key_is_a_type_name(name):
    assert encode(type("Good", (Message,), {"__module__": __name__}, type=name)()).headers["type"] == name


def test_a_class_with_no_type_name_cannot_be_sent():
    with pytest.raises(TypeError, match=r"Line.*type="):
        encode(Line())


def test_the_command_finds_a_class_in_a_file_or_says_why_not():
    def run(*arguments):
        return CliRunner().invoke(main, arguments, catch_exceptions=False)

    service = ROOT / "examples/badge_service.py"
    assert json.loads(run("schema", f"{service}:BadgeAwarded").output)["required"] == ["gameId", "title"]
    assert "final class BadgeAwarded" in run("php", f"{service}:BadgeAwarded").output
    for reference, cause in {
        str(service): "names no class",
        "missing.py:Thing": "no file",
        f"{service}:Missing": "no attribute",
        f"{service}:Worker": "is not a message",
    }.items():
        done = run("php", reference)
        assert (done.exit_code, cause in done.output) == (1, True)


def test_type_checkers_see_the_same_public_names():
    [block] = [node for node in ast.parse(inspect.getsource(strata_events)).body if isinstance(node, ast.If)]
    exec(compile(ast.Module(block.body, []), "imports", "exec"), {}, seen := {})
    assert seen == {name: getattr(strata_events, name) for name in strata_events.__all__}


def test_an_outbox_and_the_http_protocol_load_nothing_heavy():
    script = (
        "import sys, sqlite3, strata_events.http.protocol\n"
        "from strata_events import Dsn, Outbox, Signer, deliver, ids, lines\n"
        "Outbox(sqlite3.connect(':memory:')); Dsn.parse('https://games.example')\n"
        "print(*{'pydantic', 'kombu', 'amqp', 'ssl', 'socket', 'pygame'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "\n"
