"""Settings, the player's id, and moving a save between devices."""

from functools import partial

from strata_game.storage.transfer import FILE_NAME
from strata_game.telemetry.consent import Consent
from strata_game.ui import theme
from strata_game.ui.scenes.entry import NicknameEntry
from strata_game.ui.scenes.notice import Question
from strata_game.ui.scenes.scene import Scene
from strata_game.ui.scenes.sharing import ForgetMe, Sending, ServerEntry
from strata_game.ui.widgets.layouts import Menu
from strata_game.ui.widgets.page import Button, Page


class Settings(Scene):
    def compose(self, page: Page) -> None:
        now, sharing = self.game.settings, self.game.sharing
        calm = partial(self.game.change_settings, reduced_motion=not now.reduced_motion)
        motion = (
            "On, as your device asks"
            if self.platform.prefers_reduced_motion
            else _on_or_off(now.reduced_motion)
        )
        rows = [
            Button("Sound", self._switch_sound, ("s",), _on_or_off(now.sound)),
            Button("Reduced motion", calm, ("m",), motion),
            Button("Your save", self.opener(YourSave), ("e",), "Export it, or import one"),
            Button("Nickname", self.opener(NicknameEntry, now.nickname), ("n",), now.nickname or "None"),
            Button("Send games", self.opener(Sending), ("h",), _sending(sharing)),
            Button("Server", self.opener(ServerEntry), ("a",), _shortened(sharing.recipient or "None")),
            Button("Player id", self.opener(PlayerId), ("i",), sharing.player_id),
            Button("Forget me", self.opener(ForgetMe), ("f",), "Erase your games from the server"),
        ]
        Menu(page, "Settings").rows(rows)

    def _switch_sound(self) -> None:
        self.game.change_settings(sound=not self.game.settings.sound)
        self.sound("pulse")


class PlayerId(Scene):
    def compose(self, page: Page) -> None:
        question = "Become a new player? You will no longer see your ranks. This cannot be undone."
        reset = self.opener(Question, question, "Reset", self.game.sharing.reset_player_id)
        menu = Menu(page, "Player id", [Button("Reset it", reset, ("r",))])
        page.announcement = self.game.sharing.player_id
        page.line(menu.take(50), self.game.sharing.player_id, 18, theme.GOLD, "centre")
        menu.paragraph(
            "This random id lets the statistics tell that your games are one player's. "
            "It says nothing else about you."
        )
        menu.paragraph(
            "After a reset you count as a new player. Your record on this device stays, "
            "and Forget me still erases the games of your old id."
        )


class YourSave(Scene):
    def actions(self) -> list[Button]:
        return [Button("Export", self._export, ("e",)), Button("Import", self.platform.choose_file, ("i",))]

    def compose(self, page: Page) -> None:
        menu = Menu(page, "Your save", self.actions())
        menu.paragraph(
            "Export your save to keep a copy, or to carry your games to another browser or computer."
        )
        menu.paragraph(
            "Importing a save adds its games to the ones here, and makes the two one player. Nothing is lost."
        )
        menu.paragraph(
            "Keep the file to yourself. Whoever has it can play as you on a statistics server.",
            colour=theme.QUIET,
        )

    def _export(self) -> None:
        self.platform.save_file(FILE_NAME, self.game.export_save())


def _sending(consent: Consent) -> str:
    if consent.is_on:
        return "On"
    return "Off: the server erased you" if consent.saves.settings.erased else "Off: nothing is sent"


def _on_or_off(on: bool) -> str:
    return "On" if on else "Off"


def _shortened(address: str) -> str:
    return address if len(address) <= 38 else f"{address[:35]}..."
