"""Recognising a file as an edited copy of one that was imported before.

An event with no id is known by its fields, so after an edit it would count as a second game. A file is taken
for an edited copy if it lacks sessions of an earlier import, and has new events that look like them. That can
only be a guess, so it leads to a question for the operator, and never to a change.

A session is unlisted if it came by the queue, or in a file before the store kept track of imports. Nothing
says which of those belong together, so they are found one by one, and cannot be replaced as a whole.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import compress, islice
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from strata_events.contract import SessionCompleted
from strata_stats import times
from strata_stats.ingest.commit import differences
from strata_stats.ingest.facts import believed_ms
from strata_stats.store.engine.database import Connection, Database
from strata_stats.store.players import players
from strata_stats.store.rows import Facts
from strata_stats.store.sessions import imports
from strata_stats.store.sessions.imports import Part, Stored, Summary
from strata_stats.store.sessions.pruned import hash_key
from strata_stats.store.summaries.blocks import Array

_BATCH = 1000
_SAMPLE = 200
"""How many of the sessions that a file lacks are compared with its new events, for each earlier import."""

_Likeness: TypeAlias = frozenset[str]
"""A set of fields in which two events agree."""

_FIELDS = "game_id", "seed", "stage", "outcome", "turns", "duration_ms", "played_ms"
_ALL = frozenset(_FIELDS)
_CLOSE = [_ALL - {name} for name in _FIELDS if name != "duration_ms"]
# Two games seldom last the same number of milliseconds. Without the duration, they can be alike by chance.
_LOOSE = [_ALL - {"duration_ms"}]
_SAME_MOMENT = frozenset({"game_id", "played_ms"})
_SAME_SPAN = _SAME_MOMENT | {"duration_ms"}


class Event(NamedTuple):
    """A valid event in a file."""

    fields: SessionCompleted
    message_id: str
    has_own_id: bool
    """False if the file gives no message id, so that one was made from the fields."""
    received_ms: int


class Originals(NamedTuple):
    """The stored sessions that a file seems to be an edited copy of."""

    parts: list[Part]
    unlisted: dict[str, Facts]
    """The sessions that belong to no import, by their message ids."""


def originals_of(database: Database, events: Iterable[Event]) -> Originals:
    file, events = _Comparison(), iter(events)
    with database.reading() as connection:
        parts, games = imports.parts(connection), imports.games(connection)
    while batch := list(islice(events, _BATCH)):
        with database.reading() as connection:
            file.add(connection, batch)
        # Events that have their own message ids cannot be counted twice, and nor can a new game's.
        unknown = file.new.games | file.erased.games
        if not (file.held or file.contradicted or (unknown and parts) or unknown & games):
            return Originals([], {})
    with database.reading() as connection:
        return Originals(_edited_parts(connection, file, parts), _edited_unlisted(connection, file))


def _edited_parts(connection: Connection, file: "_Comparison", parts: dict[Part, Summary]) -> list[Part]:
    close, loose = [], []
    for part, summary in parts.items():
        held = file.held[part]
        if part in file.contradicted:
            close.append(part)
        elif (file.new or file.erased) and (lacking := summary.sessions - len(held)):
            sample = file.sample_of_lacking(connection, part)
            if (
                file.new.resemble(sample, lacking, _CLOSE)
                or file.erased.resemble(sample, lacking, [_ALL])
                or (held and _may_be_edited(sample, file.new))
            ):
                close.append(part)
            elif file.new.resemble(sample, lacking, _LOOSE):
                loose.append(part)
    return close or loose


def _edited_unlisted(connection: Connection, file: "_Comparison") -> dict[str, Facts]:
    """The unlisted sessions that have an edited counterpart in the file, if enough of them have one.

    Either side may hold much that the other lacks, so half of the smaller side is enough.
    """
    new = file.new
    count, candidates = imports.unlisted(connection, new.games, new.days, new.durations)
    lacking = {key: facts for key, facts in candidates if hash_key(key) not in file.held[None]}
    found: dict[str, Facts] = {}
    for is_undated, likeness in (False, _SAME_SPAN), (True, _ALL - {"played_ms"}):
        some = {key: facts for key, facts in lacking.items() if facts.is_undated == is_undated}
        found |= compress(some.items(), new.are_alike(list(some.values()), likeness))
    return found if 2 * len(found) >= min(count, len(new)) else {}


class _NewEvents:
    """The events of a file that the store lacks, as an eight-byte hash of each of their `_FIELDS`."""

    def __init__(self) -> None:
        self.games: set[str] = set()
        self.days: set[int] = set()
        self.durations: set[int] = set()
        self._hashes = array("Q")
        self._keys: dict[_Likeness, Array] = {}

    def __len__(self) -> int:
        return len(self._hashes) // len(_FIELDS)

    def add(self, event: Event) -> None:
        played_ms = believed_ms(event.fields.completed_at, event.received_ms)
        self._hashes.extend(_hashes_of(vars(event.fields) | {"played_ms": played_ms}))
        self.games.add(event.fields.game_id)
        self.days.add(played_ms // times.MS_PER_DAY)
        self.durations.add(event.fields.duration_ms)

    def resemble(self, sample: Sequence[Facts], lacking: int, likenesses: Iterable[_Likeness]) -> bool:
        """Whether half of a sample of the `lacking` sessions have a counterpart among these events."""
        # The file may also have lost lines, and then fewer of the sample can have one.
        half = max(1, len(sample) * min(1, len(self) / lacking) / 2)
        return self.most_alike(sample, likenesses) >= half

    def most_alike(self, sessions: Sequence[Facts], likenesses: Iterable[_Likeness]) -> int:
        """How many of the sessions are like some new event, by the likeness that fits the most."""
        dated = [facts for facts in sessions if not facts.is_undated]
        undated = [facts for facts in sessions if facts.is_undated]
        return max(
            int(
                self.are_alike(dated, likeness).sum()
                + self.are_alike(undated, likeness - {"played_ms"}).sum()
            )
            for likeness in likenesses
        )

    def are_alike(self, sessions: Sequence[Facts], likeness: _Likeness) -> NDArray[np.bool_]:
        """For each of the sessions, whether some new event agrees with it in the fields of the likeness."""
        if not (sessions and self):
            return np.zeros(len(sessions), np.bool_)
        if likeness not in self._keys:
            self._keys[likeness] = np.sort(_keys_of(self._hashes, likeness))
        hashes = array("Q", (each for facts in sessions for each in _hashes_of(facts._asdict())))
        keys, wanted = self._keys[likeness], _keys_of(hashes, likeness)
        return np.equal(keys.take(keys.searchsorted(wanted), mode="clip"), wanted)


class _Comparison:
    """How the events of a file relate to the sessions that are stored."""

    def __init__(self) -> None:
        self.held: defaultdict[Part | None, set[str]] = defaultdict(set)
        """The hashed message ids of the stored sessions that the file holds unchanged."""
        self.contradicted: set[Part | None] = set()
        """The parts that have a session with the id of one of the file's events, but with other fields."""
        self.new = _NewEvents()
        self.erased = _NewEvents()
        """The events of erased players. The store lacks these even if the file is unchanged, so they show
        an edit only by being equal to stored sessions, as when the file has gained a playerId."""

    def add(self, connection: Connection, batch: list[Event]) -> None:
        session_keys = [(event.fields.game_id, event.fields.session_id or "") for event in batch]
        found = imports.find(connection, [*(event.message_id for event in batch), *session_keys])
        unknown = []
        for event, session_key in zip(batch, session_keys, strict=True):
            stored = found.get(event.message_id) or found.get(session_key)
            if stored and _is_changed(event, stored):
                self.contradicted.add(stored.part)
            elif stored:
                self.held[stored.part].add(stored.message_hash)
            elif not event.has_own_id:
                unknown.append(event)
        for event, is_erased in zip(unknown, _are_erased(connection, unknown), strict=True):
            (self.erased if is_erased else self.new).add(event)

    def sample_of_lacking(self, connection: Connection, part: Part) -> list[Facts]:
        """Sample the sessions of an import that the file lacks.

        A session with a sessionId is recognised by it, so it is sampled only if its game may have been
        renamed.
        """
        may_be_renamed = part.game_id not in self.new.games
        lacking = (
            facts
            for message_hash, facts in imports.sessions_in(connection, part, with_ids=may_be_renamed)
            if message_hash not in self.held[part]
        )
        return list(islice(lacking, _SAMPLE))


def _are_erased(connection: Connection, events: list[Event]) -> list[bool]:
    """For each event, whether its player has been erased."""
    hashes = {named: players.hash_id(named) for event in events if (named := event.fields.player_id)}
    erasures = players.erasures_of(connection, hashes.values())
    return [
        bool((named := event.fields.player_id) and erasures.cover(hashes[named], event.fields.game_id))
        for event in events
    ]


def _may_be_edited(lacking: Sequence[Facts], new: _NewEvents) -> bool:
    """Whether a file that holds only part of an import is an edited copy, and not a rotated log.

    Only the times of the missing sessions can tell the two apart.
    """
    of_its_games = [facts for facts in lacking if facts.game_id in new.games]
    return any(facts.is_undated for facts in of_its_games) or new.most_alike(of_its_games, [_SAME_MOMENT]) > 0


def _is_changed(event: Event, stored: Stored) -> bool:
    if stored.body is None:  # It was pruned, but a message id that is made from the fields changes with them.
        return not event.has_own_id and stored.message_hash != hash_key(event.message_id)
    return bool(differences(event.fields, stored.body))


def _hashes_of(fields: dict[str, object]) -> list[int]:
    return [hash(f"{name} {fields[name]}") % 2**64 for name in _FIELDS]


def _keys_of(hashes: "array[int]", likeness: _Likeness) -> Array:
    """One number for each event, which is equal for those that agree in the fields of the likeness."""
    by_event = np.frombuffer(hashes, np.uint64).reshape(-1, len(_FIELDS))
    keys: Array = by_event @ np.array([name in likeness for name in _FIELDS], np.uint64)
    return keys
