"""What really happened in a trial, in the terms of the players' manual. The promises compare with this."""

from copy import deepcopy
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from typing import NamedTuple

from tests.hunts.players.clock import closing_time


class Played(NamedTuple):
    """A finished game of a daily. No two take the same number of seconds, so a row names its game."""

    seconds: int
    session_id: str
    daily: tuple[date, int]
    started_at: datetime
    ended_at: datetime
    won: bool
    helped: bool
    attempt: int

    @property
    def began_on_its_day(self):
        return self.started_at.date() == self.daily[0]

    @property
    def was_won_on_its_day(self):
        return self.won and self.began_on_its_day and self.ended_at < closing_time(self.daily[0])

    @property
    def is_clean_first_win(self):
        return self.won and not self.helped and self.attempt == 1


class Arrival(NamedTuple):
    game: Played
    player_id: str
    at: datetime

    @property
    def is_of_its_day(self):
        """A game that arrives during its day began by then, even if its device's clock is ahead."""
        return self.game.began_on_its_day or self.at.date() == self.game.daily[0]

    @property
    def is_in_time(self):
        return self.at < closing_time(self.game.daily[0])


@dataclass
class Naming:
    """A choice of nickname. When an import brings two names together, either may win."""

    names: set[str | None]
    device: str
    player_id: str


@dataclass
class Save:
    """What one device holds, or one exported file."""

    ids: set[str]
    player_id: str
    given_up: set[str] = field(default_factory=set)
    games: dict[str, Played] = field(default_factory=dict)
    unsent: set[Played] = field(default_factory=set)
    """The games that the device may yet send."""
    held: set[Played] = field(default_factory=set)
    """The games that the device may send once the player says so."""
    excused: set[Played] = field(default_factory=set)
    """The games that need not arrive, because their player may have been erased."""
    forgetting: set[str] = field(default_factory=set)
    """The ids that the player has asked to have erased."""
    awaits_erasure: bool = False
    """Whether the player has yet to hear that it is done, although another device may have seen to it."""
    knows_of_erasure: bool = False
    """Whether the game has told the player that the server erased one of their ids."""
    sending: bool | None = None
    """`None` until the player has said yes or no."""

    def add(self, game):
        self.games[game.session_id] = game
        if self.sending is not False:
            (self.unsent if self.sending else self.held).add(game)

    def turn_on(self):
        self.sending, self.unsent, self.held = True, self.unsent | self.held, set()

    def release(self, daily):
        released = {game for game in self.held if game.daily == daily}
        self.unsent, self.held = self.unsent | released, self.held - released

    def turn_off(self):
        self.sending, self.unsent, self.held = False, set(), set()

    def stop_sending(self):
        """The game has heard of an erasure. What was waiting is sent only if the player says so again."""
        self.sending, self.unsent, self.held = False, set(), self.held | self.unsent
        self.knows_of_erasure = True

    def take_new_id(self, player_id):
        self.given_up |= self.ids
        self.knows_of_erasure = False
        self.ids, self.player_id = {player_id}, player_id

    def take_in(self, other):
        """Import a save. Returns whether the two are now one player, which a given-up id prevents."""
        new = {game for key, game in other.games.items() if key not in self.games}
        self.games = other.games | self.games
        if self.sending is not False:
            self.excused |= new & other.excused
            self.held |= new & (other.held if self.sending else other.held | other.unsent)
            self.unsent |= new & other.unsent - self.held
        gone = self.given_up | other.given_up
        if other.player_id in self.given_up:
            gone |= other.ids - self.ids
        elif self.player_id in other.given_up:
            gone |= self.ids - {other.player_id}  # After an erasure, they may carry on under one of ours.
        self.ids, self.given_up = (self.ids | other.ids) - gone, gone
        return other.player_id in self.ids

    def streak(self, today):
        days = {game.daily[0] for game in self.games.values() if game.was_won_on_its_day}
        # A win after today may come from a clock that was ahead, so it must not hide a run that is alive.
        day, length = min((each for each in days if each >= today - timedelta(1)), default=today), 0
        while day + timedelta(1) in days:  # Setting the clock back loses nothing.
            day += timedelta(1)
        while day in days:
            day, length = day - timedelta(1), length + 1
        return length


@dataclass
class Store:
    """What the server has been given, and whom it has been asked to erase. A restore rolls this back."""

    arrivals: list[Arrival] = field(default_factory=list)
    may_be_erased: set[str] = field(default_factory=set)
    hidden: set[str] = field(default_factory=set)
    """The ids whose nicknames the operator has hidden."""
    erased: set[str] = field(default_factory=set)
    """The ids whose erasure has been confirmed to a player or to the operator."""


class Truth:
    def __init__(self):
        self.saves: dict[str, Save] = {}
        self.games: dict[int, Played] = {}
        self.namings: list[Naming] = []
        self.store = Store()
        self.was_restored = self.clocks_differ = False
        self.history: list[Arrival] = []
        """Every arrival, including those that a restore has lost."""
        self.sent_without_consent: Played | None = None
        self._joined: list[set[str]] = []

    def join(self, ids):
        self._joined.append(set(ids))

    def person(self, *ids):
        """Every id that an import has ever made one player with these."""
        found = set(ids)
        while more := {each for ids in self._joined if ids & found for each in ids} - found:
            found |= more
        return found

    def arrivals(self, ids=None, daily=None):
        return [
            each
            for each in self.store.arrivals
            if (ids is None or each.player_id in ids) and daily in (None, each.game.daily)
        ]

    def has_arrived(self, game):
        return any(each.game.session_id == game.session_id for each in self.history)

    def owed_by(self, save):
        return [game for game in save.unsent - save.excused if not self.has_arrived(game)]

    def is_safe(self, arrival):
        """Whether nobody has asked for this arrival's player to be erased."""
        return not self.person(arrival.player_id) & self.store.may_be_erased

    def names_allowed(self, player_id):
        """The last name that this person chose on a device that sends, and any that they chose after it."""
        allowed, person = set(), self.person(player_id)
        for naming in reversed([each for each in self.namings if each.player_id in person]):
            allowed |= naming.names
            save = self.saves[naming.device]
            if save.sending and naming.player_id in save.ids and not self.clocks_differ:
                return allowed
        return allowed | {None}

    def snapshot(self):
        return deepcopy(self.store)
