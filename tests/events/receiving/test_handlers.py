"""A mistake in a worker's handlers is an error before it connects."""

import itertools
from functools import partial, wraps

import pytest

from strata_events import Envelope, Inbox, Message, Router, Signer, Worker
from strata_events.errors import DsnError
from strata_events.receiving.handlers import Handler


class First(Message, type="thing.v1"):
    pass


class Second(Message, type="thing.v2"):
    pass


def plain(thing: First): ...
def unannotated(thing): ...
def not_a_message(thing: dict): ...
def two(thing: First, other: Second, third: Second): ...
def envelopes(batch: list[Envelope]): ...
def forward(old: First) -> Second: ...
def backward(new: Second) -> First: ...
async def asynchronous(thing: First) -> Second: ...
def generator(thing: First):
    yield


@pytest.mark.parametrize(
    ("singles", "batches", "upgrades", "cause"),
    [
        ([], [], [], "envelopes"),
        ([plain], [envelopes], [], "envelopes"),
        ([unannotated], [], [], "unannotated"),
        ([two], [], [], "two"),
        ([not_a_message], [], [], "dict"),
        ([], [], [asynchronous], "asynchronous"),
        ([generator], [], [], "yield"),
        ([plain, plain], [], [], "thing.v1"),
        ([], [plain], [], "list"),
        ([], [], [plain], "Annotate plain"),
        ([], [], [forward], "upgraded to thing.v2"),
        ([], [], [forward, backward], "upgraded to thing.v1"),
    ],
    ids=itertools.count(),
)
def test_a_mistake_is_named(singles, batches, upgrades, cause):
    def register():
        worker = Worker("amqp://broker.example", "things", binding_keys=["#"])
        for function in singles:
            worker.handler(function)
        for function in batches:
            worker.batch_handler(function)
        for function in upgrades:
            worker.upgrade(function)
        worker.topology()

    with pytest.raises(TypeError, match=cause):
        register()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"name": "a.failed"}, "name"),
        ({"retry_delays": [0]}, "seconds"),
        ({"prefetch": 0}, "prefetch"),
        ({"rate": 0}, "rate"),
        ({"rate": "20"}, "rate"),
    ],
    ids=str,
)
def test_a_wrong_option_is_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        Worker("amqp://broker.example", **{"name": "things"} | options)


def test_sending_through_a_worker_needs_a_handler():
    with pytest.raises(RuntimeError, match=r"worker\.send"):
        Worker("amqp://broker.example", "things").send(First())


def nothing(): ...
def with_another(old: First, other) -> Second: ...
def with_a_keyword(old: First, *, other) -> Second: ...
def with_both(thing: First, db, *, shared): ...
def with_three(thing: First, db, shared, more): ...
def with_anything(thing: First, *others, **named): ...
def one_envelope(envelope: Envelope): ...
def newest(thing: Second): ...
def lifespan():
    yield


async def async_generator(thing: First):
    yield


def things(**options):
    return Worker("amqp://broker.example", "things", **options)


@pytest.mark.parametrize(
    ("kind", "function", "cause"),
    [
        ("handler", nothing, "must have a parameter"),
        ("handler", unannotated, "must have a parameter"),
        ("handler", one_envelope, "Envelope"),
        ("handler", async_generator, "yield"),
        ("handler", partial(generator), "yield"),
        ("handler", wraps(generator)(lambda thing: generator(thing)), "yield"),
        ("upgrade", with_another, "one parameter"),
        ("upgrade", with_a_keyword, "one parameter"),
        ("include", plain, "takes routers"),
    ],
    ids=itertools.count(),
)
def test_a_mistake_in_one_function_is_named_as_it_is_registered(kind, function, cause):
    with pytest.raises(TypeError, match=cause):
        getattr(things(), kind)(function)


def test_everything_that_is_included_must_be_a_router():
    with pytest.raises(TypeError, match="takes routers"):
        things().include(Router(), plain)


@pytest.mark.parametrize(
    ("function", "has", "ending"),
    [
        (with_another, [], "its worker has no inbox and no lifespan."),
        (with_a_keyword, ["inbox"], "its worker has no lifespan."),
        (with_both, ["lifespan"], "its worker has no inbox."),
        (two, ["inbox"], "its worker has no lifespan."),
        (with_three, ["inbox", "lifespan"], "what the lifespan yields."),
    ],
    ids=itertools.count(),
)
def test_a_parameter_too_many_is_put_down_to_what_the_worker_lacks(function, has, ending):
    options = {"inbox": Inbox("sqlite:///never-opened"), "lifespan": lifespan}
    (worker := things(**{name: options[name] for name in has})).handler(function)
    with pytest.raises(TypeError, match=f"{ending}$"):
        worker.topology()


def test_parameters_that_take_anything_need_nothing():
    (worker := things()).handler(with_anything)
    assert worker.topology().types == ("thing.v1",)


@pytest.mark.parametrize(
    "options",
    [{"inbox": Inbox("sqlite:///never-opened")}, {"signer": Signer("secret")}, {"binding_keys": []}, {}],
    ids=["inbox", "signer", "no keys", "hook"],
)
def test_a_handler_for_envelopes_refuses_what_would_have_no_effect(options):
    (worker := things(**{"binding_keys": ["#"]} | options)).batch_handler(envelopes)
    if not options:
        worker.around(generator)
    with pytest.raises(TypeError, match="needs binding_keys"):
        worker.topology()


def test_a_handler_for_envelopes_has_no_upgrades():
    (worker := things(binding_keys=["#"])).batch_handler(envelopes)
    worker.upgrade(forward)
    with pytest.raises(TypeError, match="either handlers"):
        worker.topology()


def test_a_worker_has_a_queue_for_each_retry_delay_unless_it_keeps_its_own_failures():
    typed, untyped = (things(retry_delays=[30 * 86_400, 0.001], binding_keys=["#"]) for _ in range(2))
    typed.handler(plain)
    typed.handler(newest, retry_delays=[7])
    untyped.batch_handler(envelopes)
    assert (list(typed.topology().delays), list(untyped.topology().delays)) == ([0.001, 7, 30 * 86_400], [])


def test_a_handler_for_a_php_class_needs_an_address_that_names_the_exchange():
    class FromPhp(Message, php_class="App\\Message\\Thing"):
        pass

    def take(thing: FromPhp): ...

    (worker := things()).handler(plain)
    worker.handler(take)
    with pytest.raises(DsnError, match="names no exchange"):
        worker.topology()


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"hold_on": [OSError, KeyboardInterrupt]}, TypeError),
        ({"lifespan": lifespan()}, TypeError),
        ({"concurrency": 0}, ValueError),
        ({"concurrency": 10_001}, ValueError),
        ({"prefetch": 65_536}, ValueError),
        ({"rate": float("inf")}, ValueError),
        ({"retry_delays": [1, 30 * 86_400 + 1]}, ValueError),
    ],
    ids=itertools.count(),
)
def test_an_option_beyond_its_limits_is_refused(options, error):
    with pytest.raises(error, match=next(iter(options))):
        things(**options)


def test_the_options_may_be_at_their_limits():
    (worker := things(concurrency=10_000, prefetch=65_535)).handler(plain)
    assert worker.topology().types == ("thing.v1",)


@pytest.mark.parametrize("options", [{"timeout": 0}, {"retry_delays": [0]}], ids=str)
def test_a_wrong_option_of_a_handler_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        things().handler(plain, **options)


@pytest.mark.parametrize("result", [None, First()])
def test_an_upgrade_that_returns_something_else_fails_its_message(shop, result):
    def upgrade(old: First) -> Second:
        return result

    (worker := shop.worker(newest)).upgrade(upgrade)
    shop.run(worker, First())
    assert shop.errors == ["TypeError: upgrade did not return a Second."]


def test_a_handlers_replies_are_the_message_classes_in_its_annotation():
    def handle(thing: First) -> list[First | Second] | Message | int | None: ...

    assert Handler(handle).replies() == [First, Second]
