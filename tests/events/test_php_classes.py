import itertools
import re
from datetime import date, datetime
from decimal import Decimal
from enum import Enum, Flag
from typing import Any, Literal
from uuid import UUID, uuid4

import pytest
from click.testing import CliRunner
from pydantic import Field, create_model
from typing_extensions import TypeAliasType

from strata_events import Message
from strata_events.cli import main
from strata_events.contract import SessionCompleted
from strata_events.errors import SchemaError
from strata_events.schemas.php.classes import php_classes, php_file


class Speed(Enum):
    NEXT_DAY = "next-day"


class Rights(Flag):
    READ = 1
    WRITE = 2


Nested = TypeAliasType("Nested", "list[Nested] | int")


class Line(Message):
    unit_price: Decimal = Decimal("1E+2")


class OrderPlaced(Message, type="order.placed.v1"):
    """An order. This */ must not end a comment."""

    note: str | None = "it's \\ $fine"
    order_id: UUID = Field(default_factory=uuid4)
    placed_at: datetime
    due: date | None = None
    speed: Speed = Speed.NEXT_DAY
    coupon: str | None = Field(alias="coupon_code")
    first_line: Line = Line(unit_price=Decimal(5))
    lines: list[Line] = Field(default_factory=list)
    tags: list[str] = Field(default_factory=lambda: ["new"])
    extras: dict[str, dict[str, int]] = Field(default_factory=dict)
    type: int | str = 1


def properties(model):
    return re.findall("public readonly (.*)", php_classes([model])[0].code)


def run(*arguments):
    return CliRunner().invoke(main, ["php", *map(str, arguments)], catch_exceptions=False)


def test_each_field_is_a_typed_property_with_the_same_default():
    assert properties(OrderPlaced) == [
        "string $orderId, // uuid",
        "\\DateTimeImmutable $placedAt,",
        "?string $coupon_code,",
        "array $tags, // list<string>",
        "?string $note = 'it\\'s \\\\ $fine',",
        "?\\DateTimeImmutable $due = null,",
        "Speed $speed = Speed::NextDay,",
        "Line $firstLine = new Line(unitPrice: '5'),",
        "array $lines = [],",
        "array $extras = [], // array<string, array<string, int>>",
        "int|string $type = 1,",
    ]
    assert "?int $grade = null," in properties(SessionCompleted)


def test_nested_objects_and_enums_get_classes_of_their_own():
    order, speed, line = map(php_file, php_classes([OrderPlaced], "Shop\\Message", with_attribute=True))
    assert "#[AsMessage(serializedTypeName: 'order.placed.v1')]\nfinal class OrderPlaced" in order
    assert "@param list<Line> $lines" in order
    assert "/** @var list<Line> */" in order
    assert order.count("/**") == order.count("*/")
    assert "enum Speed: string\n{\n    case NextDay = 'next-day';\n}" in speed
    assert "namespace Shop\\Message;" in line
    assert "public readonly string $unitPrice = '100', // decimal" in line


def test_a_declared_php_class_gives_the_name_and_the_namespace():
    class Anything(Message, php_class=r"\Shop\Event\Paid"):
        line: Line

    assert [each[:2] for each in php_classes([Anything])] == [
        ("Shop\\Event", "Paid"),
        ("Shop\\Event", "Line"),
    ]


def test_the_shape_of_a_property_ends_and_stays_in_its_comment():
    class Tree(Message):
        branches: "list[Tree | int]"

    class Odd(Message, type="odd.v1"):
        mark: Literal["?>", "a\nb"]
        pair: tuple[int, str]
        anything: Any
        bag: dict
        either: Tree | int
        nested: Nested
        rights: Rights
        fee: Decimal | None = 0

    assert properties(Odd) == [
        'string $mark, // "? >"|"a\\nb"',
        "array $pair, // array{int, string}",
        "mixed $anything,",
        "array $bag, // array<string, mixed>",
        "array|int $either, // array{branches: list<array|int>}|int",
        "array|int $nested, // list<array|int>|int",
        "int $rights,",
        "?string $fee = '0', // decimal|null",
    ]


def message(name, **fields):
    return create_model(name, __base__=Message, __cls_kwargs__={"type": "a.v1"}, **fields)


@pytest.mark.parametrize(
    ("models", "named"),
    [
        ([message("Match")], "Match"),
        ([message("Holder", items=(list[message("List")], ...))], "List"),
        ([message("Holder", this=(int, ...))], "this"),
        ([message("Holder", note=(str, Field(alias="gift-note")))], "gift-note"),
        ([message("Holder", count=(int, 2**63))], str(2**63)),
        ([OrderPlaced, message("Holder", line=(create_model("Line", other=(int, ...)), ...))], "Line"),
    ],
    ids=itertools.count(),
)
def test_what_php_could_not_read_is_not_written(models, named):
    with pytest.raises(SchemaError, match=named):
        php_classes(models)


def test_the_command_writes_a_file_for_each_class_and_replaces_only_its_own(tmp_path):
    reference = f"{__file__}:OrderPlaced"
    for _ in range(2):
        assert run(reference, "--out", tmp_path / "new").exit_code == 0
    assert {path.stem for path in (tmp_path / "new").iterdir()} == {"OrderPlaced", "Speed", "Line"}

    (tmp_path / "Line.php").write_text("<?php class Line {}")
    done = run(reference, "--out", tmp_path)
    assert (done.exit_code, "Line.php" in done.stderr) == (1, True)
    assert [path.read_text() for path in tmp_path.glob("*.php")] == ["<?php class Line {}"]


def test_several_classes_on_standard_output_come_with_a_warning():
    done = run(f"{__file__}:OrderPlaced")
    assert (done.stdout.count("<?php"), done.stdout.count("final class")) == (1, 2)
    assert "--out" in done.stderr
