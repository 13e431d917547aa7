"""An outbox belongs to the exchange of its relays."""

import sqlite3
from contextlib import closing

import pytest

from strata_events import BrokerError, Outbox, Publisher, StorageError, deliver
from strata_events.testing import StubBroker
from tests.support.shop import DSN, Order

BILLING = DSN.replace("shop", "billing")


@pytest.fixture(autouse=True)
def broker():
    class Failing(StubBroker):
        """Fails at the order with the number 0."""

        def route(self, exchange, key, envelope):
            if envelope.body == b'{"number":0}':
                raise BrokerError("The broker is away.")
            return super().route(exchange, key, envelope)

    with Failing() as broker:
        yield broker


@pytest.fixture
def db():
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as db:
        yield db


def filled(db, *numbers, **options):
    outbox = Outbox(db, **options)
    for number in numbers:
        outbox.add(Order(number=number))
    return outbox


def owners(db):
    return sorted(exchange for (exchange,) in db.execute("SELECT exchange FROM outbox_owners"))


@pytest.mark.parametrize(
    ("dsn", "owner"),
    [
        ("amqp://ann:s3cret@other.example/%2f/shop", "shop"),
        ("amqp://broker.example/staging/shop", "staging/shop"),
        ("https://listener.example/events", "https://listener.example/events/"),
    ],
)
def test_an_owner_is_known_by_its_exchange_and_vhost_or_by_its_url(db, dsn, owner):
    deliver(filled(db), dsn)
    assert owners(db) == [owner]


def test_an_outbox_for_any_exchange_goes_wherever_it_is_delivered_next(db):
    assert [deliver(filled(db, 1, any_exchange=True), dsn) for dsn in (DSN, BILLING)] == [(1, None)] * 2


def test_a_publisher_can_learn_of_another_owner_before_it_starts(db):
    deliver(outbox := filled(db), BILLING)
    with pytest.raises(StorageError, match="'billing' and 'shop'"):
        Publisher(outbox, DSN).check()


@pytest.mark.parametrize(
    ("runs", "left"),
    [([[0]], []), ([[1, 0]], ["shop"]), ([[1], [0]], ["shop"])],
    ids=["it never worked", "it worked before it failed", "an earlier relay worked"],
)
def test_an_outage_takes_a_claim_away_only_from_an_address_that_never_worked(db, runs, left):
    for numbers in runs:
        delivery = deliver(filled(db, *numbers), DSN)
    assert delivery.problem == "The broker is away."
    assert owners(db) == left


def test_a_relay_that_gives_up_its_claim_leaves_the_others(db, broker, monkeypatch):
    def fail_as_another_comes(*_):
        db.execute("INSERT INTO outbox_owners VALUES ('billing')")
        raise BrokerError("The broker is away.")

    monkeypatch.setattr(broker, "route", fail_as_another_comes)
    deliver(filled(db, 1), DSN)
    assert owners(db) == ["billing"]


def test_a_relay_stops_between_two_pages_if_another_has_come(db, broker, monkeypatch):
    def note_another(size):
        db.execute("INSERT INTO outbox_owners VALUES ('billing')")

    monkeypatch.setattr("strata_events.outbox.PAGE", 2)
    with pytest.raises(StorageError, match="'billing' and 'shop'"):
        deliver(filled(db, 1, 2, 3), DSN, progress=note_another)
    assert (len(broker.envelopes), owners(db)) == (2, ["billing", "shop"])
