"""One connection to the broker, with a time limit on everything and errors in our own words."""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import TracebackType
from typing import Any, Self

from amqp.exceptions import AccessRefused, AMQPError, NotAllowed, NotFound, PreconditionFailed
from kombu import Connection

from strata_events.amqp.dsn import Dsn
from strata_events.errors import BrokerError, BrokerRefusedError

TIMEOUT = 5.0


class Link:
    """After any `BrokerError`, close it and open another: a late answer would be taken for the next one."""

    def __init__(self, dsn: Dsn, *, heartbeat: int = 0, **transport_options: object) -> None:
        self.dsn = dsn
        self._connection = Connection(
            transport="pyamqp",
            hostname=f"[{dsn.host}]" if ":" in dsn.host else dsn.host,
            port=dsn.port,
            userid=dsn.user,
            password=dsn.password,
            virtual_host=dsn.vhost,
            ssl=_tls_options(dsn) if dsn.tls else False,
            connect_timeout=TIMEOUT,
            heartbeat=heartbeat,
            transport_options=transport_options,
        )
        with self.explaining():
            self._connection.ensure_connection(max_retries=0, reraise_as_library_errors=False)
            self._amqp: Any = self._connection.connection
            # py-amqp's read_timeout and write_timeout are read as milliseconds on Windows; this is portable.
            self._amqp.sock.settimeout(TIMEOUT)
            self._channel: Any = self._amqp.channel()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: object, trace: TracebackType | None) -> None:
        # A polite close waits for an answer, which a broker in trouble may never give.
        if kind is None and self._connection.connected:
            with suppress(OSError, AMQPError):
                self._connection.release()
        self._connection.collect()

    @contextmanager
    def explaining(self) -> Iterator[None]:
        try:
            yield
        except (OSError, AMQPError) as error:
            self._connection.collect()
            raise _explain(error, self.dsn) from None


def _tls_options(dsn: Dsn) -> dict[str, object]:
    # Without server_hostname, py-amqp checks the chain but not whose certificate it is.
    return {
        "cert_reqs": ssl.CERT_REQUIRED,
        "server_hostname": dsn.host,
        "ca_certs": dsn.cacert,
        "certfile": dsn.cert,
        "keyfile": dsn.key,
    }


def _explain(error: OSError | AMQPError, dsn: Dsn) -> BrokerError:
    broker = f"The broker at {dsn.address}"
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
                f"{broker} holds a clashing exchange or queue ({said}): delete it, and give a Symfony "
                "transport `exchange: {type: topic}`, or name another exchange in the DSN."
            )
        case NotFound() if "no exchange" in said:
            return BrokerError(
                f"{broker} has no exchange {dsn.exchange!r}: run `strata-stats consume` once, "
                "or Symfony's `messenger:setup-transports`, to declare it."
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
                f"{broker} did not answer within {TIMEOUT:.0f} seconds: check that it is reachable, "
                "and that it has no memory or disk alarm."
            )
    cause = getattr(error, "strerror", None) or said
    return BrokerError(
        f"{broker} cannot be reached ({cause}): start it with `docker compose up`, or check the DSN."
    )
