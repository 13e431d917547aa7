"""Moving a save to another device. An export is a save file itself, and importing one merges it in."""

import heapq
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any, NamedTuple

from strata_events.outbox import State
from strata_game.errors import SaveError
from strata_game.storage import formats, salvage, save_file
from strata_game.storage.identities import Identities
from strata_game.storage.saves import Saves
from strata_game.storage.settings import Choice, read_settings, write_settings

FILE_NAME = "strata-relay-save.sqlite3"
MOST_BYTES = 64 * 2**20
"""Enough for about 55,000 games."""

_UNSENT_BECOMES: dict[Choice, dict[State, State]] = {
    "on": {},
    "unasked": {"waiting": "held"},
    "off": {"waiting": "withheld", "held": "withheld"},
}


class _Stored(NamedTuple):
    """A session as its raw rows, so that one which cannot be replayed here is carried along too."""

    row: dict[str, Any]
    log: list[tuple[Any, ...]]

    @property
    def closed(self) -> bool:
        return self.row["outcome"] is not None

    def is_ahead_of(self, other: "_Stored") -> bool:
        """A finished session is final, though a backup can restore what damage took from its log.

        Of two open ones, the one with more actions is ahead.
        """
        if other.closed:
            return self.closed and set(other.log) < set(self.log)
        return self.closed or len(self.log) > len(other.log)


def export_save(saves: Saves) -> bytes:
    """The whole save, but for the choice to share and its address, which may hold a password."""
    with saves.reporting_errors(), closing(save_file.connect(":memory:")) as copy:
        saves.db.backup(copy)
        write_settings(copy, {"sharing": "unasked", "invited": False, "dsn": ""})
        copy.execute("VACUUM")  # Otherwise the old values would stay in the file's free space.
        return copy.serialize()


def import_save(saves: Saves, data: bytes) -> int:
    """Add the other save's sessions and events, and return how many sessions were new or further on.

    Sessions and events keep their ids, so none is counted twice, here or by a statistics server,
    however often saves go back and forth. Raises `SaveError`, and then nothing has changed.
    """
    with _opened(data) as other, saves.transaction():
        _merge_players(saves, other)
        taken = _merge_sessions(saves, other)
        _merge_events(saves, other)
        saves.db.executemany(
            "INSERT INTO helped_boards VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
            other.execute("SELECT * FROM helped_boards"),
        )
    return taken


@contextmanager
def _opened(data: bytes) -> Iterator[sqlite3.Connection]:
    """The file's rows, in tables of our own making and of the current format."""
    if len(data) > MOST_BYTES:
        raise SaveError(
            f"That file is larger than {MOST_BYTES // 2**20} MB, so it is not a Strata Relay save."
        )
    with closing(save_file.connect(":memory:")) as file, closing(save_file.connect(":memory:")) as copy:
        try:
            file.deserialize(data or b"\0")
            file.execute("PRAGMA writable_schema = ON")  # So that a save that was cut short is known as one.
            save_file.refuse_if_newer(file, "That file")
            is_save = any(
                "player_id" in formats.columns_of(file, each) for each in ("identities", "settings")
            )
        except (sqlite3.DatabaseError, UnicodeDecodeError):
            is_save = False
        if not is_save:
            raise SaveError("That file is not a Strata Relay save: choose one that the game has exported.")
        if not _is_whole(file, len(data)):
            raise SaveError("That save is cut short or damaged, so nothing was imported: copy it again.")
        salvage.copy_readable(file, copy, len(data))
        yield copy


def _is_whole(file: sqlite3.Connection, size: int) -> bool:
    try:
        # SQLite's own check does not notice that the last page has lost its end.
        [(pages_size,)] = file.execute(
            "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        )
        return pages_size <= size and save_file.passes_check(file)
    except (sqlite3.DatabaseError, UnicodeDecodeError):
        return False


def _merge_players(saves: Saves, other: sqlite3.Connection) -> None:
    """The nickname goes with the id that is kept, unless only the other side has one."""
    before, ours, theirs = saves.identities.current, saves.settings, read_settings(other)
    saves.identities.merge(Identities(other))
    first, second = ours, theirs
    if saves.identities.current != before:
        first, second = theirs, ours
        saves.change_settings(erased=False)
        if not (ours.introduced or saves.outbox.counts()):  # Nothing names it, so no server need hear of it.
            saves.identities.drop(before)
    named = first if first.nickname or first.renamed else second
    saves.change_settings(
        nickname=named.nickname, renamed=named.renamed, taught=ours.taught or theirs.taught, introduced=False
    )
    saves.forget_results()


def _merge_sessions(saves: Saves, other: sqlite3.Connection) -> int:
    ours = _stored_sessions(saves.db)
    taken = {
        session_id: stored
        for session_id, stored in _stored_sessions(other).items()
        if session_id not in ours or stored.is_ahead_of(ours[session_id])
    }
    if taken:
        # The history is listed by number, so every session is numbered again, in the order of play.
        kept = [stored for session_id, stored in ours.items() if session_id not in taken]
        saves.db.execute("DELETE FROM actions")
        saves.db.execute("DELETE FROM sessions")
        for stored in heapq.merge(kept, taken.values(), key=lambda each: str(each.row["started_at"])):
            saves.sessions.insert(*stored)
    return len(taken)


def _stored_sessions(db: sqlite3.Connection) -> dict[str, _Stored]:
    logs = defaultdict(list)
    for number, *action in db.execute("SELECT session, position, id, text, active_ms FROM actions"):
        logs[number].append(tuple(action))
    columns = formats.columns_of(db, "sessions")
    rows = (
        dict(zip(columns, row, strict=True)) for row in db.execute("SELECT * FROM sessions ORDER BY number")
    )
    return {row["id"]: _Stored(row, logs[row.pop("number")]) for row in rows}


def _merge_events(saves: Saves, other: sqlite3.Connection) -> None:
    """Importing is no consent: an event that was unsent there obeys the choice that was made here."""
    unsent_becomes = _UNSENT_BECOMES[saves.settings.sharing]
    with_event = {entry.envelope.id_in("correlation_id") for page in saves.outbox.pages() for entry in page}
    finished = {
        session_id for (session_id,) in other.execute("SELECT id FROM sessions WHERE outcome NOT NULL")
    }
    lacking = finished - with_event
    for page in formats.outbox_of(other).pages():
        for entry in page:
            if entry.envelope.id_in("correlation_id") in lacking:
                saves.outbox.add(entry.envelope, unsent_becomes.get(entry.state, entry.state))
