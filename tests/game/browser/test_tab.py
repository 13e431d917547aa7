"""The browser platform's Python, with the test in the place of the page."""

import json
import sqlite3
from contextlib import closing

import pytest

from strata_game.platform.browser.painter import Painter
from strata_game.platform.browser.services import Browser
from strata_game.platform.browser.tab import Tab
from strata_game.play.setups import Setup
from strata_game.storage.saves import Saves
from strata_game.ui.drawing import Sprite
from strata_rules.notation import name_cells

FIRST_WIN = name_cells(Setup.for_campaign(1).puzzle.witness)[0]
DEVICE = {"reducedMotion": True, "dark": False, "canInstall": False}


class Page:
    def __init__(self, folder, idle_work=lambda: False, **visit):
        folder.mkdir()
        self.tab = Tab(lambda words, _: 0.5 * len(words), idle_work, folder)
        self.calls, self.outline = [], None
        defaults = {"server": "", "gameUrl": "", "saveRisk": "", "place": [], "clock": ["", 0]}
        self.report("start", defaults | {"save": b"", "screen": [390, 750, 1], "device": DEVICE} | visit)

    def report(self, *report):
        """Send a report and ask for a frame. Returns the names of the calls that the two lead to."""
        calls = self.tab.receive(report)
        if calls[-1:] and calls[-1][0] == "stop":
            self.calls += calls
            return ["stop"]
        calls += self.tab.receive(["frame"])
        self.calls += calls
        self.outline = next((json.loads(call[1]) for call in calls if call[0] == "describe"), self.outline)
        return [call[0] for call in calls]

    def arguments_of(self, name):
        return [call[1:] for call in self.calls if call[0] == name]

    @property
    def words(self):
        return " ".join([*self.outline["text"], self.outline["announcement"]])


@pytest.fixture
def save(tmp_path):
    with closing(Saves(tmp_path / "desktop")) as saves:
        saves.change_settings(taught=True, nickname="Ada")
    return saves.path


@pytest.fixture
def seconds(monkeypatch):
    """The browser's clock, as a list of one number that the test moves on."""
    seconds = [0.0]
    monkeypatch.setattr(Browser, "now", lambda _: seconds[0])
    return seconds


def test_a_move_is_stored_before_it_is_heard_or_seen(tmp_path):
    page = Page(tmp_path / "tab")
    assert page.report("activated", FIRST_WIN)[:2] == ["store", "playNote"]
    assert page.report("frame") == ["frameDone", "frameDone"]


@pytest.mark.parametrize(("held", "heard_after", "is_pulse"), [(0.05, 2, True), (2, 0, False)])
def test_a_touch_is_timed_by_the_page_however_late_the_game_hears(
    tmp_path, seconds, held, heard_after, is_pulse
):
    page = Page(tmp_path / "tab")
    left, top, width, height = next(
        each["box"] for each in page.outline["controls"] if each["id"] == FIRST_WIN
    )
    place = left + width / 2, top + height / 2
    page.report("pointerDown", *place, True, False)
    seconds[0] += heard_after
    page.report("pointerUp", *place, held)
    assert ("Linked in 1" in page.words) == is_pulse


def test_a_full_browser_says_so_once_and_says_when_it_has_room_again(tmp_path):
    page = Page(tmp_path / "tab")
    page.report("stored", "full")
    assert "no room left" in page.words
    page.report("key", "Enter", False)
    page.report("activated", FIRST_WIN)
    page.report("stored", "full")
    assert "Linked in 1" in page.words
    page.report("key", "Enter", False)
    page.report("stored", "")
    assert "being saved again" in page.words
    length, blocks = page.arguments_of("store")[-1]
    assert sum(len(block) for _, block in blocks) == length


def test_a_damaged_save_is_repaired_and_handed_to_the_player(tmp_path, save):
    with closing(sqlite3.connect(save)) as db:
        db.execute("DROP TABLE actions")
    page = Page(tmp_path / "tab", save=save.read_bytes())
    [(name, content)] = page.arguments_of("saveFile")
    assert (name in page.words, content) == (True, save.read_bytes())
    assert page.tab.game.settings.nickname == "Ada"


def test_a_save_from_a_newer_game_is_left_alone(tmp_path, save):
    with closing(sqlite3.connect(save)) as db:
        db.execute("PRAGMA user_version = 99")
    [(name, reason)] = Page(tmp_path / "tab", save=save.read_bytes()).calls
    assert (name, "newer" in reason) == ("stop", True)


def test_nothing_is_sent_without_consent_and_a_failed_request_leaves_the_event_waiting(tmp_path):
    page = Page(tmp_path / "tab", server="https://relay.example.org/")
    page.report("activated", FIRST_WIN)
    page.report("online")
    assert page.arguments_of("fetch") == []
    page.report("key", "Enter", False)
    page.report("key", "y", False)
    [(method, url, _, _)] = page.arguments_of("fetch")
    assert (method, url) == ("POST", "https://relay.example.org/player")
    page.report("fetched", 0, [], b"")
    assert "are you online?" in page.tab.game.sharing.status()
    assert "fetch" in page.report("online")


def test_a_broker_is_explained_to_be_out_of_reach(tmp_path):
    page = Page(tmp_path / "tab")
    page.tab.game.sharing.turn_on("amqp://guest:guest@localhost", send_earlier=True)
    page.report("activated", FIRST_WIN)
    assert "cannot reach a broker" in page.tab.game.sharing.status()


@pytest.mark.parametrize(("risk", "words"), [("framed", "whenever it quits"), ("installed", "empty save")])
def test_a_save_that_safari_starts_empty_is_explained_at_once_and_only_once(tmp_path, risk, words):
    page = Page(tmp_path / "tab", saveRisk=risk)
    assert words in page.words
    assert "saveFile" in page.report("key", "e", False)
    assert words not in Page(tmp_path / "later", saveRisk=risk, save=page.tab.game.export_save()).words


@pytest.mark.parametrize(("risk", "is_told"), [("safari", True), ("framed", True), ("", False)])
def test_home_warns_of_safari_once_there_is_a_game_to_lose(tmp_path, save, risk, is_told):
    page = Page(tmp_path / "tab", saveRisk=risk, save=save.read_bytes())
    assert "Safari" not in page.words
    for key in ("g", "Enter"):
        page.report("key", key, False)
    for report in (["activated", FIRST_WIN], ["wentBack"], ["wentBack"]):
        page.report(*report)
    assert ("Safari" in page.words) == is_told


@pytest.mark.parametrize(("kept", "restored"), [(4321.5, 4321), (1e300, 10_000)])
def test_the_page_restores_the_seconds_that_the_game_had_not_saved(tmp_path, monkeypatch, kept, restored):
    monkeypatch.setattr(Browser, "now", lambda _: 0.0)
    page = Page(tmp_path / "tab")
    session_id, _ = page.arguments_of("frameDone")[-1][-1]
    save, place = page.tab.game.export_save(), page.outline["place"]
    reloaded = Page(tmp_path / "reloaded", save=save, place=place, clock=[session_id, kept])
    assert reloaded.arguments_of("frameDone")[-1][-1] == (session_id, restored)


def test_the_page_is_told_to_free_a_sprite_that_the_game_no_longer_has():
    calls, sprite = [], Sprite(1, 1, [])
    Painter(calls.append).prepare([sprite], is_dark=False)
    del sprite
    assert [call[:2] for call in calls] == [("addSprite", 0), ("dropSprite", 0)]


def test_a_failed_write_is_tried_again_every_few_seconds_until_it_succeeds(tmp_path, seconds):
    page, tried = Page(tmp_path / "tab"), []
    for _ in page.arguments_of("store"):
        page.report("stored", "denied")
    for wait, outcome in ((1, None), (4, "denied"), (1, None), (4, None), (4, ""), (4, None)):
        seconds[0] += wait
        tried.append("store" in page.report("frame"))
        if outcome is not None:
            page.report("stored", outcome)
    assert tried == [False, True, False, True, False, False]


@pytest.mark.parametrize(("problem", "reason"), [("full", "is full"), ("denied", "forbids it")])
def test_home_says_why_games_are_not_being_saved_for_as_long_as_that_lasts(tmp_path, save, problem, reason):
    page = Page(tmp_path / "tab", save=save.read_bytes())
    assert "wake" in page.report("stored", problem)
    page.report("key", "Enter", False)
    assert f"not being saved: this browser {reason}" in page.words
    page.report("key", "k", False)
    assert page.outline["title"] == "Your save"
    page.report("wentBack")
    page.report("stored", "")
    assert "not being saved" not in page.words


def test_the_game_follows_the_device_when_its_theme_changes_or_it_offers_to_install(tmp_path, save):
    page = Page(tmp_path / "tab", save=save.read_bytes())
    assert (page.outline["theme"], "install" in page.report("key", "i", False)) == ("light", False)
    page.report("device", DEVICE | {"dark": True})
    assert page.outline["theme"] == "dark"
    page.report("device", DEVICE | {"canInstall": True})
    assert "install" in page.report("key", "i", False)


def test_work_that_can_wait_is_done_only_once_the_player_has_paused(tmp_path, seconds):
    work = [False, True]
    page = Page(tmp_path / "tab", work.pop)
    seconds[0] += 0.4
    page.report("pointerMoved", 0, 0)
    [pause, *_] = page.arguments_of("frameDone")[-1]
    assert (len(work), pause) == (2, pytest.approx(0.5))
    seconds[0] += 0.6
    delays = [page.tab.receive(["frame"])[-1][1] for _ in range(2)]
    assert (work, delays) == ([], [0, 1])


def test_an_animation_is_neither_described_again_nor_interrupted_by_other_work(tmp_path, seconds):
    work = [False]
    page = Page(tmp_path / "tab", work.pop, device=DEVICE | {"reducedMotion": False})
    page.report("activated", FIRST_WIN)
    assert "Linked in 1" in page.words
    seconds[0] += 0.01
    assert "describe" not in page.report("frame")
    while not page.tab.receive(["frame"])[-1][1]:
        seconds[0] += 0.3
    assert work == [False]


def test_the_page_gets_a_field_to_type_in_and_hears_of_it_only_when_it_changes(tmp_path, save):
    page = Page(tmp_path / "tab", save=save.read_bytes())
    for key in "on":
        page.report("key", key, False)
    assert (page.outline["field"]["name"], page.outline["field"]["text"]) == ("Nickname", "Ada")
    assert [control["name"] for control in page.outline["controls"]] == ["Back", "Save"]
    assert "describe" not in page.report("typed", "Ada")


def test_a_shared_result_links_to_the_address_that_the_page_gives(tmp_path):
    page = Page(tmp_path / "tab", gameUrl="https://example.org/play/")
    page.report("activated", FIRST_WIN)
    for key in "sc":
        page.report("key", key, False)
    [[text]] = page.arguments_of("shareText")
    assert "https://example.org/play/#board=" in text


def test_the_clock_that_the_page_kept_for_one_game_is_not_given_to_another(tmp_path, seconds):
    page = Page(tmp_path / "tab")
    save, place = page.tab.game.export_save(), page.outline["place"]
    reloaded = Page(tmp_path / "reloaded", save=save, place=place, clock=["another", 4000])
    assert reloaded.arguments_of("frameDone")[-1][-1] == (place[-1], 0)


def test_a_retry_that_fails_at_once_is_not_repeated_at_once(tmp_path, seconds):
    page = Page(tmp_path / "tab")
    for _ in page.arguments_of("store"):
        page.report("stored", "full")
    seconds[0] += 60
    assert "store" in page.report("frame")
    assert "store" not in page.report("stored", "full")
