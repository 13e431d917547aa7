"""Three devices and a server, and the steps of a trial. Any step can be taken in any state."""

import re
from copy import deepcopy
from datetime import timedelta

from strata_game.play.setups import Setup
from strata_rules.notation import name_cells
from strata_rules.solving.exact import solve
from tests.hunts.players import at_rest, promises, screens
from tests.hunts.players.clock import Clock
from tests.hunts.players.device import Device
from tests.hunts.players.promises import require
from tests.hunts.players.server import Server
from tests.hunts.players.truth import Arrival, Naming, Played, Save, Truth

DEVICES = ("phone", "laptop", "tablet")


class World:
    def __init__(self, folder, empty_store, proxy):
        self.clock, self.truth, self.proxy = Clock(), Truth(), proxy
        self.server = Server(folder, empty_store, proxy, self.clock, self._note_arrival)
        self.devices = {name: Device(folder / name, proxy, self.clock) for name in DEVICES}
        for name, device in self.devices.items():
            self.truth.saves[name] = Save({device.player_id}, device.player_id)
        self.dailies = set()
        self._exports, self._backup = {}, None

    def close(self):
        for each in (*self.devices.values(), self.server):
            each.close()

    def take(self, step, *arguments):
        """Take a step, let everything run for a moment, and check what must hold at all times."""
        if arguments and arguments[0] in self.devices:
            device = self.devices[arguments[0]]
            with device.in_hand():
                getattr(self, step)(device, *arguments[1:])
        else:
            getattr(self, step)(*arguments)
        self._pass(seconds=2)
        promises.always(self)

    # What players do

    def begin(self, device, days_ago=0):
        """Open a daily and make its first pulse."""
        game = device.game
        setup = Setup.for_day(game.today - timedelta(days_ago))
        in_the_way = [each for each in game.waiting() if each.setup != setup]
        if in_the_way:
            return game.reopen(in_the_way[0].id)
        session = game.begin(setup)
        return session if session.moves else game.act(session, _winning_moves(setup)[0], 1000)

    def play(self, device, ending="win", pace="slow", days_ago=0):
        """Finish the game that waits, or else a new one."""
        game, session = device.game, self.begin(device, days_ago)
        serial = len(self.truth.games)
        seconds = 100 + serial if pace == "slow" else 99 - serial % 90
        if ending == "win with help":
            game.note_help(session.setup)
        for text in ["leave"] if ending == "give up" else _winning_moves(session.setup)[1:]:
            session = game.act(session, text, 1000 * seconds)
        daily, won = (session.setup.daily_date, session.setup.puzzle.rules), ending != "give up"
        times = session.started_at, device.clock()
        played = Played(seconds, session.id, daily, *times, won, session.helped, session.attempt)
        self.truth.games[seconds] = played
        self.dailies.add(daily)
        self._save_of(device).add(played)
        promises.streak_is_true(self, device)

    def agree(self, device, by="screen"):
        self._save_of(device).turn_on()
        if by == "command":
            device.command("connect", "--yes")
        else:
            device.screen("sending").press("Turn on, and send", "Turn on", "Send")
        self._note_ids(device)

    def send_results(self, device):
        """Send each daily's game that the results offer to send."""
        for daily, screen in promises.open_results(self, device).items():
            if screen.press("Send it"):
                self._save_of(device).release(daily)

    def turn_off(self, device, by="screen"):
        if by == "command":
            device.command("disconnect")
        elif not device.screen("sending").press("Turn off"):
            return
        self._save_of(device).turn_off()

    def rename(self, device, name):
        self.truth.namings.append(Naming({name}, device.name, device.player_id))
        screens.type_nickname(device.game, name or "")

    def export(self, device):
        self._exports[device.name] = device.game.export_save(), deepcopy(self._save_of(device))

    def bring(self, device, source, age="new", by="screen"):
        """Import another device's save: a fresh export, or the last one that it made."""
        if age == "new" or source not in self._exports:
            self.export(self.devices[source])
        file, theirs = self._exports[source]
        save, before = self._save_of(device), self.truth.person(device.player_id)
        names = self.truth.names_allowed(device.player_id) | self.truth.names_allowed(theirs.player_id)
        is_joined = save.take_in(theirs)
        self.truth.join(save.ids)
        said = device.import_save(file, by)
        self._note_ids(device)
        if not (is_joined and theirs.player_id in before):
            shown = screens.shown_nickname(device.game)
            self.truth.namings.append(Naming(names | {shown}, device.name, device.player_id))
        promises.joined_or_said(self, device, said)

    def reset(self, device):
        device.game.sharing.reset_player_id()
        self._save_of(device).take_new_id(device.player_id)
        self._note_name(device)

    def forget(self, device, by="screen"):
        save = self._save_of(device)
        every_id = save.ids | save.given_up
        screen = device.screen("forget")
        if by == "screen" and not screen.press("Erase"):
            require(save.awaits_erasure, "Forget me is not on offer", screen.words)
            return
        self.truth.store.may_be_erased |= every_id
        save.forgetting |= every_id - self.truth.store.erased
        save.awaits_erasure = True
        save.turn_off()
        if by == "screen":
            device.forget_screen = screen, every_id
        else:
            self._hear_of_erasure(device, device.command("forget", "--yes"), every_id)
        save.take_new_id(device.player_id)
        self._note_name(device)

    def restart(self, device):
        device.close()
        device.open()

    def quit(self, device):
        """The window closes. Until it opens again, only commands talk to the server."""
        self.restart(device)
        device.is_running = False

    def look(self, device):
        promises.on_screens(self, device)

    # What happens to players

    def connect(self, device, link):
        device.link = link

    def set_clock(self, device, minutes_ahead):
        device.minutes_ahead = minutes_ahead
        self.truth.clocks_differ |= bool(minutes_ahead)

    def install(self, device, release):
        """Change the device's release. Only a device with no games can get the outdated one."""
        if release == "newest" or not (device.game.waiting() or self._save_of(device).games):
            device.is_outdated = release == "outdated"
            self.restart(device)

    def wait_until(self, hour):
        self.clock.advance_to(hour)

    def consumer(self, state):
        self.server.is_behind = state == "behind"

    def deploy(self, release):
        """Change the server's release. It can get the outdated one only before any game is played."""
        if release == "newest" or not self.truth.games:
            self.server.is_outdated = release == "outdated"

    def back_up(self):
        if self.server.is_caught_up:
            self._backup = self.server.command("export"), self.truth.snapshot()

    def restore(self, way):
        if self._backup and self.server.is_caught_up:
            file, then = self._backup
            self.server.restore(file, carry_over=way == "with carry-over")
            now = self.truth.store
            now.arrivals = list(then.arrivals)
            if way != "with carry-over":
                now.erased = set(then.erased)
                now.hidden = set(then.hidden)
            self.truth.was_restored = True
            for save in self.truth.saves.values():
                save.forgetting = set()

    def hide_name(self, device):
        if self.server.is_caught_up:
            stored = self.server.command("export", "--player", device.player_id, may_fail=True)
            for message_id in re.findall(r'"message_id": ?"([^"]+)"', stored)[:1]:
                self.server.command("hide-name", message_id)
                self.truth.store.hidden.add(device.player_id)

    def ban(self, device):
        """The operator erases the device's player."""
        self.server.command("erase", device.player_id)
        self.truth.store.may_be_erased.add(device.player_id)
        self.truth.store.erased.add(device.player_id)

    def calm(self):
        """Every trouble ends, each player looks at their results, and then all must be in order."""
        self.server.is_behind = self.server.is_outdated = False
        for device in self.devices.values():
            device.link, device.is_running = "up", True
        if any(device.clock().date() > self.clock().date() for device in self.devices.values()):
            self.clock.advance_to("past midnight")
        erased = set(self.truth.store.erased)
        self._look_at_results(600)
        if self.truth.store.erased != erased:
            self._look_at_results(300)  # Another device asks about its player only every five minutes.
        # The third look may still ask for results. The last stands for the redraw that follows their answer,
        # at which the game acts on what it heard.
        for seconds in (61, 61, 2, 2):
            self._look_at_results(seconds)
        at_rest.check(self)

    def _look_at_results(self, seconds):
        for device in self.devices.values():
            promises.open_results(self, device)
        self._pass(seconds)

    # Keeping `self.truth` up to date

    def _pass(self, seconds):
        self.clock.advance(seconds)
        for device in self.devices.values():
            before, save = self.proxy.requests, self._save_of(device)
            if self.truth.person(*save.ids) & self.truth.store.may_be_erased:
                save.excused |= save.unsent
            device.run()
            if device.forget_screen:
                screen, ids = device.forget_screen
                self._hear_of_erasure(device, screen.words, ids)
            self._note_ids(device)
            if save.sending is None:
                require(self.proxy.requests == before, "the game calls a server without consent")
            if save.sending and "Sending is off" in device.screen("sending").words:
                is_erased = self.truth.person(*save.ids) & self.truth.store.may_be_erased
                require(is_erased, "the game says that a player is erased who is not")
                save.stop_sending()
                # The game clears the nickname, which shows if a restore then undoes the erasure.
                names = self.truth.names_allowed(device.player_id) | {None}
                self.truth.namings.append(Naming(names, device.name, device.player_id))
        self.server.consume()

    def _hear_of_erasure(self, device, said, ids):
        if "has forgotten you" in said:
            self.truth.store.erased |= ids
            device.forget_screen, self._save_of(device).awaits_erasure = None, False

    def _note_arrival(self, event):
        game = self.truth.games[event["durationMs"] // 1000]
        self.truth.store.arrivals.append(Arrival(game, event["playerId"], self.clock()))
        self.truth.history.append(self.truth.store.arrivals[-1])
        if not any(save.sending and game in save.unsent for save in self.truth.saves.values()):
            self.truth.sent_without_consent = game

    def _note_ids(self, device):
        """A game drops an id by itself only if it has said that the id is erased, or nobody has seen it."""
        truth, save, ids = self.truth, self._save_of(device), device.ids
        for lost in save.ids - ids:
            is_erased = truth.person(lost) & truth.store.may_be_erased
            is_unseen = not any(each.player_id == lost for each in truth.history)
            require(is_erased or is_unseen, "a device loses an id that has games")
            if is_erased and save.knows_of_erasure:
                save.given_up.add(lost)
            else:
                require(is_unseen, "a device drops an erased id without a word")
        require(not ids & save.given_up - save.ids, "a device takes up an id that it gave up")
        is_new = device.player_id not in save.ids
        save.ids, save.player_id = ids, device.player_id
        if is_new:
            self._note_name(device)

    def _note_name(self, device):
        self.truth.namings.append(
            Naming({screens.shown_nickname(device.game)}, device.name, device.player_id)
        )

    def _save_of(self, device):
        return self.truth.saves[device.name]


def _winning_moves(setup):
    return name_cells(solve(setup.puzzle.board).moves)
