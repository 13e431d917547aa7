"""How the game fails. Each message is written to be shown to the player."""


class GameError(Exception):
    """The base of every error that the game raises."""


class IllegalActionError(GameError):
    """An action or transition that the session's phase does not allow."""


class SaveError(GameError):
    """The saved data could not be read or written. Nothing was changed."""


class StaleSessionError(GameError):
    """Another window has moved this session on."""
