"""The `failed` commands, which manage a worker's failure queue."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from strata_events.amqp.dsn import COMPOSE_DSN, DSN_VARIABLE
from strata_events.envelope import ID_HEADERS, MAX_BODY_BYTES
from strata_events.lines import printable, write_line

if TYPE_CHECKING:
    from strata_events.receiving.failures import Failure, FailureQueue


def _use_dsn(context: click.Context, _: click.Parameter, dsn: str | None) -> None:
    if dsn is not None:
        context.obj = dsn


_dsn = click.option("--dsn", expose_value=False, callback=_use_dsn, help="The broker, as for `failed --dsn`.")
_worker = click.argument("worker")
_ids = click.argument("ids", nargs=-1, metavar="[ID]...")
_all = click.option("--all", "everything", is_flag=True, help="Every message in the failure queue.")


@click.group()
@click.option("--dsn", envvar=DSN_VARIABLE, show_envvar=True, default=COMPOSE_DSN, help="The broker.")
@click.pass_context
def failed(context: click.Context, dsn: str) -> None:
    """List, show, retry or remove the messages that a worker gave up on.

    WORKER is the name given to Worker(). An ID is one from the list, or a message's own.
    """
    context.obj = dsn


@failed.command("list")
@_worker
@_dsn
@click.option("--json", "as_json", is_flag=True, help="Print JSON Lines, with each whole envelope.")
def list_failures(worker: str, as_json: bool) -> None:
    """Print a line for each message, oldest first."""
    count = 0
    for failure in _queue_of(worker):
        count += 1
        if as_json:
            click.echo(_as_line(failure))
        else:
            named = failure.envelope.id_in("type") or "(no type)"
            click.echo(printable(f"{failure.id}  {failure.failed_at}  {named[:60]}  {failure.error[:200]}"))
    click.echo(f"The failure queue holds {_messages(count)}.", err=True)


@failed.command()
@_worker
@_dsn
@click.argument("wanted", metavar="ID")
def show(worker: str, wanted: str) -> None:
    """Print one message with its error."""
    found = [failure for failure in _queue_of(worker) if failure.is_among([wanted.strip()])]
    if not found:
        raise _unknown([wanted])
    for failure in found:
        envelope = failure.envelope
        facts = {name: envelope.headers[name] for name in ("type", *ID_HEADERS) if name in envelope.headers}
        facts |= {"failed at": failure.failed_at, "attempts": failure.attempts, "error": failure.error}
        facts["body"] = envelope.body[:MAX_BODY_BYTES].decode(errors="backslashreplace")
        lines = [f"{name:<15} {value}" for name, value in facts.items()] + failure.traceback.splitlines()
        click.echo("\n".join(map(printable, lines)))


@failed.command()
@_worker
@_dsn
@_ids
@_all
def retry(worker: str, ids: tuple[str, ...], everything: bool) -> None:
    """Give messages back to their worker, and to no other."""
    _apply(_queue_of(worker).retry, ids, everything, "Gave {} back to the worker.")


@failed.command()
@_worker
@_dsn
@_ids
@_all
def remove(worker: str, ids: tuple[str, ...], everything: bool) -> None:
    """Delete messages for good."""
    _apply(_queue_of(worker).remove, ids, everything, "Removed {}.")


def _apply(
    action: Callable[[list[str] | None], "list[Failure]"], ids: tuple[str, ...], everything: bool, done: str
) -> None:
    if bool(ids) == everything:
        raise click.UsageError("Give either ids or --all.")
    wanted = [each.strip() for each in ids]
    taken = action(None if everything else wanted)
    click.echo(done.format(_messages(len(taken))))
    known = {each for failure in taken for each in (failure.id, failure.envelope.message_id)}
    if missing := [each for each in wanted if each not in known]:
        raise _unknown(missing)


def _queue_of(worker: str) -> "FailureQueue":
    from strata_events.receiving.failures import FailureQueue

    try:
        return FailureQueue(click.get_current_context().obj, worker)
    except ValueError as error:
        raise click.UsageError(str(error)) from None


def _as_line(failure: "Failure") -> str:
    # AMQP has header values that JSON lacks, such as times.
    headers = {
        name: value if isinstance(value, str | int) else str(value)
        for name, value in failure.envelope.headers.items()
    }
    notes = {"failedAt": failure.failed_at, "attempts": failure.attempts, "error": failure.error}
    return write_line(failure.envelope._replace(headers=headers), with_body=True, id=failure.id, **notes)


def _messages(count: int) -> str:
    return f"{count:,} message{'s' * (count != 1)}"


def _unknown(ids: list[str]) -> click.ClickException:
    return click.ClickException(printable(f"The failure queue has nothing with the id {', '.join(ids)}."))
