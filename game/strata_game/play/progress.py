"""What a player's finished games add up to: tallies, the daily streak, and progress through the campaign."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import date, timedelta
from typing import NamedTuple, TypeVar

from strata_game.play.session import Session
from strata_rules import campaign
from strata_rules.rulesets import CLASSIC, GRADED

Key = TypeVar("Key")

_DAY = timedelta(days=1)


class SessionGroup(NamedTuple):
    """A group of finished sessions that are alike in everything that the record counts."""

    rules: int
    stage: int
    grade: int | None
    campaign_seed: int | None
    """The board's seed, if it was played in the campaign."""
    daily_date: date | None
    on_the_day: bool
    stars: int
    sessions: int
    fastest_ms: int | None
    """The best time among the group's first tries. A board that is already known is no test of speed."""

    @classmethod
    def of(cls, session: Session) -> "SessionGroup":
        setup, puzzle = session.setup, session.setup.puzzle
        return cls(
            puzzle.rules,
            puzzle.stage.number,
            setup.grade,
            puzzle.seed if setup.campaign_board else None,
            setup.daily_date,
            session.is_on_its_day(),
            session.stars,
            sessions=1,
            fastest_ms=session.active_ms if session.attempt == 1 else None,
        )


class Tally(NamedTuple):
    played: int = 0
    won: int = 0
    best_stars: int = 0
    three_star_wins: int = 0
    best_ms: int | None = None
    """The fastest three-star win at a first try."""

    @classmethod
    def of(cls, results: Collection[SessionGroup]) -> "Tally":
        return cls(
            sum(each.sessions for each in results),
            sum(each.sessions for each in results if each.stars),
            max((each.stars for each in results), default=0),
            sum(each.sessions for each in results if each.stars == 3),
            min((each.fastest_ms for each in results if each.stars == 3 and each.fastest_ms), default=None),
        )


class Progress(NamedTuple):
    """How far the player has come in the campaign. No board is locked."""

    stars: dict[int, int]
    """The best result on each board that was played, by the board's number."""

    @property
    def total(self) -> int:
        return len(campaign.BOARDS)

    @property
    def won(self) -> int:
        return sum(earned > 0 for earned in self.stars.values())

    @property
    def next_board(self) -> int | None:
        """The first board that has not been won."""
        return next((board.number for board in campaign.BOARDS if not self.stars.get(board.number)), None)


class Record(NamedTuple):
    played: int
    won: int
    stages: dict[int, Tally]
    """Classic boards, dealt or typed, by stage."""
    classic: Tally
    grades: dict[int, Tally]
    """Endless and typed boards, by grade."""
    campaign: Tally
    progress: Progress
    dailies: Tally
    stars_by_day: dict[date, int]
    times_by_day: dict[date, int]
    """The milliseconds of each daily that was won at a first try."""
    streak: int
    best_streak: int

    def usual_time(self, weekday: int | None = None, apart_from: date | None = None) -> int | None:
        """The median time of the dailies won at a first try, on one day of the week or on all."""
        times = sorted(
            time
            for day, time in self.times_by_day.items()
            if day != apart_from and weekday in (None, day.weekday())
        )
        return (times[len(times) // 2] + times[(len(times) - 1) // 2]) // 2 if times else None


def record_of(results: Collection[SessionGroup], today: date) -> Record:
    dailies = [each for each in results if each.daily_date]
    in_campaign = [each for each in results if each.campaign_seed is not None]
    others = [each for each in results if not each.daily_date and each.campaign_seed is None]
    classic = [each for each in others if each.rules == CLASSIC.version]
    # A campaign board is known by its code, so progress survives a change in the campaign's order.
    by_board = (
        (campaign.number_of(each.rules, each.stage, each.campaign_seed or 0), each) for each in in_campaign
    )
    # A streak goes by dates alone, so it carries over from one version of the rules to the next.
    streak, best_streak = streaks(
        {each.daily_date for each in dailies if each.daily_date and each.stars and each.on_the_day}, today
    )
    total = Tally.of(results)
    return Record(
        played=total.played,
        won=total.won,
        stages={
            stage.number: Tally.of([each for each in classic if each.stage == stage.number])
            for stage in CLASSIC.ladder
        },
        grades={
            stage.number: Tally.of([each for each in others if each.grade == stage.number])
            for stage in GRADED.ladder
        },
        classic=Tally.of(classic),
        campaign=Tally.of(in_campaign),
        progress=Progress(_best_stars(by_board)),
        dailies=Tally.of(dailies),
        stars_by_day=_best_stars((each.daily_date, each) for each in dailies),
        times_by_day={
            each.daily_date: each.fastest_ms
            for each in dailies
            if each.daily_date and each.stars and each.fastest_ms
        },
        streak=streak,
        best_streak=best_streak,
    )


def streaks(days: Collection[date], today: date) -> tuple[int, int]:
    """The current run of consecutive days, and the longest.

    A run is current until a whole day is missed after it. A run that ends after today still
    counts, so setting the clock back loses nothing. If several do, the earliest is taken, because
    the others may come from a clock that was ahead.
    """
    length_to: dict[date, int] = {}
    for day in sorted(days):
        length_to[day] = length_to.pop(day - _DAY, 0) + 1
    current = next((length for last, length in length_to.items() if last >= today - _DAY), 0)
    return current, max(length_to.values(), default=0)


def _best_stars(keyed: Iterable[tuple[Key | None, SessionGroup]]) -> dict[Key, int]:
    best: dict[Key, int] = defaultdict(int)
    for key, results in keyed:
        if key is not None:
            best[key] = max(best[key], results.stars)
    return dict(best)
