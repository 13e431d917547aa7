"""Hints, the solution and the walk-through, and what they cost."""

import re
from datetime import date

import pytest

from strata_game.play.hints import walk_through
from strata_game.play.setups import Setup
from strata_game.ui.drawing import Text
from strata_game.ui.events import PointerDown, PointerUp
from strata_game.ui.geometry import Box
from strata_rules.grid import EVERYWHERE, cells_in
from strata_rules.notation import read_moves
from tests.support.player import SIZES, Player
from tests.support.sessions import bodies
from tests.support.tour import ask, win

C1, E5 = read_moves("c1 e5")


def test_a_hint_says_where_then_why_then_the_move_and_hints_alone_reach_par(home):
    player = Player(home, first=Setup.for_grade(3))
    told = []
    while not told or not told[-1][0].actions:
        ask(player, "h")
        told.append((player.app.navigator.live.hint, player.view.notes))
        assert told[-1][0].text in player.words
    assert re.fullmatch("look( why)+ move", " ".join(hint.kind for hint, _ in told))
    assert all(notes.picture.focus and bool(notes.pointed) == (hint.kind == "move") for hint, notes in told)
    ask(player, "h")
    assert player.session.moves == tuple(read_moves(" ".join(told[-1][0].actions)))
    while player.scene == "Playing":
        ask(player, "h")
    assert (len(player.session.moves), player.session.stars) == (player.session.setup.par, 2)


def test_every_column_that_a_hint_mentions_is_named_on_the_board(home):
    player = Player(home, first=Setup.for_grade(5))
    while player.scene == "Playing":
        if hint := player.app.navigator.live.hint:
            drawn = {command.words for command in player.view.draw() if isinstance(command, Text)}
            assert set(re.findall("[a-e][1-5]", hint.text)) <= drawn
        ask(player, "h")
    assert player.session.hints > 3


def test_a_hint_names_a_wrong_pulse_and_can_take_it_back(player):
    player.pulse(E5, C1)
    player.key("h", "y", "h")
    assert "e5 is wrong" in player.words
    player.key("h", "h")
    assert (player.session.moves, player.session.shown) == ((C1,), False)


def test_a_hint_about_a_wrong_pulse_offers_to_say_which_and_promises_no_reason(player):
    player.pulse(E5, C1)
    player.key("h", "y")
    assert "Why" not in player.words
    player.press("Which?")
    assert "e5 is wrong" in player.words


def test_a_hint_that_padlocks_a_tile_says_not_to_pulse_it_and_its_key_says_that_it_can_still_change(home):
    player = Player(home, first=Setup.for_day(date(2027, 1, 16)))
    while "do not pulse" not in player.words:
        assert player.scene == "Playing"
        ask(player, "h")
    named = re.findall("[a-e][1-5]", player.words.partition("do not pulse")[2])
    assert set(read_moves(" ".join(named))) <= set(cells_in(player.view.notes.picture.spared))
    player.press("Key")
    assert "Pulses beside it still change it." in player.words


def test_after_a_win_at_par_the_walk_through_is_free_and_ends_on_the_link(home):
    player = Player(home, first=Setup.for_grade(2))
    win(player)
    player.press("Explain")
    assert player.view.notes.picture.focus
    while "Done" not in player.words:
        player.key("enter")
    assert player.view.board.won
    player.key("enter", "r")
    win(player)
    assert player.session.stars == 3


def test_after_a_longer_win_the_walk_through_is_asked_about_and_makes_a_later_win_a_helped_one(player):
    player.pulse(E5)
    win(player)
    player.press("Explain", "Cancel")
    assert not player.game.has_been_shown(player.session.setup)
    player.press("Explain")
    assert "keep the 2 stars" in player.words
    player.press("Show it", "Back", "Play again")
    win(player)
    assert player.session.stars == 1


def test_a_hint_costs_one_star_on_this_attempt_and_a_move_that_it_has_named_costs_no_more(home):
    player = Player(home, first=Setup.for_grade(3))
    player.key("h", "enter")
    assert ("costs one star" in player.words, player.session.hints) == (True, 0)
    player.key("y")
    while not (hint := player.app.navigator.live.hint).actions:
        reason = hint.text
        player.key("h")
        assert player.scene == "Playing"
    assert hint.actions[0] in reason
    win(player)
    assert player.session.stars == 2
    player.key("r")
    win(player)
    assert player.session.stars == 3


def test_a_hint_can_go_back_and_be_put_away_at_no_cost(home):
    player = Player(home, first=Setup.for_grade(3))
    live, told = player.app.navigator.live, []
    for _ in range(3):
        ask(player, "h")
        told.append(live.hint.text)
    player.press("Previous", "Previous")
    assert told[0] in player.words
    player.press("Close")
    assert told[0] not in player.words
    player.key("h", "h")
    assert (live.hint.text, player.session.hints) == (told[1], 3)


@pytest.mark.parametrize("grade", [3, 4, 5])
def test_a_card_dims_what_it_is_not_about_marks_a_tile_twice_at_most_and_forgets_nothing(home, grade):
    player, settled = Player(home, first=Setup.for_grade(grade)), 0
    ask(player, "h")
    while player.scene == "Playing":
        if not player.app.navigator.live.hint:
            player.key("h")
        notes = player.view.notes
        assert notes.spotlight != EVERYWHERE
        assert not notes.named & ~notes.spotlight
        assert max(map(len, notes.marks(player.view.board).values())) <= 2
        assert not settled & ~notes.picture.spared
        settled = settled if notes.picture.supposed else notes.picture.spared
        player.key("h")
    assert settled


def test_a_move_that_only_a_search_finds_stays_with_the_board_once_it_is_shown(player):
    while not player.view.notes.pointed:
        ask(player, "h")
    player.key("r", "y")
    win(player)
    assert (player.session.hints, player.session.stars) == (0, 1)


def test_a_saved_hint_never_opens_on_a_move_that_was_not_agreed_to(player):
    player.key("h", "y")
    for _ in range(20):
        player.app.navigator.live.act("hint")
    assert not player.app.navigator.live.hint.actions


def test_any_help_unranks_a_daily_and_the_game_says_so_first(player):
    player.key("escape", "d")
    for key in "sh":
        player.key(key)
        assert "not be ranked" in player.words
        player.key("escape")
    assert not player.session.helped
    player.key("h", "y")
    assert "helped" in player.words
    win(player)
    assert bodies(player.saves)[-1]["hints"] == 1
    player.key("escape", "d")
    assert (player.scene, "with help" in player.words) == ("Won", True)


@pytest.mark.parametrize("flat", [False, True])
def test_a_walk_through_draws_its_sums_shading_and_ghosts_and_reads_every_sentence_out(home, flat):
    setup = Setup.for_day(date(2027, 1, 16))
    player, heard, seen = Player(home, SIZES[2], setup), [], set()
    player.game.change_settings(flat_view=flat, view_chosen=True)
    player.key("s", "y")
    while not player.view.board.won:
        assert player.scene == "Watching"
        picture, real = player.view.notes.picture, player.view.board
        heard.append(player.app.outline().announcement)
        assert len(heard[-1].split()) <= 20
        for cell in cells_in(real.ground):
            assert digit_on(player, cell) == (picture.supposed or real).need(cell)
        assert ("Dead end" in player.words) == picture.is_dead_end
        seen |= {name for name in ("shaded", "ghosts", "is_dead_end") if getattr(picture, name)}
        player.key("right")
        player.wait(1)
    assert seen == {"shaded", "ghosts", "is_dead_end"}
    assert " ".join(heard) == " ".join(step.text for step in walk_through(setup))
    assert player.session.moves == ()


def test_a_hint_that_counts_writes_its_sum_on_its_card(home):
    player = Player(home, SIZES[2], ["#board=340AE-H1A0Z"])
    player.press("Skip")
    while not player.view.notes.picture.terms:
        ask(player, "h")
        assert player.scene == "Playing"
    terms = [player.view.board.need(cell) for cell in cells_in(player.view.notes.picture.focus)]
    [(added, total)] = re.findall(r"((?:\d \+ )+\d) = (\d)", player.words)
    assert (sorted(map(int, added.split("+"))), int(total)) == (sorted(terms), sum(terms))
    assert f"Par allows {sum(terms)} more" in player.words


def digit_on(player, cell):
    """The large digit on the column's top, or 0 if it has none."""
    view = player.view
    step, top = (
        view.projection.tile.step,
        view.projection.top_of(view.notes.picture.supposed or view.board, cell),
    )
    large = [each for each in view.draw() if isinstance(each, Text) and each.size > 0.45 * step]
    return sum(
        int(each.words) for each in large if Box.around(top, step, step).holds((each.left, each.baseline))
    )


@pytest.mark.parametrize("kind", ["glass", "bedrock", "pulsable"])
def test_a_refused_tap_or_a_held_finger_leaves_the_hint_on_screen(home, kind):
    player = Player(home, first=Setup.for_grade(3))
    ask(player, "h")
    told, place = (
        player.app.navigator.live.hint.text,
        player.top_of(min(cells_in(getattr(player.view.board, kind)))),
    )
    player.app.handle(PointerDown(place, touch=True))
    player.app.handle(PointerUp(place, held=kind == "pulsable"))
    assert told in player.words


def test_after_the_question_enter_asks_for_more_of_the_hint_and_spends_no_pulse(player):
    player.key("up", "h", "y", "enter")
    assert (player.session.moves, player.session.hint_step) == ((), 2)


def test_a_loss_of_as_many_pulses_as_par_does_not_make_the_walk_through_free(player):
    player.pulse(E5, E5, C1)
    ask(player, "g")
    player.press("Explain")
    assert "See the solution?" in player.words
