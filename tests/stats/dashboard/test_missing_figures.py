"""A page says what it cannot show, and how to get it."""

from strata_stats.reports.versions import MOST_VERSIONS
from tests.support.dashboard import words
from tests.support.messages import envelope, take


def test_a_page_that_needs_a_field_says_how_to_add_it_to_a_file_that_was_imported(web, database):
    take(database, envelope())
    for path, field in (
        ("/players", "playerId"),
        ("/versions", "appVersion"),
        ("/versions?by=rules", "rulesVersion"),
    ):
        advice = words(web.get(path)).partition(f"Send {field} in each event")[2]
        assert "strata-stats import then offers to replace the earlier import." in advice, path


def test_a_game_that_sends_its_one_version_is_not_told_to_send_it(web, database):
    take(database, envelope(appVersion="1.0"))
    assert "Send appVersion" not in words(web.get("/versions"))


def test_the_menu_of_versions_counts_the_least_played_which_it_leaves_out(web, database):
    versions = [f"1.{number}" for number in range(MOST_VERSIONS)] * 2 + ["2.0", "2.1", "2.2"]
    take(database, *(envelope(appVersion=version) for version in versions))
    page = web.get("/sessions")
    assert "3 less played are not listed" in words(page)
    assert "appVersion=2." not in page.text


def test_a_player_whose_sessions_have_no_time_has_no_days_of_play(web, database):
    take(database, envelope("m", playerId="p"), source="file")
    history = web.get("/api/player?id=m").json()
    assert (history["daysPlayed"], history["firstPlayedAt"], history["lastPlayedAt"]) == (0, None, None)
