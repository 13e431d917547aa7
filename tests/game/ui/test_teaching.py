"""What a newcomer is told, in the campaign and outside it."""

from datetime import UTC, date, datetime

import pytest

from strata_game.play.setups import Setup
from strata_game.ui.events import LinkOpened
from strata_rules import campaign
from tests.support.player import SIZES, Player
from tests.support.sessions import NOON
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
    assert all(words in player.words for words in ("Link the two crystals", "resonant"))


@pytest.mark.parametrize(("daily", "has_beacons"), [(date(2027, 1, 3), False), (date(2027, 1, 4), True)])
def test_a_newcomer_is_told_of_beacons_if_the_board_has_any(home, daily, has_beacons):
    player = Player(home, SIZES[0])
    player.date = datetime(2027, 1, 4, tzinfo=UTC)
    player.app.handle(LinkOpened(f"#daily={daily}"))
    assert bool(player.session.board.beacons) == ("every blue gem" in player.words) == has_beacons


MONDAY = datetime(2027, 1, 4, tzinfo=UTC)


def after_winning(home, setup):
    """Returns a player on a phone who has then opened a daily with glass and beacons."""
    player = Player(home, SIZES[0], setup)
    if player.scene == "ChapterOpening":
        player.key("enter")
    win(player)
    player.date = MONDAY
    player.app.handle(LinkOpened(f"#daily={MONDAY.date()}"))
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
    assert "Tap d4 to pulse it." in player.words
    for _ in range(4):
        win(player)
        player.wait(3)
        said.append("Chapter 1 complete" in player.words)
        player.key("enter")
    assert said == [False, False, False, True]
