"""`strata-events retire` loses no message unasked, and leaves nothing behind."""

import amqp
import pytest
from click.testing import CliRunner

from strata_events import Sender, Worker, encode
from strata_events.cli import main
from strata_events.transport import UNROUTED
from tests.support.shop import Invoice, OldOrder, Order, orders
from tests.support.waiting import eventually


def retire(*arguments):
    return CliRunner().invoke(main, ["retire", *arguments], catch_exceptions=False)


def held_in(route, name):
    return route.call("queue_declare", f"{route.exchange}.{name}", passive=True).message_count


@pytest.mark.parametrize(
    "arguments",
    [
        "old --type order.v1 --discard",
        "old --type order.v1 --into new",
        "old --into new --discard",
        "old --into old",
        "old.failed --discard",
        "old --into new.failed",
    ],
)
def test_choices_that_contradict_each_other_or_name_no_worker_are_refused(route, arguments):
    assert retire(*arguments.split()).exit_code == 2


def test_several_types_can_be_unsubscribed_at_once(route):
    messages = [Order(number=1), Invoice(number=1), OldOrder(pence=1)]
    for message in messages:
        route.bind("old", message.type_name)
    done = retire("old", "--type", f" {Order.type_name} ", "--type", Invoice.type_name)
    with Sender(route.dsn) as sender:
        assert dict(sender.send([encode(each) for each in messages])) == {0: UNROUTED, 1: UNROUTED, 2: None}
    assert f"Removed any binding of {route.exchange}.old to " in done.output
    assert "is running" not in done.output


def test_only_the_queues_that_hold_messages_are_named(route):
    route.bind("old", "other")
    route.bind("old.suspect", Order.type_name)
    route.send(*orders(1))
    assert f"messages are left (1 in {route.exchange}.old.suspect)." in retire("old").output


def test_a_successor_gets_a_long_backlog_whole_and_in_order(route):
    route.bind("old", Order.type_name)
    new = route.bind("new", "other")
    route.send(*(backlog := orders(*range(130))))
    retire("old", "--into", "new")
    assert [each.headers["message_id"] for each in route.drain(new)] == [each.message_id for each in backlog]


def test_what_a_full_successor_refuses_stays_where_it_was(route):
    old = route.bind("old", Order.type_name)
    route.bind("new", "other", **{"x-max-length": 1, "x-overflow": "reject-publish"})
    route.send(*orders(1, 2, 3))
    assert (
        f"Nothing was deleted, because {route.exchange}.new took no more"
        in retire("old", "--into", "new").output
    )
    eventually(lambda: held_in(route, "old") >= 2)
    assert [each.body for each in route.drain(old)] == [b'{"number":2}', b'{"number":3}']


def test_an_empty_worker_is_not_retired_into_a_misspelt_successor(route):
    route.bind("old")
    assert "check the worker's name" in retire("old", "--into", "nwe").output


def test_the_exchanges_that_chose_a_workers_types_go_with_it(route):
    worker = Worker(f"{route.dsn}?exchange[type]=fanout", "old", retry_delays=())

    @worker.handler
    def ship(order: Order): ...

    worker.declare()
    retire("old")
    for name in ("types", "untyped"):
        with pytest.raises(amqp.NotFound):
            route.call("exchange_declare", f"{route.exchange}.old.{name}", "fanout", passive=True)
