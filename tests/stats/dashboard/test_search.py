import shlex
from datetime import UTC, date, datetime

import pytest

from strata_events import Envelope
from strata_events.lines import write_line
from strata_stats.maintenance.joining import join
from strata_stats.store import dead_letters
from strata_stats.store.dead_letters import DeadLetter
from strata_stats.store.players import names
from strata_stats.store.players.links import Link
from strata_stats.store.players.players import Player, hash_id
from tests.support.dashboard import NOW, PAGES, links, pages_of, words
from tests.support.messages import daily_win, envelope, take

on_both = pytest.mark.parametrize("store_url", ["sqlite", "postgresql"], indirect=True)

MESSAGE, SESSION = "01a2dc4c-2022-75fa-b8ce-dbd255b7d265", "01a2dc4c-14de-749a-893b-861444362ea0"
PLAYER = "462ceafe53c3862aee9be8261967376d"


@on_both
def test_search_finds_any_id_or_nickname_however_it_is_typed(web, database):
    order = {"correlation_id": "Order-77"}
    take(
        database,
        envelope(
            MESSAGE, sessionId=SESSION, playerId=PLAYER, playerName="Zoë", headers={"causation_id": "c/ ?"}
        ),
        envelope("first", playerId="7", playerName="Zoey 100%", headers=order),
        envelope("second", playerId="7", gameId="other", playerName="Иван", headers=order),
        envelope("nameless", playerName="Passer_by", sessionId="from-Évian_100%"),
        envelope("dead-1234abcd", playerId=PLAYER, turns="six", headers=order),
        envelope("x", sessionId="lost-5678efab", turns="six"),
    )

    def found(query):
        answer = web.get("/api/search", params={"q": query}).raise_for_status().json()
        return (
            [each["playerName"] for each in answer["players"]]
            + sorted(each["messageId"] for each in answer["sessions"])
            + [each["id"] for each in answer["deadLetters"]]
        )

    expected = {
        **{each: [MESSAGE] for each in (MESSAGE, f" {SESSION.upper()} ", SESSION[-8:].upper(), MESSAGE[:13])},
        "c/ ?": [MESSAGE],
        "Order-77": ["first", "second", 1],
        "order-77": ["first", "second", 1],
        "zo": ["Zoë", "Zoey 100%"],
        "ZOË": ["Zoë", "Zoey 100%"],
        "Zoe\N{COMBINING DIAERESIS}": ["Zoë", "Zoey 100%"],
        "иВАН": ["Иван"],
        "%": ["Zoey 100%"],
        "_": ["nameless"],
        "ÉVIAN_100%": ["nameless"],
        "Évi_n_100%": [],
        "7": ["Zoey 100%", "Иван"],
        PLAYER.upper(): ["Zoë", 1],
        PLAYER[-8:]: ["Zoë", 1],
        PLAYER[-7:]: [],
        "1234ABCD": [1],
        "5678efab": [2],
        "x": [2],
        "#2": [2],
        "message": [],
        "": [],
    }
    assert {query: found(query) for query in expected} == expected
    for each in (MESSAGE, SESSION.upper(), SESSION[-8:], "c/ ?"):
        assert web.get("/api/session", params={"id": each}).json()["messageId"] == MESSAGE
    assert web.get("/api/session", params={"id": MESSAGE[:8]}).status_code == 404  # Two ids start so.


def test_one_result_is_opened_and_several_have_pages(web, database):
    shared = {"correlation_id": "tournament"}
    take(
        database,
        *(envelope(f"m{n}", playerId=f"p{n}", playerName=f"Bot {n}", headers=shared) for n in range(5)),
    )
    assert [web.get(f"/search?q={query}&game=g").url.raw_path for query in ("m1", "bot+2", "bot")] == [
        b"/session?game=g&id=m1",
        b"/player?game=g&id=m2",
        b"/search?q=bot&game=g",
    ]
    for query, kind in (("bot", "players"), ("tournament", "sessions")):
        pages = [page.json()[kind] for page in pages_of(web, "/api/search", q=query, perPage=2)]
        assert sorted(each["messageId"] for page in pages for each in page) == [f"m{n}" for n in range(5)]


@on_both
def test_a_players_page_has_their_sessions_names_and_dead_letters(web, database):
    def theirs(day, name, **fields):
        return envelope(playerId=PLAYER, playerName=name, completedAt=f"2027-05-0{day}T00:00:00Z", **fields)

    first = theirs(1, "Old name", outcome="failed")
    take(database, first, theirs(2, "New name"), theirs(2, "New name"), theirs(3, "x", turns="six"))
    take(database, theirs(4, "Namesake in another game", gameId="other"), envelope(playerId="someone else"))
    answer = web.get("/api/player", params={"id": first.message_id, "perPage": 2, "page": 2}).json()
    assert (answer["nicknames"], answer["daysPlayed"]) == (["New name", "Old name"], 2)
    assert (answer["wins"]["count"], answer["sessionCount"], len(answer["deadLetters"])) == (2, 3, 1)
    assert [each["messageId"] for each in answer["sessions"]] == [first.message_id]


def test_nothing_shows_a_players_id_or_todays_moves(web, database):
    today = date(2027, 6, 1)
    win = daily_win(today, "Ada", rules=2, appVersion="2", sessionId="id-of-Ada/1")
    win.headers.update(message_id="m", correlation_id="id-of-Ada", causation_id="tap-of-id-of-Ada")
    others = daily_win(today, "Ada", turns=1), daily_win(today, "Ada", stage=0), envelope(appVersion="1")
    take(database, win, *others, at=NOW)
    paths = [f"./{page}" for page in (*PAGES, "session?id=m", "player?id=m", "search?q=ada&page=2")]
    answers = {path: web.get(path) for path in paths}
    downloads = {link for page in answers.values() for link in links(page) if link.startswith("./api/")}
    answers |= {path: web.get(path) for path in downloads}
    assert len(downloads) > 20
    assert [
        path for path, each in answers.items() if each.status_code != 200 or "id-of-Ada" in each.text
    ] == []
    hidden = {"moves": None, "replay": None, "movesHidden": True}
    assert web.get("/api/session?id=m").json().items() > hidden.items()
    assert web.get("/api/daily").json()["solution"] is None


@on_both
def test_dead_letters_are_grouped_with_a_cure_for_their_source_and_a_command_that_works(web, database, stats):
    take(database, *(envelope(raw=b"O:%d" % n, headers={"type": None}) for n in range(3)))
    stats("import", "-", stdin=write_line(envelope(raw=b"O:9", headers={"type": None})) + "\n{", status=1)
    with database.writing() as connection:
        dead_letters.keep(connection, [DeadLetter(Envelope(b"{}", {}), datetime.now(UTC), "From before.")])

    def causes():
        return {(each["kind"], each["source"]): each for each in web.get("/api/pipeline").json()["causes"]}

    before = causes()
    assert {cause: each["letters"] for cause, each in before.items()} == {
        ("php-serialized", "queue"): 3,
        ("php-serialized", "file"): 1,
        ("unreadable-line", "file"): 1,
        ("unsorted", None): 1,
    }
    assert [cause for cause, each in before.items() if "Symfony" in each["cure"]] == [
        ("php-serialized", "queue")
    ]
    assert "1 letter" in words(web.get("/dead-letters?kind=unsorted"))
    pages = pages_of(web, "/api/dead-letters", kind="php-serialized", source="queue", perPage=2)
    assert [[each["id"] for each in page.json()] for page in pages] == [[3, 2], [1]]
    for command in before["php-serialized", "file"]["commands"]:
        stats(*shlex.split(command.replace("--dry-run", ""))[1:])
    assert before.keys() - causes().keys() == {("php-serialized", "file")}


@on_both
def test_a_nickname_that_was_set_after_the_game_is_found_and_shown_everywhere(web, database):
    day = date(2027, 5, 31)
    take(database, win := daily_win(day, "Ada", playerName="Old"), at=datetime(2027, 5, 31, 23, tzinfo=UTC))
    take(database, envelope(playerId="id-of-Ada", playerName="In another game"))
    with database.writing() as connection:
        names.keep(connection, [names.Name(Player(hash_id("id-of-Ada"), "strata-relay"), "Grünspan", 1)])
    for query in ("GRÜN", "old"):
        found = web.get("/api/search", params={"q": query}).json()["players"]
        assert [(each["playerName"], each["messageId"]) for each in found] == [("Grünspan", win.message_id)]
    assert web.get(f"/api/player?id={win.message_id}").json()["nicknames"] == ["Grünspan", "Old"]
    paths = f"/daily?date={day}&board=1", f"/session?id={win.message_id}", "/sessions?game=strata-relay"
    assert [path for path in paths if "Grünspan" not in words(web.get(path))] == []


@on_both
def test_a_player_is_found_by_the_id_of_their_other_device_which_is_never_shown(web, database):
    take(database, envelope("phone", playerId=PLAYER, sessionId=f"{PLAYER}/1", owner=PLAYER))
    take(database, envelope(playerId="the-laptops-id"))
    take(database, envelope(gameId="other", playerId="the-laptops-id"))
    join(database, {Link(Player(hash_id(PLAYER), "g"), "the-laptops-id"): PLAYER})
    found = web.get("/api/search", params={"q": PLAYER.upper()}).json()["players"]
    assert [(each["gameId"], each["sessions"]) for each in found] == [("g", 2)]
    assert PLAYER not in web.get("/api/session?id=phone").text


@on_both
@pytest.mark.parametrize("order", ["Größe-1", "größe", 'the "first" one', "shop\\order\\7"])
def test_a_dead_letter_is_found_by_an_id_whatever_its_characters(web, database, order):
    take(database, *(envelope(turns="six", headers={"correlation_id": each}) for each in (order, "another")))
    assert [each["id"] for each in web.get("/api/search", params={"q": order}).json()["deadLetters"]] == [1]


@pytest.mark.parametrize(("player_id", "count"), [("8-digits", 2), ("7-digit", 0)])
def test_a_players_page_has_all_their_dead_letters_if_the_id_is_long_enough(web, database, player_id, count):
    take(
        database,
        envelope("m", playerId=player_id),
        *(envelope(playerId=player_id, turns=each) for each in "xy"),
    )
    assert len(web.get("/api/player?id=m").json()["deadLetters"]) == count


def test_a_players_page_has_no_dead_letter_of_a_longer_id_or_of_another_game(web, database):
    take(database, envelope("m", playerId=PLAYER))
    take(database, envelope(playerId=PLAYER, gameId=None))
    take(
        database, envelope(playerId=f"not-{PLAYER}", stage=0), envelope(playerId=PLAYER, gameId="x", stage=0)
    )
    assert [each["id"] for each in web.get("/api/player?id=m").json()["deadLetters"]] == [1]


def test_a_players_page_gives_their_first_and_last_times_and_counts_only_their_wins(web, database):
    for day, outcome in ((1, "won"), (2, "failed"), (3, "failed")):
        session = envelope(f"m{day}", playerId=PLAYER, outcome=outcome)
        take(database, session, at=datetime(2027, 5, day, tzinfo=UTC))
    history = web.get("/api/player?id=m2").json()
    assert (history["firstPlayedAt"][:10], history["lastPlayedAt"][:10]) == ("2027-05-01", "2027-05-03")
    assert (history["wins"]["count"], history["wins"]["base"]) == (1, 3)
