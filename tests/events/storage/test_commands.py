"""`strata-events relay` and `strata-events tables`."""

import signal
import sqlite3
from contextlib import closing
from importlib import import_module
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from click.testing import CliRunner

from strata_events import BrokerError, Envelope, Outbox, Signer, upgrade_statements
from strata_events.cli import main
from strata_events.storage.sqlite import transaction
from strata_events.testing import StubBroker
from strata_events.transport import UNROUTED
from tests.support.shop import DSN, Invoice, Order

SECRET = "a long random secret"


@pytest.fixture
def broker():
    with StubBroker() as broker:
        yield broker


@pytest.fixture
def outbox(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop", isolation_level=None)) as db:
        outbox = Outbox(db, table="to_send")
        for number in range(3):
            outbox.add(Order(number=number))
        yield outbox


@pytest.fixture
def relay(broker, tmp_path, monkeypatch):
    """Runs the command, which hears SIGTERM as soon as it has nothing to do but wait."""
    waiting = SimpleNamespace(sleep=lambda _: signal.getsignal(signal.SIGTERM)(signal.SIGTERM, None))
    monkeypatch.setattr(import_module("strata_events.cli.relay"), "time", waiting)
    env = {"DATABASE_URL": f"sqlite:///{tmp_path}/shop", "EVENT_TRANSPORT_DSN": DSN}
    return lambda *options: CliRunner().invoke(main, ["relay", "--table", "to_send", *options], env=env)


def tables(*arguments):
    return CliRunner().invoke(main, ["tables", *arguments], catch_exceptions=False).output


@pytest.mark.parametrize("how", [["--once"], []], ids=["once", "until it is stopped"])
def test_a_relay_signs_and_keeps_as_many_rows_as_it_is_told(relay, outbox, broker, how):
    assert relay("--secret", SECRET, "--keep-delivered", "2", *how).exit_code == 0
    assert len([Signer(SECRET).verify(each) for each in broker.envelopes]) == 3
    assert outbox.counts() == {"delivered": 2}


def test_a_relay_says_how_many_messages_wait_as_it_starts(relay, outbox, caplog):
    caplog.set_level("INFO")
    relay()
    assert "in which 3 messages wait" in caplog.text


def test_one_run_fails_with_the_reason_if_a_message_is_left(relay, outbox, broker):
    outbox.add(Invoice(number=1))
    broker.unbind(Invoice)
    done = relay("--once")
    assert (done.exit_code, done.output) == (1, f"Delivered 3.\nError: {UNROUTED.reason}\n")


def test_a_relay_does_not_start_on_the_outbox_of_another_exchange(relay, outbox):
    relay("--once", "--dsn", DSN.replace("shop", "billing"))
    assert relay().output.startswith("Error: Relays for 'billing' and 'shop'")


def test_a_relay_names_a_file_that_is_missing_and_does_not_make_it(relay, tmp_path):
    assert relay().output.startswith(f"Error: There is no SQLite file {str(tmp_path / 'shop')!r}")
    assert not (tmp_path / "shop").exists()


def test_a_relay_gives_the_databases_reason_if_it_cannot_read(relay, tmp_path):
    (tmp_path / "shop").write_text("Dear Ann, " * 100)
    assert relay().output == "Error: The outbox cannot be read (file is not a database): check the URL.\n"


def test_the_tables_are_printed_under_the_names_that_are_given():
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript(tables("sqlite", "--outbox", " to_send ", "--inbox", "handled"))
        assert db.execute("SELECT body FROM to_send UNION SELECT unsent FROM handled").fetchall() == []


@pytest.mark.parametrize(
    ("database", "opening", "ending"),
    [
        ("sqlite", ".bail on\n\nBEGIN IMMEDIATE;", "\n\nCOMMIT;\n"),
        ("postgresql", "-- Run these one at a time and outside a transaction", "'waiting';\n"),
    ],
)
def test_an_upgrade_is_printed_so_that_it_stops_at_its_first_error(database, opening, ending):
    printed = tables(database, "--upgrade", "--outbox", "to_send")
    assert printed.startswith(opening)
    assert ";\n\n".join(upgrade_statements(database, outbox="to_send")) in printed
    assert printed.endswith(ending)


def test_one_run_with_a_mistyped_address_does_not_stand_in_the_way_of_the_next(relay, outbox, broker):
    with patch.object(broker, "route", side_effect=BrokerError("The broker has no such exchange.")):
        relay("--once", "--dsn", DSN.replace("shop", "shpo"))
    assert relay("--once").output == "Delivered 3.\n"


def test_a_relay_keeps_a_thousand_delivered_rows_unless_told_otherwise(relay, outbox):
    with transaction(outbox.db.native):
        for _ in range(1000):
            outbox.add(Envelope(b"{}", {}), "delivered")
    relay("--once")
    assert outbox.counts() == {"delivered": 1000}
