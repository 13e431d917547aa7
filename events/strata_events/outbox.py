"""Events wait here, in the game's own SQLite file, until a broker has taken them."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple, TypeAlias

from strata_events.envelope import Envelope

State: TypeAlias = Literal["waiting", "delivered", "withheld"]

_TABLE = """
CREATE TABLE IF NOT EXISTS outbox (
    position INTEGER PRIMARY KEY,
    headers TEXT NOT NULL,
    body BLOB NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('waiting', 'delivered', 'withheld')),
    problem TEXT
)"""
_INDEX = "CREATE INDEX IF NOT EXISTS outbox_waiting ON outbox (position) WHERE state = 'waiting'"

PAGE = 1000


class Entry(NamedTuple):
    position: int
    envelope: Envelope
    state: State
    problem: str | None
    """Why the last try did not deliver it."""


class Outbox:
    """`add` and `withhold_waiting` join the caller's transaction: that is what makes this an outbox."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        db.execute(_TABLE)
        db.execute(_INDEX)

    def add(self, envelope: Envelope, state: State = "waiting") -> None:
        self._db.execute(
            "INSERT INTO outbox (headers, body, state) VALUES (?, ?, ?)",
            (json.dumps(envelope.headers), envelope.body, state),
        )

    def withhold_waiting(self) -> int:
        """Cancel every waiting event for good, and say how many there were."""
        query = "UPDATE outbox SET state = 'withheld', problem = NULL WHERE state = 'waiting'"
        return self._db.execute(query).rowcount

    def backlog(self) -> tuple[int, str | None]:
        """How many events wait, and a reason if delivery was tried."""
        query = "SELECT count(*), max(problem) FROM outbox WHERE state = 'waiting'"
        count, problem = self._db.execute(query).fetchone()
        return count, problem

    def pages(self, *, only_waiting: bool = False) -> Iterator[list[Entry]]:
        """The events, oldest first. Each page is read when it is asked for, and holds no lock."""
        which = "state = 'waiting' AND" if only_waiting else ""
        query = f"SELECT * FROM outbox WHERE {which} position > ? ORDER BY position LIMIT {PAGE}"
        after = 0
        while rows := self._db.execute(query, (after,)).fetchall():
            yield [
                Entry(position, Envelope(body, json.loads(headers)), state, problem)
                for position, headers, body, state, problem in rows
            ]
            after = rows[-1][0]

    def settle(self, refusals: Mapping[int, str | None]) -> None:
        """Commit the broker's answers, by position: `None` for an event that it took."""
        taken = [position for position, refusal in refusals.items() if refusal is None]
        with self._db:
            if not self._db.in_transaction:
                self._db.execute("BEGIN IMMEDIATE")
            self._db.execute(
                "UPDATE outbox SET state = 'delivered', problem = NULL"
                " WHERE position IN (SELECT value FROM json_each(?))",
                (json.dumps(taken),),
            )
            self._db.executemany(
                "UPDATE outbox SET problem = ? WHERE position = ? AND state = 'waiting'",
                [(refusal, position) for position, refusal in refusals.items() if refusal],
            )

    def explain_wait(self, problem: str) -> None:
        """Commit a reason that holds for every waiting event."""
        with self._db:
            query = "UPDATE outbox SET problem = ?1 WHERE state = 'waiting' AND problem IS NOT ?1"
            self._db.execute(query, (problem,))
