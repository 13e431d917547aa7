import itertools
import json
from datetime import datetime
from decimal import Decimal
from enum import Flag, IntFlag
from typing import Annotated, Any, Literal

import pytest
from click.testing import CliRunner
from pydantic import Field, create_model

from strata_events import Message
from strata_events.cli import main
from strata_events.schemas.compatibility import compare
from strata_events.schemas.json_schema import json_schema


def message(keywords=None, /, **fields):
    return create_model("M", __base__=Message, __cls_kwargs__=keywords or {"type": "m.v1"}, **fields)


def part(**fields):
    return create_model("Part", __base__=Message, **fields)


def broken(old, new):
    """The fields that break for old senders, and those that break for old receivers."""
    report = compare(json_schema(old), json_schema(new))
    return [sorted({change.field for change in side}) for side in (report.old_senders, report.old_receivers)]


Colours, Switches = Flag("Colours", "RED GREEN"), IntFlag("Switches", "ON UP")
CARD, CASH = part(kind=Literal["card"], number=str), part(kind=Literal["cash"])


@pytest.mark.parametrize(
    ("narrow", "wide", "field"),
    [
        (int, int | None, "a"),
        (int, float, "a"),
        (int, Any, "a"),
        (Literal["x"], Literal["x", "y"], "a"),
        (Literal["x", "y"], str, "a"),
        (Literal[1, 2], Annotated[int, Field(gt=0)], "a"),
        (Annotated[int, Field(le=5)], Annotated[int, Field(le=6)], "a"),
        (Annotated[int, Field(multiple_of=10)], Annotated[int, Field(multiple_of=5)], "a"),
        (Annotated[str, Field(pattern="^a")], str, "a"),
        (datetime, str, "a"),
        (Decimal, str, "a"),
        (set[int], list[int], "a"),
        (list[int], list[int | str], "a[]"),
        (dict[str, int], dict[str, float], "a[]"),
        (tuple[int, int], tuple[int, float], "a[1]"),
        (list[part(b=int)], list[part(b=(int, 0))], "a[].b"),
        (CARD, CARD | CASH, "a.kind"),
        (Annotated[list[int], Field(max_length=1)], set[int], "a"),
        (tuple[int], list[int | str], "a[0]"),
        (Annotated[Decimal, Field(gt=0)] | None, Decimal | None, "a"),
        (Colours, Switches, "a"),
    ],
    ids=itertools.count(),
)
def test_a_wider_type_breaks_old_receivers_and_a_narrower_one_old_senders(narrow, wide, field):
    [senders, receivers] = broken(message(a=narrow), message(a=wide))
    assert (senders, field in receivers) == ([], True)
    [senders, receivers] = broken(message(a=wide), message(a=narrow))
    assert (field in senders, receivers) == (True, [])


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ({}, {"a": (str | None, None)}, [[], []]),
        ({"a": (int, Field(description="Old."))}, {"a": (int, Field(description="New."))}, [[], []]),
        ({"a": CARD | CASH}, {"a": CASH | CARD}, [[], []]),
        ({"a": (int, Field(gt=0))}, {"a": (int, Field(ge=1))}, [[], []]),
        ({}, {"a": int}, [["a"], []]),
        ({"a": int}, {}, [[], ["a"]]),
        ({"a": (str | None, None)}, {}, [[], ["a"]]),
        ({"a": (str | None, None)}, {"b": (str | None, None)}, [["a"], ["a"]]),
        ({"a": part(b=(int, 0))}, {"a": part(c=(int, 0))}, [["a.b"], ["a.b"]]),
        ({"a": (str | None, None)}, {"a": (str | None, "x")}, [["a"], ["a"]]),
        ({"a": int}, {"a": str}, [["a"], ["a"]]),
        ({"a": list[int]}, {"a": dict[str, int]}, [["a"], ["a"]]),
    ],
    ids=itertools.count(),
)
def test_fields_that_come_go_or_change(old, new, expected):
    assert broken(message(**old), message(**new)) == expected


def test_a_message_moves_to_a_versioned_name_receivers_first():
    old, both = message({"php_class": r"App\M"}), message({"php_class": r"App\M", "type": "m.v1"})
    assert broken(old, both) == [[], []]
    assert broken(both, message()) == [["the type"], []]
    assert broken(old, message()) == broken(message(), message({"type": "m.v2"})) == [["the type"]] * 2


@pytest.mark.parametrize(
    ("new", "expected"), [({"type": "created"}, [["the type"]] * 2), ({}, [["the type"], []])]
)
def test_a_php_class_does_not_hide_a_change_of_the_name_that_symfony_sends(new, expected):
    php = {"php_class": r"App\M"}
    assert broken(message(php | {"type": "placed"}), message(php | new)) == expected


def test_a_change_between_names_with_no_version_breaks_both_sides():
    assert broken(message({"type": "placed"}), message({"type": "Placed"})) == [["the type"]] * 2


def test_a_message_that_has_a_new_type_already_is_not_told_to_get_one():
    advice = compare(json_schema(message(a=int)), json_schema(message({"type": "m.v2"}, b=str))).advice
    assert all(words in advice for words in ("types differ", "receivers that take both"))


class Tree(Message, type="tree.v1"):
    branches: "list[Tree | int]"


def test_a_recursive_message_is_compatible_with_itself():
    assert broken(Tree, Tree) == [[], []]


def test_a_rule_that_is_not_understood_breaks_if_it_changes():
    plain, odd = {"type": "object"}, {"type": "object", "not": {"required": ["a"]}}
    assert compare(odd, odd).is_compatible
    assert compare(plain, odd).old_senders


def test_only_the_first_of_many_refused_values_are_named():
    old, new = (json_schema(message(a=(int, Field(ge=1, le=most)))) for most in (9, 3))
    assert compare(old, new).old_senders[0].problem.startswith("may be 4 or 5 or 6 or 7 or 8 or more,")


def test_a_decimal_s_limits_are_written_where_other_tools_ignore_them():
    schema = json_schema(message(a=(Decimal, Field(gt=0, le=Decimal("9.5"), decimal_places=2))))
    assert json.dumps(schema["properties"]["a"]["x-limits"]) == (
        '{"exclusiveMinimum": 0, "maxPlaces": 2, "maximum": 9.5}'
    )


def run(*arguments):
    return CliRunner().invoke(main, ["compat", *map(str, arguments)], catch_exceptions=False)


def test_the_command_tells_two_files_of_one_name_apart(tmp_path):
    for folder, field in {"old": "note", "new": "gift_note"}.items():
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "parts.py").write_text(
            f"from strata_events import Message\nclass Part(Message):\n    {field}: str = ''"
        )
        (tmp_path / folder / "orders.py").write_text(
            "from parts import *\nclass Order(Message, type='order.v1'):\n    part: Part"
        )
    done = run(tmp_path / "old/orders.py:Order", tmp_path / "new/orders.py:Order")
    assert done.exit_code == 1
    assert all(word in done.output for word in ("part.note", "part.giftNote", "No order"))


@pytest.mark.parametrize(
    ("new", "status", "said"),
    [
        (json_schema(message(a=int, b=(int, 0))), 0, "receivers first"),
        (json_schema(message(a=int)), 0, "either"),
        (json_schema(message(a=float)), 1, "receivers first"),
        (json_schema(message(a=int, b=int)), 1, "senders first"),
        ({"$ref": "#/nowhere"}, 2, "nowhere"),
        ({"type": "whole"}, 2, "not a valid"),
        ([], 2, "object"),
    ],
    ids=itertools.count(),
)
def test_the_command_says_which_side_to_release_first(tmp_path, new, status, said):
    (tmp_path / "old.json").write_text(json.dumps(json_schema(message(a=int))), encoding="utf-8-sig")
    (tmp_path / "new.json").write_text(json.dumps(new))
    done = run(tmp_path / "old.json", tmp_path / "new.json")
    assert (done.exit_code, said in done.output) == (status, True)
