"""The commands that deal with a rude nickname, a cheat or a flood."""

from datetime import UTC, datetime

import click

from strata_events.lines import printable
from strata_rules import nicknames
from strata_stats import times
from strata_stats.bootstrap import Service
from strata_stats.cli.console import dry_run_option
from strata_stats.cli.housekeeping import overwrite_old_copies
from strata_stats.maintenance import moderation
from strata_stats.maintenance.moderation import Author
from strata_stats.store.sessions.floods import Span, Wave

_MINUTES_AROUND = 5

_session_argument = click.argument("session")


@click.command()
@_session_argument
@click.option("--undo", is_flag=True, help="Show it again.")
@dry_run_option
@click.pass_obj
def hide_name(service: Service, session: str, undo: bool, dry_run: bool) -> None:
    """Show a player to the public as anonymous. SESSION is the message id of any game of theirs."""
    database = service.open_store()
    author = moderation.author_of(database, session)
    if not dry_run:
        moderation.hide_name(database, author, undo=undo)
    shown = "under their nickname" if undo else "as anonymous, whatever nickname they choose"
    click.echo(f"The public {'would see' if dry_run else 'now sees'} {_describe(author)} {shown}.")


@click.command()
@_session_argument
@dry_run_option
@click.pass_obj
def ban(service: Service, session: str, dry_run: bool) -> None:
    """Remove a player's games for good, and refuse their later ones. SESSION is the message id of any."""
    database = service.open_store()
    author = moderation.author_of(database, session)
    count = moderation.ban(database, author, dry_run=dry_run)
    click.echo(
        f"{'Would ban' if dry_run else 'Banned'} {_describe(author)}. "
        f"Sessions {'to remove' if dry_run else 'removed'}: {count:,}. A ban cannot be undone."
    )
    if not dry_run:
        overwrite_old_copies(database)


def _read_time(context: click.Context, option: click.Parameter, text: str | None) -> int | None:
    if text is None:
        return None
    written = text.strip().upper().removesuffix("UTC").strip()
    try:
        moment = datetime.fromisoformat(written)
    except ValueError:
        moment = None
    if moment is None or ":" not in written:  # A date alone could mean either end of its day.
        raise click.BadParameter('give a date and a time, as in "2027-01-04 13:05". It is UTC by default.')
    return times.to_ms(moment if moment.tzinfo else moment.replace(tzinfo=UTC))


@click.command()
@click.option("--around", metavar="SESSION", help="The message id of one of the flood's sessions.")
@click.option(
    "--minutes",
    type=click.IntRange(0, 24 * 60),
    help=f"With --around: how far to reach on each side of its arrival.  [default: {_MINUTES_AROUND}]",
)
@click.option("--from", "first", callback=_read_time, metavar="TIME", help="When it began to arrive.")
@click.option("--to", "last", callback=_read_time, metavar="TIME", help="When it had all arrived.")
@click.option("--game", help="Only this gameId. With --around, the default is that session's.")
@click.option("--everyone", is_flag=True, help="Do not spare the players who had played before.")
@dry_run_option
@click.pass_obj
def remove_flood(
    service: Service,
    around: str | None,
    minutes: int | None,
    first: int | None,
    last: int | None,
    game: str | None,
    everyone: bool,
    dry_run: bool,
) -> None:
    """Remove for good the sessions that new players sent within a span of time."""
    database, game = service.open_store(), game and game.strip()
    if around is not None and first is None and last is None:
        facts = moderation.find_session(database, around).facts
        reach = 60_000 * (_MINUTES_AROUND if minutes is None else minutes)
        span = Span(facts.received_ms - reach, facts.received_ms + reach, game or facts.game_id)
    elif around is None and minutes is None and first is not None and last is not None:
        span = Span(first, last, game)
    else:
        raise click.UsageError(
            "Give either --around SESSION, with --minutes if you like, or --from and --to."
        )
    if span.first_ms > span.last_ms:
        raise click.UsageError("--from is after --to: swap them.")
    # Times are shown to the second, so one that is copied must take in the whole of that second.
    span = span._replace(first_ms=span.first_ms // 1000 * 1000, last_ms=span.last_ms // 1000 * 1000 + 999)

    flood = moderation.remove_flood(database, span, everyone=everyone, dry_run=dry_run)
    where = f"the game {printable(span.game_id)}" if span.game_id else "any game"
    click.echo(
        f"{'Would remove' if dry_run else 'Removed'} sessions: {flood.sessions:,}; "
        f"their players: {flood.players:,}. "
        f"The span is from {_time(span.first_ms)} to {_time(span.last_ms)} UTC, in {where}."
    )
    if flood.spared_sessions:
        click.echo(
            f"Spared, because their players had played before: {flood.spared_sessions:,}; "
            f"those players: {flood.spared_players:,}. --everyone removes them too."
        )
    if flood.waves:
        _show_waves(flood.waves)
    if not dry_run:
        overwrite_old_copies(database)


def _show_waves(waves: list[Wave]) -> None:
    click.echo(f"\n{'Arrived from':21}{'To':21}Sessions  A nickname among them")
    for wave in waves:
        name = nicknames.clean(wave.nickname) or "-"
        click.echo(f"{_time(wave.first_ms)}  {_time(wave.last_ms)}  {wave.sessions:8,}  {name}")
    click.echo("\nHonest newcomers in the span go too. To spare them, narrow it with --from and --to.")


def _time(moment_ms: int) -> str:
    return f"{times.from_ms(moment_ms):%Y-%m-%d %H:%M:%S}"


def _describe(author: Author) -> str:
    name = nicknames.clean(author.nickname)
    who = f'the player "{name}"' if name else "a player with no nickname"
    return f"{who} of {printable(author.game_id)}"


COMMANDS = (hide_name, ban, remove_flood)
