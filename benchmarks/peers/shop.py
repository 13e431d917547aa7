"""The table and the message that the contestants of `benchmarks.services` share."""

import sqlalchemy as sa

TYPE = "game.session.completed.v1"
AT_ONCE = 500

metadata = sa.MetaData()
results = sa.Table("results", metadata, sa.Column("seed", sa.BigInteger), sa.Column("turns", sa.Integer))


def with_driver(url, driver):
    return url.replace("postgresql:", f"postgresql+{driver}:")
