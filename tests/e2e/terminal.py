"""ecsctl on a pseudo-terminal."""

import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import termios
import time

from harness import ROOT, eventually

ECSCTL = ROOT / "build/checked/ecsctl"
KNOWN_LEAKS = ROOT / "tests/e2e/libedit.supp"


class Terminal:
    def __init__(self, env, *words, rows=24, columns=200):
        self.keyboard, self.device = pty.openpty()
        fcntl.ioctl(self.device, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
        self.settings = termios.tcgetattr(self.device)
        self.process = subprocess.Popen(
            ["setsid", "--ctty", ECSCTL, *words],
            env={**env, "TERM": "xterm", "LSAN_OPTIONS": f"suppressions={KNOWN_LEAKS}"},
            stdin=self.device,
            stdout=self.device,
            stderr=self.device,
        )
        self.unread = b""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.keyboard)
        os.close(self.device)

    def type(self, keys):
        """Waits until the program takes keys as they come, which may be after its prompt."""
        eventually(lambda: not termios.tcgetattr(self.device)[3] & termios.ICANON)
        os.write(self.keyboard, keys.encode())

    def expect(self, pattern):
        """Waits for output that matches, and returns all up to its end."""
        deadline = time.monotonic() + 20
        while not (found := re.search(pattern.encode(), self.unread)):
            assert time.monotonic() < deadline, f"no {pattern!r} in {self.unread!r}"
            if select.select([self.keyboard], [], [], 0.1)[0]:
                self.unread += os.read(self.keyboard, 1 << 16)
        seen, self.unread = self.unread[: found.end()], self.unread[found.end() :]
        return seen.decode()

    def enter(self, keys):
        """Types a line into the shell, and returns what follows it before the next prompt."""
        self.type(keys + "\r")
        self.expect("\n")
        return self.expect(r"(?m)^[^\s]+> ").replace("\r", "").rpartition("\n")[0]

    def assert_ends_cleanly(self):
        assert self.process.wait(timeout=20) == 0, os.read(self.keyboard, 1 << 16).decode()
        assert termios.tcgetattr(self.device) == self.settings
