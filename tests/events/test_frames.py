"""Our frames, against py-amqp's own reading and writing of them."""

import itertools
import struct

import amqp
import pytest
from hypothesis import given
from hypothesis import strategies as st

from strata_events import EncodingError, Envelope
from strata_events.amqp.frames import DeliveryReader, publish_frames

texts = st.text(max_size=8)
values = texts | st.integers(-(2**63), 2**63 - 1) | st.booleans() | st.none() | st.lists(texts, max_size=2)
tables = st.dictionaries(texts.filter(lambda name: name not in ("CC", "BCC")), values, max_size=4)
names = "content_type", "content_encoding", "correlation_id", "reply_to", "expiration", "message_id", "type"
optional = dict.fromkeys(names, texts)
properties = st.fixed_dictionaries(
    {},
    optional=optional | {"application_headers": tables, "priority": st.just(1), "delivery_mode": st.just(2)},
)


def frame(kind, payload):
    return struct.pack(">BHI", kind, 1, len(payload)) + payload + b"\xce"


@given(st.lists(st.tuples(st.binary(max_size=9), properties), max_size=3), st.integers(1, 300))
def test_deliveries_are_read_however_the_network_cuts_them(messages, cut):
    stream = b""
    for body, fields in messages:
        header = struct.pack(">HHQ", 60, 0, len(body)) + amqp.Message(**fields)._serialize_properties()
        stream += frame(1, struct.pack(">HH", 60, 60)) + frame(2, header) + frame(8, b"")
        stream += b"".join(frame(3, body[start : start + 4]) for start in range(0, len(body), 4))
    stream += frame(1, b"last")
    pieces = (stream[start : start + cut] for start in range(0, len(stream), cut))
    read = []
    reader = DeliveryReader(lambda _: next(pieces, b""), read.append, pytest.fail)
    while reader.read_frame() != (1, 1, b"last"):
        pass
    assert read == [
        Envelope(body, fields.get("application_headers", {}), fields.get("message_id") or None)
        for body, fields in messages
    ]
    with pytest.raises(ConnectionError):
        reader.read_frame()


@given(st.binary(max_size=2000), tables)
def test_py_amqp_reads_what_we_publish(body, table):
    headers = table | {"type": "thing.v1", "message_id": "m"}
    stream = publish_frames(Envelope(body, headers), "shop", "thing.v1", 1, frame_max=512, now=5)
    payloads = []
    while stream:
        size = struct.unpack_from(">I", stream, 3)[0]
        assert size + 8 <= 512
        payloads.append(stream[7 : 7 + size])
        stream = stream[8 + size :]
    message = amqp.Message()
    message.inbound_header(payloads[1])
    assert (message.headers, message.message_id, message.type) == (headers, "m", "thing.v1")
    assert (message.delivery_mode, message.timestamp, message.body_size) == (2, 5, len(body))
    assert b"".join(payloads[2:]) == body


@pytest.mark.parametrize(
    "headers",
    [
        {"x" * 256: "1"},
        {"a": 2**64},
        {"a": object()},
        {"a": [float("inf")]},
        {"a": {"x" * 256: 1}},
        {"a": "x" * 600},
    ],
    ids=itertools.count(),
)
def test_what_amqp_cannot_carry_is_refused_before_it_is_written(headers):
    with pytest.raises(EncodingError):
        publish_frames(Envelope(b"", headers), "shop", "", 1, frame_max=512, now=0)


@pytest.mark.parametrize("priority", [None, 0, 255])
def test_a_priority_is_a_property_only_if_one_was_chosen(priority):
    stream = publish_frames(Envelope(b"", {"message_id": "m"}), "shop", "", 1, 512, 0, priority)
    message = amqp.Message()
    message.inbound_header(stream[stream.index(b"\xce") + 8 : -1])
    assert (message.properties.get("priority"), message.message_id) == (priority, "m")
