"""The commands that talk to a statistics server, over a real socket."""

import json
from datetime import date

import pytest

from strata_events.http.protocol import Response
from strata_events.testing import StubBroker
from strata_game import bootstrap
from strata_game.play.setups import Setup
from strata_game.telemetry.consent import Environment
from strata_rules.rulesets import CLASSIC
from tests.support.sessions import WIN, open_game, states, win
from tests.support.statistics_server import StatisticsServer
from tests.support.waiting import eventually

FIRST_DAILY = "2027-01-01"


@pytest.fixture
def server():
    server = StatisticsServer()
    with server.listening() as server.address:
        yield server


@pytest.fixture
def play(relay):
    return lambda **env: relay("play", "13000-001AX", "--moves", WIN, **env)


def listed(relay):
    return [json.loads(line) for line in relay("events", "--json").stdout.splitlines()]


def test_the_variable_covers_only_games_finished_while_it_is_set(relay, play, server):
    play()
    play(EVENT_TRANSPORT_DSN=server.address)
    assert [event["state"] for event in listed(relay)] == ["waiting", "delivered"]
    assert "1 earlier event" in relay("events", EVENT_TRANSPORT_DSN=server.address).stderr
    relay("send", EVENT_TRANSPORT_DSN=server.address)
    assert len(server.events) == 2


@pytest.mark.parametrize(("answer", "status", "sent"), [("y\n", 0, 2), ("n\n", 0, 1), ("", 1, 0)])
def test_connect_asks_about_earlier_games(relay, play, server, answer, status, sent):
    play()
    relay("connect", server.address, stdin=answer, status=status)
    play()
    assert len(server.events) == sent


def test_an_address_is_all_it_takes_to_be_ranked_and_then_forgotten(relay, server):
    assert "The server answered" in relay("connect", STRATA_SERVER=server.address).stderr
    code = json.loads(relay("daily", "--date", FIRST_DAILY, "--json").stdout)["code"]
    relay("play", "--daily", FIRST_DAILY, "--moves", relay("solve", code).stdout)
    assert relay("replay").stdout.endswith(f"{server.address}/#daily={FIRST_DAILY}\n")
    shown = relay("results", "--date", FIRST_DAILY).stdout
    assert "Better than 71% of 412 players. Rank 37." in shown
    assert [line.split()[:2] for line in shown.splitlines() if "<- you" in line] == [["4", "pulses"]]

    relay("forget", stdin="n\n", status=1)
    assert len(server.events) == 1
    assert "erased 1 game," in relay("forget", "--yes").stderr
    assert server.events == {}
    relay("results", status=1)


def test_a_new_device_with_an_imported_save_is_asked_where_to_be_forgotten(relay, play, server, tmp_path):
    relay("connect", server.address), play()
    relay("export", file := str(tmp_path / "save"))
    desktop = {"STRATA_HOME": str(tmp_path / "desktop")}
    relay("import", file, **desktop)
    assert "give its address" in relay("forget", "--yes", status=1, **desktop).stderr
    assert "erased 1 game," in relay("forget", f"{server.address}/daily", "--yes", **desktop).stderr


def test_an_import_joins_at_once_or_says_that_this_is_still_to_do(relay, play, server, tmp_path):
    relay("connect", server.address), play()
    relay("export", file := str(tmp_path / "save"), STRATA_HOME=str(tmp_path / "phone"))
    server.interruption = Response(503, {}, b"{}")
    said = relay("import", file).stderr
    assert "Still to do: tell the server that your devices are one player" in said
    assert "Done" not in said
    server.interruption = None
    assert "Done" in relay("import", file).stderr
    assert len(server.links) == 1


def test_an_erasure_that_failed_is_shown_until_send_has_finished_it(relay, play, server):
    relay("connect", server.address), play()
    server.interruption = Response(503, {}, b"{}")
    assert "not been erased" in relay("forget", "--yes", status=1).stderr
    for command, status in ("events", 0), ("doctor", 1), ("results", 1), ("disconnect", 0):
        assert "Still to do: erase you" in relay(command, status=status).output
    relay("send", status=1)
    server.interruption = None
    assert "erased 1 game," in relay("send").stderr
    assert "Still to do" not in relay("events").output


def test_a_refused_event_is_shown_with_its_reason(relay, play, server):
    play()
    server.refusal = "This game is not listed."
    assert server.refusal in relay("connect", server.address, "--yes", status=1).stderr
    assert "refused for good" in play().stderr
    assert [(event["state"], server.refusal in event["reason"]) for event in listed(relay)] == [
        ("refused", True)
    ] * 2
    assert server.refusal in relay("events").stdout
    assert "2 events refused" in relay("doctor").stdout


def test_the_doctor_follows_the_way_to_a_server(relay, play, server):
    assert "FAIL  sharing" in relay("doctor", status=1).stdout
    relay("connect", server.address)
    assert [line[:2] for line in relay("doctor").stdout.splitlines()] == ["ok"] * 5
    server.interruption = Response(200, {}, b"{}")
    assert "FAIL  connection" in relay("doctor", status=1).stdout
    assert "waits in the outbox" in play().stderr
    server.interruption = None
    assert "FAIL  backlog: 1 not yet delivered" in relay("doctor", status=1).stdout


def test_the_secret_goes_to_the_server_and_nowhere_else(relay, play, server, game):
    said = [relay("connect", server.address), play(), relay("doctor"), relay("stats", "--json")]
    said += [relay("events", "--json"), relay("results", "--json"), relay("replay")]
    [secret], key = server.players, game.sharing.identity.key
    assert not any(secret in done.output or key in done.output for done in said)


def test_the_windows_game_sends_and_fetches_in_the_background(server, monkeypatch):
    monkeypatch.setenv("EVENT_TRANSPORT_DSN", server.address)
    game = bootstrap.open_for_window()
    win(game)
    eventually(game.tick)
    assert states(game.saves) == ["delivered"]
    game.close()


def test_results_say_why_the_player_is_shown_as_anonymous(relay, server):
    relay("connect", server.address)
    answer = json.loads(relay("results", "--json").stdout)
    answer["you"] = {
        "rank": 37,
        "turns": 4,
        "betterThan": 0.71,
        "unranked": None,
        "anonymous": "It is hidden.",
    }
    server.interruption = Response(200, {}, json.dumps(answer).encode())
    assert "It is hidden." in relay("results").stdout


def test_results_first_send_what_waits_and_say_how_to_send_a_result_that_is_held(relay, game, home, server):
    win(game, Setup.for_day(date.fromisoformat(FIRST_DAILY)))
    win(open_game(home, Environment(dsn=server.address)))
    shown = relay("results", "--date", FIRST_DAILY, EVENT_TRANSPORT_DSN=server.address).stdout
    assert "Your result has not been sent. `strata-relay send` sends it.\n" in shown
    assert states(game.saves) == ["held", "delivered"]
    game.sharing.turn_on(server.address, send_earlier=False)
    assert "as you chose.\n" in relay("results", "--date", FIRST_DAILY).stdout


def test_results_are_those_of_the_rules_that_the_player_played(relay, game, server):
    day = date(2027, 1, 4)
    win(game, Setup.of(CLASSIC.daily(day), "daily", day))
    game.sharing.turn_on(server.address, send_earlier=False)
    assert json.loads(relay("results", "--date", day, "--json").stdout)["rules"] == CLASSIC.version


@pytest.mark.parametrize("command", ["send", "results"])
def test_a_command_that_needs_a_server_says_how_to_connect(relay, command):
    assert "run `strata-relay connect" in relay(command, status=1).stderr


def test_connecting_again_finishes_an_erasure_that_was_still_to_do(relay, game, server):
    game.sharing.forget_me(server.address)
    assert "has forgotten you" in relay("connect", server.address).stderr


def test_an_erasure_that_cannot_be_finished_is_told_and_holds_up_no_game(relay, game, server):
    server.players = {"another secret": game.sharing.player_id}
    game.sharing.forget_me(server.address)
    game.sharing.turn_on(server.address, send_earlier=True), win(game)
    assert "cannot speak for" in relay("send").stderr
    assert states(game.saves) == ["delivered"]


def test_a_failure_to_send_is_told_with_its_cause_and_with_what_else_waits(relay, game, server, tmp_path):
    game.sharing.turn_on(server.address, send_earlier=True), win(game)
    server.interruption = Response(503, {}, b'{"error": "No broker."}')
    relay("export", file := tmp_path / "save")
    assert "No broker" in relay("import", file).stderr
    server.interruption = None
    assert "No broker" in relay("doctor", status=1).stdout
    game.sharing.rename("Ada")
    assert "FAIL  backlog: Still to do: tell the server your nickname." in relay("doctor", status=1).stdout
    server.interruption = Response(503, {}, b"{}")
    assert "Still to do: tell the server your nickname." in relay("send", status=1).stderr


def test_an_import_with_no_news_says_nothing_of_the_server(relay, game, server, tmp_path):
    game.sharing.turn_on(server.address, send_earlier=True), win(game)
    relay("export", file := tmp_path / "save")
    assert "Done" not in relay("import", file).stderr


def test_connect_says_when_a_server_that_answers_will_not_take_the_player(relay, game, server):
    server.players = {"another secret": game.sharing.player_id}
    assert "from another device" in relay("connect", server.address, status=1).stderr


def test_a_player_can_move_from_one_exchange_to_another(game, play):
    with StubBroker():
        for exchange in ("first", "second"):
            play(EVENT_TRANSPORT_DSN=f"amqp://127.0.0.1/%2f/{exchange}")
    assert states(game.saves) == ["delivered"] * 2


def test_results_begin_with_the_daily_its_par_and_the_standing(relay, game, server):
    game.sharing.turn_on(server.address, send_earlier=True)
    shown = relay("results", "--date", "2027-01-02").stdout
    assert shown.startswith("Daily #2, 2027-01-02, par 4. 411 players counted.\n\n")


def test_an_erasure_that_failed_is_told_with_its_cause_and_how_to_try_again(relay, game, server):
    game.sharing.turn_on(server.address, send_earlier=True)
    server.interruption = Response(503, {}, b'{"error": "No broker."}')
    said = relay("forget", "--yes", status=1).stderr
    assert "No broker" in said
    assert "To try at once, run `strata-relay send`." in said


def test_only_a_statistics_server_is_sent_to_by_results_and_import(relay, game, tmp_path):
    game.sharing.turn_on("amqp://127.0.0.1", send_earlier=True), win(game)
    relay("export", file := tmp_path / "save")
    with StubBroker():
        relay("import", file), relay("results", status=1)
    assert states(game.saves) == ["waiting"]


def test_an_event_that_has_not_been_tried_is_shown_with_no_reason(relay, game, server):
    game.sharing.turn_on(server.address, send_earlier=True), win(game)
    assert len(relay("events").stdout.splitlines()) == 1
    assert relay("doctor", status=1).stdout.endswith("run `strata-relay send`.\n")
