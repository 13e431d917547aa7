"""The game: sessions, the player's saved data, the window and the `strata-relay` command."""

__version__ = "1.0.0"
