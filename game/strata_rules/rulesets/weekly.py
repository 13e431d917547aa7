"""What rules 2 and 3 share: boards that are graded by their reasoning, and a theme for each weekday."""

from abc import abstractmethod
from collections.abc import Iterable
from datetime import date

from strata_rules.puzzle import Deal, Puzzle, graded
from strata_rules.rulesets.base import Ruleset, Search, Theme, daily_seeds, hash_day, seeds_from


class WeeklyRuleset(Ruleset):
    def rate(self, puzzle: Puzzle) -> Deal:
        return graded(puzzle)

    def search(self, stage_number: int, start: int) -> Search:
        return self._walk(self.stage(stage_number).number, seeds_from(start))

    def theme(self, day: date) -> Theme:
        return self.themes[day.weekday()]

    def _search_daily(self, day: date) -> Search:
        return self._walk(self.theme(day).stage, daily_seeds(day, start=hash_day(day)))

    @abstractmethod
    def _walk(self, stage_number: int, seeds: Iterable[int]) -> Search:
        """Look for the first of the seeds whose board suits the stage."""
