"""The pages: each renders what one call of the API returns."""

from datetime import timedelta
from functools import cache
from urllib.parse import urlencode

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from strata_rules.notation import CELL_NAMES
from strata_stats import plain_text
from strata_stats.store import lookups
from strata_stats.web import charts, queries
from strata_stats.web.queries import AnyId, Day, View, Viewing

pages = APIRouter(include_in_schema=False)


@pages.get("/")
def overview(request: Request, view: Viewing) -> HTMLResponse:
    return _filtered(request, view, "overview", queries.overview(view))


@pages.get("/stages")
def stages(request: Request, view: Viewing) -> HTMLResponse:
    return _filtered(request, view, "stages", queries.stages(view))


@pages.get("/players")
def players(request: Request, view: Viewing) -> HTMLResponse:
    return _filtered(request, view, "players", queries.players(view))


@pages.get("/daily")
def daily(request: Request, view: Viewing, day: Day = None) -> HTMLResponse:
    return render(request, "daily", figures=queries.daily(view, day), today=view.today, one_day=timedelta(1))


@pages.get("/sessions")
def sessions(request: Request, view: Viewing) -> HTMLResponse:
    return _filtered(request, view, "sessions", queries.sessions(view))


@pages.get("/session")
def session(request: Request, view: Viewing, any_id: AnyId = "") -> HTMLResponse:
    return render(request, "session", figures=queries.session(view, any_id))


@pages.get("/pipeline")
def pipeline(request: Request, view: Viewing) -> HTMLResponse:
    return _filtered(request, view, "pipeline", queries.pipeline(view))


def render(request: Request, page: str, status: int = 200, **context: object) -> HTMLResponse:
    kept = {
        name: value for name in ("from", "to", "game", "mode") if (value := request.query_params.get(name))
    }
    filters = f"?{urlencode(kept)}" if kept and status != 422 else ""
    template = _templates().get_template(f"{page}.html")
    state = request.app.state
    html = template.render(
        context, page=page, filters=filters, simulated=state.simulated, monitor=state.monitor
    )
    return HTMLResponse(html, status)


def _filtered(request: Request, view: View, page: str, figures: object) -> HTMLResponse:
    games = sorted({*lookups.games(view.database, view.scope), *filter(None, [view.scope.game])})
    return render(
        request, page, figures=figures, scope=view.scope, games=games, empty=lookups.is_empty(view.database)
    )


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "percent": plain_text.percent,
        "number": plain_text.number,
        "duration": plain_text.duration,
    }
    templates.globals |= {"charts": charts, "cell_names": CELL_NAMES}
    return templates
