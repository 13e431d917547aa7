"""A save that release 2.0.0 left in a browser. Release 1.0.0 had no browser game."""

import shutil
from pathlib import Path

from strata_game.game import Game
from strata_game.storage.saves import Saves
from tests.support.web import PHONE, Visitor

RELEASED_SAVE = Path(__file__).parents[2] / "formats/saves-2.sqlite3"

# That release's page kept the file in blocks of 16 KiB, each under its offset, and a row for each visit.
STORE_AS_RELEASED = """(bytes) => new Promise((done) => {
    const request = indexedDB.open("strata-relay", 1);
    request.onupgradeneeded = () => {
        const blocks = request.result.createObjectStore("blocks");
        for (let at = 0; at < bytes.length; at += 16384) {
            blocks.put(Uint8Array.from(bytes.slice(at, at + 16384)), at);
        }
        request.result.createObjectStore("dismissed").add(Math.random(), 0);
    };
    request.onsuccess = () => done(request.result.close());
})"""

CONTENTS = """repr((
    game.notice,
    game.sharing.player_id,
    game.settings.nickname,
    game.saves.identities.old_secrets(),
    game.past_sessions(99),
    [(each.id, each.moves, each.marks, each.crosses) for each in game.waiting()],
    [(entry.state, entry.envelope.body) for page in game.saves.outbox.pages() for entry in page],
))"""


def test_it_opens_whole_and_its_waiting_game_can_be_won(chromium, host, tmp_path):
    (tmp_path / "desktop").mkdir()
    shutil.copyfile(RELEASED_SAVE, tmp_path / "desktop/saves.sqlite3")
    desktop = Game(Saves(tmp_path / "desktop"))
    with chromium.new_context(**PHONE, service_workers="block") as context:
        context.route("https://relay.example/**", lambda route: route.abort())  # The save names this server.
        page = context.new_page()
        page.goto(f"{host.game}licenses.txt")
        page.evaluate(STORE_AS_RELEASED, list(RELEASED_SAVE.read_bytes()))

        visitor = Visitor(context, host.game, touch=True)
        assert visitor.python(f"game = tab.game\n{CONTENTS}") == eval(CONTENTS, {"game": desktop})
        visitor.press("Continue", "d1", "c2")
        visitor.sees("Linked in 3")
        visitor.reload()
        visitor.sees("Linked in 3")
        assert visitor.python("tab.game.notice or tab.game.record().played") == desktop.record().played + 1
