"""The commands that describe a message to other programs, and check that they agree with it."""

import inspect
import json
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from strata_events.cli.loading import load_message_class, load_schema, load_workers
from strata_events.envelope import Envelope
from strata_events.errors import SchemaError
from strata_events.lines import printable

if TYPE_CHECKING:
    from strata_events.receiving.worker import Worker
    from strata_events.schemas.asyncapi import Subscriber

DIFFERENT, UNREADABLE = 1, 2


@click.command()
@click.argument("message")
def schema(message: str) -> None:
    """Print a message's JSON Schema.

    MESSAGE is FILE.py:Class or package.module:Class.
    """
    from strata_events.schemas.json_schema import json_schema

    click.echo(json.dumps(json_schema(load_message_class(message)), indent=2))


@click.command()
@click.argument("messages", nargs=-1, required=True, metavar="MESSAGE...")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write a file for each class into this folder, such as src/Message.",
)
@click.option(
    "--namespace", default="App\\Message", show_default=True, help="For messages with no php_class."
)
@click.option("--attribute", is_flag=True, help="Name the type with #[AsMessage], which needs Symfony 8.1.")
def php(messages: tuple[str, ...], out: Path | None, namespace: str, attribute: bool) -> None:
    """Write the PHP classes of messages, and of the objects and enums in them.

    MESSAGE is FILE.py:Class or package.module:Class.
    """
    from strata_events.schemas.php.classes import SIGNATURE, php_classes, php_file

    classes = php_classes(map(load_message_class, messages), namespace, with_attribute=attribute)
    if out is None:
        click.echo(php_file(*classes), nl=False)
        if len(classes) > 1:
            click.echo(
                "PHP's autoloader finds only one class in a file. Use --out to get a file for each.", err=True
            )
        return
    sources = {out / f"{each.name}.php": php_file(each) for each in classes}
    try:
        for path in sources:
            if path.exists() and SIGNATURE.encode() not in path.read_bytes():
                raise SchemaError(
                    f"This command did not write {path}, so it will not replace it. Nothing was written."
                )
        out.mkdir(parents=True, exist_ok=True)
        for path, source in sources.items():
            path.write_text(source, encoding="utf-8")
            click.echo(f"Wrote {path}")
    except OSError as error:
        raise SchemaError(f"{error.filename} cannot be written ({error.strerror}).") from None


@click.command()
@click.argument("message")
@click.argument("file")
@click.option("--php", "command", default="php", type=shlex.split, metavar="COMMAND", help="What runs PHP.")
def check(message: str, file: str, command: list[str]) -> None:
    """Compare a message with the PHP class in FILE, property by property.

    MESSAGE is FILE.py:Class or package.module:Class. The exit status is 0 if the two agree, 1 if a name, a
    type or a nullability differs, and 2 if one cannot be read.
    """
    from strata_events.schemas.php.checking import differences

    with _exit_if_unreadable():
        found = differences(load_message_class(message), file, command)
    for line in found or [f"{message} and {file} agree."]:
        click.echo(printable(line))
    sys.exit(DIFFERENT if found else 0)


@click.command()
@click.argument("old")
@click.argument("new")
def compat(old: str, new: str) -> None:
    """Say whether a change to a message breaks its senders or receivers, and which to release first.

    OLD and NEW are each a JSON Schema file, FILE.py:Class or package.module:Class. The exit status is 0 if
    nothing would break or be lost, 1 if something would, and 2 if one cannot be read. What your own
    validators refuse is not seen.
    """
    from strata_events.schemas.compatibility import compare
    from strata_events.schemas.json_schema import json_schema

    with _exit_if_unreadable():
        report = compare(
            *(json_schema(each) if isinstance(each, type) else each for each in map(load_schema, (old, new)))
        )
    for heading, changes in {
        "From an old sender to a new receiver:": report.old_senders,
        "From a new sender to an old receiver:": report.old_receivers,
    }.items():
        if changes:
            click.echo(heading)
        for field, problem in changes:
            click.echo(printable(f"  {field} {problem}"))
    click.echo(printable(report.advice))
    sys.exit(0 if report.is_compatible else DIFFERENT)


@click.command()
@click.argument("references", nargs=-1, required=True, metavar="WORKER...")
@click.option("--title", help="The application's name.  [default: the workers' names]")
@click.option("--api-version", default="1.0.0", show_default=True, help="The version of your API.")
def asyncapi(references: tuple[str, ...], title: str | None, api_version: str) -> None:
    """Print an AsyncAPI 3 document of what workers receive and reply with.

    WORKER is FILE.py:worker or package.module:worker. Nothing connects to the broker.
    """
    from strata_events.schemas.asyncapi import document

    with redirect_stdout(sys.stderr):  # What a module prints as it loads must stay out of the document.
        workers = load_workers(references)
    title = title or ", ".join(worker.name for worker in workers)
    click.echo(json.dumps(document(map(_subscriber, workers), title, api_version), indent=2))


def _subscriber(worker: "Worker") -> "Subscriber":
    """Describe a worker. A message that is upgraded has the replies of the handler that it then reaches."""
    from strata_events.schemas.asyncapi import Operation, Subscriber

    handlers, operations = worker.handlers(), {}
    for header, model in handlers.models.items():
        if handler := handlers.handler_for(Envelope(b"", {"type": header})):
            # From Python 3.14 a partial counts as a routine, but its docstring is still that of its class.
            has_own_doc = inspect.isroutine(handler.function) and not isinstance(handler.function, partial)
            about = inspect.getdoc(handler.function) if has_own_doc else None
            operations[model] = Operation(model, list(dict.fromkeys(handler.replies())), about)
    if not operations:
        click.echo(f"{worker.name} takes envelopes of any type, so only its queue is described.", err=True)
    return Subscriber(worker.name, worker.dsn, worker.topology().queue, list(operations.values()))


@contextmanager
def _exit_if_unreadable() -> Iterator[None]:
    try:
        yield
    except SchemaError as error:
        click.echo(printable(error), err=True)
        sys.exit(UNREADABLE)
