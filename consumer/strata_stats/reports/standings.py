"""Where a session of a daily stands: its rank, or why it has none."""

from collections.abc import Iterable

from strata_rules import GAME_ID
from strata_stats.reports.base import Figures
from strata_stats.store.engine.database import Connection, Database
from strata_stats.store.rows import Session
from strata_stats.store.summaries import leaderboard
from strata_stats.store.summaries.entries import DailyEntry

# These are read by players and by operators, so none of them says "you".
_WHY_UNRANKED = {
    "late": "The result arrived after the leaderboard had closed, at 01:00 UTC on the next day.",
    "too-fast": "The time is shorter than any hand could make, so it has no rank.",
    "helped": "A win with help has no rank.",
    "failed": "Only a win on the first attempt has a rank.",
    "abandoned": "Only a win on the first attempt has a rank.",
    "not-first": "Only the first attempt at the board has a rank.",
    "other-day": "Only a game that began on the daily's own day has a rank.",
}
_UNVERIFIED = "Only a game that is verified by replay has a rank."
_ANONYMOUS = "Only a game with a player id and a starting time has a rank."


class Standing(Figures):
    rank: int | None = None
    unranked: str | None = None
    """Why there is no rank, as a sentence."""


def standings(database: Database, sessions: Iterable[Session]) -> dict[str, Standing]:
    """By message id, for those of the sessions that claim to be our dailies."""
    ours = (each for each in sessions if each.facts.game_id == GAME_ID)
    dailies = (each for each in ours if each.facts.daily_day is not None or each.facts.mode == "daily")
    with database.reading() as connection:
        return {each.details.message_id: _standing_of(connection, each) for each in dailies}


def why_unranked(entry: DailyEntry) -> str | None:
    return _WHY_UNRANKED.get(entry.standing)


def _standing_of(connection: Connection, session: Session) -> Standing:
    facts = session.facts
    if facts.verdict != "verified":
        return Standing(unranked=_UNVERIFIED)
    if facts.player is None or facts.started_ms is None:
        return Standing(unranked=_ANONYMOUS)
    entry = leaderboard.entry_of(connection, facts.seed, facts.player, facts.rules_version or 0)
    if entry is None or (*entry.score, entry.received_ms) != (
        (facts.turns, facts.duration_ms, facts.started_ms, facts.received_ms)
    ):
        return Standing(unranked=_WHY_UNRANKED["not-first"])
    if reason := why_unranked(entry):
        return Standing(unranked=reason)
    return Standing(rank=leaderboard.place_of(connection, entry).better + 1)
