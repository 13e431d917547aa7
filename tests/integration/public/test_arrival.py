"""A game arrives when the listener accepts it, and nobody else can say when that was."""

from datetime import UTC, date, datetime, timedelta

import pytest

from strata_events import Envelope, Signer
from strata_stats import times
from strata_stats.ingest import stamps
from strata_stats.reports.daily import daily
from strata_stats.store import stamp_keys
from tests.support.listener import Stranger
from tests.support.messages import LATER, envelope

DAY = date(2027, 1, 2)
EVENING = datetime(2027, 1, 2, 22, tzinfo=UTC)


def arrivals(database):
    with database.reading() as connection:
        rows = connection.exec_driver_sql("SELECT message_id, received_ms FROM sessions")
        return {message_id: times.from_ms(received_ms) for message_id, received_ms in rows}


@pytest.mark.parametrize("secret", ["", "shared"])
def test_dailies_keep_their_rank_however_long_the_consumer_is_away(
    open_door, database, store_url, programs, secret
):
    door = open_door(database=database, clock=lambda: EVENING, signer=Signer.parse(secret))
    for number in range(20):
        player = Stranger(f"player {number}", door.client)
        assert player.send(player.win(DAY)) == ["accepted"]
    env = {"STRATA_DATABASE_URL": store_url, "STRATA_SIGNING_SECRET": secret}
    programs.run("strata-stats", "consume", "--until-empty", **env)
    assert daily(database, DAY, EVENING + timedelta(1)).ranked == 20
    assert set(arrivals(database).values()) == {EVENING}


def test_neither_a_stranger_nor_a_sender_at_the_broker_can_set_the_time(open_door, route, programs):
    door = open_door(clock=lambda: EVENING)
    ada = Stranger("Ada", door.client)
    earlier = times.to_ms(EVENING - timedelta(hours=9))
    assert ada.send(posted := stamps.stamped(ada.win(DAY), earlier, "a guess")) == ["accepted"]
    [message] = route.drain()
    genuine = Envelope(message.body, message.headers)
    odd = [genuine.headers[stamps.HEADER], str(earlier), earlier, "é é", "", " "]
    forged = [envelope(headers={stamps.HEADER: stamp}) for stamp in odd]
    forged.append(stamps.stamped(envelope(), earlier, ""))
    route.send(genuine, *forged)
    began = times.now() - timedelta(seconds=1)
    programs.run("strata-stats", "consume", "--until-empty")
    found = arrivals(door.database)
    assert found.pop(posted.message_id) == EVENING
    assert len(found) == len(forged)
    assert min(found.values()) > began


def test_a_stamp_holds_only_for_its_own_id_body_and_time(database):
    genuine = stamps.stamped(envelope(), times.to_ms(EVENING), stamp_keys.obtain(database))
    altered = [
        genuine._replace(body=envelope(turns=1).body),
        genuine._replace(headers=genuine.headers | {"message_id": "another"}),
        genuine._replace(headers=genuine.headers | {stamps.HEADER: "0" + genuine.headers[stamps.HEADER][1:]}),
    ]
    assert stamps.arrival_times(database, [genuine, *altered], LATER) == [EVENING, LATER, LATER, LATER]
