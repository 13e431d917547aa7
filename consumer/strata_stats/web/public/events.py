"""`POST events`. FastAPI's layers would cost more than verifying a game, so this route is plain ASGI."""

import json
from codecs import BOM_UTF8

from fastapi import HTTPException
from starlette.types import Receive, Scope, Send

from strata_events.http.protocol import MOST_LINES
from strata_stats.web.public.admission import Answer
from strata_stats.web.public.bodies import Bodies
from strata_stats.web.public.callers import Caller, Proxies, caller_of
from strata_stats.web.public.intake import Intake, Line


class EventsRoute:
    """It raises `HTTPException` and `StoreError`, and has then sent nothing."""

    def __init__(self, intake: Intake, proxies: Proxies) -> None:
        self._intake, self._bodies = intake, Bodies(proxies)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        caller = caller_of(scope)
        body = await self._bodies.read(caller, receive)
        try:
            lines = _lines_of(caller, body)
            await self._intake.answer(lines)
        finally:
            self._bodies.release(body)

        wait = _seconds_to_wait([line.answer for line in lines])
        results = list(map(_result_of, lines))
        # In ASCII, because an id that is echoed may hold half of a surrogate pair.
        content = json.dumps({"results": results}).encode()
        headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(content))]
        if wait:
            headers.append((b"retry-after", b"%d" % wait))
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await send({"type": "http.response.body", "body": content})


def _lines_of(caller: Caller, body: bytes) -> list[Line]:
    """Those that are not blank."""
    lines = []
    for number, text in enumerate(body.removeprefix(BOM_UTF8).splitlines(), 1):
        if text.strip():
            lines.append(Line(caller, number, text))
            if len(lines) > MOST_LINES:
                raise HTTPException(413, f"A request may hold at most {MOST_LINES} lines: send fewer.")
    return lines


def _result_of(line: Line) -> dict[str, object]:
    status, reason = line.answer.status, line.answer.reason
    return {"line": line.number, "messageId": line.message_id, "status": status, "reason": reason}


def _seconds_to_wait(answers: list[Answer]) -> int:
    """Raises `HTTPException` if every line has to wait for a limit or for the broker."""
    if not (waiting := [answer for answer in answers if answer.retry_after]):
        return 0
    longest = max(waiting, key=lambda answer: answer.retry_after)
    if len(waiting) == len(answers):
        raise HTTPException(longest.http_status, longest.reason, {"Retry-After": str(longest.retry_after)})
    return longest.retry_after
