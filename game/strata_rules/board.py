"""A position: the terrain and the pulses left. Everything else is derived from those."""

from enum import IntEnum
from typing import NamedTuple

from strata_rules.grid import CELLS, CROSSES, EVERYWHERE, Bitboard, Cell, flood, ripples, spread


class Level(IntEnum):
    LOW = 0
    RESONANT = 1
    HIGH = 2


class Change(NamedTuple):
    cell: Cell
    before: Level
    after: Level


class Board(NamedTuple):
    """`resonant` and `high` are the two bits of each column's level; a column in neither is low."""

    resonant: Bitboard
    high: Bitboard
    stone: Bitboard
    source: Cell
    target: Cell
    pulses_left: int

    @property
    def ground(self) -> Bitboard:
        return EVERYWHERE ^ self.stone

    @property
    def bedrock(self) -> Bitboard:
        return self.stone & ~self.resonant

    @property
    def charged(self) -> Bitboard:
        return flood(1 << self.source, self.resonant)

    @property
    def won(self) -> bool:
        return flood(1 << self.source, self.resonant) >> self.target & 1 == 1

    @property
    def finished(self) -> bool:
        return self.pulses_left == 0 or self.won

    @property
    def gap(self) -> int:
        """The fewest columns that would have to turn resonant to make the link: 0 once it is won."""
        reached = self.charged
        for missing in CELLS:
            if reached >> self.target & 1:
                return missing
            reached = flood(reached | spread(reached) & ~self.stone, self.resonant)
        return len(CELLS)

    @property
    def link(self) -> list[Cell]:
        """A shortest charged path from the source to the target; empty until the board is won."""
        path: list[Cell] = []
        wanted = 1 << self.target
        for ring in reversed(list(ripples(1 << self.source, self.resonant))):
            if ring & wanted:
                path.append((ring & wanted).bit_length() - 1)
                wanted = CROSSES[path[-1]]
        return path[::-1]

    def level(self, cell: Cell) -> Level:
        return Level(self.resonant >> cell & 1 | (self.high >> cell & 1) << 1)

    def reach(self, cell: Cell) -> Bitboard:
        """The columns that a pulse on this cell would change: none, if it is stone."""
        return 0 if self.stone >> cell & 1 else CROSSES[cell] & ~self.stone

    def changes_since(self, earlier: "Board") -> list[Change]:
        changes = (Change(cell, earlier.level(cell), self.level(cell)) for cell in CELLS)
        return [change for change in changes if change.before != change.after]
