"""Envelopes as JSON Lines, for players with no broker and for moving a store."""

import io
import json
from typing import IO, Any

from strata_events.envelope import Envelope
from strata_events.errors import DecodingError


def as_text(file: IO[bytes]) -> io.TextIOWrapper:
    """The file in whichever encoding JSON allows, with any line ends. A stray byte spoils only its line."""
    buffered = io.BufferedReader(file)  # type: ignore[type-var]
    return io.TextIOWrapper(buffered, json.detect_encoding(buffered.peek(4)), errors="surrogateescape")


def write_line(envelope: Envelope, **extras: object) -> str:
    """`raw` stands beside `body` because a signature covers exact bytes. The line is ASCII."""
    raw = envelope.body.decode(errors="surrogateescape")
    return json.dumps({"headers": envelope.headers, "body": _parsed(raw), "raw": raw, **extras})


def is_envelope(record: object) -> bool:
    return isinstance(record, dict) and "headers" in record and ("raw" in record or "body" in record)


def read_envelope(record: Any) -> Envelope:
    """The envelope in a parsed line. Raises `DecodingError` if there is none."""
    if not is_envelope(record) or not isinstance(record["headers"], dict):
        raise DecodingError(
            "This is not an object with `headers` and `body`, as `strata-relay events --json` prints."
        )
    raw = record.get("raw")
    if not isinstance(raw, str):
        raw = json.dumps(record.get("body"), separators=(",", ":"))
    try:
        return Envelope(raw.encode(errors="surrogateescape"), record["headers"])
    except UnicodeEncodeError:
        raise DecodingError("`raw` holds half of a surrogate pair, so it is not text.") from None


def _parsed(raw: str) -> object:
    try:
        return json.loads(raw)
    except (ValueError, RecursionError):
        return None
