"""Sharing while a game runs: it records events, sends them, and fetches results, all without waiting."""

import math
import random
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime
from typing import TypeAlias, TypeVar

from strata_events import BrokerError, Dsn, DsnError
from strata_events.http.protocol import Exchange
from strata_game.errors import GameError, SaveError, SharingError
from strata_game.play.session import Action, Session
from strata_game.storage import record
from strata_game.storage.saves import Saves
from strata_game.telemetry.addresses import find_server
from strata_game.telemetry.consent import Consent, Environment
from strata_game.telemetry.delivery import send_to
from strata_game.telemetry.erasure import erase_player
from strata_game.telemetry.introduction import has_news
from strata_game.telemetry.network import Exchanges, Network, Offline
from strata_game.telemetry.results import DailyResults, fetch_results, read_results

_LONGEST_WAIT = 60.0

_Result = TypeVar("_Result")

_Daily: TypeAlias = tuple[date, int]
"""A date and a rules version."""


class Sharing(Consent):
    """Nothing is sent or fetched except by `tick`."""

    def __init__(
        self,
        saves: Saves,
        environment: Environment | None = None,
        network: Network | None = None,
        timer: Callable[[], float] = time.monotonic,
    ) -> None:
        super().__init__(saves, environment or Environment())
        self._network, self._timer = network or Offline(), timer
        self._exchanges = Exchanges(self._network)
        self._deliver_at = self._not_before = -math.inf
        self._failures, self._uploading = 0, False
        self._has_asked, self._may_have_news = False, True
        self._results: dict[_Daily, DailyResults | None] = {}
        self._refresh_at: dict[_Daily, float] = {}
        self._refreshes: Counter[_Daily] = Counter()

    @property
    def should_ask(self) -> bool:
        """The game asks by itself only after a win, and only once each time that it is started."""
        return not self._has_asked and self.is_undecided and record.has_won(self.saves)

    def note_asked(self) -> None:
        self._has_asked = True

    def record(self, session: Session, closing: Action, now: datetime) -> None:
        """Put a closed session's event in the outbox, as part of the caller's transaction."""
        from strata_game.telemetry.event import event_for

        event = event_for(session, closing, self.player_id, self.saves.settings.nickname, now)
        self.saves.outbox.add(event, self.state_for_new_events)
        self.wake()

    def wake(self) -> None:
        """There may be something new to send, somewhere new to send it, or a network again."""
        self._deliver_at, self._may_have_news = self._not_before, True
        for remembered in (self._results, self._refresh_at, self._refreshes):
            remembered.clear()

    def tick(self) -> bool:
        """Do what is due. Returns whether there is news, and never raises: a failure is tried again later."""
        with suppress(SaveError):
            if self._timer() >= self._deliver_at and not self._uploading:
                self._deliver()
            if self._exchanges.is_due:
                with self.saves.reporting_errors():
                    return self._exchanges.step()
        return False

    def close(self) -> None:
        self._network.publish_to(None)

    def turn_on(self, address: str | None = None, *, send_earlier: bool) -> None:
        super().turn_on(address, send_earlier=send_earlier)
        self._not_before = -math.inf
        self.wake()

    def turn_off(self) -> int:
        self.wake()
        self._network.publish_to(None)
        return super().turn_off()

    def results(self, day: date, rules: int) -> DailyResults | None:
        """The results last heard, if the player shares with a server. Asking keeps them fresh."""
        daily = day, rules
        if self._timer() >= self._refresh_at.get(daily, -math.inf):
            server = self.server if self.is_on else None
            answer = self.saves.remembered_results(day, rules) if server else None
            self._results[daily] = read_results(answer) if answer else None
            self._refresh_at[daily] = math.inf if server else self._timer() + _LONGEST_WAIT
            if server:
                self._exchanges.add(server, self._refresh(server, daily))
        return self._results[daily]

    def is_held_up(self, day: date) -> bool:
        """Whether a game of that daily is to be sent, and a try has failed."""
        with self.saves.reporting_errors():
            waiting = (entry for page in self.saves.outbox.pages("waiting") for entry in page)
            return self.is_on and any(
                entry.problem and f'"dailyDate":"{day}"'.encode() in entry.envelope.body for entry in waiting
            )

    def check_address(self, typed: str, then: Callable[[str | Exception], object]) -> None:
        """A later `tick` gives `then` the address to use, or the fault. Raises `SharingError`."""
        self._start(*find_server(self, typed), then)

    @property
    def can_forget(self) -> bool:
        """Whether there is a server that may hold this save's games, which a built-in one need not."""
        with self.saves.reporting_errors():
            has_sent = self.saves.outbox.counts()["delivered"]
        return bool(has_sent or self.environment.dsn or self.saves.settings.dsn) and self.server is not None

    def forget_me(self, then: Callable[[str], object]) -> None:
        """Turn sending off and erase the player on the server. A later `tick` tells `then` how it went."""
        self._start(*self.start_forgetting(), lambda outcome: then(str(outcome)))

    def start_forgetting(self) -> tuple[Dsn, Exchange[str]]:
        """Turn sharing off, and return the exchange that erases the player. Raises `SharingError`."""
        if not self.can_forget or (server := self.server) is None:
            raise SharingError(
                "The game has sent nothing to a statistics server. If your games reached one in another way, "
                f"give your player id, {self.player_id}, to whoever runs the statistics."
            )
        self.turn_off()
        return server, erase_player(self, server)

    def _start(
        self, server: Dsn, exchange: Exchange[_Result], then: Callable[[_Result | Exception], object]
    ) -> None:
        def reporting() -> Exchange[None]:
            try:
                outcome: _Result | Exception = yield from exchange
            except GameError as error:
                outcome = error
            then(outcome)

        self._exchanges.add(server, reporting())

    def _deliver(self) -> None:
        self._deliver_at = self._timer() + _LONGEST_WAIT
        with self.saves.reporting_errors():
            try:
                dsn = self.destination()
                self._network.publish_to(None if dsn is None or dsn.url else dsn)
            except (DsnError, BrokerError) as error:
                self.saves.outbox.explain_wait(str(error))
                return
            has_work = self.saves.outbox.backlog()[0] or (self._may_have_news and has_news(self))
            if dsn and dsn.url and has_work:
                self._uploading, self._may_have_news = True, False
                self._exchanges.add(dsn, self._upload(dsn))

    def _upload(self, server: Dsn) -> Exchange[None]:
        try:
            delivery = yield from send_to(self, server)
        finally:
            self._uploading = False
        self._failures = self._failures + 1 if delivery.problem else 0
        if self._failures:
            # The wait doubles, and chance keeps apart the games that lost their server together.
            wait = min(_LONGEST_WAIT, 2.0 ** min(self._failures - 2, 10)) * random.uniform(0.5, 1)
            self._not_before, self._may_have_news = self._timer() + delivery.retry_after, True
            self._deliver_at = max(self._not_before, self._timer() + wait)
        else:
            # What was sent may change the results, so they are asked for again.
            self._refresh_at.clear()
            self._refreshes.clear()

    def _refresh(self, server: Dsn, daily: _Daily) -> Exchange[None]:
        self._refreshes[daily] += 1
        # The player's own game takes a moment to pass through the queue, so the first waits are short.
        wait = min(_LONGEST_WAIT, 2.0 ** min(self._refreshes[daily] - 1, 10))
        try:
            if not self.shares_with(server):
                return
            identity = self.identity
            answer = yield from fetch_results(self.signed_in(server), *daily)
            if self.shares_with(server) and identity == self.identity:
                self.saves.remember_results(*daily, answer)
                before, results = self._results.get(daily), read_results(answer)
                self._results[daily] = results
                if before and before.you and results and not results.you:
                    # The player may have been erased from another device, which an introduction will show.
                    self.saves.change_settings(introduced=False)
                    self._deliver_at, self._may_have_news = self._not_before, True
                wait = _LONGEST_WAIT if results and results.you else wait
        except BrokerError as error:
            wait = max(wait, error.retry_after or 0)
        finally:
            if daily in self._results:
                self._refresh_at[daily] = self._timer() + wait
