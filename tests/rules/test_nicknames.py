import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from strata_rules.nicknames import clean, folded
from tests.support.names import AS_PEOPLE_TYPE_THEM

DIRECTIONS = "\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"


@pytest.mark.parametrize("name", AS_PEOPLE_TYPE_THEM.values(), ids=AS_PEOPLE_TYPE_THEM)
def test_a_name_as_people_type_it_is_kept(name):
    assert clean(name) == name


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("  Zoe\u0308 \n B ", "Zoë B"),
        ("\u202eevil\u202c\u2066\x1b", "evil"),
        ("\u200b\u3164\u2800\ufe0f \u0301", None),
        ("\u200c\u200d\u3000\U000e0067\U000e007f", None),
        ("x" + "\u0316" * 50, "x" + "\u0316" * 3),
        ("x" + "\u0316\u200d" * 50, "x" + "\u0316\u200d" * 3),
        ("Ada\U000e0068\U000e0069\U000e007f", "Ada"),
    ],
    ids=ascii,
)
def test_what_could_disturb_other_text_is_removed(typed, shown):
    assert clean(typed) == shown


@given(st.text(st.characters() | st.sampled_from(f"a \u3000\u200d\u0301\ufe0f{DIRECTIONS}"), max_size=12))
def test_any_name_is_safe_once_cleaned_and_is_found_by_what_is_shown(typed):
    shown = clean(typed) or ""
    assert not [each for each in shown if each in DIRECTIONS or unicodedata.category(each) in ("Cc", "Cs")]
    assert not shown or unicodedata.category(shown[0])[0] not in "MZ"
    assert folded(shown) == folded(typed)


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        ("I\u015f\u0131k", "isik"),
        ("Đorđe", "dorde"),
        ("Ħal", "hal"),
        ("Ærø", "aero"),
        ("Cœur", "coeur"),
        ("\uff21da", "ada"),
        ("\u05d3\u05b8\u05bc\u05df", "\u05d3\u05df"),
        ("\u0639\u064e\u0644\u0650\u064a", "\u0639\u0644\u064a"),
    ],
    ids=ascii,
)
def test_a_name_folds_to_what_a_plain_keyboard_types(name, typed):
    assert folded(name) == typed


@pytest.mark.parametrize(
    ("name", "other"),
    [
        ("Łukasz", "lukasz"),
        ("ZOË", "zoe"),
        ("Màrta", "marta"),
        ("\u0130pek", "ipek"),
        ("Strauß", "strauss"),
        ("A\u200dda\ufe0f", " ada "),
        ("\u05e9\u05c1\u05b0\u05e9\u05c2\u05bd", "\u05e9\u05e9"),
        ("\u0639\u064b\u0644\u0652", "\u0639\u0644"),
    ],
    ids=ascii,
)
def test_case_accents_and_what_cannot_be_seen_do_not_tell_names_apart(name, other):
    assert folded(name) == folded(other)


@pytest.mark.parametrize("name", ["किरण", "민준", "がく"], ids=ascii)
def test_a_mark_that_is_part_of_the_spelling_is_not_folded_away(name):
    assert folded(name) == name


@pytest.mark.parametrize(
    "blank", "\u034f\u115f\u1160\u17b4\u17b5\u2800\u3164\uffa0\ufffc\U0001d159", ids=ascii
)
def test_a_letter_that_draws_nothing_is_removed(blank):
    assert clean(f"A{blank}da") == "Ada"
