import json
import re
from datetime import UTC, date, datetime, timedelta

import pytest

from strata_stats.reports.daily import daily
from tests.support.advice import commands_in
from tests.support.messages import daily_win, envelope, take

DAY = date(2027, 1, 2)
NOON = datetime(2027, 1, 2, 12, tzinfo=UTC)


def test_a_flood_goes_by_its_arrival_and_spares_those_who_had_played_before(database, stats):
    flood = [daily_win(DAY, f"bot {number}") for number in range(20)]
    take(database, daily_win(date(2027, 1, 1), "regular"), at=NOON - timedelta(1))
    take(database, *flood, daily_win(DAY, "regular"), envelope(), at=NOON)
    take(database, daily_win(DAY, "later"), at=NOON + timedelta(minutes=6))

    def names():
        return sorted(place.player_name for place in daily(database, DAY, NOON).leaderboard)

    said = stats("remove-flood", "--around", flood[0].message_id, "--dry-run").stdout
    assert re.findall(r"(?:sessions|players|before): (\d+)", said) == ["20", "20", "1", "1"]
    assert len(names()) == 22
    stats("remove-flood", "--around", flood[0].message_id)
    assert names() == ["later", "regular"]
    span = "--game", "strata-relay", "--from", "2027-01-02 11:59", "--to", "2027-01-02T13:01+01:00"
    assert "sessions: 1;" in stats("remove-flood", *span, "--everyone").stdout
    assert names() == ["later"]
    assert "Invalid value for '--from'" in stats("remove-flood", "--from", "2027-01-02", status=2).stderr


def test_one_players_export_holds_all_of_theirs_and_nothing_else(database, stats):
    take(database, *(daily_win(date(2027, 1, 1), name) for name in ("ada", "bob")), at=NOON - timedelta(4000))
    stats("prune", "--older-than", 3650)
    take(database, win := daily_win(DAY, "ada"), daily_win(DAY, "ada", turns="x"), daily_win(DAY, "bob"))
    theirs = stats("export", "--player", "id-of-ada").stdout
    lines = list(map(json.loads, theirs.splitlines()[1:-1]))
    assert [(line["headers"]["type"].split(".")[2], "deadLetter" in line) for line in lines] == [
        ("completed", False),
        ("pruned", False),
        ("completed", True),
    ]
    take(database, envelope(playerId="id-of-ada"))
    assert "--game" in stats("export", "--player", "id-of-ada", status=1).stderr
    assert stats("export", "--player-of", win.message_id).stdout == theirs
    assert len(stats("export", "--player", "id-of-bob", "--format", "csv").stdout.splitlines()) == 2
    assert "playerId" in stats("export", "--player", "ada", status=1).stderr


def waves_in(output):
    """The rows of a dry run's table: from, to, sessions and nickname."""
    return [tuple(re.split(" {2,}", line)) for line in output.splitlines() if line.startswith("20")]


def test_a_dry_run_shows_the_times_that_part_a_flood_from_honest_newcomers(database, stats):
    take(database, daily_win(date(2027, 1, 1), "regular"), at=NOON - timedelta(1))
    take(database, daily_win(DAY, "early"), daily_win(DAY, "regular"), at=NOON - timedelta(seconds=40))
    take(
        database, first := daily_win(DAY, "bot 1"), daily_win(DAY, "bot 2"), at=NOON + timedelta(seconds=0.2)
    )
    take(database, daily_win(DAY, "bot \x1b3"), at=NOON + timedelta(seconds=1.9))
    take(database, daily_win(DAY, "late"), at=NOON + timedelta(seconds=2))

    waves = waves_in(stats("remove-flood", "--around", first.message_id, "--dry-run").stdout)
    assert waves == [
        ("2027-01-02 11:59:20", "2027-01-02 11:59:20", "1", "early"),
        ("2027-01-02 12:00:00", "2027-01-02 12:00:00", "2", "bot 2"),
        ("2027-01-02 12:00:01", "2027-01-02 12:00:01", "1", "bot 3"),
        ("2027-01-02 12:00:02", "2027-01-02 12:00:02", "1", "late"),
    ]
    stats("remove-flood", "--from", waves[1][0], "--to", waves[2][1])
    left = {place.player_name for place in daily(database, DAY, NOON).leaderboard}
    assert left == {"early", "late", "regular"}


def test_a_long_flood_is_shown_in_longer_steps_with_its_pruned_sessions(database, stats):
    long_ago = NOON.replace(year=2010)
    for number in range(40):
        take(database, envelope(), at=long_ago + timedelta(seconds=3 * number))
    stats("prune", "--older-than", 3650)
    take(database, envelope(), at=long_ago)
    span = "--from", "2010-01-02 12:00", "--to", "2010-01-02 13:00"
    waves = waves_in(stats("remove-flood", *span, "--dry-run").stdout)
    assert waves[0] == ("2010-01-02 12:00:00", "2010-01-02 12:00:09", "5", "-")
    assert (len(waves), sum(int(wave[2]) for wave in waves)) == (12, 41)


def test_erasing_tells_a_repeat_from_a_wrong_id(database, stats):
    take(database, win := daily_win(DAY, "ada"))
    assert "playerId" in stats("erase", win.message_id).stderr
    assert "sessions: 1;" in stats("erase", "id-of-ada").stdout
    assert "erased before" in stats("erase", "id-of-ada").stderr


def test_a_span_with_no_game_removes_nothing_from_a_store_of_several(database, stats):
    take(database, envelope(gameId="flooded"), envelope(gameId="Zoë's"), at=NOON)
    refusal = stats("remove-flood", "--from", "2027-01-02 11:00", "--to", "2027-01-02 13:00", status=1).stderr
    assert stats.report()["sessions"] == 2
    of_zoes_game, _ = commands_in(refusal)
    [offered] = commands_in(stats(*of_zoes_game).stdout)
    stats(*(word for word in offered if word != "--dry-run"))
    assert [stage["gameId"] for stage in stats.report()["stages"]] == ["flooded"]


@pytest.mark.parametrize(
    "command",
    [
        "remove-flood --around m --game",
        "erase some-player --game",
        "dead-letters remove --source queue --kind",
    ],
)
def test_an_empty_variable_does_not_widen_a_command_that_destroys(stats, command):
    assert "it is empty" in stats(*command.split(), "", status=2).stderr


def test_the_command_that_a_dry_run_offers_still_removes_everyone(database, stats):
    take(database, daily_win(date(2027, 1, 1), "regular"), at=NOON - timedelta(1))
    take(database, win := daily_win(DAY, "regular"), at=NOON)
    said = stats("remove-flood", "--around", win.message_id, "--everyone", "--dry-run").stdout
    [offered] = commands_in(said)
    assert "Would remove sessions: 1;" in stats(*offered).stdout


def test_a_span_that_holds_only_one_of_several_games_still_asks_which(database, stats):
    take(database, envelope(gameId="flooded"), at=NOON)
    take(database, envelope(gameId="quiet"), at=NOON - timedelta(1))
    span = "--from", "2027-01-02 11:00", "--to", "2027-01-02 13:00"
    [choice] = commands_in(stats("remove-flood", *span, "--everyone", status=1).stderr)
    assert "--game=flooded" in choice
    assert "--everyone" in choice


@pytest.mark.parametrize("store_url", ["sqlite"], indirect=True)
def test_a_ban_names_the_player_by_their_latest_nickname(database, stats):
    take(database, envelope("old", playerId="p", playerName="Harmless"), at=NOON - timedelta(1))
    take(database, envelope(playerId="p", playerName="Rude"), at=NOON)
    assert 'Would ban the player "Rude" of g.' in stats("ban", "old", "--dry-run").stdout
