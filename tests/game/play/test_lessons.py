"""Which lesson goes with a board, and whether its exercises can be done."""

import pytest

from strata_game.play.lessons import LESSONS, lesson_for
from strata_game.play.setups import Setup
from strata_rules.campaign import BOARDS
from strata_rules.notation import play_out, read_moves
from tests.support.sessions import BOARD


def test_every_board_of_a_chapter_has_that_chapters_lesson():
    found = {(each.chapter.name, lesson_for(BOARD._replace(campaign_board=each.number))) for each in BOARDS}
    assert {(chapter, lesson.name) for chapter, lesson in found if lesson} == {
        ("From the Side", "Any order"),
        ("Stone", "Narrow ways"),
        ("Glass", "What can reach"),
        ("Beacons", "Beacons"),
        ("Forced Tiles", "Settled tiles"),
        ("Overshoot", "Overshoot"),
        ("Differences", "Differences"),
        ("Budgets", "Budgets"),
        ("Choosing a Route", "Choosing a route"),
        ("Summit", "What if"),
    }
    assert len(found) == len({each.chapter for each in BOARDS})


def test_a_board_of_a_longer_campaign_has_the_last_lesson():
    assert lesson_for(BOARD._replace(campaign_board=999)) == lesson_for(Setup.for_campaign(len(BOARDS)))


@pytest.mark.parametrize(
    ("grade", "name"),
    [
        (None, None),
        (1, "Settled tiles"),
        (2, "Overshoot"),
        (3, "Differences"),
        (4, "Budgets"),
        (5, "What if"),
    ],
)
def test_another_board_has_the_lesson_of_its_grade(grade, name):
    lesson = lesson_for(BOARD._replace(grade=grade))
    assert (lesson and lesson.name) == name


def test_the_taps_that_an_exercise_asks_for_win_it():
    guided = [each for lesson in LESSONS.values() for each in lesson.exercises if each.taps]
    assert {play_out(each.board, read_moves(each.taps)).won for each in guided} == {True}
