"""The whole service, on a PostgreSQL that has stopped answering."""

from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.support.listener import Listener, Stranger
from tests.support.messages import envelope
from tests.support.waiting import eventually

SLACK = 3
"""The manual's times are multiplied by this, so that a busy machine fails nothing. A hang still does."""


@pytest.mark.parametrize("store_url", ["postgresql"], indirect=True)
def test_everyone_gets_an_answer_and_sigterm_ends_it_and_nothing_is_lost(
    either_store, route, programs, postgresql
):
    service = Listener(programs, "--consume")
    limits = httpx.Limits(max_connections=None)
    with httpx.Client(base_url=service.url, timeout=10 * SLACK, limits=limits) as client:
        regular, newcomer = Stranger("regular", client), Stranger("newcomer", client)
        first = regular.win()
        assert regular.send(first) == ["accepted"]
        eventually(lambda: either_store.ids() == [first.message_id])
        requests = [
            lambda: regular.post(regular.win()),
            lambda: newcomer.post(newcomer.win()),
            lambda: client.delete("player", headers=newcomer.headers),
            lambda: client.get("daily"),
            lambda: httpx.get(f"{service.dashboard}/health/ready", timeout=4 * SLACK),
            *[lambda: client.get("results")] * 50,  # They are more than the server has threads.
        ]
        with postgresql.frozen(), ThreadPoolExecutor(len(requests)) as pool:
            route.send(envelope("held"))
            assert {each.status_code for each in pool.map(lambda ask: ask(), requests)} == {503}
            eventually(lambda: '"waiting"' in service.process.output())
            assert httpx.get(f"{service.dashboard}/health/live").status_code == 200
            service.process.terminate()
            assert service.process.wait(20 * SLACK) == 0
    assert [
        line for line in service.process.output().splitlines() if line[0] != "{" and " is at " not in line
    ] == []
    programs.run("strata-stats", "consume", "--until-empty")
    assert set(either_store.ids()) == {first.message_id, "held"}
