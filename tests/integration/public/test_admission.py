"""Who may say what at the public listener, and how much."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta

from strata_events import Envelope, Signer
from strata_events.lines import write_line
from strata_rules.rulesets import RULESETS
from strata_stats import times
from strata_stats.errors import StoreUnavailableError
from strata_stats.store.engine.database import Database
from strata_stats.store.players import secrets
from strata_stats.web.public import bodies, registry
from tests.support.listener import Stranger
from tests.support.waiting import free_port


def test_each_refusal_gives_its_reason_and_holds_up_no_other_line(door, route):
    ada, bob, eve = (Stranger(name, door.client) for name in ("Ada", "Bob", "Eve"))
    assert bob.send(bob.win()) == ["accepted"]
    route.drain()
    good, tomorrow = ada.win(), times.now().date() + timedelta(1)
    lines = [
        (bob.win(), "refused: The event names another player"),
        (good, "accepted"),
        ("{", "refused: Not JSON (Expecting"),
        ("[]", "refused: This is not an envelope"),
        (ada.win(headers={"type": "badge.requested.v1"}), "refused: This server takes only the type"),
        (ada.win(gameId="other"), "refused: This server does not take"),
        (ada.win(playerId=None), "refused: The event names no player"),
        (ada.win(playerId="7"), "refused: The playerId is short"),
        (ada.win(sessionId="7"), "refused: The sessionId is short"),
        (ada.win(message_id="7"), "refused: The message_id is short"),
        (ada.win(turns="four"), "refused: The body does not fit the schema"),
        (ada.win(padding="x" * 70_000), "refused: The body is larger"),
        (ada.win(turns=1), "refused: The game does not verify by replay: 1 turns"),
        (ada.win(moves=None), "refused: The game does not verify by replay: no moves"),
        (ada.win(rulesVersion=None), "refused: The game does not verify"),
        (ada.win(stage=99), "refused: The game does not verify"),
        (ada.win(rulesVersion=max(RULESETS), stage=9999), "later: The server does not know this stage"),
        (ada.win(tomorrow), "later: That daily has not begun"),
        (ada.win(tomorrow + timedelta(1)), "refused: The game does not verify"),
        (ada.win(rulesVersion=99, moves=[], turns=0), "later: The server does not know these rules"),
    ]
    answers = ada.send(*(line for line, _ in lines))
    assert [said[: len(start)] for said, (_, start) in zip(answers, lines, strict=True)] == [
        start for _, start in lines
    ]
    assert eve.send(ada.win()) == [f"refused: {registry.TAKEN.reason}"]
    assert [message.body for message in route.drain()] == [good.body]


def test_an_event_keeps_its_bytes_and_ids_and_is_signed_without_a_strangers_stamps(open_door, route):
    door = open_door(signer=(signer := Signer("ours")), games=("strata-relay", "other"))
    ada = Stranger("Zoë", door.client)
    ids = {"correlation_id": "flow", "causation_id": "cause"}
    sent = ada.win(gameId="other", headers=ids | {"X-Message-Stamp-Forged": "[]", "Body-Sign": "v2:0"})
    sent = sent._replace(body=b" " + sent.body)
    response = door.client.post("events", content=f"\ufeff\r\n{write_line(sent)}\r\n", headers=ada.headers)
    expected = {"line": 2, "messageId": sent.message_id, "status": "accepted", "reason": None}
    assert response.json() == {"results": [expected]}
    [message] = route.drain()
    body, headers, _ = signer.verify(Envelope(message.body, message.headers))
    del headers["Sign-Headers"]
    assert (body, headers) == (sent.body, ids | {"type": sent.headers["type"], "message_id": sent.message_id})


def test_a_request_without_a_secret_or_past_a_size_is_turned_away_whole(door, route):
    ada = Stranger("Ada", door.client)
    assert ada.send() == []
    assert [ada.post(ada.win(), Authorization=each).status_code for each in ("", "Bearer short")] == [401] * 2
    assert ada.post(*[ada.win()] * 101).status_code == 413
    assert ada.post("x" * 2**20).status_code == 413
    assert route.drain() == []


def test_twenty_characters_are_enough_for_an_id_or_a_secret_and_nineteen_are_not(door):
    ada = Stranger("Ada", door.client)
    ada.id, ada.secret = ada.id[:20], ada.secret[:20]
    assert ada.send(ada.win(sessionId="s" * 20, message_id="m" * 20)) == ["accepted"]
    assert "is short" in ada.send(ada.win(sessionId="s" * 19))[0]
    assert ada.post(ada.win(), Authorization=f"Bearer {ada.secret[:19]}").status_code == 401


def test_a_secret_speaks_for_its_id_in_one_game_only(open_door):
    ada = Stranger("Ada", open_door(games=("strata-relay", "other")).client)
    assert ada.send(ada.win()) == ["accepted"]
    assert "names another player" in ada.send(ada.win(gameId="other"))[0]


def test_large_requests_wait_when_there_is_no_room_and_give_their_room_back(door, monkeypatch):
    monkeypatch.setattr(bodies, "_MOST_BYTES_HELD", 30_000)
    ada = Stranger("Ada", door.client)
    statuses = [ada.post(ada.win(), " " * size).status_code for size in (20_000, 40_000, 20_000)]
    assert statuses == [200, 503, 200]
    monkeypatch.setattr(bodies, "_MOST_BYTES_HELD", 0)
    assert ada.send(ada.win()) == ["accepted"]


def test_nothing_is_accepted_unless_it_is_routed_and_an_outage_costs_no_allowance(open_door, route, tmp_path):
    away = open_door(dsn=f"amqp://guest:guest@127.0.0.1:{free_port()}/%2f/x")
    with closing(Database(f"sqlite:///{tmp_path}/no-tables.sqlite3")) as unusable:
        storeless, unrouted = open_door(database=unusable), open_door(events_per_hour=1)
        route.call("queue_delete", route.queue)
        for door in (away, storeless, unrouted):
            ada = Stranger("Ada", door.client)
            response = ada.post(ada.win())
            assert (response.status_code, response.headers["Retry-After"]) == (503, "5")
            assert "127.0.0.1" not in response.text
            assert "sqlite" not in response.text
            assert len(door.warnings) == 1
    route.declare()
    assert ada.send(ada.win()) == ["accepted"]


def test_a_years_backlog_gets_in_and_what_is_past_the_limit_waits(door, route):
    ada = Stranger("Ada", door.client)
    hundred = [write_line(ada.win())] * 100
    assert [ada.send(*hundred) for _ in range(11)] == [["accepted"] * 100] * 11
    response = ada.post(ada.win(padding="x" * 20_000), *hundred[1:])  # The first counts as ten.
    assert [each["status"] for each in response.json()["results"]] == ["accepted"] * 91 + ["later"] * 9
    assert 3500 < int(response.headers["Retry-After"]) <= 3600
    assert ada.post(ada.win()).status_code == 429


def test_players_at_one_address_each_have_their_own_allowance(open_door):
    client = open_door(events_per_hour=1).client
    ada, bob = Stranger("Ada", client), Stranger("Bob", client)
    assert [each.post(each.win()).status_code for each in (ada, ada, bob)] == [200, 429, 200]


def test_a_new_secret_costs_its_address_one_place_however_many_players_it_names(open_door):
    client = open_door(new_players_per_hour=2).client
    ada, bob = Stranger("Ada", client), Stranger("Bob", client)
    first, second = ada.send(ada.win(), bob.win())
    assert (first, "names another player" in second) == ("accepted", True)
    assert bob.send(bob.win()) == ["accepted"]


def test_a_player_whom_the_store_could_not_take_costs_their_address_no_place(open_door, monkeypatch):
    def fail(*_):
        raise StoreUnavailableError("The disk is full.")

    ada = Stranger("Ada", open_door(new_players_per_hour=1).client)
    with monkeypatch.context() as patch:
        patch.setattr(secrets, "bind", fail)
        assert ada.post(ada.win()).status_code == 503
    assert ada.send(ada.win()) == ["accepted"]


def test_2000_invented_players_from_one_address_leave_60_whatever_they_claim(door, route):
    def invent(number):
        stranger = Stranger(f"Invented {number}", door.client)
        forwarded = {"X-Forwarded-For": f"198.51.{number >> 8}.{number & 255}"}
        return stranger.post(stranger.win(), **forwarded).status_code

    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(invent, range(2000))) == [200] * 60 + [429] * 1940
    assert len(route.drain()) == 60
    assert ["--trusted-proxies" in warning for warning in door.warnings] == [True]


def test_only_what_a_named_proxy_adds_is_believed_and_no_address_is_stored(open_door, tmp_path):
    door = open_door(trusted_proxies=("127.0.0.1", "10.0.0.0/8"), new_players_per_hour=1)
    hops = {
        "198.51.100.1": 200,
        "203.0.113.9, 198.51.100.1:4711": 429,
        "::ffff:198.51.100.1, 10.1.1.1": 429,
        "198.51.100.2": 200,
        "2001:db8:0:1::1": 200,
        "[2001:db8:0:2::2]:443": 429,
        "2001:db8:1::1": 200,
    }
    for forwarded, status in hops.items():
        stranger = Stranger(forwarded, door.client)
        assert stranger.post(stranger.win(), **{"X-Forwarded-For": forwarded}).status_code == status
    stored = b"".join(file.read_bytes() for file in tmp_path.glob("public.sqlite3*"))
    assert b"198.51.100" not in stored
    assert stranger.secret.encode() not in stored


def test_a_proxy_that_adds_a_header_of_its_own_is_believed_over_the_callers(open_door):
    client = open_door(trusted_proxies=("127.0.0.1",), new_players_per_hour=1).client

    def join(claimed):
        stranger = Stranger(claimed)
        forwarded = [("X-Forwarded-For", each) for each in (claimed, "198.51.100.1")]
        headers = [*stranger.headers.items(), *forwarded]
        return client.post("events", content=write_line(stranger.win()), headers=headers).status_code

    assert [join("203.0.113.1"), join("203.0.113.2")] == [200, 429]


def test_of_many_secrets_that_race_for_a_player_at_two_listeners_one_wins(open_door, database):
    doors, wanted = [open_door(database=database) for _ in range(2)], Stranger("Ada")

    def claim(number):
        return Stranger(f"Rival {number}", doors[number % 2].client).send(wanted.win())[0]

    with ThreadPoolExecutor(8) as pool:
        answers = sorted(pool.map(claim, range(16)))
    assert answers == ["accepted"] + [f"refused: {registry.TAKEN.reason}"] * 15


def test_an_id_that_is_not_text_is_still_echoed(door):
    line = json.dumps({"headers": {"type": "x", "message_id": "\ud800"}, "body": {}})
    assert Stranger("Ada", door.client).post(line).json()["results"][0]["messageId"] == "\ud800"
