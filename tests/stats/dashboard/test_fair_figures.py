"""What a page opens on, compares with and leaves out must not mislead."""

import shlex
from datetime import UTC, date, datetime, timedelta

import pytest

from strata_rules import campaign
from strata_stats.ingest.monitor import Monitor
from strata_stats.maintenance.erasure import erase
from strata_stats.maintenance.pruning import prune
from tests.support.dashboard import NOW, client, links, words
from tests.support.messages import daily_win, envelope, take

on_both = pytest.mark.parametrize("store_url", ["sqlite", "postgresql"], indirect=True)


def compared(web, query=""):
    answer = web.get(f"/api/versions?{query}").json()
    return answer["baselineVersion"], answer["currentVersion"]


@pytest.mark.parametrize(
    "versions",
    [
        ("1.8", "1.9", "1.10"),
        ("1.9.3", "2.0.0-rc.2", "2.0.0"),
        ("2.0b1", "2.0", "v2.0.1"),
        ("1.0+9", "1.0+10", "1.1 (3)"),
        ("build-8", "build-9", "build-10"),
    ],
    ids=" ".join,
)
def test_versions_open_on_the_newest_and_the_one_before_it(web, database, versions):
    counts = zip(versions, (3, 2, 1), strict=True)
    take(database, *(envelope(appVersion=version) for version, count in counts for _ in range(count)))
    assert compared(web) == versions[1:]


@on_both
def test_versions_whose_names_have_no_order_go_by_when_they_first_came(web, database):
    for days_ago, version in ((90, "f00d"), (80, "9c1e"), (70, "0abc")):
        take(database, envelope(appVersion=version), at=NOW - timedelta(days_ago))
        take(database, envelope(appVersion=version))
    assert compared(web) == ("9c1e", "0abc")
    assert [compared(web, "b=9c1e"), compared(web, "a=f00d")] == [("f00d", "9c1e"), ("f00d", "0abc")]


@on_both
@pytest.mark.parametrize("dates", ["from=2027-05-31&to=2027-06-30", "period=today", "period=7d"])
def test_steady_play_shows_no_change_though_the_dates_are_not_over(web, database, dates):
    hours = [NOW - timedelta(hours=6 * back) for back in range(4 * 40)]
    events = (envelope(completedAt=each.isoformat(), playerId=str(each)) for each in hours)
    take(database, *events, at=NOW)
    change = web.get(f"/api/comparison?{dates}").json()["change"]
    assert (change["sessions"], change["players"], change["new"]) == (0, 0, 0)
    assert "change down" not in web.get(f"/?{dates}").text


def test_a_version_is_compared_as_it_was_sent_or_else_without_the_spaces_that_were_typed(web, database):
    take(database, envelope(appVersion="1.0 "), envelope(appVersion="2.0"))
    assert compared(web, "a=1.0%20&b=%202.0") == ("1.0 ", "2.0")


def test_dates_that_have_not_begun_are_compared_with_nothing(web, database):
    take(database, envelope())
    page = web.get("/?from=2027-06-02&to=2027-06-09")
    assert (page.status_code, "Compared with" in page.text) == (200, False)


@on_both
def test_pruning_changes_no_figure_of_a_player_and_each_list_says_what_it_lost(web, database):
    day = date(2027, 1, 2)
    old = [daily_win(day, "Ada"), daily_win(day, "Ada", at="11:00:00Z", turns=1)]
    old += [envelope(gameId="strata-relay", playerId="id-of-Ada", outcome="failed") for _ in range(2)]
    take(database, *old, at=datetime(2027, 1, 2, 23, tzinfo=UTC))
    take(database, envelope("new", gameId="strata-relay", playerId="id-of-Ada", playerName="Ada"))

    def figures():
        answer = web.get("/api/player?id=new").json()
        found = web.get("/api/search?q=ada").json()["players"][0]["sessions"]
        return answer["wins"], answer["daysPlayed"], answer["firstPlayedAt"][:10], found

    assert figures() == (expected := ({"count": 2, "base": 4, "share": 0.5}, 2, "2027-01-02", 5))
    list(prune(database, datetime(2027, 5, 1, tzinfo=UTC)))
    assert figures() == expected
    notes = {
        "/player?id=new": "removed 4 older sessions",
        "/sessions?period=all": "removed 4 sessions",
        "/sessions?to=2027-01-02": "removed 4 sessions",
        "/pipeline?period=all": "removed 1 mismatch",
        f"/daily?date={day}": "have been pruned",
        "/search?q=nobody": "have been pruned",
    }
    assert [path for path, note in notes.items() if note not in words(web.get(path))] == []
    assert "Pruning" not in words(web.get("/sessions"))
    assert web.get("/api/sessions?period=all").headers["X-Pruned-Count"] == "4"


@on_both
def test_pipeline_gives_each_reason_and_no_command_that_deletes_unasked(web, database, stats):
    faults = [{"turns": "six"}] * 3 + [{"outcome": "victory"}] * 2 + [{"stage": 0}]
    take(database, *(envelope(**fault) for fault in faults))
    [cause] = web.get("/api/pipeline").json()["causes"]
    page = words(web.get("/pipeline"))
    assert [field for field in ("turns", "outcome", "stage") if field not in page.partition("Cure")[2]] == []
    assert [reason["letters"] for reason in cause["reasons"]] == [3, 2, 1]
    for command in (*cause["commands"], *(reason["command"] for reason in cause["reasons"])):
        stats(*shlex.split(command)[1:])
    assert len(stats.letters()) == 6
    stats(*shlex.split(cause["reasons"][0]["command"].replace("--dry-run", ""))[1:])
    assert [reason["letters"] for reason in web.get("/api/pipeline").json()["causes"][0]["reasons"]] == [2, 1]


def test_pipeline_says_when_this_server_consumes_nothing(web, database):
    assert "serve --consume" in words(web.get("/pipeline"))
    assert "serve --consume" not in words(client(database, monitor=Monitor()).get("/pipeline"))


@on_both
def test_pipeline_counts_the_events_of_banned_players(web, database):
    take(database, envelope(playerId="cheat"))
    erase(database, "cheat", "g")
    for _ in range(2):
        take(database, envelope(playerId="cheat"), envelope(playerId="honest"))
    figures = web.get("/api/pipeline?from=2020-01-01&to=9999-01-01").json()
    assert (figures["ofErasedPlayers"], figures["duplicates"]) == (2, 0)


def on_board(number, player, outcome, rules=None):
    rules = rules or campaign.BOARDS[number - 1].rules
    fields = {"campaignBoard": number, "rulesVersion": rules, "playerId": player, "outcome": outcome}
    return envelope(gameId="strata-relay", mode="stage", grade=2, **fields)


def test_the_board_where_most_players_stop_has_its_picture_its_code_and_a_link(web, database):
    take(database, on_board(1, "a", "failed"), on_board(2, "b", "failed"), on_board(2, "c", "failed"))
    page, code = web.get("/stages"), campaign.BOARDS[1].code
    assert (f"strata-relay play {code}" in words(page), 'aria-label="Board 2"' in page.text) == (True, True)
    [link] = {link for link in links(page) if "number=2" in link}
    board = web.get(link)
    assert (code in words(board), "100% 2 of 2" in words(board)) == (True, True)
    assert board.text.count('class="pulsed"') == campaign.deal_of(2).par
    assert [web.get(f"/board?number={number}").status_code for number in (0, 10**30, "x")] == [404, 404, 422]


@on_both
def test_a_replaced_board_is_never_mixed_with_the_one_in_its_place(web, database):
    old = 2
    take(database, on_board(25, "passed", "won", old), on_board(26, "passed", "won"))
    take(database, *(on_board(25, f"p{n}", "failed", old) for n in range(30)), on_board(25, "p0", "won"))
    take(database, *(on_board(20, "regular", "won", old) for _ in range(30)))
    rows = [row for row in web.get("/api/campaign").json() if row["stage"] == 25]
    assert [(row["sessions"], row["playersWon"], row["stoppedAfterLoss"]) for row in rows] == [
        (31, 1, 29),
        (1, 1, 0),
    ]
    assert [row["isReplaced"] for row in rows] == [True, False]
    assert web.get("/api/hard-boards").json() == []
    assert "25 replaced" in words(web.get("/stages"))


@pytest.mark.parametrize("stray", ["dev", "99.0"])
def test_one_session_of_a_stray_version_is_not_the_default(web, database, stray):
    take(database, *(envelope(appVersion=each) for each in ("1.9", "1.10") * 15), at=NOW - timedelta(1))
    take(database, envelope(appVersion=stray))
    assert compared(web) == ("1.9", "1.10")
    assert compared(web, f"b={stray}") == ("1.10", stray)


def test_changes_leave_out_a_session_with_no_time_and_say_so(web, database):
    for days_ago, count in ((10, 2), (1, 3)):
        take(database, *(envelope() for _ in range(count)), at=NOW - timedelta(days_ago))
    take(database, envelope(), at=NOW - timedelta(1), source="file")
    assert web.get("/api/comparison?period=7d").json()["change"]["sessions"] == 0.5
    page = words(web.get("/?period=7d"))
    assert "Sessions 4 +50% from 2" in page
    assert "The changes leave out 1 session that was imported with no time." in page


def test_dates_whose_sessions_all_lack_a_time_show_no_collapse(web, database):
    take(database, envelope(), at=NOW - timedelta(10))
    take(database, envelope(), at=NOW - timedelta(1), source="file")
    page = words(web.get("/?period=7d"))
    assert "100%" not in page.partition("Sessions won")[0]
    assert "No session in these dates has a time" in page


@pytest.mark.parametrize(
    ("sessions", "pair"),
    [
        ({"1.0": 5, "1.1": 5, "dev": 19}, ("1.0", "1.1")),
        ({"1.0": 5, "1.1": 5, "dev": 20}, ("1.1", "dev")),
        ({"1.0": 20, "1.1": 20, "1.2": 2}, ("1.1", "1.2")),
        ({"1.0": 21, "1.1": 20, "1.2": 2}, ("1.0", "1.1")),
        ({"1.0": 30, "1.1": 1, "dev": 2}, ("1.0", "1.1")),
        ({"1.0": 1, "1.1": 1, "dev": 30}, ("1.0", "dev")),
    ],
    ids=str,
)
def test_a_version_is_a_stray_while_it_has_few_sessions_and_is_odd_or_rare(web, database, sessions, pair):
    for day, (version, count) in enumerate(sessions.items()):
        take(database, *(envelope(appVersion=version) for _ in range(count)), at=NOW - timedelta(9 - day))
    assert compared(web) == pair


def test_one_version_is_compared_with_nothing(web, database):
    take(database, envelope(appVersion="1.0"))
    assert web.get("/api/versions").status_code == 404


def test_changes_leave_out_the_sessions_with_no_time_of_the_period_before_too(web, database):
    for days_ago in (10, 1):
        take(database, envelope(), at=NOW - timedelta(days_ago))
    take(database, envelope(), envelope(), at=NOW - timedelta(10), source="file")
    page = words(web.get("/?period=7d"))
    assert "from 1 " in page
    assert "The changes leave out 2 sessions that were imported with no time." in page


@pytest.mark.parametrize(
    ("fault", "steps"),
    [
        (envelope(stage=0), ["show", "remove"]),
        (envelope(headers={"type": "newer"}), ["show", "retry", "remove"]),
        (envelope(), ["show", "retry"]),
    ],
    ids=["a wrong field", "an unknown type", "a fault of ours"],
)
def test_pipeline_offers_only_the_commands_that_the_cure_speaks_of(web, database, monkeypatch, fault, steps):
    monkeypatch.setattr("strata_stats.ingest.examine.verify", None)
    take(database, fault)
    [cause] = web.get("/api/pipeline").json()["causes"]
    assert [command.split()[2] for command in cause["commands"]] == steps


def test_a_board_whose_few_sessions_could_be_bad_luck_is_not_called_hard(web, database):
    for number, wins in ((1, 20), (2, 15)):
        outcomes = ["won"] * wins + ["failed"] * (30 - wins)
        take(database, *(on_board(number, None, outcome) for outcome in outcomes))
    assert web.get("/api/hard-boards").json() == []


def test_pipeline_gives_the_consumers_trouble_while_it_lasts(database):
    web = client(database, monitor=(monitor := Monitor()))
    monitor.beat(ConnectionError("The broker is away."))
    assert "The broker is away." in words(web.get("/pipeline"))
    monitor.beat(None)
    assert monitor.problem is None
