import itertools
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest

from strata_events import Envelope, Inbox, Outbox, Refusal, StorageError, deliver
from strata_events.lines import write_line
from strata_events.storage.rows import DAMAGED, read_row
from strata_events.testing import StubBroker
from tests.support.programs import ROOT
from tests.support.shop import DSN


def numbered(number):
    return Envelope(b"{}", {"type": "thing.v1", "message_id": str(number)})


def entries(outbox, *states):
    return [entry for page in outbox.pages(*states) for entry in page]


@pytest.fixture
def db():
    with closing(sqlite3.connect(":memory:")) as db:
        yield db


@pytest.mark.parametrize(
    "damage",
    [
        "headers = 'not JSON'",
        "headers = '[]'",
        "headers = CAST(x'7b22ff223a317d' AS TEXT)",
        f"headers = '{'[' * 5000}'",
        "body = 7",
        "state = 'wai#ing'",
    ],
    ids=itertools.count(),
)
def test_a_damaged_row_costs_only_that_row(db, damage, caplog):
    outbox = Outbox(db)
    for number in range(3):
        outbox.add(numbered(number))
    db.execute("PRAGMA ignore_check_constraints = ON")
    db.execute(f"UPDATE outbox SET {damage}, problem = CAST(x'ff' AS TEXT) WHERE position = 2")
    assert [(each.state, each.problem) for each in entries(outbox)][1] == ("refused", DAMAGED)
    assert all(write_line(each.envelope) for each in entries(outbox))
    assert outbox.backlog()[0] >= 2
    assert list(outbox.waiting()) == [{1: numbered(0), 3: numbered(2)}]
    assert outbox.counts() == {"waiting": 2, "refused": 1}
    assert (DAMAGED in caplog.text) == (not damage.startswith("state"))


def test_held_messages_wait_until_they_are_released(db):
    outbox = Outbox(db)
    outbox.add(numbered(1), "held")
    outbox.add(numbered(2))
    assert list(outbox.waiting()) == [{2: numbered(2)}]
    assert outbox.move(["held"], "waiting") == 1
    outbox.replace(2, numbered(3), "waiting")
    assert list(outbox.waiting()) == [{1: numbered(1), 2: numbered(3)}]
    db.rollback()
    assert entries(outbox) == []


def test_answers_are_recorded_without_committing_the_callers_work(db):
    outbox = Outbox(db)
    with db:
        for number in range(3):
            outbox.add(numbered(number))
    answers = {1: None, 2: Refusal("full"), 3: Refusal("never", permanent=True)}
    outbox.add(numbered(9))
    outbox.settle(answers)
    outbox.explain_wait("away")
    db.rollback()
    assert outbox.counts() == {"waiting": 3}
    outbox.settle(answers)
    assert not db.in_transaction
    assert [each[2:] for each in entries(outbox)] == [
        ("delivered", None),
        ("waiting", "full"),
        ("refused", "never"),
    ]


@pytest.mark.parametrize(("keep", "left"), [(None, [1, 2, 3, 4, 5]), (2, [1, 4, 5]), (0, [1, 5])])
def test_old_delivered_rows_are_deleted_but_no_position_is_used_twice(db, keep, left):
    outbox = Outbox(db, keep_delivered=keep)
    for number in range(5):
        outbox.add(numbered(number), "delivered" if number else "waiting")
    outbox.prune()
    assert [each.position for each in entries(outbox)] == left


@pytest.mark.parametrize("in_transaction", [False, True])
def test_the_table_of_the_first_release_is_upgraded_whole(db, in_transaction):
    with closing(
        sqlite3.connect(f"{(ROOT / 'tests/formats/saves-1.sqlite3').as_uri()}?immutable=1", uri=True)
    ) as old:
        old.backup(db)
    before = db.execute("SELECT position, headers, body, state, problem FROM outbox").fetchall()
    if in_transaction:
        db.execute("BEGIN")
    outbox = Outbox(db)
    assert db.in_transaction == in_transaction
    assert db.execute("SELECT position, headers, body, state, problem FROM outbox").fetchall() == before != []
    outbox.add(numbered(1), "held")
    assert "outbox_waiting" in str(db.execute("PRAGMA index_list(outbox)").fetchall())


def test_an_id_that_came_only_as_a_property_is_kept(db):
    outbox = Outbox(db)
    outbox.add(Envelope(b"{}", {"type": "thing.v1"}, property_id="7"))
    assert entries(outbox)[0].envelope == numbered(7)


def test_a_late_refusal_does_not_release_a_message_that_was_withheld_meanwhile(db):
    outbox = Outbox(db)
    outbox.add(numbered(1))
    outbox.move(["waiting"], "withheld")
    outbox.settle({1: Refusal("full")})
    assert outbox.counts() == {"withheld": 1}


@pytest.mark.parametrize("kind", [Outbox, Inbox])
def test_a_table_in_a_schema_is_refused(db, kind):
    with pytest.raises(StorageError, match="SQLite has no schemas"):
        kind(db, table="shop.messages")


def test_rows_that_wait_do_not_count_among_the_delivered_ones_that_are_kept(db):
    outbox = Outbox(db, keep_delivered=2)
    for number, state in enumerate(["delivered"] * 3 + ["waiting"] * 2):
        outbox.add(numbered(number), state)
    outbox.prune()
    assert [each.position for each in entries(outbox, "delivered")] == [2, 3]


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=1_000_000)
    monkeypatch.setattr("strata_events.storage.rows.now", lambda: clock.now)
    return clock


def delayed(number, due):
    return numbered(number)._replace(headers={**numbered(number).headers, "x-strata-due": due})


def first_tries(outbox):
    return [row.position for row in outbox.take_due(10, refused_before=False)]


@pytest.mark.parametrize(
    "mend",
    [
        lambda outbox: outbox.move(["refused"], "waiting"),
        lambda outbox: outbox.replace(1, numbered(1), "waiting"),
    ],
    ids=["move", "replace"],
)
def test_a_refused_message_that_is_mended_starts_afresh(db, clock, mend):
    (outbox := Outbox(db)).add(numbered(1))
    outbox.settle({1: Refusal("never", permanent=True)})
    clock.now += 500
    mend(outbox)
    assert (first_tries(outbox), outbox.backlog(), outbox.lag()) == ([1], (1, None), (1, 0))


def test_a_replacement_brings_its_own_body_state_and_delay(db, clock):
    (outbox := Outbox(db)).add(numbered(1))
    outbox.replace(1, later := delayed(2, clock.now + 1)._replace(body=b"[]"), "held")
    assert entries(outbox) == [(1, later, "held", None)]
    outbox.move(["held"], "waiting")
    assert first_tries(outbox) == []


@pytest.mark.parametrize("state", ["waiting", "held"])
def test_a_delayed_message_lags_from_the_end_of_its_delay(db, clock, state):
    (outbox := Outbox(db)).add(delayed(1, clock.now + 5000), state)
    outbox.move(["held"], "waiting")
    for step, lag in [(4999, (0, 0)), (1, (1, 0)), (2000, (1, 2))]:
        clock.now += step
        assert outbox.lag() == lag


def test_a_row_from_a_clock_that_is_ahead_is_due_at_once_and_has_no_age(db, clock):
    (outbox := Outbox(db)).add(numbered(1))
    clock.now -= 5000
    assert (first_tries(outbox), outbox.lag()) == ([1], (1, 0))


def test_a_row_from_an_earlier_version_ages_from_its_first_refusal(db, clock):
    (outbox := Outbox(db)).add(numbered(1))
    db.execute("UPDATE outbox SET ready_at = NULL")
    for _ in range(2):
        outbox.settle({1: Refusal("full")})
        clock.now += 1000
    assert outbox.lag().seconds == 2


def test_an_outage_is_given_as_the_reason_only_of_messages_that_could_be_sent(db, clock):
    outbox = Outbox(db)
    outbox.add(numbered(1)), outbox.add(numbered(2), "held"), outbox.add(delayed(3, clock.now + 1))
    outbox.explain_wait("away"), outbox.explain_wait("frozen")
    assert [each.problem for each in entries(outbox)] == ["frozen", None, None]


def test_the_least_refused_message_goes_first_and_gives_the_standing_reason(db, clock):
    outbox = Outbox(db)
    for number in range(3):
        outbox.add(numbered(number))
    outbox.settle({1: Refusal("full")}), outbox.settle({1: Refusal("full")})
    clock.now += 5000
    outbox.settle({2: Refusal("unbound")})
    clock.now += 1000
    assert [row.position for row in outbox.take_due(10, refused_before=True)] == [2, 1]
    assert outbox.standing_refusal() == "unbound"


@pytest.mark.parametrize(
    ("state", "shown"), [("delivered", "delivered"), ("withheld", "withheld"), ("held", "refused")]
)
def test_a_damaged_row_keeps_its_body_and_a_state_that_was_final(db, state, shown):
    (outbox := Outbox(db)).add(numbered(1), state)
    db.execute("UPDATE outbox SET headers = 'not JSON'")
    assert entries(outbox) == [(1, Envelope(b"{}", {}), shown, DAMAGED)]


def test_a_row_that_was_edited_by_hand_is_sent_whether_it_holds_text_or_bytes(db):
    (outbox := Outbox(db)).add(numbered(1))
    db.execute("UPDATE outbox SET headers = CAST(headers AS BLOB), body = CAST(x'c3a9ff' AS TEXT)")
    assert list(outbox.waiting()) == [{1: numbered(1)._replace(body=b"\xc3\xa9\xff")}]


def test_a_message_with_no_id_is_given_none(db):
    (outbox := Outbox(db)).add(nameless := Envelope(b"{}", {"type": "thing.v1"}))
    assert entries(outbox)[0].envelope == nameless


def test_a_state_that_does_not_exist_is_named(db):
    with pytest.raises(ValueError, match="no state 'sent'"):
        Outbox(db).add(numbered(1), "sent")


def test_a_page_of_damaged_rows_is_passed_over(db, monkeypatch):
    monkeypatch.setattr("strata_events.outbox.PAGE", 1)
    outbox = Outbox(db)
    outbox.add(numbered(1)), outbox.add(numbered(2))
    db.execute("UPDATE outbox SET body = 7 WHERE position = 1")
    assert list(outbox.waiting()) == [{2: numbered(2)}]


def test_an_upgrade_keeps_damaged_rows_as_refused_ones(db):
    db.execute("CREATE TABLE outbox (position INTEGER PRIMARY KEY, headers, body, state, problem)")
    db.execute("INSERT INTO outbox VALUES (7, NULL, NULL, 'wai#ing', NULL)")
    Outbox(db)
    assert db.execute("SELECT position, state FROM outbox").fetchall() == [(7, "refused")]


def test_a_body_that_its_driver_gives_as_a_view_is_read_as_bytes():
    assert repr(read_row(1, "{}", memoryview(b"[]"), "waiting", None).envelope.body) == "b'[]'"


def test_a_delivery_tells_its_progress_page_by_page(db, monkeypatch):
    monkeypatch.setattr("strata_events.outbox.PAGE", 2)
    outbox, sizes = Outbox(db), []
    with db:
        for number in range(3):
            outbox.add(numbered(number))
    with StubBroker():
        deliver(outbox, DSN, progress=sizes.append)
    assert sizes == [2, 1]
