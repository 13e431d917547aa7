"""Another Python game publishes the event. Run it with EVENT_TRANSPORT_DSN set."""

import os
import sqlite3

from strata_events.amqp.dsn import Dsn
from strata_events.contract import SessionCompleted
from strata_events.outbox import Outbox
from strata_events.relay import deliver
from strata_events.serializer import encode

db = sqlite3.connect("my-game.sqlite3")
outbox = Outbox(db)
event = SessionCompleted(game_id="my-game", seed=7, stage=1, outcome="won", turns=12, duration_ms=48_000)
with db:  # Save your own state here too: both are committed, or neither.
    outbox.add(encode(event))
print(deliver(outbox, Dsn.parse(os.environ["EVENT_TRANSPORT_DSN"])))
