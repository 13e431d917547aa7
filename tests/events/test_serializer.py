import itertools
import json
from contextlib import suppress
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import strata_events
from strata_events import Envelope, encode
from strata_events.backoff import backoff
from strata_events.contract import SessionCompleted
from strata_events.envelope import ID_HEADERS
from strata_events.errors import DecodingError
from strata_events.lines import read_envelope, write_line
from strata_events.signing import Signer
from tests.support.messages import SIX, envelope

EVENT_TYPE = SessionCompleted.type_name
BODY = json.dumps(SIX, separators=(",", ":")).encode()
IDS = {"message_id": "m1", "correlation_id": "c1"}
SIGNER = Signer("test-secret")


def decode(envelope, signer=None):
    return strata_events.decode(envelope, SessionCompleted, signer=signer)


@pytest.mark.parametrize(
    ("body", "ids", "signature"),
    [
        (BODY, {}, "v2:2a3b7641534782e59f16bd1e8d02e9d4a1b670cb8a5fe31355bbcc925b10836b"),
        (BODY, IDS, "v2:fa72af19becd055a08e48974bd521696e452d581a5b526ec6baff9f92e93815e"),
        (
            '{"gameId":"é"}'.encode(),
            IDS,
            "v2:82364db1c6e16c02c3c2687e2109f91664cbabc64f703972f59e70c905c722e0",
        ),
    ],
)
def test_signatures_match_those_computed_with_php(body, ids, signature):
    assert SIGNER.sign(Envelope(body, {"type": EVENT_TYPE, **ids})).headers["Body-Sign"] == signature


@pytest.mark.parametrize(
    "change",
    [
        {"message_id": "other"},
        {"correlation_id": None},
        {"type": "game.session.completed.v2"},
        {"Sign-Headers": "[]"},
        {"X-Message-Stamp-Injected": "[]"},
        {"Body-Sign": "v2:é"},
    ],
    ids=str,
)
def test_an_altered_header_breaks_the_signature(change):
    signed = SIGNER.sign(envelope(headers=IDS))
    assert decode(signed, Signer("newer", "test-secret")).message_id == "m1"
    headers = {name: value for name, value in (signed.headers | change).items() if value}
    with pytest.raises(DecodingError, match="does not match"):
        decode(signed._replace(headers=headers), SIGNER)


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (envelope(), "not signed"),
        (SIGNER.sign(envelope())._replace(body=BODY), "does not match"),
        (envelope(headers={"Body-Sign": "0" * 64}), "only the body"),
        (SIGNER.sign(envelope(headers={"Sign-Trust": "unverified"})), "unverified"),
        (SIGNER.sign(Envelope(BODY, {"type": EVENT_TYPE}, property_id="unsigned")), "no message_id"),
    ],
    ids=itertools.count(),
)
def test_with_a_secret_only_what_is_signed_counts(message, cause):
    with pytest.raises(DecodingError, match=cause):
        decode(message, SIGNER)


def test_an_id_added_after_signing_is_not_trusted():
    signed = SIGNER.sign(envelope())
    assert (
        decode(signed._replace(headers=signed.headers | {"causation_id": "x"}), SIGNER).causation_id is None
    )


def test_an_event_survives_encoding_signing_and_a_line_of_json():
    event = decode(envelope(playerName="é\u2028", startedAt="2027-01-03T10:00:00+05:30", seed=42.0)).message
    sent = SIGNER.sign(encode(event, causation_id="cause"))
    assert b'"seed":42,' in sent.body
    assert decode(read_envelope(json.loads(write_line(sent))), SIGNER).message == event


def test_a_reason_never_quotes_a_player_id_or_moves():
    with pytest.raises(DecodingError) as error:
        decode(envelope(playerId=987654, moves="b2 b2"))
    assert not any(secret in str(error.value) for secret in ("987654", "b2"))


anything = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.binary()
    | st.text(st.characters())
    | st.just(datetime.max),  # noqa: DTZ901
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2),
    max_leaves=3,
)
names = st.sampled_from(["type", *ID_HEADERS, "Body-Sign", "Sign-Headers", "Sign-Trust", "X-Message-Stamp-A"])
bodies = st.binary() | st.builds(
    lambda at, junk: BODY[:at] + junk + BODY[at + 1 :], st.integers(0, 80), st.binary(max_size=2)
)


@settings(max_examples=400)
@given(bodies, st.dictionaries(names, anything, max_size=2), st.sampled_from([None, SIGNER]))
def test_any_envelope_gives_an_event_or_a_decoding_error(body, headers, signer):
    message = Envelope(body, SIGNER.sign(envelope()).headers | headers)
    with suppress(DecodingError):
        assert decode(message, signer).message_id


def test_backoff_doubles_with_jitter_up_to_its_limit():
    for failures, longest in ((1, 0.5), (2, 1), (5, 8), (10_000, 60)):
        waits = {backoff(failures, longest=60) for _ in range(20)}
        assert len(waits) > 1
        assert longest / 2 <= min(waits) <= max(waits) <= longest


def test_of_several_secrets_the_first_signs():
    message = envelope()
    assert Signer.parse("test-secret, older,").sign(message) == SIGNER.sign(message)
    assert Signer.parse(" , ") is Signer.parse(None) is None
    with pytest.raises(ValueError, match="empty"):
        Signer("")
