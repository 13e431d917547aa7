"""A broker's address, in Kombu's form or in Symfony's.

No error here repeats any part of the text: in a mistyped address, any part may be the password.
"""

import re
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, unquote, urlsplit

from strata_events.errors import DsnError

DSN_VARIABLE = "EVENT_TRANSPORT_DSN"
COMPOSE_DSN = "amqp://guest:guest@127.0.0.1:5672/%2f/game.events"

_OPTIONS = ("cacert", "cert", "key", "heartbeat", "exchange[name]")
# Only Symfony acts on these. Taking them lets one variable serve both programs.
_SYMFONY_OPTIONS = r"(exchange|queues|delay)\[.*|\w+_timeout|auto_setup|connection_name|persistent|frame_max"


@dataclass(frozen=True)
class Dsn:
    host: str
    port: int
    user: str
    password: str = field(repr=False)
    vhost: str
    exchange: str
    tls: bool
    heartbeat: int
    cacert: str | None
    cert: str | None
    key: str | None

    @classmethod
    def parse(cls, text: str) -> "Dsn":
        """Read `amqp://user:pass@host:5672//` or `.../%2f/game.events`. Raises `DsnError`."""
        try:
            url = urlsplit(text.strip().strip("\ufeff\"'"))
            host, port = url.hostname, url.port
            (host or "").encode("idna")
        except ValueError:
            raise _bad(
                "its host or port cannot be read; percent-encode any / ? # @ in the password"
            ) from None
        if url.scheme not in ("amqp", "amqps"):
            raise _bad("it does not start with amqp:// or amqps://")
        if "@" in url.path + url.query or url.fragment:
            raise _bad("percent-encode any / ? # @ in the password")
        if not host or port == 0 or re.search(r"\s", host) or not url.geturl().isprintable():
            raise _bad("it names no usable host")

        options = dict(parse_qsl(url.query, keep_blank_values=True))
        if not all(name in _OPTIONS or re.fullmatch(_SYMFONY_OPTIONS, name) for name in options):
            raise _bad(f"it has an option other than {', '.join(_OPTIONS)}")
        if not re.fullmatch("[0-9]{1,4}", heartbeat := options.get("heartbeat", "30")):
            raise _bad("heartbeat is not a number of seconds")
        tls = url.scheme == "amqps"
        if not tls and options.keys() & {"cacert", "cert", "key"}:
            raise _bad("certificates need amqps://")

        vhost, exchange = _read_path(url.path)
        exchange = options.get("exchange[name]") or exchange or "game.events"
        if max(len(vhost.encode()), len(exchange.encode())) > 200:
            raise _bad("its virtual host or exchange is longer than 200 bytes")
        return cls(
            host=host,
            port=port or (5671 if tls else 5672),
            user=unquote(url.username or "guest"),
            password=unquote("guest" if url.password is None else url.password),
            vhost=vhost,
            exchange=exchange,
            tls=tls,
            heartbeat=int(heartbeat),
            cacert=options.get("cacert"),
            cert=options.get("cert"),
            key=options.get("key"),
        )

    @property
    def address(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def _read_path(path: str) -> tuple[str, str]:
    """The virtual host and the exchange, which only Symfony's form names."""
    match path.rstrip("/").split("/")[1:]:
        case []:
            return "/", ""
        case [vhost]:
            return unquote(vhost), ""
        case [vhost, exchange] if vhost:
            return unquote(vhost), unquote(exchange)
    raise _bad("its path is not /VHOST or /VHOST/EXCHANGE, with %2f for a slash")


def _bad(cause: str) -> DsnError:
    return DsnError(
        f"The DSN is not valid: {cause} (the form is amqp://USER:PASSWORD@HOST:5672/%2f/game.events)."
    )
