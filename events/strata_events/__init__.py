"""The `game.session.completed.v1` event, from a game's outbox to a consumer's hands.

Import from the modules: this file stays empty so that a game can open its outbox, and its first
frame, without waiting for pydantic or Kombu to load.
"""
