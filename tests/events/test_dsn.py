import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from strata_events.amqp.dsn import Dsn
from strata_events.errors import DsnError


@pytest.mark.parametrize(
    ("path", "vhost", "exchange"),
    [
        ("", "/", "game.events"),
        ("//", "/", "game.events"),
        ("/games", "games", "game.events"),
        ("/%2f/mine", "/", "mine"),
        ("/%2F/mine/?auto_setup=false&queues[a][binding_keys][]=b", "/", "mine"),
        ("/games/x?exchange[name]=mine", "games", "mine"),
    ],
)
def test_both_forms_are_read(path, vhost, exchange):
    dsn = Dsn.parse(f" AMQP://me:p%40ss%2F@Broker:5673{path}\r\n")
    assert (dsn.user, dsn.password, dsn.address, dsn.vhost, dsn.exchange) == (
        "me",
        "p@ss/",
        "broker:5673",
        vhost,
        exchange,
    )
    assert "p@ss" not in repr(dsn)


def test_tls_has_its_own_port():
    assert Dsn.parse("amqps://[::1]").address == "[::1]:5671"


@pytest.mark.parametrize(
    "text", ["broker:5672", "amqp://", "amqp://h:x", "amqp://h?ssl=1", "amqp://h?cacert=ca", "amqp://h/a/b/c"]
)
def test_what_could_be_misread_is_refused(text):
    with pytest.raises(DsnError):
        Dsn.parse(text)


pieces = st.lists(
    st.sampled_from([*":/@?#[]%=& .\0\udcff", "%ff", "%00", "5", "é", "host", "cacert"]), max_size=5
).map("".join)


@settings(max_examples=1000)
@given(pieces, pieces, pieces)
def test_any_text_gives_a_dsn_or_an_error_and_never_shows_the_password(before, after, tail):
    try:
        shown = repr(Dsn.parse(f"amqps://user:{before}hunter2{after}@host{tail}"))
    except DsnError as error:
        shown = str(error)
    assert "hunter2" not in shown
