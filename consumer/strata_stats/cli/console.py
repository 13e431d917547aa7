"""What the commands have in common. Data goes to standard output, and messages to standard error."""

import time
from collections.abc import Iterator

import click

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
dry_run_option = click.option("--dry-run", is_flag=True, help="Only say what would be done.")

_SECONDS_BETWEEN_REPORTS = 2


def tell(message: str) -> None:
    click.echo(message, err=True)


def show_progress(label: str, batches: Iterator[int], total: int | None) -> None:
    """Run a job. Its progress goes out in whole lines, which read as well in a log as in a terminal."""
    done, told, told_at = 0, 0, -float("inf")
    for size in batches:
        done += size
        if time.monotonic() - told_at > _SECONDS_BETWEEN_REPORTS:
            tell(_progress_line(label, done, total))
            told, told_at = done, time.monotonic()
    if done != told:
        tell(_progress_line(label, done, total))


def _progress_line(label: str, done: int, total: int | None) -> str:
    return (
        f"{label}: {done:,} of {total:,} sessions ({done / total:.0%})"
        if total
        else f"{label}: {done:,} sessions"
    )
