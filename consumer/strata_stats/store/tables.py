"""The store's tables. A change here needs a migration, and a test fails until it has one."""

from sqlalchemy import (
    BigInteger,
    Column,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    text,
)

metadata = MetaData()

# SQLite numbers only an INTEGER key by itself. Bytewise text sorts alike in both databases, and faster.
Serial = BigInteger().with_variant(Integer, "sqlite")
Key = Text().with_variant(Text(collation="C"), "postgresql")

# Most senders repeat one of the other two ids as the correlation id, and those need no second index.
OWN_CORRELATION = "correlation_id <> message_id AND correlation_id <> coalesce(session_id, '')"


def _partial_index(name: str, *columns: str, where: str, unique: bool = False) -> Index:
    """An event that lacks a field pays nothing for the index on it."""
    return Index(name, *columns, unique=unique, sqlite_where=text(where), postgresql_where=text(where))


sessions = Table(
    "sessions",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("message_id", Key, nullable=False),
    Column("correlation_id", Key),
    Column("causation_id", Key),
    Column("received_ms", BigInteger, nullable=False),
    Column("day", Integer, nullable=False),
    Column("verdict", Key, nullable=False),
    Column("verdict_reason", Text),
    Column("game_id", Key, nullable=False),
    Column("seed", BigInteger, nullable=False),
    Column("stage", Integer, nullable=False),
    Column("outcome", Key, nullable=False),
    Column("turns", Integer, nullable=False),
    Column("duration_ms", BigInteger, nullable=False),
    Column("session_id", Key),
    Column("player_id", Key),
    Column("player_name", Text),
    Column("started_ms", BigInteger),
    Column("completed_ms", BigInteger),
    Column("mode", Key),
    Column("daily_day", Integer),
    Column("attempt", Integer),
    Column("par", Integer),
    Column("undos", Integer),
    Column("hints", Integer),
    Column("body", LargeBinary, nullable=False),
    Index("sessions_by_message", "message_id", unique=True),
    _partial_index(
        "sessions_by_session", "session_id", "game_id", where="session_id IS NOT NULL", unique=True
    ),
    Index("sessions_by_day", "day", "game_id"),
    _partial_index("sessions_by_player", "player_id", "game_id", "day", where="player_id IS NOT NULL"),
    _partial_index("sessions_by_board", "seed", where="started_ms IS NOT NULL"),
    _partial_index("sessions_by_causation", "causation_id", where="causation_id IS NOT NULL"),
    _partial_index("sessions_by_correlation", "correlation_id", where=OWN_CORRELATION),
)

dead_letters = Table(
    "dead_letters",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("fingerprint", Key, nullable=False),
    Column("received_ms", BigInteger, nullable=False),
    Column("reason", Text, nullable=False),
    Column("envelope", Text, nullable=False),
    Column("body", LargeBinary, nullable=False),
    Index("dead_letters_by_fingerprint", "fingerprint", unique=True),
    # An id that an operator has seen must never come to mean another letter.
    sqlite_autoincrement=True,
)

duplicates = Table(
    "duplicates",
    metadata,
    Column("day", Integer, primary_key=True, autoincrement=False),
    Column("messages", BigInteger, nullable=False),
)

erased_players = Table("erased_players", metadata, Column("hash", Key, primary_key=True))
