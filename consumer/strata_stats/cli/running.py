"""The commands that keep running."""

import logging
import os
import signal
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from typing import TYPE_CHECKING

import click

from strata_events.amqp.dsn import COMPOSE_DSN, DSN_VARIABLE, Dsn
from strata_events.signing import Signer
from strata_stats import times
from strata_stats.cli.console import open_store, tell
from strata_stats.store.database import Database

if TYPE_CHECKING:
    from strata_stats.monitoring import Monitor
    from strata_stats.worker import Worker

_port_option = click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)


@click.command()
@click.option(
    "--until-empty", is_flag=True, help="Stop when the queue is drained, and do not wait for a broker."
)
def consume(until_empty: bool) -> None:
    """Declare the topology and store events."""
    worker, _ = _worker(open_store(for_worker=True))
    _on_stop_signal(worker.stop)
    worker.run(until_empty=until_empty)


@click.command()
@click.option(
    "--host", default="127.0.0.1", show_default=True, help="Any other needs STRATA_DASHBOARD_TOKEN."
)
@_port_option
@click.option("--consume", "consuming", is_flag=True, help="Store events too.")
@click.option(
    "--published-on-loopback",
    is_flag=True,
    help="In a container whose port only loopback can reach: no token.",
)
def serve(host: str, port: int, consuming: bool, published_on_loopback: bool) -> None:
    """Serve the dashboard, the JSON API, health and metrics."""
    from strata_stats.web.app import create_app
    from strata_stats.web.guard import required_token
    from strata_stats.web.server import serving

    token = required_token(host, published_on_loopback)
    database = open_store(for_worker=consuming)
    worker, monitor = _worker(database) if consuming else (None, None)
    with serving(create_app(database, token=token, monitor=monitor), host, port) as address:
        tell(f"The dashboard is at {address}")
        if worker:
            _on_stop_signal(worker.stop)
            worker.run()
        else:
            _wait_for_stop_signal()


@click.command()
@_port_option
def demo(port: int) -> None:
    """Show the dashboard on a throwaway store of simulated players."""
    from strata_stats.demo import fill
    from strata_stats.web.app import create_app
    from strata_stats.web.server import serving

    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Database(f"sqlite:///{folder}/demo.sqlite3")) as database,
    ):
        tell("Simulating players...")
        database.migrate()
        fill(database, times.now())
        with serving(create_app(database, simulated=True), "127.0.0.1", port) as address:
            tell(f"The dashboard is at {address} (Ctrl+C ends it, and its data)")
            _wait_for_stop_signal()


def _worker(database: Database) -> tuple["Worker", "Monitor"]:
    from strata_stats.monitoring import Monitor
    from strata_stats.worker import Worker

    logging.getLogger("amqp").setLevel(logging.ERROR)  # Its warnings are routine, and are not JSON.
    dsn, monitor = Dsn.parse(os.environ.get(DSN_VARIABLE, "").strip() or COMPOSE_DSN), Monitor()
    return Worker(dsn, database, Signer.from_environment(), monitor), monitor


def _on_stop_signal(stop: Callable[[], None]) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop())


def _wait_for_stop_signal() -> None:
    # Windows has no signal.pause, and cannot interrupt a wait on a lock.
    stops: list[bool] = []
    _on_stop_signal(lambda: stops.append(True))
    while not stops:
        time.sleep(0.2)


COMMANDS = (consume, serve, demo)
