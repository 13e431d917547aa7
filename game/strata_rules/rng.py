"""Randomness that is the same on every machine and in every Python: integers only."""

from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")

_STATE_BITS = 31
STATES = 1 << _STATE_BITS
_STATE = STATES - 1
_MULTIPLIER, _INCREMENT = 1103515245, 12345
_WORD = 0xFFFF_FFFF


class Stream:
    """The original game's linear congruential generator."""

    __slots__ = ("state",)

    def __init__(self, state: int) -> None:
        self.state = state % STATES

    @classmethod
    def salted(cls, seed: int, salt: int) -> "Stream":
        """A stream that is unrelated to those of other salts and of neighbouring seeds."""
        return cls(mix(seed ^ salt))

    def below(self, bound: int) -> int:
        """A number from 0 to `bound - 1`, from the state's high bits: its low bits run in short cycles."""
        self.state = ((self.state or 1) * _MULTIPLIER + _INCREMENT) & _STATE
        return self.state * bound >> _STATE_BITS

    def choice(self, options: Sequence[T]) -> T:
        return options[self.below(len(options))]

    def sample(self, options: Sequence[T], count: int) -> list[T]:
        """`count` different options, or all of them if there are fewer."""
        left, state = list(options), self.state
        chosen: list[T] = []
        # This is `below` written out, to save a call for each draw when a board is built.
        while left and len(chosen) < count:
            state = ((state or 1) * _MULTIPLIER + _INCREMENT) & _STATE
            chosen.append(left.pop(state * len(left) >> _STATE_BITS))
        self.state = state
        return chosen


def mix(word: int) -> int:
    """MurmurHash3's 32-bit finaliser: each bit of the input reaches every bit of the result."""
    word = (word ^ word >> 16) * 0x85EB_CA6B & _WORD
    word = (word ^ word >> 13) * 0xC2B2_AE35 & _WORD
    return word ^ word >> 16


def hash_text(text: str) -> int:
    """32-bit FNV-1a, then mixed: FNV alone leaves texts that differ in the last letter alike."""
    word = 0x811C_9DC5
    for byte in text.encode():
        word = (word ^ byte) * 0x0100_0193 & _WORD
    return mix(word)
