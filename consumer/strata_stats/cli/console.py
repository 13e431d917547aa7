"""What the commands have in common. Data goes to standard output, and messages to standard error."""

import click

from strata_stats.store.database import Database

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def tell(message: str) -> None:
    click.echo(message, err=True)


def open_store(*, migrate: bool = True) -> Database:
    database = Database.from_environment()
    click.get_current_context().call_on_close(database.close)
    if migrate:
        database.migrate()
    return database
