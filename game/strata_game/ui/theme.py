"""The palette. The three levels differ in lightness too, so they can be told apart in greyscale."""

import math
from functools import lru_cache

from strata_game.ui.drawing import Backdrop, Colour

NIGHT: Colour = (10, 12, 19)
DUSK: Colour = (21, 27, 45)
PANEL: Colour = (29, 36, 56)
EDGE: Colour = (56, 66, 94)
TEXT: Colour = (244, 240, 228)
QUIET: Colour = (170, 174, 188)
DISABLED: Colour = (104, 110, 130)
WHITE: Colour = (255, 255, 255)

GOLD: Colour = (255, 189, 74)
CYAN: Colour = (85, 226, 238)
GREEN: Colour = (104, 204, 132)
RED: Colour = (244, 118, 108)
BLUE: Colour = (84, 150, 240)
PURPLE: Colour = (180, 130, 226)

LOW: Colour = (88, 68, 140)
RESONANT: Colour = (40, 146, 156)
HIGH: Colour = (200, 172, 138)
CHARGED: Colour = (255, 222, 120)
STONE: Colour = (52, 56, 68)
ICE: Colour = (214, 236, 250)
GLASS: Colour = (170, 220, 255)
DARK_GREEN: Colour = (20, 150, 70)
LIGHT_GREEN: Colour = (130, 240, 140)
GHOST: Colour = (226, 206, 255)
PENCIL: Colour = (255, 170, 220)


@lru_cache(maxsize=512)
def blend(start: Colour, end: Colour, share: float) -> Colour:
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(start, end, strict=True))
    return red, green, blue


BACKDROP = Backdrop(tuple(blend(NIGHT, DUSK, math.sin(math.pi * stop / 8)) for stop in range(9)))
