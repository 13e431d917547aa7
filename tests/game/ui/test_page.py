"""Words, buttons and small diagrams on a page, in a typeface whose letters are all half as wide as high."""

from datetime import date, timedelta

import pytest

from strata_game.ui import theme
from strata_game.ui.board.terrain import Column, Kind
from strata_game.ui.drawing import Fill, Stamp, Text
from strata_game.ui.events import Resized
from strata_game.ui.geometry import Box
from strata_game.ui.navigation import Go
from strata_game.ui.widgets import diagrams
from strata_game.ui.widgets.page import Button, Page

PROSE = "A pulse moves a tile and the four beside it one step down, and a tile at 0 goes back up to 2."
MONDAY = date(2027, 3, 8)
YES, NO = Button("Yes", Go.HOME, ("y",), primary=True), Button("No", Go.BACK, ("n",))


def blank(*screen, show_keys=False):
    return Page(Resized(*screen or (360, 600)), lambda words, bold: len(words) / 2, show_keys)


@pytest.fixture
def page():
    return blank()


def drawn(page, kind):
    return [command for command in page.commands if isinstance(command, kind)]


def lines_of(words, letters, align="left"):
    """The lines of a paragraph that has room for this many letters across, and any number of lines."""
    page = blank()
    page.paragraph(Box(0, 0, 10 * letters, 2000), words, 20, align=align)
    return [line.words for line in page.commands]


def looks(stars):
    return ["hollow" if star.sprite.shapes[-1].colour is None else "solid" for star in stars]


@pytest.mark.parametrize("align", ["left", "centre"])
def test_at_any_width_a_paragraph_keeps_its_words_whole_and_takes_only_the_lines_it_asked_for(page, align):
    for letters in range(7, 100):
        lines = lines_of(PROSE, letters + 0.5, align)
        assert " ".join(lines) == PROSE
        assert max(map(len, lines)) <= letters
        assert page.paragraph_height(PROSE, 20, 10 * letters + 5) == pytest.approx(
            len(lines) * page.paragraph_height("A", 20, 100)
        )


@pytest.mark.parametrize(
    ("words", "align", "lines"),
    [
        ("one two three four six", "left", ["one two three four six"]),
        ("one two three four five up", "left", ["one two three four", "five up"]),
        ("one two three four five eleven", "left", ["one two three four five", "eleven"]),
        ("one two three four five eleven", "centre", ["one two three", "four five eleven"]),
        ("incomprehensibilities up up", "centre", ["incomprehensibilities", "up up"]),
        ("one\n\ntwo three", "left", ["one", "two three"]),
    ],
)
def test_a_short_last_line_is_filled_out_and_centred_lines_are_even(words, align, lines):
    assert lines_of(words, 24, align) == lines


def test_a_path_wider_than_the_line_is_cut_into_pieces_that_fit():
    path = "/home/player/.local/share/strata-relay/exports/save.json"
    lines = lines_of(path, 20)
    assert "".join(lines) == path
    assert 10 < max(map(len, lines)) <= 20


def test_a_word_that_just_fills_the_line_is_not_cut_and_no_line_is_too_narrow_for_one_letter():
    assert lines_of("a beacon", 6) == ["a", "beacon"]
    assert lines_of("up", 0.5) == ["u", "p"]


def test_a_paragraph_shrinks_until_all_of_it_is_in_its_box(page):
    page.paragraph(Box(0, 0, 200, 50), PROSE, 20)
    assert " ".join(line.words for line in page.commands) == PROSE
    assert 35 < page.commands[-1].baseline <= 50


@pytest.mark.parametrize(("align", "left"), [("left", 100), ("centre", 180), ("right", 260)])
def test_a_line_stands_where_it_is_aligned(page, align, left):
    page.line(Box(100, 0, 200, 30), "Four", 20, align=align)
    assert [(line.left, line.size) for line in page.commands] == [(left, 20)]


@pytest.mark.parametrize(("width", "size"), [(50, 10), (1, 6)])
def test_a_line_shrinks_to_its_box_but_never_to_nothing(page, width, size):
    page.line(Box(0, 0, width, 30), "Ten across", 20)
    assert [line.size for line in page.commands] == [size]


def test_lines_and_paragraphs_are_read_out_and_labels_are_not(page):
    for write in (page.line, page.label, page.paragraph):
        write(Box(0, 0, 200, 30), write.__name__, 20)
    assert page.text == ["line", "paragraph"]


@pytest.mark.parametrize("earned", range(4))
def test_a_buttons_stars_are_solid_from_the_left_for_as_many_as_were_earned(page, earned):
    page.button(Box(0, 0, 300, 48), Button("Easy", None, stars=earned))
    stars = sorted(drawn(page, Stamp), key=lambda star: star.left)
    assert looks(stars) == ["solid"] * earned + ["hollow"] * (3 - earned)


@pytest.mark.parametrize(
    ("state", "face"),
    [
        ({}, theme.PANEL),
        ({"primary": True}, theme.ACCENT),
        ({"selected": True}, theme.TEXT),
        ({"selected": True, "is_switch": True}, theme.PANEL),
    ],
    ids=["plain", "primary", "the tool in use", "a switch that is on"],
)
def test_a_buttons_face_shows_its_state(page, state, face):
    page.button(Box(0, 0, 300, 48), Button("Lock", None, **state))
    assert page.commands[0].colour == face


def test_a_disabled_button_is_greyed_even_if_it_is_the_primary_one_and_does_nothing(page):
    page.button(Box(0, 0, 300, 48), button := YES._replace(enabled=False))
    assert [line.colour for line in drawn(page, Text)] == [theme.DISABLED]
    assert button.press() is None


@pytest.mark.parametrize("is_on", [False, True])
def test_a_switch_that_is_on_is_coloured_and_has_its_knob_on_the_right(page, is_on):
    page.button(Box(0, 0, 300, 48), Button("Sound", None, selected=is_on, is_switch=True))
    _, track, knob = drawn(page, Fill)
    assert (track.colour == theme.ACCENT) == is_on
    assert (Box(*knob[:4]).centre > Box(*track[:4]).centre) == is_on


@pytest.mark.parametrize(
    ("button", "spoken"),
    [
        (Button("Easy", None, detail="Par 3", stars=0), "Easy, Par 3, 0 of 3 stars"),
        (Button("3", None, name="Board 3"), "Board 3"),
        (Button("Sound", None, is_switch=True), "Sound, off"),
        (Button("Pencil", None, selected=True), "Pencil, on"),
    ],
)
def test_a_screen_reader_hears_all_that_a_button_shows(button, spoken):
    assert button.spoken == spoken


def test_enter_presses_the_primary_button_unless_that_would_agree():
    assert [button.is_default for button in (NO._replace(primary=True), NO, YES)] == [True, False, False]


@pytest.mark.parametrize(
    ("keys", "show_keys", "shown"),
    [(("u", "z"), True, ["U"]), (("u",), False, []), (("escape", "b"), True, []), ((".",), True, [])],
)
def test_a_buttons_first_key_is_shown_to_a_keyboard_user_if_it_is_a_letter_or_digit(keys, show_keys, shown):
    page = blank(show_keys=show_keys)
    page.button(Box(0, 0, 100, 48), Button("Undo", None, keys))
    assert [line.words for line in drawn(page, Text)] == ["Undo", *shown]


def test_the_focus_goes_through_buttons_in_reading_order_however_they_were_added(page):
    for label, left, top in (("third", 0, 100), ("second", 100, 0), ("first", 50, 0)):
        page.button(Box(left, top, 48, 48), Button(label, None))
    assert [button.label for _, button in page.controls.values()] == ["first", "second", "third"]


def test_a_button_is_hit_where_it_is_drawn_on_a_dense_screen():
    page = blank(720, 1200, 2)
    page.button(Box(10, 20, 100, 48), NO)
    assert page.controls["button-n"][0] == Box(*page.commands[0][:4]) == Box(20, 40, 200, 96)


@pytest.mark.parametrize(
    ("tap", "order"),
    [
        (None, "No Yes"),
        ((50, 120), "No Yes"),
        ((250, 120), "Yes No"),
        ((250, 90), "Yes No"),
        ((250, 50), "No Yes"),
    ],
)
def test_yes_moves_away_from_under_the_tap_that_asked_the_question(page, tap, order):
    page.opening_tap = tap
    page.answers(Box(0, 100, 300, 48), [NO, YES])
    assert [button.label for _, button in page.controls.values()] == order.split()


@pytest.mark.parametrize(
    ("show_keys", "hovered", "focus", "rings"),
    [
        (False, "button-n", "button-y", [("No", theme.QUIET)]),
        (True, "button-n", "button-y", [("No", theme.QUIET), ("Yes", theme.TEXT)]),
        (True, "button-y", "button-y", [("Yes", theme.TEXT)]),
        (True, "button-u", "c3", []),
    ],
    ids=["no keyboard", "both", "the focus wins", "a disabled button and a tile"],
)
def test_a_ring_goes_round_the_button_under_the_pointer_and_the_one_in_focus(
    show_keys, hovered, focus, rings
):
    page = blank(show_keys=show_keys)
    page.row(Box(10, 10, 300, 48), [NO, YES, Button("Undo", None, ("u",), enabled=False)])
    added = [each for each in page.draw(hovered, focus) if each not in page.commands]
    assert rings == [
        (button.label, ring.colour)
        for ring in added
        for box, button in page.buttons
        if ring.colour != theme.PAGE and Box(*ring[:4]).joined(box) == Box(*ring[:4])
    ]


@pytest.mark.parametrize(
    ("screen", "scale", "is_low", "is_wide"),
    [
        ((320, 500), 1, False, False),
        ((160, 250), 0.5, False, False),
        ((1080, 1800, 3), 3, False, False),
        ((568, 300), 1, True, False),
        ((844, 360), 1, True, False),
        ((770, 600), 1, False, False),
        ((780, 600), 1, False, True),
        ((1920, 1200), 2, False, True),
    ],
    ids=str,
)
def test_a_page_suits_its_scale_and_its_shape_to_the_screen(screen, scale, is_low, is_wide):
    page = blank(*screen)
    assert (page.scale, page.low, page.wide) == (scale, is_low, is_wide)


def week(today, stars):
    """A week whose days are each 40 pixels wide. `today` and the keys of `stars` count from its Monday."""
    page, won = blank(), {MONDAY + timedelta(day): count for day, count in stars.items()}
    diagrams.week(page, Box(0, 0, 280, 48), MONDAY + timedelta(today), won)
    return page


def test_a_day_won_with_three_stars_has_a_solid_star_and_one_with_fewer_a_hollow_one():
    stars = drawn(week(6, {0: 1, 1: 2, 2: 0, 4: 3}), Stamp)
    assert [star.left // 40 for star in stars] == [0, 1, 4]
    assert looks(stars) == ["hollow", "hollow", "solid"]


def test_only_the_days_won_in_this_week_are_gold_and_read_out():
    page = week(3, {-1: 3, 0: 2, 1: 0, 6: 1, 7: 3})
    assert [disc.left // 40 for disc in drawn(page, Fill) if disc.colour == theme.CHARGED] == [0, 6]
    assert page.text == ["Won this week: Monday, Sunday"]
    assert week(3, {}).text == ["Won this week: no daily yet"]


@pytest.mark.parametrize("today", [0, 3, 6])
def test_the_week_runs_from_monday_and_only_today_is_ringed_and_stands_out(today):
    page = week(today, {})
    assert "".join(letter.words for letter in drawn(page, Text)) == "MTWTFSS"
    for kind in (Text, Fill):
        assert [each.left // 40 for each in drawn(page, kind) if each.colour == theme.TEXT] == [today]


def test_the_countdown_goes_from_2_to_0_and_round_to_2(page):
    diagrams.countdown(page, Box(0, 0, 300, 40))
    assert [digit.words for digit in sorted(drawn(page, Text), key=lambda each: each.left)] == list("2102")


def test_the_picture_of_a_pulse_lowers_a_cross_of_tiles_and_not_the_corners(page):
    diagrams.reach(page, Box(0, 0, 300, 120))
    digits = sorted(drawn(page, Text), key=lambda each: (each.baseline, each.left))
    assert "".join(digit.words for digit in digits) == "222 212  222 111  222 212".replace(" ", "")


def test_a_sample_says_where_its_middle_is_in_pixels():
    _, middle = diagrams.sample(blank(720, 1200), Box(10, 20, 40, 40), Column(Kind.ONE))
    assert middle == (60, 80)


def test_each_figure_stands_over_its_own_caption_and_is_read_out_with_it(page):
    diagrams.figures(page, Box(0, 0, 200, 44), {"Won": "12", "Streak": "3"})
    placed = sorted(drawn(page, Text), key=lambda each: (each.left // 100, each.baseline))
    assert [each.words for each in placed] == ["12", "Won", "3", "Streak"]
    assert page.text == ["Won: 12", "Streak: 3"]
