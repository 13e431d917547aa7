"""The lines of an export. Each is an envelope, as in `strata-relay events --json`, of one of six kinds.

A session has its time of arrival beside it, and a dead letter its reason too. An erasure, a pruned
session, a player's secret and a hidden nickname are envelopes of types that no queue takes. All but dead
letters are signed if there is a signing secret.
"""

import json
from datetime import UTC, datetime
from typing import Annotated, Any, NamedTuple, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel
from pydantic_core import from_json

from strata_events import DecodingError, Envelope, Signer, read_envelope, write_line
from strata_events.contract import SessionCompleted, read_instant
from strata_stats import times
from strata_stats.ingest.examine import Arrival, examine
from strata_stats.store.dead_letters import DeadLetter, Original, Source
from strata_stats.store.players.players import EVERY_GAME, Player
from strata_stats.store.rows import Facts, PrunedSession, Session, Verdict

UNREADABLE_LINE = "unreadable-line"
"""The kind of a dead letter whose body is a whole line of a file."""

_ERASURE = "strata.player.erased.v1"
_ERASURE_IN_ONE_GAME = "strata.player.erased.v2"
_PRUNED = "strata.session.pruned.v1"
_SECRET = "strata.player.secret.v1"
_HIDDEN_NAME = "strata.player.hidden.v1"

_Sha256 = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
_KeyHash = Annotated[str, Field(pattern="^[0-9A-Za-z+/]{20}$")]
_Word = Annotated[str, Field(pattern=r"^[^\x00]{1,64}$")]
_Ms = Annotated[int, Field(ge=-(10**12), le=10**14)]


class Pruned(NamedTuple):
    session: PrunedSession
    player: Player | None


class Secret(NamedTuple):
    secret_hash: str
    player: Player


class HiddenName(NamedTuple):
    player: Player


Record: TypeAlias = Arrival | Player | Pruned | Secret | HiddenName
"""What a line can hold. A player stands for their erasure."""


class _Body(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, defer_build=True)

    def as_bytes(self) -> bytes:
        return self.model_dump_json(by_alias=True, exclude_none=True).encode()


class _Erasure(_Body):
    player_hash: _Sha256
    game_id: _Word | None = None


class _HiddenName(_Body):
    player_hash: _Sha256
    game_id: _Word


class _Secret(_HiddenName):
    secret_hash: _Sha256


class _Pruned(_Body):
    """The event holds the fields that pruning keeps, which it checks as any event's are checked."""

    event: SessionCompleted
    verdict: Verdict
    played_ms: _Ms
    received_ms: _Ms
    started_ms: _Ms | None = None
    message_hash: _KeyHash
    session_hash: _KeyHash | None = None
    player_hash: _Sha256 | None = None


class _LetterNotes(_Body):
    kind: _Word | None = None
    source: Source | None = None
    whole_length: Annotated[int, Field(ge=0, le=2**62)] | None = None
    whole_sha256: _Sha256 | None = None
    player_hash: _Sha256 | None = None


_EVENT_FACTS = [name for name in Facts._fields if name in SessionCompleted.model_fields]


def session_line(session: Session, signer: Signer | None) -> str:
    details = session.details
    ids = {
        "message_id": details.message_id,
        "correlation_id": details.correlation_id,
        "causation_id": details.causation_id,
    }
    headers = {"type": SessionCompleted.type_name} | {name: value for name, value in ids.items() if value}
    received_at = times.from_ms(session.facts.received_ms).isoformat()
    return write_line(_signed(Envelope(details.body, headers), signer), receivedAt=received_at)


def letter_line(letter: DeadLetter) -> str:
    """It is never signed, because it may be dead for want of a signature."""
    length, sha256, player_hash = letter.original or (None, None, None)
    notes = _LetterNotes(
        kind=letter.kind,
        source=letter.source,
        whole_length=length,
        whole_sha256=sha256,
        player_hash=player_hash,
    )
    extras = notes.model_dump(by_alias=True, exclude_none=True)
    return write_line(
        letter.envelope, receivedAt=letter.received_at.isoformat(), deadLetter=letter.reason, **extras
    )


def erasure_line(player: Player, signer: Signer | None) -> str:
    if player.game_id == EVERY_GAME:
        envelope = Envelope(json.dumps(player.hash).encode(), {"type": _ERASURE})
    else:
        body = _Erasure(player_hash=player.hash, game_id=player.game_id)
        envelope = Envelope(body.as_bytes(), {"type": _ERASURE_IN_ONE_GAME})
    return write_line(_signed(envelope, signer))


def secret_line(secret: Secret, signer: Signer | None) -> str:
    secret_hash, (player_hash, game_id) = secret
    body = _Secret(player_hash=player_hash, game_id=game_id, secret_hash=secret_hash)
    return write_line(_signed(Envelope(body.as_bytes(), {"type": _SECRET}), signer))


def hidden_name_line(player: Player, signer: Signer | None) -> str:
    body = _HiddenName(player_hash=player.hash, game_id=player.game_id)
    return write_line(_signed(Envelope(body.as_bytes(), {"type": _HIDDEN_NAME}), signer))


def pruned_line(pruned: Pruned, signer: Signer | None) -> str:
    facts, message_hash, session_hash = pruned.session
    daily_date = None if facts.daily_day is None else times.from_day(facts.daily_day)
    body = _Pruned(
        event=SessionCompleted(
            **{name: getattr(facts, name) for name in _EVENT_FACTS}, daily_date=daily_date
        ),
        verdict=facts.verdict,
        played_ms=facts.played_ms,
        received_ms=facts.received_ms,
        started_ms=facts.started_ms,
        message_hash=message_hash,
        session_hash=session_hash,
        player_hash=pruned.player.hash if pruned.player else None,
    )
    return write_line(_signed(Envelope(body.as_bytes(), {"type": _PRUNED}), signer), with_body=False)


def parse_line(text: str) -> dict[str, Any]:
    """Raises `DecodingError` if it is not JSON. Any value but an object reads as an empty one."""
    text = text.lstrip("\N{BYTE ORDER MARK}")  # Files joined with `cat` have such marks inside.
    try:
        line = from_json(text, cache_strings="keys")
    except (ValueError, TypeError):
        # A body that is not UTF-8 is written with lone surrogates, which only the slower parser takes.
        try:
            line = json.loads(text)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "nested too deeply, or a number too long")
            raise DecodingError("not-json", f"Not JSON ({cause})", "each line must hold one event") from None
    return line if isinstance(line, dict) else {}


def read_record(line: Any, now: datetime, signer: Signer | None) -> Record:
    """From a parsed line. Raises `DecodingError` if it cannot be read."""
    envelope, received_at = read_envelope(line), _received_at(line, now)
    kind = envelope.headers.get("type")
    try:
        if "deadLetter" in line:  # It stays dead until someone retries it.
            return _read_letter(line, envelope, received_at)
        if kind in (_PRUNED, _SECRET, _HIDDEN_NAME, _ERASURE, _ERASURE_IN_ONE_GAME):
            return _read_our_own(kind, (signer.verify(envelope) if signer else envelope).body)
    except ValidationError as error:
        field = ".".join(map(str, error.errors()[0]["loc"])) or "The body"
        raise DecodingError("not-envelope", f"{field} is not as `export` wrote it") from None
    return examine(envelope, received_at, signer, "file")


def _read_our_own(kind: object, body: bytes) -> Record:
    if kind == _PRUNED:
        return _read_pruned(body)
    if kind == _SECRET:
        secret = _Secret.model_validate_json(body)
        return Secret(secret.secret_hash, Player(secret.player_hash, secret.game_id))
    if kind == _HIDDEN_NAME:
        hidden = _HiddenName.model_validate_json(body)
        return HiddenName(Player(hidden.player_hash, hidden.game_id))
    erasure = _Erasure.model_validate_json(b'{"playerHash":%b}' % body if kind == _ERASURE else body)
    return Player(erasure.player_hash, erasure.game_id or EVERY_GAME)


def _read_letter(line: dict[str, Any], envelope: Envelope, received_at: datetime) -> DeadLetter:
    notes = _LetterNotes.model_validate(line)
    original = (
        Original(notes.whole_length or 0, notes.whole_sha256, notes.player_hash)
        if notes.whole_sha256
        else None
    )
    return DeadLetter(envelope, received_at, str(line["deadLetter"]), notes.kind, notes.source, original)


def _read_pruned(text: bytes) -> Pruned:
    body = _Pruned.model_validate_json(text)
    facts = Facts(
        **{name: getattr(body.event, name) for name in _EVENT_FACTS},
        day=body.played_ms // times.MS_PER_DAY,
        played_ms=body.played_ms,
        received_ms=body.received_ms,
        started_ms=body.started_ms,
        verdict=body.verdict,
        player=None,
        daily_day=times.to_day(body.event.daily_date) if body.event.daily_date else None,
    )
    player = Player(body.player_hash, facts.game_id) if body.player_hash else None
    return Pruned(PrunedSession(facts, body.message_hash, body.session_hash), player)


def _received_at(line: dict[str, Any], now: datetime) -> datetime:
    try:
        claimed = read_instant(line.get("receivedAt"))
    except ValueError as error:
        raise DecodingError("not-envelope", f"receivedAt {error}") from None
    return min(now, claimed.astimezone(UTC)) if isinstance(claimed, datetime) else now


def _signed(envelope: Envelope, signer: Signer | None) -> Envelope:
    return signer.sign(envelope) if signer else envelope
