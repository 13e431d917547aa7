import pytest

from strata_game.telemetry.addresses import without_page


@pytest.mark.parametrize(
    ("link", "server"),
    [
        ("https://relay.example/game/daily", "https://relay.example/game"),
        ("https://relay.example/DAILY//", "https://relay.example"),
        ("https://relay.example/index.html", "https://relay.example"),
        ("https://relay.example/daily?timeout=5", "https://relay.example?timeout=5"),
        ("https://relay.example/daily/game", "https://relay.example/daily/game"),
        ("https://relay.example/index-html", "https://relay.example/index-html"),
        ("https://daily", "https://daily"),
    ],
)
def test_only_a_page_at_the_end_of_a_link_is_no_part_of_the_servers_address(link, server):
    assert without_page(link) == server
