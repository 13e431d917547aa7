"""What the build refuses before it begins."""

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
