"""The screen of a game that is over, with what a win and a loss have in common."""

from functools import partial

from strata_game.game import Game
from strata_game.play.result import minutes_and_seconds, pluralize, score_line
from strata_game.play.setups import dealing_grade
from strata_game.ui import theme
from strata_game.ui.board.notes import Notes
from strata_game.ui.geometry import Box
from strata_game.ui.live_session import LiveSession
from strata_game.ui.navigation import Deal, Go
from strata_game.ui.platform import Platform
from strata_game.ui.scenes.dailies import next_daily, open_daily
from strata_game.ui.scenes.playback import looking_back
from strata_game.ui.scenes.results import Results, results_line
from strata_game.ui.scenes.scene import Scene
from strata_game.ui.scenes.sharing import Invitation
from strata_game.ui.widgets import layouts
from strata_game.ui.widgets.page import BUTTON_HEIGHT, Button, Page


class Ended(Scene):
    """The board as it was left, a verdict, a few lines of news, and two rows of buttons."""

    def __init__(self, game: Game, platform: Platform, live: LiveSession) -> None:
        super().__init__(game, platform)
        self.session, self.setup = live.session, live.session.setup
        self.view = self._view = live.view
        self._view.notes, self._view.cursor = Notes(), None
        self.explain, self.share = looking_back(self, self.session)

    def refresh(self) -> None:
        self.record = self.game.record()

    def buttons(self) -> tuple[list[Button], list[Button]]:
        """The natural next steps, with the likeliest last, and then the others."""
        raise NotImplementedError

    def verdict(self, page: Page, box: Box, news: list[str]) -> None:
        raise NotImplementedError

    def details(self, page: Page, box: Box, news: list[str]) -> None:
        page.line(box.cut_top(20, gap=2), self.score, 14, align="centre")
        for line in news:
            page.line(box.cut_top(20, gap=0), line, 14, theme.CYAN, "centre")

    def earned(self) -> list[str]:
        """What this game adds to."""
        return []

    def news(self) -> list[str]:
        news: list[str | None] = [*self.earned()]
        if self.setup.daily_date:
            news += [results_line(self.game, self.setup), next_daily(self.game, self.record)]
        if self.platform.save_risk == "framed":
            news.append("Export your save before you quit Safari")
        return list(filter(None, news))

    def compose(self, page: Page) -> None:
        setup, news = self.setup, self.news()
        self._view.flat = self.game.settings.flat_view
        words_height = 60 + 20 * max(1, len(news))
        below = 2 * (BUTTON_HEIGHT + 6) + words_height + 2
        top, bottom = layouts.around_board(page, self._view, layouts.HEADING_HEIGHT, below)
        series = f"{setup.series} · {setup.code}" if page.wide else setup.series
        layouts.heading(page, top, series, setup.name, layouts.BACK, None)
        page.shortcuts = [self.view_switch()]
        for row in reversed(self.buttons()):
            page.row(bottom.cut_bottom(BUTTON_HEIGHT - 6 * page.low, gap=6), row)
        self.verdict(page, bottom.at_most(height=words_height), news)

    @property
    def score(self) -> str:
        session = self.session
        is_plain = session.stars and not self.setup.uses("par")
        moves = pluralize(len(session.moves), "pulse" if self.setup.uses("pulse") else "tap")
        score = f"Linked in {moves}" if is_plain else score_line(session)
        return f"{score} · {minutes_and_seconds(self.session.active_ms)}"

    @property
    def another_board(self) -> Button:
        """What to play after a daily: today's if that is still to come, or else an endless board like it."""
        today, grade = self.game.today, self.setup.grade or 1
        if today not in self.record.stars_by_day:
            return Button("Today's daily", partial(open_daily, self.game, today), ("d",))
        return Button("Another board", lambda: Deal(dealing_grade(grade)), ("n",))

    @property
    def how_others_did(self) -> list[Button]:
        """The way to a daily's results, if there can be any. It asks for consent first if that is needed."""
        sharing, results = self.game.sharing, self.opener(Results, self.setup)
        if not (self.setup.daily_date and sharing.server and (sharing.is_on or sharing.is_undecided)):
            return []
        action = results if sharing.is_on else self.opener(Invitation, results)
        return [Button("How others did", action, ("o",))]


class Lost(Ended):
    """The player has given up."""

    def buttons(self) -> tuple[list[Button], list[Button]]:
        again = Button("Try again", Go.RESTART, ("r",), primary=True)
        onward = [self.another_board] if self.setup.daily_date else []
        return [*self.how_others_did, again], [self.explain, self.share, *onward]

    def verdict(self, page: Page, box: Box, news: list[str]) -> None:
        page.announcement = " ".join([f"{self.score}.", *news])
        page.line(box.cut_top(34, gap=4), "Not this time", 26, theme.QUIET, "centre")
        self.details(page, box, news)
