"""The example application, run by real Symfony Messenger against the real broker."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from strata_events.envelope import EVENT_TYPE, ID_HEADERS
from strata_events.signing import Signer
from tests.support.messages import envelope
from tests.support.programs import ROOT
from tests.support.waiting import eventually

SPY = r"""<?php
namespace App\MessageHandler;
use Symfony\Component\Messenger\Event\WorkerMessageHandledEvent as Handled;
#[\Symfony\Component\EventDispatcher\Attribute\AsEventListener]
final class Spy {
    public function __invoke(Handled $event): void {
        $message = $event->getEnvelope()->getMessage();
        $ids = array_values((array) $event->getEnvelope()->last(\App\Messenger\IdentityStamp::class));
        file_put_contents('handled.json', json_encode([$message::class, $message, $ids]));
    }
}
"""


class Application:
    def __init__(self, folder, route):
        self.folder = Path(
            shutil.copytree(ROOT / "examples/symfony", folder, ignore=shutil.ignore_patterns("var"))
        )
        self.queue = f"{route.exchange}.symfony"
        self.configure("app.game_events:", f"{self.queue}:")

    def edit(self, name, old, new):
        text = (self.folder / name).read_text()
        assert old in text
        (self.folder / name).write_text(text.replace(old, new))
        shutil.rmtree(self.folder / "var", ignore_errors=True)

    def configure(self, old, new):
        self.edit("config/messenger-before-8.2.yaml", old, new)

    def always_fail(self):
        self.edit(
            "src/MessageHandler/GameSessionCompletedHandler.php",
            "printf(",
            "throw new \\Exception(); printf(",
        )

    def console(self, *arguments):
        command = ["php", "console", *arguments]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    def consume(self, count=1):
        return self.console("messenger:consume", "game_events_in", f"--limit={count}", "--sleep=0.05", "-vv")


@pytest.fixture
def symfony(php, tmp_path, route):
    return Application(tmp_path / "app", route)


def test_a_symfony_worker_handles_a_played_session_as_a_typed_object(symfony, programs):
    (symfony.folder / "src/MessageHandler/Spy.php").write_text(SPY)
    symfony.console("messenger:setup-transports")
    programs.run("strata-relay", "play", "13000-001AX", "--moves", "c1 d1 c2")
    assert 'Stage 3: "won" in 3 turns' in symfony.consume()

    [event] = programs.events()
    name, fields, ids = json.loads((symfony.folder / "handled.json").read_text())
    assert name == "App\\Message\\GameSessionCompleted"
    assert fields == {
        "gameId": "strata-relay",
        "seed": 42,
        "stage": 3,
        "outcome": "won",
        "turns": 3,
        "durationMs": 0,
    }
    assert ids == [event["headers"][header] for header in ID_HEADERS]


def test_an_event_from_symfony_sent_again_and_retried_is_stored_once(symfony, route, programs, store):
    route.declare()
    spy = route.bind("spy", key="")
    stamped = "81234), [new \\App\\Messenger\\IdentityStamp('from-php')]);"
    symfony.edit("src/Command/SendSessionCommand.php", "81234));", stamped)
    symfony.configure(f", default_publish_routing_key: {EVENT_TYPE}", "")
    # Its worker fails on our own queue, so that the retry, with its stamp and x-death, comes back to us.
    arguments = "{x-queue-type: quorum, x-overflow: reject-publish, x-delivery-limit: 1000000000}"
    symfony.configure(f"{symfony.queue}:", f"{route.queue}:\n              arguments: {arguments}")
    symfony.always_fail()
    for _ in range(2):
        symfony.console("app:send-session")
    assert [message.headers["correlation_id"] for message in route.drain(spy)] == ["from-php"] * 2
    assert "retry #1" in symfony.consume()

    programs.consumer()
    eventually(lambda: store.sql("SELECT sum(messages) FROM duplicates") == [1])
    assert (store.ids(), store.reasons()) == (["from-php"], [])
    assert programs.report()["stages"][0]["gameId"] == "my-game"


def test_the_example_serializer_lets_symfony_count_its_retries(symfony, route):
    symfony.configure("game_events_in:", "game_events_in:\n        retry_strategy: { delay: 10 }")
    symfony.always_fail()
    symfony.console("messenger:setup-transports")
    route.send(envelope())
    assert "after 3 retries" in symfony.consume(4)


@pytest.mark.parametrize(
    ("serializer", "cure"),
    [
        ("", "interop_serializer"),
        ("serializer: messenger.transport.symfony_serializer", "serializedTypeName"),
    ],
)
def test_a_wrong_serializer_is_explained(symfony, route, programs, serializer, cure):
    route.declare()
    symfony.configure("serializer: app.game_event_serializer", serializer)
    symfony.console("app:send-session")
    programs.run("strata-stats", "consume", "--until-empty")
    assert cure in programs.run("strata-stats", "dead-letters", "list").stdout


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
