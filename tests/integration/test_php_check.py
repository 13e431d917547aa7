"""`strata-events check`, on PHP classes as people write them by hand."""

import json
import re
import subprocess
import sys

import pytest
from pydantic import Field

from strata_events import Message
from strata_events.schemas.php.checking import differences

ORDER = r"""<?php
declare(strict_types=1);

namespace App\Message;

use App\Dto\Line as OrderLine;
use Symfony\Component\Serializer\Attribute\{Ignore, SerializedName};

final class OrderPlaced extends Event
{
    public static int $count = 0;
    #[Ignore] public ?\Closure $callback = null;
    private array $cache = [];

    /** @var array<string, int> */
    public array $extras = [];

    /**
     * @param OrderLine[] $lines What was bought
     */
    public function __construct(
        private int $customerID,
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
def check(php, tmp_path):
    def check(*changes, arguments=(), name="OrderPlaced"):
        sources = {"orders.py": PYTHON, "src/Message/OrderPlaced.php": ORDER}
        sources |= {f"src/{name}": f"<?php {source}" for name, source in OTHERS.items()}
        for path, source in sources.items():
            for old, new in changes:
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
    status, said = check(("@param OrderLine[] $lines", ""))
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


def test_with_no_symfony_only_what_every_version_sends_is_trusted(php, tmp_path):
    (tmp_path / "Tagged.php").write_text(ACCESSORS)
    named = never_sent(tmp_path / "Tagged.php", "-d", "include_path=.")
    assert named == {"tags", "edit", "item", "shared", "gift_count"}


def test_a_property_whose_getter_is_ignored_is_named(check):
    status, said = check(("public function getCustomerID", "#[Ignore] public function getCustomerID"))
    assert (status, said.startswith("customerID")) == (1, True), said
