"""Sessions, dead letters, the count of duplicates, and erased players."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    serial = sa.BigInteger().with_variant(sa.Integer, "sqlite")
    key = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
    required: dict[str, Any] = {
        "message_id": key,
        "received_ms": sa.BigInteger(),
        "day": sa.Integer(),
        "verdict": key,
        "game_id": key,
        "seed": sa.BigInteger(),
        "stage": sa.Integer(),
        "outcome": key,
        "turns": sa.Integer(),
        "duration_ms": sa.BigInteger(),
    }
    op.create_table(
        "sessions",
        sa.Column("id", serial, primary_key=True),
        *(sa.Column(name, kind, nullable=False) for name, kind in required.items()),
        *(sa.Column(name, key) for name in ("player_id", "mode")),
        *(sa.Column(name, sa.BigInteger) for name in ("started_ms", "completed_ms")),
        *(sa.Column(name, sa.Integer) for name in ("daily_day", "attempt", "par", "undos", "hints")),
        *(sa.Column(name, key) for name in ("session_id", "correlation_id", "causation_id")),
        *(sa.Column(name, sa.Text) for name in ("player_name", "verdict_reason")),
        sa.Column("body", sa.LargeBinary, nullable=False),
    )
    op.create_index("sessions_by_message", "sessions", ["message_id"], unique=True)
    op.create_index("sessions_by_day", "sessions", ["day", "game_id"])
    own_correlation = "correlation_id <> message_id AND correlation_id <> coalesce(session_id, '')"
    for name, columns, condition in (
        ("session", ["session_id", "game_id"], "session_id IS NOT NULL"),
        ("player", ["player_id", "game_id", "day"], "player_id IS NOT NULL"),
        ("board", ["seed"], "started_ms IS NOT NULL"),
        ("causation", ["causation_id"], "causation_id IS NOT NULL"),
        ("correlation", ["correlation_id"], own_correlation),
    ):
        where, unique = sa.text(condition), name == "session"
        op.create_index(
            f"sessions_by_{name}",
            "sessions",
            columns,
            unique=unique,
            sqlite_where=where,
            postgresql_where=where,
        )

    op.create_table(
        "dead_letters",
        sa.Column("id", serial, primary_key=True),
        sa.Column("fingerprint", key, nullable=False),
        sa.Column("received_ms", sa.BigInteger, nullable=False),
        sa.Column("reason", sa.Text, nullable=False),
        sa.Column("envelope", sa.Text, nullable=False),
        sa.Column("body", sa.LargeBinary, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("dead_letters_by_fingerprint", "dead_letters", ["fingerprint"], unique=True)
    op.create_table(
        "duplicates",
        sa.Column("day", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("messages", sa.BigInteger, nullable=False),
    )
    op.create_table("erased_players", sa.Column("hash", key, primary_key=True))
