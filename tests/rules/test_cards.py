"""The cards of an explanation: they are short, and what they say is true of the picture that they show."""

import random
import re
from functools import cache
from itertools import islice

import pytest

from strata_rules.grid import CROSSES, bitboard, cells_in, spread
from strata_rules.notation import CELLS_BY_NAME, name_cells, play_out
from strata_rules.rulesets import GRADED, REASONED, read_code
from strata_rules.solving import wording
from strata_rules.solving.cards import Picture, folded
from strata_rules.solving.reasoning import explain, hint
from strata_rules.solving.techniques import Knowledge, out_of_reach

NUMBERS = {word: n for n, word in enumerate(["none", "one", "two", "three", "four", "five", "six", "seven"])}
COLUMN = "([a-e][1-5])"


@cache
def shown():
    """Each card of many solutions and hints, with the position under it and the pulses that par leaves."""
    deals = [
        each for rules in (REASONED, GRADED) for n in range(1, 6) for each in islice(rules.deals(n, 3), 12)
    ]
    chance, cards = random.Random(0), []
    for puzzle, solution, _ in deals:
        start = puzzle.board._replace(pulses_left=solution.par)
        midway = play_out(start, chance.sample(solution.moves, chance.randrange(solution.par)))
        for board, steps in (
            (start, explain(start, solution.par)),
            (midway, hint(midway, midway.pulses_left)),
        ):
            for step in steps:
                cards += [(card, card.picture.supposed or board) for card in step.reasons]
                board = play_out(board, step.pulses)
    return cards


def claims(pattern):
    found = [
        (match, card.picture, board) for card, board in shown() if (match := re.search(pattern, card.text))
    ]
    assert len(found) >= 3
    return found


def columns_in(words):
    return [CELLS_BY_NAME[name] for name in re.findall(COLUMN, words)]


def test_every_card_is_whole_sentences_of_twenty_words_at_most():
    for card in folded(card for card, _ in shown()):
        assert len(card.text.split()) <= 20
        assert re.fullmatch(r"([A-Z][^.]+\. ?)+", card.text)


def test_a_long_list_of_columns_is_spread_over_cards():
    known = Knowledge.of(read_code("13000-001AX").board, 3)._replace(open=0)
    [deduction] = out_of_reach(known)
    cards = wording.reasons(known, deduction)
    assert max(len(card.text.split()) for card in cards) <= 20
    assert bitboard(cell for card in cards for cell in columns_in(card.text)) == deduction.avoided
    assert deduction.avoided.bit_count() > 10


def test_a_need_that_a_card_names_is_the_digit_on_the_board():
    for match, _, board in claims(rf"{COLUMN} needs (\w+) pulse"):
        assert board.need(CELLS_BY_NAME[match[1]]) == NUMBERS[match[2]] > 0
    for match, _, board in claims(rf"(?:{COLUMN} is|to (?:bring|keep) {COLUMN}) (?:at|to) 0"):
        assert board.need(CELLS_BY_NAME[match[1] or match[2]]) == 0


def test_an_only_pulser_is_shaded_and_every_other_is_locked():
    for match, picture, board in claims(rf"{COLUMN} [^.]*, and only {COLUMN} can (still )?reach it"):
        column, pulser = (CELLS_BY_NAME[name] for name in match.group(1, 2))
        others = CROSSES[column] & board.pulsable ^ 1 << pulser
        assert (picture.shaded, others & ~picture.spared, bool(others)) == (1 << pulser, 0, bool(match[3]))


def test_the_pulsers_that_two_columns_share_are_shaded():
    for match, picture, board in claims(rf"reach {COLUMN} also reaches {COLUMN}. Only pulsing {COLUMN}"):
        narrow, wide, extra = (CELLS_BY_NAME[name] for name in match.groups())
        free = board.pulsable & ~picture.spared
        assert picture.shaded == CROSSES[narrow] & free == CROSSES[wide] & free ^ 1 << extra


def test_what_a_column_turns_into_is_what_the_shared_pulses_make_of_it():
    for match, picture, board in claims(rf"Bringing {COLUMN} to 0 turns {COLUMN} into a (\d)"):
        narrow, wide = columns_in(match[0])
        after = play_out(board._replace(pulses_left=9), [cells_in(picture.shaded)[0]] * board.need(narrow))
        assert (
            dict(picture.becomes) == {narrow: 0, wide: after.need(wide)} == {narrow: 0, wide: int(match[3])}
        )


def test_a_sum_adds_the_digits_of_columns_that_share_no_pulser():
    for match, picture, board in claims(r"reaches (?:both|two of) ([^.]+)\. Together they need (\w+)"):
        columns = columns_in(match[1])
        assert picture.terms == tuple(map(board.need, columns))
        assert sum(picture.terms) == NUMBERS[match[2]]
        assert (
            sum((CROSSES[cell] & picture.shaded).bit_count() for cell in columns)
            == picture.shaded.bit_count()
        )
        assert picture.shaded == spread(bitboard(columns)) & board.pulsable & ~picture.spared
    for match, picture, board in claims(r"[Pp]ar allows (?:just |only )?(one|two|three|four|five|six)"):
        assert picture.par_left == board.pulses_left == NUMBERS[match[1]]


def test_a_supposition_is_played_as_ghosts_from_its_first_card_to_its_dead_end():
    cards = shown()
    starts = [index for index, (card, _) in enumerate(cards) if card.text.startswith("Suppose")]
    assert any(card.picture.ghosts for card, _ in cards)
    for index in starts:
        end = next(at for at in range(index, len(cards)) if not cards[at][0].picture.supposed)
        pictures, (verdict, real) = [card.picture for card, _ in cards[index:end]], cards[end]
        assert [each.is_dead_end for each in pictures] == [False] * (len(pictures) - 1) + [True]
        assert verdict.text.startswith("So ")
        for each in pictures:
            assert each.supposed[:2] == play_out(real._replace(pulses_left=9), each.ghosts)[:2]


def test_a_reason_waits_for_the_move_that_depends_on_it():
    steps = explain(read_code("2D0Q7-8QKXQ").board, 3)
    assert [(name_cells(cells_in(step.look.picture.focus)), name_cells(step.pulses)) for step in steps] == [
        (["b1"], []),
        (["b1"], ["c1", "c1"]),
        (["b2"], []),
        (["b2"], ["b3"]),
    ]


@pytest.mark.parametrize("stage", [1, 4])
def test_folding_leaves_fewer_cards_and_every_sentence(stage):
    deals = islice(GRADED.deals(stage, 0), 10)
    cards = [card for each in deals for step in explain(each.puzzle.board, each.par) for card in step.reasons]
    assert len(folded(cards)) < len(cards)
    assert " ".join(card.text for card in folded(cards)) == " ".join(card.text for card in cards)


def test_a_card_calls_a_beacon_a_beacon_and_says_truly_whether_it_is_at_0():
    for match, _, board in claims(f"(The beacon|Tile) {COLUMN} (needs|is at 0)"):
        cell = CELLS_BY_NAME[match[2]]
        assert (match[1] == "The beacon") == bool(board.beacons >> cell & 1)
        assert (match[3] == "needs") == bool(board.need(cell))


def test_what_par_allows_is_what_is_left_of_it():
    for match, _, board in claims(r"Par allows (?:just|only) (\w+) more pulse"):
        assert NUMBERS[match[1]] == board.pulses_left
    for match, _, board in claims(r"and par allows (?:only (?!none))?(\w+)\."):
        assert NUMBERS[match[1]] == board.pulses_left


def test_a_tile_that_comes_to_0_with_its_neighbour_is_left_alone():
    for match, _, _ in claims(r"Bringing \w+ to 0 (turns|brings) [^.]+\. So (do not pulse)?"):
        assert (match[1] == "brings") == bool(match[2])


def test_a_picture_takes_each_kind_of_mark_from_another_and_nothing_else():
    ours, theirs = Picture(1, link=2, avoided=4, spared=8), Picture(16, link=32, avoided=64, spared=128)
    assert ours.with_marks_of(theirs) == Picture(1, link=34, avoided=68, spared=136)


@pytest.mark.parametrize(
    ("words", "mark"),
    [
        (r"bring ([^.]+) round to 0", "focus"),
        (r"pulse (?:must|would have to) reach (?!it)([^.]+)", "focus"),
        (r"(?:to|could) (?:bring|keep) ([^.]+)(?<!round) (?:to|at) 0", "focus"),
        (r"But then ([^.]+) would need", "focus"),
        (r"cannot afford ([^.]+)", "avoided"),
        (r"so it avoids ([^.]+)", "avoided"),
        (r"only (\w+) completes the link", "shaded"),
    ],
)
def test_the_tiles_that_a_card_names_are_those_that_its_picture_marks(words, mark):
    for match, picture, _ in claims(words):
        assert bitboard(columns_in(match[1])) == getattr(picture, mark)


def test_a_tile_that_must_not_be_pulsed_has_a_padlock():
    for match, picture, _ in claims(r"(?:So do not pulse|have to leave) [^.]+?(?:\.| alone)"):
        assert set(cells_in(picture.spared)) >= set(columns_in(match[0])) != set()


def test_the_pulses_that_a_supposition_would_take_are_its_latest_ghosts():
    for match, picture, _ in claims(rf"{COLUMN} would take (\w+) pulse"):
        count = NUMBERS[match[2]]
        assert picture.ghosts[-count:] == (CELLS_BY_NAME[match[1]],) * count


def test_what_a_dead_end_would_need_is_the_sum_of_its_digits():
    for match, _, board in claims(r"But then ([^.]+) would need (\w+) pulse"):
        assert sum(map(board.need, columns_in(match[1]))) == NUMBERS[match[2]]


def test_a_difference_argues_from_the_tile_with_fewer_pulsers_to_the_other():
    for words in (
        rf"Since {COLUMN} must end at 0, [^.]+ change {COLUMN}",
        rf"Bringing {COLUMN} to 0 \w+ {COLUMN}",
    ):
        for match, picture, board in claims(words):
            narrow, wide = (CROSSES[cell] & board.pulsable for cell in columns_in(match[0]))
            assert narrow & ~picture.spared & ~picture.shaded == 0
            assert wide & ~picture.shaded & ~narrow


def test_each_step_starts_from_the_marks_that_the_steps_before_it_have_earned():
    for dealt in islice(GRADED.deals(3, 3), 4):
        steps = explain(dealt.puzzle.board, dealt.par)
        assert [step.before for step in steps[1:]] == [step.after for step in steps[:-1]]
        assert steps[0].before != steps[0].after


@pytest.mark.parametrize(("kind", "name"), [("link", "b1"), ("avoided", "e5"), ("spared", "e5")])
def test_a_hint_takes_the_marks_that_it_is_given_as_settled(kind, name):
    board, cell = read_code("2D0Q7-8QKXQ").board, CELLS_BY_NAME[name]
    first, *_ = hint(board, 3, Picture(**{kind: 1 << cell}))
    assert cell in cells_in(getattr(first.before, kind))


def test_the_verdict_on_a_supposed_pulse_has_a_padlock_only_if_it_forbids_the_pulse():
    for match, picture, _ in claims(rf"^So (?:do not pulse {COLUMN}|{COLUMN} must take a pulse)\.$"):
        assert bool(picture.spared) == bool(match[1])


@pytest.mark.parametrize(
    ("names", "told"),
    [("b1", "b1 past 0, but the win brings it"), ("b1 d1", "b1 and d1 past 0, but the win brings them")],
)
def test_a_move_that_overshoots_names_the_tiles_that_it_spoils(names, told):
    said = wording.instruction(columns_in("c1"), bitboard(columns_in(names)))
    assert said == f"Pulse c1. That pushes {told} round."
