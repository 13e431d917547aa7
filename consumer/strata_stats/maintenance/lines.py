"""Writing a line of an export, and reading whatever a value in an imported file holds.

A line is an envelope, as in `strata-relay events --json`. A session has its time of arrival beside it, and a
dead letter its reason too. Sessions and `records` are signed if there is a signing secret.
"""

import hashlib
import json
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated, Any, TypeAlias
from uuid import UUID

from pydantic import Field, ValidationError

from strata_events import DecodingError, Envelope, Received, Signer
from strata_events.contract import SessionCompleted, read_instant, read_stored
from strata_events.json_values import JsonValue
from strata_events.lines import is_envelope, read_envelope, write_line
from strata_events.serializer.body import read_json
from strata_stats import times
from strata_stats.ingest.examine import Accepted, Arrival, examine
from strata_stats.ingest.verify import verify
from strata_stats.maintenance.records import (
    ERASURE_IN_EVERY_GAME,
    KINDS,
    Body,
    Erasure,
    ImportId,
    Pruned,
    Record,
    Sha256,
    Word,
)
from strata_stats.store.dead_letters import DeadLetter, Original, Source
from strata_stats.store.rows import Session

Content: TypeAlias = Arrival | Record | Pruned

_MODELS: dict[str, type[Record | Pruned]] = {
    **{kind.type_name: kind for kind in KINDS},
    Pruned.type_name: Pruned,
    ERASURE_IN_EVERY_GAME: Erasure,
}


class _Notes(Body):
    """What a line of an export says of its session or dead letter, beside the envelope."""

    import_id: ImportId | None = None


class _LetterNotes(_Notes):
    kind: Word | None = None
    source: Source | None = None
    whole_length: Annotated[int, Field(ge=0, le=2**62)] | None = None
    whole_sha256: Sha256 | None = None
    player_hash: Sha256 | None = None


def session_line(session: Session, signer: Signer | None) -> str:
    details = session.details
    ids = {
        "message_id": details.message_id,
        "correlation_id": details.correlation_id,
        "causation_id": details.causation_id,
    }
    headers = {"type": SessionCompleted.type_name} | {name: value for name, value in ids.items() if value}
    received_at = times.from_ms(session.facts.received_ms).isoformat()
    notes: dict[str, Any] = {"undated": session.facts.is_undated, "importId": session.facts.import_id}
    notes = {name: value for name, value in notes.items() if value}
    return write_line(_signed(Envelope(details.body, headers), signer), receivedAt=received_at, **notes)


def letter_line(letter: DeadLetter) -> str:
    """A dead letter's line is never signed, because the letter may be dead for want of a signature."""
    length, sha256, player_hash = letter.original or (None, None, None)
    notes = _LetterNotes(
        kind=letter.kind,
        source=letter.source,
        whole_length=length,
        whole_sha256=sha256,
        player_hash=player_hash,
        import_id=letter.import_id,
    )
    extras = notes.model_dump(by_alias=True, exclude_none=True)
    return write_line(
        letter.envelope, receivedAt=letter.received_at.isoformat(), deadLetter=letter.reason, **extras
    )


def record_line(record: Record | Pruned, signer: Signer | None) -> str:
    return write_line(_signed(record.envelope(), signer), with_body=isinstance(record, Record))


def envelope_fields(value: JsonValue) -> dict[str, Any]:
    """The fields of an envelope's line. A plain body gives none, whatever its own fields are called."""
    return value.parsed if is_envelope(value.parsed) else {}


def envelope_in(value: JsonValue, line: dict[str, Any]) -> Envelope:
    """`line` holds the value's `envelope_fields`. Raises `DecodingError` if the value is no message."""
    if value.problem:
        raise DecodingError("not-json", f"Not JSON ({value.problem})")
    if not isinstance(value.parsed, dict):
        raise DecodingError("not-envelope", "This is not an event, which is a JSON object")
    return read_envelope(line) if line else Envelope(value.text.encode(errors="surrogateescape"), {})


def type_of(line: dict[str, Any]) -> object:
    """The type in a line's headers. A dead letter has none, whatever its sender claimed."""
    headers = line.get("headers")
    return headers.get("type") if isinstance(headers, dict) and "deadLetter" not in line else None


def is_exported(line: dict[str, Any]) -> bool:
    """Whether the line is an exported session or dead letter. One that is mended by hand has a `reason`."""
    return "receivedAt" in line and "reason" not in line


def is_record(line: dict[str, Any]) -> bool:
    """Whether the line holds something that only an export has, such as an erasure or a pruned session."""
    return str(type_of(line)) in _MODELS


class LineReader:
    """Reads a file's lines in order, because an event's derived id depends on the equal ones before it."""

    def __init__(self, signer: Signer | None, import_id: str | None = None) -> None:
        """Events are marked with `import_id`, but those of an export keep whatever mark they had."""
        self._signer, self._import_id = signer, import_id
        self._copies = Counter[bytes]()

    def read(self, value: JsonValue, line: dict[str, Any], now: datetime) -> Content:
        """`line` holds the value's `envelope_fields`. Raises `DecodingError` if it is no message."""
        envelope = envelope_in(value, line)
        received_at = _received_at(line, now) if "receivedAt" in line else now
        try:
            import_id = _Notes.model_validate(line).import_id if is_exported(line) else self._import_id
            if "deadLetter" in line:  # It stays dead until someone retries it.
                return _read_letter(line, envelope, received_at)
            if model := _MODELS.get(kind := str(envelope.headers.get("type"))):
                body = (self._signer.verify(envelope) if self._signer else envelope).body
                is_bare_hash = kind == ERASURE_IN_EVERY_GAME
                return model.model_validate_json(b'{"playerHash":%b}' % body if is_bare_hash else body)
        except ValidationError as error:
            field = ".".join(map(str, error.errors()[0]["loc"])) or "The body"
            raise DecodingError("not-envelope", f"{field} is not as `export` wrote it") from None
        arrival = examine(self.with_missing_headers(envelope), received_at, self._signer, "file", import_id)
        if "receivedAt" in line and isinstance(arrival := _as_once_accepted(arrival), Accepted):
            return arrival._replace(is_live=not line.get("undated"))
        return arrival

    def with_missing_headers(self, envelope: Envelope) -> Envelope:
        """Give an event the type and the message id that its line leaves out."""
        if "type" in envelope.headers and envelope.message_id:
            return envelope
        headers = dict(envelope.headers)
        if envelope.body.lstrip().startswith(b"{"):  # Any other body is better explained with no type.
            headers.setdefault("type", SessionCompleted.type_name)
        headers["message_id"] = envelope.message_id or self._id_for(envelope.body)
        return envelope._replace(headers=headers)

    def _id_for(self, body: bytes) -> str:
        """An id derived from the fields, so that importing an event again, however laid out, is a repeat."""
        fields = None
        with suppress(DecodingError):
            if isinstance(fields := read_json(body), dict):
                plain = {name: _plain(value) for name, value in fields.items() if value is not None}
                body = json.dumps(plain, sort_keys=True).encode()
        digest = hashlib.sha256(body).digest()
        # Two games can be alike in every field, so equal events with no sessionId are numbered and all kept.
        if isinstance(fields, dict) and not fields.get("sessionId"):
            self._copies[digest] += 1
            digest = hashlib.sha256(b"%b %d" % (digest, self._copies[digest])).digest()
        return str(UUID(bytes=digest[:16]))


def _plain(value: object) -> object:
    """Normalise a value, so that equal whole numbers and equal times are written alike."""
    if isinstance(value, float) and value.is_integer():
        return int(value)
    with suppress(ValueError):
        if isinstance(moment := read_instant(value), datetime):
            return moment.astimezone(UTC).isoformat()
    return value


def _as_once_accepted(arrival: Arrival) -> Arrival:
    """Accept an exported session that an earlier release stored, although the queue would now refuse it."""
    if isinstance(arrival, DeadLetter) and arrival.kind == "schema":
        envelope, received_at = arrival.envelope, arrival.received_at
        with suppress(DecodingError):
            event = read_stored(envelope.body)
            flow = envelope.id_in("correlation_id"), envelope.id_in("causation_id")
            received = Received(event, envelope.body, envelope.message_id or "", *flow)
            finding = verify(event, received_at.date())
            return Accepted(envelope, received_at, "file", received, finding, import_id=arrival.import_id)
    return arrival


def _read_letter(line: dict[str, Any], envelope: Envelope, received_at: datetime) -> DeadLetter:
    notes = _LetterNotes.model_validate(line)
    original = (
        Original(notes.whole_length or 0, notes.whole_sha256, notes.player_hash)
        if notes.whole_sha256
        else None
    )
    reason = str(line["deadLetter"])
    return DeadLetter(envelope, received_at, reason, notes.kind, notes.source, original, notes.import_id)


def _received_at(line: dict[str, Any], now: datetime) -> datetime:
    try:
        claimed = read_instant(line["receivedAt"])
    except ValueError as error:
        raise DecodingError("not-envelope", f"receivedAt {error}") from None
    return min(now, claimed.astimezone(UTC)) if isinstance(claimed, datetime) else now


def _signed(envelope: Envelope, signer: Signer | None) -> Envelope:
    return signer.sign(envelope) if signer else envelope
