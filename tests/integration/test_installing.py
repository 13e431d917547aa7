"""The four distributions, installed outside the checkout from folders, from a git URL and from wheels."""

import json
import shutil
import subprocess
import sys
import tomllib
import zipfile
from collections import Counter
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

import strata_events
import strata_game
import strata_rules
import strata_stats
from tests.support.programs import ROOT

FOLDERS = ("events", "game", "consumer", ".")


def run(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


class Environment:
    def __init__(self, folder):
        self.folder, self.bin = folder, folder / "bin"
        run(sys.executable, "-m", "venv", "--without-pip", folder)

    def pip(self, *arguments):
        return run(sys.executable, "-m", "pip", "--python", self.bin / "python", *arguments)

    def install(self, *arguments):
        self.pip("install", "--no-compile", "--constraint", ROOT / "constraints.txt", *arguments)
        return {each["name"] for each in json.loads(self.pip("list", "--format", "json"))}

    def run(self, program, *arguments):
        return run(self.bin / program, *arguments, cwd=self.folder)


@pytest.fixture(scope="module")
def wheels(tmp_path_factory):
    """As `make wheels` builds them, which is by way of an sdist."""
    dist = tmp_path_factory.mktemp("dist")
    for folder in FOLDERS:
        run(sys.executable, "-m", "build", "--no-isolation", "--outdir", dist, ROOT / folder)
    return {wheel.name.partition("-")[0]: wheel for wheel in dist.glob("*.whl")}


def test_the_distributions_agree_on_their_version():
    [version] = {each.__version__ for each in (strata_events, strata_game, strata_rules, strata_stats)}
    for folder in FOLDERS:
        project = tomllib.loads((ROOT / folder / "pyproject.toml").read_text())["project"]
        lists = [project.get("dependencies", []), *project.get("optional-dependencies", {}).values()]
        siblings = [each for names in lists for each in names if each.startswith("strata-")]
        # A public index takes no local version, so a stranger's package can never satisfy these.
        assert [each for each in siblings if not each.endswith(f"=={version}+strata")] in (
            [],
            ["strata-relay[dev]"],
        )


def test_each_file_and_command_has_one_owner_and_no_wheel_names_this_machine(wheels):
    owners = Counter()
    for wheel in wheels.values():
        with zipfile.ZipFile(wheel) as archive:
            notes = "".join(archive.read(name).decode() for name in archive.namelist() if "-info/" in name)
            owners.update({name.partition("/")[0] for name in archive.namelist() if "-info/" not in name})
        owners.update(line.partition(" = ")[0] for line in notes.splitlines() if line.endswith(":main"))
        assert "file://" not in notes
    packages = ["strata_events", "strata_rules", "strata_stats", "strata_game"]
    assert owners == dict.fromkeys([*packages, "strata-events", "strata-stats", "strata-relay"], 1)


def test_wheels_install_with_no_checkout_and_removing_one_leaves_the_others(route, wheels, tmp_path):
    route.declare()
    installed = Environment(tmp_path / "venv")
    beside = "--find-links", wheels["strata_stats"].parent

    assert "pygame-ce" not in installed.install(*beside, wheels["strata_stats"])
    assert "pygame-ce" in installed.install(*beside, wheels["strata_relay"])
    installed.pip("uninstall", "--yes", "strata-stats")
    assert installed.run("strata-relay", "play", "--campaign", "1", "--moves", "d4").startswith("won")

    installed.install(*beside, wheels["strata_stats"])
    installed.pip("uninstall", "--yes", "strata-relay")
    installed.run("strata-stats", "consume", "--until-empty")
    assert json.loads(installed.run("strata-stats", "report", "--json"))["sessions"] == 1

    installed.pip("uninstall", "--yes", "strata-stats", "strata-rules")
    installed.run("python", ROOT / "examples" / "publish_from_python.py")
    assert len(route.drain()) == 1


def test_a_clone_and_a_git_url_bring_their_own_siblings(tmp_path):
    clone = tmp_path / "José's clone"
    for name in run("git", "ls-files", "events", "game", "consumer", "*.toml", "README.md", cwd=ROOT).split():
        (clone / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, clone / name)
    git = "git", "-C", clone, "-c", "user.name=test", "-c", "user.email=test@example.org"
    for step in (["init"], ["add", "."], ["commit", "--message", "test"]):
        run(*git, *step)
    url = f"git+{clone.as_uri()}@{run(*git, 'rev-parse', 'HEAD').strip()}"

    def sources(*wanted):
        options = "--quiet", "--dry-run", "--no-cache-dir", "--no-build-isolation", "--report", "-"
        report = json.loads(run(sys.executable, "-m", "pip", "install", *options, *wanted))
        urls = {each["metadata"]["name"]: each["download_info"]["url"] for each in report["install"]}
        return {name: Path(unquote(urlsplit(url).path)) for name, url in urls.items()}

    together = sources(f"{clone}[postgres]", clone / "events")
    assert sorted(together) == ["strata-events", "strata-relay", "strata-rules", "strata-stats"]
    assert all(place.is_relative_to(clone) for place in together.values())
    # pip's own clone is gone by the next install, so the siblings must not be looked for there.
    assert sources(url) == dict.fromkeys(["strata-relay", "strata-events", "strata-rules"], clone)
