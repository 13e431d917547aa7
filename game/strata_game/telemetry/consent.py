"""Whether events leave this machine is the player's choice. Until they say so, no socket is opened."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace

import strata_events
from strata_events import Dsn, DsnError
from strata_events.amqp.dsn import DSN_VARIABLE
from strata_events.http.protocol import printable
from strata_events.outbox import State
from strata_game.errors import SharingError
from strata_game.play.result import pluralize
from strata_game.storage.identities import Identity
from strata_game.storage.saves import Saves

WHAT_IS_SENT = (
    "For each finished game: the board, your moves, the result, when and how long you played, "
    "hints and undos, the game's version, a random player id, and your nickname if you set one."
)
WHAT_IS_PUBLIC = "If your daily is in the top ten, anyone can see your nickname, your pulses and your time."
WHAT_YOU_GET = "After each daily you see how everyone did: the spread of pulses, your rank and the top ten."

ERASED = (
    "Sending is off, because the server has erased this player and takes no more of their games. "
    "Turn it on to start there as a new player."
)

_NOT_AN_ADDRESS = (
    "That is not a server's address. Give one such as https://games.example.org, or a link to the game. "
    "Plain http:// can reach only this computer."
)
_NAMES_A_BOARD = re.compile(r"(#(daily|board)=|\?(date|rules)=).*|#$")

LOCAL_BROKER = "amqp://guest:guest@127.0.0.1:5672/%2f/game.events"
"""The broker of `docker compose up`."""

UNSENT: tuple[State, ...] = ("waiting", "held")
"""A `held` event was recorded before the player was asked, and stays here until they release it."""


@dataclass(frozen=True)
class Environment:
    """What is decided outside the game, by whoever runs or distributes it."""

    dsn: str | None = field(default=None, repr=False)
    """The value of `EVENT_TRANSPORT_DSN`. It turns sharing on, unless the player has turned it off."""
    signing_secrets: str | None = field(default=None, repr=False)
    server: str | None = None
    """The statistics server that is built in. It is only offered: the player still decides."""
    game_url: str | None = None
    """Where the browser game is, if it is not at the server's own address."""

    @property
    def signer(self) -> "strata_events.Signer | None":
        return strata_events.Signer.parse(self.signing_secrets) if self.signing_secrets else None


class Consent:
    """The player's choice, and where it sends their events. Nothing here touches the network."""

    def __init__(self, saves: Saves, environment: Environment) -> None:
        self.saves, self.environment = saves, environment

    @property
    def is_on(self) -> bool:
        settings = self.saves.settings
        has_chosen = settings.sharing == "on" and bool(settings.dsn)
        return has_chosen or (settings.sharing != "off" and bool(self.environment.dsn))

    @property
    def offered(self) -> str | None:
        """The address in use, or the one that turning sharing on would use. It may hold a password."""
        return self.environment.dsn or self.saves.settings.dsn or self.environment.server

    @property
    def recipient(self) -> str | None:
        """The offered address in a form that is safe to show."""
        try:
            return name_of(self.parse(offered)) if (offered := self.offered) else None
        except DsnError:
            return "an address that is not valid"

    @property
    def server(self) -> Dsn | None:
        """The offered address, if it is a statistics server and not a broker."""
        try:
            dsn = self.parse(offered) if (offered := self.offered) else None
        except DsnError:
            return None
        return dsn if dsn and dsn.url else None

    @property
    def game_url(self) -> str | None:
        return self.environment.game_url or (server.url if (server := self.server) else None)

    @property
    def is_undecided(self) -> bool:
        """Whether there is a server to offer, and the player has said neither yes nor no to it."""
        settings = self.saves.settings
        is_unasked = settings.sharing == "unasked" and not settings.invited and not self.environment.dsn
        return is_unasked and self.server is not None

    @property
    def identity(self) -> Identity:
        with self.saves.reporting_errors():
            return self.saves.identities.current

    @property
    def player_id(self) -> str:
        return self.identity.player_id

    @property
    def unsent(self) -> int:
        with self.saves.reporting_errors():
            counts = self.saves.outbox.counts()
        return sum(counts[state] for state in UNSENT)

    @property
    def held(self) -> int:
        """How many of the unsent events wait for `release_earlier`."""
        with self.saves.reporting_errors():
            return self.saves.outbox.counts()["held"]

    @property
    def state_for_new_events(self) -> State:
        return "waiting" if self.is_on else "withheld" if self.saves.settings.sharing == "off" else "held"

    def parse(self, address: str) -> Dsn:
        """Raises `DsnError`."""
        dsn = Dsn.parse(address)
        # A secret written into a server's address would be known to whoever passed that address on.
        return replace(dsn, password="") if dsn.url else dsn

    def signed_in(self, server: Dsn, identity: Identity | None = None) -> Dsn:
        """The server's address with the secret that it knows this player by, or another of their ids."""
        with self.saves.reporting_errors():
            secret = self.saves.identities.secret_of(identity or self.identity, server.address)
        return replace(server, password=secret)

    def destination(self) -> Dsn | None:
        """Where events go, or `None` while sharing is not on. Raises `DsnError`."""
        return self.parse(offered) if self.is_on and (offered := self.offered) else None

    def shares_with(self, server: Dsn) -> bool:
        """Whether this is still where events go. The player can change that while a request is out."""
        return self.is_on and self.server == server

    def wake(self) -> None:
        """There may be something new to send. A running game acts on that."""

    def decline(self) -> None:
        """The game will not ask again. Games stay held, in case the player turns sending on in Settings."""
        self.saves.change_settings(invited=True)

    def rename(self, nickname: str) -> None:
        if nickname != self.saves.settings.nickname:
            self.saves.change_settings(nickname=nickname, renamed=True)
        self.wake()

    def choose(self, address: str | None) -> str:
        """The address that `turn_on` would use, once it is checked. Raises `SharingError`."""
        address = (address or "").strip() or self.offered or LOCAL_BROKER
        if "://" not in address:
            address = f"https://{address}"
        if is_web := address.lower().startswith("http"):
            address = _NAMES_A_BOARD.sub("", address)
        try:
            chosen = self.parse(address)
            if self.environment.dsn and self.parse(self.environment.dsn) != chosen:
                raise SharingError(f"{DSN_VARIABLE} names another address, and would win: unset it first.")
        except DsnError as error:
            raise SharingError(_NOT_AN_ADDRESS if is_web else str(error)) from None
        return address

    def turn_on(self, address: str | None = None, *, send_earlier: bool) -> None:
        """Earlier games that are not sent now never will be. Raises `SharingError` for a bad address."""
        address = self.choose(address)
        with self.saves.transaction():
            self.saves.outbox.move(UNSENT, "waiting" if send_earlier else "withheld")
            if address != self.offered:
                self.saves.forget_results()
            # The id is given up only now, because it may still be good at another server.
            if self.saves.settings.erased and self.parse(address) == self.server:
                self.reset_player_id()
            if self.saves.settings.dsn not in ("", address):  # This server has not heard the nickname.
                self.saves.change_settings(renamed=True)
            self.saves.change_settings(sharing="on", dsn=address, introduced=False, erased=False)

    def release_earlier(self) -> None:
        """Let the games be sent that were finished before sharing was on."""
        with self.saves.transaction():
            self.saves.outbox.move(["held"], "waiting")
        self.wake()

    def turn_off(self) -> int:
        """Cancel the events that have not been sent, and say how many there were."""
        with self.saves.transaction():
            self.saves.change_settings(sharing="off")
            return self.saves.outbox.move(UNSENT, "withheld")

    def reset_player_id(self) -> None:
        """Become a new player to any server. The old ids are kept, so that they can be erased."""
        with self.saves.transaction():
            self.saves.identities.start_afresh()
            self.saves.change_settings(erased=False)
            self.saves.forget_results()
        self.wake()

    def refusals(self) -> list[tuple[int, str]]:
        """How many events will never be delivered, for each reason, with the commonest first."""
        with self.saves.reporting_errors():
            problems = (entry.problem for page in self.saves.outbox.pages("refused") for entry in page)
            reasons = Counter(printable(problem) or "No reason was kept." for problem in problems)
        return [(count, reason) for reason, count in reasons.most_common()]

    def status(self) -> str:
        """Whether sharing is on, how many events wait, and why."""
        if (settings := self.saves.settings).sharing == "off" and settings.erased:
            return ERASED
        if settings.sharing == "off":
            return "Sending is off: finished games are never sent."
        if not self.is_on:
            return f"Sending has not been turned on, so nothing is sent. {_waiting(self.unsent)}."
        with self.saves.reporting_errors():
            waiting, problem = self.saves.outbox.backlog()
        held = self.held
        earlier = f"{pluralize(held, 'earlier event')} will be sent only if you say so." if held else ""
        return " ".join(filter(None, [f"Sending is on. {_waiting(waiting)}.", printable(problem), earlier]))


def name_of(dsn: Dsn) -> str:
    return dsn.url.rstrip("/") if dsn.url else f"the broker at {dsn.address}"


def _waiting(count: int) -> str:
    return "1 event waits" if count == 1 else f"{count:,} events wait" if count else "No events wait"
