"""What is said beside a game in progress, and what is marked on its board to go with that."""

from typing import NamedTuple

from strata_game.play.hints import own_marks
from strata_game.play.phases import Phase
from strata_game.play.result import pluralize
from strata_game.play.session import Session
from strata_game.ui import theme
from strata_game.ui.board.notes import Notes
from strata_game.ui.drawing import Colour
from strata_game.ui.live_session import LiveSession
from strata_rules.grid import Cell, cells_in
from strata_rules.notation import CELL_NAMES, name_cells

PADLOCK = "A padlock means: do not pulse this tile. Pulses beside it still change it."

_HOW_TO_PULSE = "A tap takes 1 off a tile and its neighbours. Zeros connect."
_TOOLS = {
    "lock": "Tap the tiles that you will not pulse, to lock them. Pulses beside them still change them.",
    "pencil": "Tap a tile to ring it and see what can reach it. Tap it again to cross it out.",
}


class Comment(NamedTuple):
    words: str
    colour: Colour = theme.TEXT


def goal(live: LiveSession) -> str:
    return f"Link the two crystals{' and every sun' if live.session.board.beacons else ''}."


def opening(live: LiveSession) -> str:
    """What is said before the first pulse."""
    setup, board = live.session.setup, live.session.board
    if live.needs_rules and not setup.campaign_board:
        glass = " Framed glass takes no taps." if board.glass else ""
        return f"{goal(live)} {_HOW_TO_PULSE}{glass}"
    sentences = []
    if live.has_new_tiles and board.beacons:
        sentences.append("Light every sun too.")
    if live.has_new_tiles and board.glass:
        sentences.append("Framed tiles are glass, and cannot be pulsed.")
    sentences.append(f"{setup.lesson.rstrip('.')}.")
    if _is_guided(live.session):
        sentences.append("Tap the outlined tile.")
    return " ".join(sentences)


def comment(live: LiveSession) -> Comment:
    session, board = live.session, live.session.board
    made = len(session.moves)
    if live.view.chosen is not None:
        return Comment(_reach_of(live, live.view.chosen))
    if live.tool != "pulse":
        return Comment(_TOOLS[live.tool])
    if session.phase is Phase.EXHAUSTED and not session.setup.uses("pulse"):
        return Comment("You have no taps left. Press Undo to take one back.", theme.RED)
    if session.phase is Phase.EXHAUSTED:
        return Comment(
            "You are out of pulses. Undo is free, or choose any pulse above to take it back.", theme.RED
        )
    if made and board.charged >> board.target & 1:
        dark = pluralize((board.beacons & ~board.charged).bit_count(), "beacon")
        return Comment(
            f"The crystals are linked. The link must still reach {dark}, marked by a sun.", theme.CYAN
        )
    if not made or session.setup.campaign_board or live.needs_rules:
        return Comment(opening(live))
    short = f"The link needs at least {pluralize(board.gap, 'more zero')}."
    if live.ghost:
        then = live.ghost[min(made, len(live.ghost) - 1)]
        best = f"needed {then} more" if then else "had won"
        return Comment(f"{short} At this point your best run {best}.", theme.CYAN)
    return Comment(short, theme.QUIET)


def notes(live: LiveSession) -> Notes:
    session, hint = live.session, live.hint
    if hint is None:
        pointed = 1 << session.setup.puzzle.witness[0] if _is_guided(session) else 0
        return Notes(session.moves, own_marks(session), pointed)
    # The hint's own marks stand in for the player's, which it includes if they are right.
    return Notes(
        session.moves, hint.picture, 0 if hint.cell is None else 1 << hint.cell, hint.text, hint.wrong
    )


def _reach_of(live: LiveSession, cell: Cell) -> str:
    need, names = live.session.board.need(cell), sorted(name_cells(cells_in(live.view.reachers(cell))))
    where = f"needs {pluralize(need, 'pulse')} to reach 0" if need else "is at 0"
    state = f"Tile {CELL_NAMES[cell]} {where}."
    if len(names) > 1:
        return f"{state} Only {', '.join(names[:-1])} and {names[-1]} can move it."
    return f"{state} Only {names[0]} can move it." if names else f"{state} No unlocked tile can move it."


def _is_guided(session: Session) -> bool:
    """Whether to point out the pulse to make, which is done only for the campaign's very first one."""
    return session.setup.campaign_board == 1 and not session.touched
