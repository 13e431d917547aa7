"""Which function handles which type of message. A function's annotation says what it wants."""

import inspect
from collections.abc import Callable, Sequence
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple, get_args, get_origin, get_type_hints

from strata_events.envelope import Envelope
from strata_events.message import Message, Received, type_name_of
from strata_events.serializer import decode_by_type
from strata_events.signing import Signer


class Handler(NamedTuple):
    function: Callable[..., Any]
    is_async: bool
    takes_batch: bool
    takes_ids: bool
    """Whether it is given each message inside a `Received`."""
    takes_transaction: bool
    timeout: float | None

    @property
    def name(self) -> str:
        return _name(self.function)

    def call(self, received: Sequence[Received[Any]], transaction: object) -> Any:
        if self.takes_batch:
            given: object = list(received) if self.takes_ids else [each.message for each in received]
        else:
            given = received[0] if self.takes_ids else received[0].message
        return self.function(given, transaction) if self.takes_transaction else self.function(given)


class _Upgrade(NamedTuple):
    function: Callable[[Any], Message]
    result: type[Message]


class Handlers:
    """One worker's handlers and upgrades. A mistake in them raises `TypeError` before any message is read."""

    def __init__(self) -> None:
        self.all: list[Handler] = []
        self.for_envelopes: Handler | None = None
        self.models: dict[str, type[Message]] = {}
        """The class that each `type` header is decoded as."""
        self._by_header: dict[object, Handler] = {}
        self._handlers: dict[str, Handler] = {}
        self._upgrades: dict[str, _Upgrade] = {}

    def add(
        self, function: Callable[..., object], *, takes_batch: bool, timeout: float | None = None
    ) -> None:
        if timeout is not None and not timeout > 0:
            raise ValueError("A handler's timeout is a number of seconds above 0.")
        wanted, _, parameters = _signature(function)
        if takes_batch:
            if get_origin(wanted) not in (list, Sequence):
                raise TypeError(f"Annotate the parameter of {_name(function)} as list[YourMessage].")
            [wanted] = get_args(wanted)
        takes_ids = get_origin(wanted) is Received
        handler = Handler(function, _is_async(function), takes_batch, takes_ids, parameters == 2, timeout)
        if takes_batch and wanted is Envelope and not self.for_envelopes:
            self.for_envelopes = handler
        else:
            self._handlers[self._register(get_args(wanted)[0] if takes_ids else wanted)] = handler
        self.all.append(handler)

    def add_upgrade(self, function: Callable[[Any], Message]) -> None:
        older, newer, parameters = _signature(function)
        if newer is None:
            raise TypeError(f"Annotate {_name(function)} with the class of the message that it returns.")
        if _is_async(function) or parameters != 1:
            raise TypeError(f"The upgrade {_name(function)} must have one parameter, and no `async`.")
        type_name_of(newer)
        self._upgrades[self._register(older)] = _Upgrade(function, newer)

    def check(self) -> None:
        if bool(self.for_envelopes) == bool(self.models):
            raise TypeError(
                "A worker needs either handlers for messages, or one batch handler for envelopes."
            )
        for header, model in self.models.items():
            seen, name = set(), type_name_of(model)
            while name in self._upgrades and name not in seen:
                seen.add(name)
                name = type_name_of(self._upgrades[name].result)
            if name not in self._handlers:
                raise TypeError(f"{header} is upgraded to {name}, which has no handler.")
            self._by_header[header] = self._handlers[name]

    def handler_for(self, envelope: Envelope) -> Handler | None:
        named = envelope.headers.get("type")
        return self.for_envelopes or (self._by_header.get(named) if type(named) is str else None)

    def decode(self, envelope: Envelope, signer: Signer | None) -> Received[Any]:
        """Decode a message and upgrade it. Raises `DecodingError`, or whatever an upgrade does."""
        received = decode_by_type(envelope, self.models, signer)
        while self._upgrades and (upgrade := self._upgrades.get(type_name_of(type(received.message)))):
            newer = upgrade.function(received.message)
            if not isinstance(newer, Message) or type_name_of(type(newer)) != type_name_of(upgrade.result):
                raise TypeError(f"{_name(upgrade.function)} did not return a {upgrade.result.__name__}.")
            received = received._replace(message=newer)
        return received

    def _register(self, model: type[Message]) -> str:
        name = type_name_of(model)
        for header in model.wire_names():
            if header in self.models:
                raise TypeError(f"This worker already has a handler or an upgrade for {header}.")
            self.models[header] = model
        return name


def _is_async(function: Callable[..., object]) -> bool:
    return any(map(inspect.iscoroutinefunction, _layers(function)))


def _layers(function: Any) -> list[Any]:
    """A callable and all that it stands for, through decorators, partials and `__call__`."""
    if isinstance(function, partial):
        inner = function.func
    elif hasattr(function, "__wrapped__"):
        inner = function.__wrapped__
    elif inspect.isroutine(function) or inspect.isclass(function) or not callable(function):
        return [function]
    else:
        inner = type(function).__call__
    return [function, *_layers(inner)]


def _signature(function: Callable[..., object]) -> tuple[Any, Any, int]:
    """The annotations of a function's first parameter and of its result, and how many arguments it needs."""
    layers = _layers(function)
    # Calling such a function would run none of it, and its message would be acknowledged all the same.
    if any(inspect.isgeneratorfunction(each) or inspect.isasyncgenfunction(each) for each in layers):
        raise TypeError(f"{_name(function)} must have no `yield`: return its replies in a list.")
    signature = inspect.signature(function)
    first, others = next(iter(signature.parameters.values()), None), [*signature.parameters.values()][1:]
    needed = [each for each in others if each.default is each.empty and each.kind < each.VAR_POSITIONAL]
    is_unfilled = any(each.default is each.empty and each.kind is each.KEYWORD_ONLY for each in others)
    if not first or first.annotation is first.empty or len(needed) > 1 or is_unfilled:
        raise TypeError(
            f"{_name(function)} must have one parameter, annotated with its message's class. "
            "With an inbox, it may have a second for the transaction."
        )
    # The transaction's annotation is left alone, since its class may be imported only for type checkers.
    annotations = {"message": first.annotation, "return": signature.return_annotation}
    hints = get_type_hints(
        SimpleNamespace(__annotations__=annotations), getattr(layers[-1], "__globals__", {})
    )
    result = None if signature.return_annotation is signature.empty else hints["return"]
    return hints["message"], result, 1 + len(needed)


def _name(function: object) -> str:
    innermost = _layers(function)[-1]
    return str(getattr(innermost, "__qualname__", innermost)).rpartition("<locals>.")[2]
