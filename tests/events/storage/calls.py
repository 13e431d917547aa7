"""One call of a handler in an inbox's transaction, with no worker around it."""

from strata_events import decode
from strata_events.receiving.runners import run_inline
from tests.support.shop import Order, orders


async def call_async(inbox, work, *, is_async=True, abort=None):
    """Hand a new message to `work`, which is given the transaction, and return what it returns."""

    async def handle(messages, db):
        results.append(await work(db))
        return []

    results = []
    await inbox.handle_once("queue", [decode(orders(1)[0], Order)], handle, is_async, abort)
    return results[0]


def call(inbox, work=lambda db: db, abort=None):
    async def plain(db):
        return work(db)

    return run_inline(call_async(inbox, plain, is_async=False, abort=abort))
