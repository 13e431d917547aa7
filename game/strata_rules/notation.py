"""Columns, moves and boards as text that people read aloud and type."""

import re
import unicodedata
from collections.abc import Iterable

from strata_rules.board import Board
from strata_rules.build import Puzzle, build
from strata_rules.errors import NotationError, RefusedPulseError
from strata_rules.grid import CELLS, Cell, place_of
from strata_rules.pulse import pulse
from strata_rules.stages import RULES_VERSION

CELL_NAMES = tuple(f"{'abcde'[column]}{row + 1}" for column, row in map(place_of, CELLS))
CELLS_BY_NAME = {name: cell for cell, name in enumerate(CELL_NAMES)}

# Crockford's base 32 has no I, L, O or U, so no two symbols look alike.
SYMBOLS = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
_LOOKALIKES = str.maketrans("ILO", "110")
_SEED_SYMBOLS = 7
CODE_LENGTH = 2 + _SEED_SYMBOLS + 1


def name_cells(cells: Iterable[Cell]) -> list[str]:
    return [CELL_NAMES[cell] for cell in cells]


def read_moves(text: str) -> list[Cell]:
    """Moves such as `b2 b2 d3`, in any case and with any punctuation between. Raises `NotationError`."""
    names = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).lower())
    for name in names:
        if name not in CELLS_BY_NAME:
            raise NotationError(f"{name[:12]!r} is not a column: name each from a1 to e5, as in 'b2 b2 d3'.")
    return [CELLS_BY_NAME[name] for name in names]


def play_out(board: Board, moves: Iterable[Cell]) -> Board:
    """The position after the moves. A `RefusedPulseError` names the move that was refused."""
    for number, cell in enumerate(moves, 1):
        try:
            board = pulse(board, cell)
        except RefusedPulseError as refusal:
            fault = {
                "finished": "comes after the game is finished: leave it out",
                "immutable": "is on stone, which is immutable: choose a ground column",
            }[refusal.reason]
            raise RefusedPulseError(refusal.reason, f"Move {number}, {CELL_NAMES[cell]}, {fault}.") from None
    return board


def board_code(stage_number: int, seed: int) -> str:
    """Ten symbols, such as `13000-001AX`: rules version, stage, seven for the seed, and a check."""
    digits = [RULES_VERSION, stage_number]
    digits += [seed >> 5 * place & 31 for place in reversed(range(_SEED_SYMBOLS))]
    code = "".join(SYMBOLS[digit] for digit in [*digits, _checksum([*digits, 0])])
    return f"{code[:5]}-{code[5:]}"


def read_code(text: str) -> Puzzle:
    """The board of a code, however it is spaced or cased. Raises a `RulesError` that names the fault."""
    symbols = re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text)).upper().translate(_LOOKALIKES)
    if len(symbols) != CODE_LENGTH:
        raise NotationError(
            f"A board code has {CODE_LENGTH} letters and digits, as in {board_code(3, 42)}, "
            f"and this one has {len(symbols)}."
        )
    digits = [SYMBOLS.find(symbol) for symbol in symbols]
    if -1 in digits:
        raise NotationError(f"A board code never holds {symbols[digits.index(-1)]!r}: check that symbol.")
    if _checksum(digits):
        raise NotationError("That board code has a typo: check each symbol against the original.")
    version, stage_number, *seed_digits, _ = digits
    if version != RULES_VERSION:
        raise NotationError(f"That code is for rules version {version}: update Strata Relay to play it.")
    return build(stage_number, sum(digit << 5 * place for place, digit in enumerate(reversed(seed_digits))))


def _checksum(digits: list[int]) -> int:
    """The digits as a polynomial over GF(32), at x. Any one wrong symbol, or two swapped, changes it."""
    check = 0
    for digit in digits:
        check = check << 1 ^ (0b100101 if check & 0b10000 else 0) ^ digit
    return check
