import itertools
import json
from datetime import datetime
from decimal import Decimal

import pytest
from click.testing import CliRunner

from strata_events import Message
from strata_events.cli import main
from strata_events.lines import write_line
from tests.support.messages import SIX, envelope

GOOD, BAD = json.dumps(SIX), json.dumps(SIX | {"stage": 0})


SESSION = "strata_events.contract:SessionCompleted"


def run(*arguments, status, stdin=None):
    done = CliRunner().invoke(main, ["validate", *arguments], stdin, catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done.output.splitlines()


@pytest.fixture
def validate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def validate(content, status, schema=None):
        (tmp_path / "e.json").write_bytes(content.encode() if isinstance(content, str) else content)
        (tmp_path / "s.json").write_text(json.dumps(schema), encoding="utf-8-sig")
        return run("--schema", SESSION if schema is None else "s.json", "e.json", status=status)

    return validate


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (json.dumps(json.loads(BAD), indent=2), 4),
        (json.dumps([SIX, json.loads(BAD)], indent=2), 13),
        (f"{GOOD}\n\n{BAD}\n", 3),
        ("\n".join(write_line(each) for each in (envelope(), envelope(stage=0))), 2),
    ],
    ids=["object", "array", "lines", "envelopes"],
)
def test_a_fault_is_named_by_file_line_and_field(validate, text, line):
    [said, _] = validate(text, status=1)
    assert (said.startswith(f"e.json:{line}: stage: 0 "), "minimum" in said) == (True, True)


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")]
)
def test_files_are_read_as_editors_save_them(validate, encoding, newline):
    text = f"{json.dumps(SIX | {'playerName': 'é'}, ensure_ascii=False)}  {newline}{newline}{BAD}{newline}"
    assert validate(text.encode(encoding), status=1)[0].startswith("e.json:3: stage")


def test_a_broken_line_is_unreadable_and_the_others_are_still_checked(validate):
    said = validate(f"{GOOD}\n{GOOD[:-1]}\n{BAD}\n", status=2)
    assert [line.split(": ")[:2] for line in said[:2]] == [["e.json:2", "not JSON"], ["e.json:3", "stage"]]
    assert ("1 valid" in said[2], "2 not valid" in said[2]) == (True, True)


@pytest.mark.parametrize(
    "content", ["", " \n", "[]", "[" * 100_000, b"\x89PNG\r\n\x1a\n", b"\xff\xfe{"], ids=itertools.count()
)
def test_what_is_not_json_is_unreadable(validate, content):
    assert validate(content, status=2)[0].startswith("e.json")


def test_standard_input_and_missing_files():
    [said] = run("--schema", SESSION, "-", stdin=f"[{GOOD},{GOOD}]", status=0)
    assert said.startswith("<stdin>: 2 valid")
    assert run("--schema", SESSION, "-", "missing", stdin=GOOD, status=2)[-1].startswith("missing: ")


def test_another_schema_is_used_with_its_own_formats_and_patterns(validate):
    properties = {
        "at": {"format": "date-time"},
        "code": {"pattern": "^[A-Z]+$"},
        "to": {"required": ["city"]},
    }
    schema = {"$schema": "http://json-schema.org/draft-07/schema#", "properties": properties}
    assert "1 valid" in validate('{"at": "1815-12-10T00:00:00Z"}', 0, schema)[0]
    said = validate('{"at": "2027-02-30T00:00:00Z", "code": "a", "to": {}}', 1, schema)[:-1]
    expected = {"at": "date-time", "code": "^[A-Z]+$", "to.city": "missing"}
    for line, (field, rule) in zip(said, expected.items(), strict=True):
        assert (line.startswith(f"e.json:1: {field}: "), rule in line) == (True, True), line


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        ({"type": "thing"}, "not a valid JSON Schema"),
        (7, "not a valid JSON Schema"),
        ({"$ref": "other.json"}, "not inside it"),
        ({"$ref": "#"}, "without end"),
    ],
    ids=itertools.count(),
)
def test_a_schema_that_cannot_be_used_is_explained(validate, schema, cause):
    [said] = validate(GOOD, 2, schema)
    assert cause in said


class Booking(Message, type="booking.made.v1"):
    at: datetime | None = None
    price: Decimal = Decimal(0)
    nights: int = 1


@pytest.mark.parametrize(
    ("body", "fault"),
    [
        ('{"at": "2027-01-01 10:00:00+0100"}', None),
        ('{"nights": 2.0}', None),
        ('{"nights": 2.5}', "nights: 2.5"),
        ('{"nights": 1e30}', "nights is 1e+30"),
        ('{"price": "free"}', "price"),
    ],
    ids=itertools.count(),
)
def test_a_class_takes_exactly_what_its_worker_takes(body, fault):
    said = run("--schema", f"{__name__}:Booking", "-", stdin=body, status=1 if fault else 0)
    assert (fault or "1 valid") in said[0]


def test_it_says_so_when_it_gives_up(validate):
    said = validate("{oops\n" * 150, status=2)[-2]
    assert (said.startswith("e.json:101: "), "not checked" in said) == (True, True)
