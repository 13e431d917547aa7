"""From an address's query to figures. The API returns these as they are, and the pages render them."""

from dataclasses import dataclass
from datetime import date
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, HTTPException, Query, Request
from pydantic import BeforeValidator

from strata_stats import showcase
from strata_stats.figures import (
    Daily,
    Mode,
    Overview,
    Pipeline,
    Players,
    Scope,
    SessionDetail,
    SessionSummary,
    StageFigures,
)
from strata_stats.store import lookups, retention, totals
from strata_stats.store.database import Database

DEFAULT_DAYS = 30
_NO_NUL = r"^[^\x00]*$"
_BLANK_IS_ABSENT = BeforeValidator(lambda text: text or None)


@dataclass
class View:
    database: Database
    today: date
    scope: Scope


def _view(
    request: Request,
    first: Annotated[
        date | None, _BLANK_IS_ABSENT, Query(alias="from", description="Default: 29 days before `to`.")
    ] = None,
    last: Annotated[
        date | None, _BLANK_IS_ABSENT, Query(alias="to", description="Default: today, in UTC.")
    ] = None,
    game: Annotated[str, Query(max_length=64, pattern=_NO_NUL, description="A gameId.")] = "",
    mode: Mode | Literal[""] = "",
) -> View:
    today = request.app.state.clock().date()
    last = last or today
    first = first or date.fromordinal(max(1, last.toordinal() - DEFAULT_DAYS + 1))
    if first > last:
        raise HTTPException(422, "The first date is after the last: swap them.")
    return View(request.app.state.database, today, Scope(first, last, game or None, mode or None))


Viewing = Annotated[View, Depends(_view)]
Day = Annotated[date | None, _BLANK_IS_ABSENT, Query(alias="date", description="Default: today, in UTC.")]
AnyId = Annotated[
    str, Query(alias="id", max_length=300, pattern=_NO_NUL, description="Any of a session's ids.")
]

api = APIRouter(prefix="/api")


@api.get("/overview")
def overview(view: Viewing) -> Overview:
    return totals.overview(view.database, view.scope)


@api.get("/stages")
def stages(view: Viewing) -> list[StageFigures]:
    return totals.stages(view.database, view.scope)


@api.get("/players")
def players(view: Viewing) -> Players:
    return retention.players(view.database, view.scope, view.today)


@api.get("/daily")
def daily(view: Viewing, day: Day = None) -> Daily:
    return showcase.daily_figures(view.database, day or view.today, view.today)


@api.get("/sessions")
def sessions(view: Viewing) -> list[SessionSummary]:
    return lookups.latest_sessions(view.database, view.scope)


@api.get("/session")
def session(view: Viewing, any_id: AnyId) -> SessionDetail:
    if found := showcase.session_detail(view.database, any_id.strip(), view.today):
        return found
    raise HTTPException(404, "No session has that message, session, correlation or causation id.")


@api.get("/pipeline")
def pipeline(view: Viewing) -> Pipeline:
    return lookups.pipeline(view.database, view.scope)
