"""How `strata-events work` finds its workers, runs them and logs, on the broker in memory."""

import itertools
import json
import logging
import re
import socket
import sys
import threading
from datetime import UTC, datetime
from pathlib import Path

import pytest
from click.testing import CliRunner

from strata_events.cli import main
from strata_events.cli.loading import load_workers
from strata_events.testing import StubBroker
from tests.support.shop import Order

DEPOT = """
import logging, threading
from decimal import Decimal
from strata_events import Worker
from tests.support.shop import DSN, Order

def pack(order: Order):
    print("packed", order.number)

def complain(order: Order):
    log = logging.getLogger("depot")
    log.debug("Looking.")
    log.info("Found.")
    facts = {"shelf": "B", "price": Decimal("1.10"), "note": None}
    log.warning("Only %d left.", 2, extra=facts, exc_info=LookupError("no box") if order.number else None)

def tell_thread(order: Order):
    print(threading.current_thread().name)

def unavailable():
    raise LookupError("no warehouse")
    yield

def worker(name, handler=pack, dsn=DSN, **options):
    made = Worker(dsn, name, **options)
    made.handler(handler)
    return made

north, south, twin = worker("north"), worker("south"), worker("north")
abroad = worker("north", dsn=DSN.replace("broker", "other"))
plain = worker("plain", tell_thread)
noisy, broken = worker("noisy", complain), worker("broken", lifespan=unavailable)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The current folder, which holds depot.py. What is imported from it is forgotten afterwards."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.delenv("DJANGO_SETTINGS_MODULE", raising=False)
    Path("depot.py").write_text(DEPOT)
    yield tmp_path
    sys.modules.pop("depot", None)


def work(*arguments, waiting=None):
    """Run the command as a program with no log yet, with a message waiting for each of its workers."""
    level = logging.root.level
    workers = load_workers(each for each in arguments if ":" in each) if waiting else ()
    with StubBroker(*workers) as broker, pytest.MonkeyPatch.context() as patch:
        patch.setattr(logging.root, "handlers", [])
        if waiting:
            broker.publish(waiting)
        try:
            return CliRunner().invoke(main, ["work", *arguments])
        finally:
            logging.root.setLevel(level)


@pytest.mark.parametrize(
    ("references", "count"),
    [
        (["depot:north"], 1),
        (["depot:north", "depot.py:south"], 2),
        (["depot:north", " depot.py:north "], 1),
    ],
    ids=["one", "two", "one that is named twice"],
)
def test_each_worker_empties_its_queue_and_the_command_ends(references, count):
    done = work(*references, "--until-empty", waiting=Order(number=7))
    assert (done.exit_code, done.stdout) == (0, "packed 7\n" * count)


def test_a_single_worker_calls_a_plain_handler_in_the_thread_that_imported_it():
    done = work("depot:plain", "--until-empty", waiting=Order(number=7))
    assert done.stdout.strip() == threading.current_thread().name


def test_an_error_that_ends_one_worker_ends_the_others_and_the_command():
    assert repr(work("depot:north", "depot:broken").exception) == "LookupError('no warehouse')"


def test_two_workers_cannot_have_one_queue():
    assert (
        "Two workers have the queue shop.north" in work("depot:north", "depot:twin", "--until-empty").stderr
    )


def test_workers_on_different_brokers_may_have_one_name():
    assert len(load_workers(["depot:north", "depot:abroad"])) == 2


def test_a_file_is_found_outside_the_current_folder(folder):
    (folder / "services").mkdir()
    Path("depot.py").rename("services/depot.py")
    assert [each.name for each in load_workers(["services/depot.py:south"])] == ["south"]


def test_a_file_is_not_taken_for_another_of_the_same_name(folder):
    (folder / "other").mkdir()
    Path("other/depot.py").write_text(DEPOT.replace('"north"', '"other"'))
    done = work("depot.py:north", "other/depot.py:north", "--until-empty")
    assert (done.exit_code, "Another module is already called depot" in done.stderr) == (1, True)


@pytest.mark.parametrize(
    ("reference", "cause"),
    [("nowhere.inner:north", "no module nowhere.inner"), ("nowhere.py:north", "no file nowhere.py")],
)
def test_a_missing_package_or_file_is_named(reference, cause):
    assert cause in work(reference).stderr


def test_a_failed_import_inside_the_module_is_not_taken_for_a_missing_module():
    Path("depot.py").write_text("import depo")
    error = work("depot:north").exception
    assert isinstance(error, ModuleNotFoundError)
    assert error.name == "depo"


def log_of(*options, number=0):
    return work("depot:noisy", "--until-empty", *options, waiting=Order(number=number)).stderr


@pytest.mark.parametrize(
    ("options", "shown"),
    [
        ((), ["Found", "Only"]),
        (("--log-level", "debug"), ["Looking", "Found", "Only"]),
        (("--log-level", "WARNING"), ["Only"]),
        (("--log-level", "error"), []),
    ],
    ids=itertools.count(),
)
def test_the_log_level_chooses_the_lines(options, shown):
    assert re.findall("Looking|Found|Only", log_of(*options)) == shown


def test_a_plain_line_has_its_time_its_level_and_the_facts_that_are_known():
    line = r"^\d{4}-\S+ \S+ WARNING Only 2 left\. shelf='B' price=Decimal\('1\.10'\)$"
    assert re.search(line, log_of(), re.MULTILINE)


def json_warning(number):
    [line] = log_of("--log-json", "--log-level", "warning", number=number).splitlines()
    return json.loads(line)


def test_a_json_line_has_its_level_its_logger_and_every_fact():
    line = json_warning(0)
    del line["time"]
    facts = {"shelf": "B", "price": "1.10", "note": None}
    assert line == {"level": "warning", "logger": "depot", "message": "Only 2 left.", **facts}


def test_a_json_line_has_its_time_in_utc_to_the_millisecond():
    before, written = datetime.now(UTC).replace(microsecond=0), json_warning(0)["time"]
    assert re.fullmatch(r".*:\d\d\.\d{3}\+00:00", written)
    assert before <= datetime.fromisoformat(written) <= datetime.now(UTC)


def test_a_json_line_holds_its_traceback():
    assert json_warning(1)["traceback"] == "LookupError: no box"


def test_no_port_is_opened_unasked():
    assert "port" not in log_of()


def test_the_port_is_on_loopback_unless_a_host_is_given():
    assert re.search(r"on port [1-9]\d* of 127\.0\.0\.1\.", log_of("--port", "0"))


def test_a_port_that_is_taken_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Error: Port {port} of 127.0.0.1 cannot be used" in log_of("--port", str(port))


def test_a_port_needs_the_extra_for_monitoring(monkeypatch):
    monkeypatch.setitem(sys.modules, "strata_events.monitoring", None)
    assert "its extra `monitoring`" in log_of("--port", "0")
