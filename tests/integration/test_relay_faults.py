"""Whatever happens to the game, its disk or the broker, a closed session's event is never lost."""

import resource
import sqlite3

import pytest

from strata_events import Dsn, Outbox, deliver
from strata_events.transport import UNROUTED
from strata_game.storage.saves import Saves
from tests.support.messages import envelope
from tests.support.programs import dying
from tests.support.rabbitmq import MAX_MESSAGE_BYTES
from tests.support.waiting import eventually

WIN = ("strata-relay", "play", "13000-001AX", "--moves", "c1 d1 c2")


def fill(home, envelopes):
    saves = Saves(home)
    with saves.transaction():
        for each in envelopes:
            saves.outbox.add(each)
    return saves.outbox


def states(outbox):
    return [entry.state for page in outbox.pages() for entry in page]


@pytest.mark.parametrize(
    ("crash", "recorded"),
    [
        (dying("strata_events.outbox:Outbox.add", "after"), 0),
        (dying("strata_game.game:Game.play_through", "after"), 1),
        (dying("strata_events.amqp.publishing:_ConfirmingChannel._next_confirms"), 1),
        (dying("strata_events.outbox:Outbox.settle"), 1),
    ],
    ids=[
        "before the commit",
        "after the commit",
        "between publish and confirm",
        "between confirm and settling",
    ],
)
def test_a_killed_game_counts_its_session_once_or_never_closed_it(
    route, programs, store, home, crash, recorded
):
    route.declare()
    programs.run(*WIN, before=crash, status=-9)
    saves = Saves(home)
    assert states(saves.outbox) == ["waiting"] * recorded
    assert saves.db.execute("SELECT count(outcome) FROM sessions").fetchone() == (recorded,)
    programs.run("strata-relay", "send")
    programs.run("strata-stats", "consume", "--until-empty")
    assert (len(store.ids()), store.reasons()) == (recorded, [])


def test_two_relays_on_one_outbox_lose_and_double_nothing(route, programs, store, home):
    route.declare()
    ids = [f"{number:05}" for number in range(3000)]
    outbox = fill(home, map(envelope, ids))
    relays = [programs.start("strata-relay", "send") for _ in range(2)]
    assert [relay.wait() for relay in relays] == [0, 0]
    programs.run("strata-stats", "consume", "--until-empty")
    assert (store.ids(), store.reasons(), outbox.backlog()) == (ids, [], (0, None))


def test_a_full_disk_is_explained_and_harms_nothing(route, programs, home):
    route.declare()
    outbox = fill(home, [envelope()])
    full = f"import resource; resource.setrlimit({resource.RLIMIT_FSIZE}, (0, 0))"
    for command in (WIN, ("strata-relay", "send")):
        assert "free some space" in programs.run(*command, before=full, status=1).stderr
    assert states(outbox) == ["waiting"]
    programs.run(*WIN)
    assert states(outbox) == ["delivered", "delivered"]


def test_a_frozen_broker_times_out_and_the_event_waits(broker, route, home, monkeypatch):
    route.declare()
    outbox = fill(home, [envelope() for _ in range(1001)])
    monkeypatch.setattr("strata_events.amqp.connection.TIMEOUT", 2.0)

    def freeze_after_the_first_page(_):
        broker.freeze()
        with monkeypatch.context() as patch:
            patch.setattr("strata_events.amqp.connection.TIMEOUT", 0.2)
            assert "did not answer" in deliver(outbox, route.dsn).problem

    try:
        delivered, problem = deliver(outbox, route.dsn, progress=freeze_after_the_first_page)
    finally:
        broker.thaw()
    assert (delivered, "did not answer" in problem) == (1000, True)
    assert deliver(outbox, Dsn.parse(route.dsn)) == (1, None)


def test_a_memory_alarm_times_out_and_the_event_waits(broker, route, home, monkeypatch):
    route.declare()
    monkeypatch.setattr("strata_events.amqp.connection.TIMEOUT", 1.0)
    outbox = fill(home, [envelope()])
    broker.ctl("set_vm_memory_high_watermark", "absolute", "1MB")
    try:
        assert "alarm" in deliver(outbox, Dsn.parse(route.dsn)).problem
    finally:
        broker.ctl("set_vm_memory_high_watermark", "0.6")
    assert states(outbox) == ["waiting"]
    eventually(lambda: deliver(outbox, Dsn.parse(route.dsn)) == (1, None))


def test_events_that_a_full_queue_refuses_stay_in_the_outbox(route, home):
    small = route.bind("small", **{"x-max-length": 2, "x-overflow": "reject-publish"})
    outbox = fill(home, [envelope() for _ in range(3)])
    delivered, problem = deliver(outbox, Dsn.parse(route.dsn))
    assert (delivered, "queue is full" in problem, outbox.backlog()) == (2, True, (1, problem))
    route.drain(small)
    assert deliver(outbox, Dsn.parse(route.dsn)) == (1, None)


def test_one_event_that_closes_the_channel_does_not_hold_up_the_rest(route):
    route.declare()
    db = sqlite3.connect(":memory:")
    outbox = Outbox(db)
    with db:
        for each in (envelope(), envelope(raw=bytes(MAX_MESSAGE_BYTES + 1)), envelope(), envelope()):
            outbox.add(each)
    assert "larger than" in deliver(outbox, Dsn.parse(route.dsn)).problem
    assert states(outbox) == ["delivered", "waiting", "delivered", "delivered"]


def test_a_whole_page_that_is_returned_stays_in_the_outbox_with_the_reason(route, home):
    route.bind("other", key="other.key")
    outbox = fill(home, [envelope(padding="x" * 600) for _ in range(1200)])
    assert deliver(outbox, Dsn.parse(route.dsn)) == (0, UNROUTED.reason)
    assert outbox.backlog() == (1200, UNROUTED.reason)
