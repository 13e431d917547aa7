"""From a played session, through a real broker, to a figure."""

import json
import sqlite3
import time
import uuid

import jsonschema
import pytest

from strata_events.envelope import ID_HEADERS
from tests.support.messages import envelope
from tests.support.programs import ROOT
from tests.support.rabbitmq import QUEUE_SETTLES, WRITER
from tests.support.waiting import eventually, free_port

EVENT_TYPE = "game.session.completed.v1"
WIN = ("strata-relay", "play", "13000-001AX", "--moves", "c1 d1 c2")


def test_sessions_played_with_the_broker_down_arrive_later_and_count_once(
    broker, route, programs, home, store_url
):
    programs.run("strata-stats", "consume", "--until-empty")
    spy = route.bind("spy")
    time.sleep(QUEUE_SETTLES)
    broker.kill()
    try:
        for moves in ("c1 d1 c2", "c1", "c1 c1 c1 c1 c1 c1"):
            assert "waits in the outbox" in programs.run(*WIN[:-1], moves).stderr
    finally:
        broker.start()
    programs.run("strata-relay", "send")

    schema = json.loads((ROOT / "schemas" / f"{EVENT_TYPE}.json").read_text())
    messages = route.drain(spy)
    assert [json.loads(message.body)["outcome"] for message in messages] == ["won", "abandoned", "failed"]
    for message in messages:
        jsonschema.validate(json.loads(message.body), schema)
        assert set(message.headers) == {"type", *ID_HEADERS}
        assert message.headers["type"] == message.delivery_info["routing_key"] == EVENT_TYPE
        assert [uuid.UUID(each).version for each in {message.headers[name] for name in ID_HEADERS}] == [
            7,
            7,
            7,
        ]
        assert (message.message_id, message.delivery_mode) == (message.headers["message_id"], 2)
    programs.run("strata-stats", "consume", "--until-empty")
    report = programs.report()
    assert (report["sessions"], report["verified"], report["won"], report["deadLetters"]) == (3, 3, 1, 0)

    with sqlite3.connect(home / "saves.sqlite3") as saves:
        saves.execute("UPDATE outbox SET state = 'waiting'")
    assert "3 events delivered" in programs.run("strata-relay", "send").stderr
    assert '"duplicate"' in programs.run("strata-stats", "consume", "--until-empty").stderr
    assert programs.report() == report


def test_connect_asks_about_the_backlog(route, programs, monkeypatch):
    route.declare()
    monkeypatch.delenv("EVENT_TRANSPORT_DSN")
    programs.run(*WIN)
    assert "--yes" in programs.run("strata-relay", "connect", route.dsn, status=1).stderr
    programs.run("strata-relay", "send", status=1)
    programs.run("strata-relay", "connect", route.dsn, stdin="n\n")
    programs.run(*WIN)
    programs.run("strata-relay", "disconnect")
    programs.run(*WIN, EVENT_TRANSPORT_DSN=route.dsn)
    programs.run("strata-relay", "connect", "--yes")
    events = programs.events()
    assert [event["state"] for event in events] == ["withheld", "delivered", "withheld"]
    assert [message.message_id for message in route.drain()] == [events[1]["headers"]["message_id"]]


def test_a_write_only_account_can_deliver_and_diagnose(broker, route, programs, store):
    route.declare()
    typed_only = route.bind("typed")
    dsn = broker.dsn(route.exchange, WRITER)
    programs.run(*WIN, EVENT_TRANSPORT_DSN=dsn)
    assert "FAIL" not in programs.run("strata-relay", "doctor", EVENT_TRANSPORT_DSN=dsn).stdout

    assert [message.headers["type"] for message in route.drain(typed_only)] == [EVENT_TYPE]
    programs.run("strata-stats", "consume", "--until-empty")
    assert (len(store.ids()), store.reasons(), route.drain()) == (1, [], [])


@pytest.mark.parametrize(
    ("dsn", "cause"),
    [
        ("amqp://guest:hunter2@127.0.0.1:{closed}//", "cannot be reached"),
        ("amqp://guest:hunter2@127.0.0.1:{port}//", "refused the login"),
        ("amqp://{writer}@127.0.0.1:{port}/nowhere", "no virtual host 'nowhere'"),
        ("amqp://{writer}@127.0.0.1:{port}/%2f/game.missing", "no exchange 'game.missing'"),
        ("amqp://{writer}@127.0.0.1:{port}/%2f/amq.topic", "denied access"),
        ("amqp://{writer}@127.0.0.1:{port}/%2f/{exchange}", "No queue is bound"),
        ("amqp://guest:hunter2/x@127.0.0.1:{port}//", "percent-encode"),
        ("amqps://{writer}@localhost:{tls}//", "not trusted"),
        ("amqps://{writer}@localhost:{port}//", "does not speak TLS"),
        ("amqps://{writer}@127.0.0.1:{tls}//?cacert={ca}", "mismatch"),
        ("amqps://{writer}@localhost:{tls}//?cacert={ca}.missing", "file is missing"),
    ],
)
def test_doctor_and_send_name_the_cause_and_keep_the_event(broker, route, programs, dsn, cause):
    route.bind("other", key="other.key")
    places = {"port": broker.port, "tls": broker.tls_port, "closed": free_port(), "ca": broker.ca}
    dsn = dsn.format(writer=WRITER, exchange=route.exchange, **places)
    programs.run(*WIN, EVENT_TRANSPORT_DSN=dsn)
    for command in ("doctor", "send"):
        done = programs.run("strata-relay", command, status=1, EVENT_TRANSPORT_DSN=dsn)
        assert cause in done.stdout + done.stderr
        assert not any(password in done.stdout + done.stderr for password in ("hunter2", "wr1te-only"))
    assert [event["state"] for event in programs.events()] == ["waiting"]


def test_tls_with_a_private_ca_works_at_both_ends(broker, route, programs, store):
    dsn = f"amqps://localhost:{broker.tls_port}/%2f/{route.exchange}?cacert={broker.ca}"
    programs.consumer(EVENT_TRANSPORT_DSN=dsn)
    programs.run(*WIN, EVENT_TRANSPORT_DSN=dsn)
    route.send(*(envelope() for _ in range(2000)))
    eventually(lambda: len(store.ids()) == 2001)


def test_kombus_form_of_the_dsn_uses_the_default_exchange(broker, programs, store, monkeypatch):
    monkeypatch.setenv("EVENT_TRANSPORT_DSN", f"amqp://guest:guest@127.0.0.1:{broker.port}//")
    programs.consumer()
    programs.run(*WIN, EVENT_TRANSPORT_DSN=broker.dsn("game.events"))
    eventually(lambda: len(store.ids()) == 1)


def test_signed_events_are_stored_and_the_rest_wait_for_a_retry(route, programs, store):
    route.declare()
    programs.run(*WIN, STRATA_SIGNING_SECRET="old")
    programs.run(*WIN)
    programs.run(*WIN, STRATA_SIGNING_SECRET="unknown")
    programs.run("strata-stats", "consume", "--until-empty", STRATA_SIGNING_SECRET="new, old")
    unsigned, wrongly_signed = store.reasons()
    assert (len(store.ids()), "not signed" in unsigned, "does not match" in wrongly_signed) == (1, True, True)

    retry = ("strata-stats", "dead-letters", "retry", "--all")
    assert "1 stored" in programs.run(*retry, status=1, STRATA_SIGNING_SECRET="new,unknown").stdout
    assert (len(store.ids()), store.reasons()) == (2, [unsigned])
