"""What the build refuses before it begins, and how it puts the site together."""

import json
from argparse import ArgumentTypeError

import pytest

from tests.support.web import builder


def test_a_folder_with_other_files_is_left_alone(tmp_path):
    (tmp_path / "assets").mkdir()
    (tmp_path / "assets/holiday.jpg").touch()
    with pytest.raises(SystemExit, match="empty folder"):
        builder.build(tmp_path)
    assert [path.name for path in tmp_path.rglob("*")] == ["assets", "holiday.jpg"]


@pytest.mark.parametrize(
    "address", ["relay.example.org", "http://example.org", "https://hunter2@example.org", "amqp://localhost"]
)
def test_an_address_that_is_secret_or_of_no_use_to_a_browser_is_not_built_in(address):
    with pytest.raises(ArgumentTypeError, match="such as https://") as refusal:
        builder.public_address(address)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("address", ["", "https://example.org/relay", "http://127.0.0.1:8080"])
def test_an_address_is_taken_as_people_type_it(address):
    assert builder.public_address(f" {address}\n") == address


@pytest.mark.parametrize(
    ("link", "folder"),
    [
        ("", ""),
        ("https://example.org", "https://example.org/"),
        ("https://example.org/play?from=chat", "https://example.org/play/"),
        ("https://example.org/play/index.html", "https://example.org/play/"),
    ],
)
def test_the_picture_that_a_link_unfurls_with_is_beside_the_page(link, folder):
    assert builder.preview_address(link) == f"{folder}preview.png"


@pytest.fixture
def build(tmp_path, monkeypatch):
    """Builds the site from a few bytes in the place of Pyodide, the packages and the typeface."""
    (packed := tmp_path / "packed").mkdir()
    for name in ("game.bin", "deferred.bin", "licenses.txt", "nunito.woff"):
        (packed / name).write_text(name)
    (packed / "modules.json").write_text("{}")
    for step in ("pack", "subset_typeface"):
        monkeypatch.setitem(builder.build.__globals__, step, lambda: packed)

    def build(**addresses):
        builder.build(site := tmp_path / "site", **addresses)
        return {str(path.relative_to(site)): path.read_bytes() for path in site.rglob("*.*")}

    return build


def test_the_page_is_given_its_addresses_its_typeface_and_its_licences(build):
    site = build(server="https://example.org/relay", link="https://example.org/a&b/")
    assert json.loads(site["settings.json"]) == {
        "server": "https://example.org/relay",
        "link": "https://example.org/a&b/",
    }
    assert b'"https://example.org/a&amp;b/preview.png"' in site["index.html"]
    assert (site["nunito.woff"], site["licenses.txt"]) == (b"nunito.woff", b"licenses.txt")


def test_everything_that_the_game_needs_is_kept_for_offline_play(build):
    site = build()
    left_out = {path for path in site if f'"{path}": '.encode() not in site["sw.js"]}
    assert left_out == {"sw.js", "preview.png"}


def test_a_changed_game_gets_new_addresses_and_the_old_files_go(build, tmp_path):
    before = build()
    (tmp_path / "packed/game.bin").write_text("A new version")
    after = build()
    [kept] = [path for path in before.keys() & after.keys() if path.startswith("assets/")]
    assert kept.startswith("assets/deferred-")
