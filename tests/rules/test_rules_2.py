import json
import random
from datetime import date, timedelta
from itertools import islice, pairwise
from pathlib import Path

import pytest

from strata_rules.errors import NoSuchBoardError
from strata_rules.grid import bitboard
from strata_rules.notation import board_json, name_cells
from strata_rules.pulse import positions
from strata_rules.rulesets import CLASSIC, LAST_DAY, REASONED, SEED_COUNT, daily_rules, read_code
from strata_rules.simulation import score_bots
from strata_rules.solving.exact import solve
from strata_rules.solving.reasoning import explain
from strata_rules.solving.techniques import Technique
from tests import reference

MONDAY = date(2027, 1, 4)
GOLDEN = [json.loads(line) for line in Path(__file__).with_name("golden_rules_2.jsonl").open()]


@pytest.mark.parametrize("stage", REASONED.stages, ids=lambda stage: str(stage.number))
def test_any_seed_gives_a_board_that_starts_unsolved_and_falls_to_its_witness(stage):
    for seed in random.Random(stage.number).sample(range(SEED_COUNT), 100):
        puzzle = REASONED.build(stage.number, seed)
        board, witness = puzzle.board, puzzle.witness
        assert not reference.won(reference.plain(board))
        assert reference.wins(board, witness)
        assert not (board.glass | board.beacons) & board.stone
        assert board.beacons.bit_count() == stage.beacons


@pytest.mark.parametrize("golden", GOLDEN, ids=lambda golden: golden["code"])
def test_golden_boards_and_dailies_never_change(golden):
    dealt = REASONED.rate(read_code(golden["code"]))
    assert golden == golden | board_json(dealt.puzzle.board) | {"grade": dealt.grade}
    assert name_cells(dealt.solution.moves) == golden["win"]
    if golden["date"]:
        assert REASONED.daily(date.fromisoformat(golden["date"])) == dealt


def test_the_week_begins_on_its_monday_and_earlier_dates_keep_their_boards():
    assert (daily_rules(MONDAY - timedelta(1)), daily_rules(MONDAY)) == (CLASSIC, REASONED)
    assert [REASONED.daily(MONDAY + timedelta(day)).grade for day in range(7)] == [1, 2, 3, 4, 4, 5, 2]
    assert CLASSIC.daily(MONDAY).par == 4
    with pytest.raises(NoSuchBoardError, match="from 2027-01-04"):
        REASONED.daily(MONDAY - timedelta(1))


def test_each_daily_has_a_true_caption_and_can_be_traced_to_its_date():
    for day in [LAST_DAY, *(MONDAY + timedelta(offset) for offset in range(70))]:
        puzzle, solution, _ = REASONED.daily(day)
        boards, caption = positions(puzzle.board, solution.moves), REASONED.theme(day).caption
        passed = sum(
            {
                before.resonant & ~after.resonant & 1 << cell
                for before, after in pairwise(boards)
                for cell in range(25)
            }
        )
        used = {step.technique for step in explain(puzzle.board, solution.par)}
        counted = used & {Technique.BUDGET, Technique.COSTLY_ROUTE}
        truths = {
            "Tiles off the link may go past": not passed & bitboard(boards[-1].link),
            "A tile of the link has to go past": passed & bitboard(boards[-1].link),
            "Two tiles share": used & {Technique.DIFFERENCE, Technique.TWINS},
            "Count what": counted,
            "Six pulses": counted and solution.par == 6,
            "At one point, suppose": Technique.WHAT_IF in used,
            "Five beacons": puzzle.board.beacons.bit_count() == 5,
        }
        assert [bool(holds) for start, holds in truths.items() if caption.startswith(start)] == [True]
        assert solve(puzzle.board) == solution
        assert REASONED.day_of(puzzle.stage.number, puzzle.seed) == day
        assert REASONED.day_of(puzzle.stage.number, puzzle.seed ^ 1) is None


def test_a_search_pauses_between_seeds_and_finds_the_same_board():
    search, pauses = REASONED.search(5, 1), 0
    with pytest.raises(StopIteration) as stop:  # noqa: PT012
        while True:
            next(search)
            pauses += 1
    assert stop.value.value == REASONED.deal(5, 1)
    assert pauses == stop.value.value.puzzle.seed - 1 > 0


def test_the_grades_climb():
    wins = [score_bots(islice(REASONED.deals(stage, 0), 40), 0)["doubles"].wins for stage in (1, 3, 5)]
    assert wins[0] > wins[1] > wins[2]
