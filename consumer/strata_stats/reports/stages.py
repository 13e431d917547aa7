"""How far players get, and how each step goes: the ladder's stages, the campaign's boards, endless grades.

A player stops at the furthest step that they have ever played, in any dates and with any version. They
stop after a loss if they have never won it, and after a win if they won it and never began a later one.
Winning the last step is finishing, not stopping. A campaign board that was replaced has figures of its own,
beside those of the board that took its place, and winning either of them passes that step.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from pyroaring import BitMap

from strata_rules import GAME_ID, campaign
from strata_rules.rulesets import CLASSIC
from strata_stats.reports.base import Figures, Rate, median, ratio
from strata_stats.reports.boards import is_replaced
from strata_stats.store.engine.database import Database
from strata_stats.store.queries import scans
from strata_stats.store.queries.scans import Frame
from strata_stats.store.queries.scope import Scope
from strata_stats.store.rows import ABSENT, NO_PLAYER
from strata_stats.store.summaries import blocks
from strata_stats.store.summaries.blocks import ABANDONED, WON, Array, Measures, Track
from strata_stats.times import MS_PER_DAY

_MOST_STEPS = 500
_MOST_OF_OUR_STEPS = 100
"""The most steps listed for our game. It has fewer on any track, so any more are forged."""

_FOR_PROGRESS = ("player", "step", "outcome")
_FOR_TALLIES = (*_FOR_PROGRESS, "duration_ms", "time_ms", "turns", "par", "hints", "undos")
_OUR_LAST_STEPS = {"ladder": len(CLASSIC.ladder), "campaign": len(campaign.BOARDS)}
_NEVER = np.iinfo(np.int64).max


class StageFigures(Figures):
    """Shares and means are over the sessions that carry the field in question."""

    game_id: str
    stage: int
    """The ladder's stage, the board's place in the campaign, or the grade in endless play."""
    is_replaced: bool
    """Whether this is a campaign board that the game no longer has. It is listed before its replacement."""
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
    """How many players stopped here, after a loss or after a win."""
    stopped_after_loss: int
    stopped_after_win: int
    lost: Rate
    """The players who stopped here, out of those who started."""
    mean_attempts_to_first_win: float | None
    """Players who have a session with no time are left out, since their tries have no order."""


class Funnel(Figures):
    stages: list[StageFigures]
    """Our game comes first, and then the most played."""
    is_cut_short: bool
    """Whether there are more steps than are listed."""


def stages(database: Database, scope: Scope) -> Funnel:
    """The ladder. Dailies and typed codes are no part of it, and show only if their mode is asked for."""
    return funnel(database, scope, "ladder" if scope.mode is None or scope.mode == "stage" else scope.mode)


def funnel(database: Database, scope: Scope, track: Track) -> Funnel:
    with database.reading() as connection:
        sessions = scans.sessions_by(connection, scope, "game_id")
        # In this order, a list that is cut short loses the least.
        ranking = sorted(sessions, key=lambda game: (game != GAME_ID, -sessions[game], game))
        progress, undated = _Progress(track), BitMap()
        tallies = _Tallies(ranking, _MOST_OF_OUR_STEPS if scope.game == GAME_ID else _MOST_STEPS)
        wanted = (*_FOR_TALLIES, "rules") if track == "campaign" else _FOR_TALLIES
        for frame in scans.frames(connection, scope, track, wanted):
            progress.add(frame)
            tallies.add(frame)
            if any(frame.are_undated):
                undated.update(frame.measures["player"][frame.undated()].tolist())
        if any(scope) and tallies.by_step:
            for frame in scans.frames_outside(connection, scope, track, _FOR_PROGRESS):
                progress.add(frame)
    figures = [
        tally.figures(ranking[step.game_rank], step, progress, undated)
        for step, tally in sorted(tallies.by_step.items())
    ]
    return Funnel(stages=figures, is_cut_short=tallies.is_cut_short)


class _Step(NamedTuple):
    """A step of a game. The fields are in the order by which steps are listed."""

    game_rank: int
    number: int
    is_current: bool


class _Progress:
    """How far each player has ever got: twice their furthest step, and one more if they have won it."""

    def __init__(self, track: Track) -> None:
        self.furthest: Array = np.zeros(0, np.int32)
        self._highest_steps: dict[str, int] = {}
        self._our_last_step = _OUR_LAST_STEPS.get(track)

    def add(self, frame: Frame) -> None:
        player, step, outcome = (frame.measures[name] for name in _FOR_PROGRESS)
        if (missing := int(player.max()) + 1 - len(self.furthest)) > 0:
            self.furthest = np.append(self.furthest, np.zeros(missing, np.int32))
        np.maximum.at(self.furthest, player, 2 * step.astype(np.int32) + (outcome == WON))
        self._highest_steps[frame.game_id] = max(self._highest_steps.get(frame.game_id, 0), int(step.max()))

    def last_step(self, game_id: str) -> int:
        """The step whose win finishes a game. For another game, it is the highest that was played."""
        return (game_id == GAME_ID and self._our_last_step) or self._highest_steps[game_id]


class _Tally:
    """The running figures of one step. Sessions must be added in the order of their days."""

    def __init__(self) -> None:
        self.sessions = self.won = self.turns = self.over_par = self.wins_with_par = 0
        self.used = {"hints": 0, "undos": 0}
        self.told = {"hints": 0, "undos": 0}
        self.durations: list[Array] = []
        self.turns_when_abandoned: list[Array] = []
        self.winners: Array = np.empty(0, np.intp)
        self.early_losses: list[Array] = []
        """The player of each session that was lost before that player's first win."""

    def add(self, measures: Measures, first_win: Array) -> None:
        """`first_win` is scratch space that holds `_NEVER` for each player, and is left as it was.

        All the steps share it, since filling one for each would cost more than counting their sessions.
        """
        turns, par, won = measures["turns"], measures["par"], measures["outcome"] == WON
        with_par = won & (par != ABSENT)
        self.sessions += len(won)
        self.won += _count(won)
        self.turns += int(turns.sum())
        self.wins_with_par += _count(with_par)
        self.over_par += int((turns * with_par).sum()) - int((par * with_par).sum())
        for name in self.used:
            self.used[name] += _count(measures[name] > 0)
            self.told[name] += _count(measures[name] != ABSENT)
        self.durations.append(measures["duration_ms"].copy())  # A view would keep the whole frame alive.
        self.turns_when_abandoned.append(turns.compress(measures["outcome"] == ABANDONED))
        self._add_attempts(measures["player"].astype(np.intp), measures["played_ms"], won, first_win)

    def _add_attempts(self, player: Array, played_ms: Array, won: Array, first_win: Array) -> None:
        wins = np.flatnonzero(won)
        first_win[self.winners] = first_win[NO_PLAYER] = -_NEVER
        np.minimum.at(first_win, player.take(wins), played_ms.take(wins))
        is_early = played_ms <= first_win.take(player)
        self.early_losses.append(player.compress(is_early & ~won).astype(np.uint32))
        # Two wins can end at one moment. To count the player once, keep the one whose index is written last.
        new = player.compress(is_early & won)
        first_win[new] = indexes = np.arange(len(new))
        self.winners = np.append(self.winners, new.compress(first_win.take(new) == indexes))
        first_win[self.winners] = first_win[NO_PLAYER] = _NEVER

    def figures(self, game_id: str, step: _Step, progress: _Progress, undated: BitMap) -> StageFigures:
        losses = np.bincount(np.concatenate(self.early_losses), minlength=self.winners.max(initial=0) + 1)
        dated_winners = np.setdiff1d(self.winners, undated.to_array()) if undated else self.winners
        tries = int(losses[dated_winners].sum()) + len(dated_winners)
        losses[self.winners] = 0
        losers = np.flatnonzero(losses > 0)
        after_loss = _count(progress.furthest[losers] == 2 * step.number)
        is_last = step.number >= progress.last_step(game_id)
        after_win = 0 if is_last else _count(progress.furthest[self.winners] == 2 * step.number + 1)
        started = len(self.winners) + len(losers)
        return StageFigures(
            game_id=game_id,
            stage=step.number,
            is_replaced=not step.is_current,
            sessions=self.sessions,
            win_rate=self.won / self.sessions,
            mean_turns=self.turns / self.sessions,
            median_duration_ms=median(self.durations) or 0,
            mean_over_par=ratio(self.over_par, self.wins_with_par),
            hint_rate=ratio(self.used["hints"], self.told["hints"]),
            undo_rate=ratio(self.used["undos"], self.told["undos"]),
            median_turns_when_abandoned=median(self.turns_when_abandoned),
            players_started=started,
            players_won=len(self.winners),
            players_gave_up=after_loss + after_win,
            stopped_after_loss=after_loss,
            stopped_after_win=after_win,
            lost=Rate(count=after_loss + after_win, base=started),
            mean_attempts_to_first_win=ratio(tries, len(dated_winners)),
        )


class _Tallies:
    """A tally for each of the first steps, up to a limit."""

    def __init__(self, ranking: list[str], limit: int) -> None:
        self._limit = limit
        self.by_step: dict[_Step, _Tally] = {}
        self.is_cut_short = False
        self._ranks = {game: rank for rank, game in enumerate(ranking)}
        self._last_listed = _Step(len(ranking), 0, True)
        self._first_win: Array = np.empty(0, np.int64)

    def add(self, frame: Frame) -> None:
        rank = self._ranks[frame.game_id]
        if (missing := int(frame.measures["player"].max()) + 1 - len(self._first_win)) > 0:
            self._first_win = np.append(self._first_win, np.full(missing, _NEVER))
        for step, measures in _by_step(frame, rank) if rank <= self._last_listed.game_rank else ():
            if step > self._last_listed:
                return
            self.by_step.setdefault(step, _Tally()).add(measures, self._first_win)
            if len(self.by_step) > self._limit:
                del self.by_step[max(self.by_step)]
                self._last_listed, self.is_cut_short = max(self.by_step), True


def _by_step(frame: Frame, game_rank: int) -> Iterator[tuple[_Step, Measures]]:
    measures = dict(frame.measures)
    measures["played_ms"] = frame.day_of_each() * MS_PER_DAY + measures.pop("time_ms")
    order = np.argsort(measures["step"], kind="stable")
    measures = {name: values.take(order) for name, values in measures.items()}
    steps = measures["step"]
    ends = [*(np.flatnonzero(steps[1:] != steps[:-1]) + 1).tolist(), len(steps)]
    for start, end in zip([0, *ends], ends, strict=False):
        number, here = int(steps[start]), {name: values[start:end] for name, values in measures.items()}
        if frame.game_id == GAME_ID and "rules" in here and (old := is_replaced(number, here["rules"])).any():
            yield _Step(game_rank, number, False), blocks.where(here, old)
            here = blocks.where(here, ~old)
        if len(here["step"]):
            yield _Step(game_rank, number, True), here


def _count(marks: Array) -> int:
    return int(np.count_nonzero(marks))
