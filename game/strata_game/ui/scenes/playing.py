"""The scenes of a game in progress."""

from dataclasses import replace
from functools import partial

from strata_game.game import Game
from strata_game.play.lessons import lesson_for
from strata_game.play.phases import Phase
from strata_game.play.result import pluralize
from strata_game.play.setups import Setup, dealing_after
from strata_game.storage.settings import Tool
from strata_game.ui import theme
from strata_game.ui.geometry import GAP, HAIR, SNUG, Box
from strata_game.ui.live_session import LiveSession, has_learnt
from strata_game.ui.navigation import Deal, Go, Next
from strata_game.ui.platform import Platform
from strata_game.ui.scenes import commentary, costs
from strata_game.ui.scenes.learning import Learning
from strata_game.ui.scenes.marks_key import key_button
from strata_game.ui.scenes.notice import more
from strata_game.ui.scenes.scene import Scene
from strata_game.ui.widgets import icons, layouts
from strata_game.ui.widgets.page import Button, Page
from strata_rules.grid import Cell
from strata_rules.notation import CELL_NAMES

_TOOLS_HEIGHT = 52
_HINT_HEADINGS = {"look": "Where to look", "why": "Why", "move": "The move"}


class Playing(Scene):
    takes_pulses = True

    def __init__(self, game: Game, platform: Platform, live: LiveSession) -> None:
        super().__init__(game, platform)
        self.live, self.view, self._setup = live, live.view, live.session.setup
        self._move = "pulse" if self._setup.uses("pulse") else "tap"
        self._lesson = lesson_for(self._setup)
        self._last_move = ""

    def compose(self, page: Page) -> None:
        live, session = self.live, self.live.session
        self._mark_up_board()
        above, below = (
            layouts.HEADING_HEIGHT + SNUG + theme.TARGET,
            layouts.message_height(page) + GAP + _TOOLS_HEIGHT,
        )
        top, bottom = layouts.around_board(page, live.view, above, below)
        is_past = self.game.is_past(session)
        series = " · ".join(filter(None, [self._setup.series, "past" * is_past, "helped" * session.helped]))
        others = more(self, page, f"Board {self._setup.code}", self._other_buttons())
        layouts.heading(page, top, series, self._setup.name, self.view_switch(self._setup), others)
        self._lay_out_pulses(page, replace(top))
        self._lay_out_tools(page, bottom.cut_bottom(_TOOLS_HEIGHT))
        words = self._lay_out_words(page, replace(bottom))
        if page.wide:  # There is room to spare above the words.
            bottom = bottom.cut_top(theme.TARGET + GAP)
        page.toast_room = top if live.hint else bottom
        page.announcement = (
            f"{self._last_move} {words} {pluralize(session.board.pulses_left, self._move)} left.".strip()
        )

    def pulse(self, cell: Cell) -> Next:
        if self.live.tool != "pulse":
            return self.lock(cell) if self.live.tool == "lock" else self.pencil(cell)
        if refusal := self._refusal(cell):
            self._choose(cell)
            self.refuse(refusal)
        elif self._is_third_tap(cell):
            self._act(f"take {CELL_NAMES[cell]}", f"take {CELL_NAMES[cell]}")
            self.remark = "A third tap takes back the first two."
        else:
            hint = self.live.hint
            self._act(CELL_NAMES[cell])
            if hint and hint.actions == (CELL_NAMES[cell],) * 2:
                self.remark = "Once more."
        return None

    def hold(self, cell: Cell) -> Next:
        if self.live.tool == "pencil":
            return self.pencil(cell)
        if not self._setup.uses("tools"):
            self.remark = "Holding only shows a preview. Tap briefly instead."
        elif self.live.session.board.reach(cell):
            self.lock(cell)
        else:
            self._choose(cell)
        return None

    def take_back(self, cell: Cell) -> Next:
        if cell in self.live.session.moves:
            self._act(f"take {CELL_NAMES[cell]}")
        else:
            self.refuse(f"There is no pulse on {CELL_NAMES[cell]} to take back.")
        return None

    def lock(self, cell: Cell) -> Next:
        if self.live.session.board.reach(cell):
            self._note("lock", cell)
        else:
            self._choose(cell)
            self.refuse("Only a tile that can be pulsed takes a padlock.")
        return None

    def pencil(self, cell: Cell) -> Next:
        """A tile goes from unmarked to ringed, to crossed out, and back."""
        session = self.live.session
        if session.board.ground >> cell & 1:
            self._note("cross" if (session.marks | session.crosses) >> cell & 1 else "mark", cell)
            self._choose(cell)
        else:
            self.refuse("Only a tile with a digit takes a pencil mark.")
        return None

    def _refusal(self, cell: Cell) -> str:
        """Why a tap on this tile does not pulse it, if it does not."""
        session, board = self.live.session, self.live.session.board
        if not (self._setup.uses("pulse") or board.reach(cell)):
            return "Tap a tile with a number."
        if board.glass >> cell & 1:
            return "Glass cannot be pulsed. Pulse a tile beside it."
        if not board.reach(cell):
            return f"{'Stone' if board.bedrock >> cell & 1 else 'A crystal'} cannot be pulsed."
        if session.locks >> cell & 1:
            return "That tile is locked. Hold it, or use Lock, to unlock it."
        if board.finished and not self._is_third_tap(cell):
            return f"You are out of {self._move}s. Take one back first."
        return ""

    def _is_third_tap(self, cell: Cell) -> bool:
        return self.live.session.moves.count(cell) >= 2

    def _choose(self, cell: Cell) -> None:
        is_ground = self.live.session.board.ground >> cell & 1
        self.live.view.chosen = (
            cell if is_ground and self._setup.uses("tools") and not self.live.hint else None
        )

    def _note(self, verb: str, cell: Cell) -> None:
        """Put a mark of the player's own on the tile, or take it off."""
        session = self.live.session
        self.live.act(f"{verb} {CELL_NAMES[cell]}")
        self._mark_up_board()
        if self.live.hint:  # The hint's marks hide the player's, so say what has happened.
            done = "Marked" if verb != "lock" else "Unlocked" if session.locks >> cell & 1 else "Locked"
            self.remark = f"{done} {CELL_NAMES[cell]}."
        elif self.live.tool != "lock" and not session.locks and self.live.session.locks:
            self.remark = commentary.PADLOCK
        self._last_move = f"{self.live.view.describe(cell)}."

    def _other_buttons(self) -> list[Button]:
        session, end = self.live.session, partial(costs.before_ending, self, self.live.session)
        reveal = partial(costs.before_showing, self, session, "the solution", partial(self._act, "reveal"))
        lessons = [Button("Lesson", self.opener(Learning, self._lesson), ("e",))] if self._lesson else []
        return [
            Button("Redo", partial(self._act, "redo"), ("y", "shift+z"), enabled=session.can("redo")),
            Button("Restart", partial(end, "Restart", lambda: Go.RESTART), ("r",), enabled=session.touched),
            Button("New board", partial(deal_after, session.setup), ("n",))
            if session.setup.kind in ("classic", "endless")
            else Button("Give up", partial(end, "Give up", self._give_up), ("g",)),
            Button("Solution", reveal, ("s",)),
            *lessons,
            Button("How to play", Go.HELP, ("f1",)),
        ]

    def _give_up(self) -> Next:
        """A game with no pulse leaves no trace, so it has no result to show."""
        self._act("leave")
        return None if self.live.session.touched else Go.BACK

    def _mark_up_board(self) -> None:
        view = self.live.view
        view.flat, view.previews = self.is_flat(self._setup), self.live.tool == "pulse"
        view.notes = commentary.notes(self.live)

    def _lay_out_pulses(self, page: Page, box: Box) -> None:
        """Draw a chip for each pulse of the budget. A spent one names its tile, and a press takes it back."""
        session, setup = self.live.session, self._setup
        slots = box.at_most(56 * setup.puzzle.budget).split(setup.puzzle.budget, gap=0)
        for index, slot in enumerate(slots):
            chip = Box(slot.left + HAIR, slot.top + HAIR, slot.width - 2 * HAIR, theme.LEAD_LINE)
            if index < len(session.moves):
                name, take_back = (
                    CELL_NAMES[session.moves[index]],
                    partial(self.take_back, session.moves[index]),
                )
                page.target(slot, Button(name, take_back, name=f"Take back {name}", is_bare=True))
                page.panel(chip, theme.PANEL)
                page.label(chip, name, theme.SMALL, align="centre")
            elif index < setup.par:
                page.panel(chip.at_most(height=10), theme.STAR, 5)
            else:  # A pulse beyond par is thinner, so that it differs by more than its colour.
                page.panel(chip.at_most(height=4), theme.DISABLED, 2)
        left = f"{pluralize(session.board.pulses_left, self._move)} left"
        caption = left + f" of {setup.puzzle.budget} · shortest win: {setup.par} (par)" * setup.uses("par")
        page.line(box.cut_bottom(theme.CAPTION_LINE), caption, theme.CAPTION, theme.QUIET, "centre")

    def _lay_out_tools(self, page: Page, box: Box) -> None:
        live, session = self.live, self.live.session
        undo = Button("Undo", partial(self._act, "undo"), ("u", "z", "backspace"), icon=icons.UNDO)
        undo = undo._replace(
            enabled=session.can("undo"), primary=session.phase is Phase.EXHAUSTED and not live.hint
        )
        marking = [
            Button(
                "Lock",
                partial(self._toggle_tool, "lock"),
                ("o",),
                icon=icons.PADLOCK,
                selected=live.tool == "lock",
            ),
            Button(
                "Pencil",
                partial(self._toggle_tool, "pencil"),
                ("p",),
                icon=icons.PENCIL,
                selected=live.tool == "pencil",
            ),
        ]
        hint = Button("Hint", self._next_card, ("h",), icon=icons.BULB)
        if live.hint:
            page.shortcuts += [undo, *marking]
            label = self._next_card_label()
            tools = [
                Button("Close", self._close_hint, ("x",), icon=icons.CLOSE, name="Close the hint"),
                key_button(self),
                Button(
                    "Previous", self._previous_card, ("b",), icon=icons.BACK, enabled=live.card_number > 0
                ),
                hint._replace(label=label, name=f"Hint: {label}", icon=icons.ONWARD, primary=True),
            ]
        elif self._setup.uses("tools"):
            tools = [undo, *marking, hint]
        else:  # The first boards show only Undo and Hint. The other tools still answer to their keys.
            page.shortcuts += marking
            tools = [undo, hint]
        page.row(box, tools)

    def _lay_out_words(self, page: Page, box: Box) -> str:
        live, lesson = self.live, self._lesson
        if hint := live.hint:
            layouts.card(page, box, hint.text, live.view.notes, _HINT_HEADINGS.get(hint.kind, ""))
            return hint.text
        words, colour = commentary.comment(live)
        is_opening = words == commentary.opening(live) and not live.session.moves
        if lesson and is_opening and not self._setup.campaign_board and not has_learnt(self.game, lesson):
            box, size = box.inset(0, -HAIR).at_most(height=160), layouts.message_size(page)
            if page.paragraph_height(words, size, box.width) > box.height - theme.TARGET - SNUG:
                if live.needs_rules or live.has_new_tiles:  # The rules matter more, and More has the lesson.
                    layouts.message(page, box, words, colour)
                    return words
                words = commentary.goal(live)
            offer = Button(f"Free lesson: {lesson.name}", self.opener(Learning, lesson), ("e",))
            page.button(box.cut_bottom(theme.TARGET, gap=SNUG), offer)
        layouts.message(page, box, words, colour)
        return words

    def _act(self, *actions: str) -> None:
        before, self._last_move, self.live.view.chosen = self.live.session, "", None
        for action in actions:
            if not self.live.session.closed:  # Taking back one pulse of two can win.
                self.live.act(action, lambda: self.animation_start)
        session = self.live.session
        if session.moves != before.moves:
            self._mark_up_board()
            self._last_move = self.live.view.describe_changes(before.board)
            if session.phase is not Phase.PLAYING:
                self.sound("won" if session.phase is Phase.WON else "exhausted")
            elif len(session.moves) < len(before.moves):
                self.sound("undo")
            else:
                self.sound("nearer" if session.board.gap < before.board.gap else "pulse")
        elif session.hint_step > before.hint_step:
            self.sound("hint")

    def _toggle_tool(self, tool: Tool) -> None:
        self.live.tool = "pulse" if self.live.tool == tool else tool
        self.live.view.chosen = None
        self._close_hint()

    def _next_card_label(self) -> str:
        shown, following = self.live.hint, self.live.next_hint
        if shown is None or following is None:
            return "Do it"
        if following.kind == "which":
            return "Which?"
        return "Show" if following.actions else "Go on" if shown.kind == "why" else "Why?"

    def _next_card(self) -> Next:
        live, self._last_move = self.live, ""
        live.tool, live.view.chosen = "pulse", None
        if live.session.hint_step and not live.hint_is_open:
            live.hint_is_open = True
        elif live.cards_back:
            live.cards_back -= 1
        elif live.hint and live.hint.actions:
            self._act(*live.hint.actions)
        elif live.next_hint and live.next_hint.reveals:
            return costs.before_showing(self, live.session, "a move", self._reveal_move)
        else:
            return costs.before_hint(self, live.session, partial(self._act, "hint"))
        return None

    def _previous_card(self) -> None:
        self.live.cards_back += 1

    def _close_hint(self) -> None:
        self.live.hint_is_open = not self.live.session.hint_step

    def _reveal_move(self) -> None:
        self.game.note_help(self._setup)
        self._act("hint")


class Exhausted(Playing):
    """A game with no pulses left. The session stays open, so that pulses can be taken back."""


def deal_after(setup: Setup) -> Next:
    dealing = dealing_after(setup)
    return Deal(dealing) if dealing else None
