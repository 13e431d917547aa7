"""A copy of the example application, with queues that no other test uses."""

import json
import shutil
import subprocess
from pathlib import Path

from strata_events.schemas.php.classes import php_classes, php_file
from tests.support.programs import ROOT

SPY = r"""<?php
namespace App;
use Symfony\Component\Messenger\Event\WorkerMessageHandledEvent as Handled;
#[\Symfony\Component\EventDispatcher\Attribute\AsEventListener]
final class Spy {
    public function __invoke(Handled $event): void {
        $message = $event->getEnvelope()->getMessage();
        $ids = array_values((array) $event->getEnvelope()->last(Messenger\IdentityStamp::class));
        file_put_contents('handled.jsonl', json_encode([$message::class, $message, $ids])."\n", FILE_APPEND);
    }
}
"""


def copy_example(folder):
    ignore = shutil.ignore_patterns("var")
    return Path(shutil.copytree(ROOT / "examples/symfony", folder, ignore=ignore, dirs_exist_ok=True))


class Application:
    def __init__(self, folder, exchange):
        self.folder = copy_example(folder)
        self.queue, self.failed = f"{exchange}.symfony", f"{exchange}.symfony_failed"
        self.configure("app.game_events", self.queue)
        self.configure("  game_events_in:", "  game_events_in:\n        retry_strategy: { delay: 1 }")
        (self.folder / "src/Spy.php").write_text(SPY)

    def edit(self, name, old, new):
        text = (self.folder / name).read_text()
        assert old in text
        (self.folder / name).write_text(text.replace(old, new))
        shutil.rmtree(self.folder / "var", ignore_errors=True)

    def configure(self, old, new):
        self.edit("config/messenger.yaml", old, new)

    def add_messages(self, *models):
        """Generates their classes, and gives each that has a type its public name."""
        for each in php_classes(models):
            (self.folder / f"src/Message/{each.name}.php").write_text(php_file(each))
        names = [
            f"\n    {each.type_name}: App\\Message\\{each.__name__}" for each in models if each.type_name
        ]
        self.configure("  app.message_types:", f"  app.message_types:{''.join(names)}")

    def before_handling(self, php):
        """Runs first in the handler of a finished game."""
        self.edit("src/MessageHandler/GameSessionCompletedHandler.php", "printf(", f"{php} printf(")

    def console(self, *arguments):
        command = ["php", "console", *arguments]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    def consume(self, count=1, transport="game_events_in"):
        limits = f"--limit={count}", "--time-limit=15", "--sleep=0.02"
        return self.console("messenger:consume", transport, *limits, "-vv")

    def handled(self):
        """The class, the fields and the three ids of each message that a handler finished."""
        return [json.loads(line) for line in (self.folder / "handled.jsonl").read_text().splitlines()]
