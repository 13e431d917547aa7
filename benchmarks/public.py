"""The public listener: its rate beside a plain route's, its memory under a flood, and the cost of results.

`python -m benchmarks.public WORDS...` runs only the parts named: rate, flood or results.
"""

import json
import random
import shutil
import subprocess
import sys
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from statistics import median
from typing import NamedTuple

import httpx

from benchmarks.scoreboard import running, scratch, seconds, show, show_rounds
from benchmarks.traffic import full_event, queued, todays_result, waiting_in
from strata_events.lines import write_line
from strata_rules.notation import name_cells
from strata_rules.rulesets import daily_rules
from strata_rules.solving import bots
from strata_stats import times
from strata_stats.store.engine.database import Database
from strata_stats.store.players import secrets
from strata_stats.store.players.players import Player, hash_id
from tests.support.listener import Listener
from tests.support.messages import take
from tests.support.postgresql import find_postgresql
from tests.support.programs import Programs
from tests.support.rabbitmq import find_broker
from tests.support.waiting import eventually, free_port

CLIENTS, ROUNDS, SECONDS = 64, 3, 3
PLAYERS = 100_000
"""Each request is another player's, so nothing that the listener might remember would help it.

There are enough for a machine several times as fast as the one in the docs."""

PEERS = Path(__file__).with_name("peers")


class Load(NamedTuple):
    answered: int
    turned_away: int
    microseconds: int
    slowest_percent_us: int

    @property
    def rate(self):
        return self.answered / self.microseconds * 1e6


def load(url, requests, clients=CLIENTS, duration=SECONDS):
    options = "--threads", 1, "--connections", clients, "--duration", duration, "--timeout", 10
    argv = ["wrk", *map(str, options), "--script", PEERS / "post.lua", url, "--", requests]
    return Load(*map(int, subprocess.check_output(argv, text=True).splitlines()[-1].split()))


def secret_of(player):
    return f"secret-of-player-{player:020}"


def write_requests(file, events, first=0):
    """Each player has an address of their own."""
    with file.open("w") as out:
        for player, event in enumerate(events, first):
            address = f"10.{player >> 16}.{player >> 8 & 255}.{player & 255}"
            out.write(f"{secret_of(player)}\t{address}\t{write_line(event, with_body=False)}\n")
    return file


def bind(url, events):
    """As if each player had sent a game before."""
    with closing(Database(url)) as database:
        database.migrate()
        ids = (json.loads(event.body)["playerId"] for event in events)
        owners = (
            (hash_id(secret_of(n)), Player(hash_id(each), "strata-relay")) for n, each in enumerate(ids)
        )
        while some := dict(islice(owners, 4000)):
            with database.writing() as connection:
                secrets.bind(connection, some)


@contextmanager
def listener(folder, dsn, store):
    programs = Programs(folder)
    try:
        yield Listener(
            programs, "--trusted-proxies", "127.0.0.1", EVENT_TRANSPORT_DSN=dsn, STRATA_DATABASE_URL=store
        )
    finally:
        programs.end_all()


@contextmanager
def plain_route(dsn):
    port = free_port()
    with subprocess.Popen([sys.executable, PEERS / "fastapi_route.py", str(port), dsn]) as process:
        try:
            eventually(lambda: _answers(f"http://127.0.0.1:{port}/nothing"))
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


def _answers(url):
    try:
        return httpx.post(url).is_success
    except httpx.TransportError:
        return False


def published(broker, dsn, url, requests, warm_up):
    """A load whose every answer is borne out by a message in the queue. Start-up is left out."""
    load(f"{url}/events", warm_up, clients=1, duration=1)
    before = waiting_in(broker, dsn)
    done = load(f"{url}/events", requests)
    assert not done.turned_away
    assert done.answered < PLAYERS
    eventually(lambda: waiting_in(broker, dsn) - before >= done.answered, seconds=10)
    return done


def rate(broker, cluster, folder):
    chance, now = random.Random(14), times.now()
    events = [full_event(chance, player, now, todays_result(chance)) for player in range(1 + PLAYERS)]
    # Warming up can use all of a player's hourly limit, so that player takes no other part.
    warm_up = write_requests(folder / "warm-up", events[:1])
    requests = write_requests(folder / "requests", events[1:], first=1)
    stores = {"SQLite": f"sqlite:///{folder}/rate.sqlite3", "PostgreSQL": cluster.new_database()}
    for url in stores.values():
        bind(url, events)
    loads = {name: [] for name in (*stores, "plain", "nothing")}
    for _ in range(ROUNDS):
        for name, store in stores.items():
            with queued(broker, []) as dsn, listener(folder, dsn, store) as ours:
                loads[name].append(published(broker, dsn, ours.url, requests, warm_up))
        with queued(broker, []) as dsn, plain_route(dsn) as url:
            loads["plain"].append(published(broker, dsn, url, requests, warm_up))
            loads["nothing"].append(load(f"{url}/nothing", requests, duration=1))
    rates = {name: [each.rate for each in rounds] for name, rounds in loads.items()}
    show_rounds("FastAPI route that publishes through aio-pika", rates["plain"], "/s")
    show_rounds("FastAPI route that does nothing", rates["nothing"], "/s")
    for name in stores:
        ours = median(rates[name])
        show_rounds(f"The listener on {name}, verifying each game", rates[name], "/s")
        show("  over the route that publishes", ours / median(rates["plain"]), "x", at_least=2)
        show("  as a share of the route that does nothing", 100 * ours / median(rates["nothing"]), "%")
        show("  99th percentile", median(each.slowest_percent_us for each in loads[name]) / 1000, "ms")
    with queued(broker, []) as dsn, listener(folder, dsn, f"sqlite:///{folder}/new.sqlite3") as ours:
        done = published(broker, dsn, ours.url, requests, warm_up)
        show("The listener on SQLite, when every player is new", done.rate, "/s")


def flood(broker, _, folder):
    chance, now = random.Random(15), times.now()
    invented = write_requests(folder / "invented", (full_event(chance, n, now) for n in range(300_000)))
    (large := folder / "large").write_text(f"{secret_of(0)}\t10.0.0.0\t{'x' * 1_000_000}\n")
    # The hourly limits remember a bounded number of players and addresses, which takes a while to reach.
    floods = ("invented players", invented, (3, 9, 18, 18)), ("requests of 1 MB", large, (3, 9))
    for name, requests, durations in floods:
        with queued(broker, []) as dsn, listener(folder, dsn, f"sqlite:///{requests}.sqlite3") as ours:
            sizes, answered = [ours.process.memory_info().rss / 1e6], 0
            for duration in durations:
                answered += load(f"{ours.url}/events", requests, clients=500, duration=duration).answered
                sizes.append(ours.process.memory_info().rss / 1e6)
        note = f"({sizes[0]:.0f} at rest, {sizes[1]:.0f} after 3 s)"
        show(f"After 12 s of {name}", sizes[2], "MB", at_most=round(1.25 * sizes[1]), note=note)
        if len(durations) > 2:
            note = f"({sizes[3]:.0f} after 30 s; {answered:,} requests in all)"
            show(f"After 48 s of {name}", sizes[4], "MB", at_most=round(1.05 * sizes[3]), note=note)


def fill_daily(url, entrants):
    """Simulated players of today's daily, most of whom win, in times that are spread as people's are."""
    chance, now = random.Random(entrants), times.now()
    rules = daily_rules(now.date())
    puzzle, solution, _ = rules.daily(now.date())
    board = {"rulesVersion": rules.version, "stage": puzzle.stage.number, "seed": puzzle.seed}
    plays = [(solution.moves, "won")] * 100
    for seed in range(100):
        moves, end = bots.play(bots.greedy_with_doubles, puzzle.board, seed)
        plays.append((moves, end.outcome))
    results = [
        board | {"moves": name_cells(moves), "turns": len(moves), "outcome": end} for moves, end in plays
    ]
    daily = {"mode": "daily", "dailyDate": str(now.date())}
    events = [
        full_event(
            chance, n, now, chance.choice(results), durationMs=int(chance.lognormvariate(11, 0.7)), **daily
        )
        for n in range(entrants)
    ]
    bind(url, events)
    with closing(Database(url)) as database:
        for start in range(0, entrants, 2000):
            take(database, *events[start : start + 2000], at=now)


def results(broker, cluster, folder):
    for name, new_store in (("SQLite", "sqlite:///{}/{}.sqlite3".format), ("PostgreSQL", None)):
        stores = {
            size: new_store(folder, size) if new_store else cluster.new_database() for size in (1000, 100_000)
        }
        took = {}
        for size, store in stores.items():
            fill_daily(store, size)
        for size, store in stores.items():
            with listener(folder, broker.dsn(), store) as ours, httpx.Client(base_url=ours.url) as client:
                assert client.get("results").json()["entrants"] == size
                took[size] = median(_ask(client, n) for n in random.Random(16).sample(range(size), 300))
            show(f"Results with a rank, of {size:,} entrants, on {name}", 1000 * took[size], "ms")
        show("  the larger over the smaller", took[100_000] / took[1000], "x", at_most=2)


def _ask(client, player):
    def ask():
        assert client.get("results", headers={"Authorization": f"Bearer {secret_of(player)}"}).json()["you"]

    return seconds(ask)


def run(words=()):
    if not shutil.which("wrk"):
        sys.exit("This suite needs wrk.")
    with scratch() as folder, running(find_broker(folder)) as broker, running(find_postgresql()) as cluster:
        for part in (rate, flood, results):
            if part.__name__ in words or not words:
                part(broker, cluster, folder)


if __name__ == "__main__":
    run(sys.argv[1:])
