from datetime import date
from itertools import permutations

import pytest

from strata_game.errors import GameError
from strata_game.play.result import challenge, score_line, share_text, story
from strata_game.play.setups import Setup, board_named_in
from strata_rules.notation import read_moves
from strata_rules.rulesets import CLASSIC
from tests.support.sessions import BOARD, LOSS, WIN, act, win

URL = "https://relay.example/game/"


def test_the_shared_text_gives_no_move_away_and_does_not_depend_on_order(game):
    runs = [game.play_through(BOARD, order)._replace(attempt=1) for order in permutations(read_moves(WIN))]
    assert {share_text(run) for run in runs} == {
        "Strata Relay, Stage 3 ⭐⭐⭐\n⚡ Par in 0:00, with no undos\nBoard 13000-001AX"
    }


@pytest.mark.parametrize(
    ("earlier", "actions", "line"),
    [
        ("", WIN, "⚡ Par in 0:00, with no undos"),
        ("", f"e5 undo {WIN}", "⚡ Par in 0:00, with 1 undo"),
        ("", "e5 undo " * 12 + WIN, "⚡ Par in 0:00, with 12 undos"),
        ("c1", WIN, "⚡ Par in 0:00 on try 2, with no undos"),
        ("", f"hint {WIN}", "⚡ Par in 0:00, with help"),
        ("reveal", f"c1 c1 c1 {WIN}", "⚡ 3 over par in 0:00 on try 2, with help"),
        ("", f"{LOSS} leave", "No link after 0:00, with no undos"),
    ],
)
def test_clean_fumbled_and_helped_games_look_different_in_three_lines(game, earlier, actions, line):
    session = act(game, game.restart(act(game, game.begin(BOARD), earlier), 0), actions)
    assert share_text(session._replace(active_ms=0), URL).splitlines()[1:] == [line, BOARD.link(URL)]
    assert share_text(game.past_sessions(1)[0]) == share_text(session)


def test_a_shared_result_opens_its_board_when_pasted_whole(game):
    daily = Setup.for_day(date(2027, 1, 4))
    assert share_text(win(game, daily), URL).endswith(f"\n{URL}#daily=2027-01-04")
    for setup in (BOARD, daily):
        assert Setup.from_text(share_text(win(game, setup), URL)) == setup
        assert Setup.from_text(share_text(win(game, setup))).puzzle == setup.puzzle


def test_a_classic_daily_that_others_no_longer_play_is_linked_by_its_code():
    day = date(2027, 1, 4)
    setup = Setup.of(CLASSIC.daily(day), "daily", day)
    assert Setup.from_text(setup.link(URL)).puzzle == setup.puzzle


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff 13000 001ax\r\n",
        f"{URL}#BOARD=13000-001ax.",
        "#board=13000001AX",
        "Try 13000-001AX!",
        "code: 13000 001AX",
        "Code: l3 OOO OOl ax",
        "try 13000001ax today",
        "12345 steps later: 13000 - 001AX",
    ],
)
def test_a_code_is_found_however_it_is_passed_on(text):
    assert Setup.from_text(text) == BOARD


def test_a_link_that_was_cut_short_says_so():
    with pytest.raises(GameError, match="date cannot be read"):
        Setup.from_text(f"{URL}#daily=2027-01")


@pytest.mark.parametrize("dash", ["\N{NON-BREAKING HYPHEN}", "\N{EN DASH}"])
def test_a_code_is_found_in_text_from_a_word_processor(dash):
    assert Setup.from_text(f"Try board {BOARD.code.replace('-', dash)}, it is fun") == BOARD


@pytest.mark.parametrize(("streak", "lines"), [(1, []), (12, ["🔥 12-day streak"])])
def test_the_shared_text_carries_a_streak_from_its_second_day(game, streak, lines):
    assert share_text(win(game, BOARD), URL, streak).splitlines()[2:-1] == lines


@pytest.mark.parametrize(
    ("moves", "words"), [(WIN, "Can you do it in 3?"), (f"e5 {WIN}", "Can you beat my 4?")]
)
def test_the_challenge_is_one_that_a_friend_can_meet(game, moves, words):
    assert challenge(act(game, game.begin(BOARD), moves)) == words


def test_a_game_that_was_left_has_no_stars_and_challenges_a_friend_to_par(game):
    left = act(game, game.begin(BOARD), "c1 c1 c1 c1 leave")
    assert share_text(left).startswith("Strata Relay, Stage 3\n")
    assert challenge(left) == "Can you do it in 3?"


@pytest.mark.parametrize(
    ("actions", "score", "told"),
    [
        (WIN, "Linked in 3 pulses (par 3)", "Par in 1:23, with no undos"),
        (
            f"hint e5 undo e5 {WIN}",
            "Linked in 4 pulses (par 3), with help",
            "1 over par in 1:23, with 1 undo and help",
        ),
        (f"{LOSS} leave", "No link in 6 pulses (par 3)", "No link after 1:23, with no undos"),
        ("c1 leave", "Stopped after 1 pulse (par 3)", "No link after 1:23, with no undos"),
    ],
)
def test_the_score_gives_the_pulses_and_the_story_gives_the_time(game, actions, score, told):
    session = act(game, game.begin(BOARD), actions)._replace(active_ms=83_000)
    assert score_line(session) == score
    assert story(session) == told


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (f"Not 13000-001AX, but {URL}#DAILY=2027-01-04!", "#DAILY=2027-01-04"),
        ("Try 13000\N{HYPHEN}001AX", "13000\N{HYPHEN}001AX"),
        ("Try 13000\N{HORIZONTAL BAR}001AX", "13000\N{HORIZONTAL BAR}001AX"),
        ("Order 913000-001AX or 13000-001AX9", None),
        ("Order 913000001AX", None),
        ("Hello there, first-timer", None),
    ],
    ids=ascii,
)
def test_a_message_names_a_board_by_a_link_or_else_by_a_whole_code(text, named):
    assert board_named_in(text) == named
