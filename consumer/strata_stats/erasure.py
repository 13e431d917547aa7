"""Recognising an erased player from the hash that is all we keep of them."""

import base64
import hashlib
import re
from contextlib import suppress

from strata_events.errors import DecodingError
from strata_events.serializer import MAX_BODY_BYTES, read_json

ERASURE_TYPE = "strata.player.erased.v1"
"""An export's line for an erased player. Its body is the hash, as a JSON string. No queue takes it."""

# A shorter word, such as "1" or "won", would match other people's messages.
_LONG_WORD = re.compile(r"[0-9A-Za-z-]{8,128}")
_LONG_QUOTATION = re.compile(r'(?<=")[^"\\]{8,128}(?=\\?")')
_AFTER_ITS_KEY = re.compile(r'player_?id\\?"[:;]\s*(?:s:\d+:|i:)?\\?"?([^"\\,;}]{1,128})', re.IGNORECASE)


def hash_player(player_id: str) -> str:
    return hashlib.sha256(player_id.encode(errors="surrogatepass")).hexdigest()


def players_in(body: bytes) -> set[str]:
    """Whose a refused message may be: its `playerId` if it has one, or else whatever looks like an id."""
    if (declared := _declared_player(body)) is not None:
        return {declared}
    if body.startswith(b"Tzo"):  # PHP-serialized text that Symfony wrapped in base64.
        with suppress(ValueError):
            body = base64.b64decode(body)
    ends = body if len(body) <= 2 * MAX_BODY_BYTES else body[:MAX_BODY_BYTES] + b" " + body[-MAX_BODY_BYTES:]
    text = ends.decode(errors="replace").replace("\0", "")
    return {
        found for pattern in (_LONG_WORD, _LONG_QUOTATION, _AFTER_ITS_KEY) for found in pattern.findall(text)
    }


def belongs_to(body: bytes, player_id: str) -> bool:
    """With the id itself in hand, it can be looked for anywhere in the bytes."""
    appears = len(player_id) >= 8 and player_id.encode(errors="surrogatepass") in body
    return player_id in players_in(body) or (appears and _declared_player(body) is None)


def _declared_player(body: bytes) -> str | None:
    with suppress(DecodingError):
        parsed = read_json(body)
        if isinstance(parsed, dict) and isinstance(player := parsed.get("playerId"), str | int):
            return str(player)
    return None
