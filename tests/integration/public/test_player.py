"""A player's name, their ids and their erasure, at the real listener."""

import pytest

from strata_stats import times
from strata_stats.maintenance import moderation
from strata_stats.store.players import secrets
from strata_stats.store.players.players import Player, hash_id
from tests.support.listener import Stranger
from tests.support.messages import take


def names_at(stranger):
    return [each["name"] for each in stranger.results()["top"]]


def test_a_name_renames_the_players_row_whether_it_comes_before_the_game_or_after(open_door, database):
    door = open_door(database=database)
    ada, bob = Stranger("Ada", door.client), Stranger("Bob", door.client)
    door.enter(ada, playerName=None, durationMs=5000)
    assert bob.introduce(playerName="Robert").status_code == 200
    door.enter(bob, durationMs=6000)
    assert names_at(ada) == [None, "Robert"]
    ada.introduce(playerName="\u202eAda  L"), bob.introduce()
    assert (names_at(ada), "Ada L" in door.client.get("daily?rules=1").text) == (["Ada L", "Robert"], True)
    ada.introduce(playerName="b4 b3 d3"), bob.introduce(playerName="")
    assert names_at(ada) == [None, None]
    assert "could spell out" in ada.results()["you"]["anonymous"]
    assert bob.results()["you"]["anonymous"] is None


def test_the_name_that_was_chosen_last_is_kept_whichever_arrives_last(door):
    ada = Stranger("Ada", door.client)
    assert ada.introduce().json()["playerName"] is None
    ada.introduce(playerName="Bee", namedAt=2000)
    answer = ada.introduce(playerName="Ann", namedAt=1000).json()
    assert answer["playerName"] == "Bee"
    assert answer["namedAt"] == 2000


def test_a_name_from_a_clock_that_is_ahead_can_be_replaced(door):
    ada = Stranger("Ada", door.client)
    ada.introduce(playerName="Ann", namedAt=2**50)
    later = times.to_ms(times.now()) + 1
    assert ada.introduce(playerName="Bee", namedAt=later).json()["playerName"] == "Bee"


def test_an_erased_id_is_named_in_the_answer_and_its_nickname_does_not_come_back(door):
    phone, laptop = Stranger("Phone", door.client), Stranger("Laptop", door.client)
    phone.ask_to_forget()
    answer = laptop.introduce(alsoKnownAs=[phone.proof], playerName="Ann", namedAt=1000).json()
    assert answer["erasedIds"] == [phone.id]
    assert answer["playerName"] is None


def test_each_new_name_is_later_than_the_last_even_while_the_clock_stands_still(open_door):
    now = times.now()
    ada, now_ms = Stranger("Ada", open_door(clock=lambda: now).client), times.to_ms(now)

    def rename(name, **fields):
        answer = ada.introduce(playerName=name, **fields).json()
        return answer["playerName"], answer["namedAt"]

    assert rename("Ann", namedAt=1000) == ("Ann", 1000)
    assert rename("Bee", namedAt=1000) == ("Ann", 1000)
    assert rename(" Cy\u202e ") == ("Cy", now_ms)
    assert rename("") == ("", now_ms + 1)


def test_a_name_that_is_chosen_now_is_kept_beside_an_erased_id(door):
    phone, laptop, taken = (Stranger(name, door.client) for name in ("Phone", "Laptop", "Taken"))
    phone.ask_to_forget(), taken.introduce()
    others = [phone.proof, taken.proof | {"secret": "x" * 20}]
    answer = laptop.introduce(alsoKnownAs=others, playerName="Ann").json()
    assert answer["playerName"] == "Ann"
    assert answer["erasedIds"] == [phone.id]


def test_only_a_ranked_player_with_a_nickname_is_told_that_it_is_hidden(door):
    named, nameless, helped = players = [Stranger(name, door.client) for name in ("Ada", "Bob", "Eve")]
    for win in (door.enter(named), door.enter(nameless, playerName=None), door.enter(helped, hints=1)):
        moderation.hide_name(door.database, moderation.author_of(door.database, win.message_id))
    reasons = [each.results()["you"]["anonymous"] for each in players]
    assert "has hidden your nickname" in reasons[0]
    assert reasons[1:] == [None, None]


def test_nobody_can_rename_join_or_erase_another_secrets_player(door):
    ada, eve = Stranger("Ada", door.client), Stranger("Eve", door.client)
    door.enter(ada)
    assert eve.introduce(playerId=ada.id, playerName="Fool").status_code == 409
    assert eve.ask_to_forget(playerId=ada.id).status_code == 409
    assert eve.introduce(alsoKnownAs=[{"playerId": ada.id, "secret": "x" * 20}]).status_code == 200
    assert (eve.results()["you"], eve.ask_to_forget().json()["erased"], names_at(ada)) == (None, 0, ["Ada"])


@pytest.mark.parametrize("asker", [0, 1], ids=["by the main id", "by the other"])
def test_two_ids_become_one_entrant_whom_either_can_see_rename_and_erase(open_door, database, asker):
    door = open_door(database=database)
    phone, laptop = both = [Stranger(name, door.client) for name in ("Phone", "Laptop")]
    door.enter(laptop, durationMs=9000), door.enter(phone, durationMs=5000, at="00:00:01Z")
    queued = laptop.win(at="00:00:02Z", mode="custom", dailyDate=None)
    assert phone.results()["entrants"] == 2
    for _ in range(2):
        assert phone.introduce(alsoKnownAs=[laptop.proof]).status_code == 200
    laptop.introduce(alsoKnownAs=[phone.proof])
    take(database, queued, at=times.now())
    both[asker].introduce(playerName="Ada")
    for each in both:
        results = each.results()
        assert (results["entrants"], results["you"]["rank"], results["you"]["countedAs"]) == (1, 1, "won")
        assert [(row["name"], row["durationMs"]) for row in results["top"]] == [("Ada", 9000)]
    assert both[asker].ask_to_forget().json() == {"erased": 3, "playerId": both[asker].id}
    assert [each.introduce().status_code for each in both] == [410, 410]
    assert [each.ask_to_forget().json()["erased"] for each in both] == [0, 0]
    assert take(database, phone.win(), laptop.win()) == ["erased"] * 2


@pytest.mark.parametrize("cause", ["imported", "secret lost"])
def test_a_player_with_no_secret_here_is_erased_by_their_id_and_never_falsely(door, tmp_path, cause):
    ada = Stranger("Ada", door.client)
    if cause == "imported":
        take(door.database, ada.win(), at=times.now())
    else:
        door.enter(ada), ada.introduce(playerName="A rare name")
        with door.database.writing() as connection:
            secrets.unbind(connection, [Player(hash_id(ada.id), "strata-relay")])
    by_secret_alone = door.client.delete("player", headers=ada.headers)
    assert (by_secret_alone.status_code, "player id" in by_secret_alone.json()["error"]) == (404, True)
    assert (ada.ask_to_forget().json()["erased"], ada.results()["entrants"]) == (1, 0)
    stored = b"".join(file.read_bytes() for file in tmp_path.glob("public.sqlite3*"))
    assert (ada.id.encode() in stored, b"A rare name" in stored) == (False, False)


def test_a_game_begun_on_another_day_does_not_count_its_player_among_the_entrants(door):
    ada = Stranger("Ada", door.client)
    door.enter(ada, startedAt="2026-12-25T10:00:00Z")
    assert (ada.results()["entrants"], ada.results()["you"]["countedAs"]) == (0, None)


def test_requests_about_a_player_are_bounded_and_their_faults_are_named(open_door):
    client = open_door(new_players_per_hour=1).client
    ada, bob = Stranger("Ada", client), Stranger("Bob", client)
    short = ada.introduce(alsoKnownAs=[{"playerId": bob.id, "secret": "hunter2"}])
    assert (short.status_code, "secret" in short.text, "hunter2" in short.text) == (422, True, False)
    faults = {"playerId": "7"}, {"gameId": "other"}, {"playerName": "x" * 65}, {"padding": "x" * 20_000}
    assert [ada.introduce(**each).status_code for each in faults] == [422, 404, 422, 413]
    assert ada.introduce().status_code == 200
    for response in (bob.introduce(), bob.ask_to_forget(), ada.introduce(alsoKnownAs=[bob.proof])):
        assert (response.status_code, int(response.headers["Retry-After"]) > 3000) == (429, True)
    assert 429 in {ada.introduce().status_code for _ in range(120)}


def test_the_page_of_results_can_be_asked_for_with_a_slash(door):
    response = door.client.get("daily/?rules=1", follow_redirects=True)
    assert (str(response.url), "taken on trust" in response.text) == (f"{door.url}/daily?rules=1", True)
    assert response.history[0].headers["location"] == "../daily?rules=1"
