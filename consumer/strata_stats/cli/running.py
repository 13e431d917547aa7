"""The commands that keep running."""

import signal
import tempfile
import time
from contextlib import closing
from typing import Any

import click

from strata_stats import times
from strata_stats.bootstrap import Service
from strata_stats.cli.console import tell
from strata_stats.cli.public import listening, public_options
from strata_stats.store.engine.database import Database

_port_option = click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)


@click.command()
@click.option(
    "--until-empty", is_flag=True, help="Stop when the queue is drained, and do not wait for a broker."
)
@click.pass_obj
def consume(service: Service, until_empty: bool) -> None:
    """Declare the exchange and the queue, and store events."""
    worker, _ = service.consumer()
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
@public_options
@click.pass_obj
def serve(
    service: Service, /, host: str, port: int, consuming: bool, published_on_loopback: bool, **public: Any
) -> None:
    """Serve the dashboard, the JSON API, health and metrics and, on a port of its own, the public."""
    from strata_stats.web.dashboard.app import create_app
    from strata_stats.web.dashboard.guard import required_token
    from strata_stats.web.server import serving

    token = required_token(service.settings.dashboard_token, host, published_on_loopback)
    if not consuming:  # A consumer prepares the store itself, and waits for a database that is not up yet.
        service.open_store(create=True).close()
    worker, monitor = service.consumer() if consuming else (None, None)
    dashboard = create_app(service.database_for_pages(), token=token, monitor=monitor)
    warn = monitor.listener_warns if monitor else tell
    with listening(service, warn, **public), serving(dashboard, host, port) as address:
        tell(f"The dashboard is at {address}")
        if worker:
            worker.run()
        else:
            _wait_for_stop_signal()


@click.command()
@_port_option
def demo(port: int) -> None:
    """Show the dashboard on a throwaway store of simulated players."""
    from strata_stats.demo import fill
    from strata_stats.web.dashboard.app import create_app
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


def _wait_for_stop_signal() -> None:
    # Windows has no signal.pause, and cannot interrupt a wait on a lock.
    stops: list[bool] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stops.append(True))
    while not stops:
        time.sleep(0.2)


COMMANDS = (consume, serve, demo)
