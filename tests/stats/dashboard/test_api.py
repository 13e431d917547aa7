import csv
import io
from datetime import UTC, date, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from strata_rules.notation import name_cells
from strata_rules.rulesets import GRADED
from strata_stats.ingest.monitor import Monitor
from strata_stats.maintenance.pruning import prune
from strata_stats.web.dashboard.parameters import FILTERS
from tests.support.dashboard import PAGES, client, pages_of
from tests.support.messages import daily_win, envelope, take

on_both = pytest.mark.parametrize("store_url", ["sqlite", "postgresql"], indirect=True)

YESTERDAY, TODAY = date(2027, 5, 31), date(2027, 6, 1)
ON_THE_DAY = datetime(2027, 5, 31, 23, tzinfo=UTC)

SESSION_FIELDS = "messageId gameId stage outcome turns durationMs playerName receivedAt verdict verdictReason"
RELEASED_FIELDS = {
    "overview": "sessions players won failed abandoned winRate medianDurationMs verified mismatches days",
    "stages": "gameId stage sessions winRate meanTurns medianDurationMs meanOverPar hintRate undoRate "
    "medianTurnsWhenAbandoned playersStarted playersWon playersGaveUp meanAttemptsToFirstWin",
    "players": "players new returning day1Retention day7Retention days",
    "sessions": SESSION_FIELDS,
    "pipeline": "lastReceivedAt medianLagMs duplicates deadLetters latestDeadLetters latestMismatches",
    "daily": "date number archetype description code par board solution entrants winsByTurns helpedWins "
    "failed abandoned leaderboard",
    "session?id=m": f"{SESSION_FIELDS} correlationId causationId sessionId seed mode dailyDate attempt hints "
    "undos completedAt movesHidden moves replay",
}


def rows_of(response):
    assert response.content.startswith(b"\xef\xbb\xbf")
    return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))


def test_the_fields_of_the_first_release_keep_their_names(web, database):
    take(database, envelope("m"))
    for path, fields in RELEASED_FIELDS.items():
        answer = web.get(f"/api/{path}").json()
        assert set(fields.split()) <= set(answer[0] if path in ("stages", "sessions") else answer)


def test_dates_and_filters_choose_the_sessions(web, database):
    days = "2026-01-01", "2027-05-02", "2027-05-03", "2027-05-26", "2027-06-01"
    take(
        database,
        *(envelope(completedAt=f"{day}T00:00:00Z", appVersion=day[-1], mode="stage") for day in days),
    )
    expected = {
        "": 3,
        "from=&to=&game=&mode=&period=": 3,
        "from=2027-05-02": 4,
        "from=%202027-5-2%20": 4,
        "to=2027-05-02": 1,
        "period=today": 1,
        "period=7d": 2,
        "period=ALL&mode=Stage": 5,
        "period=all&appVersion=1": 2,
        "rules=3": 0,
    }
    assert {query: web.get(f"/api/overview?{query}").json()["sessions"] for query in expected} == expected


@pytest.mark.parametrize(
    ("path", "status", "named"),
    [
        ("stages?from=soon", 422, "'soon' 'from'"),
        ("stages?to=0", 422, "'0' 'to'"),
        ("stages?from=2027-06-02&to=2027-06-01", 422, "2027-06-02 2027-06-01"),
        ("stages?period=7d&from=2027-06-01", 422, "period from"),
        ("stages?game=%00", 422, "'game'"),
        ("stages?mode=x", 422, "'x' 'mode' 'stage' 'daily' 'custom'"),
        ("stages?platform=web", 422, "'platform' appVersion"),
        ("stages?x=1&path=2&self=3", 422, "'x'"),
        ("stages?page=2", 422, "'page'"),
        ("stages?game=a&game=b", 422, "game once"),
        ("sessions?page=0", 422, "'0' 'page'"),
        ("sessions?page=1000000000&perPage=1000", 200, ""),
        ("search?q=%25&page=1000000000", 200, ""),
        ("versions?by=rules&a=x", 422, "rules number"),
        ("players?from=0001-01-01&to=9999-12-31", 200, ""),
        ("players?to=0001-01-01", 200, ""),
        ("daily?date=2027-06-02", 404, "2027-06-02"),
        ("daily?date=2020-01-01", 404, "daily 2027-01-01"),
        ("session?id=%27%20OR%201=1", 404, "session id"),
        ("player?id=m", 404, "player id"),
        ("nowhere", 404, "address"),
    ],
)
def test_odd_addresses_get_a_clear_answer(web, database, path, status, named):
    take(database, envelope(playerId="p"), envelope("m", completedAt="1970-01-01T00:00:00Z"))
    page, answer = web.get(f"/{path}"), web.get(f"/api/{path}")
    assert (page.status_code, answer.status_code) == (status, status)
    assert [word for word in named.split() if word not in answer.json()["error"]] == []


def test_no_query_makes_a_page_fail(web, database):
    take(
        database,
        daily_win(YESTERDAY, "Ada", rules=3, appVersion="2"),
        envelope("m", playerId="p", appVersion="1"),
    )
    names = [*FILTERS, "date", "board", "by", "a", "b", "id", "q", "kind", "page", "perPage", "path", "self"]
    likely = [
        "",
        " ",
        "0",
        "1",
        "2",
        "m",
        "all",
        "rules",
        "0001-01-01",
        "9999-12-31",
        str(YESTERDAY),
        "9" * 30,
    ]

    @settings(max_examples=80)
    @given(
        st.sampled_from([*PAGES, "session", "player"]),
        st.dictionaries(st.sampled_from(names), st.sampled_from(likely) | st.text(), max_size=3),
    )
    def check(page, query):
        assert web.get(f"/{page}", params=query).status_code in (200, 404, 422)

    check()


@on_both
def test_the_pages_of_a_list_hold_each_session_once_in_order_even_after_pruning(web, database):
    def session(number):
        ended = f"2027-05-{10 + number // 7}T00:{number:02}:00Z"
        return envelope(f"m{number}", completedAt=ended, mode=("stage", "custom")[number % 2])

    take(database, *map(session, range(0, 12, 3)), at=ON_THE_DAY)
    take(database, *(session(number) for number in range(40) if number not in range(0, 12, 3)))
    list(prune(database, datetime(2027, 6, 1, tzinfo=UTC)))
    for mode, numbers in (("", range(39, -1, -1)), ("custom", range(39, -1, -2))):
        expected = [f"m{number}" for number in numbers if number not in range(0, 12, 3)]
        pages = list(pages_of(web, "/api/sessions", perPage=5, mode=mode))
        assert [each["messageId"] for page in pages for each in page.json()] == expected
        assert {page.headers["X-Total-Count"] for page in pages} == {str(len(expected))}
        assert ["prev" in page.links for page in pages[:2]] == [False, True]
    assert len(web.get("/api/sessions").json()) == 25


def test_a_leaderboard_has_pages_and_each_rules_its_own(web, database):
    wins = [daily_win(YESTERDAY, f"p{n}", rules=3, durationMs=60_000 + n) for n in range(5)]
    take(database, *wins, daily_win(YESTERDAY, "classic"), at=ON_THE_DAY)
    pages = pages_of(web, "/api/daily", date=YESTERDAY, perPage=2)
    assert [[place["rank"] for place in page.json()["leaderboard"]] for page in pages] == [
        [1, 2],
        [3, 4],
        [5],
    ]
    [place] = web.get(f"/api/daily?date={YESTERDAY}&rules=1").json()["leaderboard"]
    assert place["playerName"] == "classic"


@on_both
def test_first_pulses_count_verified_first_attempts_and_wait_for_the_day_to_end(web, database):
    moves = name_cells(GRADED.daily(YESTERDAY).solution.moves)
    left = {"moves": moves[-1:], "turns": 1, "outcome": "abandoned"}
    sessions = [
        daily_win(YESTERDAY, "won", rules=3),
        daily_win(YESTERDAY, "helped", rules=3, hints=1),
        daily_win(YESTERDAY, "left", rules=3, **left),
        daily_win(YESTERDAY, "left", at="11:00:00Z", rules=3, attempt=2),
        daily_win(YESTERDAY, "left", at="12:00:00Z", rules=3),  # On another device, it is attempt 1 again.
        daily_win(YESTERDAY, "saw the solution", rules=3, startedAt=f"{TODAY}T10:00:00Z"),
        daily_win(YESTERDAY, "idle", rules=3, moves=[], turns=0, outcome="abandoned"),
        daily_win(YESTERDAY, "forger", rules=3, turns=1),
        daily_win(YESTERDAY, "classic"),
        daily_win(TODAY, "today", rules=3),
    ]
    take(database, *sessions, at=datetime(2027, 6, 1, 11, tzinfo=UTC))
    pulses = web.get(f"/api/first-pulses?date={YESTERDAY}").json()
    counts = [(each["column"], *(each[rate]["count"] for rate in ("chosen", "wins"))) for each in pulses]
    assert (counts, pulses[0]["chosen"]["base"]) == ([(moves[0], 2, 1), (moves[-1], 1, 0)], 3)
    assert [web.get(f"/api/first-pulses{end}").status_code for end in ("", ".csv")] == [404, 404]


def test_two_versions_are_compared_in_all_and_step_by_step(web, database):
    outcomes = {"1.10": ["won", "won", "failed"], "1.9": ["won", "failed"], "1.8": ["won"]}
    take(database, *(envelope(appVersion=name, outcome=each) for name in outcomes for each in outcomes[name]))
    answer = web.get("/api/versions").json()
    assert (answer["baselineVersion"], answer["currentVersion"]) == ("1.9", "1.10")
    assert answer["change"]["wins"] == pytest.approx(2 / 3 - 1 / 2)
    assert [(step["baseline"]["sessions"], step["current"]["sessions"]) for step in answer["steps"]] == [
        (2, 3)
    ]
    assert [(row["of"], row["wins.base"]) for row in rows_of(web.get("/api/versions.csv"))] == [
        ("1.9", "2"),
        ("1.10", "3"),
    ]
    assert web.get("/api/versions?by=rules").status_code == 404


def test_no_figure_is_given_while_the_store_is_being_upgraded(database):
    web = client(database, monitor=(monitor := Monitor()))
    monitor.show_progress("Upgrading the store", iter([1000]), 5000)
    for path in ("/", "/api/overview", "/api/sessions.csv"):
        assert (web.get(path).status_code, "1,000" in web.get(path).text) == (503, True)
    assert web.get("/health/live").status_code == 200
    monitor.connecting()
    assert web.get("/").status_code == 200


def test_csv_is_marked_as_utf_8_and_runs_no_formula(web, database):
    take(database, envelope("a", playerName="Zoë"), envelope("b", playerName='=HYPERLINK("x")'))
    response = web.get("/api/sessions.csv")
    assert {row["playerName"] for row in rows_of(response)} == {"Zoë", '\'=HYPERLINK("x")'}
    assert response.headers["Content-Type"] == "text/csv; charset=utf-8"
    assert response.headers["Content-Disposition"] == 'attachment; filename="sessions.csv"'


def test_csv_gives_nested_figures_columns_and_leaves_what_is_too_early_blank(web, database):
    days = "2027-05-10", "2027-05-18", "2027-05-25"
    take(database, *(envelope(playerId=day[-2], completedAt=f"{day}T00:00:00Z") for day in days))
    rows = rows_of(web.get("/api/cohorts.csv"))
    assert [(row["week"], row["weeks.1.count"], row["weeks.2.count"]) for row in rows] == [
        ("2027-05-10", "1", "0"),
        ("2027-05-24", "", ""),
    ]
