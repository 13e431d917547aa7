"""Symfony Messenger's `v2:` signatures, which cover the body and the headers that matter."""

import hmac
import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress

from strata_events.envelope import ID_HEADERS, TRANSIT_HEADERS, Envelope
from strata_events.errors import DecodingError

SECRET_VARIABLE = "STRATA_SIGNING_SECRET"

_MARKER = "v2:"
_ALWAYS_COVERED = ("type", "Sign-Trust", "Sign-Headers")
_NOT_OWN = (*ID_HEADERS, *_ALWAYS_COVERED, "Body-Sign", "Sign-Algo", "CC", "BCC")
_STAMP_PREFIX = "X-Message-Stamp-"


class Signer:
    """Signs with the first secret and verifies with any of them, so a secret can be changed with no gap."""

    def __init__(self, first: str, *older: str) -> None:
        if not all((first, *older)):
            raise ValueError("A signing secret cannot be empty, since anyone could sign with it.")
        self._keys = [_mac(os.fsencode(secret), _MARKER.encode()) for secret in (first, *older)]

    @classmethod
    def parse(cls, text: str | None) -> "Signer | None":
        """Read comma-separated secrets, newest first. Returns `None` if there are none."""
        secrets = [secret.strip() for secret in (text or "").split(",")]
        return cls(*filter(None, secrets)) if any(secrets) else None

    def sign(self, envelope: Envelope) -> Envelope:
        headers = dict(envelope.headers)
        ids = [name for name in ID_HEADERS if name in headers]
        own = [name for name, value in headers.items() if isinstance(value, str) and _is_senders_own(name)]
        if ids or own:
            headers["Sign-Headers"] = json.dumps(ids + own, separators=(",", ":"))
        signature = _mac(self._keys[0], _signed_bytes(envelope.body, _covered(headers)))
        headers |= {"Body-Sign": _MARKER + signature.decode(), "Sign-Algo": "sha256"}
        return envelope._replace(headers=headers)

    def verify(self, envelope: Envelope) -> Envelope:
        """Return the envelope with only the headers that its signature covers. Raises `DecodingError`."""
        claimed = envelope.headers.get("Body-Sign")
        if not isinstance(claimed, str):
            raise DecodingError(
                "signature",
                "The message is not signed, and this consumer has a signing secret",
                f"set `sign: true` on the Symfony transport, or give a Python sender the {SECRET_VARIABLE}",
            )
        if not claimed.startswith(_MARKER):
            raise DecodingError(
                "signature",
                "The signature covers only the body",
                "send with Symfony 8.2 and `sign: true` on the transport",
            )
        headers = _covered(envelope.headers)
        signed = _signed_bytes(envelope.body, headers)
        signature = _bytes(claimed.removeprefix(_MARKER))
        if not any(hmac.compare_digest(signature, _mac(key, signed)) for key in self._keys):
            raise DecodingError(
                "signature",
                "The signature does not match, so the message was altered or signed with another secret",
                f"the sender's `signing_secret` must be one of those in {SECRET_VARIABLE}",
            )
        if "Sign-Trust" in headers:
            raise DecodingError(
                "signature",
                "The message is signed as unverified, because Symfony passed it on from a transport that "
                "does not sign",
                "set `sign: true` on that transport too",
            )
        return Envelope(envelope.body, headers)


def check_signer(signer: Signer | None) -> Signer | None:
    if not isinstance(signer, Signer | None):
        raise TypeError("Wrap the secret in a signer, as in Signer(secret).")
    return signer


def _is_senders_own(name: str) -> bool:
    return name not in _NOT_OWN and not name.startswith((_STAMP_PREFIX, *TRANSIT_HEADERS))


def _covered(headers: Mapping[str, object]) -> dict[str, object]:
    listed: Iterable[object] = ()
    # A list that cannot be read covers nothing. The list is itself signed, so tampering shows.
    with suppress(ValueError, TypeError, RecursionError):
        listed = list(json.loads(str(headers.get("Sign-Headers", "[]"))))
    names = {*_ALWAYS_COVERED, *(name for name in listed if isinstance(name, str))}
    return {name: value for name, value in headers.items() if name in names or name.startswith(_STAMP_PREFIX)}


def _signed_bytes(body: bytes, headers: Mapping[str, object]) -> bytes:
    """What PHP's `serialize([$body, $headers])` gives, with the headers sorted by name."""
    pairs = sorted((_bytes(name), _bytes(value)) for name, value in headers.items())
    table = b"".join(_php_string(name) + _php_string(value) for name, value in pairs)
    return b"a:2:{i:0;%bi:1;a:%d:{%b}}" % (_php_string(body), len(pairs), table)


def _php_string(text: bytes) -> bytes:
    return b's:%d:"%b";' % (len(text), text)


def _bytes(value: object) -> bytes:
    return value if isinstance(value, bytes) else str(value).encode(errors="surrogatepass")


def _mac(key: bytes, message: bytes) -> bytes:
    return hmac.digest(key, message, "sha256").hex().encode()
