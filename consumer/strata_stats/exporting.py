"""The whole store out, as a stream."""

import csv
import json
from typing import IO

from strata_events.envelope import EVENT_TYPE, ID_HEADERS, Envelope
from strata_events.lines import write_line
from strata_events.signing import Signer
from strata_stats import times
from strata_stats.plain_text import printable
from strata_stats.store import dead_letters, dump
from strata_stats.store.database import Database

_CSV_COLUMNS = (
    *("messageId", "correlationId", "causationId", "receivedAt", "verdict", "verdictReason"),
    *("gameId", "seed", "stage", "outcome", "turns", "durationMs", "sessionId", "playerId", "playerName"),
    *("startedAt", "completedAt", "mode", "dailyDate", "attempt", "rulesVersion", "moves", "par", "undos"),
    *("hints", "appVersion"),
)


def export_lines(database: Database, out: IO[str], signer: Signer | None) -> None:
    """Everything that `import` needs to rebuild the store. Erasures come first, so that they hold at once."""
    for player_hash in dump.erased_hashes(database):
        print(json.dumps({"erased": player_hash}), file=out)
    for session in dump.sessions(database):
        ids = {name: value for name, value in zip(ID_HEADERS, session.ids, strict=True) if value}
        envelope = Envelope(session.body, {"type": EVENT_TYPE, **ids})
        received_at = times.from_ms(session.received_ms).isoformat()
        print(write_line(signer.sign(envelope) if signer else envelope, receivedAt=received_at), file=out)
    for _, (envelope, moment, reason) in dead_letters.read(database):
        extras = {"receivedAt": moment.isoformat(), "propertyId": envelope.property_id, "deadLetter": reason}
        print(write_line(envelope, **extras), file=out)


def export_csv(database: Database, out: IO[str]) -> None:
    """One row a session, for spreadsheets."""
    writer = csv.writer(out)
    writer.writerow(_CSV_COLUMNS)
    for session in dump.sessions(database):
        ours = [*session.ids, times.from_ms(session.received_ms).isoformat(), session.verdict, session.reason]
        body = json.loads(session.body)
        writer.writerow(map(_cell, ours + [body.get(field) for field in _CSV_COLUMNS[len(ours) :]]))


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
