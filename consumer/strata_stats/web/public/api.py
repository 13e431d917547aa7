"""A game's other two requests, and the OpenAPI description of all three."""

import datetime as dt
from typing import Annotated, Any

from fastapi import APIRouter, FastAPI, Query, Request, Response
from pydantic.json_schema import models_json_schema

from strata_events.http.protocol import MOST_BYTES, MOST_LINES
from strata_stats.maintenance import erasure
from strata_stats.reports.base import Figures
from strata_stats.reports.results import Results, results
from strata_stats.store.players import secrets
from strata_stats.web.public.admission import Status
from strata_stats.web.public.callers import caller_of

_SECONDS_TO_WAIT_FOR_READERS = 2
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


class Erased(Figures):
    """The number of sessions that were erased."""

    erased: int


api = APIRouter(responses={401: {"model": Problem}, 503: {"model": Problem}})


@api.get(
    "/results",
    responses={404: {"model": Problem}, 422: {"model": Problem}},
    openapi_extra={"security": [_NEEDS_A_SECRET, {}]},
)
def get_results(request: Request, response: Response, day: Day = None, rules: Rules = None) -> Results:
    """How everyone did on a daily and, given a secret, how its player did."""
    state = request.app.state
    response.headers["Cache-Control"] = "no-store"
    now = state.clock()
    secret_hash = caller_of(request.scope).secret_hash if "authorization" in request.headers else None
    return results(state.database, day or now.date(), now, rules, secret_hash)


@api.delete("/player", openapi_extra={"security": [_NEEDS_A_SECRET]})
def delete_player(request: Request) -> Erased:
    """Erase the secret's player for good. A secret that speaks for nobody erases nothing."""
    state, secret_hash = request.app.state, caller_of(request.scope).secret_hash
    with state.database.reading() as connection:
        player = secrets.owners(connection, [secret_hash]).get(secret_hash)
    if player is None:
        return Erased(erased=0)
    erased = erasure.erase_by_hash(state.database, player)
    if not state.database.scrub(_SECONDS_TO_WAIT_FOR_READERS):
        state.warn("A program that is reading the store keeps old copies of an erased player's rows alive.")
    return Erased(erased=erased)


def complete_description(app: FastAPI) -> None:
    """Add what FastAPI does not know of: `POST events`, the secret, and that paths are relative."""
    description, reference = app.openapi(), "#/components/schemas/{model}"
    _, models = models_json_schema([(LineResults, "serialization")], ref_template=reference)
    description["servers"] = [{"url": "."}]
    description["components"]["schemas"] |= models["$defs"]
    description["components"]["securitySchemes"] = {"secret": {"type": "http", "scheme": "bearer"}}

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
