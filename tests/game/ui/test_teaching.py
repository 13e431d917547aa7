"""What a newcomer is told, in the campaign and outside it."""

import re
from datetime import UTC, date, datetime

import pytest

from strata_game.play.setups import Setup
from strata_game.ui.events import LinkOpened
from strata_game.ui.scenes.practice import LESSONS
from strata_rules import campaign
from strata_rules.grid import cells_in
from strata_rules.notation import read_moves
from tests.support.player import SIZES, Player
from tests.support.sessions import NOON, entries
from tests.support.tour import win


def test_a_first_run_starts_on_the_first_board_with_its_move_shown_without_hovering(home):
    player = Player(home, SIZES[0], taught=False)
    player.click(player.top_of(player.view.notes.pointed.bit_length() - 1), touch=True)
    assert (player.scene, player.session.setup.campaign_board, player.session.stars) == ("Won", 1, 3)
    assert player.saves.settings.taught


def test_the_whole_campaign_can_be_played_through_with_enter(home):
    player, openings = Player(home, taught=False), []
    for board in campaign.BOARDS:
        if player.scene == "ChapterOpening":
            openings.append(player.app.outline().title)
            player.key("enter")
        assert player.session.setup.code == board.code
        assert (board.tip or board.chapter.idea) in player.words
        win(player)
        player.key("enter")
    assert openings == [chapter.name for chapter in campaign.CHAPTERS[1:]]
    assert player.session.setup.kind == "endless"


def test_someone_who_comes_by_a_link_is_told_the_rules(home):
    player = Player(home, SIZES[2], Setup.for_day(NOON.date()))
    assert all(words in player.words for words in ("Link the two crystals", "neighbours", "glass"))


@pytest.mark.parametrize(("daily", "has_beacons"), [(date(2027, 1, 3), False), (date(2027, 1, 4), True)])
def test_a_newcomer_is_told_of_beacons_if_the_board_has_any(home, daily, has_beacons):
    player = Player(home, SIZES[0])
    player.date = datetime(2027, 1, 4, tzinfo=UTC)
    player.app.handle(LinkOpened(f"#daily={daily}"))
    player.wait(0)
    if has_beacons:
        player.press("Skip")
    assert bool(player.session.board.beacons) == ("every blue gem" in player.words) == has_beacons


MONDAY = datetime(2027, 1, 4, tzinfo=UTC)


def after_winning(home, setup):
    """Returns a player on a phone who has then opened a daily with glass and beacons."""
    player = Player(home, SIZES[0], setup)
    if player.scene == "ChapterOpening":
        player.key("enter")
    win(player)
    player.date = MONDAY
    player.key("escape", "d")
    return player


@pytest.mark.parametrize(("board", "is_told"), [(8, True), (17, False)])
def test_a_daily_explains_the_columns_that_the_campaign_has_not_taught_yet(home, board, is_told):
    player = after_winning(home, Setup.for_campaign(board))
    assert ("blue gem" in player.words, "glass" in player.words) == (is_told, is_told)
    assert player.session.setup.lesson in player.words
    assert player.view.box.height >= 200


def test_glass_and_beacons_are_explained_only_until_a_win_with_them(home):
    player = after_winning(home, Setup.for_campaign(1))
    win(player)
    player.key("r")
    assert (player.scene, "blue gem" in player.words) == ("Playing", False)


def test_the_win_that_completes_a_chapter_says_so(home):
    player, said = Player(home, SIZES[0], taught=False), []
    assert "Tap the outlined column" in player.words
    for _ in range(4):
        win(player)
        player.wait(3)
        said.append("Chapter 1 complete" in player.words)
        player.key("enter")
    assert said == [False, False, False, True]


def test_the_first_boards_bring_in_one_term_at_a_time(home):
    terms, first_met = "pulse resonant charge par pencil flat source target high low", {}
    player = Player(home, SIZES[2], taught=False)
    for number in range(1, 5):
        seen = [player.words]
        player.pulse(player.view.board.source)
        seen.append(player.words)
        win(player)
        player.wait(3)
        for word in re.findall("[a-z]+", " ".join([*seen, player.words]).lower()):
            if term := next((term for term in terms.split() if word in (term, f"{term}s")), None):
                first_met.setdefault(term, number)
        player.key("enter")
    assert first_met == {"pulse": 2, "resonant": 3, "charge": 3, "high": 3, "low": 3, "par": 4}


@pytest.fixture
def newcomer(home):
    return Player(home, SIZES[2], [f"#daily={NOON.date()}"], taught=False)


def test_a_newcomer_can_practise_before_a_linked_daily_at_no_cost(newcomer):
    newcomer.press("Teach me")
    for lesson, onward in zip(LESSONS, ("Next", "Next", "Play the daily"), strict=True):
        newcomer.wait(20)
        newcomer.pulse(*read_moves(lesson.answer) * 2)
        assert lesson.moral in newcomer.words
        newcomer.press(onward)
    assert (newcomer.session.setup.daily_date, newcomer.app.navigator.live.active_ms) == (NOON.date(), 0)
    assert (newcomer.game.waiting(), entries(newcomer.saves)) == ([newcomer.session], [])


def test_practice_can_be_skipped_outlasts_a_reload_and_is_not_offered_for_a_daily_under_way(newcomer, home):
    newcomer.press("Teach me")
    again = Player(home, first=newcomer.app.outline().place)
    again.press("Skip")
    again.key("escape")
    again.app.handle(LinkOpened(f"#daily={NOON.date()}"))
    again.wait(0)
    assert (again.scene, again.session.setup.daily_date) == ("Playing", NOON.date())


def test_practice_is_not_offered_to_a_player_who_knows_every_column(home):
    player = Player(home, first=Setup.for_grade(1))
    win(player)
    player.app.handle(LinkOpened(f"#daily={NOON.date()}"))
    player.wait(0)
    assert player.scene == "Playing"


def test_in_practice_glass_is_refused_a_beacon_is_needed_and_a_stuck_player_is_shown_where(newcomer):
    newcomer.key("enter")
    newcomer.pulse(*read_moves("c3 c3"))
    newcomer.key("enter")
    newcomer.pulse(*read_moves("c3"))
    assert "beside the glass" in newcomer.words
    newcomer.pulse(*read_moves("c4"))
    newcomer.key("enter")
    newcomer.pulse(*read_moves("c4"))
    board = newcomer.view.board
    assert (board.charged >> board.target & 1, board.won) == (1, False)
    newcomer.pulse(*read_moves("b3 d3"))
    newcomer.press("Start again")
    newcomer.pulse(*cells_in(newcomer.view.notes.pointed))
    assert newcomer.view.board.won
