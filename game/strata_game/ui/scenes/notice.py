"""Something that the player should know, or agree to first."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from strata_game.ui import theme
from strata_game.ui.page import Button, Page, take_bottom
from strata_game.ui.scene import BUTTON_HEIGHT, Scene

if TYPE_CHECKING:
    from strata_game.ui.app import App


class Notice(Scene):
    def __init__(self, app: "App", message: str) -> None:
        super().__init__(app)
        self.message = message

    def answers(self) -> list[Button]:
        return [Button("OK", self.app.back, ("escape",), primary=True)]

    def compose(self, page: Page) -> None:
        box = page.column()
        box.inflate_ip(0, 280 - box.height)
        page.row(take_bottom(box, BUTTON_HEIGHT), self.answers())
        page.paragraph(box, self.message, 17, theme.TEXT, centred=True)


class Question(Notice):
    def __init__(self, app: "App", message: str, yes: str, then: Callable[[], object]) -> None:
        super().__init__(app, message)
        self._yes, self._then = yes, then

    def answers(self) -> list[Button]:
        return [
            Button("Back", self.app.back, ("escape",)),
            Button(self._yes, self._agree, ("return",), primary=True),
        ]

    def _agree(self) -> None:
        self.app.back()
        self._then()
