"""The player's own record, and their past games."""

from functools import partial

from strata_game.game import Game
from strata_game.play.result import minutes_and_seconds, score_line
from strata_game.play.session import Session
from strata_game.ui import theme
from strata_game.ui.geometry import Box
from strata_game.ui.platform import Platform
from strata_game.ui.scenes.playback import Replay
from strata_game.ui.scenes.scene import Scene
from strata_game.ui.widgets.layouts import Menu
from strata_game.ui.widgets.page import Button, Page

_GAMES_A_PAGE = 8
_NOTE = (
    "A streak counts the dailies that you won on their own day, one after another. "
    "Your best time is for three stars at a first try."
)


class YourRecord(Scene):
    def compose(self, page: Page) -> None:
        record = self.game.record()
        history = Button("Past games", self.opener(History, record.played), ("p",), enabled=record.played > 0)
        menu = Menu(page, "Your record", [history])
        totals = {
            "played": record.played,
            "won": record.won,
            "streak": record.streak,
            "best streak": record.best_streak,
        }
        for place, (name, number) in zip(menu.take(60).split(4, gap=0), totals.items(), strict=True):
            page.text.append(f"{name}: {number}")
            page.label(place.cut_top(42, gap=0), f"{number:,}", 32, theme.GOLD, "centre")
            page.label(place, name, 12, theme.QUIET, "centre")
        menu.paragraph(_NOTE, 13, theme.QUIET)
        menu.next_column()

        tallies = {
            "Dailies": record.dailies,
            "Campaign": record.campaign,
            **{f"Grade {grade}": tally for grade, tally in record.grades.items()},
            "Classic": record.classic,
        }
        height = min(36, menu.room.height / (1 + len(tallies)))
        _row(page, menu.take(height, gap=0), "", ("played", "won", "3 stars", "best"))
        for name, tally in tallies.items():
            best = minutes_and_seconds(tally.best_ms) if tally.best_ms else ""
            cells = f"{tally.played:,}", f"{tally.won:,}", f"{tally.three_star_wins:,}", best or "-"
            spoken = f"{name}: {cells[0]} played, {cells[1]} won, {cells[2]} with three stars"
            page.text.append(f"{spoken}, best time {best}" if best else spoken)
            _row(page, menu.take(height, gap=0), name, cells)


def _row(page: Page, box: Box, name: str, cells: tuple[str, ...]) -> None:
    for place, cell in zip(box.cut_right(box.width - 80, gap=4).split(len(cells), gap=2), cells, strict=True):
        page.label(place, cell, 15 if name else 12, theme.TEXT if name else theme.QUIET, "right")
    page.label(box, name, 15)


class History(Scene):
    def __init__(self, game: Game, platform: Platform, total: int) -> None:
        super().__init__(game, platform)
        self._total = total
        self._turn_to(0)

    def compose(self, page: Page) -> None:
        newer, older = self._skip - _GAMES_A_PAGE, self._skip + _GAMES_A_PAGE
        turning = [
            Button("Newer", partial(self._turn_to, newer), ("left", "page up"), enabled=newer >= 0),
            Button(
                "Older", partial(self._turn_to, older), ("right", "page down"), enabled=older < self._total
            ),
        ]
        Menu(page, "Past games", turning).rows([self._row(session) for session in self._sessions], tallest=54)

    def _turn_to(self, skip: int) -> None:
        self._skip, self._sessions = skip, self.game.past_sessions(_GAMES_A_PAGE, skip)

    def _row(self, session: Session) -> Button:
        when = session.started_at.astimezone()
        label = f"{session.setup.series} · {when.day} {when:%b} · {minutes_and_seconds(session.active_ms)}"
        return Button(label, self.opener(Replay, session), detail=score_line(session), stars=session.stars)
