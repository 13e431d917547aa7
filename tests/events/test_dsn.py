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
        ("/%2f/mine?channel_max=9&queues=false&retry=1&verify=true&read_timeout=5", "/", "mine"),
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


@pytest.mark.parametrize(
    ("text", "address"),
    [
        ("amqp://one:1,two:2?port=3", "one:3,two:3"),
        ("amqp://one:1?host=my-broker.example", "my-broker.example:1"),
        ("amqps://one?host=::1", "[::1]:5671"),
        ("amqp://one:1?host=&port=", "one:1"),
    ],
)
def test_an_option_overrides_the_host_or_the_port(text, address):
    assert Dsn.parse(text).address == address


@pytest.mark.parametrize("query", ["port=0", "port=65536", "port=1/2", "host=me%40two"])
def test_an_option_that_is_no_host_or_port_is_refused(query):
    with pytest.raises(DsnError, match="option host or port"):
        Dsn.parse(f"amqp://one?{query}")


@pytest.mark.parametrize(
    ("text", "login"),
    [
        ("amqp://one", ("guest", "guest")),
        ("amqp://one?user=ann&password=secret", ("ann", "secret")),
        ("amqp://one?user=ann&login=bo", ("bo", "guest")),
        ("amqp://me:@one?login=bo&password=secret", ("me", "")),
    ],
)
def test_an_option_gives_only_the_part_of_the_login_that_the_address_lacks(text, login):
    assert ((dsn := Dsn.parse(text)).user, dsn.password) == login


def test_tls_has_its_own_port():
    assert Dsn.parse("amqps://[::1]").address == "[::1]:5671"


@pytest.mark.parametrize(
    "text", ["broker:5672", "amqp://", "amqp://h:x", "amqp://h?ssl=1", "amqp://h?cacert=ca", "amqp://h/a/b/c"]
)
def test_what_could_be_misread_is_refused(text):
    with pytest.raises(DsnError):
        Dsn.parse(text)


def test_a_dsn_may_name_several_hosts():
    dsn = Dsn.parse("amqp://me:a,b@one:1, Two,[::1]:3/%2f/mine")
    assert (dsn.address, dsn.password, dsn.exchange) == ("one:1,two:5672,[::1]:3", "a,b", "mine")


@pytest.mark.parametrize(
    ("text", "url", "secret"),
    [
        ("HTTPS://Games.Example", "https://games.example/", "given"),
        ("https://s%2Fcret@games.example:443/relay/", "https://games.example/relay/", "s/cret"),
        (
            "https://bücher.example:8443/é x?cacert=ca.pem",
            "https://xn--bcher-kva.example:8443/%C3%A9%20x/",
            "given",
        ),
        ("http://127.0.0.1:8080", "http://127.0.0.1:8080/", "given"),
        ("http://[::1]", "http://[::1]/", "given"),
        ("http://localhost", "http://localhost/", "given"),
    ],
)
def test_a_web_address_is_read(text, url, secret):
    dsn = Dsn.parse(text, secret="given")
    assert (dsn.url, dsn.address, dsn.password) == (url, url, secret)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("http://games.example", "only to this machine"),
        ("http://127.0.0.1.example", "only to this machine"),
        ("http://localhost@games.example", "only to this machine"),
        ("https://a.example,b.example", "one host"),
        ("https://a%0d%0aX@games.example", "its secret"),
        ("https://games.example?verify=no", "option"),
        ("amqp://u:p@one;amqp://u:p@two", "HOST:PORT,HOST:PORT"),
        ("amqp://one,", "host"),
        ("amqp://one?host=two/three", "host"),
        ("amqp://one?port=amqp", "port"),
        ("amqp://one?sasl_method=1", "sasl_method"),
        ("amqp://one?password=a@b", "percent-encode"),
    ],
)
def test_a_refusal_names_its_cause(text, cause):
    with pytest.raises(DsnError, match=cause):
        Dsn.parse(text)


pieces = st.lists(
    st.sampled_from([*":/@?#[]%=&,; .\0\udcff", "%ff", "%00", "5", "é", "host", "cacert"]), max_size=5
).map("".join)


@settings(max_examples=400)
@given(
    st.sampled_from(["amqps://user:{}@host", "https://user:{}@host", "amqp://host?password={}"]),
    pieces,
    pieces,
    pieces,
)
def test_any_text_gives_a_dsn_or_an_error_and_never_shows_the_password(form, before, after, tail):
    try:
        shown = repr(Dsn.parse(form.format(f"{before}hunter2{after}") + tail))
    except DsnError as error:
        shown = str(error)
    assert "hunter2" not in shown
