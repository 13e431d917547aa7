"""The whole store out, as a stream."""

import csv
import json
from typing import IO

from strata_events.envelope import EVENT_TYPE, ID_HEADERS, Envelope
from strata_events.lines import write_line
from strata_events.signing import Signer
from strata_stats import times
from strata_stats.arrivals import Rejected
from strata_stats.erasure import ERASURE_TYPE
from strata_stats.plain_text import printable
from strata_stats.store.database import Database
from strata_stats.store.dump import Erasure, Stored, everything

_CSV_COLUMNS = (
    "messageId", "correlationId", "causationId", "receivedAt", "verdict", "verdictReason",
    "gameId", "seed", "stage", "outcome", "turns", "durationMs", "sessionId", "playerId", "playerName",
    "startedAt", "completedAt", "mode", "dailyDate", "attempt", "rulesVersion", "moves", "par", "undos",
    "hints", "appVersion",
)  # fmt: skip


def export_lines(database: Database, out: IO[str], signer: Signer | None) -> int:
    """Everything that `import` needs to rebuild the store. Returns the number of lines."""
    sign = signer.sign if signer else lambda envelope: envelope
    count = 0
    for item in everything(database):
        count += 1
        match item:
            case Erasure(player_hash):
                line = write_line(sign(Envelope(json.dumps(player_hash).encode(), {"type": ERASURE_TYPE})))
            case Stored():
                ids = {name: value for name, value in zip(ID_HEADERS, item.ids, strict=True) if value}
                envelope = sign(Envelope(item.body, {"type": EVENT_TYPE, **ids}))
                line = write_line(envelope, receivedAt=times.from_ms(item.received_ms).isoformat())
            case Rejected(envelope, received_at, reason):
                # Never signed by us: it may be dead for want of a signature.
                line = write_line(envelope, receivedAt=received_at.isoformat(), deadLetter=reason)
        print(line, file=out)
    return count


def export_csv(database: Database, out: IO[str]) -> int:
    """One row a session, for spreadsheets. Returns the number of sessions."""
    writer = csv.writer(out)
    writer.writerow(_CSV_COLUMNS)
    count = 0
    for item in everything(database):
        if isinstance(item, Stored):
            count += 1
            ours = [*item.ids, times.from_ms(item.received_ms).isoformat(), item.verdict, item.reason]
            body = json.loads(item.body)
            writer.writerow(map(_cell, ours + [body.get(field) for field in _CSV_COLUMNS[len(ours) :]]))
    return count


def _cell(value: object) -> object:
    if isinstance(value, list):
        value = " ".join(value)
    if not isinstance(value, str):
        return value
    # A spreadsheet runs a cell that starts so, and some split cells at a semicolon too.
    return ";".join(
        f"'{part}" if part.lstrip(' "').startswith(("=", "+", "-", "@")) else part
        for part in printable(value).split(";")
    )
