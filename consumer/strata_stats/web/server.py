"""Runs the application on a thread, which leaves the main one, and its signals, to the worker."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from fastapi import FastAPI

from strata_stats.errors import StatsError


@contextmanager
def serving(app: FastAPI, host: str, port: int) -> Iterator[str]:
    """Gives the address. Raises `StatsError` if it cannot be listened on."""
    is_v6 = ":" in host
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if is_v6 else socket.AF_INET)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise StatsError(
            f"Cannot listen on {host}:{port} ({cause}): choose another --port or --host."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    server = uvicorn.Server(
        uvicorn.Config(app, log_level="warning", lifespan="off", timeout_graceful_shutdown=2)
    )
    thread = threading.Thread(target=server.run, args=([listener],), name="dashboard")
    address = f"http://{f'[{host}]' if is_v6 else host}:{listener.getsockname()[1]}"
    thread.start()
    try:
        yield address
    finally:
        server.should_exit = True
        thread.join()
