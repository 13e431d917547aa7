"""A win. The charge runs down the link, the stars come one by one, and then what the win has earned."""

from functools import partial

from strata_game.game import Game
from strata_game.play.result import is_clean, pluralize
from strata_game.play.setups import dealing_after, dealing_grade, dealing_stage
from strata_game.ui import theme
from strata_game.ui.geometry import Box
from strata_game.ui.live_session import LiveSession
from strata_game.ui.navigation import Action, Deal, Go, Next
from strata_game.ui.platform import Platform
from strata_game.ui.scenes.ended import Ended
from strata_game.ui.scenes.playing import deal_after
from strata_game.ui.scenes.sharing import Invitation
from strata_game.ui.widgets.page import Button, Page
from strata_rules.campaign import BOARDS, CHAPTERS

_BEAT = 0.22
"""Seconds from one star to the next."""
_BEATS = 5
_PRAISE = {1: "Linked!", 2: "Well done!", 3: "Very good!"}


class Won(Ended):
    def __init__(self, game: Game, platform: Platform, live: LiveSession) -> None:
        super().__init__(game, platform, live)
        self._motion = live.view.motion
        self.wake()

    def wake(self) -> None:
        now, linked_at = self.platform.now(), self._motion.linked_at
        self._beat = int(min(_BEATS, max(0, 1 + (now - linked_at) / _BEAT)))
        if self._beat < _BEATS:
            self.due = linked_at + self._beat * _BEAT + 0.001
        elif self.setup.daily_date:
            self.due = now + 60 - self.game.clock().second

    def buttons(self) -> tuple[list[Button], list[Button]]:
        others = [self.explain, Button("Play again", Go.RESTART, ("r",))]
        share = self.share._replace(primary=True)
        if self.setup.daily_date and self.game.today not in self.record.stars_by_day:
            return [*self.how_others_did, self.another_board._replace(primary=True)], [*others, self.share]
        if self.setup.daily_date:
            return [*self.how_others_did, share], [*others, self.another_board]
        onward = [each._replace(action=partial(self._invite, each.press)) for each in self._onward()]
        return (onward, [*others, self.share]) if onward else ([share], others)

    def verdict(self, page: Page, box: Box, news: list[str]) -> None:
        stars = self.session.stars
        page.announcement = " ".join([f"{self.score}. {pluralize(stars, 'star')}.", *news])
        if not self._beat:
            return
        left, right = box.cut_top(34, gap=4).split(2, gap=16)
        praise = "Perfect!" if stars == 3 and is_clean(self.session) else _PRAISE[stars]
        page.line(left, praise, 26, theme.GOLD, "right")
        page.stars(right.cut_left(110), min(stars, self._beat))
        self.details(page, box, news if self._beat == _BEATS else [])

    def earned(self) -> list[str]:
        setup, record = self.setup, self.record
        if setup.daily_date:
            return [f"{record.streak}-day streak"] if record.streak else []
        if setup.campaign_board:
            progress = record.progress
            if progress.next_board is None:
                return ["You have won the whole campaign!"]
            chapter = BOARDS[setup.campaign_board - 1].chapter
            if all(progress.stars.get(board.number) for board in BOARDS if board.chapter is chapter):
                number = CHAPTERS.index(chapter) + 1
                return [f"Chapter {number} complete · {progress.won} of {progress.total} won"]
            return [f"{progress.won} of {progress.total} campaign boards won"]
        tally = record.grades[setup.grade] if setup.grade else record.stages.get(setup.puzzle.stage.number)
        return [f"{tally.won:,} won at {setup.series.lower()}"] if tally and setup.kind != "custom" else []

    def _invite(self, then: Action) -> Next:
        """The question about sending games waits until the player moves on, so that it never spoils a win."""
        return Invitation(self.game, self.platform, then) if self.game.sharing.should_ask else then()

    def _onward(self) -> list[Button]:
        """The boards that follow this one, with the likeliest last."""
        setup = self.setup
        if setup.campaign_board == self.record.progress.total:
            return [Button("On to endless play", lambda: Deal(dealing_grade(3)), ("enter",), primary=True)]
        if dealing_after(setup) is None:
            return []
        if setup.campaign_board:
            return [Button("Next board", partial(deal_after, setup), ("enter", "n"), primary=True)]
        another = Button("New board", partial(deal_after, setup), ("n",))
        level = setup.grade or setup.puzzle.stage.number
        if level + 1 not in (self.record.grades if setup.grade else self.record.stages):
            return [another._replace(primary=True)]
        harder = partial(dealing_grade if setup.grade else dealing_stage, level + 1)
        label = f"{'Grade' if setup.grade else 'Stage'} {level + 1}"
        return [another, Button(label, lambda: Deal(harder()), ("enter",), primary=True)]
