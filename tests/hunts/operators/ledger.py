"""What the store should hold, by the manual's promises. It shares no code with the service."""

from copy import copy
from datetime import timedelta


class Ledger:
    def __init__(self):
        self.sessions = {}
        """For each play that counts, its session as the plain recount takes it."""
        self.letters = {}
        """For each play that is a dead letter, its fields as sent, kind, source and time of arrival."""
        self.erased = set()

    def copy(self):
        other = Ledger()
        vars(other).update({name: copy(value) for name, value in vars(self).items()})
        return other

    def arrive(self, plays, now, source, import_id=None):
        """Returns how many sessions are new."""
        before, when = len(self.sessions), {"arrived": now, "import": import_id}
        for play in plays:
            if self._is_erased(play.player):
                continue
            if play.flaw:
                letter = {"kind": play.flaw, "source": source}
                self.letters.setdefault(play, play.fields | letter | when)
            else:
                notes = {
                    "imported": source == "file",
                    "verdict": play.verdict,
                    "pruned": False,
                }
                self.sessions.setdefault(play, play.fields | notes | when)
        return len(self.sessions) - before

    def outdated(self, plays):
        """The plays that have been edited since they were stored."""
        stored = [play for play in plays if play in self.sessions]
        return [play for play in stored if not play.fields.items() <= self.sessions[play].items()]

    def of_import(self, import_id, game=None):
        stored = self.sessions.items()
        return [play for play, each in stored if each["import"] == import_id and game in (None, play.game)]

    def undo(self, import_id, game=None):
        """Returns the numbers of sessions and of dead letters."""
        self.remove(sessions := self.of_import(import_id, game))
        letters = [play for play, each in self.letters.items() if each["import"] == import_id]
        letters = [self.letters.pop(play) for play in letters if game in (None, play.game)]
        return len(sessions), len(letters)

    def of_player(self, player):
        return [play for play, session in self.sessions.items() if _player_of(session) == player]

    def letters_of(self, player):
        return [play for play, letter in self.letters.items() if _player_of(letter) == player]

    def games_with(self, player_id):
        players = map(_player_of, [*self.sessions.values(), *self.letters.values()])
        return {game for game, each in players if each == player_id}

    def remove(self, plays):
        for play in plays:
            del self.sessions[play]

    def erase(self, player):
        """Returns the numbers of sessions and of dead letters. A game of `None` means every game."""
        self.erased.add(player)
        sessions = [play for play, session in self.sessions.items() if self._is_erased(_player_of(session))]
        letters = [play for play, letter in self.letters.items() if self._is_erased(_player_of(letter))]
        self.remove(sessions)
        self.letters = {play: letter for play, letter in self.letters.items() if play not in letters}
        return len(sessions), len(letters)

    def prune(self, before):
        """Returns the numbers of sessions and of dead letters."""
        old = [
            play for play, each in self.sessions.items() if each["arrived"] < before and not each["pruned"]
        ]
        self.sessions |= {play: self.sessions[play] | {"pruned": True} for play in old}
        letters = len(self.letters)
        self.letters = {play: each for play, each in self.letters.items() if each["arrived"] >= before}
        return len(old), letters - len(self.letters)

    def flood(self, game, first, last):
        """The plays of a game that arrived in a span, but for those of players who had played before."""
        of_game = {play: session for play, session in self.sessions.items() if play.game == game}
        regulars = {each.get("playerId") for each in of_game.values() if each["arrived"] < first} - {None}
        return [
            play
            for play, each in of_game.items()
            if first <= each["arrived"] < last + timedelta(seconds=1) and each.get("playerId") not in regulars
        ]

    def _is_erased(self, player):
        return player in self.erased or (None, player[1]) in self.erased


def _player_of(session):
    return session["gameId"], session.get("playerId")
