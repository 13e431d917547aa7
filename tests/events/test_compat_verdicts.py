"""`compat`'s verdicts, held against what a receiver does with generated values."""

import random
from contextlib import suppress
from datetime import date, timedelta
from decimal import Decimal
from itertools import permutations, product
from typing import Annotated, Literal

import pytest
from pydantic import AfterValidator, Field, PastDate, ValidationError, create_model

from strata_events import DecodingError, EncodingError, Message, encode
from strata_events.schemas.compatibility import compare
from strata_events.schemas.json_schema import json_schema
from strata_events.serializer.body import decode_body
from tests.support.random_messages import EDGE_VALUES, RandomMessages


class Version:
    """A message with one field, and the body for each of the given values that it can send."""

    def __init__(self, annotation, values):
        self.annotation, self.bodies = annotation, set()
        self.model = create_model("M", __base__=Message, __cls_kwargs__={"type": "m.v1"}, a=annotation)
        self.schema = json_schema(self.model)
        for value in values:
            with suppress(ValidationError, EncodingError):
                self.bodies.add(encode(self.model(a=value)).body)

    def __repr__(self):
        return repr(self.annotation)

    def first_refused(self, bodies):
        for body in sorted(bodies):
            try:
                decode_body(body, self.model)
            except DecodingError:
                return body
        return None


def is_called_safe(old, new):
    return not compare(old.schema, new.schema).old_senders


def limited(source, annotation, **choices):
    limits = {name: source.choice(each) for name, each in choices.items() if source.random() < 0.4}
    return Annotated[annotation, Field(**limits)]


def number(source):
    if source.random() < 0.15:
        return Literal[tuple(source.sample(range(-1, 3), source.randint(1, 4)))]
    kind, steps = source.choice([(int, [1, 2]), (int, [2, 3]), (float, [0.25, 0.5])])
    return limited(source, kind, gt=[-2, -1, 0], ge=[-1, 0, 1], lt=[3, 4], le=[2, 3], multiple_of=steps)


def amount(source):
    return limited(source, Decimal, gt=[-1, 0], ge=[0, Decimal("0.5")], le=[2, 30], decimal_places=[1, 2])


def text(source):
    return source.choice([Literal["a"], Literal["", "ab"], *[limited(source, str, **SIZES)] * 6])


def collection(source):
    item = source.choice([int, Annotated[int, Field(gt=0)], Annotated[int, Field(ge=1)]])
    return source.choice([tuple[item], tuple[item, int], *[limited(source, list[item], **SIZES)] * 3])


def flag(source):
    return source.choice([bool, Literal[True], Literal[True, False], bool | None, Literal[False, None]])


SIZES = {"min_length": [0, 1, 2], "max_length": [2, 3]}
AMOUNTS = "-5 -1 -0.5 0 0.1 0.5 1.1 1.11 1.111 2 2.1 30 31"
EIGHTHS = [*range(-9, 10), *(count / 8 for count in range(-48, 49))]


@pytest.mark.parametrize(
    ("draw", "count", "values"),
    [
        (number, 24, EIGHTHS),
        (amount, 16, [Decimal(each) for each in AMOUNTS.split()]),
        (text, 10, ["", *(letter * size for letter in "az" for size in range(1, 5)), "ab"]),
        (collection, 12, [items for size in range(5) for items in product([0, 1], repeat=size)]),
        (flag, 8, [True, False, None]),
    ],
    ids=["numbers", "amounts", "texts", "collections", "flags"],
)
def test_a_change_of_limits_is_called_unsafe_exactly_if_a_value_is_refused(draw, count, values):
    source = random.Random(1)
    versions = [Version(draw(source), values) for _ in range(count)]
    verdicts = {pair: is_called_safe(*pair) for pair in permutations(versions, 2)}
    assert verdicts == {(old, new): not new.first_refused(old.bodies) for old, new in verdicts}
    assert set(verdicts.values()) == {True, False}


def digits(most, places):
    return Annotated[Decimal, Field(max_digits=most, decimal_places=places)]


def validated(kind, **limits):
    return Annotated[kind, AfterValidator(lambda value: value), Field(**limits)]


@pytest.mark.parametrize(
    ("wide", "narrow", "value"),
    [
        (digits(5, 2), digits(4, 2), Decimal(100)),
        (digits(5, None), digits(4, None), Decimal(10000)),
        (digits(6, 3) | None, digits(5, 2) | None, Decimal("0.001")),
        (digits(8, 3), digits(7, 3), Decimal(10000)),
        (validated(int, gt=0), validated(int, gt=1), 1),
        (validated(Decimal, le=Decimal("1.5")), validated(Decimal, le=1), Decimal("1.5")),
        (date, Annotated[date, Field(gt=date(2020, 1, 1))], date(2020, 1, 1)),
        (date, PastDate, date(2999, 1, 1)),
        (timedelta, validated(timedelta, le=timedelta(days=1)), timedelta(days=2)),
    ],
)
def test_a_limit_that_json_schema_has_no_word_for_may_be_widened_but_not_narrowed(wide, narrow, value):
    wide, narrow = Version(wide, [value]), Version(narrow, [])
    assert narrow.first_refused(wide.bodies)
    assert not is_called_safe(wide, narrow)
    assert is_called_safe(narrow, wide)


def test_more_places_within_the_same_digits_leave_less_room_before_the_point():
    assert not is_called_safe(Version(digits(5, 2), []), Version(digits(5, 3), []))


def test_no_change_of_type_that_is_called_safe_has_a_value_refused():
    source = RandomMessages(seed=1)
    kinds = [*(source.leaf(*each) for each in EDGE_VALUES), *(source.kind(depth=1) for _ in range(10))]
    versions = [Version(kind.annotation, [kind.draw() for _ in range(20)]) for kind in kinds]
    called_safe = [pair for pair in permutations(versions, 2) if is_called_safe(*pair)]
    assert [(old, new) for old, new in called_safe if new.first_refused(old.bodies)] == []
    assert len(called_safe) > 100
