"""A daily's results, and what the requests have in common."""

import datetime as dt
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, Query, Request, Response
from fastapi.security import HTTPBearer
from pydantic.json_schema import models_json_schema

from strata_events.http.protocol import MOST_BYTES, MOST_LINES
from strata_stats.reports.base import Figures
from strata_stats.reports.results import Results, results
from strata_stats.web.public.admission import Status
from strata_stats.web.public.callers import Caller, caller_of

_NEEDS_A_SECRET: dict[str, list[str]] = {"secret": []}

Day = Annotated[dt.date | None, Query(alias="date", description="Default: today, in UTC.")]
Rules = Annotated[int | None, Query(ge=1, description="Default: the newest rules that had a daily that day.")]


class Problem(Figures):
    error: str


class LineResult(Figures):
    """`refused` is for good. A line that is answered `later` should be sent again."""

    line: int
    message_id: str | None
    status: Status
    reason: str | None


class LineResults(Figures):
    results: list[LineResult]


def problems(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Problem} for status in statuses}


_BEARER = HTTPBearer(scheme_name="secret", auto_error=False)


async def _caller(request: Request, _described: Annotated[object, Depends(_BEARER)]) -> Caller:
    return caller_of(request.scope)


Signed = Annotated[Caller, Depends(_caller)]
PROBLEMS = problems(400, 401, 503)

api = APIRouter(responses=PROBLEMS)


@api.get(
    "/results",
    responses=problems(404, 422),
    openapi_extra={"security": [_NEEDS_A_SECRET, {}]},
)
def get_results(request: Request, response: Response, day: Day = None, rules: Rules = None) -> Results:
    """How everyone did on a daily and, given a secret, how its player did."""
    state = request.app.state
    response.headers["Cache-Control"] = "no-store"
    now = state.clock()
    secret_hash = caller_of(request.scope).secret_hash if "authorization" in request.headers else None
    return results(state.database, day or now.date(), now, rules, secret_hash)


def complete_description(app: FastAPI) -> None:
    """Add what FastAPI does not know of: `POST events`, and that paths are relative."""
    description, reference = app.openapi(), "#/components/schemas/{model}"
    _, models = models_json_schema([(LineResults, "serialization")], ref_template=reference)
    description["servers"] = [{"url": "."}]
    description["components"]["schemas"] |= models["$defs"]

    def response(meaning: str, model: str = "Problem") -> dict[str, Any]:
        schema = {"$ref": reference.format(model=model)}
        return {"description": meaning, "content": {"application/json": {"schema": schema}}}

    description["paths"]["/events"] = {
        "post": {
            "summary": "Post Events",
            "description": "A line is accepted only once the broker has confirmed and routed it.",
            "security": [_NEEDS_A_SECRET],
            "requestBody": {
                "description": f"At most {MOST_LINES} lines, as `strata-relay events --json` prints them.",
                "content": {"application/x-ndjson": {"schema": {"type": "string", "maxLength": MOST_BYTES}}},
            },
            "responses": {
                "200": response("A result for each line that is not blank, in order.", "LineResults"),
                "401": response("There is no secret, or it is too short."),
                "413": response("There are too many lines or bytes."),
                "429": response("Every line is past a limit: wait as `Retry-After` says."),
                "503": response("The broker or the store is away: wait as `Retry-After` says."),
            },
        }
    }
