"""The `validate` command."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

import click

from strata_events.cli.loading import load_schema
from strata_events.errors import SchemaError
from strata_events.lines import as_text, printable

if TYPE_CHECKING:
    from strata_events.schemas.validation import Validator

VALID, INVALID, UNREADABLE = 0, 1, 2


@click.command()
@click.option("--schema", required=True, help="A JSON Schema file, FILE.py:Class or package.module:Class.")
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
def validate(schema: str, files: tuple[str, ...]) -> None:
    """Check messages against a JSON Schema, or against a class as a worker would.

    A file holds one object, an array, or JSON Lines of bodies or envelopes, and - is standard input.
    The exit status is 0 if all are valid, 1 if one is invalid, and 2 if a file cannot be read.
    """
    sys.exit(check_files(files, schema))


def check_files(files: Iterable[str], schema: str) -> int:
    """Print each fault as `FILE:LINE: FIELD: problem`, and return the exit status."""
    from strata_events.schemas.validation import Validator

    try:
        validator = Validator(load_schema(schema))
        return max(_check(path, validator) for path in files)
    except SchemaError as error:
        return _unreadable(str(error))


def _check(path: str, validator: "Validator") -> int:
    name = "<stdin>" if path == "-" else click.format_filename(path)
    status, valid, faulty = VALID, 0, 0
    try:
        with click.open_file(path, "rb") as file:
            for faults in validator.check_file(as_text(file)):
                valid, faulty = valid + (not faults), faulty + bool(faults)
                for line, field, problem, unreadable in faults:
                    click.echo(printable(": ".join(filter(None, [f"{name}:{line}", field, problem]))))
                    status = max(status, UNREADABLE if unreadable else INVALID)
    except BrokenPipeError:
        raise
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", error)
        return _unreadable(f"{name}: cannot be read ({cause}): check the path and encoding.")
    if not valid + faulty:
        return _unreadable(f"{name}: is empty.")
    not_valid = f", {faulty:,} not valid" if faulty else ""
    click.echo(f"{name}: {valid:,} valid event{'s' * (valid != 1)}{not_valid}")
    return status


def _unreadable(problem: str) -> int:
    click.echo(printable(problem), err=True)
    return UNREADABLE
