import html
import re
import shlex
from datetime import UTC, date, datetime
from urllib.parse import parse_qsl, urlsplit

import pytest

from strata_rules.rulesets import GRADED
from strata_stats.web.dashboard.wording import compact
from tests.support.dashboard import PAGES, links, words
from tests.support.messages import daily_win, envelope, take

YESTERDAY = date(2027, 5, 31)
ON_THE_DAY = datetime(2027, 5, 31, 23, tzinfo=UTC)


def values_on_bars(response):
    return re.findall(r'class="value"[^>]*>([^<]*)', response.text)


def test_every_link_is_relative_and_carries_the_filters(web, database):
    win = daily_win(YESTERDAY, "Ada", rules=3, appVersion="1 & 2")
    take(database, win, envelope(turns="six"), at=ON_THE_DAY)
    filters = {"period": "7d", "game": "strata-relay", "mode": "daily", "appVersion": "1 & 2", "rules": "3"}
    own = {"session": {"id": win.message_id}, "player": {"id": win.message_id}, "daily": {"date": YESTERDAY}}
    for page in [*PAGES, "session", "player", "no/such/page"]:
        response = web.get(f"/{page}", params=filters | own.get(page, {}))
        assert [link for link in links(response) if link.startswith(("/", "http"))] == []
        # A link that stays on its page is a control, and may change a filter.
        onward = [urlsplit(link) for link in links(response) if re.match(r"\.\.?/(\.\./)?[a-z-]*\?", link)]
        onward = [link for link in onward if link.path != f"./{page}" and "from=" not in link.query]
        assert len(onward) >= 6
        assert [link for link in onward if not dict(parse_qsl(link.query)).items() >= filters.items()] == []
    written = "strata-relay · 26 May to 1 Jun 2027 · mode daily · app version 1 & 2 · rules 3"
    assert written in words(web.get("/stages", params=filters))
    assert web.get("/stages/", follow_redirects=False).status_code == 404


def test_a_bad_date_keeps_the_form_and_what_was_typed(web):
    page = web.get("/players?from=2027-02-30&to=2027-03-01&game=mine")
    assert (page.status_code, "'2027-02-30'" in words(page)) == (422, True)
    for name, value in {"from": "2027-02-30", "to": "2027-03-01", "game": "mine"}.items():
        assert f'name="{name}" value="{value}"' in page.text
    assert [link for link in links(page) if "02-30" in link] == []
    assert 'name="date" value="soon"' in web.get("/daily?date=soon").text


def test_each_tile_has_its_change_and_each_bar_its_value(web, database):
    played = [("05-20", "a", "won"), ("05-20", "b", "failed"), *[("05-31", "a", "won")] * 3]
    take(
        database, *(envelope(completedAt=f"2027-{d}T00:00:00Z", playerId=p, outcome=o) for d, p, o in played)
    )
    page = web.get("/?period=7d")
    assert "Players 1 \N{MINUS SIGN}50% from 2" in words(page)
    assert "Sessions 3 +50% from 2 Sessions won 100% +50 points from 50% 3 of 3" in words(page)
    assert "".join(values_on_bars(page)) == "0000010" + "0000030"


def test_a_long_chart_counts_people_once_and_keeps_its_empty_end(web, database):
    days = [f"2027-01-0{day}T00:00:00Z" for day in (2, 3, 4)]
    take(database, *(envelope(playerId=f"p{n}", completedAt=day) for day in days for n in range(10)))
    assert values_on_bars(web.get("/players?from=2027-01-01&to=2027-06-01")) == ["10", *["0"] * 21]


@pytest.mark.parametrize(
    ("count", "text"), [(999, "999"), (1049, "1.0k"), (9960, "10k"), (999_499, "999k"), (999_999, "1.0M")]
)
def test_a_value_fits_above_its_bar(count, text):
    assert compact(count) == text


def test_a_rate_shows_its_base_or_says_that_it_is_too_early(web, database):
    played = [("18", "a"), ("18", "b"), ("25", "a"), ("31", "c")]
    take(database, *(envelope(completedAt=f"2027-05-{day}T00:00:00Z", playerId=who) for day, who in played))
    assert "17 May 2 50% 1 of 2 too early" in words(web.get("/players"))
    assert "Day 1 retention Too early" in words(web.get("/players?from=2027-05-31"))


def test_a_sessions_time_is_shown_in_utc(web, database):
    take(database, envelope("m", completedAt="2027-05-31T09:00:00+09:00"))
    assert "Completed (UTC) 2027-05-31 00:00:00" in words(web.get("/session?id=m"))


def test_a_replay_draws_each_position_with_its_glass_and_beacons(web, database):
    take(database, win := daily_win(YESTERDAY, "Ada", rules=3))
    dealt = GRADED.daily(YESTERDAY)
    steps = web.get(f"/session?id={win.message_id}").text.partition('class="steps"')[2]
    board, positions = dealt.puzzle.board, dealt.par + 1
    assert steps.count('class="glass"') == positions * board.glass.bit_count() > 0
    assert steps.count('class="beacon"') == positions * board.beacons.bit_count() > 0
    assert steps.count('class="pulsed"') == dealt.par


def test_a_day_has_two_dailies_once_the_second_rules_have_begun(web, database):
    take(database, daily_win(YESTERDAY, "Newer", rules=3), daily_win(YESTERDAY, "Older"), at=ON_THE_DAY)
    for query, name in {"": "Newer", "&board=1": "Older", "&rules=1": "Older", "&rules=9": "Newer"}.items():
        assert re.findall("Newer|Older", words(web.get(f"/daily?date={YESTERDAY}{query}")))[0] == name
    first_day = web.get("/daily?date=2027-01-01&rules=3")
    assert (first_day.status_code, "Rules 2" in words(first_day)) == (200, False)


def test_a_players_page_says_why_each_daily_was_not_ranked(web, database):
    ranked, second = (daily_win(YESTERDAY, "Ada", at=f"1{n}:00:00Z", attempt=n) for n in (1, 2))
    take(database, ranked, second, daily_win(date(2027, 5, 30), "Ada"), at=ON_THE_DAY)
    page = words(web.get(f"/player?id={second.message_id}"))
    assert re.search("first attempt.* Rank 1 .*01:00", page)
    assert re.search("Not ranked.*first attempt", words(web.get(f"/session?id={second.message_id}")))


def test_the_moderation_commands_run_as_they_are_shown_whatever_the_id(web, database, stats):
    win = daily_win(YESTERDAY, "Ru\N{RIGHT-TO-LEFT OVERRIDE}de", rules=3)
    win.headers["message_id"] = "--it's $HOME; x"
    take(database, win, at=ON_THE_DAY)

    def commands(path, **parameters):
        blocks = re.findall(r'class="command">(.*?)</pre>', web.get(path, params=parameters).text)
        return [shlex.split(html.unescape(re.sub("<[^>]*>", "", block)))[1:] for block in blocks]

    shown = commands("/session", id=win.message_id)
    assert [command[0] for command in shown] == ["hide-name", "ban", "remove-flood", "export"]
    assert commands("/daily", date=YESTERDAY) == shown[:3]
    for command in shown:
        stats(*command)
    stats(*(word for word in shown[0] if word != "--dry-run"))
    assert "Rude hidden from the public" in words(web.get(f"/daily?date={YESTERDAY}"))
    assert "--undo" in commands("/player", id=win.message_id)[0]


def test_our_game_stays_in_sight_among_many(web, database):
    take(database, envelope(gameId="strata-relay"), *(envelope(gameId=f"g{n}", stage=1) for n in range(510)))
    page = words(web.get("/stages"))
    assert "Game strata-relay strata-relay g0" in page
    assert "311 less played" in page
    assert "Ladder JSON" in page


def test_a_game_with_too_many_stages_says_that_its_list_is_cut(web, database):
    take(database, *(envelope(stage=stage) for stage in range(1, 511)))
    assert "first 500 stages" in words(web.get("/stages"))
