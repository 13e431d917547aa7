"""Checks files of events against the published JSON Schema, and says where each fault is."""

import json
import re
import reprlib
from collections.abc import Callable, Iterator
from functools import partial
from importlib.resources import files
from typing import NamedTuple

from jsonschema import Draft202012Validator, FormatChecker, ValidationError

from strata_events.contract import read_day, read_instant
from strata_events.envelope import EVENT_TYPE
from strata_events.errors import DecodingError
from strata_events.lines import is_envelope, read_envelope
from strata_events.serializer import read_json

_MOST_SYNTAX_FAULTS = 100


class Fault(NamedTuple):
    line: int
    field: str | None
    problem: str
    unreadable: bool = False
    """The text is not JSON, so nothing can be said about the event."""


class Validator:
    def __init__(self) -> None:
        schema = json.loads(files("strata_schemas").joinpath(f"{EVENT_TYPE}.json").read_bytes())
        # Left to itself, jsonschema takes any text as a date.
        formats = FormatChecker(())
        for name, read in {"date-time": read_instant, "date": read_day}.items():
            formats.checks(name, ValueError)(partial(_reads_as, read))
        self._validator = Draft202012Validator(schema, format_checker=formats)

    def check_body(self, body: bytes) -> dict[str | None, str]:
        """The first problem of each faulty field."""
        try:
            errors = list(self._validator.iter_errors(read_json(body)))
        except DecodingError as error:
            return {None: str(error)}
        problems: dict[str | None, str] = {}
        for fault in errors:
            for field, problem in _explain(fault):
                problems.setdefault(field, problem)
        return problems

    def check_text(self, text: str) -> Iterator[list[Fault]]:
        """The faults of each event in one object, an array, or JSON Lines of bodies or envelopes."""
        line, counted = 1, 0
        for item in _values(text):
            if isinstance(item, Fault):
                yield [item]
                continue
            value, start, end = item
            line, counted = line + text.count("\n", counted, start), start
            source = text[start:end]
            yield [
                Fault(line + _lines_before(field, source), field, problem)
                for field, problem in self._check_value(value, source).items()
            ]

    def _check_value(self, value: object, source: str) -> dict[str | None, str]:
        try:
            body = (
                read_envelope(value).body if is_envelope(value) else source.encode(errors="surrogateescape")
            )
        except DecodingError as error:
            return {None: str(error)}
        return self.check_body(body)


def _reads_as(read: Callable[[object], object], value: object) -> bool:
    return not isinstance(value, str) or bool(read(value))


def _values(text: str) -> Iterator[tuple[object, int, int] | Fault]:
    """Each top-level value, or each item of a top-level array, with its start and end."""
    decoder = json.JSONDecoder()
    between_values, between_items = re.compile(r"\s*"), re.compile(r"[\s,]*")
    next_line = re.compile(r"\n[ \t]?(?=\{)")
    position = faults = 0
    while (position := _skip(between_values, text, position)) < len(text):
        try:
            value, end = decoder.raw_decode(text, position)
        except (ValueError, RecursionError) as error:
            yield _syntax_fault(error, text, position)
            faults += 1
            onward = next_line.search(text, position)
            if onward is None or text[position] == "[":
                return
            if faults == _MOST_SYNTAX_FAULTS:
                line = text.count("\n", 0, onward.end()) + 1
                yield Fault(line, None, "too much is not JSON, so the rest was not checked", unreadable=True)
                return
            position = onward.end()
            continue
        if isinstance(value, list):
            position += 1
            for item in value:
                start = _skip(between_items, text, position)
                position = decoder.raw_decode(text, start)[1]
                yield item, start, position
        else:
            yield value, position, end
        position = end


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position


def _syntax_fault(error: Exception, text: str, start: int) -> Fault:
    if isinstance(error, json.JSONDecodeError):
        # A line that stops short is only noticed where the next one begins.
        noticed = start + len(text[start : error.pos].rstrip()) if error.colno == 1 else error.pos
        return Fault(text.count("\n", 0, noticed) + 1, None, f"not JSON: {error.msg}", unreadable=True)
    problem = "not readable: nested too deeply, or a number with thousands of digits"
    return Fault(text.count("\n", 0, start) + 1, None, problem, unreadable=True)


def _explain(error: ValidationError) -> Iterator[tuple[str | None, str]]:
    if error.validator == "required" and isinstance(error.instance, dict):
        required = error.validator_value if isinstance(error.validator_value, list) else []
        yield from ((field, "is missing") for field in required if field not in error.instance)
        return
    shown = reprlib.repr(error.instance)
    problem = error.message.replace(repr(error.instance), shown)
    if error.validator == "pattern":
        kind = error.schema.get("format") if isinstance(error.schema, dict) else None
        problem = f"{shown} is not an RFC 3339 {kind}" if kind else f"{shown} holds a NUL character"
    yield ".".join(map(str, error.absolute_path)) or None, problem


def _lines_before(field: str | None, source: str) -> int:
    key = source.find(f'"{field.partition(".")[0]}"') if field else -1
    return source.count("\n", 0, max(key, 0))
