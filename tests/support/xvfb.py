"""A private X server, and real input for the windows on it."""

import os
import subprocess

from tests.support.waiting import eventually


class Display:
    def __init__(self, width, height):
        command = [
            "Xvfb",
            "-displayfd",
            "1",
            "-screen",
            "0",
            f"{width}x{height}x24",
            "-nolisten",
            "tcp",
            "-noreset",
        ]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        self.env = {
            "DISPLAY": f":{self.process.stdout.readline().strip()}",
            "SDL_VIDEODRIVER": "x11",
            # A program that is still starting reads the focus and the first click together. SDL would take
            # that for the click that gave the focus, and drop it.
            "SDL_MOUSE_FOCUS_CLICKTHROUGH": "1",
        }

    def xdotool(self, *arguments):
        command = ["xdotool", *map(str, arguments)]
        return subprocess.run(
            command, env=os.environ | self.env, capture_output=True, text=True, timeout=60
        ).stdout

    def window(self, process):
        """The process's window's id and size, once it is up."""
        # SDL may replace its first window, so the one that is found can be gone a moment later.
        geometry = eventually(lambda: self._geometry(process))
        self.xdotool("windowfocus", "--sync", geometry["WINDOW"])
        return geometry["WINDOW"], (int(geometry["WIDTH"]), int(geometry["HEIGHT"]))

    def _geometry(self, process):
        window = self.xdotool("search", "--sync", "--onlyvisible", "--pid", process.pid).split()[-1]
        return dict(line.split("=") for line in self.xdotool("getwindowgeometry", "--shell", window).split())

    def remove(self):
        self.process.terminate()
        self.process.communicate()
