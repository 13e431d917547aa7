"""From a browser, through the real public listener and RabbitMQ, to the statistics and back."""

from strata_game.game import wall_clock
from strata_game.play.setups import Setup
from tests.support.listener import Listener
from tests.support.waiting import eventually
from tests.support.web import DESKTOP, PHONE, Visitor, builder, winning_columns


def win_the_daily(visitor, setup):
    for column in winning_columns(setup):
        visitor.page.wait_for_timeout(250)  # A time that no hand could make is not ranked.
        visitor.press(column)
    visitor.sees(f"Linked in {setup.par}")


def test_a_game_played_offline_is_counted_once_and_ranked(chromium, site, host, route, store, programs):
    listener = Listener(programs, "--consume", "--web", site)
    daily = Setup.for_day(wall_clock().date())
    with chromium.new_context(**PHONE) as context:
        visitor = Visitor(context, listener.url, touch=True)
        visitor.wait_until_kept_offline()
        requests = []
        context.on("request", lambda request: request.resource_type == "fetch" and requests.append(request))

        context.set_offline(True)
        visitor.page.goto("about:blank")
        visitor.page.goto(daily.link(listener.url))
        visitor.wait_until_playable()
        win_the_daily(visitor, daily)
        visitor.press("How others did", "Yes, send")
        visitor.sees("will appear here")
        assert store.ids() == []

        context.set_offline(False)
        visitor.sees("Rank 1 of 1.")
        assert store.sql("SELECT verdict FROM sessions") == ["verified"]
        assert [request.url for request in requests if request.method == "POST"] == [f"{listener.url}/events"]
        assert visitor.faults == []

    # The same listener takes games from a build on another host, but none before the player agrees.
    builder.build(site, server=listener.url)
    with chromium.new_context(**DESKTOP) as context:
        requests = []
        context.on(
            "request", lambda request: request.url.startswith(listener.url) and requests.append(request)
        )
        visitor = Visitor(context, daily.link(host.game))
        win_the_daily(visitor, daily)
        visitor.press("How others did")
        visitor.sees(listener.url)
        assert requests == []
        visitor.press("Yes, send")
        visitor.sees("Rank 2")
        assert len(store.ids()) == 2

        visitor.key("Escape", "Escape", "o", "f")
        visitor.press("Erase my games")
        eventually(lambda: visitor.settle() or len(store.ids()) == 1)
        assert visitor.faults == []
