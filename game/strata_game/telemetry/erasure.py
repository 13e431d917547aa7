"""Asking a statistics server to forget the player."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from http import HTTPStatus

from strata_events import BrokerError, Dsn
from strata_events.http.protocol import Exchange, Response, read_answer, request
from strata_game.errors import SharingError
from strata_game.play.result import pluralize
from strata_game.storage.identities import Identity
from strata_game.storage.saves import Saves
from strata_game.telemetry.consent import Consent, name_of
from strata_game.telemetry.introduction import naming, place_old_secrets

_PLAYER_ID = re.compile("^[0-9a-f]{32}$")
"""Anything else in an event is damage."""


def erase_player(consent: Consent, server: Dsn) -> Exchange[str]:
    """Erase every id that this save has had, take a new one, and say what was erased.

    Raises `SharingError` unless the server confirms each. Every key is kept, to try again or elsewhere.
    """
    identities, erased, confirmed = _every_identity(consent.saves), 0, set()
    try:
        yield from place_old_secrets(consent, server)
        for secret, player_id, shown_to in consent.saves.identities.old_secrets():
            if player_id is None and shown_to == server.address:
                response = yield request(replace(server, password=secret), "DELETE", "player")
                if response.status != HTTPStatus.NOT_FOUND:  # If it had games, their id is tried below.
                    erased += _count(server, response)
        for identity in identities:
            response = yield request(
                consent.signed_in(server, identity), "DELETE", "player", naming(identity)
            )
            if response.status != HTTPStatus.CONFLICT:
                erased += _count(server, response)
                # A server of version 2.0 goes by the secret alone, and does not say whom it has erased.
                if erased or read_answer(server, response).get("playerId") == identity.player_id:
                    confirmed.add(identity.player_id)
    except BrokerError as error:
        raise SharingError(f"Sending is off, but you have not been erased yet: try again. {error}") from None
    if consent.player_id in confirmed:
        consent.reset_player_id()
    done = f"{name_of(server)} has erased {pluralize(erased, 'game')}"
    if left := sorted({each.player_id for each in identities} - confirmed):
        raise SharingError(
            f"{done}, but you have not been erased wholly: this device cannot speak for {', '.join(left)}. "
            "Choose Forget me on your other device, or give that player id to whoever runs the server."
        )
    return f"{done}, and has forgotten you. Sending is off, and your record here is kept."


def _every_identity(saves: Saves) -> list[Identity]:
    """Earlier formats dropped the id that a reset or an import replaced, but its events still name it."""
    identities = saves.identities.having("current", "joined", "given up")
    named = set()
    for page in saves.outbox.pages():
        for entry in page:
            with suppress(ValueError, TypeError, KeyError):
                named.update(_PLAYER_ID.findall(json.loads(entry.envelope.body)["playerId"]))
    key = saves.identities.current.key
    return identities + [
        Identity(each, key) for each in sorted(named - {each.player_id for each in identities})
    ]


def _count(server: Dsn, response: Response) -> int:
    sessions = read_answer(server, response).get("erased")
    if not isinstance(sessions, int):
        raise BrokerError(f"{server.address} did not say that it had erased anything.")
    return sessions
