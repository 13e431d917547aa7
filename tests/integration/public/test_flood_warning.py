"""What the operator hears of a flood."""

import json

import httpx

from tests.support.listener import Listener, Stranger


def test_the_log_says_once_that_an_address_has_reached_its_limit_and_does_not_name_it(open_door):
    door = open_door(trusted_proxies=("127.0.0.1",), new_players_per_hour=1)

    def invent(name):
        stranger = Stranger(name, door.client)
        return stranger.post(stranger.win(), **{"X-Forwarded-For": "198.51.100.1"}).status_code

    assert (invent("Ada"), door.warnings) == (200, [])
    assert [invent("Bob"), invent("Eve")] == [429, 429]
    assert ["--new-players-per-hour" in warning for warning in door.warnings] == [True]


def test_beside_a_consumer_the_warning_is_a_line_of_its_json_log(route, programs, store):
    listener = Listener(programs, "--consume", "--new-players-per-hour", 1)
    with httpx.Client(base_url=listener.url) as client:
        strangers = [Stranger(name, client) for name in ("Ada", "Bob")]
        assert [each.post(each.win()).status_code for each in strangers] == [200, 429]
    [warning] = [json.loads(line) for line in listener.process.output().splitlines() if "flood" in line]
    assert (warning["level"], warning["event"]) == ("warning", "public listener")
