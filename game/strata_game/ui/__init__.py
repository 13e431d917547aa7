"""The window: the only pygame."""
