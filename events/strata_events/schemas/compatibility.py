"""Whether programs that use the old version of a message can work with those that use the new one.

A rule that is not understood here counts as breaking if it changes at all.
"""

import json
import math
from collections.abc import Iterator
from copy import copy
from itertools import chain
from typing import Any, NamedTuple

from strata_events.errors import SchemaError
from strata_events.schemas.choices import Schema, choices, values_of
from strata_events.schemas.json_schema import type_name_in
from strata_events.schemas.limits import listed_values, satisfies
from strata_events.schemas.validation import Validator

_RULES = {
    "string": ("minLength", "maxLength", "pattern", "format"),
    "number": ("minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "multipleOf"),
    "array": (
        "minItems",
        "maxItems",
        "uniqueItems",
        "contains",
        "minContains",
        "maxContains",
        "unevaluatedItems",
    ),
    "object": (
        *("minProperties", "maxProperties", "propertyNames", "patternProperties", "unevaluatedProperties"),
        *("dependentRequired", "dependentSchemas", "dependencies"),
    ),
}
_RULES_OF_ANY_TYPE = "allOf", "not", "if", "then", "else", "$dynamicRef"

_MOST_SHOWN = 5

_WIDER: dict[str | None, str] = {"integer": "number"}
_KINDS: dict[str | None, str] = {
    "null": "null",
    "boolean": "a boolean",
    "integer": "an integer",
    "number": "a fraction",
    "string": "a string",
    "array": "a list",
    "object": "an object",
}


class Change(NamedTuple):
    field: str
    problem: str


class Report(NamedTuple):
    old_senders: list[Change]
    """What goes wrong when an old sender writes to a new receiver."""
    old_receivers: list[Change]
    """What goes wrong when a new sender writes to an old receiver."""
    added: list[str]
    """The new optional fields, which old receivers ignore."""
    types_differ: bool
    """Whether each version may be sent under a type that the other does not take."""

    @property
    def is_compatible(self) -> bool:
        return not (self.old_senders or self.old_receivers)

    @property
    def advice(self) -> str:
        if self.types_differ:
            return "The types differ. Release receivers that take both types first, and then the senders."
        if self.old_senders and self.old_receivers:
            return (
                "No order of release is safe. Give the new message a new type, and let receivers take both."
            )
        if self.old_senders:
            return "Release the senders first, and the receivers once no old message is waiting."
        if self.old_receivers:
            return "Release the receivers first, and then the senders."
        if self.added:
            return f"Compatible. Release the receivers first, since old ones ignore {', '.join(self.added)}."
        return "Compatible. Release either side first."


def compare(old: Schema, new: Schema) -> Report:
    """Find what would break between programs that use two versions of a message's JSON Schema.

    Raises `SchemaError` if a schema is not a valid one, or refers to something that it does not hold.
    """
    for schema in (old, new):
        if not isinstance(schema, dict):
            raise SchemaError("The schema is not a JSON object.")
        Validator(schema)
    # Python sends under the PHP class, and Symfony under the `type` if that is its serializedTypeName. A
    # `type` that has only just been added to a PHP class is taken to be unused so far.
    new_names = _names(new) if type_name_in(old) else _names(new)[:1]
    upward, downward = _Direction(old, new, _names(old)), _Direction(new, old, new_names)
    old_senders, old_receivers = upward.problems(), downward.problems()
    for field in upward.ignored:
        # A field that disappears while another appears in the same object has probably been renamed.
        parent = field.rpartition(".")[0]
        if others := [each for each in downward.ignored if each.rpartition(".")[0] == parent]:
            old_senders.append(Change(field, f"is lost, if it was renamed to {' or '.join(others)}"))
        if all(change.field != field for change in old_receivers):
            old_receivers.append(Change(field, "is no longer sent, so its default silently takes its place"))
    types_differ = bool(upward.unknown_type() and downward.unknown_type())
    return Report(old_senders, old_receivers, downward.ignored, types_differ)


class _Direction:
    """Finds the problems of messages that are written to one schema and read by another."""

    def __init__(self, sender: Schema, receiver: Schema, types_sent: list[str]) -> None:
        self._sender, self._receiver, self._types_sent = sender, receiver, types_sent
        self._seen: set[tuple[int, int]] = set()
        self.ignored: list[str] = []
        """The fields that are sent but not read."""

    def unknown_type(self) -> str | None:
        """A type that is sent, and that the receiver does not take."""
        taken = _names(self._receiver)
        return next((name for name in self._types_sent if taken and name not in taken), None)

    def problems(self) -> list[Change]:
        found = list(self._of_field(self._sender, self._receiver, ""))
        if name := self.unknown_type():
            found.insert(0, Change("the type", f"is {name}, which the receiver does not know"))
        return [Change(field or "the body", problem) for field, problem in dict.fromkeys(found)]

    def _of_field(self, sent: Schema | bool, taken: Schema | bool, path: str) -> Iterator[Change]:
        # Skipping a pair that was seen ends a recursive schema, and reports a shared class only once.
        if isinstance(sent, dict) and isinstance(taken, dict):
            if (id(sent), id(taken)) in self._seen:
                return
            self._seen.add((id(sent), id(taken)))
        options = choices(taken, self._receiver)
        for choice in choices(sent, self._sender):
            kind = choice.get("type")
            alike = [each for each in options if each.get("type") in (kind, None, _WIDER.get(kind))]
            if not alike:
                yield Change(path, f"may be {_KINDS.get(kind, 'anything')}, which the receiver refuses")
            elif (values := listed_values(choice)) is not None:
                if refused := _refused(values, choice, alike):
                    shown = " or ".join(refused[:_MOST_SHOWN]) + " or more" * (len(refused) > _MOST_SHOWN)
                    yield Change(path, f"may be {shown}, which the receiver refuses")
            else:
                yield from self._of_choice(choice, self._nearest(choice, alike, path), path)

    def _nearest(self, choice: Schema, options: list[Schema], path: str) -> Schema:
        """The member of the receiver's union that would read one of the sender's with the fewest problems."""

        def harm(option: Schema) -> tuple[int, int]:
            trial = copy(self)
            trial._seen, trial.ignored = set(self._seen), []
            return len(list(trial._of_choice(choice, option, path))), len(trial.ignored)

        return min(options, key=harm) if len(options) > 1 else options[0]

    def _of_choice(self, sent: Schema, taken: Schema, path: str) -> Iterator[Change]:
        kind = sent.get("type")
        if "enum" in taken and kind != "null":
            yield Change(path, f"must be {' or '.join(map(json.dumps, taken['enum']))} for the receiver")
        rules = _RULES.get(_WIDER.get(kind) or kind, ()) if kind else [*chain(*_RULES.values())]
        for rule in (*rules, *_RULES_OF_ANY_TYPE):
            if rule in taken and not satisfies(sent, rule, taken[rule]):
                yield Change(path, f"may break the receiver's {rule} of {json.dumps(taken[rule])}")
        for rule, wanted in taken.get("x-limits", {}).items() if kind != "null" else ():
            if not satisfies(sent.get("x-limits", {}), rule, wanted):
                yield Change(path, f"may break the receiver's {rule} of {json.dumps(wanted)}")
        if kind == "array":
            ours, theirs = sent.get("prefixItems", []), taken.get("prefixItems", [])
            for index in range(min(max(len(ours), len(theirs)), sent.get("maxItems", math.inf))):
                item = ours[index] if index < len(ours) else values_of(sent)
                wanted = theirs[index] if index < len(theirs) else values_of(taken)
                yield from self._of_field(item, wanted, f"{path}[{index}]")
            if "type" in taken and sent.get("maxItems", math.inf) > max(len(ours), len(theirs)):
                yield from self._of_field(values_of(sent), values_of(taken), f"{path}[]")
        elif kind == "object" and "type" in taken:
            yield from self._of_object(sent, taken, path)

    def _of_object(self, sent: Schema, taken: Schema, path: str) -> Iterator[Change]:
        ours, theirs = sent.get("properties", {}), taken.get("properties", {})
        is_map = "properties" not in sent
        for key in dict.fromkeys([*ours, *theirs, *taken.get("required", ())]):
            field = f"{path}.{key}".removeprefix(".")
            may_be_absent = key not in sent.get("required", ())
            if may_be_absent and key in taken.get("required", ()):
                yield Change(field, "may be missing, and the receiver requires it")
            elif (
                may_be_absent
                and key in ours
                and key in theirs
                and _default(ours[key]) != _default(theirs[key])
            ):
                meant, read = json.dumps(_default(ours[key])), json.dumps(_default(theirs[key]))
                yield Change(field, f"is meant as {meant} when it is left out, but is read as {read}")
            if key in theirs and (key in ours or is_map):
                yield from self._of_field(ours.get(key, values_of(sent)), theirs[key], field)
            elif key in ours and values_of(taken) is False:
                yield Change(field, "is sent, and the receiver refuses fields that it does not know")
            elif key in ours and "properties" in taken:
                self.ignored.append(field)
            elif key in ours:
                yield from self._of_field(ours[key], values_of(taken), field)
        if is_map:
            yield from self._of_field(values_of(sent), values_of(taken), f"{path}[]")


def _refused(values: list[Any], sent: Schema, options: list[Schema]) -> list[str]:
    """The JSON of each value that none of the receiver's options accepts."""
    # Not every format can be checked, so a value is not trusted to have one.
    validators = [Validator(each) for each in options if each.get("format") in (None, sent.get("format"))]
    bodies = map(json.dumps, values)
    return [body for body in bodies if all(each.check_body(body.encode()) for each in validators)]


def _default(field: Schema | bool) -> object:
    return field.get("default") if isinstance(field, dict) else None


def _names(root: Schema) -> list[str]:
    """The `type` headers under which a schema's message is received. Python sends it under the first."""
    parts = choices(root, root)
    names = [*(each.get("x-php-class") for each in parts), *map(type_name_in, [root, *parts])]
    return [name for name in names if name]
