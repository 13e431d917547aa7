"""Which sessions the options of `remove-flood` choose."""

import re
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.advice import commands_in
from tests.support.messages import envelope, take

pytestmark = pytest.mark.parametrize("store_url", ["sqlite"], indirect=True)

NOON = datetime(2027, 1, 2, 12, tzinfo=UTC)


def span_in(said):
    return re.search(r"from \S+ (\S+) to \S+ (\S+) UTC, in the game (.*)\.", said).groups()


@pytest.mark.parametrize(
    ("options", "span"),
    [
        ("", ("11:55:00", "12:05:00", "g")),
        ("--minutes 2", ("11:58:00", "12:02:00", "g")),
        ("--minutes 0", ("12:00:00", "12:00:00", "g")),
        ("--game other", ("11:55:00", "12:05:00", "other")),
        ("--from 2027-01-02T11:00 --to 2027-01-02T14:00+01:00", ("11:00:00", "13:00:00", "g")),
        ("--from 2027-01-02T11:00 --to 2027-01-02T11:00", ("11:00:00", "11:00:00", "g")),
    ],
)
def test_a_session_gives_the_span_and_the_game_that_no_option_gives(database, stats, options, span):
    take(database, envelope("m"), envelope(gameId="other"), at=NOON)
    assert span_in(stats("remove-flood", "--dry-run", "--around", "m", *options.split()).stdout) == span


@pytest.mark.usefixtures("store_url")
@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ("", "Give either"),
        ("--from 2027-01-02T11:00", "Give either"),
        ("--to 2027-01-02T13:00", "Give either"),
        ("--around m --from 2027-01-02T11:00", "Give either"),
        ("--around m --to 2027-01-02T13:00", "Give either"),
        ("--minutes 1 --from 2027-01-02T11:00 --to 2027-01-02T13:00", "Give either"),
        ("--from 2027-01-02 --to 2027-01-02T13:00", "give a date and a time"),
        ("--from 11:00 --to 2027-01-02T13:00", "give a date and a time"),
    ],
)
def test_a_span_that_is_not_clear_is_refused(stats, options, advice):
    assert advice in stats("remove-flood", *options.split(), status=2).stderr


def test_a_span_that_is_backwards_or_empty_says_so(database, stats):
    take(database, envelope(), envelope(gameId="other"), at=NOON)
    early, late = "2027-01-02 10:00", "2027-01-02 11:00"
    assert "swap them" in stats("remove-flood", "--from", late, "--to", early, status=2).stderr
    assert "No session arrived" in stats("remove-flood", "--from", early, "--to", late, status=1).stderr


def test_the_command_that_a_dry_run_offers_is_as_narrow_as_the_flood_and_names_its_session(database, stats):
    take(database, envelope("m"), at=NOON)
    take(database, envelope(), at=NOON + timedelta(seconds=7))
    [offered] = commands_in(stats("remove-flood", "--around", "m", "--game", " g ", "--dry-run").stdout)
    assert offered[:4] == ["remove-flood", "--dry-run", "--game=g", "--around=m"]
    assert offered[4:] == ["--from", "2027-01-02 12:00:00", "--to", "2027-01-02 12:00:07"]


def test_a_game_whose_sessions_are_all_pruned_is_still_a_choice(database, stats):
    take(database, envelope(gameId="pruned"), at=NOON.replace(year=2010))
    stats("prune", "--older-than", 3650)
    take(database, envelope(), at=NOON)
    refusal = stats("remove-flood", "--from", "2010-01-01 00:00", "--to", "2028-01-01 00:00", status=1).stderr
    assert [choice[2] for choice in commands_in(refusal)] == ["--game=g", "--game=pruned"]


def test_a_games_name_cannot_steer_the_terminal(database, stats):
    take(database, envelope("m", gameId="g\x1b]0;title\x07"), at=NOON)
    assert "\x1b" not in stats("remove-flood", "--around", "m", "--dry-run").stdout
