"""The game in a desktop window. This package is the only one that imports pygame."""
