<?php

namespace App\Command;

use App\Message\GameSessionCompleted;
use Symfony\Component\Console\Attribute\AsCommand;
use Symfony\Component\Console\Command\Command;
use Symfony\Component\Console\Input\InputInterface;
use Symfony\Component\Console\Output\OutputInterface;
use Symfony\Component\Messenger\MessageBusInterface;

#[AsCommand('app:send-session', 'Dispatches one finished game')]
final class SendSessionCommand extends Command
{
    public function __construct(private readonly MessageBusInterface $bus)
    {
        parent::__construct();
    }

    protected function execute(InputInterface $input, OutputInterface $output): int
    {
        $this->bus->dispatch(new GameSessionCompleted('my-game', 42, 3, 'won', 6, 81234));
        $output->writeln('Sent.');

        return self::SUCCESS;
    }
}
