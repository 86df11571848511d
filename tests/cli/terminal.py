"""A real terminal for the tests: one pane of a tmux server of its own."""

import os
import shlex
import subprocess
import tempfile
import time


class Terminal:
    """Runs a command, then prints its status, and whether it left the terminal's modes alone."""

    def __init__(self, command, variables=None, size=(100, 30)):
        self.folder = tempfile.TemporaryDirectory(dir="/tmp")  # A socket's path must be short.
        settings = {"LC_ALL": "C.UTF-8", **(variables or {})}
        words = ["env", *(f"{name}={value}" for name, value in settings.items()), *command]
        script = (
            f"trap : INT; modes=$(stty -g); {shlex.join(map(str, words))}; status=$?; "
            '[ "$modes" = "$(stty -g)" ] && echo "status $status, modes kept"; read line'
        )
        self.tmux("new-session", "-d", "-x", size[0], "-y", size[1], "sh", "-c", script)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.tmux("kill-server")
        self.folder.cleanup()

    def tmux(self, *arguments):
        command = ["tmux", "-u", "-f", os.devnull, "-S", f"{self.folder.name}/socket", *arguments]
        return subprocess.check_output(list(map(str, command)), encoding="utf-8", timeout=30)

    def text(self, *options):
        return self.tmux("capture-pane", "-p", *options)

    def frame(self):
        """The screen, or None amid a frame: each ends with the hidden cursor at the bottom left."""
        place = "#{cursor_flag} #{cursor_x} #{cursor_y} #{pane_height}"
        cursor, screen = self.tmux("display", "-p", place, ";", "capture-pane", "-p").split("\n", 1)
        is_shown, column, line, height = map(int, cursor.split())
        return screen if is_shown or (column, line) == (0, height - 1) else None

    def wait_until(self, condition):
        """Returns the screen that meets the condition."""
        deadline = time.monotonic() + 30
        while (screen := self.frame()) is None or not condition(screen):
            assert time.monotonic() < deadline, self.text()
            time.sleep(0.02)
        return screen

    def expect(self, *texts, without=()):
        return self.wait_until(
            lambda screen: (
                all(text in screen for text in texts)
                and not any(text in screen for text in without)
            )
        )

    def processes(self):
        """The pids of those that live in it, by name."""
        session = self.tmux("display-message", "-p", "#{pane_pid}").strip()
        listed = subprocess.check_output(["ps", "-o", "s=,pid=,comm=", "-s", session], text=True)
        rows = [line.split(maxsplit=2) for line in listed.splitlines()]
        return {name: int(pid) for state, pid, name in rows if state != "Z"}

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def resize(self, width, height):
        self.tmux("resize-window", "-x", width, "-y", height)


def in_order(screen, *texts):
    return all(text in screen for text in texts) and sorted(texts, key=screen.index) == list(texts)
