"""Seed and stage to board, with no search: lay a winning route, then scramble it."""

from typing import NamedTuple

from strata_rules.board import Board
from strata_rules.errors import NoSuchBoardError
from strata_rules.grid import CELLS, CROSSES, EVERYWHERE, SIZE, Bitboard, Cell, cell_at, spread
from strata_rules.pulse import pulse, step
from strata_rules.rng import STATES, Stream
from strata_rules.stages import Stage, stage_numbered

SEEDS = range(STATES)

# Each step has its own stream, so that a change or a retry in one moves nothing in the others.
_ROUTE, _DECOYS, _BEDROCK, _SCRAMBLE = 0x524F_5554, 0x4445_434F, 0x524F_434B, 0x5343_5241

# Fewer than one scramble in three leaves its board won, so no seed comes near this bound.
_TRIES = 64


class Puzzle(NamedTuple):
    """A starting position, with moves that prove it can be won."""

    stage: Stage
    seed: int
    board: Board
    witness: tuple[Cell, ...]


def build(stage_number: int, seed: int) -> Puzzle:
    """The one board of this stage and seed. Raises `NoSuchBoardError` if either is out of range."""
    stage = stage_numbered(stage_number)
    if seed not in SEEDS:
        raise NoSuchBoardError(f"There is no seed {seed}: choose one from 0 to {SEEDS[-1]}.")

    route, source, target = _lay_route(Stream.salted(seed, _ROUTE), stage.bends)
    high = _toss_coins(Stream.salted(seed, _DECOYS)) & ~route
    stone = 1 << source | 1 << target
    off_route = [cell for cell in CELLS if not route >> cell & 1]
    for cell in Stream.salted(seed, _BEDROCK).sample(off_route, stage.bedrock):
        stone |= 1 << cell

    scrambler = Stream.salted(seed, _SCRAMBLE)
    near_route = spread(route & ~stone) & ~stone
    candidates = [cell for cell in CELLS if near_route >> cell & 1]
    for _ in range(_TRIES):
        scramble = scrambler.sample(candidates, stage.scrambles)
        levels = route, high
        for cell in scramble:
            levels = step(*levels, CROSSES[cell] & ~stone)
        board = Board(*levels, stone, source, target, stage.budget)
        if not board.won:
            return Puzzle(stage, seed, board, _witness(board, scramble))
    raise NoSuchBoardError(f"Seed {seed} gives no stage {stage.number} board: choose another.")


def _lay_route(stream: Stream, bends: bool) -> tuple[Bitboard, Cell, Cell]:
    """A path from the left edge to the right, with its two ends."""
    first_row = row = stream.below(SIZE)
    route = 0
    for column in range(SIZE):
        next_row = row
        if bends and column < SIZE - 2:
            next_row = stream.choice(_NEARBY_ROWS[row])
        elif bends and column == SIZE - 2:
            # Ending on another row makes every link bend, not only the one laid here.
            next_row = stream.choice([other for other in _NEARBY_ROWS[row] if other != first_row])
        for passed in range(min(row, next_row), max(row, next_row) + 1):
            route |= 1 << cell_at(column, passed)
        row = next_row
    return route, cell_at(0, first_row), cell_at(SIZE - 1, row)


_NEARBY_ROWS = ((0, 1), (0, 1, 2), (1, 2, 3), (2, 3, 4), (3, 4))


def _toss_coins(stream: Stream) -> Bitboard:
    """A random half of the cells, in two draws so that only high bits are used."""
    return (stream.below(1 << 13) << 13 | stream.below(1 << 13)) & EVERYWHERE


def _witness(board: Board, scramble: list[Cell]) -> tuple[Cell, ...]:
    """The scramble reversed with each pulse twice, cut at the first win, which may come early."""
    moves = [cell for cell in reversed(scramble) for _ in range(2)]
    for played, cell in enumerate(moves, 1):
        board = pulse(board, cell)
        if board.won:
            return tuple(moves[:played])
    raise AssertionError("three pulses cancel, so undoing the scramble restores the route")
