"""Messages wait here, in the program's own database, until a broker has taken them."""

import json
from collections import Counter, defaultdict
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

from strata_events import storage
from strata_events.envelope import Envelope, Refusal
from strata_events.outgoing import prepare
from strata_events.storage.interface import Lender, Parameters, Unattached
from strata_events.storage.tables import STATES

if TYPE_CHECKING:
    from strata_events.message import Message

State: TypeAlias = Literal["waiting", "held", "delivered", "withheld", "refused"]
"""Only `waiting` messages are sent. The program may set others aside for now (`held`) or for good
(`withheld`). A message is `refused` when it can never be delivered."""

PAGE = 1000
DAMAGED = "This row of the outbox is damaged, so its message cannot be sent."


class Row(NamedTuple):
    position: int
    envelope: Envelope
    state: State
    problem: str | None
    """Why the last try did not deliver it."""


class Outbox:
    """The table `outbox` in the caller's database. Only on a sqlite3 connection is it made if it is missing.

    `db` is a connection or a session of sqlite3, psycopg, SQLAlchemy or Django. `add`, `move` and `replace`
    join its transaction, so a message is stored together with the change that it reports, or not at all.
    For reading and delivering, a URL or an engine will do. After each delivery, only the newest
    `keep_delivered` of the delivered rows are kept. With `None`, all of them are.
    """

    def __init__(self, db: object, *, keep_delivered: int | None = 1000) -> None:
        self._db, self._keep_delivered = storage.connection_to(db), keep_delivered

    def add(
        self,
        message: "Message | Envelope",
        state: State = "waiting",
        *,
        headers: Mapping[str, str] | None = None,
        delay: float = 0,
    ) -> None:
        self._db.execute(*self._insertion(prepare(message, headers, delay), state))

    async def add_async(
        self,
        message: "Message | Envelope",
        state: State = "waiting",
        *,
        headers: Mapping[str, str] | None = None,
        delay: float = 0,
    ) -> None:
        await self._db.execute_async(*self._insertion(prepare(message, headers, delay), state))

    def move(self, states: Iterable[State], to: State) -> int:
        """Give every message in one of these states a new state, and return how many there were."""
        query = f"UPDATE outbox SET state = :to, problem = NULL WHERE {self._among('state', 'TEXT')}"
        return self._db.execute(query, {"to": to, "each": json.dumps(_checked(states))}).changed

    def replace(self, position: int, envelope: Envelope, state: State) -> None:
        self._db.execute(
            "UPDATE outbox SET headers = :headers, body = :body, state = :state, problem = NULL"
            " WHERE position = :position",
            _columns(envelope, state) | {"position": position},
        )

    def counts(self) -> Counter[State]:
        counts: Counter[State] = Counter()
        for state, count in self._db.execute("SELECT state, count(*) FROM outbox GROUP BY state", {}).rows:
            counts[state if state in STATES else "refused"] += count
        return counts

    def backlog(self) -> tuple[int, str | None]:
        """How many messages are waiting, and a reason if delivery has been tried."""
        query = "SELECT count(*), max(problem) FROM outbox WHERE state = 'waiting'"
        [(count, problem)] = self._db.execute(query, {}).rows
        return count, _as_text(problem)

    def pages(self, *states: State) -> Iterator[list[Row]]:
        """The messages in these states, or all of them, oldest first. No lock is held between pages."""
        # A partial index is used only when the state is written into the query.
        wanted, after = " OR ".join(f"state = '{state}'" for state in _checked(states)) or "1 = 1", 0
        while page := self._page(wanted, after):
            yield page
            after = page[-1].position

    def waiting(self, *, untried_only: bool = False) -> Generator[dict[int, Envelope], None, None]:
        """Pages of envelopes to send, by position. A damaged row is marked as refused and left out.

        On PostgreSQL, no other relay takes a page until the next is asked for. Every pass starts at the
        first waiting row, so one that is committed late, with an earlier position, is not skipped.
        """
        wanted, after = "state = 'waiting'" + " AND problem IS NULL" * untried_only, 0
        while True:
            with self._db.holding_rows():
                if not (page := self._page(wanted, after, self._db.dialect.skip_locked)):
                    return
                self.settle({row.position: Refusal(DAMAGED, True) for row in page if row.state != "waiting"})
                if sound := {row.position: row.envelope for row in page if row.state == "waiting"}:
                    self._db.write()  # This fails if SQLite is locked, before anything is sent in vain.
                    yield sound
            after = page[-1].position

    def settle(self, answers: Mapping[int, Refusal | None]) -> None:
        """Record the answer for each position, where `None` means that the message was delivered."""
        positions: defaultdict[Refusal | None, list[int]] = defaultdict(list)
        for position, answer in answers.items():
            positions[answer].append(position)
        if positions:
            self._db.write(*(self._settlement(answer, each) for answer, each in positions.items()))
        for answer, each in positions.items():
            if answer and answer.permanent:
                import logging  # A program that only adds messages does not have to load it.

                log = logging.getLogger("strata_events")
                log.warning(
                    "%d of the outbox's messages can never be delivered. %s", len(each), answer.reason
                )

    def explain_wait(self, problem: str) -> None:
        """Record a reason that holds for every waiting message."""
        rows = self._unlocked("state = 'waiting' AND (problem IS NULL OR problem <> :problem)")
        self._db.write((f"UPDATE outbox SET problem = :problem WHERE {rows}", {"problem": problem}))

    def prune(self) -> None:
        """Delete the delivered rows that are older than the newest `keep_delivered`."""
        # The newest row always stays. Otherwise SQLite would give its position to a new message, which a
        # second relay, still sending the old one, would then mark as delivered.
        rows = self._unlocked(
            "state = 'delivered' AND position < (SELECT max(position) FROM outbox) AND position <= ("
            "SELECT position FROM outbox WHERE state = 'delivered'"
            " ORDER BY position DESC LIMIT 1 OFFSET :keep)"
        )
        if self._keep_delivered is not None:
            self._db.write((f"DELETE FROM outbox WHERE {rows}", {"keep": self._keep_delivered}))

    @cached_property
    def connections(self) -> Lender:
        """The connections through which it is delivered."""
        return self._db.own_pool() or storage.pool_at(self._db.address())

    @contextmanager
    def committed(self) -> Iterator["Outbox"]:
        """This outbox as any thread may use it, showing only what has been committed.

        Raises `OutboxBusyError` if an open transaction keeps it from being read or written.
        """
        with self.connections.borrow() as db:
            view = copy(self)
            view._db = db
            yield view

    def _insertion(self, envelope: Envelope, state: State) -> tuple[str, Parameters]:
        if isinstance(self._db, Unattached):
            raise TypeError(
                "This outbox is in none of your transactions: to add a message, "
                "make one from the connection or the session that you are writing with."
            )
        query = "INSERT INTO outbox (headers, body, state) VALUES (:headers, :body, :state)"
        return query + self._db.dialect.notify, _columns(envelope, state)

    def _settlement(self, answer: Refusal | None, positions: list[int]) -> tuple[str, Parameters]:
        query = (
            f"UPDATE outbox SET state = :state, problem = :problem WHERE {self._among('position', 'BIGINT')}"
        )
        each = json.dumps(positions)
        if not answer:
            return query, {"each": each, "state": "delivered", "problem": None}
        state = "refused" if answer.permanent else "waiting"
        return f"{query} AND state = 'waiting'", {"each": each, "state": state, "problem": answer.reason}

    def _page(self, wanted: str, after: int, lock: str = "") -> list[Row]:
        query = (
            "SELECT position, headers, body, state, problem FROM outbox"
            f" WHERE ({wanted}) AND position > :after ORDER BY position LIMIT {PAGE}{lock}"
        )
        return [_row(*row) for row in self._db.execute(query, {"after": after}).rows]

    def _among(self, column: str, kind: str) -> str:
        return self._db.dialect.among.format(column, kind)

    def _unlocked(self, condition: str) -> str:
        """Leaves out what another relay has taken, so that two never wait for each other."""
        return f"position IN (SELECT position FROM outbox WHERE {condition}{self._db.dialect.skip_locked})"


def _checked(states: Iterable[State]) -> list[State]:
    if isinstance(states, str):
        raise TypeError(f"Give the states as a list, such as [{states!r}].")
    if unknown := set(states := list(states)) - set(STATES):
        raise ValueError(f"An outbox has no state {unknown.pop()!r}.")
    return states


def _columns(envelope: Envelope, state: State) -> dict[str, object]:
    """The table has no column for the `message_id` property, so that is kept as the header."""
    from_property = {"message_id": envelope.message_id} if envelope.property_id else {}
    return {
        "headers": json.dumps({**envelope.headers, **from_property}),
        "body": envelope.body,
        "state": state,
    }


def _row(position: int, headers: Any, body: Any, state: Any, problem: Any) -> Row:
    try:
        table = json.loads(headers.encode() if type(headers) is str else headers)
    except (TypeError, ValueError, RecursionError):
        table = None
    if type(body) is not bytes:
        as_bytes = body.encode(errors="surrogateescape") if type(body) is str else None
        body = bytes(body) if type(body) is memoryview else as_bytes
    if type(table) is dict and body is not None and state in STATES:
        return Row(position, Envelope(body, table), state, _as_text(problem))
    was_settled = state in ("delivered", "withheld")
    return Row(position, Envelope(body or b"", {}), state if was_settled else "refused", DAMAGED)


def _as_text(value: object) -> str | None:
    return value.encode(errors="replace").decode() if isinstance(value, str) else None
