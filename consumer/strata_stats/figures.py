"""The statistics, as the pages, the JSON API and `report` all receive them. None holds a player id."""

import datetime as dt
from typing import Literal, NamedTuple, TypeAlias

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from strata_stats.verification import Verdict

Mode: TypeAlias = Literal["stage", "daily", "custom"]


class Scope(NamedTuple):
    """Which sessions to count: by the UTC date on which they were completed, both ends included."""

    first: dt.date | None = None
    last: dt.date | None = None
    game: str | None = None
    mode: Mode | None = None


class Figures(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True)


class DayOutcomes(Figures):
    date: dt.date
    won: int
    failed: int
    abandoned: int


class Overview(Figures):
    """Mismatches are counted apart, and are in no other figure."""

    sessions: int
    players: int
    won: int
    failed: int
    abandoned: int
    win_rate: float | None
    median_duration_ms: float | None
    verified: int
    mismatches: int
    days: list[DayOutcomes]


class StageFigures(Figures):
    """Shares and means are over the sessions that carry the field in question."""

    game_id: str
    stage: int
    sessions: int
    win_rate: float
    mean_turns: float
    median_duration_ms: float
    mean_over_par: float | None
    hint_rate: float | None
    undo_rate: float | None
    median_turns_when_abandoned: float | None
    players_started: int
    players_won: int
    players_gave_up: int
    mean_attempts_to_first_win: float | None


class DayPlayers(Figures):
    """`back_on_day_1` and `back_on_day_7` count that day's new players, once the later day is over."""

    date: dt.date
    new: int
    returning: int
    back_on_day_1: int | None
    back_on_day_7: int | None


class Players(Figures):
    new: int
    returning: int
    day_1_retention: float | None
    day_7_retention: float | None
    days: list[DayPlayers]


class Report(Overview):
    stages: list[StageFigures]
    retention: Players
    dead_letters: int


class Position(Figures):
    """A board. Lists of cells hold names such as b2, and `levels` runs row by row."""

    levels: list[int]
    stone: list[str]
    charged: list[str]
    source: str
    target: str


class Placing(Figures):
    rank: int
    player_name: str | None
    turns: int
    duration_ms: int
    message_id: str


class Standings(Figures):
    """Of each player's first attempt at the board, if it began on the day and is verified."""

    entrants: int
    wins_by_turns: dict[int, int]
    helped_wins: int
    failed: int
    abandoned: int
    leaderboard: list[Placing]


class Daily(Standings):
    date: dt.date
    number: int
    archetype: str
    description: str
    code: str
    par: int
    board: Position
    solution: list[str] | None
    """Hidden until the day is over."""


class SessionSummary(Figures):
    message_id: str
    game_id: str
    stage: int
    outcome: str
    turns: int
    duration_ms: int
    player_name: str | None
    received_at: dt.datetime
    verdict: Verdict
    verdict_reason: str | None


class SessionDetail(SessionSummary):
    correlation_id: str | None
    causation_id: str | None
    session_id: str | None
    seed: int
    mode: Mode | None
    daily_date: dt.date | None
    attempt: int | None
    hints: int | None
    undos: int | None
    completed_at: dt.datetime | None
    moves_hidden: bool
    moves: list[str] | None
    replay: list[Position] | None
    """The board before the moves and after each, for a verified session."""


class DeadLetterSummary(Figures):
    id: int
    received_at: dt.datetime
    reason: str


class Pipeline(Figures):
    last_received_at: dt.datetime | None
    median_lag_ms: float | None
    """From completion to arrival, over the last thousand sessions."""
    duplicates: int
    dead_letters: int
    latest_dead_letters: list[DeadLetterSummary]
    latest_mismatches: list[SessionSummary]
