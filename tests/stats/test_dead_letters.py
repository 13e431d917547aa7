import hashlib
import json
from datetime import UTC, datetime

import pytest

from strata_events import Signer
from strata_events.lines import write_line
from strata_stats.cli.console import Problems
from strata_stats.store import dead_letters
from tests.support.messages import envelope, take

on_sqlite = pytest.mark.parametrize("store_url", ["sqlite"], indirect=True)


def test_dead_letters_are_listed_retried_and_removed(database, stats):
    by_property = envelope(headers={"message_id": None})._replace(property_id="property")
    take(database, envelope("bad", stage=0))
    assert take(database, by_property, signer=Signer("s")) == ["dead"]
    assert [(each["messageId"], each["kind"]) for each in stats.letters()] == [
        ("bad", "schema"),
        ("property", "signature"),
    ]

    assert "1 stored, 0 duplicate, 0 dead" in stats("dead-letters", "retry", "--kind", "Signature").stdout
    assert "0 stored, 0 duplicate, 1 dead" in stats("dead-letters", "retry", "--all", status=1).stdout
    [letter] = stats.letters()
    for arguments in ([], [letter["id"], 99], [letter["id"], "--all"]):
        stats("dead-letters", "remove", *arguments, status=1)
    assert letter["reason"] in stats("dead-letters", "remove", "--all", "--dry-run").stdout
    assert stats.letters() == [letter]
    stats("dead-letters", "remove", letter["id"])
    assert stats.report().items() > {"sessions": 1, "deadLetters": 0}.items()


def test_a_fault_of_our_own_makes_a_dead_letter_and_not_a_crash(database, monkeypatch):
    monkeypatch.setattr("strata_stats.ingest.examine.verify", None)
    assert take(database, envelope()) == ["dead"]


def test_a_forged_copy_does_not_take_the_place_of_a_signed_dead_letter(database):
    plain = envelope()
    signed = Signer("not known yet").sign(plain)
    take(database, plain, signed, signed, signer=Signer("s"))
    assert [letter.envelope for _, letter in dead_letters.read(database)] == [plain, signed]


@pytest.mark.usefixtures("store_url")
def test_of_a_huge_message_the_start_the_length_and_a_hash_are_kept(stats, tmp_path):
    # Their starts are valid events, which a retry must not take for the whole.
    huge = [envelope("m", raw=envelope().body + b" " * 10**6 + end) for end in (b"1", b"2", b"2")]
    stats.store(*huge, envelope(stage=0, headers={"padding": "x" * 10**6}), status=1)
    exported = stats("export").stdout
    assert (len(exported) < 20_000, len(stats.letters())) == (True, 3)
    assert "0 stored, 0 duplicate, 3 dead" in stats("dead-letters", "retry", "--all", status=1).stdout

    other = {"STRATA_DATABASE_URL": f"sqlite:///{tmp_path}/other"}
    stats("import", "-", stdin=exported, **other)
    shown = stats("dead-letters", "show", 1, **other).stdout
    assert f"{len(huge[0].body):,} bytes with SHA-256 {hashlib.sha256(huge[0].body).hexdigest()}" in shown


def test_removing_letters_gives_the_space_back(stats, home):
    stats.store(*(envelope(padding="x" * 200_000) for _ in range(20)), status=1)
    stats("dead-letters", "remove", "--all")
    assert sum(path.stat().st_size for path in home.iterdir()) < 500_000


def test_unreadable_lines_are_kept_once_and_a_file_is_not_told_to_change_symfony(stats):
    lines = ["{oops \udcff", write_line(envelope(headers={"type": "App\\Won"}))]
    for _ in range(2):
        stats("import", "-", stdin="\n".join(lines).encode(errors="surrogateescape"), status=1)
        stats("dead-letters", "retry", "--all", status=1)
    line, misnamed = stats.letters()
    assert (line["kind"], line["source"], line["reason"][:8]) == ("unreadable-line", "file", "Not JSON")
    assert json.loads(stats("dead-letters", "show", line["id"], "--json").stdout)["raw"] == lines[0]
    assert "App" in misnamed["reason"]
    assert "serializedTypeName" not in misnamed["reason"]


def test_letters_are_chosen_by_kind_and_source_together(database, stats):
    take(database, envelope("queued", stage=0))
    stats.store(envelope(stage=0), envelope("not JSON", raw=b"{"), status=1)
    assert stats("dead-letters", "remove", "--kind", "schema", "--source", "file").stdout == "1 removed\n"
    assert [letter["messageId"] for letter in stats.letters()] == ["queued", "not JSON"]


def test_like_chooses_the_letters_with_one_reason(database, stats):
    take(database, envelope("a", stage=0), envelope("b", turns=-1), envelope("c", stage=0))
    assert "99" in stats("dead-letters", "remove", "--like", 99, status=1).stderr
    assert len(stats("dead-letters", "list", "--like", 3).stdout.splitlines()) == 2
    stats("dead-letters", "remove", "--like", 1)
    assert [letter["messageId"] for letter in stats.letters()] == ["b"]


@on_sqlite
def test_a_retry_tells_each_cause_once_with_the_first_letters_that_have_it(database, stats):
    faults = [{"stage": 0}] * 4 + [{"turns": -1}] * 3 + [{"seed": "x"}]
    for fault in faults:
        take(database, envelope(**fault))
    told = stats("dead-letters", "retry", "--all", status=1).stderr.splitlines()
    places = [line.partition(":")[0] for line in told]
    assert places == ["letters 1, 2, 3 and 1 more", "letters 5, 6, 7", "letter 8"]


def test_a_cause_that_has_been_told_is_still_counted_when_there_is_no_room_for_more(capsys):
    problems = Problems("line")
    for line in range(1, 100):
        problems.add(line, f"cause \x1b{line}")
    problems.add(100, "cause \x1b1")
    problems.tell()
    first = capsys.readouterr().err.splitlines()[0]
    assert first.startswith("lines 1, 100: cause")
    assert first.isprintable()


@on_sqlite
@pytest.mark.parametrize(("source", "undated"), [("file", 1), ("queue", 0)])
def test_a_mended_letter_is_dated_by_its_arrival_unless_it_came_in_a_file(database, stats, source, undated):
    take(database, envelope(stage=0), at=datetime(2027, 1, 2, tzinfo=UTC), source=source)
    line = json.loads(stats("dead-letters", "show", 1, "--json").stdout)
    stats("import", "-", stdin=json.dumps(line | {"raw": envelope().body.decode()}))
    assert stats.report()["retention"]["undatedSessions"] == undated
