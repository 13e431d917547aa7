"""`strata-events check`, on PHP classes as people write them by hand."""

import itertools
import json
import re
import subprocess
import sys
from datetime import date, datetime, timedelta

import pytest
from pydantic import Field, NaiveDatetime, create_model

from strata_events import Message
from strata_events.errors import SchemaError
from strata_events.schemas.php.checking import differences
from tests.support.symfony import require_version, version

ORDER = r"""<?php
declare(strict_types=1);

namespace App\Message;

use App\Dto\Line as OrderLine;
use ATTRIBUTES\{Ignore, SerializedName};

final class OrderPlaced extends Event
{
    public static int $count = 0;
    #[Ignore] public ?\Closure $callback = null;
    private array $cache = [];

    /** @var array<string, int> */
    public array $extras = [];

    public function __construct(
        private int $customerID,
        /** @var OrderLine[] What was bought */
        public readonly array $lines,
        public readonly Speed $speed,
        #[SerializedName('total')] public readonly string $amount,
        public readonly ?string $gift_note = null,
    ) {
    }

    public function getCustomerID(): int
    {
        return $this->customerID;
    }
}
"""
OTHERS = {
    "Message/Event.php": r"namespace App\Message; class Event { public \DateTimeImmutable $at; }",
    "Message/Speed.php": r"namespace App\Message; enum Speed: string { case A = 'slow'; case B = 'fast'; }",
    "Dto/Line.php": r"namespace App\Dto; class Line { public int $count; public ?self $next = null; }",
}
PYTHON = r"""
from datetime import datetime
from decimal import Decimal
from typing import Literal
from pydantic import Field
from strata_events import Message

class Line(Message):
    count: int
    next: "Line | None" = None

class OrderPlaced(Message, php_class=r"App\Message\OrderPlaced"):
    customer_id: int = Field(alias="customerID")
    lines: list[Line]
    speed: Literal["slow", "fast"]
    total: Decimal
    gift_note: str | None = Field(None, alias="gift_note")
    extras: dict[str, int] = {}
    at: datetime
"""


@pytest.fixture
def attributes(php):
    """The namespace in which the installed Symfony has the serializer's attributes."""
    return rf"Symfony\Component\Serializer\{'Annotation' if version() < (6, 4) else 'Attribute'}"


@pytest.fixture
def check(attributes, tmp_path):
    def check(*changes, arguments=(), name="OrderPlaced"):
        sources = {"orders.py": PYTHON, "src/Message/OrderPlaced.php": ORDER}
        sources |= {f"src/{name}": f"<?php {source}" for name, source in OTHERS.items()}
        for path, source in sources.items():
            for old, new in [*changes, ("ATTRIBUTES", attributes)]:
                source = source.replace(old, new)
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_text(source)
        command = [sys.executable, "-m", "strata_events", "check", f"orders.py:{name}"]
        command += ["src/Message/OrderPlaced.php", *arguments]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    return check


@pytest.mark.parametrize("start", ["<?php\n", "<?php\r\n"])
def test_classes_that_agree_pass(check, start):
    status, said = check(("<?php\n", start))
    assert (status, "agree" in said) == (0, True), said


def test_each_property_that_differs_is_named(check):
    status, said = check(
        (' = Field(alias="customerID")', ""),
        ('str | None = Field(None, alias="gift_note")', "str"),
        ("string $amount", "float $amount"),
        ("int $count;", "string $count; public bool $isFree;"),
        ('"fast"]', '"fast", "now"]'),
        ("dict[str, int]", "dict[str, str]"),
        ("    at: datetime", "    coupon: str"),
        ("getCustomerID", "customer"),
        (r'r"App\Message', r'r"App\Event'),
    )
    expected = [
        ("The class", r"App\\Event\\OrderPlaced"),
        ("customerId", "alias='customerID'"),
        ("customerId", "getter"),
        ("lines[].count", "int .* string"),
        ("lines[].isFree", "no such field"),
        ("speed", '"now"'),
        ("total", "Decimal .* float"),
        ("giftNote", "alias='gift_note'"),
        ("giftNote", "null .* PHP"),
        ("extras[]", "str .* int"),
        ("coupon", "no such property"),
        ("at", "no such field"),
    ]
    assert status == 1
    for line, (name, fact) in zip(said.splitlines(), expected, strict=True):
        assert (line.startswith(name), bool(re.search(fact, line))) == (True, True), line


def test_a_list_of_objects_with_no_annotation_is_named(check):
    status, said = check(("@var OrderLine[]", ""))
    assert (status, said.startswith("lines"), "@param" in said) == (1, True, True)


def test_a_property_that_php_cannot_set_is_named(check):
    getter = "private array $extras = []; public function getExtras() { return $this->extras; }"
    status, said = check(("public array $extras = [];", getter))
    assert (status, said.startswith("extras"), "setter" in said) == (1, True, True), said


def test_what_cannot_be_read_is_not_called_a_difference(check):
    for (status, said), cause in [
        (check(("final class", "final")), "syntax error"),
        (check(("extends Event", "extends Missing")), "Missing"),
        (check(("<?php\n", "")), "no class"),
        (check(arguments=["--php", "no-such-php"]), "--php"),
    ]:
        assert (status, cause in said) == (2, True), said


def test_a_nested_class_is_checked_through_its_message(check):
    status, said = check(name="Line")
    assert (status, "message that contains it" in said, "TypeError" in said) == (2, True, False), said


ACCESSORS = """<?php
namespace App;
final class Tagged {
    public function __construct(
        private array $tags, private int $count, private bool $paid, private bool $edit,
        private int $item, private int $shared, private int $gift_count,
    ) {}
    public function tags() { return $this->tags; }
    public function getCount() { return $this->count; }
    public function isPaid() { return $this->paid; }
    public function canEdit() { return $this->edit; }
    public function getItem(int $offset) { return $this->item + $offset; }
    public static function getShared() { return 0; }
    public function getGiftCount() { return $this->gift_count; }
}
"""
NORMALIZE = r"""
require 'Symfony/Component/Serializer/autoload.php';
require 'Symfony/Component/PropertyAccess/autoload.php';
require 'Tagged.php';
$normalizer = new Symfony\Component\Serializer\Normalizer\ObjectNormalizer();
$serializer = new Symfony\Component\Serializer\Serializer([$normalizer]);
echo json_encode($serializer->normalize(new App\Tagged([], 1, true, true, 1, 1, 1)));
"""


class Tagged(Message, php_class=r"App\Tagged"):
    tags: list[str]
    count: int
    paid: bool
    edit: bool
    item: int
    shared: int
    gift_count: int = Field(alias="gift_count")


def never_sent(file, *options):
    found = differences(Tagged, str(file), ["php", *options])
    return {line.partition(":")[0] for line in found if "never sent" in line}


def test_exactly_what_the_installed_symfony_leaves_out_is_named(php, tmp_path):
    (tmp_path / "Tagged.php").write_text(ACCESSORS)
    sent = json.loads(subprocess.check_output(["php", "-r", NORMALIZE], cwd=tmp_path))
    assert never_sent(tmp_path / "Tagged.php") == Tagged.model_fields.keys() - sent.keys()


def test_with_no_symfony_to_ask_nothing_is_guessed(php, tmp_path):
    (tmp_path / "Tagged.php").write_text(ACCESSORS)
    with pytest.raises(SchemaError, match="composer require"):
        never_sent(tmp_path / "Tagged.php", "-d", "include_path=.")


def test_a_property_whose_getter_is_ignored_is_named(check):
    status, said = check(("public function getCustomerID", "#[Ignore] public function getCustomerID"))
    assert (status, said.startswith("customerID")) == (1, True), said


@pytest.fixture
def compare(attributes, tmp_path):
    """The differences between a message with the given fields and a PHP class with the given members."""

    def compare(members, above="", keywords=None, **fields):
        imports = rf"use {attributes}\{{Context, Ignore, SerializedName}};"
        imports += r"use Symfony\Component\Messenger\Attribute\AsMessage;"
        (file := tmp_path / "M.php").write_text(
            f"<?php namespace App; {imports} {above} class M {{ {members} }}"
        )
        keywords = keywords or {"php_class": r"App\M"}
        return differences(create_model("M", __base__=Message, __cls_kwargs__=keywords, **fields), str(file))

    return compare


RENAMED_ON_ITS_GETTER = """
    function __construct(private ?string $note = null) {}
    #[SerializedName('gift_note')] function getNote(): ?string { return $this->note; }
"""


def test_a_name_on_a_getter_is_the_name_on_the_wire(compare):
    assert compare(RENAMED_ON_ITS_GETTER, note=(str | None, Field(None, alias="gift_note"))) == []


def test_the_name_that_a_getter_replaces_is_refused(compare):
    found = compare(RENAMED_ON_ITS_GETTER, note=(str | None, None))
    assert [line.partition(":")[0] for line in found] == ["note", "gift_note"]


def test_what_php_only_computes_may_be_left_out(compare):
    assert compare("public int $a; function getTwice(): int { return 2 * $this->a; }", a=int) == []


def test_a_null_that_php_would_replace_with_its_default_is_named(compare):
    [line] = compare("public ?int $a = 5;", keywords={"type": "m.v1"}, a=(int | None, None))
    assert "default" in line


def test_an_ignored_parameter_that_the_constructor_needs_is_named(compare):
    [line] = compare("function __construct(#[Ignore] public int $hidden) {}")
    assert line.startswith("hidden")


def test_a_variadic_parameter_is_a_list_of_its_class(compare):
    members = r"public array $a; function __construct(\DateTimeImmutable ...$a) {}"
    assert compare(members, a=list[datetime]) == []


def test_a_list_in_a_union_may_stay_plain_json(compare):
    assert compare("public array|bool $a;", a=list[datetime] | bool) == []


DAYS_AS_ADVISED = "#[Context(normalizationContext: ['datetime_format' => 'Y-m-d'])]"
DAYS_ONLY = "#[Context(['datetime_format' => 'Y-m-d'])]"


@pytest.mark.parametrize(
    ("annotation", "member", "difference"),
    [
        (date, rf"{DAYS_ONLY} public \DateTimeImmutable $a;", None),
        (date, r"public \DateTimeImmutable $a;", "would send 2027-01-02 as 2027-01-02T00:00:00"),
        (date, r"public \DateTimeImmutable $a;", DAYS_AS_ADVISED),
        (date, rf"{DAYS_AS_ADVISED} public \DateTimeImmutable $a;", None),
        (datetime, rf"{DAYS_ONLY} public \DateTimeInterface $a;", "cannot read"),
        (NaiveDatetime, r"public \DateTime $a;", "as a datetime"),
        (timedelta, r"public \DateInterval $a;", None),
        (str, r"public \DateInterval $a;", "as a timedelta"),
        (str, r"public \DateTimeZone $a;", None),
    ],
    ids=itertools.count(),
)
def test_a_class_that_travels_as_text_must_return_what_python_sends(compare, annotation, member, difference):
    assert [difference in line for line in compare(member, a=annotation)] == [True] * bool(difference)


def test_an_interval_is_refused_for_a_message_that_may_be_sent_with_a_fraction(compare):
    [line] = compare(r"public \DateInterval $a;", keywords={"type": "m.v1"}, a=timedelta)
    assert "cannot read PT1.5S" in line


@pytest.mark.parametrize(
    ("name", "keywords", "cure"),
    [
        ("order.placed", {"php_class": r"App\M"}, 'type="order.placed"'),
        ("order.placed", {"type": "order.placed.v1"}, 'type="order.placed"'),
        ("order.placed", {"php_class": r"App\M", "type": "order.placed"}, None),
        (r"App\Old", {"php_class": r"App\M"}, r'php_class=r"App\Old"'),
        (r"App\Old", {"php_class": r"App\Old"}, None),
    ],
    ids=itertools.count(),
)
def test_a_serialized_type_name_must_be_declared(compare, name, keywords, cure):
    require_version(8, 1)
    found = compare("", f"#[AsMessage(serializedTypeName: '{name}')]", keywords)
    assert [cure in line for line in found] == [True] * bool(cure)


@pytest.mark.parametrize(
    ("members", "fields", "named"),
    [
        (
            "public ?int $giftCount = 5; public ?int $plain = null; public int $required = 5;",
            {"gift_count": (int | None, None), "plain": (int | None, None), "required": int},
            ["giftCount"],
        ),
        (
            "public array $plain; public array $times;",
            {"plain": list[int], "times": list[datetime]},
            ["times"],
        ),
    ],
    ids=["a default", "an array with no annotation"],
)
def test_only_the_property_that_would_lose_something_is_named(compare, members, fields, named):
    assert [line.partition(":")[0] for line in compare(members, keywords={"type": "m.v1"}, **fields)] == named


def test_each_member_of_a_union_is_compared(compare):
    [line] = compare(r"public \DateTimeImmutable|int $a;", a=date | int)
    assert line.startswith("a: is date in Python")
