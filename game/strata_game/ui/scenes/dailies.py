"""The dailies, a week at a time."""

from datetime import date, time, timedelta
from functools import partial

from strata_game.game import Game
from strata_game.play.progress import Record
from strata_game.play.session import Session
from strata_game.play.setups import Setup, dealing_day
from strata_game.ui.navigation import Deal, Play
from strata_game.ui.scenes.scene import Scene
from strata_game.ui.widgets.layouts import Menu
from strata_game.ui.widgets.page import Button, Page
from strata_rules.rulesets import FIRST_DAY, daily_number, daily_rules

_WEEK = timedelta(weeks=1)


def earlier_result(game: Game, setup: Setup) -> Session | None:
    """What opening this daily shows in place of a new try: its win, or its loss if no try is waiting."""
    result = game.daily_result(setup.daily_date) if setup.daily_date else None
    if result and not result.stars and any(session.setup == setup for session in game.waiting()):
        return None
    return result


def open_daily(game: Game, day: date) -> Play | Deal:
    """Dealing takes a moment, so a board that the save already holds is taken from there."""
    for session in filter(None, [*game.waiting(), game.daily_result(day)]):
        if (session.setup.daily_date, session.setup.puzzle.rules) == (day, daily_rules(day).version):
            return Play(session.setup)
    return Deal(dealing_day(day))


def countdown(game: Game) -> str:
    """The time until the next daily, such as `11h 05m`."""
    hours, minutes = divmod(-((game.clock() - game.next_daily_at) // timedelta(minutes=1)), 60)
    return f"{hours}h {minutes:02}m"


def next_daily(game: Game, record: Record) -> str:
    """The theme of the next daily to play, and when it opens on the player's own clock."""
    if game.today not in record.stars_by_day:
        return f"{_theme(game.today)} is open now"
    opening = game.next_daily_at.astimezone()
    day = "today" if opening.date() == game.clock().astimezone().date() else "tomorrow"
    when = "at midnight" if opening.time() == time() else f"{day} at {opening:%H:%M}"
    return f"{_theme(game.next_daily_at.date())} opens {when}"


def _theme(day: date) -> str:
    return daily_rules(day).theme(day).name


class Week(Scene):
    _today = date.min

    def refresh(self) -> None:
        today, self._stars = self.game.today, self.game.record().stars_by_day
        if today != self._today:
            self._today, self._monday = today, today - timedelta(today.weekday())

    def compose(self, page: Page) -> None:
        monday = self._monday
        is_this_week = monday + _WEEK > self._today
        turning = [
            Button("Earlier", partial(self._turn, -_WEEK), ("left", "page up"), enabled=monday > FIRST_DAY),
            Button("Later", partial(self._turn, _WEEK), ("right", "page down"), enabled=not is_this_week),
        ]
        menu = Menu(page, "This week" if is_this_week else f"Week of {monday.day} {monday:%b %Y}", turning)
        days = (monday + timedelta(offset) for offset in range(7))
        menu.rows([self._row(day) for day in days if day >= FIRST_DAY])

    def _row(self, day: date) -> Button:
        when = "Today" if day == self._today else f"{day:%a} {day.day} {day:%B}"
        return Button(
            _theme(day),
            partial(open_daily, self.game, day),
            detail=f"#{daily_number(day)} · {when}",
            stars=self._stars.get(day),
            primary=day == self._today,
            enabled=day <= self._today,
        )

    def _turn(self, by: timedelta) -> None:
        self._monday += by
