"""Printing figures beside their targets, and the ways of measuring that the suites share."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median

missed = []


def show(name, value, unit="", *, at_least=None, at_most=None, note=""):
    bounds = [
        f"{word} {bound:,g}"
        for word, bound in (("at least", at_least), ("at most", at_most))
        if bound is not None
    ]
    holds = (at_least is None or value >= at_least) and (at_most is None or value <= at_most)
    if not holds:
        missed.append(name)
    target = f"{'ok' if holds else 'MISSED'}: {', '.join(bounds)}" if bounds else ""
    number = f"{value:,.0f}" if value >= 100 or isinstance(value, int) else f"{value:.3g}"
    print(f"  {name:<62}{number:>10} {unit:<4} {target} {note}".rstrip(), flush=True)


def show_rounds(name, values, unit, **target):
    show(name, median(values), unit, note=f"({min(values):,.0f} to {max(values):,.0f})", **target)


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def percentile(values, share):
    return sorted(values)[int(share * (len(values) - 1))]


def command(program, *arguments, output=os.devnull, **env):
    """Seconds and peak megabytes of one cold run."""
    # A child starts with its parent's peak, so a small process in between does the measuring.
    meter = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "done = subprocess.run(sys.argv[2:], stdout=open(sys.argv[1], 'w'), stderr=subprocess.PIPE);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024);"
        "sys.exit(done.stderr.decode()[-2000:] if done.returncode else 0)"
    )
    argv = [
        sys.executable,
        "-c",
        meter,
        output,
        Path(sys.executable).with_name(program),
        *map(str, arguments),
    ]
    took, megabytes = subprocess.check_output(argv, env=os.environ | env).split()
    return float(took), float(megabytes)


@contextmanager
def scratch():
    with tempfile.TemporaryDirectory(prefix="strata-bench-") as folder:
        yield Path(folder)


@contextmanager
def running(server):
    if server is None:
        sys.exit("This suite needs the servers that .ci/run installs.")
    try:
        server.start()
        yield server
    finally:
        server.remove()
