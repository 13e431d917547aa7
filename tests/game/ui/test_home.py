"""What the home screen and its lists say, and where they lead."""

from datetime import timedelta

import pytest

from strata_game.play.lessons import LESSONS
from strata_game.play.setups import Setup
from strata_game.ui import theme
from strata_game.ui.drawing import Fill
from strata_game.ui.events import Shown
from strata_game.ui.scenes.save_at_risk import SaveAtRisk
from strata_rules.campaign import BOARDS, CHAPTERS
from strata_rules.notation import name_cells
from tests.support.player import SIZES, Player
from tests.support.sessions import BOARD, NOON, act, win

TODAY = NOON.date()
DAILY, YESTERDAYS = (Setup.for_day(TODAY - timedelta(days)) for days in (0, 1))


@pytest.fixture
def player(home):
    return Player(home, SIZES[2])


def returns(player):
    player.app.handle(Shown(True))


def offered(player):
    return [control.name for control in player.app.outline().controls if control.enabled]


def suggested(player):
    [button] = [button for _, button in player.app.page.buttons if button.primary]
    return button.spoken


def begin(player, setup, actions):
    player.game.suspend(act(player.game, player.game.begin(setup, beside=True), actions), 1000)
    returns(player)


def win_campaign(player, boards):
    for number in range(1, boards + 1):
        win(player.game, Setup.for_campaign(number))
    returns(player)


@pytest.mark.parametrize(
    ("won", "suggestion"),
    [
        (0, "Campaign, Learn one idea at a time"),
        (3, f"Campaign, 3 of {len(BOARDS)} won · next: {CHAPTERS[0].name}"),
        (4, f"Daily #68, {DAILY.name}"),
    ],
)
def test_home_suggests_the_campaign_until_four_boards_are_won(player, won, suggestion):
    win_campaign(player, won)
    assert suggested(player) == suggestion


def test_a_won_daily_counts_down_to_the_next_minute_by_minute_and_gives_way_to_the_campaign(player):
    win(player.game, DAILY)
    player.date += timedelta(minutes=54, seconds=40)
    returns(player)
    assert "Daily #68, Next in 11h 06m · 1-day streak, 3 of 3 stars" in offered(player)
    player.date += timedelta(seconds=20)
    player.wait(20)
    assert "Next in 11h 05m" in player.words
    assert suggested(player).startswith("Campaign")


def test_home_suggests_the_game_last_worked_on_and_lists_todays_daily_only_once(player):
    begin(player, DAILY, "hint")
    assert suggested(player) == f"Daily #68, {DAILY.name} · continue, {DAILY.puzzle.budget} pulses left"
    assert "Continue" not in player.words
    begin(player, BOARD, "c1 c1 e5 e5 e4 e4")
    assert suggested(player) == "Continue, Stage 3, out of pulses"
    assert "See all" not in player.words


def test_further_waiting_games_are_counted_and_listed_with_the_latest_first(player):
    begin(player, YESTERDAYS, "hint")
    begin(player, BOARD, "c1")
    player.press("1 more waiting game")
    assert offered(player) == [
        "Back",
        "Stage 3, Bedrock, 5 pulses left",
        f"Daily #67, {YESTERDAYS.name}, {YESTERDAYS.puzzle.budget} pulses left",
    ]


@pytest.mark.parametrize("can_quit", [False, True])
def test_quit_is_offered_only_where_the_game_can_quit(player, can_quit):
    player.platform.can_quit = can_quit
    returns(player)
    player.key("q")
    assert player.app.has_quit == can_quit


def test_the_campaign_opens_at_the_next_board_and_turns_its_pages(player):
    win_campaign(player, 1)
    player.key("g")
    assert f"Board 1, {CHAPTERS[0].name}, 3 of 3 stars" in offered(player)
    assert suggested(player) == f"Board 2, {CHAPTERS[0].name}, 0 of 3 stars"
    assert "Earlier" not in offered(player)
    player.key(*["page down"] * 3)
    assert offered(player)[-2:] == [f"Board {len(BOARDS)}, {CHAPTERS[-1].name}, 0 of 3 stars", "Earlier"]


def test_a_chapters_card_suggests_its_lesson_which_leads_to_the_board(player):
    player.press("Campaign", "Board 5,")
    assert f"Chapter 2 of {len(CHAPTERS)} {CHAPTERS[1].name}" in player.words
    assert suggested(player) == "Show me how"
    player.key("escape")
    player.game.change_settings(lessons="order")
    player.press("Board 5,")
    assert suggested(player) == "Play"


def test_a_chapters_card_is_not_shown_again_once_its_first_board_is_begun(player):
    begin(player, Setup.for_campaign(5), "hint")
    player.press("Campaign", "Board 5,")
    assert player.scene == "Playing"


def test_endless_suggests_the_grade_last_chosen(player):
    player.key("n", "2", "escape")
    assert suggested(player).startswith("2. ")


def test_classic_counts_each_stages_wins_and_suggests_the_first_that_has_none(player):
    win(player.game, Setup.for_stage(1))
    player.key("s")
    _, first, second, *_ = offered(player)
    assert (" · 1 won" in first, first.endswith("3 of 3 stars")) == (True, True)
    assert (suggested(player), " won" in second, "stars" in second) == (second, False, False)


def test_the_lessons_suggest_the_first_that_is_not_done(player):
    player.game.change_settings(lessons="warm-up")
    player.key("l")
    assert suggested(player) == LESSONS["order"].name


def test_the_calendar_counts_the_month_and_stops_at_the_first_and_the_present_one(player):
    for days in (14, 8, 7):
        player.date = NOON - timedelta(days)
        win(player.game, Setup.for_day(player.date.date()))
    player.date = NOON
    player.key("a")
    assert {"won this month: 2", "streak: 0", "best streak: 2"} <= set(player.app.outline().text)
    assert player.place_of("1 March")[0] == player.place_of("8 March")[0] < player.place_of("7 March")[0]
    player.key("page down", "page up", "page up", "page up", "page down")
    assert player.app.page.title == "February 2027"


def test_the_record_has_a_row_for_the_dailies_and_for_each_kind_of_board_played(player):
    win_campaign(player, 1)
    act(player.game, player.game.begin(Setup.for_campaign(2)), "hint leave")
    player.key("r")
    text = player.app.outline().text
    assert {"played: 2", "won: 1", "Monday: none won at a first try"} <= set(text)
    assert [line.partition(", best")[0] for line in text if "three stars" in line] == [
        "Dailies: 0 played, 0 won, 0 with three stars",
        "Campaign: 2 played, 1 won, 1 with three stars",
    ]
    assert "played won 3 stars best 0 0 0 - Dailies 2 1 1" in player.words


def test_past_games_come_eight_to_a_page_with_the_newest_first(player):
    for _ in range(8):
        win(player.game, Setup.for_campaign(1))
    player.key("r", "p")
    assert len(offered(player)) == 1 + 8
    win(player.game)
    player.key("escape", "p")
    assert (offered(player)[1].startswith("Stage 3 · "), offered(player)[-1]) == (True, "Older")
    player.key("right")
    assert [name.split()[0] for name in offered(player)] == ["Back", "Campaign", "Newer"]


def test_waiting_games_come_six_to_a_page(player):
    for number in range(2, 9):
        player.game.suspend(
            act(player.game, player.game.begin(Setup.for_campaign(number), beside=True), "hint"), 0
        )
    returns(player)
    player.press("6 more waiting games")
    assert (len(offered(player)), offered(player)[-1]) == (1 + 6 + 1, "Older")
    player.press("Older")
    assert [name.split(",")[0] for name in offered(player)] == ["Back", "Campaign 2", "Newer"]


def test_the_calendar_reaches_a_month_on_its_first_day_and_shows_the_days_to_come(player):
    player.date = NOON.replace(day=1)
    player.key("a", "page up", "page down")
    assert player.app.page.title == "March 2027"
    assert " ".join(["Mon Tue Wed Thu Fri Sat Sun", *map(str, range(1, 32))]) in player.words


def test_home_leads_a_player_whose_save_safari_may_erase_to_the_way_to_keep_it(player):
    player.platform.save_risk = "safari"
    win_campaign(player, 1)
    player.press("Keep your save")
    assert "after a week without a visit" in player.app.outline().announcement


@pytest.mark.parametrize(
    ("risk", "danger", "advice"),
    [
        ("framed", "whenever it quits", "import it when you come back"),
        ("safari", "after a week", "Export yours here first"),
        ("installed", "starts with an empty save", "export your save there"),
    ],
)
def test_each_risk_to_the_save_is_shown_with_its_own_advice(player, risk, danger, advice):
    player.platform.save_risk = risk
    player.app.navigator.do(lambda: SaveAtRisk(player.game, player.platform))
    returns(player)
    first, second = player.app.outline().text
    assert (danger in first, advice in second) == (True, True)


def test_c_continues_todays_daily_if_no_other_game_waits(player):
    begin(player, DAILY, "hint")
    player.key("c")
    assert player.session.setup == DAILY


def test_of_the_untouched_boards_that_came_by_a_link_only_todays_daily_is_suggested(player):
    begin(player, BOARD, "")
    assert suggested(player).startswith("Campaign")
    assert "Continue" in player.words
    begin(player, DAILY, "")
    assert suggested(player).startswith("Daily #68")


def test_a_board_that_was_dealt_and_never_touched_is_not_offered(player):
    player.key("s", "1", "escape", "escape")
    assert "Continue" not in player.words


def test_a_finished_campaign_names_no_next_chapter_and_its_last_board_says_that_it_is_won(player):
    win_campaign(player, len(BOARDS))
    assert "Campaign, 44 of 44 won" in offered(player)
    player.press("Campaign")
    player.key(*["page down"] * 3)
    player.press("Board 44,")
    player.pulse(*player.session.setup.puzzle.witness)
    assert player.app.outline().announcement.endswith("You have won the whole campaign!")


def test_more_lists_its_buttons_in_their_order_and_suggests_none(player):
    player.press("More")
    assert offered(player)[:5] == ["Close", "Dailies", "Endless", "Classic", "Enter a code"]
    player.key("enter")
    assert player.scene == "More"


def test_the_record_draws_a_higher_bar_for_a_weekday_that_takes_longer(player):
    for setup, seconds in ((YESTERDAYS, 40), (DAILY, 80)):
        player.date = NOON - (TODAY - setup.daily_date)
        session = player.game.begin(setup)
        for name in name_cells(setup.puzzle.witness):
            session = player.game.act(session, name, 1000 * seconds)
    player.key("r")
    assert "Mon 0:40 Tue 1:20 Wed Thu" in player.words
    monday, tuesday = (
        each for each in player.app.page.commands if isinstance(each, Fill) and each.colour == theme.ACCENT
    )
    assert tuesday.height == pytest.approx(2 * monday.height, abs=2)
