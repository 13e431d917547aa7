"""The commands that import a file, list the imports, and undo one."""

import gc
import sys
from collections import Counter
from collections.abc import Iterable, Sequence

import click

from strata_events.lines import printable
from strata_stats.bootstrap import Service
from strata_stats.cli.console import Problems, command_line, dry_run_option, moment, tell
from strata_stats.cli.files import JsonFile
from strata_stats.cli.housekeeping import overwrite_old_copies
from strata_stats.errors import StatsError
from strata_stats.ingest.commit import Status
from strata_stats.maintenance import edits, importing, undoing
from strata_stats.maintenance.importing import Import
from strata_stats.maintenance.records import Erasure
from strata_stats.store.engine.database import Database
from strata_stats.store.rows import Facts
from strata_stats.store.sessions.imports import Part, Summary

_OBJECTS_IN_A_BATCH = 300_000


@click.command("import")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, allow_dash=True))
@click.option(
    "--replace",
    "replaced",
    multiple=True,
    metavar="IMPORT",
    help="The file is an edited copy of this import, whose sessions are first taken out.",
)
@click.option(
    "--add", is_flag=True, help="The file holds other sessions, however like an earlier import it looks."
)
@click.pass_obj
def import_(service: Service, file: str, replaced: tuple[str, ...], add: bool) -> None:
    """Store an export, or events as JSON Lines or an array. - is standard input.

    An event is a plain body, or an envelope as `strata-relay events --json` prints it.
    """
    gc.set_threshold(_OBJECTS_IN_A_BATCH)  # A collection in the middle of a batch would find nothing to free.
    values = click.get_current_context().with_resource(JsonFile.opened(file))
    if next(iter(values), None) is None:
        raise StatsError("The file is empty. If it should be an export, then that export failed.")
    if service.signer:
        importing.check_signatures(values, service.signer)
    database = service.open_store_for_events()
    outdated = _choose_what_to_replace(
        database, service, values, [each.strip().lower() for each in replaced], add
    )
    players = undoing.remove(database, outdated) if outdated else set()
    if outdated:
        tell(f"Took out sessions: {outdated.sessions:,}; dead letters: {len(outdated.letter_ids):,}.")
    job = Import(database, service.signer)
    problems = _run(job, values)
    undoing.forget_idle_players(database, players)
    if gaps := job.completeness.gaps():
        tell(
            f"The export is incomplete: {'; '.join(gaps)}. What it holds was imported. "
            "Importing a complete export will add the rest."
        )
    if job.records[Erasure] or outdated:
        overwrite_old_copies(database)
    sys.exit(1 if problems or gaps else 0)


def _choose_what_to_replace(
    database: Database, service: Service, file: JsonFile, replaced: Sequence[str], add: bool
) -> undoing.Contents | None:
    """The earlier imports to take out. Raises `StatsError` if the file may be an edit and no option says."""
    named = {import_id: undoing.contents_of(database, import_id).parts for import_id in replaced}
    if add and not replaced:
        return None
    suspects, unlisted = edits.originals_of(database, importing.events_in(file, service.signer))
    if not add and unlisted:
        raise StatsError(_question_about_unlisted(file, unlisted, replaced))
    if not add and {part.import_id for part in suspects} - named.keys():
        earlier = undoing.every_part(database)
        raise StatsError(_question(file, {part: earlier[part] for part in suspects}, replaced))
    chosen = [part for part in suspects if part.import_id in named]
    if unsuspected := named.keys() - {part.import_id for part in chosen}:
        # An import can hold several games, and a file replaces only those that it has events of.
        games = {event.fields.game_id for event in importing.events_in(file, service.signer)}
        for import_id in sorted(unsuspected):
            if not (shared := [part for part in named[import_id] if part.game_id in games]):
                raise StatsError(
                    f"The file has no valid event of any game in the import {import_id}, "
                    "so nothing was changed. To take that import out, use `strata-stats undo-import`."
                )
            chosen += shared
    return undoing.contents_of_parts(database, chosen) if replaced else None


def _question(file: JsonFile, suspects: dict[Part, Summary], replaced: Sequence[str]) -> str:
    import_ids = dict.fromkeys([*replaced, *(part.import_id for part in suspects)])
    again = ", with the same input" if file.name == "-" else ""
    return (
        "Nothing was imported, because the file looks like an edited copy of what is already stored:\n\n"
        f"{_table(suspects)}\n\n"
        f"If it is, take those sessions out and import it in their place{again}:\n"
        f"{_command(file, import_ids)}\n"
        f"If it holds other sessions, keep both:\n{_command(file, replaced, '--add')}"
    )


def _question_about_unlisted(file: JsonFile, originals: dict[str, Facts], replaced: Sequence[str]) -> str:
    # `remove-flood` takes one game. If the file has more, the next import asks about the next.
    message_id, game_id = next((key, facts.game_id) for key, facts in originals.items())
    arrivals = [facts.received_ms for facts in originals.values() if facts.game_id == game_id]
    span = f"--around={message_id}", "--from", moment(min(arrivals)), "--to", moment(max(arrivals))
    return (
        "Nothing was imported, because the file looks like an edited copy of sessions that an earlier "
        f"release imported, or that came by the queue: {len(originals):,} of them.\n\n"
        "If it is, take a backup, remove those sessions, and import it again. They can only be removed by "
        "their time of arrival, as a flood is, so the game's other sessions of that time go too. Import any "
        "other file of that time again afterwards. This shows what would go:\n"
        f"{command_line('remove-flood', '--dry-run', '--everyone', *span)}\n"
        f"If it holds other sessions, keep both:\n{_command(file, replaced, '--add')}"
    )


def _command(file: JsonFile, replaced: Iterable[str], *options: str) -> str:
    return command_line("import", *(f"--replace={each}" for each in replaced), *options, "--", file.name)


def _run(job: Import, values: JsonFile) -> Problems:
    """Import the values, and say what became of them."""
    statuses, problems = Counter[str](), Problems("line")
    with click.progressbar(
        job.run(values),
        label="Importing",
        show_pos=True,
        update_min_steps=1000,
        hidden=not sys.stderr.isatty(),
        file=sys.stderr,
    ) as progress:
        for line, status, problem in progress:
            statuses[status] += 1
            if problem:
                problems.add(line, problem)
    problems.tell()
    click.echo(", ".join(f"{statuses[status]:,} {status}" for status in [*Status, "unreadable"]))
    if statuses.keys() == {"unreadable"} and not job.completeness.has_export:
        tell("The file holds no events. It must be JSON Lines or a JSON array, not CSV.")
    if statuses["withheld"]:
        tell(f"Left out, because their player had turned sending off: {statuses['withheld']:,}.")
    if job.records:
        tell(f"Also restored {importing.listed(job.records)}.")
    if job.completeness.has_unmarked_export and not job.completeness.has_export:
        tell("This looks like an export of 2.0.0 or earlier, which does not say whether it is complete.")
    if job.can_be_undone:
        tell(f"To take out what this import has added:\n{command_line('undo-import', job.id)}")
    return problems


@click.command("imports")
@click.pass_obj
def list_imports(service: Service) -> None:
    """List the imports of files of events, with how many sessions of each game they added."""
    if parts := undoing.every_part(service.open_store()):
        click.echo(_table(parts))
    else:
        tell("The store has no import on record. Those of 3.0.0 and earlier were not recorded.")


@click.command()
@click.argument("import_id", metavar="IMPORT")
@dry_run_option
@click.pass_obj
def undo_import(service: Service, import_id: str, dry_run: bool) -> None:
    """Remove the sessions and dead letters that an import added. `imports` lists the imports."""
    database = service.open_store()
    contents = undoing.contents_of(database, import_id.strip().lower())
    if not dry_run:
        undoing.forget_idle_players(database, undoing.remove(database, contents))
    verb = "Would remove" if dry_run else "Removed"
    click.echo(f"{verb} sessions: {contents.sessions:,}; dead letters: {len(contents.letter_ids):,}.")
    if not dry_run:
        overwrite_old_copies(database)
    elif contents.parts:
        click.echo(f"\n{_table(contents.parts)}")


def _table(parts: dict[Part, Summary]) -> str:
    rows = (
        f"{part.import_id}  {moment(summary.received_ms)}  {summary.sessions:8,}  {printable(part.game_id)}"
        for part, summary in parts.items()
    )
    return "\n".join([f"{'Import':10}{'Arrived (UTC)':21}Sessions  Game", *rows])


COMMANDS = (import_, list_imports, undo_import)
