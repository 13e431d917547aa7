"""The example application, run by real Symfony Messenger against the real broker."""

import json
import re
import subprocess
from datetime import UTC, date, datetime
from typing import Literal

import pytest
from pydantic import BaseModel, Field

from examples.badge_service import BadgeAwarded, BadgeRequested
from strata_events import Envelope, Message, Signer, decode, encode
from strata_events.contract import SessionCompleted
from strata_events.schemas.php.classes import php_classes, php_file
from tests.support.manual import run_blocks
from tests.support.messages import SIX, envelope
from tests.support.programs import ROOT
from tests.support.symfony import Application, copy_example
from tests.support.waiting import eventually

EVENT_TYPE = SessionCompleted.type_name
ID_HEADERS = ("message_id", "correlation_id", "causation_id")
FAIL = "throw new \\Exception('Out of order.');"


@pytest.fixture
def symfony(php, tmp_path, route):
    return Application(tmp_path / "app", route.exchange)


def test_the_manual_followed_in_order_counts_both_games(php, route, tmp_path):
    """Nothing is declared beforehand, as on a new broker."""
    route.call("queue_delete", "app.game_events")
    output = run_blocks("sh", (ROOT / "docs/symfony.md").read_text(), copy_example(tmp_path))
    assert 'Stage 3: "won" in 3 turns' in output
    assert re.search(r"^Sessions +2\b", output, re.MULTILINE), output


def test_the_manuals_own_messages_go_to_python_and_back(symfony, programs):
    page = (ROOT / "docs/symfony.md").read_text()
    steps = page.partition("## Exchange messages of your own")[2].partition("\n##")[0]
    for source, name in re.findall(r"```(?:python|php)\n((?:#|<\?php //) (\S+)\n.*?)```", steps, re.DOTALL):
        (symfony.folder / name).write_text(source)
    for hunk in re.search(r"```diff\n(.*?)```", steps, re.DOTALL)[1].split("@@\n"):
        lines = hunk.splitlines(keepends=True)
        symfony.configure(*("".join(line[1:] for line in lines if line[0] != other) for other in "+-"))
    worker = programs.start("python", symfony.folder / "quotes.py")
    eventually(lambda: worker.poll() is not None or "Consuming" in worker.output())

    assert re.search(r"10\.00, arriving at \d{4}-", run_blocks("shell", steps, symfony.folder))


def test_a_symfony_worker_handles_a_played_session_as_a_typed_object(symfony, programs):
    symfony.console("messenger:setup-transports")
    programs.run("strata-relay", "play", "13000-001AX", "--moves", "c1 d1 c2")
    symfony.consume()

    [event] = programs.events()
    fields = SIX | {"gameId": "strata-relay", "turns": 3, "durationMs": 0}
    ids = [event["headers"][header] for header in ID_HEADERS]
    assert symfony.handled() == [["App\\Message\\GameSessionCompleted", fields, ids]]


@pytest.mark.parametrize(
    "stamps",
    ["", "new \\Symfony\\Component\\Messenger\\Stamp\\DispatchAfterCurrentBusStamp()"],
    ids=["at once", "deferred"],
)
def test_symfony_and_python_exchange_their_own_types_beside_the_statistics(
    symfony, route, programs, store, stamps
):
    symfony.edit("src/Badge/RequestBadge.php", "->turns));", f"->turns), [{stamps}]);")
    symfony.console("messenger:setup-transports")
    route.declare()
    everything = route.bind("spy", key="#")
    service = programs.start("python", ROOT / "examples/badge_service.py")
    eventually(lambda: service.poll() is not None or "Consuming" in service.output())
    games = [envelope(f"game-{n}", turns=n, headers={"correlation_id": f"flow-{n}"}) for n in (3, 4, 5)]
    route.send(*games)

    assert symfony.consume(2 * len(games)).count("Badge: ") == len(games)
    sent = [message.headers for message in route.drain(everything)]
    for game in games:
        flow = [headers for headers in sent if headers["correlation_id"] == game.headers["correlation_id"]]
        assert [headers["type"] for headers in flow] == [EVENT_TYPE, "badge.requested.v1", "badge.awarded.v1"]
        assert [headers["causation_id"] for headers in flow[1:]] == [
            headers["message_id"] for headers in flow[:-1]
        ]
        assert [flow[-1][name] for name in ID_HEADERS] in [ids for _, _, ids in symfony.handled()]
    programs.run("strata-stats", "consume", "--until-empty")
    assert (store.ids(), store.reasons()) == ([game.message_id for game in games], [])


@pytest.mark.parametrize("model", [BadgeRequested, BadgeAwarded])
def test_the_examples_classes_are_the_generated_ones(model):
    assert (ROOT / f"examples/symfony/src/Message/{model.__name__}.php").read_text() == php_file(
        *php_classes([model])
    )


class Line(BaseModel):
    name: str
    count: int = 1


class Order(Message, type="order.placed.v1"):
    order_id: int
    price: float
    is_gift: bool
    placed_at: datetime
    lines: list[Line]
    size: Literal["small", "large"] = "small"
    due: date | None = None
    note: str | None = "it's \\ $here"
    reference: int | str | None = None
    tags: list[str] = Field(default_factory=list)
    extras: dict[str, int] = Field(default_factory=dict)


ECHO = r"""<?php
namespace App;
#[\Symfony\Component\Messenger\Attribute\AsMessageHandler]
final class SendBack {
    public function __construct(private \Symfony\Component\Messenger\MessageBusInterface $bus) {}
    public function __invoke(Message\Order $order): void { $this->bus->dispatch($order); }
}
"""


def test_a_generated_class_carries_every_kind_of_field_there_and_back(symfony, route):
    symfony.add_messages(Order)
    (symfony.folder / "src/SendBack.php").write_text(ECHO)
    symfony.configure("    routing:", "    routing:\n      App\\Message\\Order: game_events_out")
    symfony.configure("binding_keys: [", "binding_keys: [to-symfony, ")
    symfony.console("messenger:setup-transports")
    returned = route.bind("spy", key=Order.type_name)
    plain = Order(order_id=1, price=2.0, is_gift=False, placed_at=datetime.now(UTC), lines=[])
    orders = [
        plain,
        plain.model_copy(update={"note": None, "reference": 7, "extras": {"0": 1}}),
        Order(
            order_id=2**63 - 1,
            price=0.1,
            is_gift=True,
            placed_at=plain.placed_at,
            lines=[Line(name="é/😀")],
            size="large",
            due=date(2027, 1, 2),
            note="",
            reference="7",
            tags=["a"],
            extras={"a_b": 1},
        ),
    ]
    for order in orders:
        route.send_raw(encode(order), key="to-symfony")
    symfony.consume(len(orders))

    assert [decode(envelope_of(each), Order).message for each in route.drain(returned)] == orders


def envelope_of(delivery):
    return Envelope(
        delivery.body.encode() if isinstance(delivery.body, str) else delivery.body, delivery.headers
    )


def test_bad_messages_reach_the_failure_transport_and_the_worker_goes_on(symfony, route):
    symfony.console("messenger:setup-transports")
    bad = [
        envelope(raw=b"{}"),
        envelope(raw=b""),
        envelope(raw=b"null"),
        envelope(raw=b"\xff\x00 not JSON"),
        envelope(seed="42"),
        envelope(headers={"type": "another.type.v1"}),
        envelope(headers={"type": "App\\Message\\GameSessionCompleted"}),
        envelope(headers={"type": {"a": "table"}, "x-symfony-retries": "many"}),
        envelope(headers={"type": None, "message_id": None}),
    ]
    odd = {"X-Message-Stamp-Exception": "[{}]", "causation_id": ["a", "list"], "at": datetime.now()}  # noqa: DTZ005
    for each in [*bad, envelope("good", headers=odd)]:
        route.send_raw(each)
    log = symfony.consume(4 * len(bad) + 1)

    assert [ids for _, _, ids in symfony.handled()] == [["good", None, None]]
    assert len(route.drain(symfony.failed)) == len(bad)
    assert route.drain(symfony.queue) == []
    assert "gameId" in log
    assert re.search(r"another\.type\.v1.*app\.message_types", log)


def test_a_failed_message_is_kept_until_its_cause_is_cured_and_then_handled(symfony, route):
    symfony.configure("delay: 60000", "delay: 1")
    symfony.console("messenger:setup-transports")
    route.send_raw(envelope("kept", headers={"type": "game.session.completed.v2"}))
    symfony.consume(4)
    symfony.consume(5, "game_events_failed")

    known = f"    {EVENT_TYPE}: App"
    symfony.configure(known, known.replace("v1", "v2"))
    assert 'Stage 3: "won" in 6 turns' in symfony.consume(1, "game_events_failed")
    assert [ids[0] for _, _, ids in symfony.handled()] == ["kept"]
    assert route.drain(symfony.failed) == []


def test_a_failing_handler_is_retried_three_times_with_delays_and_its_message_kept(symfony, route):
    symfony.before_handling(FAIL)
    symfony.console("messenger:setup-transports")
    route.send(envelope())
    assert "after 3 retries" in symfony.consume(4)
    assert len(route.drain(symfony.failed)) == 1


def test_a_retry_leaves_out_the_handlers_that_succeeded(symfony, route):
    symfony.before_handling(f"if (file_exists('broken')) {FAIL}")
    (symfony.folder / "broken").touch()
    symfony.console("messenger:setup-transports")
    requests = route.bind("spy", key=BadgeRequested.type_name)
    route.send(envelope())
    assert "after 3 retries" in symfony.consume(4)
    (symfony.folder / "broken").unlink()
    assert 'Stage 3: "won"' in symfony.consume(1, "game_events_failed")
    assert len(route.drain(requests)) == 1


def test_a_retry_keeps_the_bytes_the_ids_and_the_signature(symfony, route):
    symfony.before_handling(FAIL)
    symfony.console("messenger:setup-transports")
    signer = Signer("secret")
    sent = signer.sign(envelope(playerName="Zoë / a field that the class lacks"))
    route.send(sent)
    symfony.consume()

    [retry] = eventually(lambda: route.drain(symfony.queue))
    assert signer.verify(envelope_of(retry)) == signer.verify(sent)


def test_a_class_with_no_public_name_is_not_sent_as_a_session(symfony, route):
    route.declare()
    symfony.configure("    routing:", "    routing:\n      stdClass: game_events_out")
    symfony.edit("src/Command/SendSessionCommand.php", "dispatch(", "dispatch(new \\stdClass() ?: ")
    with pytest.raises(AssertionError, match=r"(?s)stdClass.*app\.message_types"):
        symfony.console("app:send-session")
    assert route.drain() == []


def test_an_event_that_symfony_sends_twice_is_stored_once(symfony, route, programs, store):
    route.declare()
    spy = route.bind("spy")
    stamped = "81234), [new \\App\\Messenger\\IdentityStamp('from-php')]);"
    symfony.edit("src/Command/SendSessionCommand.php", "81234));", stamped)
    for _ in range(2):
        symfony.console("app:send-session")
    headers = {"type": EVENT_TYPE, "message_id": "from-php", "correlation_id": "from-php"}
    assert [message.headers for message in route.drain(spy)] == [headers] * 2

    programs.run("strata-stats", "consume", "--until-empty")
    assert (store.ids(), store.reasons()) == (["from-php"], [])


@pytest.mark.parametrize(
    ("serializer", "cure"),
    [
        ("", "interop_serializer"),
        ("serializer: messenger.transport.symfony_serializer", "serializedTypeName"),
    ],
)
def test_a_wrong_serializer_is_explained(symfony, route, programs, store, serializer, cure):
    route.declare()
    symfony.configure("serializer: App\\Messenger\\InteropSerializer", serializer)
    symfony.console("app:send-session")
    programs.run("strata-stats", "consume", "--until-empty")
    [reason] = store.reasons()
    assert cure in reason


CHECK_SIGNATURE = """
['body' => $body, 'headers' => $headers] = json_decode(stream_get_contents(STDIN), true);
$covered = array_flip(['type', 'Sign-Headers', ...json_decode($headers['Sign-Headers'])]);
$signed = array_intersect_key($headers, $covered);
ksort($signed, SORT_STRING);
echo 'v2:', hash_hmac('sha256', serialize([$body, $signed]), hash_hmac('sha256', 'v2:', 'sécret'));
"""


@pytest.mark.parametrize("text", ["plain", 'é/😀 "quoted"'])
def test_php_computes_the_same_signature(php, text):
    message = envelope(
        text, raw=json.dumps({"gameId": text}, ensure_ascii=False).encode(), headers={"causation_id": "c"}
    )
    signed = Signer("sécret").sign(message)
    wire = json.dumps({"body": signed.body.decode(), "headers": signed.headers})
    done = subprocess.run(
        ["php", "-r", CHECK_SIGNATURE], input=wire, capture_output=True, text=True, check=True
    )
    assert done.stdout == signed.headers["Body-Sign"]
