"""The options of `serve` that set up the public listener."""

import ipaddress
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, TypeVar

import click
from click.core import ParameterSource

from strata_stats.bootstrap import Service
from strata_stats.cli.console import tell
from strata_stats.web.public.policy import Policy

_Command = TypeVar("_Command", bound=Callable[..., None])

_DEFAULTS = Policy()


def _read_list(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(filter(None, (each.strip() for text in texts for each in text.split(","))))


def _read_games(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> tuple[str, ...]:
    if not (games := _read_list(context, option, texts)):
        raise click.BadParameter("name at least one gameId, or every event would be refused for good.")
    return games


def _read_proxies(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> tuple[str, ...]:
    try:
        networks = [ipaddress.ip_network(each, strict=False) for each in _read_list(context, option, texts)]
    except ValueError as error:
        raise click.BadParameter(f"{error}: give addresses such as 127.0.0.1 or 172.16.0.0/12.") from None
    if not all(network.prefixlen for network in networks):
        raise click.BadParameter("that is every address, so anyone could claim any: name only your proxy.")
    return tuple(map(str, networks))


def _read_folder(context: click.Context, option: click.Parameter, folder: Path | None) -> Path | None:
    # Everything in the folder becomes public, so one that is named by mistake must not be served.
    if folder and not (folder / "index.html").is_file():
        raise click.BadParameter(f"{folder} has no index.html: run `make web`, and give game/web/dist.")
    return folder


def public_options(command: _Command) -> _Command:
    """The command is given `public_port`, `public_host`, and each field of `Policy`."""
    options = (
        click.option(
            "--public-port",
            type=click.IntRange(0, 65535),
            metavar="PORT",
            help="Also listen here for players. The dashboard is never served on this port.",
        ),
        click.option("--public-host", default="127.0.0.1", show_default=True, help="Its address."),
        click.option(
            "--web",
            type=click.Path(path_type=Path),
            callback=_read_folder,
            metavar="FOLDER",
            help="Serve the browser game there, from this folder.",
        ),
        click.option(
            "--games",
            multiple=True,
            default=_DEFAULTS.games,
            show_default=True,
            callback=_read_games,
            metavar="ID,...",
            help="The gameIds whose events it takes.",
        ),
        click.option(
            "--trusted-proxies",
            multiple=True,
            callback=_read_proxies,
            metavar="ADDRESS,...",
            help="The addresses or networks whose X-Forwarded-For it believes.",
        ),
        _limit("--events-per-hour", _DEFAULTS.events_per_hour, "The most that it takes from one player."),
        _limit("--new-players-per-hour", _DEFAULTS.new_players_per_hour, "The most from one address."),
    )
    for option in reversed(options):
        command = option(command)
    return command


def _limit(name: str, default: int, text: str) -> Callable[[_Command], _Command]:
    return click.option(name, type=click.IntRange(1), default=default, show_default=True, help=text)


@contextmanager
def listening(
    service: Service, warn: Callable[[str], None], public_port: int | None, public_host: str, **policy: Any
) -> Iterator[None]:
    """Runs the public listener, if a port was given for it."""
    if public_port is None:
        context = click.get_current_context()
        for name in ("public_host", *policy):
            if context.get_parameter_source(name) is not ParameterSource.DEFAULT:
                raise click.UsageError(f"--{name.replace('_', '-')} does nothing without --public-port.")
        yield
        return

    from strata_stats.web.public.app import create_app
    from strata_stats.web.server import serving

    with closing(service.sender()) as sender:
        app = create_app(service.database_for_players(), sender, Policy(**policy), warn)
        with serving(app, public_host, public_port, "--public-port or --public-host") as address:
            tell(f"The public listener is at {address}")
            yield
