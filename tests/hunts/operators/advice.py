"""The operator follows the product's advice to the letter. Afterwards each game must count exactly once."""

import json
import re

from hypothesis import strategies as st
from hypothesis.stateful import precondition, rule

from tests.hunts.operators import promises
from tests.hunts.operators.desk import PICK, Desk, import_id_in, picked
from tests.support import dashboard
from tests.support.advice import commands_in, commands_on

_WANTED_FIELD = re.compile(r"(?:Send|Add) `?(playerId|completedAt|appVersion)\b")


class FollowingAdvice(Desk):
    @precondition(lambda self: self.ledger.letters)
    @rule(pick=PICK)
    def cure_dead_letters(self, pick):
        cause = picked(sorted(self.service.api("pipeline")["causes"], key=lambda each: each["title"]), pick)
        plays = [
            play
            for play, letter in self.ledger.letters.items()
            if (letter["kind"], letter["source"]) == (cause["kind"], cause["source"])
        ]
        for play in plays:
            play.flaw = None
        if cause["source"] == "queue":
            self.deliver(plays)
        for file in self.files:
            if set(file.plays) & set(plays):
                self.import_file(file)
        show, remove = commands_in("\n".join(cause["commands"]))
        self.service.run(*show)
        promises.dry_run_is_true(self.service, remove)
        self.ledger.letters = {
            play: letter
            for play, letter in self.ledger.letters.items()
            if (letter["kind"], letter["source"]) != (cause["kind"], cause["source"])
        }

    @precondition(lambda self: any(each["kind"] == "schema" for each in self.ledger.letters.values()))
    @rule(pick=PICK)
    def mend_a_dead_letter_by_hand(self, pick):
        number = picked(self.service.api("dead-letters", kind="schema"), pick)["id"]
        line = json.loads(self.service.run("dead-letters", "show", number, "--json").stdout)
        duration = json.loads(line["raw"])["durationMs"]
        [play] = [each for each in self.ledger.letters if each.truth["durationMs"] == duration]
        if not play.fields.items() <= self.ledger.letters[play].items():
            return  # The letter came back with a backup, and the operator's file has a newer version.
        play.flaw, line["raw"] = None, line["raw"].replace("victory", play.truth["outcome"])
        said = self.service.run("import", "-", stdin=json.dumps(line)).stderr
        self.service.run("dead-letters", "remove", number)
        letter = self.ledger.letters.pop(play)
        self.ledger.arrive([play], letter["arrived"], letter["source"], import_id_in(said))

    @precondition(lambda self: self.files)
    @rule(pick=PICK, read_in=st.sampled_from(["report", "/players", "/stages", "/versions"]))
    def add_a_field_that_a_figure_needs(self, pick, read_in):
        game = picked(self.files, pick).plays[0].game
        advice, commands = self._advice_about(game, read_in)
        if not (wanted := _WANTED_FIELD.search(advice)):
            return
        files = [file for file in self.files if any(each.game == game for each in file.plays)]
        edited = [each for file in files for each in file.plays if each.game == game and not each.flaw]
        edited = [play for play in edited if wanted[1] not in play.sent]
        if not edited:
            return
        for command in commands:
            self.service.run(*command)
        for play in edited:
            play.sent.add(wanted[1])
        for file in files:
            self.import_file(file)

    def _advice_about(self, game, read_in):
        if read_in.startswith("/"):
            page = self.service.visit(read_in, game=game, period="all")
            return dashboard.words(page), commands_on(page)
        said = self.service.run("report", "--game", game).stderr
        return said, commands_in(said)
