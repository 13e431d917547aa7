"""Which lesson goes with a board, and whether its exercises can be done."""

import re

import pytest

from strata_game.play.lessons import LESSONS, Exercise, lesson_for
from strata_game.play.setups import Setup
from strata_rules.campaign import BOARDS
from strata_rules.grid import cells_in
from strata_rules.notation import name_cells, play_out, read_moves
from strata_rules.solving.exact import solve
from strata_rules.solving.reasoning import hint
from strata_rules.solving.techniques import Technique
from tests.support.sessions import BOARD

EXERCISES = [each for lesson in LESSONS.values() for each in lesson.exercises]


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


def test_the_keys_that_saves_hold_still_name_their_lessons():
    assert {key: lesson.name for key, lesson in LESSONS.items()}.items() >= {
        ("warm-up", "Warm-up"),
        ("order", "Any order"),
        ("narrow", "Narrow ways"),
        ("reach", "What can reach"),
        ("beacons", "Beacons"),
        ("padlocks", "Settled tiles"),
        ("overshoot", "Overshoot"),
        ("differences", "Differences"),
        ("twins", "Twins"),
        ("budgets", "Budgets"),
        ("routes", "Choosing a route"),
        ("what-if", "What if"),
    }


def test_an_exercise_is_laid_out_in_the_boards_middle_rows():
    board = Exercise("0 1g 2b . . / S 1 2 0g T / . . . . 1", "", "").board
    needs = {name_cells([cell])[0]: board.need(cell) for cell in cells_in(board.ground)}
    assert needs == {"a2": 0, "b2": 1, "c2": 2, "b3": 1, "c3": 2, "d3": 0, "e4": 1}
    assert name_cells([board.source, board.target]) == ["a3", "e3"]
    assert name_cells(cells_in(board.glass)) == ["b2", "d3"]
    assert name_cells(cells_in(board.beacons)) == ["c2"]


@pytest.mark.parametrize("exercise", EXERCISES, ids=lambda each: each.task[:24])
def test_par_is_what_an_exercise_says_or_the_taps_that_it_asks_for(exercise):
    said = len(exercise.taps.split()) or int(re.search(r"Par here is (\d)", exercise.task)[1])
    assert solve(exercise.board).par == said


def test_only_an_exercise_that_asks_a_question_keeps_its_answer_back():
    assert [each.is_outlined for each in EXERCISES] == [not each.task.endswith("?") for each in EXERCISES]


def test_the_warm_up_brings_in_glass_and_then_a_beacon():
    boards = [each.board for each in LESSONS["warm-up"].exercises]
    assert [(each.glass.bit_count(), each.beacons.bit_count()) for each in boards] == [(0, 0), (1, 0), (0, 1)]


def test_the_lesson_on_order_asks_for_the_same_taps_both_ways_round():
    first, second = LESSONS["order"].exercises
    assert first.board == second.board
    assert first.taps.split() == second.taps.split()[::-1] == ["b3", "d3"]


@pytest.mark.parametrize(
    ("key", "techniques"),
    [
        ("narrow", [Technique.EVERY_PULSE, Technique.LEAVE_ALONE]),
        ("reach", [Technique.LAST_PULSE, Technique.OUT_OF_REACH]),
        ("padlocks", [Technique.ONLY_REACH]),
        ("overshoot", [Technique.OVERSHOOT]),
        ("differences", [Technique.DIFFERENCE]),
        ("twins", [Technique.TWINS]),
        ("budgets", [Technique.BUDGET]),
        ("routes", [Technique.COSTLY_ROUTE]),
        ("what-if", [Technique.WHAT_IF]),
    ],
)
def test_the_way_to_an_exercises_first_move_takes_the_reasoning_that_it_teaches(key, techniques):
    for exercise, technique in zip(LESSONS[key].exercises, techniques, strict=True):
        assert technique in [step.technique for step in hint(exercise.board, solve(exercise.board).par)]


def test_the_lesson_on_beacons_is_harder_for_its_beacon():
    [exercise] = LESSONS["beacons"].exercises
    assert not play_out(exercise.board, read_moves("c4")).won
    assert play_out(exercise.board._replace(beacons=0), read_moves("c4")).won


@pytest.mark.parametrize("term", ["pulse", "par"])
def test_the_campaign_uses_a_word_from_the_board_whose_tip_explains_it(term):
    first = next(each.number for each in BOARDS if re.search(rf"(?i)\b{term}\b", each.tip or ""))
    assert [BOARD._replace(campaign_board=n).uses(term) for n in (first - 1, first)] == [False, True]


def test_the_tools_come_with_the_second_chapter():
    without = {each for each in BOARDS if not BOARD._replace(campaign_board=each.number).uses("tools")}
    assert without == {each for each in BOARDS if each.chapter == BOARDS[0].chapter}
