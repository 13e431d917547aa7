"""Whatever happens to the consumer, the broker or the database, each event is stored once."""

import json
import re
import resource
import time
from contextlib import contextmanager

import httpx
import pytest

from tests.support.messages import envelope
from tests.support.postgresql import PASSWORD
from tests.support.programs import dying
from tests.support.rabbitmq import QUEUE_SETTLES
from tests.support.waiting import eventually, free_port

IDS = [f"{number:03}" for number in range(30)]


def send_all(route):
    route.send(*map(envelope, IDS))


def ends_with_each_once(consumer, route, store):
    eventually(lambda: store.ids() == IDS)
    consumer.terminate()
    assert consumer.wait() == 0, consumer.output()
    assert store.reasons() == []
    assert "Traceback" not in consumer.output()


@pytest.mark.parametrize(
    ("crash", "committed"),
    [
        (dying("strata_stats.store.summaries.summaries:add", "after"), False),
        (dying("strata_events.amqp.receiver:ack_frames"), True),
    ],
    ids=["before the commit", "between commit and ack"],
)
def test_a_killed_consumer_loses_and_doubles_nothing(route, programs, either_store, crash, committed):
    route.declare()
    send_all(route)
    programs.run("strata-stats", "consume", before=crash, status=-9)
    assert bool(either_store.ids()) == committed
    consumer = programs.consumer()
    eventually(lambda: ('"duplicate"' if committed else '"stored"') in consumer.output())
    ends_with_each_once(consumer, route, either_store)


def test_sigterm_finishes_and_acks_the_batch_in_hand(route, programs, either_store):
    route.declare()
    route.send(envelope("only"))
    signalled = dying("strata_stats.store.summaries.summaries:add", "after").replace(", 9)", ", 15)")
    programs.run("strata-stats", "consume", before=signalled)
    assert (either_store.ids(), route.drain()) == (["only"], [])


def test_it_outlasts_a_broker_restart_and_says_when_it_is_not_ready(broker, route, programs, store):
    port = free_port()
    consumer = programs.consumer("serve", "--consume", "--port", port)

    def health():
        return [httpx.get(f"http://127.0.0.1:{port}/health/{kind}").status_code for kind in ("live", "ready")]

    eventually(lambda: health() == [200, 200])
    time.sleep(QUEUE_SETTLES)
    broker.kill()
    try:
        eventually(lambda: health() == [200, 503])
    finally:
        broker.start()
    eventually(lambda: health() == [200, 200])
    send_all(route)
    route.send(envelope(IDS[0]))
    metrics = f"http://127.0.0.1:{port}/metrics"
    eventually(lambda: 'strata_messages_total{fate="duplicate"} 1.0' in httpx.get(metrics).text)
    assert 'strata_messages_total{fate="stored"} 30.0' in httpx.get(metrics).text
    ends_with_each_once(consumer, route, store)


@pytest.mark.parametrize("recreated", [False, True], ids=["deleted", "deleted and declared again"])
def test_it_subscribes_again_when_its_queue_is_deleted(route, programs, store, recreated):
    consumer = programs.consumer()
    consumer.suspend()
    route.call("queue_delete", route.queue)
    if recreated:
        route.declare()
    consumer.resume()
    eventually(lambda: recreated or consumer.output().count('"consuming"') == 2)
    send_all(route)
    ends_with_each_once(consumer, route, store)


@contextmanager
def locked(store, consumer, request):
    with store.connect() as connection:
        connection.execute("BEGIN; LOCK TABLE sessions" if store.on_postgresql else "BEGIN IMMEDIATE")
        yield
        connection.execute("ROLLBACK")


@contextmanager
def full(store, consumer, request):
    if store.on_postgresql:
        # The error of a full disk, raised on purpose: really filling one would take the other tests with it.
        store.sql(
            "CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END'"
        )
        store.sql("CREATE TRIGGER no_room BEFORE INSERT ON sessions EXECUTE FUNCTION no_room()")
        yield
        store.sql("DROP TRIGGER no_room ON sessions")
    else:
        # Room for the consumer's log, and not for a batch.
        consumer.rlimit(resource.RLIMIT_FSIZE, (8000, resource.RLIM_INFINITY))
        yield
        consumer.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))


@contextmanager
def down(store, consumer, request):
    request.getfixturevalue("postgresql").kill()
    try:
        yield
    finally:
        request.getfixturevalue("postgresql").start()


@pytest.mark.parametrize(
    ("store_url", "outage"),
    [
        ("sqlite", locked),
        ("sqlite", full),
        ("postgresql", locked),
        ("postgresql", full),
        ("postgresql", down),
    ],
    indirect=["store_url"],
)
def test_it_holds_the_batch_while_the_database_is_away(route, programs, either_store, outage, request):
    consumer = programs.consumer(EVENT_TRANSPORT_DSN=f"{route.dsn}?heartbeat={1 if outage is down else 30}")
    with outage(either_store, consumer, request):
        send_all(route)
        eventually(lambda: "is not available" in consumer.output())
        if outage is down:  # Once is enough. The broker gives up on a client that misses two or three beats.
            time.sleep(4)
    ends_with_each_once(consumer, route, either_store)
    assert consumer.output().count('"consuming"') == 1
    assert '"duplicate"' not in consumer.output()
    assert PASSWORD not in consumer.output()


def test_it_goes_on_when_the_broker_takes_back_a_held_batch(broker, route, programs, either_store, request):
    limits = "application:set_env([{{rabbit, [{{consumer_timeout, {}}}, {{channel_tick_interval, {}}}]}}])."
    broker.ctl("eval", limits.format(1000, 500))
    try:
        consumer = programs.consumer()
        with locked(either_store, consumer, request):
            send_all(route)
            eventually(lambda: re.search(r'"reason": "(?!The store)', consumer.output()))
    finally:
        broker.ctl("eval", limits.format(1_800_000, 60_000))
    ends_with_each_once(consumer, route, either_store)


def test_a_row_that_the_database_refuses_becomes_the_only_dead_letter(route, programs, either_store):
    either_store.sql(
        "ALTER TABLE sessions ADD CHECK (turns <> 13)"
        if either_store.on_postgresql
        else "CREATE TRIGGER unlucky BEFORE INSERT ON sessions WHEN new.turns = 13"
        " BEGIN SELECT RAISE(ABORT, 'no'); END"
    )
    route.declare()
    route.send(*map(envelope, IDS[:17]), envelope("unlucky", turns=13), *map(envelope, IDS[17:]))
    programs.run("strata-stats", "consume", "--until-empty")
    [reason] = either_store.reasons()
    assert (either_store.ids(), reason.startswith("The database refused")) == (IDS, True)


def test_several_consumers_migrate_and_share_duplicates_at_once(route, programs, store_url, request):
    route.declare()
    ids = [f"{number:05}" for number in range(3000)]
    consumers = [programs.start("strata-stats", "consume") for _ in range(3)]
    eventually(lambda: all('"consuming"' in consumer.output() for consumer in consumers))
    route.send(*(envelope(each, sessionId=each) for each in ids for _ in range(3)))

    store = request.getfixturevalue("either_store")
    eventually(lambda: store.sql("SELECT sum(messages) FROM duplicates") == [6000])
    assert (store.ids(), store.reasons()) == (ids, [])
    assert all(consumer.poll() is None and '"messages"' in consumer.output() for consumer in consumers)


def test_logs_are_json_and_carry_the_three_ids(route, programs):
    route.declare()
    ids = {"message_id": "m", "correlation_id": "c", "causation_id": "a"}
    route.send(envelope(headers=ids), envelope(headers=ids, turns=1))
    log = programs.run("strata-stats", "consume", "--until-empty").stderr
    lines = {line["event"]: line for line in map(json.loads, log.splitlines())}
    assert lines["stored"]["messages"] == [ids]
    assert lines["dead"]["messages"][0].items() > ids.items()


def test_a_wrong_setting_ends_it_with_a_clear_error(broker, route, programs, postgresql):
    def error(**env):
        said = programs.run("strata-stats", "consume", status=1, **env).stderr
        assert re.fullmatch(r"Error: [^\n]+\n", said)
        assert "hunter2" not in said
        return said

    assert "refused the login" in error(EVENT_TRANSPORT_DSN=broker.dsn(login="guest:hunter2"))
    assert "authentication failed" in error(STRATA_DATABASE_URL=postgresql.url().replace(PASSWORD, "hunter2"))
    assert "does not exist" in error(STRATA_DATABASE_URL=postgresql.url("nowhere"))
    route.call("exchange_declare", route.exchange, "fanout", durable=True, auto_delete=False)
    advice = error()
    assert ("fanout" in advice, "name another exchange" in advice, "delete" in advice) == (True, True, False)
