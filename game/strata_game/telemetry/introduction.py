"""Telling a server who the player is: their id, the other ids that are theirs too, and their nickname."""

from http import HTTPStatus
from typing import Any

from strata_events import BrokerError, Dsn
from strata_events.http.protocol import Exchange, read_answer, request
from strata_game.storage.identities import Identity
from strata_game.telemetry.addresses import check_server
from strata_game.telemetry.consent import ERASED, Consent
from strata_rules import GAME_ID

_MOST_JOINED = 20
"""The most ids that a server takes in one request."""

_TAKEN = (
    "The server knows this player id from another device. Import that device's save, "
    "or reset the player id in Settings."
)


def has_news(consent: Consent) -> bool:
    settings = consent.saves.settings
    return settings.renamed or not settings.introduced


def introduce(consent: Consent, server: Dsn) -> Exchange[None]:
    """Raises `BrokerError`. If the server has erased the player, sending is then off."""
    yield from place_old_secrets(consent, server)
    saves, told = consent.saves, set[Identity]()
    while True:
        identity, joined, settings = consent.identity, saves.identities.having("joined"), saves.settings
        others = [each for each in joined if each not in told]
        body: dict[str, Any] = naming(identity)
        body["alsoKnownAs"] = [
            {"playerId": each.player_id, "secret": consent.signed_in(server, each).password}
            for each in others[:_MOST_JOINED]
        ]
        if settings.renamed:
            body["playerName"] = settings.nickname
        response = yield request(consent.signed_in(server), "POST", "player", body)
        if (identity, joined) != (consent.identity, saves.identities.having("joined")):
            continue  # A reset or an import came while the request was out.
        match response.status:
            case HTTPStatus.GONE if joined:  # An imported save was older than an erasure.
                _fall_back(consent, joined[0])
            case HTTPStatus.GONE:
                with saves.transaction():
                    consent.turn_off()
                    saves.change_settings(erased=True)
                raise BrokerError(ERASED)
            case HTTPStatus.CONFLICT:
                if not (other_keys := [each for each in joined if each.player_id == identity.player_id]):
                    raise BrokerError(_TAKEN)
                _fall_back(consent, other_keys[0])
            case HTTPStatus.NOT_FOUND | HTTPStatus.METHOD_NOT_ALLOWED:
                return  # A server of version 2.0 takes only games, so the news waits for its upgrade.
            case _:
                if read_answer(server, response).get("playerId") != identity.player_id:
                    raise BrokerError(f"{server.address} does not answer as a statistics server does.")
                told.update(others[:_MOST_JOINED])
                is_done, renamed_meanwhile = told >= set(joined), saves.settings.nickname != settings.nickname
                saves.change_settings(introduced=is_done, renamed=renamed_meanwhile)
                if is_done:
                    return


def naming(identity: Identity) -> dict[str, Any]:
    return {"gameId": GAME_ID, "playerId": identity.player_id}


def place_old_secrets(consent: Consent, server: Dsn) -> Exchange[None]:
    """Those that have no server get this one, but not before it has answered, in case it was mistyped."""
    identities = consent.saves.identities
    if unplaced := [secret for secret in identities.old_secrets() if secret.server is None]:
        yield from check_server(server)
        with consent.saves.transaction():
            for secret in unplaced:
                identities.keep_old_secret(secret._replace(server=server.address))


def _fall_back(consent: Consent, to: Identity) -> None:
    with consent.saves.transaction():
        consent.saves.identities.put(consent.identity, "given up")
        consent.saves.identities.put(to, "current")
