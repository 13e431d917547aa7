"""Which function handles which type of message. A function's annotation says what it wants."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, get_args, get_origin, get_type_hints

from strata_events.envelope import Envelope
from strata_events.errors import UnrecoverableError
from strata_events.message import Message, Received, type_name_of
from strata_events.serializer import decode_by_type
from strata_events.signing import Signer

_PLAIN = "must be a plain function, with no `async` and no `yield`."


class Handler(NamedTuple):
    function: Callable[[Any], object]
    takes_batch: bool
    takes_ids: bool
    """Whether it is given each message inside a `Received`."""

    def __call__(self, received: list[Received[Any]]) -> object:
        given = received if self.takes_ids else [each.message for each in received]
        return self.function(given if self.takes_batch else given[0])


class _Upgrade(NamedTuple):
    function: Callable[[Any], Message]
    result: type[Message]


class Handlers:
    """One worker's handlers and upgrades. A mistake in them raises `TypeError` before any message is read."""

    def __init__(self) -> None:
        self.models: dict[str, type[Message]] = {}
        self.for_envelopes: Callable[[list[Envelope]], object] | None = None
        self._handlers: dict[str, Handler] = {}
        self._upgrades: dict[str, _Upgrade] = {}

    @property
    def take_batches(self) -> bool:
        return bool(self.for_envelopes) or any(handler.takes_batch for handler in self._handlers.values())

    def add(self, function: Callable[[Any], object], *, takes_batch: bool) -> None:
        wanted, _ = _annotations(function)
        if takes_batch:
            if get_origin(wanted) not in (list, Sequence):
                raise TypeError(f"Annotate the parameter of {_name(function)} as list[YourMessage].")
            [wanted] = get_args(wanted)
        if takes_batch and wanted is Envelope and not self.for_envelopes:
            self.for_envelopes = function
            return
        takes_ids = get_origin(wanted) is Received
        type_name = self._register(get_args(wanted)[0] if takes_ids else wanted)
        self._handlers[type_name] = Handler(function, takes_batch, takes_ids)

    def add_upgrade(self, function: Callable[[Any], Message]) -> None:
        older, newer = _annotations(function)
        if newer is None:
            raise TypeError(f"Annotate {_name(function)} with the class of the message that it returns.")
        type_name_of(newer)
        self._upgrades[self._register(older)] = _Upgrade(function, newer)

    def check(self) -> None:
        if bool(self.for_envelopes) == bool(self.models):
            raise TypeError(
                "A worker needs either handlers for messages, or one batch handler for envelopes."
            )
        for first in self._upgrades:
            seen, type_name = set(), first
            while type_name in self._upgrades and type_name not in seen:
                seen.add(type_name)
                type_name = self._upgrades[type_name].result.type_name
            if type_name not in self._handlers:
                raise TypeError(f"{first} is upgraded to {type_name}, which has no handler.")

    def route(self, envelope: Envelope, signer: Signer | None) -> tuple[Handler, Received[Any]]:
        """Decode and upgrade a message, and find its handler. Raises `DecodingError` or what upgrades do."""
        received = decode_by_type(envelope, self.models, signer)
        while upgrade := self._upgrades.get(received.message.type_name):
            newer = upgrade.function(received.message)
            if getattr(newer, "type_name", None) != upgrade.result.type_name:
                raise TypeError(f"{_name(upgrade.function)} did not return a {upgrade.result.__name__}.")
            received = received._replace(message=newer)
        return self._handlers[received.message.type_name], received

    def _register(self, model: type[Message]) -> str:
        if (type_name := type_name_of(model)) in self.models:
            raise TypeError(f"This worker already has a handler or an upgrade for {type_name}.")
        self.models[type_name] = model
        return type_name


def replies_in(result: object) -> list[Message]:
    """The messages that a handler returned, alone or in a list. Any other value means nothing."""
    # A decorator can hide such a function from the check that is made when it is registered.
    if inspect.isawaitable(result) or inspect.isgenerator(result) or inspect.isasyncgen(result):
        raise UnrecoverableError(f"The handler {_PLAIN}")
    items = result if isinstance(result, list | tuple) else [result]
    return [item for item in items if isinstance(item, Message)]


def _annotations(function: Callable[..., object]) -> tuple[Any, Any]:
    """The annotations of a function's one parameter and of its result."""
    # Calling such a function would run none of it, and its message would be acknowledged all the same.
    lazy = inspect.iscoroutinefunction, inspect.isgeneratorfunction, inspect.isasyncgenfunction
    if any(is_lazy(each) for is_lazy in lazy for each in (function, inspect.unwrap(function))):
        raise TypeError(f"{_name(function)} {_PLAIN}")
    parameters, hints = list(inspect.signature(function).parameters), get_type_hints(function)
    if len(parameters) != 1 or parameters[0] not in hints:
        raise TypeError(f"{_name(function)} must have one parameter, annotated with its message's class.")
    return hints[parameters[0]], hints.get("return")


def _name(function: object) -> str:
    return str(getattr(function, "__name__", function))
