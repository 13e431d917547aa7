"""Receiving. A `Worker` runs a `Consumer` on each connection, which acts on what the `Dispatcher` finds."""
