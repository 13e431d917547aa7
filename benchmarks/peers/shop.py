"""The table and the message that the contestants of `benchmarks.services` share."""

import time
from itertools import count

import sqlalchemy as sa

TYPE = "game.session.completed.v1"
AT_ONCE = 500

metadata = sa.MetaData()
results = sa.Table("results", metadata, sa.Column("seed", sa.BigInteger), sa.Column("turns", sa.Integer))


class Stopwatch:
    """Leaves out the first tenth of the messages, during which queues are declared and pools fill."""

    def __init__(self, total):
        self.total, self._seen = total, count(1)

    def is_last(self):
        """Call it once for each message."""
        seen = next(self._seen)
        if seen == self.total // 10:
            self._start = time.perf_counter()
        return seen == self.total

    def seconds(self):
        """For all of the messages, at the pace that was measured."""
        return (time.perf_counter() - self._start) / 0.9


def with_driver(url, driver):
    return url.replace("postgresql:", f"postgresql+{driver}:")
