"""What an operator types or pastes: blanks are refused, and stray spaces and capitals are forgiven."""

from datetime import UTC, datetime

import pytest

from tests.support.advice import commands_in
from tests.support.messages import envelope, take

pytestmark = pytest.mark.parametrize("store_url", ["sqlite"], indirect=True)

NOON = datetime(2027, 1, 2, 12, tzinfo=UTC)


@pytest.mark.parametrize("blank", ["", " \t"])
def test_a_blank_kind_or_game_is_refused_and_everything_is_kept(database, stats, blank):
    take(database, envelope("m", playerId="p"), envelope(stage=0))
    for command in (
        "dead-letters list --kind",
        "dead-letters retry --source queue --kind",
        "dead-letters remove --source queue --kind",
        "erase p --game",
        "remove-flood --around m --game",
    ):
        *_, option = words = command.split()
        assert f"'{option}': it is empty" in stats(*words, blank, status=2).stderr
    assert stats.report().items() > {"sessions": 1, "deadLetters": 1}.items()


def test_a_kind_and_a_source_are_understood_as_they_are_pasted(database, stats):
    take(database, envelope(stage=0), envelope(raw=b"{"))
    assert stats("dead-letters", "remove", "--kind", " Schema ", "--source", "Queue").stdout == "1 removed\n"


def test_a_player_and_their_game_are_understood_as_they_are_pasted(database, stats):
    take(database, envelope(playerId="p"), envelope(playerId="p", gameId="other"))
    stats("erase", " p\n", "--game", " g ")
    assert [stage["gameId"] for stage in stats.report()["stages"]] == ["other"]


def test_a_choice_among_many_games_fits_on_a_screen(database, stats):
    take(database, *(envelope(gameId=f"game {number}") for number in range(30)), at=NOON)
    span = "--from", "2027-01-02 11:00 utc", "--to", "2027-01-02 13:00 UTC"
    assert len(commands_in(stats("remove-flood", *span, status=1).stderr)) == 10


@pytest.mark.usefixtures("store_url")
@pytest.mark.parametrize(("name", "fault"), [("missing.jsonl", "does not exist"), (".", "is a directory")])
def test_only_a_file_that_exists_can_be_imported(stats, tmp_path, name, fault):
    assert fault in stats("import", tmp_path / name, status=2).stderr
