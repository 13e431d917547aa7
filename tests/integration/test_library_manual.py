"""Runs the examples of docs/library.md as a reader would: each file is saved, and then run."""

import re
import runpy
import shlex
import subprocess
import sys
from functools import partialmethod

from strata_events import Worker
from tests.support.programs import ROOT


def test_the_examples_work_together(route, tmp_path, monkeypatch, capsys):
    page = (ROOT / "docs/library.md").read_text()
    files = dict(re.findall(r"```python\n# (\w+\.py)\n(.*?)```", page, re.DOTALL))
    assert len(files) == page.count("```python")
    for name, source in files.items():
        (tmp_path / name).write_text(source)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(Worker, "run", partialmethod(Worker.run, until_empty=True))
    monkeypatch.setattr("strata_events.receiving.consumer.POLL_SECONDS", 0.03)

    workers = [name for name, source in files.items() if "worker.run()" in source]
    for name in [*workers, *(name for name in files if name not in workers), *workers]:
        runpy.run_path(name, run_name="__main__")
    del sys.modules["messages"]
    said = capsys.readouterr().out
    assert re.findall(r"Shipping order (\d)", said) == ["1", "2"]
    assert re.findall(r"\d", "".join(re.findall("Booking orders (.*)", said))) == ["1", "2"]
    assert re.findall(r"Rewarding (\d+)", said) == ["2500", "4000"]

    script = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL))
    command = f'strata-events() {{ {shlex.quote(sys.executable)} -m strata_events "$@"; }}\n'
    printed = subprocess.check_output(
        ["bash", "-eo", "pipefail", "-c", command + script], text=True, timeout=120
    )
    assert printed == "<stdin>: 1 valid event\nGave 0 messages back to the worker.\nRemoved 0 messages.\n"
    assert '"orderId"' in (tmp_path / "order.placed.v1.json").read_text()
    assert "int $orderId" in (tmp_path / "OrderPlaced.php").read_text()
