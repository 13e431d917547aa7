"""Messages that could not be stored as sessions, kept whole with the reason."""

import hashlib
import json
import reprlib
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from sqlalchemy import Connection, delete, func, select

from strata_events.envelope import Envelope
from strata_stats import times
from strata_stats.arrivals import Rejected
from strata_stats.store.database import Database
from strata_stats.store.dialects import upsert
from strata_stats.store.tables import dead_letters

_PAGE = 50


def keep(connection: Connection, letters: Sequence[Rejected]) -> None:
    """A letter that is already kept takes the newer reason."""
    rows = {
        (fingerprint := _fingerprint(envelope)): {
            "fingerprint": fingerprint,
            "received_ms": times.to_ms(received_at),
            # Neither database holds all that a sender can put in a header, so these two are ASCII.
            "reason": reason.encode("ascii", "backslashreplace").decode().replace("\0", r"\0"),
            "envelope": json.dumps([_flattened(envelope), envelope.property_id]),
            "body": envelope.body,
        }
        for envelope, received_at, reason in reversed(letters)
    }
    insert = upsert(connection, dead_letters)
    keeping = insert.on_conflict_do_update(
        index_elements=["fingerprint"], set_={"reason": insert.excluded.reason}
    )
    connection.execute(keeping, list(rows.values())[::-1])


def read(database: Database, ids: Collection[int] | None = None) -> Iterator[tuple[int, Rejected]]:
    """Oldest first. No transaction stays open between pages, so the caller may write meanwhile."""
    after = 0
    while True:
        query = select(dead_letters).where(dead_letters.c.id > after).order_by(dead_letters.c.id).limit(_PAGE)
        with database.reading() as connection:
            rows = connection.execute(query if ids is None else query.where(dead_letters.c.id.in_(ids))).all()
        if not rows:
            return
        yield from ((row.id, as_rejected(row)) for row in rows)
        after = rows[-1].id


def as_rejected(row: Any) -> Rejected:
    return Rejected(Envelope(row.body, *json.loads(row.envelope)), times.from_ms(row.received_ms), row.reason)


def count(connection: Connection) -> int:
    return connection.execute(select(func.count()).select_from(dead_letters)).scalar_one()


def remove(database: Database, ids: Collection[int]) -> None:
    with database.writing() as connection:
        connection.execute(delete(dead_letters).where(dead_letters.c.id.in_(ids)))


def _fingerprint(envelope: Envelope) -> str:
    # With the type and the signature too, a forged copy cannot take the place of the real letter.
    named = map(envelope.id_in, ("correlation_id", "causation_id", "type", "Body-Sign"))
    return hashlib.sha256(json.dumps([envelope.message_id, *named]).encode() + envelope.body).hexdigest()


def _flattened(envelope: Envelope) -> dict[str, object]:
    """A retry reads only text and integers. Anything else is described, in a list so as to be neither."""
    return {
        name: value if type(value) in (str, int) or _is_described(value) else [reprlib.repr(value)]
        for name, value in envelope.headers.items()
    }


def _is_described(value: object) -> bool:
    return isinstance(value, list) and [type(each) for each in value] == [str]
