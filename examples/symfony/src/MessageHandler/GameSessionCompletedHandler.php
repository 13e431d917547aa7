<?php

namespace App\MessageHandler;

use App\Message\GameSessionCompleted;
use Symfony\Component\Messenger\Attribute\AsMessageHandler;

/** An event can arrive twice. Before you count or pay for anything, deduplicate on its message id. */
#[AsMessageHandler]
final class GameSessionCompletedHandler
{
    public function __invoke(GameSessionCompleted $session): void
    {
        printf("Stage %d: %s in %d turns\n", $session->stage, json_encode($session->outcome), $session->turns);
    }
}
