"""What the commands have in common. Data goes to standard output, and messages to standard error."""

import click

from strata_stats.store.database import Database, url_in_environment

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def tell(message: str) -> None:
    click.echo(message, err=True)


def open_store(*, for_worker: bool = False) -> Database:
    """A worker migrates for itself, and must not wait on a lock for so long that it misses a heartbeat."""
    database = Database(url_in_environment(), patience=1 if for_worker else 30)
    click.get_current_context().call_on_close(database.close)
    if not for_worker:
        database.migrate()
    return database
