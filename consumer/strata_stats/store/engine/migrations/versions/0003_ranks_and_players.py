"""The listener's keys, and the days whose summaries must be made afresh.

Only the tables change here. `maintenance.upgrade` then works through `outdated_days`, a day at a time.
"""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table("outdated_days", sa.Column("day", sa.Integer, primary_key=True, autoincrement=False))
    op.create_table("stamp_keys", sa.Column("key", KEY, primary_key=True))
    _outdate_leaderboards()
    _add_names_and_links()


def _add_names_and_links() -> None:
    op.create_table(
        "player_names",
        sa.Column("hash", KEY, primary_key=True),
        sa.Column("game_id", KEY, primary_key=True),
        sa.Column("nickname", sa.Text, nullable=False),
        sa.Column("set_ms", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "player_links",
        sa.Column("hash", KEY, primary_key=True),
        sa.Column("game_id", KEY, primary_key=True),
        sa.Column("main_hash", KEY, nullable=False),
        sa.Column("main_id", KEY, nullable=False),
    )
    op.create_index("player_links_by_main", "player_links", ["main_hash"])


def _outdate_leaderboards() -> None:
    """They now close an hour later, and a second try no longer replaces a first that arrived before it."""
    op.execute("INSERT INTO outdated_days (day) SELECT DISTINCT day FROM daily_tallies")
