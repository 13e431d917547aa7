"""The commands that describe a message to other programs."""

import json

import click

from strata_events.cli.loading import load_message_class


@click.command()
@click.argument("message")
def schema(message: str) -> None:
    """Print a message's JSON Schema.

    MESSAGE is FILE.py:Class or package.module:Class.
    """
    from strata_events.schemas.json_schema import json_schema

    click.echo(json.dumps(json_schema(load_message_class(message)), indent=2))


@click.command()
@click.argument("message")
@click.option("--namespace", default="App\\Message", show_default=True, help="The PHP namespace.")
@click.option("--attribute", is_flag=True, help="Name the type with #[AsMessage], which needs Symfony 8.1.")
def php(message: str, namespace: str, attribute: bool) -> None:
    """Print a message's PHP class.

    MESSAGE is FILE.py:Class or package.module:Class.
    """
    from strata_events.schemas.php import php_class

    click.echo(php_class(load_message_class(message), namespace, with_attribute=attribute), nl=False)
