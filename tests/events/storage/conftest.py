from contextlib import closing

import psycopg
import pytest

from tests.support.connections import ON_POSTGRESQL, ON_SQLITE


@pytest.fixture(scope="session")
def shared_url(postgresql):
    return postgresql.new_database()


@pytest.fixture
def url(shared_url):
    """An empty PostgreSQL database. Emptying one is much quicker than making one."""
    with psycopg.connect(shared_url) as db:
        db.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    return shared_url


@pytest.fixture(
    params=[*((each, "SQLite") for each in ON_SQLITE), *((each, "PostgreSQL") for each in ON_POSTGRESQL)],
    ids=lambda param: f"{param[0].__name__} on {param[1]}",
)
def kind(request, tmp_path):
    make, database = request.param
    url = f"sqlite:///{tmp_path}/shop.sqlite3" if database == "SQLite" else request.getfixturevalue("url")
    with closing(make(url)) as kind:
        yield kind


@pytest.fixture(params=ON_POSTGRESQL, ids=lambda make: make.__name__)
def postgresql_kind(request, url):
    with closing(request.param(url)) as kind:
        yield kind
