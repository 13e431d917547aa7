"""The listener that faces the internet. It takes events, gives results, and serves the browser game.

`intake` takes each line of `POST events` through `admission` (is it a true game of a listed kind?), then
`registry` (does this secret speak for its player?) and `rates`, and publishes it. `player` renames, joins
and erases players, `api` and `page` give the results, and `app` wires them together.
"""
