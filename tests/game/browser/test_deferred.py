"""The modules that are downloaded after the first frame."""

import sys
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from zipfile import ZipFile

import pytest

from strata_game.errors import GameError
from strata_game.platform.browser.deferred import DeferredModules

NAMES = ["latecomer", "latecomer.part", "pydantic_core._pydantic_core"]


class Host:
    def __init__(self, folder):
        self.archive, self.is_online, self.downloads = folder / "deferred.zip", True, 0
        self.modules = DeferredModules(str(self.archive), NAMES, NAMES[:2], self.download)

    def download(self):
        self.downloads += 1
        if self.is_online:
            with ZipFile(self.archive, "w") as archive:
                archive.writestr("latecomer/__init__.py", "")
                archive.writestr("latecomer/part.py", "")
                archive.writestr(f"pydantic_core/_pydantic_core{EXTENSION_SUFFIXES[0]}", "compiled")


@pytest.fixture
def host(tmp_path, monkeypatch):
    host = Host(tmp_path)
    monkeypatch.setattr(sys, "meta_path", [host.modules, *sys.meta_path])
    yield host
    for name in NAMES[:2]:
        sys.modules.pop(name, None)


def test_only_a_deferred_module_starts_the_download_and_only_once(host):
    assert (host.modules.find_spec("json"), host.downloads) == (None, 0)
    assert [host.modules.find_spec(name).name for name in NAMES] == NAMES
    assert host.downloads == 1


def test_a_player_who_is_offline_is_told_to_go_online_and_can_then_try_again(host):
    host.is_online = False
    with pytest.raises(GameError, match="Go online"):
        host.modules.find_spec("latecomer")
    host.is_online = True
    assert host.modules.find_spec("latecomer")


def test_compiled_code_is_given_a_file_of_its_own(host):
    assert Path(host.modules.find_spec(NAMES[-1]).origin).read_text() == "compiled"


def test_warming_up_waits_for_the_archive_and_then_imports_one_module_at_a_time(host):
    assert (host.modules.warm_up(), host.downloads) == (False, 0)
    host.download()
    steps = [(host.modules.warm_up(), "latecomer.part" in sys.modules) for _ in range(3)]
    assert steps == [(True, False), (True, True), (False, True)]
