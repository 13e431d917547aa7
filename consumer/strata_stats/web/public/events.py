"""`POST events`. FastAPI's layers would cost more than verifying a game, so this route is plain ASGI."""

import json
from codecs import BOM_UTF8

from fastapi import HTTPException
from starlette.types import Receive, Scope, Send

from strata_events.http.protocol import MOST_BYTES, MOST_LINES
from strata_stats.web.public.admission import Answer
from strata_stats.web.public.callers import Caller, caller_of
from strata_stats.web.public.intake import RETRY_SECONDS, Intake, Line

_MOST_BYTES_HELD = 16 * MOST_BYTES
"""By all requests together, which keeps memory flat under a flood."""

_SMALL_BODY = 8 * 1024
"""A few games still get in while large requests have used up the room."""


class EventsRoute:
    """It raises `HTTPException` and `StoreError`, and has then sent nothing."""

    def __init__(self, intake: Intake) -> None:
        self._intake, self._bytes_held = intake, 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        caller, body = caller_of(scope), bytearray()
        try:
            await self._read(receive, body)
            lines = _lines_of(caller, bytes(body))
            await self._intake.answer(lines)
        finally:
            self._bytes_held -= len(body)

        wait = _seconds_to_wait([line.answer for line in lines])
        results = list(map(_result_of, lines))
        # In ASCII, because an id that is echoed may hold half of a surrogate pair.
        content = json.dumps({"results": results}).encode()
        headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(content))]
        if wait:
            headers.append((b"retry-after", b"%d" % wait))
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await send({"type": "http.response.body", "body": content})

    async def _read(self, receive: Receive, body: bytearray) -> None:
        while (message := await receive())["type"] == "http.request":
            body += (chunk := message.get("body", b""))
            self._bytes_held += len(chunk)
            if len(body) > MOST_BYTES:
                raise HTTPException(413, "A request may hold at most 1 MiB: send fewer lines.")
            if len(body) > _SMALL_BODY and self._bytes_held > _MOST_BYTES_HELD:
                raise HTTPException(503, "The server is busy.", {"Retry-After": str(RETRY_SECONDS)})
            if not message.get("more_body"):
                return
        raise HTTPException(408, "The request did not arrive whole: send it again.")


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
