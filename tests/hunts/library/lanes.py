"""Runs trials side by side, since each spends most of its time waiting."""

import os
import shutil
import tempfile
import threading
import uuid
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import amqp

from tests.hunts.library.promises import WHATEVER_THE_LOAD, BrokenPromiseError
from tests.hunts.library.trial import Trial
from tests.support.waiting import eventually


class Lanes:
    def __init__(self, broker, postgresql, folder, count):
        self._servers, self._folder, self.count = (broker, postgresql), folder, count
        self._free, self._queueing = threading.Semaphore(count), threading.Lock()
        self._restarts = 0

    def run(self, plan):
        """Run a plan, and return the `BrokenPromiseError` for any promise that it broke.

        An overloaded machine and a damaged broker are troubles that no plan lists. What they may have caused
        is reported as a warning, and counts only if it happens again.
        """
        restarts_before = self._restarts
        try:
            broken = self.run_once(plan)
        except amqp.AMQPError as error:  # It came from the hunt's own setting up or clearing away.
            if not self._mend_broker(restarts_before):
                raise
            warnings.warn(f"Trying again, as the broker was damaged. {error!r}\n{plan}", stacklevel=1)
            return self.run_once(plan)
        if not broken or broken.promise in WHATEVER_THE_LOAD:
            return broken
        if self._mend_broker(restarts_before) or max(os.getloadavg()[:2]) > 3 * os.cpu_count():
            warnings.warn(f"Trying again, as the servers were unwell. {broken}\n{plan}", stacklevel=1)
            return self.run_once(plan)
        return broken

    def _mend_broker(self, restarts_before):
        """Restart the broker if it is damaged. Returns whether it has been restarted since the trial began.

        If a queue vanishes while it starts, RabbitMQ can stop dead-lettering for the whole node, for good.
        """
        broker = self._servers[0]
        if not _dead_letters(broker):
            with self._taking(self.count):
                if not _dead_letters(broker):
                    broker.kill()
                    broker.start()
                    self._restarts += 1
        return self._restarts > restarts_before

    def run_once(self, plan, **options):
        """Like `run`, but a failure is never tried again. Only a failed trial's files are kept."""
        folder = Path(tempfile.mkdtemp(prefix="trial-", dir=self._folder))
        with self._taking(self.count if any(each.is_server_wide for each in plan.troubles) else 1):
            try:
                Trial(plan, *self._servers, folder, **options).run()
            except BrokenPromiseError as error:
                error.add_note(f"{plan}\nThe ledger and the logs are in {folder}")
                return error
        shutil.rmtree(folder)
        return None

    def run_all(self, plans):
        with ThreadPoolExecutor(self.count) as threads:
            return list(threads.map(self.run, plans))

    @contextmanager
    def _taking(self, count):
        with self._queueing:
            for _ in range(count):
                self._free.acquire()
        try:
            yield
        finally:
            self._free.release(count)


def _dead_letters(broker):
    """Whether a message that expires in a quorum queue still reaches the next one."""
    expiring = {
        "x-queue-type": "quorum",
        "x-overflow": "reject-publish",
        "x-message-ttl": 1,
        "x-dead-letter-exchange": "amq.direct",
        "x-dead-letter-strategy": "at-least-once",
    }
    name = f"canary.{uuid.uuid4().hex}"
    with suppress(OSError, amqp.AMQPError), broker.connect() as connection:
        channel = connection.channel()
        arrivals = channel.queue_declare(exclusive=True).queue
        channel.queue_bind(arrivals, "amq.direct", name)
        channel.queue_declare(name, durable=True, auto_delete=False, arguments=expiring)
        channel.basic_publish(amqp.Message(b""), routing_key=name, confirm_timeout=20)
        return bool(eventually(lambda: channel.basic_get(arrivals, no_ack=True), 20))
    return False
