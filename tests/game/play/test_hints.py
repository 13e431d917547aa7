import random
from functools import reduce

import pytest

from strata_game.play.hints import hint_for, walk_through
from strata_game.play.phases import Phase
from strata_game.play.session import Action, Session
from strata_game.play.setups import Setup
from strata_rules.grid import cells_in
from strata_rules.notation import CELL_NAMES, play_out
from strata_rules.rulesets import CLASSIC, GRADED, REASONED
from strata_rules.solving import reasoning
from strata_rules.solving.exact import solve
from tests.support.sessions import BOARD, LOSS, NOON


def played(setup, actions):
    return reduce(Session.after, (Action("", text, 0) for text in actions), Session.fresh("id", setup, NOON))


def following_hints(session):
    for _ in range(2 * session.setup.puzzle.budget):
        if not session.closed:
            advice = (Action("", text, 0) for text in hint_for(session)[-1].actions)
            session = reduce(Session.after, advice, session)
    return session


def test_a_hint_leads_to_par_even_where_a_longer_win_is_left():
    session = played(Setup.from_text("151VT-YZJDQ"), ["e5", "a5", "a4"])
    assert len(session.moves) + solve(session.board).par == 9
    end = following_hints(session)
    assert (end.phase, len(end.moves)) == (Phase.WON, session.setup.par)


@pytest.mark.parametrize(
    ("rules", "stage"), [(CLASSIC, 2), (CLASSIC, 4), (REASONED, 5), *((GRADED, n) for n in range(1, 6))]
)
def test_hints_lead_to_par_from_any_position(rules, stage):
    chance = random.Random(stage)
    for _ in range(4):
        setup = Setup.of(rules.deal(stage, chance.randrange(2**30)), "stage")
        session = played(setup, [])
        for _ in range(chance.randrange(setup.puzzle.budget + 1)):
            cell = chance.choice([*cells_in(session.board.pulsable), *setup.puzzle.witness])
            if not (after := session.after(Action("", CELL_NAMES[cell], 0))).closed:
                session = after
        end = following_hints(session)
        assert (end.phase, len(end.moves)) == (Phase.WON, setup.par)


def test_a_hint_says_where_to_look_then_why_and_only_then_the_move():
    setup = Setup.of(REASONED.deal(1, 0), "stage")
    look, *_, why, move = hint_for(played(setup, []))
    assert (look.cell, look.actions, why.cell, why.actions) == (None, ()) * 2
    assert (look.kind, why.kind, move.kind) == ("look", "why", "move")
    assert look.picture.focus
    assert why.picture.focus
    assert move.cell in solve(setup.puzzle.board).moves
    assert move.text.startswith("Pulse ")
    assert all(name in move.text for name in move.actions)
    assert len(move.actions) == len(set(move.actions)) + move.text.count("twice") > 0


def test_a_long_chain_of_reasons_comes_in_short_steps_that_leave_nothing_out():
    setups = (Setup.of(dealt, "stage") for dealt in REASONED.deals(4, 0))
    setup = next(each for each in setups if len(reasoning.hint(each.puzzle.board, each.par)) >= 5)
    steps = [card.text for step in reasoning.hint(setup.puzzle.board, setup.par) for card in step.reasons]
    _, *reasons, _ = hint_for(played(setup, []))
    assert " ".join(reason.text for reason in reasons) == " ".join(steps)
    assert all(len(reason.text.split()) <= 20 for reason in reasons)


@pytest.mark.parametrize(
    ("moves", "why", "action"),
    [
        ("e5 c1", "e5 is wrong", "take e5"),
        (LOSS, "too many", "take c1"),
    ],
)
def test_a_wrong_pulse_is_named_wherever_it_came(moves, why, action):
    hints = hint_for(played(BOARD, moves.split()))
    assert all(hint.wrong for hint in hints)
    assert (why in hints[1].text, hints[2].actions) == (True, (action,))


@pytest.mark.parametrize(("rules", "is_reasoned"), [(CLASSIC, False), (REASONED, True)])
def test_a_walk_through_ends_in_a_win_at_par(rules, is_reasoned):
    setup = Setup.of(rules.deal(5, 7), "stage")
    steps = walk_through(setup)
    assert play_out(setup.puzzle.board, [cell for step in steps for cell in step.pulses]).won
    assert sum(len(step.pulses) for step in steps) == setup.par
    assert {bool(step.technique) for step in steps} == {is_reasoned}
    assert all(CELL_NAMES[cell] in step.text for step in steps for cell in step.pulses)


def test_a_hint_starts_from_the_players_own_marks_and_sets_them_all_aside_if_one_is_wrong():
    setup = Setup.from_text("2D0Q7-8QKXQ")

    def told(*actions):
        return " ".join(hint.text for hint in hint_for(played(setup, actions)))

    assert "must cross b1" in told()
    assert "must cross b1" not in told("mark b1")
    assert told("mark b1", "lock c1") == f"One of your marks is wrong, so this hint sets them aside. {told()}"


@pytest.mark.parametrize("grade", range(1, 6))
def test_hints_lead_to_par_whatever_the_player_has_marked(grade):
    chance = random.Random(grade)
    for _ in range(6):
        setup = Setup.of(GRADED.deal(grade, chance.randrange(2**30)), "stage")
        tiles = chance.sample(cells_in(setup.puzzle.board.pulsable), 2)
        marks = [f"{chance.choice(['lock', 'mark', 'cross'])} {CELL_NAMES[cell]}" for cell in tiles]
        end = following_hints(played(setup, marks))
        assert (end.phase, len(end.moves)) == (Phase.WON, setup.par)


REASONED_BOARD = Setup.from_text("2D0Q7-8QKXQ")


@pytest.mark.parametrize(("tool", "kind"), [("mark", "link"), ("cross", "avoided"), ("lock", "spared")])
def test_a_hint_keeps_a_mark_only_if_the_win_bears_it_out(tool, kind):
    board = REASONED_BOARD.puzzle.board
    moves = solve(board).moves
    link = play_out(board, moves).link
    for cell in cells_in(board.pulsable):
        is_right = {"mark": cell in link, "cross": cell not in link, "lock": cell not in moves}[tool]
        look, why, *_ = hint_for(played(REASONED_BOARD, [f"{tool} {CELL_NAMES[cell]}"]))
        assert ("marks is wrong" not in look.text) is is_right
        assert (cell in cells_in(getattr(look.picture, kind))) is is_right
        assert cell in cells_in(getattr(why.picture, kind)) or not is_right


def test_a_hint_builds_on_what_an_earlier_one_explained_and_on_nothing_else():
    step = next(step for step in walk_through(REASONED_BOARD) if step.pulses)
    moves = [CELL_NAMES[cell] for cell in step.pulses]

    def marks_after(*actions):
        picture = hint_for(played(REASONED_BOARD, actions))[0].picture
        return picture.link, picture.spared

    assert marks_after("hint", *moves, "hint") == (step.after.link, step.after.spared)
    assert marks_after(*moves, "hint") == (0, 0)


def test_only_a_move_that_was_found_by_search_is_a_revelation():
    assert hint_for(played(Setup.of(CLASSIC.deal(5, 7), "stage"), []))[-1].reveals
    assert not hint_for(played(REASONED_BOARD, []))[-1].reveals


def test_a_wrong_pulse_is_looked_for_then_named_and_then_taken_back():
    hints = hint_for(played(BOARD, LOSS.split()))
    assert [hint.kind for hint in hints] == ["look", "which", "move"]
    assert hints[1].text == "Tile c1 has had a pulse too many."
    assert cells_in(hints[1].picture.focus) == (hints[1].cell,) == (hints[2].cell,)


def test_hints_go_on_after_the_first_move_on_a_board_that_reasoning_cannot_solve():
    setup = Setup.from_text("151VT-YZJDQ")
    first = hint_for(played(setup, ["hint"]))[-1].actions
    assert hint_for(played(setup, ["hint", *first, "hint"]))[-1].cell in solve(setup.puzzle.board).moves
