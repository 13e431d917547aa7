"""The one way into the store, for the queue, for `import` and for `dead-letters retry` alike.

`examine` makes every check that needs no database, with `verify` among them. `commit` then counts each
session once. `consumer` feeds both from the queue, with the times of arrival that `stamps` vouches for,
and `monitor` tells operators how that is going.
"""
