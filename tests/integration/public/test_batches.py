"""Requests share the listener's work, and still get their own answers."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor

from strata_stats.store.players import secrets
from strata_stats.web.public import intake, registry
from tests.support.listener import Stranger

ANOTHER_PLAYER = f"refused: {registry.ANOTHER_PLAYER.reason}"


def test_each_request_of_a_crowd_gets_the_answers_to_its_own_lines(open_door, database, route):
    client = open_door(database=database).client
    crowd = [Stranger(f"Player {number}", client) for number in range(40)]

    def play(number):
        me, chance, accepted = crowd[number], random.Random(number), []
        for _ in range(5):
            authors = [me, *chance.choices([me, crowd[number - 1]], k=chance.randrange(4))]
            wins = [author.win() for author in authors]
            assert me.send(*wins) == ["accepted" if author is me else ANOTHER_PLAYER for author in authors]
            accepted += [win.body for win, author in zip(wins, authors, strict=True) if author is me]
        return accepted

    with ThreadPoolExecutor(len(crowd)) as pool:
        accepted = [body for bodies in pool.map(play, range(len(crowd))) for body in bodies]
    assert sorted(envelope.body for envelope in route.drain()) == sorted(accepted)


def test_a_known_player_needs_no_transaction(open_door, database, monkeypatch):
    ada = Stranger("Ada", open_door(database=database).client)
    assert ada.send(ada.win()) == ["accepted"]
    monkeypatch.setattr(database, "reading", None)
    monkeypatch.setattr(database, "writing", None)
    assert ada.send(ada.win()) == ["accepted"]


def test_an_async_reader_that_fails_changes_no_answer(door, monkeypatch):
    async def find_nothing(*_):
        return {}

    ada, bo = Stranger("Ada", door.client), Stranger("Bo")
    assert ada.send(ada.win()) == ["accepted"]
    monkeypatch.setattr(secrets, "owners_from_the_loop", find_nothing)
    assert ada.send(bo.win(), ada.win()) == [ANOTHER_PLAYER, "accepted"]


def test_pages_are_served_while_a_slow_request_is_being_judged(door, monkeypatch):
    began, served, admit, slow_lines = threading.Event(), threading.Event(), intake.admit, []

    def admit_slowly_until_served(line, *others):
        began.set()
        if not served.wait(0.02):
            slow_lines.append(line)
        return admit(line, *others)

    monkeypatch.setattr(intake, "admit", admit_slowly_until_served)
    ada = Stranger("Ada", door.client)
    with ThreadPoolExecutor(1) as pool:
        answers = pool.submit(ada.send, *[ada.win() for _ in range(100)])
        assert began.wait(10)
        assert door.client.get("openapi.json").is_success
        served.set()
        assert answers.result() == ["accepted"] * 100
    assert len(slow_lines) < 100
