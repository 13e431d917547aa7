import errno
import json
import re

import pytest

from strata_rules import campaign
from strata_rules.codes import board_code
from strata_rules.notation import CELL_NAMES
from tests.support.programs import NO_SOCKETS
from tests.support.sessions import WIN


def lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_a_dealt_board_is_won_by_what_solve_prints(relay):
    _, board = lines(relay("generate", "--stage", 4, "--count", 2, "--json"))
    assert board.items() > {"rules": 1, "grade": None}.items()
    [solution] = lines(relay("solve", board["code"], "--json"))
    assert len(solution["moves"]) == board["par"] >= 5
    moves = " ".join(solution["moves"])
    [played] = lines(relay("play", "--stage", 4, "--seed", board["seed"], "--moves", moves, "--json"))
    assert played.items() > {"outcome": "won", "stars": 3, "code": board["code"]}.items()


def test_a_graded_board_is_won_by_what_explain_prints(relay):
    boards = lines(relay("generate", "--grade", 3, "--seed", 1, "--count", 3, "--json"))
    assert [(board["rules"], board["grade"]) for board in boards] == [(3, 3)] * 3
    assert len({board["code"] for board in boards}) == 3
    board = boards[-1]
    assert lines(relay("generate", "--rules", 3, "--stage", 3, "--seed", board["seed"], "--json")) == [board]

    [walk] = lines(relay("explain", board["code"], "--json"))
    assert walk.items() > {"grade": 3, "reasoned": True}.items()
    moves = " ".join(name for step in walk["steps"] for name in step["pulses"])
    assert lines(relay("play", board["code"], "--moves", moves, "--json"))[0]["stars"] == 3
    text = " ".join(relay("explain", board["code"]).stdout.split())
    assert all(step["text"] in text for step in walk["steps"])


def test_the_text_drawing_shows_the_glass_and_beacons_of_the_json(relay):
    [board] = lines(relay("generate", "--grade", 5, "--seed", 0, "--json"))
    rows = relay("generate", "--grade", 5, "--seed", 0).stdout.splitlines()[3:8]
    brackets = {name: rows[int(name[1]) - 1][4 + 4 * "abcde".index(name[0])] for name in CELL_NAMES}
    assert [name for name in CELL_NAMES if brackets[name] in "[{"] == board["glass"] != []
    assert [name for name in CELL_NAMES if brackets[name] in "({"] == board["beacons"] != []


def test_explain_admits_when_it_had_to_search(relay):
    assert "search" in relay("explain", "151VT-YZJDQ").stderr
    assert lines(relay("explain", "151VT-YZJDQ", "--json"))[0]["reasoned"] is False


def test_the_daily_changes_rules_on_its_date_unless_told(relay):
    days = ("daily", "--date", "2027-01-03", "--days", 2, "--json")
    assert [(board["number"], board["rules"]) for board in lines(relay(*days))] == [(3, 1), (4, 2)]
    assert [board["rules"] for board in lines(relay(*days, "--rules", 1))] == [1, 1]


def test_the_campaign_is_listed_in_order_and_played_from_where_the_player_is(relay):
    boards = lines(relay("campaign", "--json"))
    assert [(board["number"], board["code"]) for board in boards] == [
        (board.number, board.code) for board in campaign.BOARDS
    ]
    listing = relay("campaign").stdout
    assert all(board["code"] in listing and board["chapter"] in listing for board in boards)
    for board in boards[:2]:
        relay("play", "--campaign", "--moves", relay("solve", board["code"]).stdout)
    [stats] = lines(relay("stats", "--json"))
    assert stats["campaign"].items() > {"boardsWon": 2, "nextBoard": 3}.items()


def test_a_code_typed_in_pairs_is_not_taken_for_moves(relay):
    codes = (board_code(1, 1, seed).replace("-", "").lower() for seed in range(10_000))
    code = next(code for code in codes if code[-2:] in CELL_NAMES)
    [played] = lines(relay("play", *re.findall("..", code), "--moves", "c3", "--json"))
    assert played["code"].replace("-", "").lower() == code


def test_solve_says_null_when_no_win_is_left(relay):
    lost = relay("solve", "13000", "001ax", "--moves", "c1 c1 c1 c1 c1 c1", "--json")
    assert lines(lost) == [{"moves": None, "ways": 0}]


def test_a_par_win_is_shared_alike_in_any_order(relay, tmp_path):
    stories = set()
    for moves in ("b4 b3 b3 d3 d3 d2 d2", "d2 d3 b3 d2 d3 b3 b4"):
        player = {"STRATA_HOME": str(tmp_path / moves)}
        relay("play", "15025-3S2J9", "--moves", moves, **player)
        stories.add(relay("replay", **player).stdout.splitlines()[-2])
    assert stories == {"⚡ Par in 0:00, with no undos"}


def test_looking_back_records_nothing(relay):
    relay("play", "13000-001AX", "--moves", WIN)
    [stats] = lines(relay("stats", "--json"))
    assert (stats["sessions"], stats["stages"][2]["threeStarWins"]) == (1, 1)
    short_id = stats["latest"][0]["sessionId"][-8:]
    assert short_id in relay("stats").stdout
    assert lines(relay("replay", short_id.upper(), "--json"))[0]["log"] == WIN.split()
    assert [event["state"] for event in lines(relay("events", "--json"))] == ["waiting"]


def test_nothing_opens_a_socket_unasked_even_with_a_built_in_server(programs):
    unasked = f"""{NO_SOCKETS}
from contextlib import suppress
from strata_game.cli import main
for line in (["play", "13000-001AX", "--moves", "{WIN}"], ["replay"], ["send"], ["doctor"], ["results"]):
    with suppress(SystemExit):
        main(line)
print("no socket yet", flush=True)"""
    environment = {"STRATA_SERVER": "http://127.0.0.1:1", "PYTHONIOENCODING": "ascii"}
    done = programs.run("strata-relay", "connect", "--yes", before=unasked, status=99, **environment)
    assert "Par in 0:00, with no undos" in done.stdout
    assert done.stdout.endswith("no socket yet\n")


@pytest.mark.parametrize(("rules", "groups"), [(1, 5 + 4), (2, 5 + 7)])
def test_simulate_repeats_itself(relay, rules, groups):
    simulate = ("simulate", "--rules", rules, "--boards", 1)
    [table] = lines(relay(*simulate, "--json"))
    assert [table] == lines(relay(*simulate, "--json"))
    assert len(table) == groups == len(relay(*simulate).stdout.splitlines()) - 1


def test_a_save_is_exported_for_its_owner_alone_and_imported_elsewhere(relay, tmp_path):
    file, elsewhere = tmp_path / "my save", {"STRATA_HOME": str(tmp_path / "elsewhere")}
    relay("play", "13000-001AX", "--moves", WIN)
    relay("export", file)
    assert file.stat().st_mode & 0o077 == 0
    assert "exists already" in relay("export", file, status=1).stderr
    relay("import", file, **elsewhere), relay("import", file, **elsewhere)
    assert relay("stats", "--json", **elsewhere).stdout == relay("stats", "--json").stdout


def test_validate_takes_the_games_schema_or_another(relay, tmp_path):
    relay("play", "13000-001AX", "--moves", WIN)
    events, schema = relay("events", "--json").stdout, tmp_path / "badge.json"
    schema.write_text('{"type": "object", "required": ["badge"]}')
    assert "1 valid event" in relay("validate", "-", stdin=events).stdout
    assert "badge: is missing" in relay("validate", "--schema", schema, "-", stdin=events, status=1).stdout


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("play 13000-001AY --moves c1", "typo"),
        ("play 3", "did you mean --stage 3"),
        ("play 13000-001AX --moves c1 d1", "in quotes"),
        ("solve 13000", "has 5"),
        ("solve https://relay.example.org/", "names no board"),
        ("generate --stage 6", "from 1 to 5"),
        ("generate --grade 6", "no grade 6"),
        ("generate --grade 1 --seed -1", "no seed -1"),
        ("generate --grade 1 --rules 1", "no grades"),
        ("generate --stage 1 --rules 9", "rules version 9"),
        ("generate --stage 1 --seed 2147483647 --count 2", "no seed 2147483648"),
        ("play --seed 4", "add --stage"),
        ("play 13000-001AX --daily", "more than one board"),
        ("play --campaign 0", "no campaign board 0"),
        ("play 13000-001AX --moves c1,z9", "'z9' is not a column"),
        ("play 13000-001AX --moves c1,a1", "Move 2, a1, is on stone"),
        ("play --daily 2500-01-01 --moves=", "not out yet"),
        ("daily --date 2026-12-31", "no daily"),
        ("daily --date 2027-01-03 --rules 2", "from 2027-01-04"),
        ("replay", "no such finished session"),
        ("forget --yes", "knows no statistics server"),
        ("connect ftp://user:hunter2@host", "amqp://"),
    ],
)
def test_bad_input_is_one_sentence_and_records_nothing(relay, arguments, words):
    done = relay(*arguments.split(), status=1)
    assert (done.stdout, done.stderr.count("\n")) == ("", 1)
    assert words in done.stderr
    assert "hunter2" not in done.stderr
    assert relay("events").stdout == ""


def test_a_data_folder_that_cannot_be_written_is_explained(relay, tmp_path):
    (tmp_path / "file").touch()
    assert "set STRATA_HOME" in relay("stats", status=1, STRATA_HOME=str(tmp_path / "file/home")).stderr


def test_a_reader_that_stops_early_is_not_taken_for_a_full_disk(relay, monkeypatch):
    def closed_pipe(*_):
        raise BrokenPipeError(errno.EPIPE, "Broken pipe")

    monkeypatch.setattr("click.echo", closed_pipe)
    assert relay("stats", status=1).stderr == ""


def test_no_display_points_to_the_commands_that_need_none(programs, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER", "XDG_RUNTIME_DIR"):
        monkeypatch.delenv(name, raising=False)
    done = programs.run("strata-relay", status=1)
    assert done.stdout == ""
    assert done.stderr.count("\n") == 1
    assert "no display" in done.stderr


def test_explain_gives_the_key_to_its_drawing_and_what_each_height_needs(relay):
    shown = relay("explain", "2D0Q7-8QKXQ").stdout
    assert ". low  o resonant  * charged  ^ high\n[ ] glass" in shown
    assert "A low tile needs one pulse to reach 0 (resonant), and a high one two." in shown
