import json
from datetime import datetime

import pytest
from click.testing import CliRunner

from strata_events.lines import write_line
from strata_stats.cli import commands


class Stats:
    """The `strata-stats` command, run in this process."""

    def __call__(self, *arguments, status=0, stdin=None, **env):
        done = CliRunner().invoke(commands, list(map(str, arguments)), stdin, env, catch_exceptions=False)
        assert done.exit_code == status, done.output
        return done

    def store(self, *envelopes, at: datetime | None = None, status=0, **env):
        """Import them as having arrived at that time."""
        extras = {"receivedAt": at.isoformat()} if at else {}
        lines = "\n".join(write_line(envelope, **extras) for envelope in envelopes)
        return self("import", "-", stdin=lines, status=status, **env).stdout

    def report(self, *options, **env):
        return json.loads(self("report", "--json", *options, **env).stdout)

    def letters(self):
        return list(map(json.loads, self("dead-letters", "list", "--json").stdout.splitlines()))


@pytest.fixture
def stats():
    return Stats()
