"""The `strata-stats` command."""

import gc
import sys


def main() -> None:
    gc.set_threshold(20_000)  # The default of 700 suits programs that do not work in batches.
    try:
        from strata_stats.cli import commands

        commands(prog_name="strata-stats")
    except ModuleNotFoundError as error:
        if error.name != "psycopg":
            raise
        sys.exit('Error: psycopg is missing: in a clone of Strata Relay, run pip install ".[postgres]".')


if __name__ == "__main__":
    main()
