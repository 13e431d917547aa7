"""The words that the page and the game exchange: each report's meaning, and each call's arguments."""

import json
from math import log2

import pytest

from strata_events import Dsn
from strata_events.http.protocol import Request, Response
from strata_game.platform.browser.inputs import translate
from strata_game.platform.browser.network import PageNetwork
from strata_game.platform.browser.painter import Painter
from strata_game.platform.browser.services import Browser
from strata_game.ui import events
from strata_game.ui.drawing import Circle, Colour, Facet, Fill, Frame, Polygon, Scrim, Sprite, Stamp, Text
from strata_game.ui.geometry import Box
from strata_game.ui.sounds import TUNES

INK = Colour(light=(0, 0, 1), dark=(255, 128, 0))


@pytest.fixture
def calls():
    return []


@pytest.fixture
def browser(calls):
    return Browser(calls.append, Painter(calls.append), lambda words, bold: len(words) + bold)


@pytest.mark.parametrize(
    ("report", "event"),
    [
        (["pointerMoved", 1, 2], events.PointerMoved((1, 2))),
        (["pointerDown", 1, 2, False, True], events.PointerDown((1, 2), secondary=True)),
        (["pointerUp", 1, 2, 0.5], events.PointerUp((1, 2), held=0.5)),
        (["pointerLeft"], events.PointerLeft()),
        (["key", "Z", True], events.Key("z", shift=True)),
        (["key", "ArrowLeft", False], events.Key("left")),
        (["key", " ", False], events.Key("space")),
        (["key", "PageUp", False], events.Key("page up")),
        (["key", "PageDown", False], events.Key("page down")),
        (["typed", "Ada"], events.Typed("Ada", replaces=True)),
        (["focused", "c3"], events.Focused("c3")),
        (["wentForward"], events.WentForward()),
        (["resized", 390, 750, 3], events.Resized(width=390, height=750, ratio=3)),
        (["shown", False], events.Shown(False)),
        (["linkOpened", "#daily=2027-03-09"], events.LinkOpened("#daily=2027-03-09")),
        (["fileChosen", [1, 2]], events.FileChosen(b"\1\2")),
    ],
    ids=str,
)
def test_a_report_becomes_the_event_that_it_means(report, event):
    assert repr(translate(report)) == repr(event)  # As tuples, events of two kinds can be equal.


@pytest.mark.parametrize(
    ("report", "words", "waits"),
    [
        (["fileRefused", "holiday.mov"], "holiday.mov could not be read", True),
        (["notCopied"], "Save the picture instead", True),
        (["copied"], "Copied", False),
        (["updated"], "new version", False),
    ],
)
def test_bad_news_from_the_page_waits_to_be_read_and_good_news_fades(report, words, waits):
    message = translate(report)
    assert words in message.text
    assert message.warning is waits


def test_a_report_that_the_game_does_not_know_is_named():
    with pytest.raises(ValueError, match="'shaken'"):
        translate(["shaken", 1])


@pytest.mark.parametrize(
    ("service", "call"),
    [
        ("vibrate", ("vibrate",)),
        ("install", ("install",)),
        ("choose_file", ("chooseFile",)),
        ("share_text", ("shareText", "I won.")),
        ("open_link", ("openLink", "https://example.org/daily")),
        ("save_file", ("saveFile", "save.sqlite3", b"games")),
    ],
)
def test_a_service_is_asked_of_the_page(browser, calls, service, call):
    getattr(browser, service)(*call[1:])
    assert calls == [call]


def test_bold_words_are_measured_as_bold(browser):
    assert [browser.text_width("Play", bold) for bold in (False, True)] == [4, 5]


def test_a_tune_is_played_in_tune_and_one_note_after_another(browser, calls):
    browser.play("won")
    _, pitches, starts, lengths = zip(*calls, strict=True)
    assert [12 * log2(pitch / 440) for pitch in pitches] == pytest.approx(TUNES["won"])
    assert 0 == starts[0] < starts[1] < starts[2] < lengths[0]


@pytest.mark.parametrize(("is_dark", "css"), [(False, "#000001"), (True, "#ff8000")])
def test_a_picture_goes_to_the_page_in_the_colours_of_its_theme_after_its_sprites(
    browser, calls, is_dark, css
):
    sprite = Sprite(
        8, 9, [Circle(centre=(1, 2), radius=3, colour=INK), Polygon(points=[(4, 5)], colour=None)]
    )
    commands = [
        Fill(1, 2, 3, 4, INK, 5),
        Text("Hi", 1, 2, 3, INK, True),
        Facet([(1.26, 2.0)], INK),
        Scrim(0.5),
        Stamp(sprite, 6, 7, 1),
        Stamp(sprite, 7, 6, 0),
    ]
    browser.save_picture("card.png", Frame(40, 30, commands, Box(1, 2, 20, 10), is_dark))
    (*added, shapes), (*saved, picture) = calls
    assert (added, saved) == (["addSprite", 0, 8, 9], ["savePicture", "card.png"])
    assert json.loads(shapes) == [["circle", css, 1, 2, 3], ["polygon", None, [4, 5]]]
    *size, changed, drawn = json.loads(picture)
    assert (size, changed) == ([40, 30], [1, 2, 20, 10])
    assert drawn == [
        ["fill", 1, 2, 3, 4, css, 5],
        ["text", "Hi", 1, 2, 3, css, True],
        ["facet", css, [1.3, 2]],
        ["scrim", 0.5],
        ["stamp", 0, 6, 7, 1],
        ["stamp", 0, 7, 6, 0],
    ]


def test_a_sprite_is_painted_once_for_each_theme(calls):
    painter, sprite = Painter(calls.append), Sprite(1, 1, [])
    for is_dark in (False, True, False):
        painter.prepare([sprite], is_dark)
    assert [call[:2] for call in calls] == [("addSprite", 0), ("addSprite", 1)]


def test_answers_go_to_their_requests_in_the_order_of_asking(calls):
    network, first, second = PageNetwork(calls.append), [], []
    for replies in (first, second):
        request = Request("POST", "https://example.org/events", {"Accept": "text/plain"}, b"game")
        network.fetch(Dsn.parse("https://example.org"), request, replies.append)
    network.answer(429, {"Retry-After": "9"}, b"Later")
    assert calls[0] == ("fetch", "POST", "https://example.org/events", [("Accept", "text/plain")], b"game")
    assert (first, second) == ([Response(429, {"Retry-After": "9"}, b"Later")], [])
