"""The player's choice of whether events leave this machine. No socket is opened until they agree."""

import re
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import strata_events
from strata_events import Dsn, DsnError
from strata_events.amqp.dsn import DSN_VARIABLE
from strata_events.http.protocol import excerpt
from strata_events.outbox import State
from strata_game.errors import SharingError
from strata_game.play.result import pluralize
from strata_game.storage.identities import Identity
from strata_game.storage.saves import Saves
from strata_game.telemetry.to_do import ToDo, read_to_do

WHAT_IS_SENT = (
    "For each finished game: the board, your moves, the result, when and how long you played, "
    "hints and undos, the game's version, a random player id, and your nickname if you set one."
)
WHAT_IS_PUBLIC = "If your daily is in the top ten, anyone can see your nickname, your pulses and your time."
WHAT_YOU_GET = "After each daily you see how everyone did: the spread of pulses, your rank and the top ten."

ERASED = (
    "Sending is off, because the server has erased a player id of yours. Your nickname is cleared. Forget me "
    "erases your other ids too. Or turn sending on, to carry on without that id."
)

_NOT_AN_ADDRESS = (
    "That is not a server's address. Give one such as https://games.example.org, or a link to the game. "
    "Plain http:// can reach only this computer."
)
_NAMES_A_BOARD = r"(#(daily|board)=|\?(date|rules)=).*|#$"

LOCAL_BROKER = "amqp://guest:guest@127.0.0.1:5672/%2f/game.events"
"""The broker of `docker compose up`."""

UNSENT: tuple[State, ...] = ("waiting", "held")
"""A `held` event was recorded before the player was asked, and stays here until they release it."""


@dataclass(frozen=True)
class Environment:
    """What is decided outside the game, by whoever runs or distributes it."""

    dsn: str | None = field(default=None, repr=False)
    """The value of `EVENT_TRANSPORT_DSN`, which turns sharing on, unless the player has turned it off."""
    signing_secrets: str | None = field(default=None, repr=False)
    server: str | None = None
    """The built-in statistics server, which is only offered: the player still decides."""
    game_url: str | None = None
    """Where the browser game is, if it is not at the server's own address."""

    @property
    def signer(self) -> "strata_events.Signer | None":
        return strata_events.Signer.parse(self.signing_secrets) if self.signing_secrets else None


class Consent:
    """The player's choice, and where it sends their events. Nothing here touches the network."""

    def __init__(
        self, saves: Saves, environment: Environment, clock: Callable[[], float] = time.time
    ) -> None:
        self.saves, self.environment, self._clock = saves, environment, clock

    def now_ms(self) -> int:
        return int(self._clock() * 1000)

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
        """Read an address, and drop any secret in a server's. Raises `DsnError`."""
        dsn = Dsn.parse(address)
        # A secret written into a server's address would be known to whoever passed that address on.
        return replace(dsn, password="") if dsn.url else dsn

    def signed_in(self, server: Dsn, identity: Identity | None = None) -> Dsn:
        """The server's address with the secret for `identity`, which by default is the current one."""
        with self.saves.reporting_errors():
            secret = self.saves.identities.secret_of(identity or self.identity, server.address)
        return replace(server, password=secret)

    def destination(self) -> Dsn | None:
        """Where events go, or `None` while sharing is not on. Raises `DsnError`."""
        return self.parse(offered) if self.is_on and (offered := self.offered) else None

    def shares_with(self, server: Dsn) -> bool:
        """Whether events still go to this server. The player can change that while a request is out."""
        return self.is_on and self.server == server

    def wake(self) -> None:
        """A hook for `Sharing`, called whenever there may be something new to send."""

    def decline(self) -> None:
        """Record a refusal, so that the player is not asked again. Games stay held, for a later yes."""
        self.saves.change_settings(invited=True)

    def rename(self, nickname: str) -> None:
        """Even an unchanged nickname is sent again, because another device may have changed it meanwhile."""
        named_at = max(self.now_ms(), self.saves.settings.named_at + 1)  # The clock may have been set back.
        self.saves.change_settings(nickname=nickname, named_at=named_at, renamed=True)
        self.wake()

    def drop_nickname(self) -> None:
        """Forget the nickname as if none had been chosen, so that an erased name is not sent again."""
        self.saves.change_settings(nickname="", named_at=0, renamed=False)

    def expire_introduction(self) -> None:
        """Have the game introduce the player again. The answer will show whether they have been erased."""
        self.saves.change_settings(introduced_at=0)

    def stop_for_erasure(self) -> None:
        """Turn sending off because the server has erased an id. Waiting games are held for the player."""
        with self.saves.transaction():
            self.saves.outbox.move(["waiting"], "held")
            self.saves.change_settings(sharing="off", erased=True)
            self.saves.forget_results()
            self.drop_nickname()

    def choose(self, address: str | None) -> str:
        """Check and complete an address, or supply the default one. Raises `SharingError`."""
        address = (address or "").strip() or self.offered or LOCAL_BROKER
        if "://" not in address:
            address = f"https://{address}"
        if is_web := address.lower().startswith("http"):
            address = re.sub(_NAMES_A_BOARD, "", address)
        try:
            chosen = self.parse(address)
            if self.environment.dsn and self.parse(self.environment.dsn) != chosen:
                raise SharingError(f"{DSN_VARIABLE} names another address, and would win: unset it first.")
        except DsnError as error:
            raise SharingError(_NOT_AN_ADDRESS if is_web else str(error)) from None
        return address

    def turn_on(self, address: str | None = None, *, send_earlier: bool) -> None:
        """Without `send_earlier`, earlier games are never sent. A bad address raises `SharingError`."""
        address = self.choose(address)
        with self.saves.transaction():
            self.saves.outbox.move(UNSENT, "waiting" if send_earlier else "withheld")
            if address != self.offered:
                self.saves.forget_results()
            if self.parse(address) != self.server:  # An id that one server erased is still good at another.
                self.saves.change_settings(erased=False)
            self.saves.change_settings(sharing="on", dsn=address, introduced=False)

    def release_earlier(self) -> None:
        """Queue the games that were finished before sharing was on."""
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
            self.saves.change_settings(erased=False, introduced=False, id_shared=False)
            self.saves.forget_results()
        self.wake()

    def refusals(self) -> list[tuple[int, str]]:
        """How many events will never be delivered, for each reason, with the commonest first."""
        with self.saves.reporting_errors():
            problems = (entry.problem for page in self.saves.outbox.pages("refused") for entry in page)
            reasons = Counter(excerpt(problem) or "No reason was kept." for problem in problems)
        return [(count, reason) for reason, count in reasons.most_common()]

    @property
    def to_do(self) -> ToDo:
        return read_to_do(self.saves)

    @property
    def is_stopped_by_erasure(self) -> bool:
        return self.saves.settings.erased and not self.is_on

    @property
    def reminder(self) -> str | None:
        """A few words about an erasure that needs the player's attention, if there is one."""
        if self.to_do.erasures:
            return "Forget me is still to do"
        return "The server erased you" if self.is_stopped_by_erasure else None

    @property
    def summary(self) -> str:
        """The state of sending in a few words."""
        state, to_do = "On" if self.is_on else "Off", self.to_do
        if reminder := self.reminder:
            return f"{state}. {reminder}"
        if not self.is_on:
            return "Off: nothing is sent"
        return "On, with more still to send" if to_do.games or to_do.join or to_do.name else "On"

    def status(self) -> str:
        """Whether sending is on, what is still to do, and why."""
        to_do = self.to_do
        if self.is_stopped_by_erasure:
            state = ERASED
        elif self.saves.settings.sharing == "off":
            state = "Sending is off: finished games are never sent."
        elif not self.is_on:
            state = f"Sending has not been turned on, so nothing is sent. {_waiting(self.unsent)}."
        else:
            held = self.held
            earlier = f" {pluralize(held, 'earlier event')} will be sent only if you say so." if held else ""
            state = f"Sending is on. {_waiting(to_do.games)}. {excerpt(to_do.problem)}".rstrip() + earlier
        return f"{state} {self.still_to_do()}".rstrip()

    def still_to_do(self) -> str:
        """A sentence about the erasures, imports and nickname that a server has yet to hear of, if any."""
        to_do = self.to_do
        tasks = [f"erase you at {name_of(self.parse(address))}" for address in to_do.erasures]
        if self.server and not self.is_stopped_by_erasure:
            # A save that has never sent has no row to rename, but the saves that it imported may have rows.
            has_new_name = to_do.name and bool(self.environment.dsn or self.saves.settings.dsn)
            news = ["that your devices are one player"] * to_do.join + ["your nickname"] * has_new_name
            when = "" if self.is_on else ", once sending is on"
            tasks += [f"tell the server {' and '.join(reversed(news))}{when}"] if news else []
        return f"Still to do: {'; '.join(tasks)}." if tasks else ""


def name_of(dsn: Dsn) -> str:
    return dsn.url.rstrip("/") if dsn.url else f"the broker at {dsn.address}"


def _waiting(count: int) -> str:
    games = "1 game is" if count == 1 else f"{count:,} games are" if count else "No games are"
    return f"{games} queued"
