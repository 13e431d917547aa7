"""Integers, durations and maps, where PHP's types end sooner than Python's."""

import itertools
import json
from collections import Counter, OrderedDict
from datetime import timedelta

import pytest
from pydantic import create_model

from strata_events import DecodingError, EncodingError, Message, encode
from strata_events.serializer.body import decode_body


def holding(annotation, **keywords):
    keywords = keywords or {"type": "h.v1"}
    return create_model("Holder", __base__=Message, __cls_kwargs__=keywords, value=(annotation, ...))


def written(annotation, value, **keywords):
    return json.loads(encode(holding(annotation, **keywords)(value=value)).body)["value"]


def read(annotation, value):
    return decode_body(json.dumps({"value": value}).encode(), holding(annotation)).value


@pytest.mark.parametrize("value", [2**63 - 1, -(2**63), "9" * 30, ["9" * 30, 1e30]], ids=itertools.count())
def test_any_integer_of_64_bits_is_sent_and_so_are_longer_digits_that_are_no_integer(value):
    assert written(int | str | list, value) == value


@pytest.mark.parametrize("number", [2**63, -(2**63) - 1, 12345678901234567890])
def test_a_larger_integer_is_refused_by_its_path(number):
    with pytest.raises(EncodingError, match=r"sent\. value\.totals\.1 is too large"):
        written(dict[str, list[int]], {"totals": [1, number]})


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (timedelta(0), "PT0S"),
        (timedelta(hours=1), "PT1H"),
        (timedelta(-400), "-P400D"),
        (timedelta(1, 0.5), "P1DT0.5S"),
    ],
    ids=itertools.count(),
)
def test_a_duration_has_only_the_parts_that_it_needs(value, text):
    assert written(timedelta, value) == text


def test_a_duration_is_written_alike_as_a_key():
    assert written(dict[timedelta, int], {timedelta(400): 1}) == {"P400D": 1}


def test_an_integer_beside_a_duration_stays_an_integer():
    assert written(timedelta | int, 5) == 5


def test_a_php_class_takes_a_duration_only_in_whole_seconds():
    assert written(timedelta, timedelta(400, 1), php_class=r"App\Holder") == "P400DT1S"
    with pytest.raises(EncodingError, match="whole seconds"):
        written(timedelta, timedelta(seconds=1.5), php_class=r"App\Holder")


@pytest.mark.parametrize(
    ("text", "value"),
    [("P0Y0M3DT0H5M0S", timedelta(3, 300)), ("-P0Y0M1DT0H0M0S", timedelta(-1)), ("PT5M", timedelta(0, 300))],
)
def test_a_duration_with_no_months_is_read_as_php_writes_it(text, value):
    assert read(timedelta, text) == value


@pytest.mark.parametrize(
    ("value", "cause"), [("+P0Y01M0D", "calendar"), ("P0Y10M", "calendar"), (60, "string"), (1.5, "string")]
)
def test_a_duration_whose_unit_is_uncertain_is_refused(value, cause):
    with pytest.raises(DecodingError, match=cause):
        read(timedelta, value)


@pytest.mark.parametrize(
    "annotation", [dict[int, int], OrderedDict[int, int], Counter[int]], ids=itertools.count()
)
def test_any_kind_of_map_is_read_from_the_list_that_php_makes_of_it(annotation):
    assert read(annotation, [5, 6]) == {0: 5, 1: 6}


class Options(Message):
    is_gift: bool = False


def test_only_an_empty_list_stands_for_an_object():
    assert read(Options, []) == Options()
    with pytest.raises(DecodingError, match="one JSON object"):
        read(Options, [True])


def test_an_empty_list_for_a_number_is_quoted_as_it_came():
    with pytest.raises(DecodingError, match=r"value is \[\]"):
        read(int, [])
