"""A sender chooses its own versions, and no number of them may multiply the blocks that figures read."""

import shutil
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import text

from strata_stats.maintenance.erasure import erase
from strata_stats.reports.overview import overview
from strata_stats.store.engine.database import Database
from strata_stats.store.queries.scope import Scope
from tests.support.dashboard import client, words
from tests.support.messages import envelope, take


def blocks_in(database):
    with database.reading() as connection:
        return connection.scalar(text("SELECT count(*) FROM summaries"))


@pytest.mark.parametrize(("field", "spelt"), [("appVersion", str), ("rulesVersion", int)])
def test_a_day_has_few_blocks_however_many_versions_arrive(database, field, spelt):
    for start in range(1, 601, 20):
        take(database, *(envelope(**{field: spelt(number)}) for number in range(start, start + 20)))
    assert overview(database, Scope()).sessions == 600
    assert blocks_in(database) < 30


def test_a_version_that_comes_after_a_flood_of_others_is_still_counted_exactly(database):
    take(database, *(envelope(appVersion=f"0.{number}", playerId="stranger") for number in range(300)))
    take(database, *(envelope(appVersion="2.0", playerId=f"p{n}", durationMs=n) for n in range(5)))
    web = client(database)
    figures = web.get("/api/overview?appVersion=2.0").json()
    assert (figures["sessions"], figures["players"], figures["medianDurationMs"]) == (5, 5, 2)
    assert len(web.get("/api/sessions?appVersion=2.0").json()) == 5
    assert web.get("/api/versions").json()["currentVersion"] == "2.0"
    assert "101 less played" in words(web.get("/"))

    erase(database, "stranger", "g")
    assert (web.get("/api/overview").json(), blocks_in(database)) == (figures, 1)


def test_an_upgraded_store_has_the_rules_of_every_session_in_its_summaries(stats, tmp_path):
    url = f"sqlite:///{shutil.copy(Path(__file__).parents[1] / 'formats/statistics-0002.sqlite3', tmp_path)}"
    stats("report", STRATA_DATABASE_URL=url)
    with closing(Database(url)) as database, database.reading() as connection:
        sizes = connection.execute(text("SELECT sum(sessions), sum(length(rules)) FROM summaries")).one()
    assert sizes[0] == sizes[1] > 0
