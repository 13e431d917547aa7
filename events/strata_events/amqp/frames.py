"""Keeps one undecodable message from breaking the connection that it arrives on.

py-amqp raises before any callback on a header that it cannot decode, such as a timestamp in
milliseconds or text that is not UTF-8, and again on each redelivery. Its `frame_handler` option
lets us stand in front of that.
"""

import struct
from collections.abc import Callable
from typing import Any, TypeAlias

from amqp.method_framing import frame_handler

from strata_events.envelope import DAMAGE_HEADER

Frame: TypeAlias = tuple[int, int, bytes]

_METHOD, _HEADER = 1, 2
_DELIVER = struct.pack(">HH", 60, 60)
_BEFORE_PROPERTIES = 12
_ONLY_HEADERS = struct.pack(">H", 1 << 13)


def tolerant_frame_handler(connection: Any, callback: Any) -> Callable[[Frame], bool]:
    handle: Callable[[Frame], bool] = frame_handler(connection, callback)

    def on_frame(frame: Frame) -> bool:
        kind, channel, payload = frame
        if kind == _METHOD and payload.startswith(_DELIVER):
            return handle((kind, channel, _without_route(payload)))
        if kind != _HEADER:
            return handle(frame)
        try:
            return handle(frame)
        except Exception:  # noqa: BLE001 - the sender's bytes choose the error
            return handle((kind, channel, _as_damaged(payload)))

    return on_frame


def _without_route(deliver: bytes) -> bytes:
    """A delivery with an empty exchange and routing key: we need neither, and they too may not be UTF-8."""
    after_consumer_tag = 5 + deliver[4]
    return deliver[: after_consumer_tag + 9] + b"\0\0"


def _as_damaged(header: bytes) -> bytes:
    name, value = DAMAGE_HEADER.encode(), header[_BEFORE_PROPERTIES:].hex().encode()
    table = bytes([len(name)]) + name + b"S" + struct.pack(">I", len(value)) + value
    return header[:_BEFORE_PROPERTIES] + _ONLY_HEADERS + struct.pack(">I", len(table)) + table
