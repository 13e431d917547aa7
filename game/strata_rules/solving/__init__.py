"""Three ways to play a board without a player.

- `exact.solve` finds the shortest wins, and so par.
- `reasoning.explain` reaches the win by steps that a person could follow, and so grades the board.
  `wording` turns each step into `cards` of words and pictures.
- `bots.play` lets a simulated player try, which measures difficulty.
"""
