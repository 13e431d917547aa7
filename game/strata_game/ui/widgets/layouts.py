"""The ways in which a scene is laid out: as a menu, around a board, as a title card, or on a sheet."""

from collections.abc import Sequence
from typing import NamedTuple

from strata_game.ui import theme
from strata_game.ui.board.notes import Notes
from strata_game.ui.board.view import BoardView
from strata_game.ui.drawing import Colour
from strata_game.ui.geometry import GAP, GUTTER, HAIR, MARGIN, ROOMY, SNUG, Box
from strata_game.ui.navigation import Go
from strata_game.ui.widgets import icons
from strata_game.ui.widgets.page import BUTTON_HEIGHT, Button, Page

HEADING_HEIGHT = theme.TARGET
SHEET_TITLE = theme.LEAD_LINE + GAP
BACK = Button("Back", Go.BACK, ("escape",))


class Menu:
    """A heading with the way back, a body that is filled from the top, and a row of buttons under it.

    On a phone on its side, the buttons stand beside the title and the body has two columns.
    """

    def __init__(
        self, page: Page, title: str, buttons: Sequence[Button] | int = (), two_columns: bool = False
    ) -> None:
        """If the buttons depend on how much fits, give their number here and pass them to `buttons` later."""
        self._page, page.title = page, title
        columns, count = 1 + (page.low or two_columns), buttons if isinstance(buttons, int) else len(buttons)
        box = page.column(760 if columns == 2 else 440)
        heading = box.cut_top(HEADING_HEIGHT, gap=SNUG if page.low else GAP)
        icon_button(page, heading.cut_left(theme.TARGET, gap=SNUG), BACK, icons.BACK)
        if count:
            self._footer = (
                heading.cut_right(128 * count) if page.low else box.cut_bottom(BUTTON_HEIGHT).at_most(440)
            )
        page.label(heading, title, theme.LEAD if page.low or page.frame.width < 360 else theme.TITLE)
        self._columns = box.split(columns, gap=MARGIN if page.low else GUTTER)
        if not isinstance(buttons, int):
            self.buttons(*buttons)

    def buttons(self, *buttons: Button) -> None:
        if buttons:
            self._page.answers(self._footer, buttons)

    @property
    def room(self) -> Box:
        """What is left of the column that is being filled."""
        return self._columns[0]

    def capacity(self, height: float, gap: float) -> int:
        """How many blocks of this height there is room for."""
        return max(1, sum(int((column.height + gap) / (height + gap)) for column in self._columns))

    def take(self, height: float, gap: float = GAP) -> Box:
        """The next block, which is lower than asked if the room has run out."""
        if height > self.room.height + 0.5:
            self.next_column()
        return self.room.cut_top(max(1, min(height, self.room.height)), gap)

    def take_last(self, height: float) -> Box:
        """A block at the very end of the body."""
        return self._columns[-1].cut_bottom(height)

    def next_column(self) -> None:
        if len(self._columns) > 1:
            del self._columns[0]

    def paragraph(
        self, words: str, size: float = theme.BODY, colour: Colour = theme.TEXT, gap: float = ROOMY
    ) -> None:
        height = self._page.paragraph_height(words, size, self.room.width)
        self._page.paragraph(self.take(height, gap), words, size, colour)

    def section(self, heading: str, words: str, size: float, gap: float) -> None:
        """A paragraph under a small heading, which stays in the same column with it."""
        box = self.take(theme.CAPTION_LINE + self._page.paragraph_height(words, size, self.room.width), gap)
        self._page.line(box.cut_top(theme.CAPTION_LINE, gap=0), heading, theme.CAPTION, theme.GOLD)
        self._page.paragraph(box, words, size, theme.TEXT)

    def rows(self, buttons: Sequence[Button], tallest: float = 60) -> None:
        """Share the room that is left between these buttons."""
        in_column = -(-len(buttons) // len(self._columns)) or 1
        gap = GAP if self.room.height > 56 * in_column else SNUG
        height = min(tallest, (self.room.height + gap) / in_column - gap)
        for index, button in enumerate(buttons):
            if index == in_column:
                self.next_column()
            self._page.button(self.take(height, gap), button)


class Panels(NamedTuple):
    """The room for words and buttons, above and below the board or in a panel beside it."""

    top: Box
    bottom: Box


def _panel_width(page: Page) -> float:
    if page.low:
        return max(264, min(380, page.column(840).width - page.column().height - 16))
    return 340 if page.wide else page.column(480).width


def around_board(page: Page, view: BoardView, above: float, below: float) -> Panels:
    """Place the board, and return boxes of these heights above and below it, or in a panel beside it."""
    if page.wide or page.low:
        board = page.column(840 if page.low else min(900, 0.94 * page.frame.width))
        panel = board.cut_right(_panel_width(page), gap=GAP if page.low else GUTTER)
        panel = panel.at_most(height=max(above + below + 2 * ROOMY, 480))
        panels = Panels(panel.cut_top(above, gap=SNUG), panel)
    else:
        board = page.column(480)
        top = board.cut_top(above, gap=SNUG)
        panels = Panels(top, board.cut_bottom(min(below, 0.66 * board.height), gap=SNUG))
        board = board.inset(-6)
    view.box, view.smallest_type = page.pixels(board), 11 * page.scale
    return panels


def icon_button(page: Page, box: Box, button: Button, icon: icons.Icon | None = None) -> None:
    """The button as a bare icon. Its label becomes what a screen reader calls it."""
    bare = button._replace(label="", name=button.name or button.label, icon=icon or button.icon)
    page.button(box, bare._replace(is_bare=True, primary=False))


def heading(page: Page, box: Box, series: str, name: str, *tools: Button, back: Button = BACK) -> None:
    """The way back, the board's name under its series, and the icons of a few tools."""
    strip, page.title = box.cut_top(HEADING_HEIGHT, gap=SNUG), f"{series}: {name}"
    icon_button(page, strip.cut_left(theme.TARGET, gap=0), back, icons.BACK)
    for tool in reversed(tools):
        icon_button(page, strip.cut_right(theme.TARGET, gap=0), tool)
    page.label(strip.cut_top(theme.CAPTION_LINE + HAIR, gap=0), series, theme.CAPTION, theme.GOLD)
    page.label(strip.cut_top(theme.LEAD_LINE), name, theme.LEAD)


def title_card(
    page: Page, series: str, name: str, words: str, buttons: Sequence[Button], picture: float
) -> Box:
    """A page that introduces a board. Returns the room, of that height, for a picture above the words."""
    box = page.column(400)
    icon_button(page, Box(page.column(760).left, box.top, theme.TARGET, theme.TARGET), BACK, icons.BACK)
    rows = 1 if page.low else len(buttons)
    prose = page.paragraph_height(words, theme.BODY, box.width)
    titles = theme.TEXT_LINE + theme.TITLE_LINE + ROOMY
    box = box.at_most(height=titles + picture + prose + 2 * MARGIN + rows * (BUTTON_HEIGHT + GAP))
    page.announcement = words
    page.line(
        box.cut_top(theme.TEXT_LINE, gap=0).inset(theme.TARGET), series, theme.SMALL, theme.GOLD, "centre"
    )
    page.label(box.cut_top(theme.TITLE_LINE, gap=ROOMY), name, theme.TITLE, align="centre")
    _answers(page, box, buttons)
    room = box.cut_top(picture, gap=MARGIN if picture else 0)
    page.paragraph(box, words, theme.BODY, theme.TEXT, "centre")
    return room


def sheet(page: Page, title: str, height: float, clear: float = 0) -> Box:
    """A card over the scene beneath: under the thumb on a phone, or else in the middle. Returns its inside.

    `clear` is how far the button that says yes is above the card's foot. The card moves if that button would
    lie under the tap that opened it, so that a double tap cannot agree.
    """
    frame = page.frame.inset(GAP, GAP)
    card = frame.at_most(sheet_width(page) + 2 * MARGIN, height + 2 * MARGIN + (SHEET_TITLE if title else 0))
    if not (page.wide or page.low):
        card.top = frame.bottom - card.height
    risky = Box(card.left, card.bottom - MARGIN - clear - BUTTON_HEIGHT, card.width, BUTTON_HEIGHT)
    if clear and page.is_under_opening_tap(risky):
        step = BUTTON_HEIGHT + 36
        card.top = max(frame.top, card.top - step)
    page.sheet, page.title = page.pixels(card), title or "Strata Relay"
    page.panel(card, theme.SHEET)
    inside = card.inset(MARGIN, MARGIN)
    if title:
        page.label(inside.cut_top(theme.LEAD_LINE), title, theme.LEAD)
    return inside


def sheet_width(page: Page) -> float:
    return min(page.frame.width - 48, 480 if page.low else 368)


def question(page: Page, title: str, words: str, buttons: Sequence[Button]) -> None:
    """A sheet with a few sentences and their answers. The answer that agrees comes last."""
    rows = 1 if page.low else len(buttons)
    height = page.paragraph_height(words, theme.BODY, sheet_width(page)) + GAP + rows * (BUTTON_HEIGHT + GAP)
    box = sheet(page, title, height, clear=(rows - 1) * (BUTTON_HEIGHT + GAP))
    _answers(page, box, buttons)
    page.announcement = words
    page.paragraph(box, words, theme.BODY, theme.TEXT)


def message(page: Page, box: Box, words: str, colour: Colour = theme.TEXT) -> None:
    """The sentence that goes with the board, in the middle of its box."""
    height = min(box.height, page.paragraph_height(words, message_size(page), box.width))
    page.paragraph(box.at_most(height=height), words, message_size(page), colour, "centre")


def card(page: Page, box: Box, words: str, notes: Notes, heading: str) -> None:
    """One step of an explanation. A step that counts or supposes shows that in place of the heading."""
    size, is_alarming = message_size(page), notes.is_wrong or notes.picture.is_dead_end
    height = max(
        6.5 * size, page.paragraph_height(words, size, box.width - 2 * ROOMY) + theme.TEXT_LINE + 2 * GAP
    )
    box = box.at_most(height=height)
    page.card(box)
    box = box.inset(ROOMY, SNUG if size < theme.BODY else GAP)
    small = theme.CAPTION if size < theme.BODY else theme.SMALL
    colour = theme.RED if is_alarming else theme.GOLD
    page.line(box.cut_top(theme.TEXT_LINE, gap=0), notes.heading or heading, small, colour)
    page.paragraph(box, words, size, theme.TEXT)


def toast(page: Page, room: Box | None, words: str) -> None:
    """A passing message. It takes the place of what is in the room, or else lies under the heading."""
    box = (room or page.column()).at_most(theme.SMALL * page.text_width(words, False) + 4 * ROOMY)
    height = page.paragraph_height(words, theme.SMALL, box.width - 2 * ROOMY)
    tall = max(theme.TARGET, height + ROOMY)
    if room:
        page.panel(room.inset(-HAIR, -HAIR), theme.PAGE, 0)
    top = box.centre[1] - tall / 2 if room else box.top + HEADING_HEIGHT + SNUG
    box = Box(box.left, top, box.width, tall)
    page.panel(box, theme.TEXT)
    page.paragraph(box.inset(ROOMY).at_most(height=height), words, theme.SMALL, theme.PAGE, "centre")


def message_height(page: Page) -> float:
    """The room that is kept for words, so that the board stays still as they come and go."""
    return 84 if message_size(page) < theme.BODY else 104 if page.frame.height < 720 else 136


def message_size(page: Page) -> int:
    return theme.BODY if page.wide or page.frame.height >= 680 else theme.SMALL


def _answers(page: Page, box: Box, buttons: Sequence[Button]) -> None:
    """Buttons up from the foot of the box, or in one row where the screen is low."""
    if page.low:
        page.answers(box.cut_bottom(BUTTON_HEIGHT), buttons)
        return
    for button in buttons:
        page.button(box.cut_bottom(BUTTON_HEIGHT), button)
