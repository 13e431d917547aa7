"""The board on screen.

`view.BoardView` is what scenes use. It takes its geometry from `projection`, its timing from `motion`, and
its pictures from `terrain` (the columns) and `markers` (whatever lies on top of them). `notes` places the
markers for the player's pencil and for the cards of an explanation.
"""
