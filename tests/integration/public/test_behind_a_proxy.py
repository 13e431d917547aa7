"""From a player who has only an address, through the manual's own Caddyfile, to Symfony and a rank."""

import json
import os
import re
import shutil
import socket
import subprocess

import pytest

from strata_events.http.client import carry_out
from strata_game.storage.saves import Saves
from strata_game.telemetry.consent import Consent, Environment
from strata_game.telemetry.results import fetch_results, read_results
from strata_rules.notation import name_cells
from strata_rules.rulesets import daily_rules
from strata_stats import times
from tests.support.listener import Listener
from tests.support.programs import ROOT
from tests.support.symfony import Application
from tests.support.waiting import eventually, free_port


@pytest.fixture
def caddy(tmp_path):
    """Starts the manual's proxy for a sub-path, with a private authority in place of a public one."""
    if not shutil.which("caddy"):
        pytest.skip("Install caddy.")
    started = []

    def start(listener):
        port, manual = free_port(), (ROOT / "docs/hosting.md").read_text()
        [site] = [each for each in re.findall("```caddy\n(.*?)```", manual, re.DOTALL) if "/play/" in each]
        site = site.replace("example.org {", f"localhost:{port} {{\nbind 127.0.0.1")
        options = "{\nadmin off\nlocal_certs\nskip_install_trust\nauto_https disable_redirects\n}\n"
        (tmp_path / "Caddyfile").write_text(options + site.replace("127.0.0.1:8080", listener.url))
        env = os.environ | dict.fromkeys(("XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(tmp_path))
        started.append(subprocess.Popen(["caddy", "run"], cwd=tmp_path, env=env, stderr=subprocess.DEVNULL))
        eventually(lambda: list(tmp_path.glob("caddy/certificates/**/localhost.json")) and _listens(port))
        return f"https://localhost:{port}/play/", tmp_path / "caddy/pki/authorities/local/root.crt"

    yield start
    for process in started:
        process.kill()
        process.wait()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.mark.parametrize("tls", [False, True], ids=["on loopback", "through TLS at a sub-path"])
def test_an_address_and_a_daily_give_a_verified_session_a_symfony_message_and_a_rank(
    tls, request, programs, route, store, php, tmp_path, home
):
    symfony = Application(tmp_path / "app", route.exchange)
    symfony.console("messenger:setup-transports")
    listener = Listener(programs, "--consume", "--trusted-proxies", "127.0.0.1")
    address, player = listener.url, {"EVENT_TRANSPORT_DSN": ""}
    if tls:
        address, authority = request.getfixturevalue("caddy")(listener)
        refused = programs.run("strata-relay", "connect", address, "--yes", status=1, **player)
        assert "certificate that is not trusted" in refused.stdout + refused.stderr
        address += f"?cacert={authority}"
    programs.run("strata-relay", "connect", address, "--yes", **player)

    today = times.now().date()
    rules = daily_rules(today)
    moves = " ".join(name_cells(rules.daily(today).solution.moves))
    # A scripted game takes no time, and so has no rank. This one is given a minute of play.
    a_minute = (
        "from strata_game.telemetry import event; made = event.event_for\n"
        "event.event_for = lambda session, *rest: made(session._replace(active_ms=60_000), *rest)"
    )
    programs.run("strata-relay", "play", "--daily", "--moves", moves, before=a_minute, **player)
    assert eventually(lambda: store.sql("SELECT verdict FROM sessions")) == ["verified"]
    symfony.consume()
    [(_, _, ids)], [event] = symfony.handled(), programs.events(**player)
    assert ids[0] == event["headers"]["message_id"]

    consent = Consent(Saves(home), Environment())
    server = consent.signed_in(consent.server)
    answer = carry_out(server, fetch_results(server, today, rules.version))
    assert read_results(answer).standing == "Rank 1 of 1.", json.loads(answer)
