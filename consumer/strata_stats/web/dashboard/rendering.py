"""From figures to HTML: the templates, and what every one of them is given."""

from collections.abc import Collection
from datetime import timedelta
from functools import cache
from typing import get_args

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from strata_events.contract import Mode
from strata_rules import GAME_ID, nicknames
from strata_rules.notation import CELL_NAMES
from strata_stats import __version__, plain_text
from strata_stats.reports.overview import games
from strata_stats.reports.pipeline import is_empty
from strata_stats.reports.versions import played_versions, version_order
from strata_stats.settings import DATABASE_VARIABLE
from strata_stats.store.engine.database import Database
from strata_stats.store.queries.scope import Scope
from strata_stats.web.dashboard import charts, wording
from strata_stats.web.dashboard.links import Links
from strata_stats.web.dashboard.parameters import View

_MOST_CHOICES = 200


def render(
    request: Request, template: str, status: int = 200, faulty: Collection[str] = (), **context: object
) -> HTMLResponse:
    """No link carries on the parameters that are `faulty`."""
    state = request.app.state
    html = (
        _templates()
        .get_template(f"{template}.html")
        .render(
            context,
            links=Links(request, without=faulty),
            typed=request.query_params,
            faulty=faulty,
            now=state.clock(),
            demo_store=_setting_for(state.database) if state.simulated else None,
            monitor=state.monitor,
        )
    )
    return HTMLResponse(html, status)


def render_filtered(request: Request, template: str, view: View, **context: object) -> HTMLResponse:
    """For a page with the bar of filters."""
    menus = choices(view.database, view.scope)
    return render(
        request, template, 200, (), view=view, choices=menus, empty=is_empty(view.database), **context
    )


def choices(database: Database, scope: Scope) -> dict[str, tuple[list[str], int]]:
    """For each filter, the values to offer, and how many less played ones are left out."""
    wide = Scope(scope.first, scope.last, scope.game)
    played = {
        "game": games(database, scope),
        "mode": list(get_args(Mode)),
        "appVersion": played_versions(database, wide, "app_version"),
        "rules": played_versions(database, wide, "rules_version"),
    }
    menus = {name: (all_[:_MOST_CHOICES], len(all_[_MOST_CHOICES:])) for name, all_ in played.items()}
    for name in ("appVersion", "rules"):
        menus[name][0].sort(key=version_order, reverse=True)
    return menus


def _setting_for(demo: Database) -> str:
    """Without this before it, a command copied from the demo would act on the user's real store."""
    return f"{DATABASE_VARIABLE}={wording.shell_word(f'sqlite:///{demo.name}')}"


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    filters = (
        *(plain_text.percent, plain_text.number, plain_text.duration, plain_text.printable),
        *(wording.ago, wording.base, wording.board_of, wording.change, wording.compact, wording.counted),
        *(wording.day, wording.days, wording.moment, wording.shell_word, wording.with_code),
    )
    templates.filters |= {each.__name__: each for each in filters} | {"cleaned": nicknames.clean}
    templates.globals |= {
        "charts": charts,
        "campaign_board": wording.campaign_board,
        "cell_names": CELL_NAMES,
        "one_day": timedelta(1),
        "our_game": GAME_ID,
        "version": __version__,
    }
    return templates
