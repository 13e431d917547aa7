"""The line that describes a board names the reasoning that the board takes."""

from datetime import timedelta

import pytest

from strata_rules.rulesets import GRADED, REASONED

WORDS = {1: "Follow", 2: "past 0", 3: "Compare", 4: "Count", 5: "Suppose"}


@pytest.mark.parametrize("rules", [REASONED, GRADED], ids=lambda rules: rules.version)
def test_each_stage_of_the_ladder_is_described_by_its_grade(rules):
    for grade, stage in enumerate(rules.ladder, 1):
        assert WORDS[grade] in stage.lesson


@pytest.mark.parametrize("rules", [REASONED, GRADED], ids=lambda rules: rules.version)
def test_a_days_theme_is_named_after_its_weekday(rules):
    for day in (rules.first_daily + timedelta(days) for days in range(7)):
        assert rules.theme(day).name.endswith(f"{day:%A}")
