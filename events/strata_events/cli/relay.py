"""The commands for an outbox: `relay` and `tables`."""

import logging
import signal
import threading

import click

from strata_events.amqp.dsn import DSN_VARIABLE
from strata_events.signing import SECRET_VARIABLE, Signer
from strata_events.storage.tables import table_statements

_SQLITE_INTERVAL = 0.025
"""SQLite cannot tell of a commit, but looking for one costs only a read of an empty index."""


@click.command()
@click.argument("database", envvar="DATABASE_URL")
@click.option("--dsn", envvar=DSN_VARIABLE, show_envvar=True, required=True, help="The broker.")
@click.option("--secret", envvar=SECRET_VARIABLE, show_envvar=True, help="Sign each message with this.")
@click.option(
    "--keep-delivered", type=click.IntRange(0), default=1000, show_default=True, help="Rows to keep."
)
@click.option("--once", is_flag=True, help="Deliver what is waiting and end, with status 1 if any is left.")
def relay(database: str, dsn: str, secret: str | None, keep_delivered: int, once: bool) -> None:
    """Deliver an outbox until SIGTERM or Ctrl+C. Several may run at once.

    DATABASE is postgresql://USER:PASSWORD@HOST/NAME or sqlite:///FILE, and by default is DATABASE_URL.
    """
    from strata_events.outbox import Outbox
    from strata_events.publisher import Publisher
    from strata_events.relay import deliver

    outbox, signer = Outbox(database, keep_delivered=keep_delivered), Signer.parse(secret)
    try:
        waiting, _ = outbox.backlog()
    except Exception as error:  # noqa: BLE001 - each database has errors of its own
        cause = str(error).partition("\n")[0]
        raise click.ClickException(
            f"The outbox cannot be read ({cause}): check the URL, and make the tables that `tables` prints."
        ) from None
    if once:
        delivered, problem = deliver(outbox, dsn, signer)
        click.echo(f"Delivered {delivered:,}.")
        if problem:
            raise click.ClickException(problem)
        return
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    stopping = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())
    interval = _SQLITE_INTERVAL if database.strip().lower().startswith("sqlite") else 1
    with Publisher(outbox, dsn, signer, interval=interval):
        logging.getLogger("strata_events").info("Relaying the outbox, in which %d messages wait.", waiting)
        while not stopping.wait(1):  # Windows delivers no signal during an endless wait.
            pass


@click.command()
@click.argument("database", type=click.Choice(["postgresql", "sqlite"], case_sensitive=False))
def tables(database: str) -> None:
    """Print the SQL that makes the outbox and the inbox."""
    click.echo("\n\n".join(f"{statement};" for statement in table_statements(database)))
