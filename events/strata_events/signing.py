"""Symfony Messenger's `v2:` signatures, which cover the body and the headers that matter."""

import hmac
import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress

from strata_events.envelope import ID_HEADERS, Envelope
from strata_events.errors import DecodingError

SECRET_VARIABLE = "STRATA_SIGNING_SECRET"

_MARKER = "v2:"
_ALWAYS_COVERED = ("type", "Sign-Trust", "Sign-Headers")
_STAMP_PREFIX = "X-Message-Stamp-"


class Signer:
    """The first secret signs and all of them verify, so a secret can be rotated with no gap."""

    def __init__(self, first: str, *older: str) -> None:
        self._keys = [_mac(os.fsencode(secret), _MARKER.encode()) for secret in (first, *older)]

    @classmethod
    def from_environment(cls) -> "Signer | None":
        """From the comma-separated secrets in `STRATA_SIGNING_SECRET`, if there are any."""
        secrets = [secret.strip() for secret in os.environ.get(SECRET_VARIABLE, "").split(",")]
        return cls(*filter(None, secrets)) if any(secrets) else None

    def sign(self, envelope: Envelope) -> Envelope:
        headers = dict(envelope.headers)
        if ids := [name for name in ID_HEADERS if name in headers]:
            headers["Sign-Headers"] = json.dumps(ids, separators=(",", ":"))
        signature = _mac(self._keys[0], _signed_bytes(envelope.body, _covered(headers)))
        headers |= {"Body-Sign": _MARKER + signature.decode(), "Sign-Algo": "sha256"}
        return envelope._replace(headers=headers)

    def verify(self, envelope: Envelope) -> Envelope:
        """The envelope with only what its signature vouches for. Raises `DecodingError`."""
        claimed = envelope.headers.get("Body-Sign")
        if not isinstance(claimed, str):
            raise DecodingError(
                "The message is not signed, and this consumer has a signing secret: set `sign: true` on "
                f"the Symfony transport, or {SECRET_VARIABLE} for the game."
            )
        if not claimed.startswith(_MARKER):
            raise DecodingError(
                "The signature covers only the body: send with Symfony 8.2 and `sign: true` on the transport."
            )
        headers = _covered(envelope.headers)
        signed = _signed_bytes(envelope.body, headers)
        signature = _bytes(claimed.removeprefix(_MARKER))
        if not any(hmac.compare_digest(signature, _mac(key, signed)) for key in self._keys):
            raise DecodingError(
                "The signature does not match, so the message was altered or signed with another secret: "
                f"the sender's `signing_secret` must be one of those in {SECRET_VARIABLE}."
            )
        if "Sign-Trust" in headers:
            raise DecodingError(
                "The message is signed as unverified, because Symfony passed it on from a transport that "
                "does not sign: set `sign: true` on that transport too."
            )
        return Envelope(envelope.body, headers)


def _covered(headers: Mapping[str, object]) -> dict[str, object]:
    listed: Iterable[object] = ()
    # A list that cannot be read covers nothing. It is itself signed, so tampering shows.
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
