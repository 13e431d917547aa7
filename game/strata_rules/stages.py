"""The difficulty ladder. Changing how a stage is built changes every board: raise `RULES_VERSION`."""

from typing import NamedTuple

from strata_rules.errors import NoSuchBoardError

RULES_VERSION = 1
GAME_ID = "strata-relay"


class Stage(NamedTuple):
    number: int
    name: str
    lesson: str
    bends: bool
    scrambles: int
    bedrock: int
    least_par: int
    least_echoes: int

    @property
    def budget(self) -> int:
        """Two more pulses undo each scramble, so this many always suffice."""
        return 2 * self.scrambles


STAGES = (
    Stage(1, "First Signal", "High needs two pulses to turn resonant", False, 1, 0, 2, 0),
    Stage(2, "Bent Relay", "The link has to turn corners", True, 2, 0, 3, 0),
    Stage(3, "Bedrock", "Stone never moves, and pulses skip it", True, 3, 3, 4, 0),
    Stage(4, "False Echoes", "Not every resonant column helps", True, 4, 4, 5, 2),
    Stage(5, "Deep Strata", "Bends, bedrock and echoes together", True, 5, 6, 6, 1),
)


def stage_numbered(number: int) -> Stage:
    if not 1 <= number <= len(STAGES):
        raise NoSuchBoardError(f"There is no stage {number}: choose one from 1 to {len(STAGES)}.")
    return STAGES[number - 1]
