"""Kombu storing nothing: `python kombu_ceiling.py COUNT URL QUEUE`. Prints seconds."""

import sys
import time

from kombu import Connection, Consumer, Queue

count, url, queue = int(sys.argv[1]), *sys.argv[2:]
seen = []


def take(message):
    seen.append(None)
    if len(seen) % 500 == 0 or len(seen) == count:
        message.ack(multiple=True)


with Connection(url) as connection:
    connection.connect()
    start = time.perf_counter()
    with Consumer(connection, Queue(queue, no_declare=True), on_message=take, prefetch_count=2000):
        while len(seen) < count:
            connection.drain_events()
    print(time.perf_counter() - start)
