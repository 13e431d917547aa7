import base64
import json
import shutil
from datetime import date

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from strata_events.envelope import Envelope
from strata_events.signing import Signer
from strata_stats.errors import StoreError
from strata_stats.figures import Scope
from strata_stats.store import dead_letters, erasing, tables, totals
from strata_stats.store.database import REVISION, Database
from tests.support.messages import SIX, daily_win, envelope, take
from tests.support.programs import ROOT

FIRST = envelope("m1", sessionId="s1", completedAt="2027-01-03T10:00:00Z")
SAME = {
    "sessionId": "s1",
    "completedAt": "2027-01-03T11:00:00+01:00",
    "seed": 42.0,
    "par": None,
    "unknown": 1,
}


@pytest.mark.parametrize("together", [True, False], ids=["one batch", "two batches"])
@pytest.mark.parametrize(
    ("second", "fate"),
    [
        (FIRST, "duplicate"),
        (envelope("m1", **SAME), "duplicate"),
        (envelope("m2", **SAME), "duplicate"),
        (envelope("m1", **SAME | {"turns": 7}), "dead"),
        (envelope("m2", **SAME | {"turns": 7}), "dead"),
        (envelope("m1", **SAME | {"sessionId": "s2"}), "dead"),
        (envelope("m2", **SAME | {"sessionId": "s2"}), "stored"),
        (envelope("m2", **SAME | {"gameId": "other"}), "stored"),
        (envelope("s1"), "stored"),
    ],
    ids=range(9),
)
def test_either_key_finds_a_duplicate_or_a_conflict(database, second, fate, together):
    fates = take(database, FIRST, second) if together else take(database, FIRST) + take(database, second)
    assert fates == ["stored", fate]
    assert {stage.mean_turns for stage in totals.stages(database, Scope())} == {6}
    assert totals.overview(database, Scope()).sessions == 1 + (fate == "stored")


def test_equal_bodies_with_their_own_message_ids_are_two_sessions(database):
    assert take(database, envelope(), envelope()) == ["stored", "stored"]


def test_the_largest_values_fit_both_databases(database):
    largest = {
        "seed": -(2**63),
        "stage": 10**6,
        "turns": 10**6,
        "durationMs": 10**11,
        "playerName": "\\\t\n😀" * 16,
    }
    times = {"startedAt": "1970-01-01T00:00:00+23:59", "completedAt": "2999-12-31T23:59:59-23:59"}
    message = envelope("😀" * 255, sessionId="😀" * 128, gameId="😀" * 64, **largest, **times)
    assert take(database, message) + take(database, message) == ["stored", "duplicate"]
    assert totals.overview(database, Scope()).days[0].date == date(3000, 1, 1)


PLAYER = "0123456789abcdef0123456789abcdef"


@pytest.mark.parametrize(
    "theirs",
    [
        envelope(playerId=PLAYER),
        envelope(playerId=PLAYER, stage=0),
        envelope(player_id=PLAYER, stage=0),
        envelope(raw=json.dumps(SIX | {"playerId": PLAYER}).encode()[:-1]),
        envelope(raw=json.dumps(SIX | {"playerId": PLAYER}).encode("utf-16")),
        Envelope(rb"O:1:\"A\":1:{s:8:\"playerId\";s:32:\"%b\";}" % PLAYER.encode(), {}),
        Envelope(base64.b64encode(b'O:1:"A":1:{s:2:"\xff\0";s:32:"%b";}' % PLAYER.encode()), {}),
    ],
    ids=["valid", "invalid", "snake case", "cut short", "UTF-16", "PHP", "PHP in base64"],
)
def test_an_erased_player_leaves_nothing_and_cannot_come_back(database, theirs):
    take(database, theirs, envelope(playerId="someone-else"), envelope(playerId="someone-else", stage=0))
    assert sum(erasing.erase(database, PLAYER)) == 1
    assert take(database, theirs) == ["erased"]
    assert (totals.overview(database, Scope()).sessions, len(list(dead_letters.read(database)))) == (1, 1)


def test_erasing_a_short_id_spares_other_peoples_dead_letters(database):
    take(database, envelope(raw=b'{"playerId": 42, '), envelope(raw=b'{"playerId": "7", "seed": 42, '))
    assert erasing.erase(database, "42") == (0, 1)
    assert take(database, envelope(raw=b'{"seed": "42"')) == ["dead"]


def test_erasing_leaves_no_trace_in_an_sqlite_file(tmp_path):
    database = Database(f"sqlite:///{tmp_path}/store")
    database.migrate()
    take(database, daily_win(date(2027, 1, 1), "forget-me"))
    erasing.erase(database, "id-of-forget-me")
    assert not any(b"forget-me" in path.read_bytes() for path in tmp_path.glob("store*"))


def test_the_migrations_give_the_declared_tables(database):
    with database.reading() as connection:
        context = MigrationContext.configure(connection)
        assert context.get_current_revision() == REVISION
        assert compare_metadata(context, tables.metadata) == []


def test_a_reader_cannot_write_and_a_newer_store_is_refused(database):
    upgrade = "UPDATE alembic_version SET version_num = '9999'"
    with pytest.raises(StoreError, match=r"read-?only"), database.reading() as connection:
        connection.exec_driver_sql(upgrade)
    with database.writing() as connection:
        connection.exec_driver_sql(upgrade)
    with pytest.raises(StoreError, match="newer"):
        database.migrate()


@pytest.mark.parametrize(
    "url",
    ["mysql://u:hunter2@h/d", "postgresql://u:a@hunter2@h/d", "postgresql://u:a@h:hunter2", "sqlite://", "x"],
)
def test_a_bad_url_is_explained_without_its_password(programs, url):
    said = programs.run("strata-stats", "report", status=1, STRATA_DATABASE_URL=url).stderr
    assert ("is not valid" in said, "hunter2" in said) == (True, False)


def test_a_store_from_release_1_0_opens_whole(programs, home):
    home.mkdir()
    shutil.copy(ROOT / "tests/formats/statistics-0001.sqlite3", home / "statistics.sqlite3")
    exported = programs.run("strata-stats", "export").stdout
    assert exported == (ROOT / "tests/formats/export-1.jsonl").read_text()
    assert programs.report().items() > {"sessions": 4, "verified": 3, "deadLetters": 1}.items()


def test_a_fault_of_our_own_makes_a_dead_letter_and_not_a_crash(database, monkeypatch):
    monkeypatch.setattr("strata_stats.arrivals.verify", None)
    assert take(database, envelope()) == ["dead"]


def test_a_forged_copy_does_not_take_the_place_of_a_signed_dead_letter(database):
    signed = Signer("not known yet").sign(FIRST)
    take(database, FIRST, signed, signed, signer=Signer("s"))
    assert [letter.envelope for _, letter in dead_letters.read(database)] == [FIRST, signed]


def test_repeats_inside_a_batch_cost_no_second_transaction(database, monkeypatch):
    transactions, writing = [], database.writing
    monkeypatch.setattr(database, "writing", lambda: transactions.append(1) or writing())
    assert (take(database, FIRST, FIRST), transactions) == (["stored", "duplicate"], [1])
