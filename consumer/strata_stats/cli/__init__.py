"""Wires the `strata-stats` commands together."""

import io
import sys
from typing import Any

import click

from strata_events.errors import EventsError
from strata_stats.cli import data, letters, report, running
from strata_stats.errors import StatsError


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except (StatsError, EventsError) as error:
            raise click.ClickException(str(error)) from None


@click.group(
    cls=_Commands,
    commands=[*running.COMMANDS, report.report, *data.COMMANDS, letters.letters],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="strata-relay", prog_name="strata-stats")
def commands() -> None:
    """Turns game events into statistics.

    The broker is EVENT_TRANSPORT_DSN, and the store STRATA_DATABASE_URL.
    """
