"""A backup is whole or says that it is not, and restoring one undoes no decision about a player."""

import json
import re
import shutil
import subprocess
from contextlib import closing
from datetime import UTC, date, datetime

import pytest

from strata_events import Signer
from strata_stats.ingest import stamps
from strata_stats.maintenance import erasure, exporting, importing, pruning, records, retrying
from strata_stats.reports.results import results
from strata_stats.store import dead_letters, stamp_keys
from strata_stats.store.engine.database import Database
from strata_stats.store.players import secrets
from strata_stats.store.players.players import Player, hash_id
from tests.support.messages import daily_win, envelope, take
from tests.support.programs import ROOT, dying

DAY, NOON = date(2027, 1, 2), datetime(2027, 1, 2, 12, tzinfo=UTC)
sqlite_only = pytest.mark.parametrize("store_url", ["sqlite"], indirect=True)


@pytest.fixture
def restored(tmp_path):
    return {"STRATA_DATABASE_URL": f"sqlite:///{tmp_path}/restored.sqlite3"}


@pytest.fixture
def backup(database, stats):
    """Two erasures, one pruned session, five whole ones and a dead letter."""
    take(database, envelope(), at=NOON.replace(year=2000))
    take(database, *(envelope() for _ in range(5)), envelope(stage=0), at=NOON)
    stats("prune", "--older-than", 3650)
    for player in ("first-to-leave", "second-to-leave"):
        stats("erase", player)
    return stats("export").stdout


@sqlite_only
def test_an_export_that_is_cut_anywhere_fails_and_a_whole_copy_mends_it(backup, stats, restored):
    ends = [index for index, character in enumerate(backup) if character == "\n"]
    for cut in [*ends[:-1], *(end - 20 for end in ends[1:])]:
        assert "incomplete" in stats("import", "-", stdin=backup[:cut], status=1, **restored).stderr
    stats("import", "-", stdin=backup, **restored)
    assert stats("export", **restored).stdout == backup


@sqlite_only
@pytest.mark.parametrize(
    ("lost", "missing"),
    [
        (slice(5, None), ["3 of its 5 sessions", "1 of its 1 pruned", "1 of its 1 dead", "last line"]),
        (slice(1, 2), ["1 of its 2 other records"]),
        (slice(4, 6), ["2 of its 5 sessions"]),
        (slice(0, 4), ["first line"]),
    ],
    ids=["the end", "an erasure", "the middle", "the start"],
)
def test_an_incomplete_export_says_what_is_missing_even_beside_a_whole_one(backup, stats, lost, missing):
    kept = backup.splitlines(keepends=True)
    del kept[lost]
    for file in ("".join(kept), "".join(kept) + backup, backup + "".join(kept)):
        said = stats("import", "-", stdin=file, status=1).stderr
        assert ([each for each in missing if each not in said], said.count(" its ")) == ([], len(missing))


@sqlite_only
def test_what_a_killed_export_leaves_does_not_restore(backup, stats, programs, restored, tmp_path):
    killed = dying("strata_stats.maintenance.lines:letter_line")
    left = programs.run("strata-stats", "export", before=killed, status=-9).stdout
    for file in (left, " \r\n"):
        assert "empty" in stats("import", "-", stdin=file, status=1, **restored).stderr
    assert list(tmp_path.glob("restored*")) == []


def test_the_export_of_an_empty_store_is_complete(database, stats, restored):
    assert stats("import", "-", stdin=stats("export").stdout, **restored).stderr == ""


def test_an_export_of_an_earlier_release_is_not_called_complete(stats):
    assert "2.0.0" in stats("import", ROOT / "tests/formats/export-2.jsonl").stderr


@pytest.mark.parametrize("kind", ["jsonl", "csv"])
def test_an_export_is_one_moment_of_a_busy_store(database, stats, monkeypatch, kind):
    take(database, envelope("a"), envelope("b", playerId="leaving"), envelope("c"), at=NOON)
    take(database, envelope("waiting"), signer=Signer("s"), at=NOON)
    before, read_page = stats("export", "--format", kind).stdout, exporting.sessions.page_after

    def change_everything_between_pages(connection, after, limit):
        if after == 1:
            list(retrying.retry(database, dead_letters.read(database), None))
            erasure.erase(database, "leaving")
            list(pruning.prune(database, datetime.now(UTC)))
            take(database, envelope("new"))
        return read_page(connection, after, 1)

    with monkeypatch.context() as busy:
        busy.setattr(exporting.sessions, "page_after", change_everything_between_pages)
        assert stats("export", "--format", kind).stdout == before
    assert stats("export", "--format", kind).stdout != before


def test_a_store_of_many_batches_is_pruned_exported_and_restored_whole(
    database, stats, restored, monkeypatch
):
    for module, size in [(pruning, "_BATCH"), (records, "_PAGE"), (importing, "_BATCH_VALUES")]:
        monkeypatch.setattr(module, size, 2)
    owners = {hash_id(f"secret of {name}"): Player(hash_id(name), "g") for name in "abcde"}
    with database.writing() as connection:
        secrets.bind(connection, owners)
    take(database, *(envelope() for _ in range(5)), at=NOON.replace(year=2000))
    take(database, *(envelope() for _ in range(5)), at=NOON)
    assert list(pruning.prune(database, NOON)) == [2, 2, 1]
    assert "10 stored" in stats("import", "-", stdin=stats("export").stdout, **restored).stdout
    with closing(Database(restored["STRATA_DATABASE_URL"])) as new, new.reading() as connection:
        assert secrets.owners(connection, owners) == owners


@pytest.mark.parametrize("way", ["import", "carry-over"])
def test_events_that_wait_in_the_queue_keep_their_arrival_through_a_restore(database, stats, restored, way):
    stats("import", "-", stdin=stats("export").stdout, **restored)
    waiting = stamps.stamped(envelope(), 1234, stamp_keys.obtain(database))
    stats(way, "-", stdin=stats("export").stdout, **restored)
    with closing(Database(restored["STRATA_DATABASE_URL"])) as new:
        assert [at.timestamp() for at in stamps.arrival_times(new, [waiting], NOON)] == [1.234]


@pytest.fixture
def decided_since(database, stats, restored):
    """The restored store holds four players, of whom three have been dealt with since its backup."""
    wins = {name: daily_win(DAY, name) for name in ("Erased", "Banned", "Hidden", "Fine")}
    take(database, *wins.values(), daily_win(DAY, "Erased", turns="x"), at=NOON)
    stats("import", "-", stdin=stats("export").stdout, **restored)
    stats("erase", "id-of-Erased")
    stats("ban", wins["Banned"].message_id)
    stats("hide-name", wins["Hidden"].message_id)
    take(database, daily_win(DAY, "Newcomer"), at=NOON)


def public_names(restored):
    with closing(Database(restored["STRATA_DATABASE_URL"])) as database:
        return sorted(str(leader.name) for leader in results(database, DAY, NOON).top)


@pytest.mark.usefixtures("decided_since")
@pytest.mark.parametrize("given_as", ["url", "path", "standard input"])
def test_one_command_carries_over_erasures_bans_and_hidden_names(
    stats, store_url, restored, tmp_path, given_as
):
    (later := tmp_path / "later 100%.jsonl").write_text(stats("export").stdout, encoding="utf-16")
    path = store_url.removeprefix("sqlite:///") if "sqlite" in store_url else later
    source = {"url": store_url, "path": path, "standard input": "-"}[given_as]
    assert len(public_names(restored)) == 4
    with closing(Database(restored["STRATA_DATABASE_URL"])) as running_service:
        running_service.migrate()
        for _ in range(2):
            said = stats("carry-over", source, stdin=later.read_bytes(), **restored).stdout
        files = b"".join(each.read_bytes() for each in tmp_path.glob("restored*"))
    assert ("bans: 2" in said, "nicknames: 1" in said) == (True, True)
    assert (public_names(restored), b"Erased" in files, b"Banned" in files) == (
        ["Fine", "None"],
        False,
        False,
    )
    assert "1 erased" in stats.store(daily_win(DAY, "Banned"), **restored)


@sqlite_only
@pytest.mark.usefixtures("decided_since")
def test_carrying_over_fails_unless_its_source_can_be_believed(stats, restored, tmp_path):
    later = stats("export").stdout
    for source, stdin, secret, cause in [
        ("-", "", "", "neither"),
        ("-", json.dumps(json.loads(envelope().body)), "", "neither"),
        ("-", later, "s", "not signed"),
        (tmp_path / "typo", "", "", "No such file"),
        (f"sqlite:///{tmp_path}/typo", "", "", "check SOURCE"),
        (ROOT / "tests/formats/saves-1.sqlite3", "", "", "another program"),
        (tmp_path / "restored.sqlite3", "", "", "itself"),
    ]:
        done = stats("carry-over", source, stdin=stdin, status=1, STRATA_SIGNING_SECRET=secret, **restored)
        assert (cause in done.stderr, len(public_names(restored))) == (True, 4), done.stderr
    cut = "".join(later.splitlines(keepends=True)[:2])
    assert "2 of its 3 other" in stats("carry-over", "-", stdin=cut, status=1, **restored).stderr


@pytest.mark.parametrize(
    ("released", "erasures"),
    [
        ("export-1.jsonl", 1),
        ("statistics-0001.sqlite3", 1),
        ("export-2.jsonl", 2),
        ("statistics-0002.sqlite3", 2),
    ],
)
def test_what_either_release_wrote_can_be_carried_over(stats, tmp_path, released, erasures):
    stats.store(envelope())
    source = shutil.copy(ROOT / "tests/formats" / released, tmp_path)
    assert f"bans: {erasures};" in stats("carry-over", source).stdout
    assert stats.report()["sessions"] == 1


@sqlite_only
@pytest.mark.usefixtures("decided_since")
def test_the_grep_from_the_manual_of_2_0_still_carries_erasures_over(stats, restored):
    command = ["grep", '^{"headers": {"type": "strata.player.erased']
    erasures = subprocess.run(command, input=stats("export").stdout, text=True, capture_output=True).stdout
    stats("import", "-", stdin=erasures, **restored)
    assert public_names(restored) == ["Fine", "Hidden"]


@sqlite_only
@pytest.mark.parametrize("command", [["ban"], ["remove-flood", "--around"]], ids=" ".join)
def test_moderating_leaves_no_nickname_in_the_files(database, stats, tmp_path, command):
    take(database, win := daily_win(DAY, "Rude Name"), at=NOON)
    stats(*command, win.message_id)
    assert [file.name for file in tmp_path.glob("store*") if b"Rude Name" in file.read_bytes()] == []


@sqlite_only
def test_an_incomplete_export_still_overwrites_whom_it_erases(database, stats, restored, tmp_path):
    stats.store(envelope(), **restored)
    stats("erase", "id-of-Leaving", **restored)
    take(database, daily_win(DAY, "Leaving"), at=NOON)
    cut = "".join(stats("export", **restored).stdout.splitlines(keepends=True)[:-1])
    stats("import", "-", stdin=cut, status=1)
    assert [file.name for file in tmp_path.glob("store*") if b"Leaving" in file.read_bytes()] == []


def test_a_session_that_only_an_earlier_release_accepted_is_restored(stats):
    rounded = envelope(seed=2.0**60)
    assert stats.store(rounded, at=NOON).startswith("1 stored")
    assert stats.store(envelope(seed=2.0**60), status=1).startswith("0 stored")


@sqlite_only
def test_an_export_leaves_no_old_copy_of_a_player_who_was_erased_while_it_read(
    database, stats, tmp_path, monkeypatch
):
    def erase_meanwhile(*_):
        erasure.erase(database, "id-of-Leaving")
        assert not database.scrub(0)
        return {}

    take(database, daily_win(DAY, "Leaving"), at=NOON)
    monkeypatch.setattr(exporting.pruned, "page_after", erase_meanwhile)
    stats("export")
    assert [file.name for file in tmp_path.glob("store*") if b"Leaving" in file.read_bytes()] == []


@pytest.mark.parametrize("exported_under", ["", "old"])
def test_a_backup_under_another_secret_is_refused_whole(stats, restored, tmp_path, exported_under):
    stats.store(envelope(playerId="pruned"), envelope(gameId="other", playerId="banned-player"))
    stats("prune", "--older-than", 0)
    stats("erase", "banned-player")
    stats.store(envelope(playerId="whole"))
    backup = stats("export", STRATA_SIGNING_SECRET=exported_under).stdout
    refusal = stats("import", "-", stdin=backup, status=1, STRATA_SIGNING_SECRET="new", **restored).stderr
    assert re.search("Nothing was imported.*not signed.*STRATA_SIGNING_SECRET", refusal)
    assert not (tmp_path / "restored.sqlite3").exists()
    stats("import", "-", stdin=backup, STRATA_SIGNING_SECRET=exported_under, **restored)
    assert stats.report(**restored) == stats.report()
