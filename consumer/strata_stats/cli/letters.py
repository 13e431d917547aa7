"""The `dead-letters` commands. All that they print of a letter is escaped: it is a stranger's text."""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import click

from strata_events.lines import write_line
from strata_events.signing import Signer
from strata_stats.arrivals import Fate, Rejected, examine
from strata_stats.cli.console import json_option, open_store, tell
from strata_stats.plain_text import printable
from strata_stats.store import dead_letters, ledger
from strata_stats.store.database import Database

_ID = click.IntRange(1, 2**63 - 1)
_ids_argument = click.argument("ids", nargs=-1, type=_ID, metavar="[ID]...")
_all_option = click.option("--all", "every", is_flag=True, help="Every dead letter.")
_BATCH = 50


@click.group("dead-letters")
def letters() -> None:
    """Look after messages that could not be stored."""


@letters.command("list")
@json_option
def list_(as_json: bool) -> None:
    """List them, with their reasons."""
    listed = False
    for number, (envelope, received_at, reason) in dead_letters.read(open_store()):
        listed = True
        if as_json:
            fields = {
                "receivedAt": received_at.isoformat(),
                "messageId": envelope.message_id,
                "reason": reason,
            }
            click.echo(json.dumps({"id": number, **fields}))
        else:
            click.echo(f"{number:>4}  {received_at:%Y-%m-%d %H:%M:%S}  {printable(reason)}")
    if not listed:
        tell("There are no dead letters.")


@letters.command()
@click.argument("number", type=_ID, metavar="ID")
@json_option
def show(number: int, as_json: bool) -> None:
    """Show one whole. To mend it by hand, edit `raw` or `headers` in its JSON, and `import` that."""
    [(_, (envelope, received_at, reason))] = _chosen(open_store(), (number,), every=False)
    if as_json:
        # With no `body`, which `import` would pass over, there is only one place to edit.
        click.echo(write_line(envelope, receivedAt=received_at.isoformat(), reason=reason, with_body=False))
        return
    lines = [f"Received: {received_at:%Y-%m-%d %H:%M:%S} UTC", f"Reason:   {reason}", "Headers:"]
    lines += [f"  {name}: {value}" for name, value in envelope.headers.items()]
    lines += ["Body:", f"  {envelope.body.decode(errors='backslashreplace')}"]
    click.echo("\n".join(map(printable, lines)))


@letters.command()
@_ids_argument
@_all_option
def retry(ids: tuple[int, ...], every: bool) -> None:
    """Run every check again. A letter that passes leaves the list."""
    database, signer = open_store(), Signer.from_environment()
    chosen, fates = _chosen(database, ids, every), Counter[Fate]()
    while batch := dict(islice(chosen, _BATCH)):
        examined = (
            (number, examine(letter.envelope, letter.received_at, signer)) for number, letter in batch.items()
        )
        arrivals = {number: arrival for number, arrival in examined if arrival}
        for number, (fate, arrival) in zip(
            arrivals, ledger.commit(database, list(arrivals.values())), strict=True
        ):
            fates[fate] += 1
            if fate is Fate.DEAD and isinstance(arrival, Rejected):
                del batch[number]
                tell(f"{number}: {printable(arrival.reason)}")
        dead_letters.remove(database, list(batch))
    click.echo(", ".join(f"{fates[fate]:,} {fate}" for fate in Fate))
    sys.exit(1 if fates[Fate.DEAD] else 0)


@letters.command()
@_ids_argument
@_all_option
def remove(ids: tuple[int, ...], every: bool) -> None:
    """Delete them for good."""
    database, removed = open_store(), 0
    chosen = (number for number, _ in _chosen(database, ids, every))
    while batch := list(islice(chosen, _BATCH)):
        dead_letters.remove(database, batch)
        removed += len(batch)
    click.echo(f"{removed:,} removed")


def _chosen(database: Database, ids: tuple[int, ...], every: bool) -> Iterator[tuple[int, Rejected]]:
    if bool(ids) == every:
        raise click.ClickException("Say which: give ids from `dead-letters list`, or --all.")
    if every:
        return dead_letters.read(database)
    found = dict(dead_letters.read(database, ids))
    if missing := set(ids) - found.keys():
        raise click.ClickException(f"There is no dead letter {min(missing)}: see `dead-letters list`.")
    return iter(found.items())
