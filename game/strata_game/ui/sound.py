"""Sounds, made from sine waves. With no audio device the game plays on in silence."""

import math
from array import array
from contextlib import suppress
from typing import Literal, TypeAlias

import pygame

Cue: TypeAlias = Literal["pulse", "nearer", "undo", "refused", "hint", "exhausted", "won"]

_RATE = 22_050
_NOTE_SECONDS, _NOTE_SPACING = 0.3, 0.075

# Semitones from the A above middle C.
_TUNES: dict[Cue, tuple[int, ...]] = {
    "pulse": (-5,),
    "nearer": (-5, 2),
    "undo": (-10,),
    "refused": (-22,),
    "hint": (7, 12),
    "exhausted": (-5, -9, -14),
    "won": (-5, -1, 2, 7, 11, 14),
}


class Sounds:
    def __init__(self) -> None:
        self._samples: dict[Cue, bytes] = {}

    def synthesise(self) -> None:
        """Too slow for the frame loop. Until it is done, cues are silent."""
        for cue, tune in _TUNES.items():
            self._samples[cue] = _chime(tune)

    def switch(self, on: bool) -> None:
        if not on:
            pygame.mixer.quit()
            return
        with suppress(pygame.error):
            pygame.mixer.init(_RATE, -16, 1, 512, allowedchanges=0)

    def play(self, cue: Cue) -> None:
        if pygame.mixer.get_init() and cue in self._samples:
            pygame.mixer.Sound(buffer=self._samples[cue]).play()


def _chime(tune: tuple[int, ...]) -> bytes:
    length, spacing = int(_NOTE_SECONDS * _RATE), int(_NOTE_SPACING * _RATE)
    wave = array("h", bytes(2 * (length + spacing * (len(tune) - 1))))
    for order, semitones in enumerate(tune):
        turn = math.tau * 440 * 2 ** (semitones / 12) / _RATE
        for sample in range(length):
            loudness = min(1, sample / 80) * (1 - sample / length) ** 3
            tone = math.sin(turn * sample) + 0.25 * math.sin(2 * turn * sample)
            wave[order * spacing + sample] += int(6000 * loudness * tone)
    return wave.tobytes()
