<?php

namespace App\Messenger;

use App\Message\GameSessionCompleted;
use Symfony\Component\Messenger\Envelope;
use Symfony\Component\Messenger\Exception\MessageDecodingFailedException;
use Symfony\Component\Messenger\Stamp\RedeliveryStamp;
use Symfony\Component\Messenger\Transport\Serialization\SerializerInterface;

/** Before Symfony 8.2: puts the type's public name and the three ids on the wire, around Symfony's JSON serializer. */
final class GameEventSerializer implements SerializerInterface
{
    private const TYPE = 'game.session.completed.v1';
    private const STAMP = 'X-Message-Stamp-';

    public function __construct(private readonly SerializerInterface $json)
    {
    }

    public function decode(array $encodedEnvelope): Envelope
    {
        $headers = $encodedEnvelope['headers'] ?? [];
        if (self::TYPE !== ($headers['type'] ?? null)) {
            throw new MessageDecodingFailedException('The type header is not '.self::TYPE.'.');
        }
        $encodedEnvelope['headers'] = ['type' => GameSessionCompleted::class] + self::retryCount($headers);
        $envelope = $this->json->decode($encodedEnvelope);

        [$message, $correlation, $cause] = array_map(
            static fn (string $name) => \is_scalar($headers[$name] ?? null) ? (string) $headers[$name] : null,
            ['message_id', 'correlation_id', 'causation_id'],
        );

        return null === $message ? $envelope : $envelope->with(new IdentityStamp($message, $correlation, $cause));
    }

    public function encode(Envelope $envelope): array
    {
        $ids = $envelope->last(IdentityStamp::class) ?? new IdentityStamp(bin2hex(random_bytes(16)));
        $encoded = $this->json->encode($envelope);
        $encoded['headers'] = self::retryCount($encoded['headers']) + array_filter([
            'type' => self::TYPE,
            'Content-Type' => 'application/json',
            'message_id' => $ids->messageId,
            'correlation_id' => $ids->correlationId ?? $ids->messageId,
            'causation_id' => $ids->causationId,
        ], static fn (?string $value) => null !== $value);

        return $encoded;
    }

    /** The one stamp that must travel, or retries never end. Any other would let a sender name our classes. */
    private static function retryCount(array $headers): array
    {
        return array_intersect_key($headers, [self::STAMP.RedeliveryStamp::class => true]);
    }
}
