import pytest

from strata_stats.errors import StatsError
from strata_stats.web.dashboard.guard import required_token
from tests.support.dashboard import client

TOKEN = "sixteen-letters!"


def test_on_loopback_a_foreign_host_is_refused(web):
    hosts = ["localhost:8000", "[::1]:8000", "evil.example", "127.0.0.1.evil.example", "[", ""]
    assert [web.get("/", headers={"host": host}).status_code for host in hosts] == [
        200,
        200,
        *[400] * 4,
    ]


def test_with_a_token_only_health_is_open(database):
    web = client(database, token=TOKEN)
    for path in ("/", "/api/overview", "/api/sessions.csv", "/metrics", "/api/openapi.json"):
        ways = [
            {},
            {"auth": ("", "wrong")},
            {"auth": ("me", TOKEN)},
            {"headers": {"authorization": f"Bearer {TOKEN}"}},
        ]
        assert [web.get(path, **way).status_code for way in ways] == [401, 401, 200, 200]
    assert web.get("/health/ready").status_code == 200


def test_another_address_needs_a_token_unless_published_on_loopback():
    assert required_token("", "127.0.0.1", False) is required_token("", "0.0.0.0", True) is None
    for token in ("", "short"):
        with pytest.raises(StatsError, match="STRATA_DASHBOARD_TOKEN"):
            required_token(token, "0.0.0.0", False)
    assert required_token(TOKEN, "0.0.0.0", False) == TOKEN
