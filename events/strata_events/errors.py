"""How events fail. Each message names the cause and the cure, and never holds a password."""


class EventsError(Exception):
    """The base of every error that this package raises."""


class DecodingError(EventsError):
    """A message that is not a valid event. Trying again cannot help."""


class DsnError(EventsError):
    """Text that is not a broker's address."""


class BrokerError(EventsError):
    """The broker could not be used. Trying again later may help."""


class BrokerRefusedError(BrokerError):
    """The broker answered no, and will until someone changes a setting."""
