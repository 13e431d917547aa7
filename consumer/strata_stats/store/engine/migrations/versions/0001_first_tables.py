"""Sessions, dead letters, the count of duplicates, and erased players."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    serial = sa.BigInteger().with_variant(sa.Integer, "sqlite")
    key = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
    op.create_table(
        "sessions",
        sa.Column("id", serial, primary_key=True),
        sa.Column("message_id", key, nullable=False),
        sa.Column("received_ms", sa.BigInteger, nullable=False),
        sa.Column("day", sa.Integer, nullable=False),
        sa.Column("verdict", key, nullable=False),
        sa.Column("game_id", key, nullable=False),
        sa.Column("seed", sa.BigInteger, nullable=False),
        sa.Column("stage", sa.Integer, nullable=False),
        sa.Column("outcome", key, nullable=False),
        sa.Column("turns", sa.Integer, nullable=False),
        sa.Column("duration_ms", sa.BigInteger, nullable=False),
        sa.Column("player_id", key),
        sa.Column("mode", key),
        sa.Column("started_ms", sa.BigInteger),
        sa.Column("completed_ms", sa.BigInteger),
        sa.Column("daily_day", sa.Integer),
        sa.Column("attempt", sa.Integer),
        sa.Column("par", sa.Integer),
        sa.Column("undos", sa.Integer),
        sa.Column("hints", sa.Integer),
        sa.Column("session_id", key),
        sa.Column("correlation_id", key),
        sa.Column("causation_id", key),
        sa.Column("player_name", sa.Text),
        sa.Column("verdict_reason", sa.Text),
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
