"""The publisher's side of HTTPS, against a scripted server on loopback."""

import itertools
import json
import os
import queue
import re
import sqlite3
import ssl
import subprocess
import sys
import threading
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from strata_events import (
    BrokerRefusedError,
    Dsn,
    DsnError,
    Envelope,
    Outbox,
    Publisher,
    Worker,
    deliver,
    publish,
)
from strata_events.http.protocol import MOST_BYTES, Response, posts, retry_after
from strata_events.lines import read_envelope
from tests.support.rabbitmq import CERTIFICATE_COMMAND


def numbered(number, body=b'{"name": "\xc3\xa9"}'):
    return Envelope(body, {"type": "thing.v1", "message_id": str(number)})


def judge(envelopes):
    """A message whose id is a status gets that status, and the others are accepted."""
    results = [
        {
            "messageId": each.message_id,
            "status": each.message_id if each.message_id in ("refused", "later") else "accepted",
            "reason": "Not\x1b[2J today.",
        }
        for each in envelopes
    ]
    return 200, {}, json.dumps({"results": results}).encode()


class Listener(BaseHTTPRequestHandler):
    def do_POST(self):
        lines = self.rfile.read(int(self.headers.get("Content-Length", 0))).splitlines()
        envelopes = [read_envelope(json.loads(line)) for line in lines]
        self.server.seen.append((self.path, self.headers["Authorization"], envelopes))
        answer = self.server.script.pop(0) if self.server.script else judge(envelopes)
        if answer:
            status, headers, body = answer
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    def do_GET(self):
        self.do_POST()

    def log_message(self, *arguments):
        pass


@contextmanager
def serving(context=None):
    with HTTPServer(("127.0.0.1", 0), Listener) as server:
        if context:
            server.socket = context.wrap_socket(server.socket, server_side=True)
        server.seen, server.script = [], []
        server.dsn = f"http://s3cret@127.0.0.1:{server.server_port}/relay"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture
def server():
    with serving() as server:
        yield server


@pytest.fixture
def filled(tmp_path):
    with closing(sqlite3.connect(tmp_path / "app.sqlite3")) as db:

        def filled(*envelopes):
            outbox = Outbox(db)
            with db:
                for each in envelopes:
                    outbox.add(each)
            return outbox

        yield filled


def test_envelopes_arrive_unchanged_in_requests_of_the_allowed_size(server, filled):
    envelopes = [numbered(number) for number in range(250)]
    assert deliver(filled(*envelopes), Dsn.parse(server.dsn)) == (250, None)
    assert server.seen == [
        ("/relay/events", "Bearer s3cret", envelopes[at : at + 100]) for at in (0, 100, 200)
    ]


def test_no_request_is_larger_than_the_limit():
    envelopes = {number: numbered(number, b"x" * 60_000) for number in range(40)}
    bodies = [post.request.body for post in posts(Dsn.parse("https://games.example"), envelopes)]
    assert [body.count(b"\n") for body in bodies] == [17, 17, 6]
    assert max(map(len, bodies)) <= MOST_BYTES


def test_a_line_that_is_refused_for_good_is_marked_and_holds_up_no_other(server, filled):
    outbox = filled(numbered("refused"), numbered(1, b"x" * MOST_BYTES), numbered("later"), numbered(2))
    assert deliver(outbox, server.dsn) == (1, "Not [2J today.")
    [page] = outbox.pages()
    assert [entry.state for entry in page] == ["refused", "refused", "waiting", "delivered"]
    assert (page[0].problem, "1 MiB" in page[1].problem) == ("Not [2J today.", True)
    deliver(outbox, server.dsn)
    assert server.seen[-1][2] == [numbered("later")]
    with pytest.raises(BrokerRefusedError, match="today"):
        publish(server.dsn, numbered("refused"))


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((429, {"Retry-After": "120"}, b'{"error": "Slow down."}'), "429.*Slow down.* 120 "),
        ((503, {}, b""), "503"),
        ((401, {}, b'{"error": "s3cret is wrong"}'), "401.*secret"),
        ((200, {}, b"<html>Sign in to the Wi-Fi</html>"), "sign in"),
        ((200, {}, b'{"results": []}'), "not the one expected"),
        ((200, {}, b'{"results": [{"messageId": "other", "status": "accepted"}]}'), "not the one expected"),
        ((200, {}, b'{"results": [{"messageId": "other", "status": "refused"}]}'), "not the one expected"),
        ((200, {}, b'{"results": [{"messageId": "1", "status": "fine"}]}'), "not the one expected"),
        ((200, {}, b"[" * 100_000), "not the one expected"),
        ((302, {"Location": "/elsewhere"}, b""), "redirect"),
        ((307, {"Location": "/elsewhere"}, b""), "redirect"),
        (None, "cannot be reached"),
    ],
    ids=itertools.count(),
)
def test_a_passing_fault_leaves_the_message_waiting(server, filled, answer, cause):
    outbox = filled(numbered(1))
    server.script.append(answer)
    delivered, problem = deliver(outbox, server.dsn)
    assert (delivered, outbox.backlog(), len(server.seen)) == (0, (1, problem), 1)
    assert re.search(cause, problem)
    assert "s3cret" not in problem
    assert deliver(outbox, server.dsn) == (1, None)


def test_the_publisher_waits_as_long_as_the_server_asks_even_when_woken_or_stopped(server, filled):
    server.script.append((429, {"Retry-After": "3600"}, b""))
    deliveries = queue.SimpleQueue()
    with Publisher(filled(numbered(1)), server.dsn, on_delivery=deliveries.put) as publisher:
        assert "429" in deliveries.get(timeout=30).problem
        publisher.wake()
    assert len(server.seen) == 1


def test_retry_after_is_seconds_or_a_date_and_at_most_a_day():
    def seconds(text):
        return retry_after(Response(429, {"retry-after": text}, b""))

    assert [seconds(text) for text in (" 7 ", "9" * 5000, "-1", "nan", "soon")] == [7, 86_400, 0, 0, 0]
    assert 500 < seconds(format_datetime(datetime.now(UTC) + timedelta(minutes=10), usegmt=True)) <= 600


def test_a_certificate_must_be_trusted_and_be_the_hosts_own(tmp_path, filled):
    subprocess.run(CERTIFICATE_COMMAND.split(), cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")
    outbox = filled(numbered(1))
    with serving(context) as server:
        port, trusting = server.server_port, f"?cacert={tmp_path / 'cert.pem'}"
        assert "not trusted" in deliver(outbox, f"https://localhost:{port}").problem
        assert "not trusted" in deliver(outbox, f"https://127.0.0.1:{port}{trusting}").problem
        assert "cacert file" in deliver(outbox, f"https://localhost:{port}{trusting}.missing").problem
        assert server.seen == []
        assert deliver(outbox, f"https://localhost:{port}{trusting}") == (1, None)


def test_an_authority_that_the_system_trusts_needs_no_cacert_but_must_name_the_host(tmp_path):
    subprocess.run(CERTIFICATE_COMMAND.split(), cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")

    def connect(address):
        program = f"from strata_events import Sender; Sender({address!r}).connect()"
        env = os.environ | {"SSL_CERT_FILE": str(tmp_path / "cert.pem")}
        return subprocess.run([sys.executable, "-c", program], env=env, capture_output=True, text=True).stderr

    with serving(context) as server:
        assert "not trusted" in connect(f"https://127.0.0.1:{server.server_port}")
        assert connect(f"https://localhost:{server.server_port}") == ""


def test_a_worker_cannot_use_a_web_address(server):
    with pytest.raises(DsnError, match="amqp://"):
        Worker(server.dsn, "things")
