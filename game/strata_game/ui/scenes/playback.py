"""Scenes that step through positions. They work on copies of the board, so they can record no move."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from strata_game.game import Game
from strata_game.play.hints import reasons_in, walk_through
from strata_game.play.result import pluralize, score_line
from strata_game.play.session import Session
from strata_game.play.setups import Setup
from strata_game.ui.board.notes import Notes
from strata_game.ui.board.view import BoardView
from strata_game.ui.live_session import LiveSession
from strata_game.ui.navigation import Play
from strata_game.ui.platform import Platform
from strata_game.ui.scenes import costs
from strata_game.ui.scenes.scene import Scene
from strata_game.ui.scenes.share_result import ShareResult
from strata_game.ui.widgets import layouts
from strata_game.ui.widgets.page import BUTTON_HEIGHT, Button, Page
from strata_rules.board import Board
from strata_rules.grid import Cell, bitboard
from strata_rules.notation import CELL_NAMES, play_out
from strata_rules.solving.cards import Card, folded

_SECONDS_A_SLIDE = 0.9


class Slide(NamedTuple):
    board: Board
    caption: str
    notes: Notes


class Slideshow(Scene):
    title: str
    back = layouts.BACK

    def __init__(self, game: Game, platform: Platform, setup: Setup, slides: list[Slide]) -> None:
        super().__init__(game, platform)
        self._setup, self._slides, self._at = setup, slides, 0
        self.view = self._view = BoardView(slides[0].board, labelled=True)

    def extras(self) -> list[Button]:
        return []

    def compose(self, page: Page) -> None:
        slide, last, extras = self._slides[self._at], len(self._slides) - 1, self.extras()
        self._view.flat, self._view.notes = self.game.settings.flat_view, slide.notes
        # The board stays still from one slide to the next, unless a caption is very long.
        usual = min(96, max(layouts.message_height(page, each.caption) for each in self._slides))
        buttons = (2 if extras else 1) * (BUTTON_HEIGHT + 6)
        below = max(usual, layouts.message_height(page, slide.caption)) + buttons
        top, bottom = layouts.around_board(page, self._view, layouts.HEADING_HEIGHT, below)
        layouts.heading(
            page, top, self._setup.series, self.title, self.back, (str(self._at + 1), f"of {last + 1}")
        )
        if extras:
            page.row(bottom.cut_bottom(BUTTON_HEIGHT, gap=6), extras)
        controls = bottom.cut_bottom(BUTTON_HEIGHT, gap=6)
        page.button(controls.cut_right(60, gap=6), self.view_switch())
        previous = Button("Previous", partial(self._go, self._at - 1), ("left",), enabled=self._at > 0)
        onward = Button("Next", partial(self._go, self._at + 1), ("right", "space"), primary=True)
        done = Button("Done", self.back.action, ("enter",), primary=True)
        page.row(controls, [previous, onward if self._at < last else done])
        layouts.message(page, bottom, slide.caption, slide.notes.colour)
        page.announcement = slide.caption

    def _go(self, index: int) -> None:
        self._at, self.due = index, None
        self._view.show(self._slides[index].board, self.animation_start)


class Explanation(Slideshow):
    """The reasoning from the start to a shortest win. Any later win on this board counts as helped."""

    title = "Solution"

    def __init__(self, game: Game, platform: Platform, setup: Setup) -> None:
        game.note_help(setup)
        super().__init__(game, platform, setup, list(_reasoning(setup)))


class Watching(Slideshow):
    """The same in the middle of a game. The player's own position waits as it was."""

    title = "Solution"

    def __init__(self, game: Game, platform: Platform, live: LiveSession) -> None:
        super().__init__(game, platform, live.session.setup, list(_reasoning(live.session.setup)))
        self.back = Button("Back to my game", partial(live.act, "resume"), ("escape",))


class Replay(Slideshow):
    """A past game as it was played, with its undos. It runs by itself until the player takes over."""

    title = "Replay"

    def __init__(self, game: Game, platform: Platform, session: Session) -> None:
        steps = game.replay_steps(session)
        slides = [Slide(session.boards[0], f"{score_line(session)}.", Notes())]
        slides += [_move(before, after) for before, _, after in steps if after.moves != before.moves]
        super().__init__(game, platform, session.setup, slides)
        self._session = session
        self._run_on()

    def wake(self) -> None:
        self._go(self._at + 1)
        self._run_on()

    def extras(self) -> list[Button]:
        explain, share = looking_back(self, self._session)
        return [explain, Button("Play again", Play(self._session.setup, at_once=True), ("p",)), share]

    def _run_on(self) -> None:
        if self._at + 1 < len(self._slides):
            self.due = self.platform.now() + _SECONDS_A_SLIDE


def looking_back(scene: Scene, session: Session) -> tuple[Button, Button]:
    """Explain and Share, which go with any finished game."""
    show = scene.opener(Explanation, session.setup)
    ask = partial(costs.before_showing, scene, session, "the solution", show)
    explain = Button("Explain", ask, ("w",), name="Explain the solution")
    return explain, Button("Share", scene.opener(ShareResult, session), ("s",))


def _reasoning(setup: Setup) -> Iterator[Slide]:
    """Each card is shown on the position that it speaks of, and its pulses land with the next slide."""
    board, steps = setup.puzzle.board, []
    moves: tuple[Cell, ...] = ()
    for step in walk_through(setup):
        steps.append(step)
        if not step.pulses:
            continue
        *cards, last = reasons_in(steps)
        *cards, move = *cards, *folded([last._replace(leads_in=True), Card(step.instruction, last.picture)])
        yield from (Slide(board, text, Notes(moves, picture, sentence=text)) for text, picture, _ in cards)
        yield Slide(board, move.text, Notes(moves, move.picture, bitboard(step.pulses), move.text))
        board, moves, steps = play_out(board, step.pulses), moves + step.pulses, []
    ending = f"That makes the link in {pluralize(len(moves), 'pulse')}, which is par."
    yield Slide(board, ending, Notes(moves))


def _move(before: Session, after: Session) -> Slide:
    verb, cell = ("Take back", after.undone[-1]) if after.undos > before.undos else ("Pulse", after.moves[-1])
    return Slide(after.board, f"{verb} {CELL_NAMES[cell]}.", Notes(after.moves, pointed=1 << cell))
