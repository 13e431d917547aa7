"""Messages go through the generated classes and Symfony's real serializers, and come back unchanged."""

import json

import pytest

from strata_events import EncodingError, Envelope, decode, encode
from strata_events.schemas.php.checking import differences
from tests.support.random_messages import RandomMessages
from tests.support.symfony import Application

ECHO = r"""<?php
namespace App;
use Symfony\Component\Console\{Attribute\AsCommand, Command\Command};
use Symfony\Component\Console\{Input\InputInterface, Output\OutputInterface};
use Symfony\Component\Messenger\{Envelope, Transport\Serialization\SerializerInterface};
#[AsCommand('app:echo')]
final class EchoCommand extends Command {
    public function __construct(private SerializerInterface $interop, private SerializerInterface $own) {
        parent::__construct();
    }
    protected function execute(InputInterface $input, OutputInterface $output): int {
        foreach (json_decode(file_get_contents('sent.json'), true) as $sent) {
            $serializer = str_contains($sent['headers']['type'], '\\') ? $this->own : $this->interop;
            $message = $serializer->decode($sent)->getMessage();
            self::checkBuilt($message);
            $returned[] = $serializer->encode(new Envelope($message, [new Messenger\IdentityStamp('id')]));
        }
        file_put_contents('returned.json', json_encode($returned));
        return 0;
    }
    // Arrays that Symfony had failed to make into objects would come back unchanged too.
    private static function checkBuilt(object $object): void {
        foreach ((new \ReflectionObject($object))->getProperties() as $property) {
            $values = [$property->getValue($object)];
            array_walk_recursive($values, fn ($leaf) => match (true) {
                is_object($leaf) => self::checkBuilt($leaf),
                isset($leaf) && $property->getDocComment() => throw new \Exception("Not built: $property"),
                default => null,
            });
        }
    }
}
"""
SERIALIZERS = r"""services:
  _defaults:
    bind:
      $interop: '@App\Messenger\InteropSerializer'
      $own: '@messenger.transport.symfony_serializer'
"""


@pytest.mark.parametrize("seed", [1, 2])
def test_random_messages_come_back_equal_or_are_refused_at_the_start(php, tmp_path, monkeypatch, seed):
    monkeypatch.setenv("EVENT_TRANSPORT_DSN", "amqp://unused.invalid")
    source = RandomMessages(seed)
    kinds = [source.message(in_symfonys_format=number % 2) for number in range(120)]
    symfony = Application(tmp_path, "unused")
    symfony.add_messages(*(kind.annotation for kind in kinds))
    symfony.edit("config/application.yaml", "services:\n", SERIALIZERS)
    (tmp_path / "src/EchoCommand.php").write_text(ECHO)

    sent, refusals = [], []
    for message in (kind.draw() for kind in kinds for _ in range(5)):
        try:
            sent.append((message, encode(message)))
        except EncodingError as error:
            refusals.append(error)
    lines = [{"body": envelope.body.decode(), "headers": envelope.headers} for _, envelope in sent]
    (tmp_path / "sent.json").write_text(json.dumps(lines))
    symfony.console("app:echo")

    returned = json.loads((tmp_path / "returned.json").read_text())
    for (message, _), back in zip(sent, returned, strict=True):
        assert decode(Envelope(back["body"].encode(), back["headers"]), type(message)).message == message
    assert 0 < len(refusals) < len(sent) / 4
    for model, _ in kinds[:10]:
        assert differences(model, str(tmp_path / f"src/Message/{model.__name__}.php")) == []
