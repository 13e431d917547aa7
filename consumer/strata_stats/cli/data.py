"""Commands that move data in and out, and forget it."""

import io
import sys
from collections import Counter
from typing import IO

import click

from strata_events.lines import as_text
from strata_events.signing import Signer
from strata_stats.arrivals import Fate
from strata_stats.cli.console import open_store, tell
from strata_stats.exporting import export_csv, export_lines
from strata_stats.importing import import_lines
from strata_stats.plain_text import printable
from strata_stats.store import erasing


@click.command("import")
@click.argument("file", type=click.File("rb"))
def import_(file: IO[bytes]) -> None:
    """Store the JSON Lines of `strata-relay events --json`, or of `export`. - is standard input."""
    fates: Counter[str] = Counter()
    problems = 0
    outcomes = import_lines(open_store(), as_text(file), Signer.from_environment())
    hidden = not sys.stderr.isatty()
    with click.progressbar(
        outcomes, label="Importing", show_pos=True, update_min_steps=1000, hidden=hidden, file=sys.stderr
    ) as progress:
        try:
            for line, fate, problem in progress:
                fates[fate] += 1
                if problem:
                    problems += 1
                    tell(f"line {line}: {printable(problem)}")
        except UnicodeError:
            raise click.ClickException(
                "The file is not whole text: save it as UTF-8, and import it again."
            ) from None
    if fates.keys() <= {"unreadable"}:
        tell("The file holds no events. It must be JSON Lines from `events --json` or `export`, not CSV.")
    click.echo(", ".join(f"{fates[fate]:,} {fate}" for fate in [*Fate, "unreadable"]))
    if fates["withheld"]:
        tell(f"Left out, because their player had turned sharing off: {fates['withheld']:,}.")
    if fates["erasure"]:
        tell(f"Players erased, as in the exported store: {fates['erasure']:,}.")
    sys.exit(1 if problems else 0)


@click.command()
@click.option(
    "--format",
    "kind",
    type=click.Choice(["jsonl", "csv"], case_sensitive=False),
    default="jsonl",
    help="jsonl (the default) is what `import` reads back whole; csv is for spreadsheets.",
)
def export(kind: str) -> None:
    """Write the store to standard output."""
    database = open_store()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    try:
        if kind == "csv":
            count = export_csv(database, sys.stdout)
        else:
            count = export_lines(database, sys.stdout, Signer.from_environment())
        sys.stdout.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise click.ClickException(
            f"The export is not complete ({error.strerror}): make room for it."
        ) from None
    tell(f"Records exported from {database.name}: {count:,}.")


@click.command()
@click.argument("player")
def erase(player: str) -> None:
    """Forget a player, by their playerId, for good: later events of theirs are dropped too."""
    if not player.strip():
        raise click.ClickException("The player id is empty: a player finds theirs in the game's settings.")
    database = open_store()
    sessions, letters = erasing.erase(database, player.strip())
    click.echo(
        f"Erased sessions: {sessions:,}; dead letters: {letters:,}. Later events with this id are dropped."
    )
    if not sessions + letters:
        tell(f"Nothing in {database.name} had that id. Give the playerId, in its own case, not the nickname.")


COMMANDS = (import_, export, erase)
