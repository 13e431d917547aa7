<?php

// Symfony Messenger as a peer: `php symfony.php worker|batch|send COUNT DSN [PDO_DSN]`. Prints seconds.
// It is wired by hand, with no kernel and no logging, which is as fast as Messenger goes.

use App\Message\GameSessionCompleted;
use App\Messenger\GameEventSerializer;
use App\Messenger\IdentityStamp;
use Symfony\Component\Messenger as M;
use Symfony\Component\Serializer as S;

foreach (['Messenger', 'Messenger/Bridge/Amqp', 'Serializer', 'PropertyAccess', 'PropertyInfo', 'EventDispatcher'] as $part) {
    require_once "Symfony/Component/$part/autoload.php";
}
foreach (['Message/GameSessionCompleted', 'Messenger/IdentityStamp', 'Messenger/GameEventSerializer'] as $class) {
    require __DIR__."/../../examples/symfony/src/$class.php";
}

[, $mode, $count, $dsn] = $argv;
$types = new Symfony\Component\PropertyInfo\Extractor\ReflectionExtractor();
$json = new S\Serializer([new S\Normalizer\ObjectNormalizer(null, null, null, $types)], [new S\Encoder\JsonEncoder()]);
$options = ['auto_setup' => false, 'queues' => [basename($dsn).'.statistics' => []]];
$connection = M\Bridge\Amqp\Transport\Connection::fromDsn($dsn, $options + ('send' === $mode ? ['confirm_timeout' => 5] : []));
$transport = new M\Bridge\Amqp\Transport\AmqpTransport($connection, new GameEventSerializer(new M\Transport\Serialization\Serializer($json)));
$connection->channel();

if ('send' === $mode) {
    $start = microtime(true);
    for ($seed = 0; $seed < $count; ++$seed) {
        $transport->send(new M\Envelope(new GameSessionCompleted('bench', $seed, 3, 'won', 6, 81234)));
    }
    exit((string) (microtime(true) - $start));
}

final class Store implements M\Middleware\MiddlewareInterface
{
    public int $stored = 0;
    private array $ids = [];
    private PDOStatement $insert;

    public function __construct(public PDO $db)
    {
        if ('sqlite' === $db->getAttribute(PDO::ATTR_DRIVER_NAME)) {
            $db->exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL');
        }
        $db->exec('CREATE TABLE sessions (id text PRIMARY KEY, game text, seed bigint, stage int, outcome text, turns int, ms bigint)');
        $this->insert = $db->prepare('INSERT INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING');
    }

    /** A handler is not given the envelope, so its id is noted on the way. */
    public function handle(M\Envelope $envelope, M\Middleware\StackInterface $stack): M\Envelope
    {
        $this->ids[spl_object_id($envelope->getMessage())] = $envelope->last(IdentityStamp::class)->messageId;

        return $stack->next()->handle($envelope, $stack);
    }

    public function __invoke(GameSessionCompleted $session): void
    {
        $this->insert->execute([$this->ids[spl_object_id($session)], ...array_values((array) $session)]);
        ++$this->stored;
    }
}

final class Batches implements M\Handler\BatchHandlerInterface
{
    use M\Handler\BatchHandlerTrait;

    public function __construct(private Store $store)
    {
    }

    public function __invoke(GameSessionCompleted $session, ?M\Handler\Acknowledger $ack = null)
    {
        return $this->handle($session, $ack);
    }

    private function shouldFlush(): bool
    {
        return \count($this->jobs) >= 100;
    }

    private function process(array $jobs): void
    {
        $this->store->db->beginTransaction();
        array_map($this->store, array_column($jobs, 0));
        $this->store->db->commit();
        foreach ($jobs as [, $ack]) {
            $ack->ack();
        }
    }
}

$store = new Store(new PDO($argv[4]));
$handlers = new M\Handler\HandlersLocator([GameSessionCompleted::class => ['batch' === $mode ? new Batches($store) : $store]]);
$events = new Symfony\Component\EventDispatcher\EventDispatcher();
$events->addListener(M\Event\WorkerRunningEvent::class, static fn ($event) => $store->stored < $count || $event->getWorker()->stop());
$worker = new M\Worker([$transport], new M\MessageBus([$store, new M\Middleware\HandleMessageMiddleware($handlers)]), $events);
$start = microtime(true);
$worker->run(['sleep' => 0]);
echo microtime(true) - $start;
