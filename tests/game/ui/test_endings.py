"""What a game that is over says, and what it offers next."""

from datetime import timedelta

import pytest

from strata_game.play.setups import Setup
from strata_rules.notation import play_out, read_moves
from tests.support import sessions
from tests.support.player import SIZES, Player
from tests.support.sessions import BOARD, NOON, WIN
from tests.support.tour import ask, win

DAILY, YESTERDAYS = (Setup.for_day(NOON.date() - timedelta(days)) for days in (0, 1))


def won(player):
    win(player)
    player.wait(4)
    return player


def suggested(player):
    return [button.label for _, button in player.app.page.buttons if button.primary]


@pytest.mark.parametrize(
    ("keys", "praise", "stars"),
    [("", "Perfect!", "3 stars"), ("h y", "Well done!", "2 stars"), ("s y escape", "Linked!", "1 star")],
)
def test_the_praise_and_the_stars_fit_the_win(player, keys, praise, stars):
    player.key(*keys.split())
    player.wait(5)
    assert f"{praise} Linked in 3" in won(player).words
    assert player.app.outline().announcement.endswith(f" · 0:05. {stars}.")


@pytest.mark.parametrize(
    ("deal", "news", "onward", "following"),
    [
        (lambda: Setup.for_campaign(1), "1 of 44 campaign boards won", "Next board", "Campaign 2"),
        (lambda: Setup.for_grade(1), "1 won at grade 1", "Grade 2", "Grade 2"),
        (lambda: Setup.for_stage(1), "1 won at stage 1", "Stage 2", "Stage 2"),
        (lambda: Setup.for_stage(5), "1 won at stage 5", "New board", "Stage 5"),
    ],
)
def test_a_win_says_what_it_adds_up_to_and_enter_leads_onward(home, deal, news, onward, following):
    player = won(Player(home, first=deal()))
    assert (news in player.words, suggested(player)) == (True, [onward])
    player.key("enter")
    assert (player.scene, player.session.setup.series[: len(following)]) == ("Playing", following)


@pytest.mark.parametrize(("setup", "label"), [(DAILY, "Share"), (YESTERDAYS, "Today's daily")])
def test_a_won_daily_suggests_sharing_unless_todays_is_still_to_play(home, setup, label):
    player = won(Player(home, first=setup))
    assert (suggested(player), " won at " in player.words) == ([label], False)


def test_a_first_daily_has_no_usual_time_and_a_late_one_no_streak(home):
    player = won(Player(home, first=YESTERDAYS))
    figures = [line for line in player.app.outline().text if ": " in line and "week" not in line]
    assert figures == [f"pulses, par {YESTERDAYS.par}: {YESTERDAYS.par}", "time: 0:00"]
    assert "streak" not in player.app.outline().announcement
    assert player.app.page.title.startswith("Daily #67 · past")


def test_a_weekday_with_no_earlier_win_is_compared_with_the_other_days(home):
    player = Player(home, first=YESTERDAYS, date=NOON - timedelta(1))
    player.wait(7)
    win(player)
    player = won(Player(home, first=DAILY))
    assert "usual time: 0:07" in player.app.outline().text
    assert "2-day streak." in player.app.outline().announcement
    player.key("s")
    assert "2-day streak" in player.words


def test_a_win_warns_if_it_may_not_be_kept(player):
    player.platform.save_risk, player.platform.save_problem = "framed", "Games are not being saved."
    assert "Export your save before you quit Safari Games are not being saved." in won(player).words


def test_a_won_board_is_cleared_of_marks_and_its_clock_has_stopped(player):
    player.hover(*read_moves("e5"))
    player.key("m")
    won(player)
    assert (player.view.notes.picture.link, player.view.cursor, player.app.navigator.timed) == (0, None, None)


def test_a_daily_that_is_given_up_suggests_another_try_and_says_when_the_next_one_opens(home):
    player = Player(home, first=DAILY)
    ask(player, "h")
    ask(player, "g")
    assert ("Not this time" in player.words, suggested(player)) == (True, ["Try again"])
    assert "Wednesday opens" in player.app.outline().announcement
    assert "Wednesday opens" in player.words
    player.press("Another board")
    assert player.session.setup.kind == "endless"


def test_giving_up_a_board_that_was_never_touched_asks_nothing_and_shows_no_loss(player):
    player.key("g")
    assert (player.scene, player.game.record().played) == ("Home", 0)


def test_a_solution_counts_its_steps_and_ends_by_naming_par(player):
    player.key("s", "y", "left")
    assert "Step 1 of" in player.words
    while "Done" not in player.words:
        player.key("space")
    assert player.app.outline().announcement == "That makes the link in 3 pulses, which is par."
    player.press("Done")
    assert player.scene == "Playing"


def test_a_replay_stops_running_once_the_player_steps_through_it(game, home):
    player = Player(home, first=sessions.act(game, game.begin(BOARD), WIN))
    player.key("right")
    player.wait(3)
    assert "Step 2 of 4 Pulse c1." in player.words
    player.press("Play again")
    assert (player.scene, player.session.setup) == ("Playing", BOARD)


def rows(player):
    """The labels of the buttons, row by row from the top."""
    found = {}
    for box, button in player.app.page.controls.values():
        if button.label:
            found.setdefault(box.top, []).append(button.label)
    return list(found.values())


@pytest.mark.parametrize(
    ("setup", "size", "can_install", "expected"),
    [
        (BOARD, (360, 580), False, [["Explain", "Share"], ["New board", "Stage 4"]]),
        (BOARD, SIZES[0], False, [["New board", "Stage 4"]]),
        (DAILY, SIZES[2], False, [["Explain", "Another board"], ["Share"]]),
        (DAILY, (360, 580), False, [["Share"]]),
        (DAILY, (360, 580), True, [["Explain", "Install the game"], ["Share"]]),
    ],
)
def test_a_win_has_a_second_row_of_buttons_where_there_is_room(home, setup, size, can_install, expected):
    player = Player(home, size, setup)
    player.platform.can_install = can_install
    win(player)
    assert rows(player) == expected


def test_a_daily_won_with_help_says_so_in_place_of_its_time(home):
    player = Player(home, first=DAILY)
    ask(player, "h")
    assert "with help: 0:00" in won(player).app.outline().text


def test_a_loss_shows_its_score(player):
    player.pulse(*read_moves("e5"))
    ask(player, "g")
    score = player.app.outline().announcement.removesuffix(".")
    assert player.app.outline().text == ["Not this time", score]


def test_a_win_is_felt_once_and_not_again_when_it_is_looked_at_later(home):
    player = won(Player(home, first=DAILY))
    player.key("escape", "d")
    player.wait(4)
    assert (player.scene, player.platform.buzzes) == ("Won", 1)


def test_a_solution_steps_back_one_card_at_a_time_and_keeps_count_of_its_pulses(player):
    player.key("s", "y")
    assert not player.app.page.controls["button-left"][1].enabled
    first = player.app.outline().announcement
    player.key("right")
    player.press("Previous")
    assert player.app.outline().announcement == first
    while "Done" not in player.words:
        assert play_out(BOARD.puzzle.board, player.view.notes.moves) == player.view.board
        player.key("right")


def test_a_replay_runs_to_its_last_step_and_stays_there(game, home):
    player = Player(home, first=sessions.act(game, game.begin(BOARD), "e5 undo " + WIN))
    captions = [player.wait(1) or player.app.outline().announcement for _ in range(6)]
    assert captions == ["Pulse e5.", "Take back e5.", "Pulse c1.", "Pulse d1.", "Pulse c2.", "Pulse c2."]
    assert rows(player) == [["Previous", "Done"], ["Explain", "Play again", "Share"]]


def test_a_board_that_was_played_flat_rises_into_terrain_and_is_not_felt_before_the_beam_arrives(home):
    player = Player(home, first=Setup.for_campaign(1))
    assert player.view.flat
    win(player)
    player.wait(0)
    assert (player.view.flat, player.platform.buzzes) == (False, 0)


@pytest.mark.parametrize(("size", "has_week"), [(SIZES[0], True), (SIZES[1], False)])
def test_a_daily_win_shows_the_week_unless_the_phone_is_on_its_side(home, size, has_week):
    player = won(Player(home, size, DAILY))
    assert ("Won this week: Tuesday" in player.app.outline().text) == has_week
