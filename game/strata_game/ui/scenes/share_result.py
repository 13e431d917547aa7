"""A result to pass on, as text or as a picture. Neither gives a move away."""

from strata_game.game import Game
from strata_game.play.result import (
    effort_line,
    headline,
    minutes_and_seconds,
    score_line,
    trail,
    where_to_play,
)
from strata_game.play.session import Session
from strata_game.ui import theme
from strata_game.ui.board.view import BoardView
from strata_game.ui.drawing import Frame
from strata_game.ui.events import Resized
from strata_game.ui.platform import Platform
from strata_game.ui.scenes.scene import Scene
from strata_game.ui.widgets import diagrams
from strata_game.ui.widgets.layouts import Menu
from strata_game.ui.widgets.page import Button, Page

_CARD = Resized(1200, 630)
_KEY = (
    "This gives no move away. Each square is a pulse: green if it was right at once, blue after an undo "
    "or on a later try, purple with help, and yellow over par."
)


class ShareResult(Scene):
    def __init__(self, game: Game, platform: Platform, session: Session) -> None:
        super().__init__(game, platform)
        self._session = session

    def compose(self, page: Page) -> None:
        actions = [
            Button("Picture", self._save_card, ("p",)),
            Button("Share text", self._share, ("c",), primary=True),
        ]
        menu, session = Menu(page, "Share with a friend", actions), self._session
        card = menu.take(150, gap=16)
        page.panel(card, theme.PANEL, 12)
        card = card.inset(8, 10)
        page.line(card.cut_top(24), headline(session), 16, align="centre")
        diagrams.shared_trail(page, card.cut_top(28, gap=4), session)
        page.line(card.cut_top(22), effort_line(session), 15, align="centre")
        page.paragraph(card, where_to_play(session, self.game.sharing.game_url), 13, theme.CYAN, "centre")
        menu.paragraph(_KEY, colour=theme.QUIET)

    def _share(self) -> None:
        self.platform.share_text(self.game.share_text(self._session))

    def _save_card(self) -> None:
        session = self._session
        self.platform.save_picture(f"{session.setup.code}-{session.id[-6:]}.png", self._card())

    def _card(self) -> Frame:
        """It shows the board as it was dealt."""
        page, session = Page(_CARD, self.platform.text_width), self._session
        box, setup = page.frame.inset(55, 45), session.setup
        view = BoardView(setup.puzzle.board)
        view.box = page.pixels(box.cut_right(520, gap=30))
        page.line(box.cut_top(36), f"STRATA RELAY · {setup.series.upper()}", 24, theme.GOLD)
        page.line(box.cut_top(70, gap=16), setup.name, 58)
        page.stars(box.cut_top(64, gap=22).cut_left(210), session.stars)
        score = score_line(session).removesuffix(", with help")
        page.line(box.cut_top(36), f"{score} · {minutes_and_seconds(session.active_ms)}", 28)
        page.line(box.cut_top(32), effort_line(session), 24, theme.QUIET)
        page.line(box.cut_bottom(32, gap=0), f"Board {setup.code}", 24, theme.QUIET)
        if address := self.game.sharing.game_url:
            page.line(
                box.cut_bottom(36, gap=0),
                f"Play at {address.partition('://')[2].rstrip('/')}",
                28,
                theme.CYAN,
            )
        box.cut_bottom(20, gap=0)
        diagrams.shared_trail(
            page, box.cut_bottom(44).cut_left(min(box.width, 50 * len(trail(session)))), session
        )
        commands = [theme.BACKDROP, *view.draw(), *page.draw()]
        return Frame(_CARD.width, _CARD.height, commands, page.pixels(page.frame))
