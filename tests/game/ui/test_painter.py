"""Each kind of drawing command, as the desktop paints it."""

import pygame
import pytest

from strata_game.platform.desktop.painter import paint, text_width
from strata_game.ui.drawing import Circle, Colour, Facet, Fill, Frame, Polygon, Scrim, Sprite, Stamp, Text
from strata_game.ui.geometry import Box

BLACK, RED, BLUE = (0, 0, 0), (200, 0, 0), (0, 0, 200)
INK = Colour(light=RED, dark=BLUE)
WHOLE = Box(0, 0, 200, 100)
OBLONG = [(0, 0), (40, 0), (40, 30), (0, 30)]
COMMANDS = {
    "fill": Fill(20, 10, 40, 30, INK),
    "round fill": Fill(20, 10, 40, 30, INK, 10),
    "stamp": Stamp(Sprite(40, 30, [Polygon(OBLONG, INK)]), 20, 10),
    "facet": Facet([(20, 10), (59, 10), (59, 39), (20, 39)], INK),
}


def painted(*commands, is_dark=True):
    surface = pygame.Surface((200, 100), depth=32)
    paint(Frame(200, 100, commands, WHOLE, is_dark), surface)
    return surface


def inked(surface):
    """The smallest rectangle that holds all that was painted."""
    surface.set_colorkey(BLACK)
    return surface.get_bounding_rect()


def about(colour):
    return pytest.approx(colour, abs=8)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_shape_is_painted_in_its_place_in_the_colour_of_the_theme(name):
    for is_dark, colour in ((False, RED), (True, BLUE)):
        surface = painted(COMMANDS[name], is_dark=is_dark)
        assert surface.get_at((40, 25))[:3] == about(colour)
        assert inked(surface) == (20, 10, 40, 30)


def test_a_round_fill_lacks_its_four_corners_and_nothing_else():
    surface = painted(COMMANDS["round fill"])
    assert {surface.get_at((x, y))[:3] for x in (20, 59) for y in (10, 39)} == {BLACK}
    for x, y in [(x, y) for x in range(24, 56) for y in range(14, 36)]:
        assert surface.get_at((x, y))[2] > 190, (x, y)


def test_a_stamp_that_skips_rows_leaves_the_rest_where_it_was():
    disc = Sprite(40, 40, [Circle((20, 20), 20, INK)])
    whole, cut = painted(Stamp(disc, 20, 10)), painted(Stamp(disc, 20, 10, skip=25))
    whole.fill(BLACK, (0, 0, 200, 35))
    assert pygame.image.tobytes(cut, "RGB") == pygame.image.tobytes(whole, "RGB")


def test_a_shape_with_no_colour_is_a_hole_that_shows_what_lies_behind():
    holed = Sprite(40, 30, [Polygon(OBLONG, INK), Circle((28, 12), 6, None)])
    surface = painted(Fill(0, 0, 200, 100, Colour(RED, RED)), Stamp(holed, 0, 0))
    assert [surface.get_at((x, 12))[:3] for x in (19, 24, 32, 37)] == [about(BLUE), RED, RED, about(BLUE)]


def test_a_scrim_darkens_what_came_before_it_and_not_what_comes_after():
    surface = painted(Fill(0, 0, 10, 10, INK), Scrim(0.25), Fill(10, 0, 10, 10, INK))
    assert [surface.get_at((x, 5))[:3] for x in (5, 15)] == [about((0, 0, 50)), BLUE]


def test_only_what_changed_is_painted_and_reported_and_the_surface_is_left_unclipped():
    surface = pygame.Surface((200, 100), depth=32)
    frame = Frame(200, 100, [Fill(0, 0, 200, 100, INK)], Box(150, 20, 80, 30))
    assert paint(frame, surface) == (150, 20, 50, 30)
    assert surface.get_clip() == surface.get_rect()
    assert inked(surface) == (150, 20, 50, 30)


@pytest.mark.parametrize("size", [20, 70])
def test_text_stands_on_its_baseline_as_wide_as_it_was_measured_in_the_colour_of_the_theme(size):
    surface = painted(Text("HIH", 20, 80, size, INK), is_dark=False)
    box, right = inked(surface), 20 + text_width("HIH", True) * size
    assert (box.left, box.right) == pytest.approx((20, right), abs=0.1 * size)
    assert (box.top, box.bottom) == pytest.approx((80 - 0.7 * size, 80), abs=2)
    assert max(surface.get_at((x, 75))[:3] for x in range(200)) == about(RED)


def test_bold_text_is_heavier():
    plain, bold = (painted(Text("Relay", 0, 50, 30, INK, bold)) for bold in (False, True))
    assert sum(pygame.image.tobytes(bold, "RGB")) > 1.2 * sum(pygame.image.tobytes(plain, "RGB"))


@pytest.mark.parametrize(
    ("words", "written"),
    [("a\u3000b", "a b"), ("a\u200db\ufe0f", "ab"), ("a\0b", "a?b")],
    ids=["a wide space", "a joiner and a selector", "a control character"],
)
def test_a_character_that_the_font_cannot_show_is_replaced_or_dropped(words, written):
    one, other = (painted(Text(each, 0, 50, 30, INK)) for each in (words, written))
    assert pygame.image.tobytes(one, "RGB") == pygame.image.tobytes(other, "RGB")


def test_greek_letters_are_not_all_the_same_empty_box():
    one, other = (painted(Text(letter, 0, 50, 30, INK)) for letter in "ζξ")
    assert pygame.image.tobytes(one, "RGB") != pygame.image.tobytes(other, "RGB")


def test_a_name_is_set_in_the_other_font_only_if_nunito_lacks_one_of_its_letters():
    assert text_width("Will\xe9", False) == pytest.approx(text_width("Wille", False), abs=0.03)
    one, other = (painted(Text(name, 0, 50, 30, INK)) for name in ("\xe9 ζ", "\xe9 ξ"))
    assert pygame.image.tobytes(one, "RGB") != pygame.image.tobytes(other, "RGB")


def test_the_edges_of_letters_and_sprites_keep_their_colour_on_a_ground_of_the_same():
    disc = Stamp(Sprite(40, 40, [Circle((20, 20), 20, INK)]), 0, 50)
    surface = painted(Fill(0, 0, 200, 100, INK), disc, Text("Relay", 0, 30, 20, INK))
    assert min(pygame.image.tobytes(surface, "RGB")[2::3]) > 190


def test_a_space_is_measured_so_that_words_can_be_wrapped():
    parts = sum(text_width(part, False) for part in ("one", " ", "pulse"))
    assert text_width("one pulse", False) == pytest.approx(parts, abs=0.03)
