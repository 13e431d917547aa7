"""The dashboard's pages, from the real commands, in real Chromium."""

import os
import re
import shlex
import shutil
from datetime import UTC, datetime

import pytest
from click.testing import CliRunner
from playwright.sync_api import expect, sync_playwright

from strata_rules.rulesets import FIRST_DAY
from strata_stats.cli import commands
from strata_stats.store.engine.database import Database
from strata_stats.web.dashboard.app import create_app
from strata_stats.web.server import serving
from tests.support.messages import daily_win, envelope, take
from tests.support.programs import Programs
from tests.support.waiting import eventually

PAGES = ["Overview", "Stages", "Players", "Versions", "Daily", "Sessions", "Pipeline"]
HTML = "<img src=x onerror=alert(1)><b>'\""


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        pytest.skip("Install chromium.")
    with sync_playwright() as playwright:
        # People's browsers keep a page whole for Back, which Playwright would turn off.
        yield playwright.chromium.launch(
            executable_path=program, ignore_default_args=["--disable-back-forward-cache"]
        )


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    programs = Programs(tmp_path_factory.mktemp("demo"))
    server = programs.start("strata-stats", "demo", "--port", 0, TMPDIR=os.fspath(programs.folder))
    yield eventually(lambda: re.search(r"http://\S+", server.output()))[0]
    programs.end_all()


@pytest.fixture
def visit(browser):
    """Opens an address. Any console error, or request to another host, fails the test."""
    faults = []
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:

        def visit(address):
            page = context.new_page()
            page.on("console", lambda message: faults.append(message.text))
            page.on("pageerror", faults.append)
            page.on("dialog", lambda dialog: faults.append(dialog.message))
            page.on(
                "request", lambda sent: sent.url.startswith((address, "data:")) or faults.append(sent.url)
            )
            page.goto(address)
            return page

        yield visit
    assert faults == []


def follow(place, name):
    """Click the first link of that name, in a page or a part of one."""
    link = place.get_by_role("link", name=name, exact=True).first
    with link.page.expect_navigation():
        link.click()


def go(page, name):
    follow(page.get_by_role("navigation", name="Pages"), name)


def card(page, heading):
    return page.locator("section").filter(has=page.get_by_role("heading", name=heading))


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_designer_answers_their_questions_on_the_demo(visit, demo):
    page = visit(demo)
    expect(page.locator(".banner")).to_contain_text("every player here is simulated")

    follow(page, "7 days")
    expect(page.locator(".tile .change")).to_have_count(6)
    bar = card(page, "Players by day").locator(".chart li").first
    bar.hover()
    expect(bar.locator(".tip")).to_have_css("opacity", "1")
    expect(bar.locator(".tip")).to_contain_text(re.compile(r"\d+ returning\s+\d+ new"))

    follow(page, "90 days")
    go(page, "Versions")
    expect(page.get_by_role("row", name="Day 1 retention").locator(".change.up")).to_be_visible()

    go(page, "Stages")
    expect(card(page, "Campaign")).to_contain_text("The most players stop at board 7")
    expect(card(page, "Ladder")).to_contain_text("The most players stop at stage 4")
    expect(card(page, "harder than their grade").get_by_role("rowheader").first).to_contain_text("Board 7")

    go(page, "Players")
    expect(card(page, "Do they come back?")).to_contain_text(
        re.compile(r"\d+% \d+ of \d+.*too early", re.DOTALL)
    )
    with page.expect_download() as download:
        page.get_by_role("link", name="cohorts as CSV").click()
    assert download.value.path().read_text("utf-8-sig").startswith("week,players,weeks.1.count")

    go(page, "Daily")
    follow(page, "See yesterday's")
    expect(card(page, "Where players began").locator(".heat-8").first).to_be_visible()


def test_an_operator_answers_theirs_on_a_phone(visit, demo):
    page = visit(demo)
    page.set_viewport_size({"width": 360, "height": 740})
    for name in PAGES:
        go(page, name)
        assert (name in page.inner_text("h1"), fits(page)) == (True, True)

    cause = page.locator(".cause").filter(has_text="from a file").first
    expect(cause).not_to_contain_text("Symfony")
    cause.get_by_role("button", name="Copy").last.click()
    setting, _, *arguments = shlex.split(page.evaluate("navigator.clipboard.readText()"))
    dry_run = CliRunner().invoke(commands, arguments, env=dict([setting.split("=")]))
    assert (arguments[-1], dry_run.exit_code, "2" in dry_run.output) == ("--dry-run", 0, True)

    go(page, "Sessions")
    follow(page, "Next")
    table = page.get_by_role("region", name="Sessions")
    blanked, partly_hidden = table.locator(".covered"), table.locator("tr > :nth-child(2)")
    table.evaluate("table => table.scrollTo(30, 0)")
    expect(blanked).to_have_text(partly_hidden.all_text_contents())
    expect(blanked.first).to_have_css("color", "rgba(0, 0, 0, 0)")
    table.evaluate("table => table.scrollTo(1, 0)")
    expect(blanked).to_have_count(0)
    table.evaluate("table => table.scrollTo(1000, 0)")
    assert table.evaluate("table => table.scrollLeft") > 100
    assert table.get_by_role("rowheader").first.bounding_box()["x"] >= 0

    go(page, "Daily")
    follow(page, "Day before")
    page.get_by_role("button", name="Moderate").first.click()
    expect(page.get_by_role("dialog")).to_contain_text("strata-stats ban --dry-run")
    page.keyboard.press("Escape")
    winner = card(page, "Leaderboard").get_by_role("link", name="Bot").first.inner_text()
    page.get_by_role("searchbox").fill(winner.upper())
    with page.expect_navigation():
        page.keyboard.press("Enter")
    if "/search" in page.url:  # Another nickname begins with this one.
        follow(page, winner)
    assert (page.inner_text("h1"), fits(page)) == (winner, True)
    with page.expect_navigation():
        page.get_by_role("row").filter(has_text="Rank ").last.get_by_role("link").first.click()
    assert (page.locator(".steps .board").first.bounding_box()["width"] > 280, fits(page)) == (True, True)


def test_after_back_the_filter_boxes_describe_the_figures_shown(visit, demo):
    page = visit(demo)
    first = page.get_by_label("From")
    shown = first.input_value()
    page.evaluate("() => addEventListener('pageshow', () => setTimeout(() => window.isBack = true))")
    first.fill("2020-01-01")
    with page.expect_navigation():
        first.press("Enter")
    expect(page.locator(".scope")).to_contain_text("1 Jan 2020")
    # Playwright's own handles do not reach a page that comes back whole.
    chromium = page.context.new_cdp_session(page)
    page.go_back(wait_until="commit")
    question = {"expression": "window.isBack && document.querySelector('[name=from]').value"}
    assert eventually(lambda: chromium.send("Runtime.evaluate", question)["result"].get("value")) == shown


def test_an_empty_store_says_what_to_do_and_strangers_text_stays_text(visit, tmp_path):
    database = Database(f"sqlite:///{tmp_path}/store")
    database.migrate()
    with serving(create_app(database), "127.0.0.1", 0) as address:
        page = visit(address)
        expect(page.locator("main")).to_contain_text("No sessions yet")
        win = daily_win(FIRST_DAY, HTML, appVersion=HTML)
        theirs = [envelope(each, gameId=HTML, appVersion=HTML + each, **{HTML: HTML}) for each in "ab"]
        others = *theirs, envelope(headers={"type": HTML})
        take(database, win, *others, at=datetime(2027, 1, 1, 12, tzinfo=UTC))
        page.set_viewport_size({"width": 360, "height": 740})
        own = f"daily?date={FIRST_DAY}&", f"session?id={win.message_id}&", f"player?id={win.message_id}&"
        for path in ("stages?", "versions?", "sessions?", "pipeline?", "session?id=a&", *own):
            page.goto(f"{address}/{path}period=all")
            assert HTML[:30] in page.inner_text("main")
            assert (page.locator("main img").count(), fits(page)) == (0, True), path
    database.close()


# The cells that show some of their text while the rest of it is under the fixed column.
HALF_COVERED = """region => [...region.querySelectorAll('td')].filter(cell => {
  const text = new Range(); text.selectNodeContents(cell);
  const {left, right} = text.getBoundingClientRect();
  const edge = cell.parentNode.cells[0].getBoundingClientRect().right;
  return left < edge - 1 && right > edge && getComputedStyle(cell).color != 'rgba(0, 0, 0, 0)';
}).map(cell => cell.innerText)"""


def test_on_a_phone_no_figure_is_half_hidden_by_a_long_name(visit, tmp_path):
    database = Database(f"sqlite:///{tmp_path}/store")
    database.migrate()
    wins = [
        daily_win(FIRST_DAY, name, durationMs=time) for name, time in (("W" * 20, 11_000), ("Bo", 754_000))
    ]
    take(database, *wins, at=datetime(2027, 1, 1, 12, tzinfo=UTC))
    with serving(create_app(database), "127.0.0.1", 0) as address:
        page = visit(address)
        page.set_viewport_size({"width": 360, "height": 740})
        page.goto(f"{address}/daily?date={FIRST_DAY}")
        leaderboard = page.get_by_role("region", name="Leaderboard")
        assert leaderboard.evaluate("region => region.scrollWidth - region.clientWidth") == 0
        page.goto(f"{address}/sessions?period=all")
        sessions = page.get_by_role("region", name="Sessions")
        for offset in range(0, 400, 25):
            sessions.evaluate(
                "(region, x) => new Promise(done => (region.scrollTo(x, 0), requestAnimationFrame(done)))",
                offset,
            )
            assert sessions.evaluate(HALF_COVERED) == [], offset
    database.close()
