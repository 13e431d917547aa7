"""How the parts of one process are put together, before any broker is asked."""

import shutil
from contextlib import closing

import pytest

from strata_stats.bootstrap import Service
from strata_stats.cli.console import show_progress
from strata_stats.errors import StoreUnavailableError
from strata_stats.settings import Settings
from tests.support.dashboard import client


@pytest.fixture
def service():
    with closing(Service(Settings.from_environment(), show_progress)) as service:
        yield service


def test_pages_notice_a_new_store_being_replaced_before_they_first_read_it(service, home):
    for_pages = service.database_for_pages()
    _, monitor = service.consumer()
    monitor.connecting()
    store = home / "statistics.sqlite3"
    shutil.copy(store, home / "copy").replace(store)
    with pytest.raises(StoreUnavailableError, match="was replaced"):
        for_pages.revision()


def test_a_dashboard_is_not_ready_until_the_consumer_beside_it_is(service):
    _, monitor = service.consumer()
    web = client(service.open_store(create=True), monitor=monitor)
    assert web.get("/health/live").status_code == 200
    assert web.get("/health/ready").status_code == 503
    assert "strata_messages_total{" in web.get("/metrics").text
