import itertools
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from strata_events.contract import SessionCompleted
from strata_events.errors import DecodingError
from strata_events.schemas.compatibility import compare
from strata_events.schemas.json_schema import json_schema
from strata_events.schemas.validation import Validator
from strata_events.serializer.body import decode_body
from tests.support.messages import SIX
from tests.support.programs import ROOT

PUBLISHED = json.loads((ROOT / "schemas" / f"{SessionCompleted.type_name}.json").read_text())
VALIDATOR = Validator(PUBLISHED)


def consumer_takes(body):
    try:
        decode_body(body, SessionCompleted)
    except DecodingError:
        return False
    return True


def test_the_published_schema_is_the_models():
    assert json_schema(SessionCompleted) == PUBLISHED, "run `make schema`"


@pytest.mark.parametrize("pinned", ["schema-v1.json", "schema-v1-2.0.json"])
def test_nothing_breaks_the_released_schema(pinned):
    released = json.loads((ROOT / "tests/formats" / pinned).read_text())
    report = compare(released, PUBLISHED)
    assert (report.old_senders, report.old_receivers) == ([], [])


@pytest.mark.parametrize(
    "example", sorted((ROOT / "schemas/examples").glob("*/*.json")), ids=lambda path: path.name
)
def test_each_example_is_what_its_folder_says(example):
    body = example.read_bytes()
    assert consumer_takes(body) == (not VALIDATOR.check_body(body)) == (example.parent.name == "valid")


edges = st.sampled_from([0, 10**6, 10**11, 2**63 - 1, -(2**63)])
numbers = st.builds(
    lambda edge, nudge, kind: kind(edge + nudge), edges, st.integers(-1, 1), st.sampled_from([int, float])
)
texts = st.builds(
    str.__mul__, st.sampled_from("a😀\0\n\ud800"), st.sampled_from([0, 1, 16, 17, 64, 65, 128, 129])
)
times = st.builds(
    "{}{}{}".format,
    st.sampled_from(
        ["2027-01-03", "2028-02-29", "2027-02-29", "1969-12-31", "1970-01-01", "2999-12-31", "20270103"]
    ),
    st.sampled_from(
        ["", "T10:00:00", "t23:59:59.123456789", "T10:00", " 10:00:00", "T23:59:60", "T24:00:00"]
    ),
    st.sampled_from(["", "Z", "z", "+23:59", "-00:00", "+0100", "+24:00", "Z\n", "\n"]),
)
others = st.sampled_from(
    [None, True, 1.5, "42", "won", "Won", "daily", {}, [1], ["b2"] * 1000, ["b2"] * 1001]
)
values = numbers | texts | times | others | st.lists(texts, max_size=2)


@pytest.mark.parametrize("field", [*PUBLISHED["properties"], "game_id", "unknown"])
@settings(max_examples=60)
@given(value=values, without=st.sampled_from([None] * 20 + list(SIX)))
def test_the_schema_and_the_consumer_take_the_same_bodies(field, value, without):
    body = json.dumps({name: each for name, each in SIX.items() if name != without} | {field: value}).encode()
    assert consumer_takes(body) == (not VALIDATOR.check_body(body))


@settings(max_examples=500)
@given(st.sampled_from(["startedAt", "dailyDate"]), times)
def test_they_agree_on_times(field, text):
    body = json.dumps(SIX | {field: text}).encode()
    assert consumer_takes(body) == (not VALIDATOR.check_body(body))


@pytest.mark.parametrize(
    ("extra", "taken"),
    [
        ('"par":4.0', True),
        ('"par":1e2', True),
        ('"x":NaN', False),
        ('"x":-Infinity', False),
        ('"x":"NaN"', True),
        (r'"x":"\ud800"', False),
        ('"par":1e999', False),
        ('"x":' + "[" * 199 + "]" * 199, True),
        ('"x":' + "[" * 201 + "]" * 201, False),
        (f'"x":"{"y" * 65_000}"', True),
        (f'"x":"{"y" * 65_536}"', False),
    ],
    ids=itertools.count(),
)
def test_they_agree_at_the_edges_of_json(extra, taken):
    body = f"{json.dumps(SIX)[:-1]},{extra}}}".encode()
    assert consumer_takes(body) == (not VALIDATOR.check_body(body)) == taken
