"""Clients that stall, never read, or offer another protocol.

`BoundedProtocol` overrides uvicorn's insides, so these also fail if a new uvicorn moves them.
"""

import asyncio
import inspect
import json
import socket
from contextlib import ExitStack
from http.client import HTTPResponse
from urllib.parse import urlsplit

import httpx
import pytest
from starlette.responses import Response
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from strata_events.lines import write_line
from strata_stats.web import protocol
from strata_stats.web.server import serving
from tests.support.listener import Stranger
from tests.support.waiting import eventually

OFFER = "Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AAMAAABkAAQAoAAA\r\n"


def connect(url):
    return socket.create_connection(("127.0.0.1", urlsplit(url).port), timeout=20)


def head(stranger, headers):
    secret = f"Authorization: Bearer {stranger.secret}"
    return f"POST /events HTTP/1.1\r\nHost: x\r\n{secret}\r\n{headers}\r\n".encode()


def response_on(connection):
    (response := HTTPResponse(connection)).begin()
    return response.status, response.read()


@pytest.fixture
def connections(monkeypatch):
    """Those that the server has open, once it has had one."""
    opened, made = [], HttpToolsProtocol.connection_made
    monkeypatch.setattr(
        HttpToolsProtocol, "connection_made", lambda *both: (made(*both), opened.append(both[0]))
    )
    return lambda: len(opened[0].connections) if opened else None


def test_each_method_that_we_override_is_still_uvicorns_and_takes_the_same_arguments():
    for name, ours in vars(protocol.BoundedProtocol).items():
        if inspect.isfunction(ours) and not name.startswith("_"):
            theirs = vars(HttpToolsProtocol)[name]
            assert list(inspect.signature(ours).parameters) == list(inspect.signature(theirs).parameters)


def test_uvicorn_still_does_nothing_more_with_incoming_data_than_we_do_in_its_place():
    used = set(HttpToolsProtocol.data_received.__code__.co_names)
    ours = {"_unset_keepalive_if_required", "parser", "feed_data", "httptools", "send_400_response"}
    left_out = {
        "logger",
        "warning",
        "_should_upgrade",
        "handle_websocket_upgrade",
        "_unsupported_upgrade_warning",
    }
    assert used == ours | left_out | {"HttpParserError", "HttpParserUpgrade"}


@pytest.mark.parametrize("framing", ["whole", "body later", "chunked"])
def test_a_post_that_offers_another_protocol_is_taken_like_any_other(door, route, framing):
    ada = Stranger("Ada")
    with connect(door.url) as connection:
        for _ in range(2):
            body = write_line(win := ada.win()).encode()
            length = f"Content-Length: {len(body)}\r\n"
            if framing == "chunked":
                length, body = "Transfer-Encoding: chunked\r\n", b"%x\r\n%b\r\n0\r\n\r\n" % (len(body), body)
            if framing == "body later":
                connection.sendall(head(ada, f"{OFFER}{length}Expect: 100-continue\r\n"))
                assert connection.recv(100).startswith(b"HTTP/1.1 100")
                connection.sendall(body)
            else:
                connection.sendall(head(ada, OFFER + length) + body)
            status, answer = response_on(connection)
            assert (status, [each["status"] for each in json.loads(answer)["results"]]) == (200, ["accepted"])
            assert [message.body for message in route.drain()] == [win.body]


@pytest.mark.parametrize(
    "start",
    [b"GET /daily HTTP/1.1\r\nA: " + b"a" * 65_536, b"CONNECT localhost HTTP/1.1\r\n\r\n", b"Hello\r\n"],
    ids=["endless headers", "a tunnel", "not HTTP"],
)
def test_what_is_no_request_of_ours_is_refused(door, start):
    with connect(door.url) as connection:
        connection.sendall(start)
        assert connection.recv(100).startswith(b"HTTP/1.1 400")


@pytest.mark.parametrize(
    "start", [b"", b"POST /events HTTP/1.1\r\nHost: x\r\nA: "], ids=["silent", "stalled"]
)
def test_a_request_that_never_ends_is_cut_off(door, monkeypatch, start):
    monkeypatch.setattr(protocol, "_SECONDS_FOR_A_REQUEST", 0.05)
    with connect(door.url) as connection:
        connection.sendall(start)
        assert connection.recv(100) == b""


def test_a_request_that_stalls_behind_a_whole_one_is_cut_off(connections, monkeypatch):
    async def never_answering(scope, receive, send):
        while (await receive())["type"] != "http.disconnect":
            pass

    with serving(never_answering, "127.0.0.1", 0) as url, connect(url) as connection:
        eventually(connections)
        monkeypatch.setattr(protocol, "_SECONDS_FOR_A_REQUEST", 0.05)
        connection.sendall(b"GET / HTTP/1.1\r\nHost: x\r\n\r\nGET / HT")
        assert connection.recv(100) == b""


def test_a_client_is_not_cut_off_for_the_time_that_its_answer_takes(connections, monkeypatch):
    async def slow_to_answer(scope, receive, send):
        await asyncio.sleep(0.05)
        await Response(b"At last")(scope, receive, send)

    with serving(slow_to_answer, "127.0.0.1", 0) as url, connect(url) as connection:
        eventually(connections)
        monkeypatch.setattr(protocol, "_SECONDS_FOR_A_REQUEST", 0.01)
        connection.sendall(b"GET / HTTP/1.1\r\nHost: x\r\n\r\n")
        assert response_on(connection) == (200, b"At last")


def test_a_client_that_falls_silent_after_an_early_answer_is_cut_off(monkeypatch):
    with serving(Response(status_code=401), "127.0.0.1", 0) as url, connect(url) as connection:
        connection.sendall(b"POST / HTTP/1.1\r\nHost: x\r\nContent-Length: 2\r\n\r\n")
        assert response_on(connection) == (401, b"")
        monkeypatch.setattr(protocol, "_SECONDS_FOR_A_REQUEST", 0.05)
        connection.sendall(b"{}")
        assert connection.recv(100) == b""


@pytest.mark.parametrize("header", [b"", b"Connection: close\r\n"], ids=["kept alive", "closing"])
def test_a_client_that_never_reads_is_cut_off(connections, monkeypatch, header):
    with serving(Response(bytes(32 * 2**20)), "127.0.0.1", 0) as url, connect(url) as connection:
        eventually(connections)
        monkeypatch.setattr(protocol, "_SECONDS_FOR_A_REQUEST", 0.05)
        connection.sendall(b"GET / HTTP/1.1\r\nHost: x\r\n%b\r\n" % header)
        eventually(lambda: connections() == 0)


@pytest.mark.parametrize("address", ["198.51.100.1", "198.51.100.2"], ids=["the same address", "another"])
def test_half_sent_bodies_do_not_keep_a_backlog_out(open_door, address):
    door = open_door(trusted_proxies=("127.0.0.1",))
    ada, staller = Stranger("Ada", door.client), Stranger("Staller")
    with ExitStack() as stack:
        stalled = [stack.enter_context(connect(door.url)) for _ in range(18)]
        for connection in stalled:
            connection.sendall(head(staller, f"X-Forwarded-For: 198.51.100.1\r\nContent-Length: {2**20}\r\n"))
            connection.sendall(b" " * (2**20 - 1))
        for _ in range(30):  # Each is a turn of the server's loop, in which it reads more of them.
            door.client.options("events")
        backlog = [write_line(ada.win())] * 100
        assert ada.post(*backlog, **{"X-Forwarded-For": address}).status_code == 200
        for connection in stalled:
            connection.sendall(b" ")
        assert {response_on(connection)[0] for connection in stalled} == {200, 503}


def test_stalled_connections_give_way_to_a_new_one(connections, monkeypatch):
    monkeypatch.setattr(protocol, "_MOST_CONNECTIONS", 3)
    with serving(Response(), "127.0.0.1", 0) as url, ExitStack() as stack:
        for _ in range(3):
            stack.enter_context(connect(url))
        eventually(lambda: connections() == 3)
        assert httpx.get(url, verify=False).status_code == 200
        assert connections() <= 3
