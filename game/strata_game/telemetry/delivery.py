"""Delivers the outbox to the server or broker that the player has agreed to."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from strata_events import BrokerError, Dsn, DsnError, Envelope, Refusal
from strata_events.http.protocol import Conversation, upload
from strata_game.telemetry import introduction
from strata_game.telemetry.consent import Consent

OnProgress = Callable[[int], None]


class Sent(NamedTuple):
    delivered: int
    problem: str | None
    """Why something still waits, if it does."""
    retry_after: float = 0


def send_now(consent: Consent, progress: OnProgress | None = None) -> Sent | None:
    """Offer each waiting event once, and wait for the answers. Returns `None` if sending is not on."""
    if not consent.is_on:
        return None
    saves = consent.saves
    with saves.reporting_errors():
        try:
            dsn = consent.parse(consent.offered or "")
        except DsnError as error:
            saves.outbox.explain_wait(str(error))
            return Sent(0, str(error))
        # Each transport is slow to load, and a player needs one at most.
        if dsn.url:
            from strata_events.http.client import carry_out

            return carry_out(dsn, send_to(consent, dsn, progress))
        from strata_events import deliver

        delivery = deliver(saves.outbox, dsn, consent.environment.signer, progress)
        return Sent(delivery.delivered, delivery.problem)


def send_to(consent: Consent, server: Dsn, progress: OnProgress | None = None) -> Conversation[Sent]:
    """Introduce the player to a server if that is due, and offer it each waiting event once."""
    outbox = consent.saves.outbox
    before, problem, retry_after = outbox.counts()["delivered"], None, 0.0
    try:
        yield from _while_agreed(consent, server, _send_all(consent, server, progress))
    except BrokerError as error:
        outbox.explain_wait(problem := str(error))
        retry_after = error.retry_after
    return Sent(outbox.counts()["delivered"] - before, problem or outbox.backlog()[1], retry_after)


def _send_all(consent: Consent, server: Dsn, progress: OnProgress | None) -> Conversation[None]:
    outbox = consent.saves.outbox

    def settle(answers: dict[int, Refusal | None]) -> None:
        outbox.settle(answers)
        if any(refusal and refusal.permanent for refusal in answers.values()):
            consent.expire_introduction()
        if progress:
            progress(len(answers))

    yield from _introduce_if_due(consent, server)
    for page in outbox.waiting():
        player_id = consent.player_id
        with consent.saves.transaction():
            page = {key: _as_current_player(consent, key, each, player_id) for key, each in page.items()}
        yield from upload(consent.signed_in(server), page, settle)
        yield from _introduce_if_due(consent, server)


def _introduce_if_due(consent: Consent, server: Dsn) -> Conversation[None]:
    if introduction.is_due(consent):
        yield from introduction.introduce(consent, server)


def _while_agreed(consent: Consent, server: Dsn, conversation: Conversation[None]) -> Conversation[None]:
    """Run a conversation, but stop it if the player turns sending off or chooses another server meanwhile."""
    with suppress(StopIteration):
        request = next(conversation)
        while consent.shares_with(server):
            request = conversation.send((yield request))


def _as_current_player(consent: Consent, position: int, envelope: Envelope, player_id: str) -> Envelope:
    """Put the current id and nickname in an event that was recorded before a reset, an import or an erasure.

    A server takes only the one id that it has bound to our secret. The event keeps its message id and its
    session id, so if it was sent before under another player id, it is still counted once.
    """
    # The server refuses a body that damage has spoilt, and gives the reason.
    with suppress(ValueError, TypeError, KeyError):
        fields, settings = json.loads(envelope.body), consent.saves.settings
        has_erased_name = "playerName" in fields and not (settings.nickname or settings.named_at)
        if fields["playerId"] != player_id or has_erased_name:
            fields |= {"playerId": player_id, "playerName": settings.nickname}
            if not settings.nickname:
                del fields["playerName"]
            envelope = envelope._replace(body=json.dumps(fields, separators=(",", ":")).encode())
            consent.saves.outbox.replace(position, envelope, "waiting")
    return envelope
