"""`import` takes whatever `validate` takes."""

import json
import random
import re

import pytest
from click.testing import CliRunner

from strata_events.cli import main
from strata_events.lines import write_line
from tests.support.messages import SIX, envelope

SHAPES = {
    "lines": lambda events: "\n".join(map(json.dumps, events)),
    "array": json.dumps,
    "indented array": lambda events: json.dumps(events, indent=2, sort_keys=True),
    "array with an item on each line": lambda events: "[\n" + ",\n".join(map(json.dumps, events)) + "\n]\n",
    "indented objects": lambda events: "\n".join(json.dumps(each, indent="\t") for each in events),
    "an array on each line": lambda events: f"{json.dumps(events[:9])}\n[]\n{json.dumps(events[9:])}",
    "envelopes with no headers": lambda events: json.dumps(
        [{"headers": {}, "body": each} for each in events]
    ),
}


def five_hundred():
    """Many are alike in every field, as the events of a game that sends only the six can be."""
    chance = random.Random(6)
    return [
        SIX | {"stage": chance.randint(1, 5), "outcome": chance.choice(["won", "failed"])} | extra
        for extra in [{}, {"playerId": "Zoë", "state": "withheld", "deadLetter": 1, "receivedAt": "x"}] * 250
    ]


@pytest.mark.parametrize("shape", SHAPES)
def test_plain_bodies_are_stored_once_in_any_shape_that_validates(stats, shape):
    text = SHAPES[shape](events := five_hundred())
    schema = "strata_events.contract:SessionCompleted"
    assert "500 valid" in CliRunner().invoke(main, ["validate", "--schema", schema, "-"], text).stdout
    assert stats("import", "-", stdin=text).stdout.startswith("500 stored, 0 duplicate, 0 dead")
    again = SHAPES["lines"]([*reversed(events), SIX])
    assert stats("import", "-", stdin=again).stdout.startswith("1 stored, 500 duplicate, 0 dead")
    wins = 1 + sum(each["outcome"] == "won" for each in events)
    assert stats.report().items() > {"sessions": 501, "won": wins, "deadLetters": 0}.items()


def test_a_session_id_makes_copies_one_game_however_they_came(database, stats):
    stats.store(envelope(sessionId="queued"))
    events = [SIX | {"sessionId": each} for each in ("queued", "new", "new")]
    assert stats("import", "-", stdin=json.dumps(events)).stdout.startswith("1 stored, 2 duplicate")
    assert stats("import", "-", stdin=stats("export").stdout).stdout.startswith("0 stored, 2 duplicate")


def test_a_bad_item_is_named_by_its_line_and_holds_up_no_other(stats):
    items = [json.dumps(SIX | {"seed": seed}) for seed in range(4)]
    items[1:3] = json.dumps(SIX | {"stage": 0}), "{'seed': 2}"
    for _ in range(2):
        done = stats("import", "-", stdin="[\n  " + ",\n  ".join(items) + "\n]", status=1)
    assert re.findall("line .", done.stderr) == ["line 3", "line 4"]
    assert ("stage" in done.stderr, stats.report()["sessions"]) == (True, 2)
    assert [letter["kind"] for letter in stats.letters()] == ["schema", "unreadable-line"]


def test_an_array_that_was_cut_short_fails(stats):
    done = stats("import", "-", stdin=json.dumps([SIX, SIX])[:-1], status=1)
    assert ("']'" in done.stderr, stats.report()["sessions"], stats.letters()) == (True, 2, [])


def test_a_plain_body_does_not_get_round_the_signing_secret(stats):
    text = f"{json.dumps(SIX)}\n{write_line(envelope(headers={'message_id': None}))}"
    assert "0 stored" in stats("import", "-", stdin=text, status=1, STRATA_SIGNING_SECRET="s").stdout
    assert {letter["kind"] for letter in stats.letters()} == {"signature"}


def test_an_events_id_is_the_same_in_every_spelling_and_every_release(stats):
    event = SIX | {"completedAt": "2027-01-02T10:00:00Z", "biome": "ice"}
    respelt = event | {"completedAt": "2027-01-02T15:30:00.000+05:30", "turns": 6.0, "playerId": None}
    for each in (event, respelt, event | {"biome": "sand"}):
        stats("import", "--add", "-", stdin=json.dumps(each))
    exported = stats("export").stdout.splitlines()[1:-1]
    assert [json.loads(line)["headers"]["message_id"][:8] for line in exported] == ["f42a2d5e", "6d813987"]


def test_the_report_says_how_many_sessions_its_tables_leave_out(stats):
    stats.store(envelope(playerId="p"))
    assert "In no table" not in stats("report").stderr
    stats.store(envelope(playerId="p", mode="custom"), envelope(playerId="p", mode="daily"))
    assert "opened by a code: 2." in stats("report").stderr


def test_sessions_of_the_campaign_or_past_the_end_of_a_table_are_not_taken_for_dailies(stats, monkeypatch):
    stats.store(envelope(stage=1), envelope(stage=2), envelope(campaignBoard=1))
    assert "In no table" not in stats("report").stderr
    monkeypatch.setattr("strata_stats.reports.stages._MOST_STEPS", 1)
    assert "In no table" not in stats("report").stderr


@pytest.mark.parametrize(("fields", "lacking"), [({}, "playerId"), ({"playerId": "p"}, "completedAt")])
def test_the_report_names_the_field_that_a_file_lacks_and_how_to_add_it(stats, fields, lacking):
    stats("import", "-", stdin=json.dumps(SIX | fields))
    [told] = stats("report").stderr.splitlines()
    assert f"Send `{lacking}` in each event" in told
    assert "offers to replace the earlier import" in told
