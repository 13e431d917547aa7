"""The solver that reasons: it is sound, it needs what its grade says, and its sentences are true."""

import random
import re
from collections import Counter
from itertools import islice

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from strata_rules.grid import CROSSES, bitboard, cells_in, flood
from strata_rules.notation import CELLS_BY_NAME, name_cells
from strata_rules.pulse import positions
from strata_rules.rulesets import REASONED, SEED_COUNT, read_code, ruleset
from strata_rules.solving.exact import solve
from strata_rules.solving.proofs import _conclusions, grade, prove, refute
from strata_rules.solving.reasoning import explain, hint
from strata_rules.solving.techniques import FINDERS, Knowledge, Technique
from tests import reference

GRADES = range(1, 6)


def dealt(stage, count):
    return list(islice(REASONED.deals(stage, 11), count))


def assert_keeps(board, win, known):
    """What is known must leave room for this win: for its pulses, and for a link that it charges."""
    end = positions(board, win)[-1]
    assert not known.link & ~end.charged
    assert not end.goals & ~flood(1 << end.source, end.resonant & ~known.avoided)


@settings(max_examples=250)
@given(st.integers(1, 2), st.integers(1, 5), st.integers(0, SEED_COUNT - 1))
def test_no_deduction_ever_rules_out_a_shortest_win(version, stage, seed):
    """On raw boards, which often have several such wins, and with the techniques in any order."""
    board = ruleset(version).build(min(stage, 3) if version == 1 else stage, seed).board
    wins = list(reference.shortest_wins(board))
    known, made, chance = Knowledge.of(board, len(wins[0])), Counter(), random.Random(seed)
    while not known.board.won:
        offered = [each for find in FINDERS.values() for each in find(known)]
        offered += [each for each in _conclusions(known) if chance.random() < 0.2 and refute(known, each)]
        if not offered:
            return
        for deduction in offered:
            after, pulses = known.after(deduction), made + Counter(deduction.pulses)
            for win in wins:
                assert pulses <= Counter(win)
                assert not bitboard(Counter(win) - pulses) & ~after.open
                assert_keeps(board, win, after)
        chosen = chance.choice(offered)
        known, made = known.after(chosen), made + Counter(chosen.pulses)


@pytest.mark.parametrize("stage", GRADES)
def test_a_deal_has_one_shortest_win_which_the_steps_reach_at_its_grade(stage):
    deals = dealt(stage, 40)
    for puzzle, solution, its_grade in deals:
        steps = explain(puzzle.board, solution.par)
        assert solve(puzzle.board) == solution
        assert sorted(cell for step in steps for cell in step.pulses) == list(solution.moves)
        assert max(step.technique.grade for step in steps) == its_grade == stage
        assert REASONED.rate(read_code(puzzle.code)) == (puzzle, solution, stage)
    for puzzle, solution, _ in deals[:5]:
        assert list(reference.shortest_wins(puzzle.board)) == [solution.moves]


@pytest.mark.parametrize("stage", [3, 4, 5])
def test_easier_techniques_do_not_solve_a_harder_board(stage):
    for puzzle, solution, _ in dealt(stage, 20):
        assert not prove(Knowledge.of(puzzle.board, solution.par), stage - 1).end.board.won


def test_a_board_with_two_shortest_wins_has_no_grade():
    boards = (REASONED.build(2, seed).board for seed in range(200))
    ambiguous = [(board, win.par) for board in boards if (win := solve(board)).ways > 1]
    assert len(ambiguous) > 10
    assert {(grade(*each), explain(*each)) for each in ambiguous} == {(None, None)}


@pytest.mark.parametrize("stage", GRADES)
def test_hints_lead_on_from_any_part_of_the_win(stage):
    chance = random.Random(stage)
    for puzzle, solution, _ in dealt(stage, 25):
        moves = chance.sample(solution.moves, solution.par)
        for made, board in enumerate(positions(puzzle.board, moves)[:-1]):
            *reasons, last = hint(board, solution.par - made)
            assert not any(step.pulses for step in reasons)
            assert Counter() < Counter(last.pulses) <= Counter(moves[made:])


@pytest.mark.parametrize("stage", GRADES)
def test_what_a_sentence_says_of_needs_and_par_is_on_the_board(stage):
    numbers = {"none": 0, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6}
    checked = 0
    for puzzle, solution, _ in dealt(stage, 25):
        board, left = puzzle.board, solution.par
        for step in explain(board, left):
            assert step.focus
            for name, need in re.findall(r"([a-e][1-5]) needs (\w+)", step.why):
                assert board.need(CELLS_BY_NAME[name]) == numbers[need] % 3
                checked += 1
            for name in re.findall(r"([a-e][1-5]) is resonant", step.why):
                assert board.need(CELLS_BY_NAME[name]) == 0
            for name, only in re.findall(r"([a-e][1-5]) [^.]*, and only ([a-e][1-5]) can reach it", step.why):
                assert name_cells(cells_in(CROSSES[CELLS_BY_NAME[name]] & board.pulsable)) == [only]
            assert all(numbers[count] == left for count in re.findall(r"par leaves (\w+) pulse", step.why))
            board, left = positions(board, step.pulses)[-1], left - len(step.pulses)
    assert checked > 25


def test_an_explanation_reads_as_a_player_would_put_it():
    steps = explain(read_code("2D0Q7-8QKXQ").board, 3)
    assert [(step.why, name_cells(step.pulses)) for step in steps] == [
        ("Every link must cross b1.", []),
        ("On the link, b1 needs two pulses, and only c1 can reach it.", ["c1", "c1"]),
        ("Every link must cross b2.", []),
        ("On the link, b2 needs one pulse, and only b3 can reach it.", ["b3"]),
    ]


def test_every_technique_is_met_in_the_grades():
    deals = [each for stage in GRADES for each in dealt(stage, 25)]
    assert {step.technique for each in deals for step in explain(each.puzzle.board, each.par)} == set(
        Technique
    )
