"""Where the public page of a daily leads."""

import json
from datetime import UTC, datetime, timedelta

from strata_rules.rulesets import FIRST_DAY, daily_number
from tests.support.dashboard import links, words
from tests.support.messages import daily_win, take

NOW = datetime(2027, 1, 5, 12, tzinfo=UTC)


def test_the_page_leads_to_the_days_beside_it_that_have_a_daily(open_door):
    client = open_door(clock=lambda: NOW).client

    def neighbours(day):
        found = links(client.get(f"daily?date={day}&rules=1"))
        return [link.removeprefix("?date=") for link in found if link.startswith("?")]

    assert neighbours("2027-01-05") == ["2027-01-04"]
    assert neighbours("2027-01-04") == ["2027-01-03", "2027-01-05"]
    assert neighbours(FIRST_DAY) == [str(FIRST_DAY + timedelta(1))]
    assert neighbours(FIRST_DAY + timedelta(1))[0] == str(FIRST_DAY)


def test_only_the_days_usual_board_can_be_played_and_only_beside_the_game(open_door, tmp_path):
    (web := tmp_path / "web").mkdir()
    (web / "index.html").touch(), (web / "nunito.woff").touch()
    client = open_door(clock=lambda: NOW, web=web).client
    usual, older = client.get("daily"), client.get("daily?rules=1")
    assert "./#daily=2027-01-05" in links(usual)
    assert "An older version" not in words(usual)
    assert "Play this board" not in words(older)
    assert "daily?date=2027-01-05" in links(older)
    assert "Play this board" not in words(open_door(clock=lambda: NOW).client.get("daily"))
    assert "font-src 'self'" in usual.headers["Content-Security-Policy"]
    assert client.get("nunito.woff").headers["Content-Type"] == "font/woff"


def test_a_link_that_was_cut_short_is_explained_to_a_reader_and_to_a_program(door):
    assert "That link is not whole" in words(door.client.get("daily?date=2027-01"))
    assert "Give the date as in" in door.client.get("results?date=2027-01").json()["error"]


def test_the_page_names_its_daily_and_says_whether_a_result_can_still_count(open_door):
    client = open_door(clock=lambda: NOW).client
    today, yesterday = (words(client.get(f"daily?date=2027-01-0{day}")) for day in (5, 4))
    assert f"Daily #{daily_number(NOW.date())} · Tuesday 5 January 2027" in today
    assert "No result has been counted yet. For a rank, begin by midnight UTC and finish by 01:00." in today
    assert "No result was counted. The leaderboard has closed." in yesterday


def test_the_page_and_its_errors_load_nothing_from_elsewhere_and_an_error_leads_to_today(door):
    page, error = door.client.get("daily"), door.client.get("daily?date=2999-01-01")
    for answer in (page, error):
        allowed = set(answer.headers["Content-Security-Policy"].split("; "))
        assert allowed > {"default-src 'none'", "base-uri 'none'", "img-src data:"}
        assert answer.headers["Cache-Control"] == "no-cache"
    assert "daily" in links(error)


def test_a_leader_has_a_rank_a_name_and_a_time_to_a_tenth_of_a_second(open_door):
    door = open_door(clock=lambda: NOW)
    take(door.database, win := daily_win(NOW.date(), "Ada", durationMs=65_390), at=NOW)
    pulses = json.loads(win.body)["turns"]
    assert f"1 Ada {pulses} 1:05.3" in words(door.client.get("daily?rules=1"))
