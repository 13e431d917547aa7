"""Runs the `sh` blocks of a page of the manual."""

import os
import re
import subprocess
import sys
from pathlib import Path


def follow(page, folder):
    return run_blocks("sh", page.read_text(), folder)


def run_blocks(language, text, folder):
    """Runs the blocks in order, as one script that stops at the first failure, and returns its output."""
    script = "".join(re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL))
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    command = ["bash", "-eo", "pipefail", "-c", script]
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
