"""One connection to the broker. Every step has a time limit, and every failure is a `BrokerError`."""

import random
import ssl
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import kombu
from amqp.exceptions import (
    AccessRefused,
    AMQPError,
    ConnectionForced,
    ConsumerCancelled,
    NotAllowed,
    NotFound,
    PreconditionFailed,
)

from strata_events.amqp.dsn import Dsn, Host
from strata_events.errors import BrokerError, BrokerRefusedError
from strata_events.forks import close_in_children

TIMEOUT = 5.0


class Connection:
    """A connection to whichever of the DSN's hosts answers, with one channel.

    After a `BrokerError` the connection stays closed, because a late answer would be taken for the next one.
    """

    amqp: Any
    """The py-amqp connection."""
    channel: Any
    is_blocked = False
    """Whether the broker has said that it stopped reading, because of an alarm."""
    on_blocked: Callable[[], None] | None = None
    is_lost = False
    """Whether the network failed, as opposed to the broker refusing something."""

    def __init__(self, dsn: Dsn, *, heartbeat: int = 0, timeout: float | None = None) -> None:
        self.dsn = dsn
        errors = []
        # A random order spreads clients over a cluster, and keeps one sick node from stopping them all.
        for host in random.sample(dsn.hosts, len(dsn.hosts)):
            try:
                self._open(host, heartbeat, timeout or TIMEOUT)
                self.is_lost = False
                return
            except BrokerError as error:
                errors.append(error)
        raise min(errors, key=lambda error: isinstance(error, BrokerRefusedError))

    def close(self) -> None:
        """Close with AMQP's handshake, which waits until the broker has acted on everything that was sent."""
        if self._kombu.connected:
            with suppress(OSError, AMQPError):
                self._kombu.release()
        self.drop()

    def drop(self) -> None:
        """Close the socket at once. A broker in trouble may never answer the closing handshake."""
        if self._kombu.connected:
            # With a timeout of 0, TLS does not wait for the broker's closing alert either.
            with suppress(OSError):
                self.amqp.sock.settimeout(0)
        self._kombu.collect()

    def poll(self) -> None:
        """Read what the broker has said unasked, without waiting."""
        with suppress(TimeoutError):
            while True:
                self.amqp.blocking_read(0)

    def reopen_channel(self) -> None:
        self.channel.close()
        self._open_channel()

    @contextmanager
    def translating_errors(self) -> Iterator[None]:
        try:
            yield
        except (OSError, AMQPError) as error:
            self.is_lost = isinstance(error, OSError | ConnectionForced)
            self.drop()
            raise _translate(error, self._host, self.dsn) from None

    def _open(self, host: Host, heartbeat: int, timeout: float) -> None:
        self._host = host
        self._kombu = kombu.Connection(
            transport="pyamqp",
            hostname=host.bracketed,
            port=host.port,
            userid=self.dsn.user,
            password=self.dsn.password,
            virtual_host=self.dsn.vhost,
            ssl=_tls_options(self.dsn, host) if self.dsn.tls else False,
            connect_timeout=timeout,
            heartbeat=heartbeat,
        )
        with self.translating_errors():
            self._kombu.ensure_connection(max_retries=0, reraise_as_library_errors=False)
            self.amqp = self._kombu.connection
            close_in_children(self.amqp.sock)
            # Windows reads py-amqp's read_timeout and write_timeout as milliseconds. This is portable.
            self.amqp.sock.settimeout(TIMEOUT)
            self.amqp.on_blocked = lambda reason: self._set_blocked(True)
            self.amqp.on_unblocked = lambda: self._set_blocked(False)
            self._open_channel()

    def _set_blocked(self, is_blocked: bool) -> None:
        self.is_blocked = is_blocked
        if is_blocked and self.on_blocked:
            self.on_blocked()

    def _open_channel(self) -> None:
        self.channel = self.amqp.channel()
        self.channel.auto_decode = False  # Bodies stay bytes, whatever encoding their sender claims.


def _tls_options(dsn: Dsn, host: Host) -> dict[str, object]:
    # Without server_hostname, py-amqp checks the chain but not whose certificate it is.
    return {
        "cert_reqs": ssl.CERT_REQUIRED,
        "server_hostname": host.name,
        "ca_certs": dsn.cacert,
        "certfile": dsn.cert,
        "keyfile": dsn.key,
    }


def _translate(error: OSError | AMQPError, host: Host, dsn: Dsn) -> BrokerError:
    broker = f"The broker at {host}"
    said = repr(getattr(error, "reply_text", None) or str(error))[1:-1]
    match error:
        case AccessRefused() if "Login was refused" in said:
            return BrokerRefusedError(f"{broker} refused the login: check the user and password in the DSN.")
        case NotAllowed() if "vhost" in said:
            return BrokerRefusedError(
                f"{broker} has no virtual host {dsn.vhost!r} for this user: "
                "correct the DSN, whose path is /%2f/EXCHANGE for the default one, or create it."
            )
        case AccessRefused():
            return BrokerRefusedError(f"{broker} denied access ({said}): see `rabbitmqctl set_permissions`.")
        case PreconditionFailed() if "inequivalent" in said:
            return BrokerRefusedError(
                f"{broker} has an exchange or a queue of that name with other settings ({said}), which may "
                "be another program's: name another exchange in the DSN, or give the worker another name."
            )
        case NotFound() if "no exchange" in said:
            return BrokerError(
                f"{broker} has no exchange {dsn.exchange!r}: to declare it, run the program that "
                "consumes your messages once, or Symfony's `messenger:setup-transports`."
            )
        case NotFound() if "no queue" in said:
            return BrokerError(f"{broker} lacks a queue ({said}): check the worker's name, and run it once.")
        case ConsumerCancelled():
            return BrokerError(
                f"{broker} cancelled the subscription, because the queue was deleted "
                "or a message was held for longer than its consumer_timeout."
            )
        case ssl.SSLCertVerificationError():
            return BrokerRefusedError(
                f"{broker} has a certificate that is not trusted ({error.verify_message}): "
                "use the host name on the certificate, and add ?cacert=FILE for a private CA."
            )
        case ssl.SSLError() if "WRONG_VERSION_NUMBER" in said:
            return BrokerRefusedError(f"{broker} does not speak TLS there: use its TLS port, or amqp://.")
        case FileNotFoundError():
            return BrokerRefusedError("A certificate file is missing: check cacert, cert and key in the DSN.")
        case TimeoutError():
            return BrokerError(
                f"{broker} did not answer within {TIMEOUT:.0f} seconds: check that it is reachable."
            )
    cause = getattr(error, "strerror", None) or said
    return BrokerError(f"{broker} cannot be reached ({cause}): check that it is running, and check the DSN.")
