"""What gives a board its character, judged by its shortest win."""

from strata_rules.board import Board
from strata_rules.grid import CROSSES, Cell
from strata_rules.pulse import positions


def pulses_beside_bedrock(board: Board, win: tuple[Cell, ...]) -> int:
    """How many of the win's pulses are cut short by bedrock."""
    return sum(1 for cell in win if CROSSES[cell] & board.bedrock)


def false_echoes(board: Board, win: tuple[Cell, ...]) -> int:
    """How many columns start resonant, apart from the source, and play no part in the link."""
    link = sum(1 << cell for cell in positions(board, win)[-1].link)
    return (board.resonant & ~board.charged & ~link).bit_count()


def link_length(board: Board, win: tuple[Cell, ...]) -> int:
    """How many columns the link crosses, anchors included: 5 if it is straight."""
    return len(positions(board, win)[-1].link)
