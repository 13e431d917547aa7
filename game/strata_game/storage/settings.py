"""What the player has chosen, and who they are to a statistics server."""

import sqlite3
from dataclasses import dataclass, field, fields
from typing import Literal, TypeAlias

from strata_rules import nicknames

NICKNAME_LENGTH = 20

Choice: TypeAlias = Literal["unasked", "on", "off"]


@dataclass(frozen=True)
class Settings:
    player_id: str
    secret: str = field(repr=False)
    former_secrets: str = field(repr=False)
    """Those of the player ids that were reset, with spaces between, so that they can still be erased."""
    nickname: str
    sound: bool
    reduced_motion: bool
    flat_view: bool
    endless_grade: int
    taught: bool
    sharing: Choice
    invited: bool
    """Whether the game has asked its one question about sharing."""
    dsn: str | None = field(repr=False)
    """The server or broker that was last chosen. A broker's address may hold a password."""


NAMES = tuple(each.name for each in fields(Settings))


def read_settings(db: sqlite3.Connection) -> Settings:
    """SQLite lets a column hold anything, so each value is made into one that the game can use."""
    saved = dict(zip(NAMES, db.execute(f"SELECT {', '.join(NAMES)} FROM settings").fetchone(), strict=True))
    return Settings(
        player_id=str(saved["player_id"]),
        secret=str(saved["secret"]),
        former_secrets=str(saved["former_secrets"]),
        nickname=(nicknames.clean(str(saved["nickname"])) or "")[:NICKNAME_LENGTH],
        sound=bool(saved["sound"]),
        reduced_motion=bool(saved["reduced_motion"]),
        flat_view=bool(saved["flat_view"]),
        endless_grade=saved["endless_grade"] if saved["endless_grade"] in range(1, 6) else 1,
        taught=bool(saved["taught"]),
        sharing=saved["sharing"] if saved["sharing"] in ("unasked", "on") else "off",
        invited=bool(saved["invited"]),
        dsn=str(saved["dsn"]) if saved["dsn"] else None,
    )
