from contextlib import closing, contextmanager
from functools import partial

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


@pytest.fixture
def database_default(postgresql, url):
    """Gives new connections a setting while a block runs."""

    def alter(change):
        with psycopg.connect(postgresql.url()) as db:
            db.execute(f"ALTER DATABASE {url.rpartition('/')[2]} {change}")

    @contextmanager
    def setting(name, value):
        alter(f"SET {name} = {value}")
        try:
            yield
        finally:
            alter(f"RESET {name}")

    return setting


@pytest.fixture
def read_only(database_default):
    return partial(database_default, "default_transaction_read_only", "on")


@pytest.fixture
def sqlite_url(tmp_path):
    return f"sqlite:///{tmp_path}/shop"
