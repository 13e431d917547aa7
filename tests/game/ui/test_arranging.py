"""Boxes, and how menus, sheets and cards share out their room."""

import pytest

from strata_game.ui import theme
from strata_game.ui.board.notes import Notes
from strata_game.ui.board.view import BoardView
from strata_game.ui.drawing import Text, filled
from strata_game.ui.events import Resized
from strata_game.ui.geometry import Box
from strata_game.ui.navigation import Go
from strata_game.ui.widgets import icons, layouts
from strata_game.ui.widgets.page import Button, Page
from strata_rules.solving.cards import Picture
from tests.support.sessions import BOARD

PHONE, ON_ITS_SIDE, DESKTOP = (360, 600), (844, 360), (1000, 600)
YES, NO = Button("Yes", None, ("y",)), Button("No", None, ("n",))


def blank(screen):
    return Page(Resized(*screen), lambda words, bold: len(words) / 2)


def places(page):
    return {button.spoken: box for box, button in page.controls.values()}


def test_a_point_on_the_line_between_two_boxes_is_in_only_the_later_one():
    box = Box(10, 20, 30, 40)
    assert box.holds((10, 20))
    assert not any(map(box.holds, [(40, 30), (20, 60), (9, 30), (20, 19)]))


def test_two_boxes_join_into_the_smallest_that_holds_both():
    one, other = Box(10, 50, 20, 20), Box(40, 5, 30, 10)
    assert one.joined(other) == other.joined(one) == Box(10, 5, 60, 65)


def test_a_fill_has_no_negative_size_and_no_corners_too_large_for_it():
    assert filled(Box(10, 10, -5, -5), theme.TEXT, 4)[2:] == (0, 0, theme.TEXT, 0)
    assert {filled(Box(0, 0, *size), theme.TEXT, 50).radius for size in ((10, 40), (40, 10))} == {5}


@pytest.mark.parametrize("screen", [PHONE, ON_ITS_SIDE], ids=str)
@pytest.mark.parametrize("height", [30, 44, 52, 70])
def test_a_menu_holds_as_many_whole_blocks_as_it_says_and_no_more(screen, height):
    menu = layouts.Menu(blank(screen), "Boards", [NO])
    count = menu.capacity(height, 8)
    assert [menu.take(height, 8).height for _ in range(count)] == [height] * count
    assert 0 < menu.take(height, 8).height < height


def test_a_menu_always_offers_room_for_one_block():
    assert layouts.Menu(blank(PHONE), "Boards").capacity(5000, 8) == 1


@pytest.mark.parametrize(("screen", "two_columns"), [(ON_ITS_SIDE, False), (DESKTOP, True)], ids=str)
def test_rows_in_two_columns_put_the_odd_one_in_the_first(screen, two_columns):
    layouts.Menu(page := blank(screen), "Boards", two_columns=two_columns).rows(
        [Button(n, None) for n in "ABCDE"]
    )
    assert [name for name in "ABCDE" if places(page)[name].right < screen[0] / 2] == list("ABC")


def test_many_rows_shrink_alike_to_fit_above_the_menus_buttons():
    menu = layouts.Menu(page := blank(PHONE), "Boards", 1)
    menu.rows([Button(name, None) for name in "ABCDEFGHIJ"])
    menu.buttons(NO)
    first, last, footer = (places(page)[name] for name in ("A", "J", "No"))
    assert last.height == pytest.approx(first.height, abs=1)
    assert 0 < footer.top - last.bottom < 12


def test_a_menu_with_no_buttons_keeps_no_room_for_them():
    assert layouts.Menu(page := blank(PHONE), "Boards").room.bottom == page.column().bottom


def test_a_heading_names_the_page_and_its_icons_keep_their_names_keys_and_order():
    tools = Button("Help", Go.HELP, ("?",), icon=icons.QUERY, primary=True), NO._replace(name="More")
    layouts.heading(page := blank(PHONE), page.column(), "Daily", "Tuesday", *tools)
    assert page.title == "Daily: Tuesday"
    assert list(places(page)) == ["Back", "Help", "More"]
    assert list(page.controls) == ["button-escape", "button-?", "button-n"]
    assert not any(button.is_default for _, button in page.buttons)


@pytest.mark.parametrize("screen", [PHONE, ON_ITS_SIDE, DESKTOP], ids=str)
def test_wherever_a_tap_opens_a_question_a_second_tap_there_cannot_agree(screen):
    layouts.question(untapped := blank(screen), "Give up?", "It will count as lost.", [NO, YES])
    for down in range(0, screen[1], 4):
        page = blank(screen)
        page.opening_tap = places(untapped)["Yes"].centre[0], down
        layouts.question(page, "Give up?", "It will count as lost.", [NO, YES])
        assert not places(page)["Yes"].holds(page.opening_tap)
        assert page.sheet.top >= 0
        if not untapped.sheet.holds(page.opening_tap):
            assert places(page) == places(untapped)


@pytest.mark.parametrize(("title", "named"), [("Give up?", "Give up?"), ("", "Strata Relay")])
def test_a_question_names_the_page_and_is_announced(title, named):
    layouts.question(page := blank(PHONE), title, "It will count as lost.", [NO, YES])
    assert (page.title, page.announcement) == (named, "It will count as lost.")


def test_a_title_card_announces_its_words():
    layouts.title_card(page := blank(PHONE), "Chapter 2", "Glass", "It cannot be pulsed.", [NO], 0)
    assert page.announcement == "It cannot be pulsed."


@pytest.mark.parametrize(
    ("notes", "heading", "colour"),
    [
        (Notes(), "Hint", theme.GOLD),
        (Notes(is_wrong=True), "Wrong pulse", theme.RED),
        (Notes(picture=Picture(is_dead_end=True)), "Dead end", theme.RED),
    ],
)
def test_a_card_has_a_red_heading_only_for_a_wrong_pulse_or_a_dead_end(notes, heading, colour):
    layouts.card(page := blank(PHONE), page.column(), "Look at c2.", notes, "Hint")
    first = next(each for each in page.commands if isinstance(each, Text))
    assert (first.words, first.colour) == (heading, colour)


def test_a_card_grows_for_long_words_and_does_not_shrink_them():
    sizes = set()
    for count in range(1, 80):
        layouts.card(page := blank(PHONE), page.column(), "pulse " * count, Notes(), "Hint")
        sizes.add(page.commands[-1].size)
    assert sizes == {layouts.message_size(page)}


def test_a_long_message_stays_in_its_box():
    layouts.message(page := blank(PHONE), Box(0, 100, 200, 40), "pulse " * 20)
    assert all(100 < line.baseline <= 140 for line in page.commands)


def test_a_tall_panel_leaves_a_phone_some_board_and_has_all_its_height_on_a_desktop():
    view = BoardView(BOARD.puzzle.board)
    layouts.around_board(blank(PHONE), view, above=60, below=480)
    assert view.box.height > 150
    assert layouts.around_board(blank(DESKTOP), view, above=60, below=480).bottom.height >= 480


def test_a_sheet_with_nothing_to_agree_to_does_not_move_from_under_the_tap():
    inside = layouts.sheet(blank(PHONE), "More", 200)
    page = blank(PHONE)
    page.opening_tap = inside.centre[0], inside.bottom - 20
    assert layouts.sheet(page, "More", 200) == inside


@pytest.mark.parametrize(("is_picture", "edges"), [(False, "abcde"), (True, "")])
def test_a_board_has_letters_along_its_edge_unless_it_is_only_a_picture(is_picture, edges):
    layouts.around_board(blank(PHONE), view := BoardView(BOARD.puzzle.board, is_picture=is_picture), 60, 60)
    assert (
        "".join(each.words for each in view.draw() if isinstance(each, Text) and each.words.isalpha())
        == edges
    )
