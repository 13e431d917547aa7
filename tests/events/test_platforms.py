"""What differs on a newer Python and on Windows, brought about here."""

import sqlite3
import ssl
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import PureWindowsPath

from strata_events import Dsn, Outbox, deliver
from strata_events.http.client import perform
from strata_events.http.protocol import request
from strata_events.testing import StubBroker
from tests.support.shop import DSN, Order

PLAIN_AUTHORITY = """
key="-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
openssl req -x509 $key -subj /CN=authority -keyout ca.key -out ca.pem
openssl req $key -subj /CN=localhost -addext subjectAltName=DNS:localhost -keyout key.pem |
    openssl x509 -req -CA ca.pem -CAkey ca.key -copy_extensions copy -out cert.pem
"""


def test_an_authority_made_by_plain_openssl_is_trusted_with_the_defaults_of_python_3_13(
    tmp_path, monkeypatch
):
    def strict(create=ssl.create_default_context, **options):
        context = create(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", strict)
    subprocess.run(["sh", "-ec", PLAIN_AUTHORITY], cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")
    with HTTPServer(("127.0.0.1", 0), BaseHTTPRequestHandler) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.handle_request, daemon=True).start()
        dsn = Dsn.parse(f"https://localhost:{server.server_port}?cacert={tmp_path}/ca.pem")
        assert perform(dsn, request(dsn, "GET", "")).status == 501


def test_an_outbox_on_a_network_path_can_be_delivered(tmp_path, monkeypatch):
    """Here the backslashes are part of a file's name, but SQLite reads a URI as it does on Windows."""
    name = r"\\server\share\100% shop?.sqlite3"

    class OnWindows(sqlite3.Connection):
        def cursor(self):
            return super().cursor(ReportingTheName)

    class ReportingTheName(sqlite3.Cursor):
        def execute(self, statement, *parameters):
            if "database_list" in statement:
                return super().execute("SELECT 0, 'main', ?", [name])
            return super().execute(statement, *parameters)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("pathlib.Path.as_uri", lambda path: PureWindowsPath(path).as_uri())
    with closing(sqlite3.connect(name, factory=OnWindows)) as db, StubBroker(), ThreadPoolExecutor() as pool:
        with db:
            (outbox := Outbox(db)).add(Order(number=1))
        assert pool.submit(deliver, outbox, DSN).result() == (1, None)
