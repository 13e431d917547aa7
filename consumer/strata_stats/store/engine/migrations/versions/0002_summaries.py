"""Rules versions, summaries, leaderboards, pruning, erasure within one game, secrets, and the SQL view.

Only the tables change here. Sessions that exist are left in `sessions_0001`, and `maintenance.upgrade`
moves them over in batches, so that a large store shows its progress and survives being interrupted.
"""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

SERIAL = sa.BigInteger().with_variant(sa.Integer, "sqlite")
KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    _set_old_sessions_aside()
    _create_sessions()
    _create_pruned_sessions()
    _create_summaries()
    _create_players()
    _create_leaderboard()
    _create_secrets_and_hidden_names()
    _create_view()
    for name in ("kind", "source", "whole_sha256", "player_hash"):
        op.add_column("dead_letters", sa.Column(name, KEY))
    op.add_column("dead_letters", sa.Column("whole_length", sa.BigInteger))


def _set_old_sessions_aside() -> None:
    if not op.get_bind().scalar(
        sa.text("SELECT EXISTS (SELECT 1 FROM sessions UNION ALL SELECT 1 FROM dead_letters)")
    ):
        op.drop_table("sessions")
        return
    for name in ("message", "day", "session", "player", "board", "causation", "correlation"):
        op.drop_index(f"sessions_by_{name}")
    op.rename_table("sessions", "sessions_0001")


def _fact_columns() -> list[sa.Column[Any]]:
    return [
        *_columns(sa.BigInteger, "played_ms received_ms seed duration_ms", nullable=False),
        *_columns(sa.BigInteger, "started_ms"),
        *_columns(sa.Integer, "day stage turns", nullable=False),
        *_columns(sa.Integer, "player rules_version grade campaign_board daily_day attempt par undos hints"),
        *_columns(KEY, "verdict game_id outcome", nullable=False),
        *_columns(KEY, "mode app_version"),
    ]


def _create_sessions() -> None:
    op.create_table(
        "sessions",
        sa.Column("id", SERIAL, primary_key=True),
        *_fact_columns(),
        sa.Column("message_id", KEY, nullable=False),
        *_columns(KEY, "correlation_id causation_id session_id player_id"),
        *_columns(sa.Text, "player_name verdict_reason"),
        sa.Column("body", sa.LargeBinary, nullable=False),
    )
    _index("sessions", "by_message", "message_id", unique=True)
    _index("sessions", "by_day", "day game_id")
    _index("sessions", "by_session", "session_id game_id", "session_id IS NOT NULL", unique=True)
    _index("sessions", "by_player", "player_id game_id day player_name", "player_id IS NOT NULL")
    _index("sessions", "by_name", "player_name", "player_name IS NOT NULL AND player_id IS NULL")
    _index("sessions", "by_board", "seed player", "started_ms IS NOT NULL")
    _index("sessions", "by_causation", "causation_id", "causation_id IS NOT NULL")
    own_correlation = "correlation_id <> message_id AND correlation_id <> coalesce(session_id, '')"
    _index("sessions", "by_correlation", "correlation_id", own_correlation)
    _index("sessions", "mismatched", "received_ms", "verdict = 'mismatch'")
    unknown = "verdict_reason IN ('unknown rules version', 'unknown stage')"
    _index("sessions", "of_unknown_rules", "rules_version stage", unknown)


def _create_pruned_sessions() -> None:
    op.create_table(
        "pruned_sessions",
        sa.Column("id", SERIAL, primary_key=True),
        *_fact_columns(),
        sa.Column("message_hash", KEY, nullable=False),
        sa.Column("session_hash", KEY),
    )
    _index("pruned_sessions", "by_message", "message_hash", unique=True)
    _index("pruned_sessions", "by_day", "day")
    _index("pruned_sessions", "by_session", "session_hash", "session_hash IS NOT NULL")
    _index("pruned_sessions", "by_player", "player", "player IS NOT NULL")


def _create_summaries() -> None:
    blobs = "players duration_ms player step outcome time_ms turns par hints undos grade board"
    op.create_table(
        "summaries",
        sa.Column("id", SERIAL, primary_key=True),
        *_columns(sa.Integer, "day sessions won failed", nullable=False),
        *_columns(KEY, "game_id verdict track", nullable=False),
        *_columns(KEY, "mode app_version"),
        sa.Column("rules_version", sa.Integer),
        *_columns(sa.LargeBinary, blobs, nullable=False),
    )
    _index("summaries", "by_day", "day game_id track mode app_version rules_version verdict sessions")
    if op.get_bind().dialect.name == "postgresql":
        # Compressing the arrays would slow every batch and every page, to save a few bytes a session.
        for name in blobs.split():
            op.execute(f"ALTER TABLE summaries ALTER {name} SET STORAGE EXTERNAL")
        # A block that fits in a page stays there, since each array that is moved out costs a lookup.
        op.execute("ALTER TABLE summaries SET (toast_tuple_target = 8160)")


def _create_players() -> None:
    op.create_table(
        "players",
        sa.Column("number", sa.Integer, primary_key=True),
        *_columns(KEY, "hash game_id", nullable=False),
    )
    _index("players", "by_hash", "hash game_id", unique=True)

    # An erasure that names no game holds for every game, as all of them did before.
    op.rename_table("erased_players", "erased_players_0001")
    op.create_table(
        "erased_players", *(sa.Column(name, KEY, primary_key=True) for name in ("hash", "game_id"))
    )
    op.execute("INSERT INTO erased_players (hash, game_id) SELECT hash, '' FROM erased_players_0001")
    op.drop_table("erased_players_0001")


def _create_leaderboard() -> None:
    op.create_table(
        "daily_entries",
        *_columns(sa.BigInteger, "seed duration_ms started_ms received_ms", nullable=False),
        *_columns(sa.Integer, "player rules_version day turns", nullable=False),
        sa.Column("standing", KEY, nullable=False),
        sa.PrimaryKeyConstraint("seed", "player", "rules_version"),
        sqlite_with_rowid=False,
    )
    order = "turns duration_ms started_ms received_ms player"
    _index("daily_entries", "by_score", f"day rules_version standing {order}")
    op.create_table(
        "daily_tallies",
        *_columns(sa.Integer, "day rules_version turns entries", nullable=False),
        sa.Column("standing", KEY, nullable=False),
        sa.Column("band", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("day", "rules_version", "standing", "turns", "band"),
        sqlite_with_rowid=False,
    )


def _create_secrets_and_hidden_names() -> None:
    op.create_table(
        "secrets",
        sa.Column("secret_hash", KEY, primary_key=True),
        *_columns(KEY, "hash game_id", nullable=False),
    )
    _index("secrets", "by_player", "hash game_id", unique=True)
    op.create_table("hidden_names", *(sa.Column(name, KEY, primary_key=True) for name in ("hash", "game_id")))


def _create_view() -> None:
    if op.get_bind().dialect.name == "sqlite":
        instant = "strftime('%Y-%m-%dT%H:%M:%fZ', {} / 1000.0, 'unixepoch')"
        day = "date({} * 86400, 'unixepoch')"
        event = "CAST(body AS TEXT)"
        moves = f"json_extract({event}, '$.moves')"
    else:
        instant = "to_timestamp({} / 1000.0)"
        day = "DATE '1970-01-01' + {}"
        # PostgreSQL's JSON operators fail on an escaped NUL, which a game's own field may hold.
        event = (
            r"regexp_replace(convert_from(body, 'UTF8'), '(?<!\\)((\\\\)*)\\u0000', '\1\\ufffd', 'g')::json"
        )
        moves = f"nullif(({event} -> 'moves')::text, 'null')::json"
    op.execute(f"""
        CREATE VIEW game_sessions AS SELECT
            message_id, correlation_id, causation_id, session_id, game_id, player_id, player_name,
            {day.format("day")} AS day,
            {instant.format("started_ms")} AS started_at,
            {instant.format("played_ms")} AS completed_at,
            {instant.format("received_ms")} AS received_at,
            mode, app_version, rules_version, stage, seed, grade, campaign_board,
            {day.format("daily_day")} AS daily_date,
            attempt, outcome, turns, duration_ms, par, undos, hints, verdict, verdict_reason,
            {moves} AS moves,
            {event} AS event
        FROM sessions
    """)


def _columns(kind: Any, names: str, *, nullable: bool = True) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=nullable) for name in names.split()]


def _index(table: str, name: str, columns: str, where: str | None = None, *, unique: bool = False) -> None:
    condition = sa.text(where) if where else None
    op.create_index(
        f"{table}_{name}",
        table,
        columns.split(),
        unique=unique,
        sqlite_where=condition,
        postgresql_where=condition,
    )
