from contextlib import suppress
from functools import reduce

import pytest
from hypothesis import given
from hypothesis import strategies as st

from strata_game.errors import IllegalActionError
from strata_game.play.phases import ENDS, TRANSITIONS, Phase
from strata_game.play.session import Action, Session, stars
from strata_rules.errors import RefusedPulseError
from strata_rules.grid import cells_in
from strata_rules.notation import CELL_NAMES, name_cells, read_moves
from strata_rules.pulse import positions
from tests.support.sessions import BOARD, LOSS, NOON, WIN, split

_COLUMNS = ("a1", "b1", "c1", "d1", "c2", "d2")
FRESH = Session.fresh("id", BOARD, NOON)


def fold(actions, session=FRESH):
    return reduce(Session.after, (Action("", text, 0) for text in split(actions)), session)


@pytest.mark.parametrize(
    ("actions", "phase", "earned"),
    [
        (WIN, Phase.WON, 3),
        (f"e5 undo {WIN}", Phase.WON, 3),
        (f"hint hint {WIN}", Phase.WON, 2),
        (f"reveal resume {WIN}", Phase.WON, 1),
        (f"c1 c1 c1 {WIN}", Phase.WON, 1),
        (LOSS, Phase.EXHAUSTED, 0),
        (f"{LOSS} undo", Phase.PLAYING, 0),
        (f"{LOSS} reveal resume", Phase.EXHAUSTED, 0),
        (f"{LOSS} undo redo leave", Phase.FAILED, 0),
        ("c1 suspend resume leave", Phase.ABANDONED, 0),
    ],
)
def test_the_log_decides_the_phase_and_the_stars(actions, phase, earned):
    assert (fold(actions).phase, fold(actions).stars) == (phase, earned)


@pytest.mark.parametrize(
    "actions",
    [
        "win",
        "undo",
        "resume",
        "suspend c1",
        f"{WIN} leave",
        f"{WIN} undo",
        "c1 undo d1 redo",
        "z9",
        "c1 take-d1",
        "mark-a1",
        "take",
    ],
)
def test_an_illegal_action_is_a_specific_error(actions):
    with pytest.raises(IllegalActionError):
        fold(actions)


@given(
    st.lists(
        st.sampled_from(
            [*_COLUMNS, *(f"take-{name}" for name in _COLUMNS), "undo", "redo", "hint", "reveal", "resume"]
        ),
        max_size=40,
    )
)
def test_the_standing_moves_always_give_the_board(texts):
    session = FRESH
    for text in texts:
        with suppress(IllegalActionError, RefusedPulseError):
            session = fold(text, session)
        assert list(session.boards) == positions(BOARD.puzzle.board, session.moves)
        assert (session.phase is Phase.WON) == session.board.won


def test_any_pulse_can_be_taken_back_and_redone():
    session = fold("c1 e5 d1 take-e5")
    assert (name_cells(session.moves), session.undos, session.board) == (["c1", "d1"], 1, fold("c1 d1").board)
    assert fold("redo", session).board == fold("c1 d1 e5").board


def test_taking_back_the_one_wrong_pulse_wins():
    assert fold("c1 d2 d1 c2").phase is Phase.PLAYING
    assert fold("c1 d2 d1 c2 take-d2").stars == 3


def test_pulses_that_would_now_win_early_are_put_in_an_order_that_replays():
    session = fold("d2 c1 d1 c2 d2 take-c1 redo take-d2")
    assert sorted(session.moves) == sorted(read_moves("c1 d1 c2 d2"))
    session = fold("d2 c1 d1 c2 b1 take-d2")
    assert sorted(session.moves) == sorted(read_moves("c1 d1 c2 b1"))
    assert positions(BOARD.puzzle.board, session.moves)[-1] == session.board


def test_pencil_marks_toggle_exclude_each_other_and_are_no_attempt():
    c1, d1 = (1 << cell for cell in read_moves("c1 d1"))
    session = fold("mark-c1 mark-d1 cross-d1 mark-c2 mark-c2")
    assert (session.marks, session.crosses, session.touched) == (c1, d1, False)


def test_a_hint_goes_on_to_its_next_step_until_the_board_changes():
    steps = [fold(actions).hint_step for actions in ("hint", "hint mark-c1 hint", "hint " * 5, "hint c1")]
    assert steps == [1, 2, 5, 0]


def test_every_phase_can_be_reached_and_leads_to_an_end_that_nothing_leaves():
    def reachable(*phases):
        onward = {to for (origin, _), to in TRANSITIONS.items() if origin in phases}
        return set(phases) if onward <= set(phases) else reachable(*onward.union(phases))

    assert reachable(FRESH.phase) == set(Phase)
    assert all(reachable(phase) & set(ENDS) for phase in Phase)
    assert [origin for origin, _ in TRANSITIONS if origin in ENDS] == []


def test_stars_fall_away_with_each_pulse_over_par():
    def earned(**help_):
        return [stars(True, over_par, **help_) for over_par in range(4)]

    assert earned(hinted=False, shown=False) == [3, 2, 2, 1]
    assert earned(hinted=True, shown=False) == [2, 1, 1, 1]
    assert earned(hinted=False, shown=True) == [1, 1, 1, 1]


def test_only_a_tile_that_takes_pulses_can_be_locked(game):
    session = game.begin(BOARD)
    stone = CELL_NAMES[cells_in(BOARD.puzzle.board.stone)[0]]
    for name in (stone, "z9"):
        with pytest.raises(IllegalActionError):
            game.act(session, f"lock {name}", 0)
