from datetime import UTC, date, datetime, timedelta

import pytest

from strata_events.lines import write_line
from strata_stats import times
from tests.support.messages import daily_win, envelope

NOW = datetime.now(UTC)
OLD = NOW - timedelta(40)
PLAYER = "an-old-player"
THEIRS = envelope("old", playerId=PLAYER, playerName="Old Name", sessionId="s", outcome="failed", hints=1)


@pytest.fixture
def report(stats, store_url):
    """The figures of a store that has old and new sessions, and old and new dead letters."""
    stats.store(THEIRS, envelope(), envelope(stage=0), at=OLD, status=1)
    stats.store(
        envelope(completedAt="2026-01-01T00:00:00Z"),
        daily_win(date(2027, 1, 1), "Ada"),
        envelope(stage=0),
        status=1,
    )
    return stats.report()


def test_pruning_removes_by_arrival_and_changes_no_figure(stats, report):
    exported = stats("export").stdout
    assert "sessions: 2; dead letters: 1" in stats("prune", "--older-than", 30, "--dry-run").stdout
    assert stats("export").stdout == exported

    assert "sessions: 2; dead letters: 1" in stats("prune", "--older-than", 30).stdout
    assert stats.report() == report | {"deadLetters": 1}
    assert [word for word in (PLAYER, "Old Name") if word in stats("export").stdout] == []
    stats("rebuild")
    assert stats.report() == report | {"deadLetters": 1}


def test_a_pruned_player_is_not_new_is_not_counted_twice_and_can_be_erased(stats, report):
    stats("prune", "--older-than", 30)
    under_a_new_message_id = envelope(raw=THEIRS.body)
    today = envelope(playerId=PLAYER, completedAt=times.now().isoformat())
    assert stats.store(THEIRS, under_a_new_message_id, today).startswith("1 stored, 2 duplicate")
    assert stats.report()["retention"].items() > {"new": 2, "returning": 1}.items()

    exported = stats("export").stdout
    assert "sessions: 2;" in stats("erase", PLAYER).stdout
    stats("import", "-", stdin=exported)
    assert stats.report().items() > {"sessions": report["sessions"] - 1, "players": 1}.items()


def test_the_export_of_a_pruned_store_restores_its_figures_even_over_an_older_backup(stats, report, tmp_path):
    secret = {"STRATA_SIGNING_SECRET": "s"}
    older = stats("export", **secret).stdout
    stats("prune", "--older-than", 0)
    newer = stats("export", **secret).stdout
    for name, backups in {"alone": [newer], "after": [older, newer], "before": [newer, older]}.items():
        other = {"STRATA_DATABASE_URL": f"sqlite:///{tmp_path}/{name}"}
        for backup in backups:
            stats("import", "-", stdin=backup, **other, **secret)
        assert stats.report(**other) | {"deadLetters": 2} == report


@pytest.mark.usefixtures("store_url")
def test_a_pruned_session_is_known_by_its_message_id_alone_and_by_its_session_id_only_in_its_game(stats):
    bare = envelope()
    stats.store(bare, envelope(gameId="a", sessionId="bc"), at=OLD)
    stats("prune", "--older-than", 30)
    assert stats.store(bare, envelope(bare.message_id, sessionId="new")).startswith("0 stored, 2 duplicate")
    others = envelope(gameId="b", sessionId="bc"), envelope(gameId="ab", sessionId="c")
    assert stats.store(*others).startswith("2 stored, 0 duplicate")


def test_a_session_that_two_stores_took_under_different_message_ids_counts_once_when_merged(stats, tmp_path):
    def export_of(name, *pruning):
        store = {"STRATA_DATABASE_URL": f"sqlite:///{tmp_path}/{name}"}
        stats.store(envelope(name, sessionId="s"), at=OLD, **store)
        if pruning:
            stats("prune", *pruning, **store)
        return stats("export", **store).stdout

    whole, first, second = export_of("a"), *(export_of(name, "--older-than", 30) for name in "bc")
    for number, files in enumerate([[whole, first], [first, whole], [first, second], [first + second]]):
        merged = {"STRATA_DATABASE_URL": f"sqlite:///{tmp_path}/{number}"}
        for file in files:
            stats("import", "-", stdin=file, **merged)
        assert stats.report(**merged)["sessions"] == 1


def test_a_pruned_line_is_checked_like_any_other(stats):
    stats.store(envelope(), at=OLD)
    stats("prune", "--older-than", 1)
    line = stats("export").stdout
    assert "not signed" in stats("import", "-", stdin=line, status=1, STRATA_SIGNING_SECRET="s").stderr
    assert "event.turns" in stats("import", "-", stdin=line.replace(":6,", ":-6,"), status=1).stderr


def test_pruning_gives_the_space_back_and_leaves_no_name(stats, home):
    sessions = (envelope(playerId=PLAYER, playerName="Old Name", extra="x" * 2000) for _ in range(1000))
    stats("import", "-", stdin="\n".join(write_line(each, receivedAt=OLD.isoformat()) for each in sessions))
    stats("prune", "--older-than", 30)
    files = b"".join(path.read_bytes() for path in home.iterdir())
    assert (len(files) < 500_000, b"Old Name" in files, PLAYER.encode() in files) == (True, False, False)
