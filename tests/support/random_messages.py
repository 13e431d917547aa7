"""Seeded random message classes, and messages of them."""

import itertools
import random
import re
from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from enum import Enum, IntEnum
from typing import Annotated, Any, Literal, NamedTuple
from uuid import UUID

from pydantic import BaseModel, BeforeValidator, Field, NaiveDatetime, create_model

from strata_events import Message


class Speed(Enum):
    SLOW = "slow"
    NEXT_DAY = "next-day"
    CLASS = ""


class Priority(IntEnum):
    NONE = 0
    HIGH = 7


NOON = datetime(2027, 1, 1, 12, tzinfo=UTC)
NAIVE = NOON.replace(tzinfo=None)
INDIA = timezone(timedelta(hours=5, minutes=30))

# The last integer, time and value of any type are ones that PHP or JSON would change.
VALUES = [
    (int, [0, -1, 42, 2**53 + 1, 2**63 - 1, -(2**63), 7, 8, 9, 2**63]),
    (float, [0.0, 2.0, 0.1 + 0.2, -1e-300, 1e22, 5e-324]),
    (bool, [True, False]),
    (str, ["", "0", "42", "null", "é/😀", "it's \\ $x \0\n", "2027-01-01"]),
    (Decimal, [Decimal(text) for text in ("0", "1.10", "1E+2", "-1E-9", "12345678901234567890.123456789")]),
    (datetime, [NOON, NOON.replace(microsecond=1), NOON.astimezone(INDIA), NOON.replace(year=1969), NAIVE]),
    (NaiveDatetime, [NAIVE]),
    (date, [date(2028, 2, 29), date(1900, 1, 1)]),
    (time, [time(23, 59, 59, 999999)]),
    (timedelta, [timedelta(0), timedelta(days=-400, microseconds=1)]),
    (UUID, [UUID(int=0), UUID(int=2**127 + 1)]),
    (Speed, list(Speed)),
    (Priority, list(Priority)),
    (Literal["a", "b"], ["a", "b"]),
    (int | str, [7, "7"]),
    (tuple[int, Speed], [(1, Speed.SLOW)]),
    (frozenset[str], [frozenset(), frozenset("ab")]),
    (dict[int, str], [{}, {0: "a"}, {1: "a", 0: "b"}]),
    (Any, [None, 1.5, "a", [1, {"a": None}], {"a": [True]}, NOON]),
]
NAMES = ["order_id", "is_gift", "type", "class_name", "line_2", "url", "has_items", "get_total", "x"]
KEYS = [[], ["0"], ["0", "1"], ["7", "a_b"], ["", "é"]]


class Kind(NamedTuple):
    annotation: Any
    draw: Callable[[], Any]


class RandomMessages:
    def __init__(self, seed):
        self._random, self._numbers = random.Random(seed), itertools.count()

    def message(self, in_symfonys_format):
        name = f"Random{next(self._numbers)}"
        named = {"php_class": rf"App\Message\{name}"} if in_symfonys_format else {"type": f"{name}.v1"}
        return self._model(name, Message, 3, named)

    def _model(self, name, base, depth, keywords):
        names = self._random.sample(NAMES, self._random.choice([0, 1, 2, 3, 3, 4, 5]))
        kinds = {name: self.kind(depth) for name in names}
        fields = {name: (kind.annotation, self._field(name, kind)) for name, kind in kinds.items()}
        model = create_model(name, __base__=base, __cls_kwargs__=keywords, **fields)
        child = create_model(f"{name}Child", __base__=model, more=(int, 1))

        def draw():
            chosen = child if not keywords and self._random.random() < 0.02 else model
            given = [name for name in names if model.model_fields[name].is_required() or self._is_likely()]
            return chosen.model_validate({name: kinds[name].draw() for name in given}, by_name=True)

        return Kind(model, draw)

    def _field(self, name, kind):
        alias = self._random.choice([None, None, None, name, f"{name}ID"])
        default = ... if self._is_likely() else kind.draw()
        return Field(... if re.search(f"(?<!-){2**63}", repr(default)) else default, alias=alias)

    def kind(self, depth):
        choose = self._random.choice
        wrapper = choose(
            ["none"] * 4 + ["optional", "list", "list", "map", "model", "model", "union", "before"]
        )
        if wrapper == "none" or not depth:
            annotation, values = choose(VALUES)
            return Kind(annotation, lambda: choose(values))
        if wrapper == "model":
            return self._model(f"Part{next(self._numbers)}", choose([Message, BaseModel]), depth - 1, {})
        inner, draw = self.kind(depth - 1)
        if wrapper == "optional":
            return Kind(inner | None, lambda: draw() if self._is_likely() else None)
        if wrapper == "list":
            return Kind(list[inner], lambda: [draw() for _ in range(choose([0, 1, 2]))])
        if wrapper == "map":
            return Kind(dict[str, inner], lambda: {key: draw() for key in choose(KEYS)})
        if wrapper == "union":
            return Kind(inner | bool, lambda: draw() if self._is_likely() else True)
        return Kind(Annotated[inner, BeforeValidator(lambda value: value)], draw)

    def _is_likely(self):
        return self._random.random() < 0.7
