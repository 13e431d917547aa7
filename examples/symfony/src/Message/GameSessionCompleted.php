<?php

namespace App\Message;

use Symfony\Component\Messenger\Attribute\AsMessage;

/**
 * The six required fields. Add any optional one that you want, such as `public ?string $playerName = null`.
 *
 * On Symfony 7.2 to 8.0, delete the attribute: its argument arrived in 8.1.
 */
#[AsMessage(serializedTypeName: 'game.session.completed.v1')]
final class GameSessionCompleted
{
    public function __construct(
        public readonly string $gameId,
        public readonly int $seed,
        public readonly int $stage,
        public readonly string $outcome,
        public readonly int $turns,
        public readonly int $durationMs,
    ) {
    }
}
