"""Version 1.0.0, taken from git, beside this one: what it stored opens whole, and the two work together."""

import json

import pytest

from strata_game.bootstrap import open_for_command
from strata_rules.notation import name_cells
from tests.support.manual import follow
from tests.support.messages import SIX, envelope
from tests.support.releases import Release

WIN = ("play", "13000-001AX", "--moves", "c1 d1 c2")
CONSUME = ("consume", "--until-empty")
LEAVE_A_GAME_WAITING = """
from strata_game.game import Game
from strata_game.save_file import home_folder
from strata_game.saves import Saves
from strata_game.setups import Setup
from strata_rules.notation import read_code
game = Game(Saves(home_folder()))
game.put_down(game.act(game.begin(Setup.as_typed(read_code("13000-001AX"))), "c1", 1500), 2000)
"""


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    return Release("1.0.0", tmp_path_factory.mktemp("release"))


def without_new_keys(new, old):
    if isinstance(old, dict):
        return {key: without_new_keys(new[key], value) for key, value in old.items()}
    return [without_new_keys(*pair) for pair in zip(new, old, strict=True)] if isinstance(old, list) else new


def headline(report):
    names = (
        "sessions",
        "players",
        "won",
        "failed",
        "abandoned",
        "medianDurationMs",
        "mismatches",
        "deadLetters",
    )
    return {name: report[name] for name in (*names, "days")}


def test_a_save_opens_with_its_record_its_waiting_game_and_its_unsent_events(release, route, programs):
    route.declare()
    for moves in ("c1 d1 c2", "c1"):
        release.game(*WIN[:-1], moves, EVENT_TRANSPORT_DSN="")
    release.python("-c", LEAVE_A_GAME_WAITING)
    record = json.loads(release.game("stats", "--json"))
    events = [json.loads(line) for line in release.game("events", "--json").splitlines()]

    now = json.loads(programs.run("strata-relay", "stats", "--json").stdout)
    assert (len(record["latest"]), without_new_keys(now, record)) == (2, record)
    assert programs.events() == events

    game = open_for_command()
    [waiting] = game.waiting()
    assert (name_cells(waiting.moves), waiting.active_ms) == (["c1"], 2000)
    assert game.act(game.act(game.begin(waiting.setup), "d1", 3000), "c2", 4000).stars == 3
    game.close()
    programs.run("strata-relay", "send")
    sent = [message.body.decode() for message in route.drain()]
    assert (len(sent), sent[:2]) == (3, [event["raw"] for event in events])


def test_the_versions_exchange_events_and_the_new_consumer_takes_over(
    release, route, programs, store_url, tmp_path
):
    release.stats(*CONSUME)
    old_home = {"STRATA_HOME": str(tmp_path / "old")}
    release.game(*WIN, **old_home)
    programs.run("strata-relay", *WIN)
    programs.run("strata-relay", "play", "--campaign", "1", "--moves", "d4")
    route.send(envelope(playerId="someone-who-left"), envelope(stage="not a number"))
    release.stats(*CONSUME)
    release.stats("erase", "someone-who-left")
    before = json.loads(release.stats("report", "--json"))
    assert (before["sessions"], before["verified"], before["deadLetters"]) == (3, 2, 1)
    (tmp_path / "export.jsonl").write_text(release.stats("export"))

    # The upgraded consumer knows rules 2, so it verifies the campaign game that the old one could not.
    restored = {"STRATA_DATABASE_URL": f"sqlite:///{tmp_path}/restored.sqlite3"}
    programs.run("strata-stats", "import", tmp_path / "export.jsonl", **restored)
    for after in (programs.report(), programs.report(**restored)):
        assert (after["verified"], after["sessions"]) == (3, 3)
        days = [
            {name: day[name] for name in old} for day, old in zip(after["days"], before["days"], strict=True)
        ]
        assert headline(after | {"days": days}) == headline(before)

    release.game(*WIN, **old_home)
    route.send(envelope(playerId="someone-who-left"))
    programs.run("strata-stats", *CONSUME)
    after = programs.report()
    assert (after["sessions"], after["verified"], after["deadLetters"]) == (4, 4, 1)


def test_an_export_takes_an_operator_back_to_the_previous_release(programs, tmp_path):
    events = [SIX | {"seed": seed, "playerId": f"p{seed}"} for seed in range(4)]
    programs.run("strata-stats", "import", "-", stdin=json.dumps(events[:2]))
    programs.run("strata-stats", "prune", "--older-than", 0)
    programs.run("strata-stats", "import", "-", stdin=json.dumps([*events, {}]), status=1)
    programs.run("strata-stats", "erase", "p3")
    (export := tmp_path / "export.jsonl").write_text(programs.run("strata-stats", "export").stdout)

    previous, store = Release("3.0.0", tmp_path), {"STRATA_DATABASE_URL": f"sqlite:///{tmp_path}/back"}
    previous.python("-m", "strata_stats", "import", export, **store)
    there = json.loads(previous.python("-m", "strata_stats", "report", "--json", **store))
    assert (there["sessions"], there["players"], there["deadLetters"]) == (3, 3, 1)


def test_the_commands_in_its_manual_still_work(release, route, tmp_path):
    route.declare()
    pages = ("README.md", "docs/command-line.md", "docs/event.md", "docs/operating.md")
    output = "".join(follow(release.folder / page, tmp_path) for page in pages)
    expected = ("won: Linked in 3 pulses", "2 valid events", "2 stored", "2 (2 verified", "1 valid event")
    assert [words for words in expected if words not in output] == []
