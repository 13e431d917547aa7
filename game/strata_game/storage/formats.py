"""The tables of a save, and the upgrade from each earlier format. A save's `user_version` is its format."""

import os
import sqlite3

from strata_events import Outbox

FORMAT = 2

TABLES = {
    # This table has one row.
    "settings": """(
        player_id TEXT NOT NULL DEFAULT '',
        secret TEXT NOT NULL DEFAULT '',
        former_secrets TEXT NOT NULL DEFAULT '',
        nickname TEXT NOT NULL DEFAULT '',
        sound INTEGER NOT NULL DEFAULT 1,
        reduced_motion INTEGER NOT NULL DEFAULT 0,
        flat_view INTEGER NOT NULL DEFAULT 0,
        endless_grade INTEGER NOT NULL DEFAULT 1,
        taught INTEGER NOT NULL DEFAULT 0,
        sharing TEXT NOT NULL DEFAULT 'off',
        invited INTEGER NOT NULL DEFAULT 0,
        dsn TEXT
    )""",
    # A session is open while it has a slot. Its outcome and turns follow from its log, and are kept
    # here so that the record needs no replay.
    "sessions": """(
        number INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        slot TEXT,
        rules_version INTEGER NOT NULL,
        stage INTEGER NOT NULL,
        seed INTEGER NOT NULL,
        par INTEGER NOT NULL,
        grade INTEGER,
        mode TEXT NOT NULL,
        daily_date TEXT,
        campaign_board INTEGER,
        started_at TEXT NOT NULL,
        active_ms INTEGER NOT NULL DEFAULT 0,
        attempt INTEGER,
        outcome TEXT,
        turns INTEGER,
        hints INTEGER,
        helped INTEGER NOT NULL DEFAULT 0
    )""",
    "actions": """(
        session INTEGER NOT NULL,
        position INTEGER NOT NULL,
        id TEXT NOT NULL,
        text TEXT NOT NULL,
        active_ms INTEGER NOT NULL,
        PRIMARY KEY (session, position)
    ) WITHOUT ROWID""",
    # The boards of which the player has been shown a move or the solution.
    "helped_boards": """(
        rules_version INTEGER NOT NULL,
        stage INTEGER NOT NULL,
        seed INTEGER NOT NULL,
        UNIQUE (rules_version, stage, seed)
    )""",
    # The statistics server's last answer about each daily, as it came.
    "daily_results": """(
        daily_date TEXT NOT NULL,
        rules_version INTEGER NOT NULL,
        answer BLOB NOT NULL,
        UNIQUE (daily_date, rules_version)
    )""",
}

HAS_IDENTITY = " AND ".join(
    f"typeof({name}) = 'text' AND length({name}) BETWEEN 1 AND 128 AND {name} NOT GLOB '*[^!-~]*'"
    for name in ("player_id", "secret")
)

_INDEXES = (
    "sessions_by_board ON sessions (stage, seed)",
    "open_sessions ON sessions (slot) WHERE slot IS NOT NULL",
)


def format_of(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def columns_of(db: sqlite3.Connection, table: str) -> list[str]:
    return [name for (name,) in db.execute("SELECT name FROM pragma_table_info(?)", (table,))]


def outbox_of(db: sqlite3.Connection) -> Outbox:
    """The player can list every event that was ever sent, so none is pruned."""
    return Outbox(db, keep_delivered=None)


def create_tables(db: sqlite3.Connection) -> None:
    for table, definition in TABLES.items():
        db.execute(f"CREATE TABLE IF NOT EXISTS {table} {definition}")
    for index in _INDEXES:
        db.execute(f"CREATE INDEX IF NOT EXISTS {index}")
    outbox_of(db)
    db.execute(f"PRAGMA user_version = {FORMAT}")


def create(db: sqlite3.Connection) -> None:
    """Make a new player's save in an empty database."""
    create_tables(db)
    db.execute("INSERT INTO settings (sharing) VALUES ('unasked')")
    complete_rows(db, FORMAT)


def upgrade(db: sqlite3.Connection) -> None:
    """Bring a save of format 1 up to date. Format 2 keeps each of its columns."""
    widened = ("settings", "sessions")
    db.execute("DROP INDEX sessions_by_board")
    for table in widened:
        db.execute(f"ALTER TABLE {table} RENAME TO old_{table}")
    create_tables(db)
    for table in widened:
        columns = ", ".join(columns_of(db, f"old_{table}"))
        db.execute(f"INSERT INTO {table} ({columns}) SELECT {columns} FROM old_{table}")
        db.execute(f"DROP TABLE old_{table}")
    complete_rows(db, 1)


def complete_rows(db: sqlite3.Connection, written_in: int) -> None:
    """Fill in whatever rows lack that were written in that format, or that came through damage."""
    # Without its row of settings a save gets the defaults, so a lost "no" to sharing stays a "no".
    db.execute("INSERT INTO settings (nickname) SELECT '' WHERE NOT EXISTS (SELECT 1 FROM settings)")
    if written_in < 2:
        db.execute("UPDATE settings SET secret = ?", (new_secret(),))
    # A server binds an id to its secret, so one is of no use without the other.
    db.execute(
        f"UPDATE settings SET player_id = ?, secret = ? WHERE NOT ({HAS_IDENTITY})",
        (new_player_id(), new_secret()),
    )
    db.execute(
        """INSERT INTO helped_boards SELECT rules_version, stage, seed FROM sessions
        WHERE helped OR number IN (SELECT session FROM actions WHERE text IN ('reveal', ?))
        ON CONFLICT DO NOTHING""",
        ("hint" if written_in < 2 else None,),  # In format 1, every hint showed a move.
    )
    if written_in < 2:
        # Finished games keep the stars that they were given, even if an earlier attempt had help.
        db.execute("UPDATE sessions SET helped = 1 WHERE hints > 0")
        # Format 1 did not tell games finished before the player was asked from those to be sent.
        if db.execute("SELECT sharing FROM settings").fetchone() != ("on",):
            outbox_of(db).move(["waiting"], "held")


def new_player_id() -> str:
    """Wholly random, so that it says nothing about the player, not even when they began."""
    return os.urandom(16).hex()


def new_secret() -> str:
    """What proves to a statistics server that a player id is this player's own."""
    return os.urandom(32).hex()
