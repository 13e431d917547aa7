"""What a drawing of the board tells a player: which mark is on which tile, and what is lit at each moment."""

import math

import pytest

from strata_game.ui import theme
from strata_game.ui.board import markers
from strata_game.ui.board.motion import Motion
from strata_game.ui.board.notes import Notes
from strata_game.ui.board.terrain import Kind
from strata_game.ui.board.view import BoardView
from strata_game.ui.drawing import Facet, Stamp, centred
from strata_game.ui.geometry import Box
from strata_rules.board import Board
from strata_rules.grid import CELLS, EVERYWHERE, bitboard
from strata_rules.notation import CELL_NAMES, read_moves
from strata_rules.pulse import pulse
from strata_rules.solving.cards import Picture


def tiles(names):
    return bitboard(read_moves(names))


A1, A3, B2, B3, C2, C3, D2, D3, E3 = read_moves("a1 a3 b2 b3 c2 c3 d2 d3 e3")
BOARD = Board(
    tiles("a3 b3 e3 b5 c5"), tiles("a1 b2 c2 e4"), tiles("a3 e3 a5"), A3, E3, 5, tiles("b2"), tiles("d2")
)
WON = pulse(BOARD, D3)
FRAMES = [10 + frame / 100 for frame in range(200)]


@pytest.fixture(params=["terrain", "flat"])
def view(request):
    view = BoardView(BOARD)
    view.box, view.flat = Box(20, 60, 340, 380), request.param == "flat"
    return view


def top(view, cell):
    return view.box_of(cell).centre


def tokens(view):
    """What each tile is shown to become."""
    drawn, tile = list(view.draw()), view.projection.tile
    return {
        CELL_NAMES[cell]: kind
        for cell in CELLS
        for kind in (Kind.ZERO, Kind.ONE, Kind.TWO, Kind.CHARGED)
        if next(markers.preview(tile, top(view, cell), kind)) in drawn
    }


def arrows_to(view, end):
    drawn, tile = list(view.draw()), view.projection.tile
    return [
        CELL_NAMES[cell] for cell in CELLS if markers.reach(tile, top(view, cell), top(view, end)) in drawn
    ]


def test_each_tile_is_hit_at_its_middle_and_none_beyond_the_board(view):
    assert [view.cell_under(top(view, cell)) for cell in CELLS] == list(CELLS)
    beyond = (-2, 2), (2, -2), (5, 2), (2, 5), *([(-1, 2), (2, -1)] if view.flat else [])
    assert {view.cell_under(view.projection.at(*place)) for place in beyond} == {None}


def test_the_boxes_of_neighbours_do_not_overlap_and_on_the_grid_each_covers_its_tile(view):
    box, (width, _) = view.box_of(C3), view.projection.tile.size
    assert box.right < view.box_of(D3).left
    assert box.width > (0.95 if view.flat else 0.4) * width


def test_a_press_is_remembered_only_on_the_terrain_near_its_spot_and_at_its_size(view):
    view.note_press(top(view, C3), A1)
    assert view.cell_under(top(view, C3)) == (C3 if view.flat else A1)
    x, y = top(view, C3)
    assert view.cell_under((x + view.projection.tile.step / 3, y)) == C3
    view.box = view.box.inset(12, 12)
    assert view.cell_under((x, y)) == C3


@pytest.mark.parametrize(
    "words",
    [
        "a1, needs 2, pulsed once",
        "b1, needs 1, pulsed twice, marked",
        "c1, needs 1, pulsed 3 times, ruled out, locked",
        "b2, glass, needs 2",
        "d2, beacon, needs 1",
        "a3, source",
        "b3, charged",
        "e3, target",
        "a5, stone",
        "b5, at 0",
    ],
)
def test_a_screen_reader_hears_all_that_a_tile_shows(words):
    view, marks = BoardView(BOARD), Picture(link=tiles("b1"), avoided=tiles("c1"), spared=tiles("c1"))
    view.notes = Notes(read_moves("a1 b1 b1 c1 c1 c1"), marks)
    assert view.describe(*read_moves(words[:2])) == words


def test_a_screen_reader_hears_that_the_target_is_charged():
    assert BoardView(WON).describe(E3) == "e3, target, charged"


def test_the_cursor_shows_what_a_pulse_would_make_of_each_tile(view):
    view.cursor = C2
    assert tokens(view) == {
        "c1": Kind.ZERO,
        "b2": Kind.ONE,
        "c2": Kind.ONE,
        "d2": Kind.ZERO,
        "c3": Kind.CHARGED,
    }


def test_the_cursor_shows_the_charge_that_a_pulse_would_cut_off_further_on(view):
    view.board, view.cursor = BOARD._replace(resonant=tiles("a3 b3 c3 e3"), glass=0), B2
    assert tokens(view)["c3"] == Kind.ZERO


@pytest.mark.parametrize(
    "state",
    [
        {"previews": False},
        {"chosen": C2},
        {"chosen": C2, "cursor": None},
        {"notes": Notes(picture=Picture(spared=1 << C2))},
    ],
    ids=["previews off", "chosen", "chosen by touch", "locked"],
)
def test_where_a_tap_would_not_pulse_arrows_come_from_the_tiles_that_could(view, state):
    vars(view).update({"cursor": C2} | state)
    assert arrows_to(view, C2) == ["c1", "d2", "c3"]
    assert tokens(view) == {}


@pytest.mark.parametrize(
    "state",
    [{"cursor": A3}, {"board": BOARD._replace(pulses_left=0)}, {"notes": Notes(picture=Picture(focus=1))}],
    ids=["on stone", "out of pulses", "with a card"],
)
def test_the_cursor_shows_nothing_but_itself(view, state):
    vars(view).update({"cursor": C2} | state)
    cell, pointed, view.cursor = view.cursor, list(view.draw()), None
    plain = list(view.draw())
    cursor = centred(markers.cursor(view.projection.tile), top(view, cell))
    assert [each for each in pointed if each not in plain] == [cursor]


def test_each_of_the_players_marks_lies_on_its_own_tile(view):
    plain, tile = list(view.draw()), view.projection.tile
    view.notes = Notes([C3, C3], Picture(link=1 << D2, avoided=1 << A1, spared=1 << C2))
    assert {each for each in view.draw() if each not in plain} == {
        markers.ring(tile, top(view, D2), False),
        markers.cross(tile, top(view, A1), False),
        markers.padlock(tile, top(view, C2), False),
        *markers.pulse_count(tile, top(view, C3), 2),
    }


def test_a_card_lights_what_it_names_points_at_shades_or_supposes_and_no_card_lights_all():
    picture = Picture(focus=tiles("a1"), shaded=tiles("b1"), ghosts=(C3,), link=tiles("e5"))
    assert Notes((), picture, tiles("d1"), "Look at e1.").spotlight == tiles("a1 b1 c3 d1 e1")
    assert Notes((), picture._replace(focus=0), tiles("d1")).spotlight == EVERYWHERE


@pytest.mark.parametrize(
    ("picture", "marks"),
    [
        (Picture(link=1 << D2), {D2: ["ring"], C3: ["pulses"]}),
        (Picture(1 << A1, link=1 << A1 | 1 << D2), {A1: ["name", "ring"], C3: ["pulses"]}),
        (Picture(1 << C2, 1 << B3, link=tiles("c2 b3 a1")), {C2: ["name"], A1: ["ring"], C3: ["pulses"]}),
        (Picture(ghosts=(C3,)), {C3: ["supposed"]}),
        (Picture(1 << C3, spared=1 << C3, becomes=((C3, 0),)), {C3: ["name", "becomes"]}),
    ],
    ids=["own ring", "no ring on a beacon", "no ring on an arrow", "a supposed pulse", "two at most"],
)
def test_a_card_leaves_out_the_marks_that_would_be_in_the_way(picture, marks):
    assert Notes([C3], picture).marks(BOARD) == marks


def test_arrows_also_start_from_a_named_tile_that_can_be_pulsed_if_the_card_has_arrows():
    picture, words = Picture(tiles("c2"), tiles("c1"), spared=tiles("d2")), "c3, d2 and b2 touch c2."
    assert Notes((), picture, sentence=words).pulsers(BOARD) == tiles("c1 c3")
    assert Notes((), picture._replace(shaded=0), sentence=words).pulsers(BOARD) == 0


def test_two_tiles_that_reach_each_other_share_one_arrow_with_two_heads(view):
    tile, both = view.projection.tile, tiles("c2 c3")
    view.notes = Notes(picture=Picture(focus=both))
    plain = list(view.draw())
    view.notes = Notes(picture=Picture(focus=both, shaded=both))
    arrow = markers.reach(tile, top(view, C2), top(view, C3), is_mutual=True)
    assert [each for each in view.draw() if each not in plain] == [arrow]


@pytest.mark.parametrize(
    ("notes", "heading"),
    [
        (Notes(), ""),
        (Notes(picture=Picture(supposed=BOARD, par_left=0)), "What if? · Par allows no more pulses"),
        (Notes(picture=Picture(supposed=BOARD, is_dead_end=True)), "Dead end"),
        (Notes(picture=Picture(terms=(2,), par_left=1)), "Par allows 1 more pulse"),
        (
            Notes((), Picture(terms=(2, 1), par_left=2), is_wrong=True),
            "Wrong pulse · 2 + 1 = 3 · Par allows 2 more",
        ),
    ],
)
def test_a_cards_heading_says_what_kind_it_is_and_what_it_counts(notes, heading):
    assert notes.heading == heading


def test_a_card_that_supposes_shows_the_supposed_position(view):
    view.notes = Notes(picture=Picture(supposed=pulse(BOARD, C2)))
    supposed = list(view.draw())
    view.board, view.notes = pulse(BOARD, C2), Notes()
    assert supposed == list(view.draw())


def test_neighbours_at_0_are_bridged_in_gold_if_charged_and_not_at_all_if_one_is_dimmed(view):
    def bridges():
        return [each.colour for each in view.draw() if isinstance(each, Facet)]

    assert bridges() == [theme.CHARGED, theme.ZERO]
    view.notes = Notes(picture=Picture(focus=tiles("a3 b5 c5")))
    assert bridges() == [theme.ZERO]


def test_every_tile_that_a_hint_or_the_other_view_can_show_is_offered_for_painting_ahead(view):
    ready = set(view.sprites())
    view.board, view.cursor = pulse(BOARD, C2), A3
    view.notes = Notes(picture=Picture(focus=tiles("c2")), pointed=tiles("c2"))
    hinted = list(view.draw())
    view.flat, view.notes = not view.flat, Notes()
    assert {each.sprite for each in (*hinted, *view.draw()) if isinstance(each, Stamp)} <= ready


@pytest.mark.parametrize(("cell", "sign"), [(C3, -1), (C2, 1)], ids=["rising", "falling"])
def test_a_column_goes_steadily_from_its_old_height_to_its_new_one(view, cell, sign):
    after = pulse(BOARD, C2)
    motion, projection = Motion(BOARD, after, 10), view.projection
    lifts = [motion.lift(cell, now) for now in FRAMES]
    assert [sign * lift for lift in lifts] == sorted((sign * lift for lift in lifts), reverse=True)
    assert sign * lifts[10] > 0
    assert motion.lift(cell, motion.ends_at + 1e-9) == 0
    assert sign * (projection.top_of(after, cell)[1] - projection.top_of(after, cell, lifts[0])[1]) > 0
    if not view.flat:
        assert projection.top_of(after, cell, lifts[0]) == projection.top_of(BOARD, cell)


def test_a_pulse_lights_new_tiles_one_after_another_and_leaves_the_old_ones_lit():
    before = BOARD._replace(resonant=BOARD.resonant | tiles("c4"))
    motion, cells = Motion(before, pulse(before, C2), 10), read_moves("b3 c3 c4 c5 b5")
    lit = [next(now for now in FRAMES if motion.is_lit(cell, now)) for cell in cells]
    assert 10 == lit[0] < lit[1] < lit[2] < lit[3] < lit[4] <= motion.ends_at < 10.5


def test_a_win_sends_the_charge_from_the_source_and_turns_the_board_only_after_it_arrives():
    motion = Motion(BOARD, WON, 10)
    lit = [next(now for now in FRAMES if motion.is_lit(cell, now)) for cell in (A3, B3, C3, D3, E3)]
    assert 10 < lit[0] < lit[1] < lit[2] < lit[3] < lit[4]
    assert motion.linked_at == pytest.approx(lit[-1], abs=0.011)
    turns = [motion.turned(now) for now in FRAMES]
    assert turns == sorted(turns)
    assert motion.turned(motion.linked_at + 0.1) == 0
    assert motion.turned(motion.ends_at) == pytest.approx(1)


def test_the_beam_branches_to_each_goal_and_sparks_fly_only_there():
    motion = Motion(BOARD, WON, 10)
    assert set(motion.link(math.inf)) == {(A3, B3, 1), (B3, C3, 1), (C3, D3, 1), (D3, D2, 1), (D3, E3, 1)}
    assert motion.arrivals(motion.linked_at) == [(D2, 0), (E3, 0)]
    assert Motion(BOARD, pulse(BOARD, C2), 10).arrivals(11) == []


def test_showing_the_same_position_again_lets_the_motion_run_and_rest_ends_it(view):
    view.show(WON, 10)
    view.show(WON, None)
    assert view.is_moving(10.5)
    view.rest()
    assert not view.is_moving(10.5)


def test_a_won_board_starts_where_it_was_played_and_ends_as_terrain_in_its_new_place(view):
    view.show(WON, 10)
    played, played_in, still = list(view.draw(10.3)), view.box, BoardView(WON)
    view.rise()
    view.box = still.box = Box(60, 20, 260, 200)
    assert list(view.draw(10.3)) == played
    ended, at_rest = ([each for each in one.draw(20) if isinstance(each, Stamp)] for one in (view, still))
    assert ended == at_rest
    assert view.moving_box.joined(played_in).joined(view.box) == view.moving_box
