import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from strata_events import json_values

SCALARS = st.none() | st.booleans() | st.integers() | st.text(max_size=5)
OBJECTS = st.dictionaries(st.text(max_size=3), SCALARS | st.lists(SCALARS, max_size=2), max_size=3)


def read(text, chunk=3):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_values, "_CHUNK", chunk)
        return list(json_values.read_values(io.StringIO(text)))


@given(
    st.lists(OBJECTS | SCALARS, max_size=5), st.sampled_from([None, 0, 2]), st.booleans(), st.integers(1, 9)
)
def test_the_values_are_the_same_wherever_a_read_ends(values, indent, is_array, chunk):
    text = "\n".join(json.dumps(each, indent=indent) for each in ([values] if is_array else values))
    found = read(text, chunk)
    assert [(each.parsed, json.loads(each.text)) for each in found] == [(each, each) for each in values]
    assert all(each.text.split("\n")[0] in text.split("\n")[each.line - 1] for each in found)


@given(st.text('[]{},:"\n 1a', max_size=20), st.integers(1, 9))
def test_no_text_that_is_not_json_passes_for_it(inside, chunk):
    text = f"[{inside}]"
    found = read(text, chunk)
    assert found == read(text, 1000)
    if not any(each.problem for each in found):
        decoder, rest = json.JSONDecoder(), text
        while rest := rest.strip():
            rest = rest[decoder.raw_decode(rest)[1] :]


def test_a_fault_spoils_nothing_on_later_lines():
    found = read('[INFO] starting\n{"a": 1}\n{"b":\n{"c": 3}\n\ufeff{"d": 4}\nx,y\n1,2\n{"e": 5}')
    assert [each.parsed for each in found if not each.problem] == [{"a": 1}, {"c": 3}, {"d": 4}, {"e": 5}]
    assert [each.text for each in found if each.problem] == ["INFO] starting", '{"b":', "x,y\n1,2"]


def test_a_value_past_the_limit_is_not_held_whole(monkeypatch):
    monkeypatch.setattr(json_values, "LONGEST_VALUE", 100)
    found = read(json.dumps({"a": "x" * 1000}) + '\n{"b": 2}')
    assert ("longer than" in found[0].problem, found[-1].parsed) == (True, {"b": 2})
    assert max(len(each.text) for each in found) <= 200
