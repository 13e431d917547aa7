"""How each screen draws what the player has won."""

from datetime import timedelta

import pytest

from strata_game.play.setups import Setup
from strata_game.ui import theme
from strata_game.ui.drawing import Fill, Stamp, Text
from strata_game.ui.geometry import Box
from strata_game.ui.widgets import icons
from strata_rules.campaign import CHAPTERS
from tests.support import sessions
from tests.support.player import Player
from tests.support.sessions import NOON, act
from tests.support.tour import win


def stars(player, button=None):
    """The stars on the page, or on the button whose name starts so, as text."""
    page = player.app.page
    box = next((box for box, each in page.buttons if button and each.spoken.startswith(button)), None)
    return "".join(
        symbol
        for each in page.commands
        if isinstance(each, Stamp) and (button is None or box.holds((each.left, each.top)))
        for symbol, hollow in (("★", False), ("☆", True))
        if each.sprite.shapes
        == icons.sprite(icons.STAR, each.sprite.width, each.sprite.shapes[0].colour, hollow).shapes
    )


def test_the_stars_of_a_win_come_one_by_one_and_the_score_after_them(player):
    win(player)
    seen = {}
    while "Linked in" not in player.words:
        assert player.platform.seconds < 5
        seen[stars(player)] = True
        player.wait(0.15)
    assert list(seen) == ["", "★☆☆", "★★☆", "★★★"]


def test_a_win_and_its_picture_show_only_the_stars_that_it_earned(player):
    player.key("h", "y")
    win(player)
    player.wait(4)
    assert stars(player) == "★★☆"
    player.key("s")
    assert stars(player) == "★★☆"


def test_the_campaign_draws_each_boards_number_and_stars_under_its_chapter(home):
    player = Player(home)
    sessions.win(player.game, Setup.for_campaign(1))
    player.key("g")
    assert player.app.page.title == "Campaign, 1 of 44 boards won"
    assert "1 2 3 4 From the Side 5 6 7 8" in player.words
    assert [stars(player, f"Board {number},") for number in (1, 2)] == ["★★★", "☆☆☆"]


@pytest.mark.parametrize(("day", "drawn"), [("7 March", ""), ("8 March", "☆☆☆"), ("Today", "★★★")])
def test_the_calendar_tells_a_day_not_played_from_one_lost_and_one_won(home, day, drawn):
    player = Player(home)
    act(player.game, player.game.begin(Setup.for_day(NOON.date() - timedelta(1))), "hint leave")
    sessions.win(player.game, Setup.for_day(NOON.date()))
    player.key("a")
    assert stars(player, day) == drawn


def test_the_calendar_colours_a_won_day_and_rings_today(home):
    player = Player(home)
    sessions.win(player.game, Setup.for_day(NOON.date() - timedelta(1)))
    player.key("a")

    def layers(day):
        fills = (each for each in player.app.page.commands if isinstance(each, Fill))
        return [each.colour for each in fills if Box(*each[:4]).holds(player.place_of(day))]

    assert [layers(day) for day in ("7 March", "8 March")] == [[theme.PANEL], [theme.ZERO]]
    assert layers("Today") == [theme.TEXT, theme.PAGE, theme.ACCENT]


def test_a_chapters_name_turns_gold_when_all_its_boards_are_won(home):
    player = Player(home)
    for number in range(1, 6):
        sessions.win(player.game, Setup.for_campaign(number))
    player.key("g")
    texts = (each for each in player.app.page.commands if isinstance(each, Text))
    assert [each.words for each in texts if each.colour == theme.GOLD] == [CHAPTERS[0].name]
