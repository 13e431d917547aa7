"""Finds the first thing that stands between a finished game and a queue."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

from strata_events import Dsn, EventsError, Sender
from strata_events.amqp.dsn import DSN_VARIABLE
from strata_events.http.client import carry_out
from strata_events.http.protocol import printable
from strata_game.errors import GameError
from strata_game.play.result import pluralize
from strata_game.storage.saves import Saves
from strata_game.telemetry.addresses import check_server
from strata_game.telemetry.consent import Consent, name_of


class Finding(NamedTuple):
    check: str
    passed: bool
    text: str


_Checks: TypeAlias = Iterator[tuple[str, Callable[[], str]]]
"""Each check's name, and a call that says what it found or raises an error that gives the cure."""


def diagnose(open_save: Callable[[], Consent]) -> Iterator[Finding]:
    """What each check finds, up to the first that fails. `open_save` is called often, and opens once."""
    for name, check in _checks(open_save):
        try:
            yield Finding(name, True, check())
        except (GameError, EventsError) as error:
            yield Finding(name, False, str(error))
            return


def try_address(dsn: Dsn) -> str:
    """Reach a server or log in to a broker, and send no event. Raises `BrokerError`."""
    if dsn.url:
        carry_out(dsn, check_server(dsn))
        return "a statistics server answered" + (", with a valid certificate" if dsn.tls else "")
    with Sender(dsn) as sender:
        sender.connect()
    return "accepted, over TLS" if dsn.tls else "accepted"


def _checks(open_save: Callable[[], Consent]) -> _Checks:
    yield "data folder", lambda: _data_folder(open_save().saves)
    consent = open_save()
    yield "sharing", lambda: _sharing(consent)
    yield "DSN", lambda: _address(consent.parse(consent.offered or ""))
    dsn = consent.parse(consent.offered or "")
    yield "connection" if dsn.url else "connection and login", lambda: try_address(dsn)
    if not dsn.url:
        yield "exchange and queue", lambda: _routing(dsn)
    yield "backlog", lambda: _backlog(consent)


def _data_folder(saves: Saves) -> str:
    saves.change_settings(taught=saves.settings.taught)  # Only a write shows that writing works.
    return saves.notice or f"{saves.folder} can be written"


def _sharing(consent: Consent) -> str:
    if not consent.is_on:
        raise GameError(f"{consent.status()} Turn it on with `strata-relay connect`.")
    return f"on, through {DSN_VARIABLE}" if consent.environment.dsn else "on"


def _address(dsn: Dsn) -> str:
    return (
        name_of(dsn) if dsn.url else f"{dsn.address}, virtual host {dsn.vhost!r}, exchange {dsn.exchange!r}"
    )


def _routing(broker: Dsn) -> str:
    with Sender(broker) as sender:
        if refusal := sender.probe():
            raise GameError(f"{refusal} (The probe reaches only queues bound to the empty routing key.)")
    return "a probe was routed and confirmed"


def _backlog(consent: Consent) -> str:
    if unsent := consent.unsent:
        _, problem = consent.saves.outbox.backlog()
        last_try = f" The last try said: {printable(problem)}" if problem else ""
        raise GameError(f"{unsent:,} not yet delivered: run `strata-relay send`.{last_try}")
    refused = (
        f"{pluralize(count, 'event')} refused for good: {reason}" for count, reason in consent.refusals()
    )
    return "; ".join(["empty", *refused])
