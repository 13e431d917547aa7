"""The ways between games, none of which ends a game unasked."""

import itertools
from datetime import UTC, datetime, timedelta

import pytest

from strata_game.play.setups import Setup
from strata_game.ui.events import LinkOpened, Typed, WentBack
from strata_rules.notation import read_moves
from tests.support.player import SIZES, Player
from tests.support.sessions import BOARD, NOON, WIN, bodies, entries
from tests.support.tour import win

[C1] = read_moves("c1")


def test_dealing_goes_on_between_frames_and_leaving_cancels_it(player):
    def ticking():
        player.platform.seconds += 0.005
        return player.platform.seconds

    player.key("escape", "s")
    player.platform.now = ticking
    player.app.navigator.dealing = (None for _ in itertools.count())
    for _ in range(10):
        player.app.frame()
    assert (player.app.outline().announcement, player.app.delay) == ("Dealing...", 0)
    player.key("escape")
    assert (player.scene, "Dealing" in player.words) == ("Home", False)


def from_the_command_line(player):
    player.app.close()
    return Player(player.saves.folder, first=Setup.for_stage(1))


def from_a_link(player):
    player.app.handle(LinkOpened(Setup.for_stage(1).link("https://games.example.org/")))
    return player


def by_keys(*keys):
    def press(player):
        player.key(*keys)
        return player

    return press


@pytest.mark.parametrize(
    "start_another",
    [
        from_the_command_line,
        from_a_link,
        by_keys("n"),
        by_keys("escape", "s", "1"),
        by_keys("escape", "n", "1"),
        by_keys("escape", "e", *"15025-3s2j9", "enter"),
        by_keys("escape", "a", "tab", "enter"),
    ],
)
def test_a_waiting_game_is_never_ended_unasked(home, start_another):
    player = Player(home, first=BOARD._replace(mode="stage"))
    player.pulse(C1)
    player = start_another(player)
    assert (player.scene, entries(player.saves)) == ("Question", [])
    player.key("enter")
    assert (player.scene, [body["outcome"] for body in bodies(player.saves)]) == ("Playing", ["abandoned"])


def test_saying_no_to_a_new_board_leaves_the_game_on_screen(home):
    player = Player(home, first=BOARD._replace(mode="stage"))
    player.pulse(C1)
    player.key("n", "escape")
    player.pulse(*read_moves("d1 c2"))
    assert player.session.stars == 3


def test_restarting_asks_first_only_if_it_would_end_the_ranked_attempt(player):
    player.key("escape", "d", "r")
    first = player.session.setup.puzzle.witness[0]
    player.pulse(first)
    player.key("r")
    assert "first attempt" in player.words
    player.key("escape")
    assert (player.session.moves, entries(player.saves)) == ((first,), [])
    player.key("r", "enter")
    player.pulse(first)
    player.key("r")
    assert (player.scene, player.session.attempt) == ("Playing", 3)


def test_leaving_a_daily_asks_first_only_if_it_would_end_as_failed(player):
    player.key("escape", "d")
    puzzle = player.session.setup.puzzle
    player.pulse(puzzle.witness[0])
    player.key("escape", "c")
    player.pulse(*[puzzle.witness[0]] * (puzzle.stage.budget - 1))
    player.app.handle(WentBack())
    assert (player.scene, entries(player.saves)) == ("Question", [])
    player.press("Leave")
    assert (player.scene, [body["outcome"] for body in bodies(player.saves)]) == ("Home", ["failed"])


def test_playing_a_daily_again_after_midnight_asks_before_it_ends_another_game(player):
    player.pulse(C1)
    player.key("escape", "d")
    win(player)
    player.date += timedelta(days=1)
    player.key("r")
    assert player.scene == "Question"
    player.key("escape")
    assert (player.scene, [session.moves for session in player.game.waiting()]) == ("Won", [(C1,)])


def test_the_week_opens_a_day_at_a_time_and_the_new_rules_begin_on_its_monday(player):
    player.date = datetime(2027, 1, 3, 23, 59, tzinfo=UTC)
    player.key("escape", "d")
    assert player.session.setup.puzzle.rules == 1
    player.key("escape")
    player.date += timedelta(minutes=1)
    player.wait(60)
    assert "Monday" in player.words
    player.key("a")
    assert [each.enabled for each in player.app.outline().controls[:7]] == [True] + [False] * 6
    player.key("enter")
    assert player.session.setup.puzzle.rules == 2


def test_a_link_opens_a_daily_and_a_bad_one_says_why(player):
    player.app.handle(LinkOpened(f"https://games.example.org/#daily={NOON.date()}"))
    assert player.session.setup.daily_date == NOON.date()
    player.app.handle(LinkOpened("https://games.example.org/#daily=2027-12-01"))
    assert "not out yet" in player.words


def test_back_leads_home_in_as_many_steps_as_the_outline_says(player):
    player.key("s", "f1")
    for depth in (3, 2, 1):
        assert player.app.outline().depth == depth
        player.app.handle(WentBack())
    assert (player.scene, player.app.outline().depth) == ("Home", 0)


def test_on_a_phone_the_other_buttons_are_under_more(home):
    player = Player(home, SIZES[0], BOARD)
    player.pulse(C1)
    player.press("More")
    assert BOARD.code in player.words
    player.press("Restart")
    assert (player.scene, player.session.moves, player.session.attempt) == ("Playing", (), 2)


def test_a_shared_result_can_be_pasted_as_a_code(player):
    player.pulse(*read_moves(WIN))
    player.key("s", "c", "escape", "escape", "e")
    player.app.handle(Typed(*player.platform.shared))
    player.key("enter")
    assert player.session.setup == BOARD
