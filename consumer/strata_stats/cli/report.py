"""The `report` command."""

from datetime import datetime
from typing import get_args

import click

from strata_events.contract import Mode
from strata_events.lines import printable
from strata_stats import times
from strata_stats.bootstrap import Service
from strata_stats.cli.console import json_option, tell
from strata_stats.plain_text import duration, number, percent
from strata_stats.reports.report import Report, main_figures
from strata_stats.reports.stages import StageFigures
from strata_stats.store.queries.scope import Scope

_IN_A_FILE = "If you add it to a file and import that again, `import` offers to replace the earlier import."
_DATE = click.DateTime(["%Y-%m-%d"])


@click.command()
@click.option("--from", "first", type=_DATE, metavar="YYYY-MM-DD", help="The first day to count, in UTC.")
@click.option("--to", "last", type=_DATE, metavar="YYYY-MM-DD", help="The last day to count.")
@click.option("--game", help="Only this gameId.")
@click.option("--mode", type=click.Choice(get_args(Mode), case_sensitive=False))
@click.option("--app-version", help="Only this appVersion.")
@click.option(
    "--rules", type=click.IntRange(1, 1_000_000), metavar="N", help="Only this version of the rules."
)
@json_option
@click.pass_obj
def report(
    service: Service,
    first: datetime | None,
    last: datetime | None,
    game: str | None,
    mode: Mode | None,
    app_version: str | None,
    rules: int | None,
    as_json: bool,
) -> None:
    """Show the main figures, for all time unless told."""
    if first and last and first > last:
        raise click.ClickException("--from is after --to: swap them.")
    database = service.open_store()
    dates = (first.date() if first else None), (last.date() if last else None)
    scope = Scope(*dates, game or None, mode, app_version or None, rules)
    figures = main_figures(database, scope, times.now().date())
    if figures.stages_cut_short:
        listed = max(len(figures.stages), len(figures.campaign))
        tell(f"Only the first {listed} stages are listed{'' if game else ': use --game to see the others'}.")
    if as_json:
        click.echo(figures.model_dump_json(ensure_ascii=True))
        return
    click.echo(_as_text(figures))
    _tell_what_is_missing(figures)
    if not figures.sessions and any(scope):
        tell(f"No session in {database.name} matches those options.")
    elif not figures.sessions:
        tell(f"No sessions in {database.name}: run `strata-stats consume`, or `strata-stats import FILE`.")


def _tell_what_is_missing(figures: Report) -> None:
    if (games := len({stage.game_id for stage in figures.stages + figures.campaign})) > 1:
        tell(f"The totals add up {games:,} games: use --game for those of one.")
    left_out = figures.sessions - sum(stage.sessions for stage in figures.stages + figures.campaign)
    if left_out and not figures.stages_cut_short:
        tell(f"In no table, being dailies, endless games or boards opened by a code: {left_out:,}.")
    if figures.sessions and not figures.players:
        tell(
            "These sessions name no player. "
            f"Send `playerId` in each event to get funnels and retention. {_IN_A_FILE}"
        )
    elif undated := figures.retention.undated_sessions:
        tell(
            f"{undated:,} sessions were imported with no time, so their players are in no retention. "
            f"Send `completedAt` in each event to get it. {_IN_A_FILE}"
        )


def _as_text(figures: Report) -> str:
    lines = [
        f"Sessions      {figures.sessions:,} ({figures.verified:,} verified by replay)",
        f"Win rate      {percent(figures.win_rate)}",
        f"Duration      {duration(figures.median_duration_ms)} (median)",
        f"Players       {figures.players:,}",
        f"Retention     day 1 {percent(figures.retention.day_1_retention)}, "
        f"day 7 {percent(figures.retention.day_7_retention)}",
        f"Mismatches    {figures.mismatches:,}",
        f"Dead letters  {figures.dead_letters:,}",
    ]
    tables = _table("stage", figures.stages) + _table("campaign board", figures.campaign)
    return "\n".join(lines + tables)


def _table(step: str, stages: list[StageFigures]) -> list[str]:
    rows = [["game", step, "sessions", "win rate", "mean turns", "median duration", "players", "stopped"]] + [
        [
            *(printable(stage.game_id), "replaced " * stage.is_replaced + str(stage.stage)),
            *(number(stage.sessions), percent(stage.win_rate), number(stage.mean_turns)),
            duration(stage.median_duration_ms),
            *(
                number(each if stage.players_started else None)
                for each in (stage.lost.base, stage.lost.count)
            ),
        ]
        for stage in stages
    ]
    first_width, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    table = ["  ".join([game.ljust(first_width), *map(str.rjust, cells, widths)]) for game, *cells in rows]
    return ["", *table] if stages else []
