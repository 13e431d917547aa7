"""Every error as one plain sentence: in JSON for the API, and on a page that keeps its form for a person."""

from contextlib import suppress
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from strata_rules.errors import RulesError
from strata_stats.errors import StoreError
from strata_stats.reports.overview import games
from strata_stats.store.queries.scope import Scope
from strata_stats.web.dashboard.pages import FILTERED
from strata_stats.web.dashboard.parameters import ParameterError
from strata_stats.web.dashboard.rendering import choices, render

EXPLAINED = (HTTPException, RequestValidationError, RulesError, StoreError)


def explain(request: Request, error: Exception) -> Response:
    faulty: tuple[str, ...] = ()
    match error:
        case ParameterError():
            status, message, faulty = 422, error.detail, error.names
        case HTTPException():
            is_unknown = "route" not in request.scope
            status, message = error.status_code, "There is no such address." if is_unknown else error.detail
        case RequestValidationError():
            faults = {str(fault["loc"][1]): fault for fault in error.errors()}
            status, message, faulty = 422, " ".join(map(_sentence, faults.values())), tuple(faults)
        case _:
            status, message = 503 if isinstance(error, StoreError) else 404, str(error)
    path = request.scope["path"]
    if path.startswith("/api/"):
        return JSONResponse({"error": message}, status)
    menus = None
    if path in FILTERED and status == 422:
        with suppress(StoreError):
            database = request.app.state.database
            menus = choices(database, Scope(), games(database, Scope()))
    return render(request, "error", status, faulty, message=message, view=None, choices=menus)


def _sentence(fault: dict[str, Any]) -> str:
    name, typed = fault["loc"][1], str(fault["input"])[:40]
    if fault["type"] == "missing":
        return f"Give a value for {name}."
    if fault["type"] == "value_error":
        return f"{typed!r}, given for {name!r}, {fault['ctx']['error']}."
    should = fault["msg"].partition(" ")[2]  # What follows "Input" or "String".
    return f"{typed!r}, given for {name!r}, {should}."
