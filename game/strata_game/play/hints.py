"""Hints for a player who is stuck, and the steps of a whole solution. Both always lead to a win at par."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from strata_game.play.result import pluralize
from strata_game.play.session import Session
from strata_game.play.setups import Setup
from strata_rules.board import Board
from strata_rules.grid import Cell, bitboard
from strata_rules.notation import CELL_NAMES, name_cells, play_out
from strata_rules.pulse import pulse
from strata_rules.solving import reasoning, wording
from strata_rules.solving.cards import BLANK, Card, Picture, folded
from strata_rules.solving.exact import Solution, solve
from strata_rules.solving.reasoning import Step


class Hint(NamedTuple):
    """One card of a hint."""

    kind: Literal["look", "why", "which", "move"]
    text: str
    picture: Picture
    cell: Cell | None = None
    """The tile to act on, once the hint has named it."""
    actions: tuple[str, ...] = ()
    """The session's actions that follow the advice. Only the last card has any."""
    wrong: bool = False
    """Whether the advice is to take a pulse back."""
    reveals: bool = False
    """Whether the card gives away a move that the reasons before it have not named."""


def hint_for(session: Session) -> tuple[Hint, ...]:
    """The cards of a hint: where to look, why, and the move. A wrong pulse is pointed out first."""
    to_go = session.setup.par - len(session.moves)
    win = _win_within(session.board, to_go)
    if win is None:
        return _taking_back(session)
    own, end = own_marks(session), play_out(session.board._replace(pulses_left=to_go), win.moves)
    link = bitboard(end.link)
    marks_are_right = not (own.spared & bitboard(win.moves) or own.avoided & link or own.link & ~link)
    # Keeping only the marks that are right would let a player find the answer by locking every tile.
    settled = _already_explained(session).with_marks_of(own if marks_are_right else BLANK)
    steps = reasoning.hint(session.board, to_go, settled) or [_from_search(session.board, win.moves)]
    look, last = steps[0].look, steps[-1]
    caveat = "" if marks_are_right else "One of your marks is wrong, so this hint sets them aside. "
    reasons = [Hint("why", card.text, card.picture) for card in reasons_in(steps)]
    move = Hint("move", last.instruction, reasons[-1].picture, last.pulses[0], tuple(name_cells(last.pulses)))
    first = Hint("look", caveat + look.text, look.picture.with_marks_of(settled))
    return first, *reasons, move._replace(reveals=last.technique is None)


def own_marks(session: Session) -> Picture:
    return Picture(link=session.marks, avoided=session.crosses, spared=session.locks)


def walk_through(setup: Setup) -> list[Step]:
    """The steps from the start to a shortest win, with the reason for each if reasoning reaches it."""
    board = setup.puzzle.board
    return list(reasoning.explain(board, setup.par) or _searched(board, setup.par))


def reasons_in(steps: Sequence[Step]) -> list[Card]:
    """The cards of the steps that lead to one move. Each keeps what the steps before it have concluded."""
    return folded(
        card._replace(picture=card.picture.with_marks_of(step.before))
        for step in steps
        for card in step.reasons
    )


def wrong_pulses(session: Session) -> list[Cell]:
    """The pulses to take back so that the rest are part of a shortest win. Earlier ones are kept first."""
    board, to_go, wrong = session.boards[0], session.setup.par, []
    for cell in session.moves:
        if to_go and _win_within(after := pulse(board, cell), to_go - 1):
            board, to_go = after, to_go - 1
        else:
            wrong.append(cell)
    return wrong


def _already_explained(session: Session) -> Picture:
    """The marks that the reasoning for the player's pulses earned, if an earlier hint has explained it."""
    settled, made, setup = BLANK, Counter(session.moves), session.setup
    if session.moves and session.hints > session.hint_step:
        for step in reasoning.explain(setup.puzzle.board, setup.par) or ():
            if not Counter(step.pulses) <= made:
                break
            if step.pulses:
                settled, made = step.after, made - Counter(step.pulses)
    return settled


def _win_within(board: Board, pulses: int) -> Solution | None:
    return solve(board._replace(pulses_left=pulses)) if pulses >= 0 else None


def _taking_back(session: Session) -> tuple[Hint, Hint, Hint]:
    wrong = wrong_pulses(session)
    cell, name = wrong[-1], CELL_NAMES[wrong[-1]]
    count = "One of your pulses does" if len(wrong) == 1 else f"{len(wrong)} of your pulses do"
    look = f"{count} not lead to par. Look at what you have pulsed."
    is_partly_right = wrong.count(cell) < session.moves.count(cell)
    which = f"Tile {name} has had a pulse too many." if is_partly_right else f"Your pulse on {name} is wrong."
    return (
        Hint("look", look, Picture(bitboard(session.moves)), wrong=True),
        Hint("which", which, Picture(1 << cell), cell, wrong=True),
        Hint(
            "move", f"Take back a pulse on {name}.", Picture(1 << cell), cell, (f"take {name}",), wrong=True
        ),
    )


def _from_search(board: Board, win: Sequence[Cell]) -> Step:
    """The next step of this win, on a board that reasoning cannot settle."""
    link = play_out(board, win).link
    column = next(cell for cell in link if not board.resonant >> cell & 1)
    cell = next(cell for cell in win if board.reach(cell) >> column & 1)
    name, need, pulses = CELL_NAMES[column], pluralize(board.need(column), "pulse"), (cell,) * win.count(cell)
    look = Card(f"Look at {name}.", Picture(1 << column))
    route = Picture(1 << column, link=bitboard(link) & board.ground)
    why = Card(f"A shortest link runs through {name}, which needs {need}.", route)
    return Step(None, look, [why], pulses, wording.instruction(pulses))


def _searched(board: Board, par: int) -> Iterator[Step]:
    win = _win_within(board, par)
    rest = list(win.moves) if win else []
    while rest:
        yield (step := _from_search(board, rest))
        board, rest = play_out(board, step.pulses), [cell for cell in rest if cell not in step.pulses]
