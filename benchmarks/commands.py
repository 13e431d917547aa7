"""Every quick command from cold, with a short history and a long one, and how small the product is."""

import subprocess
import sys

from benchmarks.saves import fill_saves
from benchmarks.scoreboard import command, scratch, show
from strata_rules import campaign
from tests.support.programs import ROOT


def megabytes(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 2**20


def timed(line, folder, **env):
    """The best of three cold runs, or one run of a command that takes seconds."""
    arguments = line.format(folder).split()
    runs = [command(*arguments, **env)]
    if runs[0][0] < 2:
        runs += [command(*arguments, **env) for _ in range(2)]
    took, peak = min(runs)
    show(f"  {line.replace('{}/', '')}", took * 1e3, "ms", note=f"({peak:.0f} MB)")


def moving_a_save(file, env):
    """Each is run once, since a second import would have nothing to add."""
    elsewhere = {"STRATA_HOME": str(file.with_suffix(".home"))}
    for verb, where in (("export", env), ("import", elsewhere)):
        took, peak = command("strata-relay", verb, file, **where)
        show(f"  strata-relay {verb}", took * 1e3, "ms", note=f"({peak:.0f} MB)")


def run():
    with scratch() as folder:
        for line in (
            "--help",
            "daily",
            "daily --date 2027-01-04 --days 365",
            "generate --stage 5",
            "generate --stage 5 --count 100",
            "generate --grade 5",
            "generate --grade 5 --count 100",
            "campaign",
            "solve 13000-001AX",
            f"explain {campaign.BOARDS[-1].code}",
            "simulate",
            "simulate --rules 3 --boards 20",
        ):
            timed(f"strata-relay {line}", folder)
        for sessions in (1, 10_000):
            print(f"  With {sessions:,} sessions:")
            env = fill_saves(folder / str(sessions), sessions)
            command("strata-relay", "events", "--json", output=folder / "events.jsonl", **env)
            for line in (
                "play 13000-001AX --moves c1",
                "stats",
                "replay",
                "events --json",
                "validate {}/events.jsonl",
            ):
                timed(f"strata-relay {line}", folder, **env)
            moving_a_save(folder / f"{sessions}.save", env)
            for line in (
                "import {}/events.jsonl",
                "report",
                "export",
                "export --format csv",
                "dead-letters list",
                "erase nobody --game strata-relay",
            ):
                timed(f"strata-stats {line}", folder, **env)
        sizes(folder)


def sizes(folder):
    sources = ROOT.glob("*/strata_*/**/*.py")
    show("Source, in lines of Python", sum(len(path.read_text().splitlines()) for path in sources))
    for name, options in (
        ("Installed, our code alone", ["--no-deps", ROOT / "events", ROOT / "game"]),
        ("Installed, the game with its dependencies", []),
    ):
        target = folder / name
        pip = [
            sys.executable,
            "-m",
            "pip",
            "install",
            "--quiet",
            "--no-compile",
            "--target",
            target,
        ]
        subprocess.run(
            [*pip, "--constraint", ROOT / "constraints.txt", *options, ROOT],
            check=True,
            capture_output=True,
        )
        show(name, megabytes(target), "MB")
