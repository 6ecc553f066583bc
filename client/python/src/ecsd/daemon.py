"""The private daemon behind `World([...])`: started on first use, and ended with the program.

The daemon stops when its standard input closes. This process holds the only other end of that pipe,
so the system closes it however the process ends, and no matter which thread opened it.
"""

import atexit
import os
import secrets
import shutil
import subprocess
import tempfile
import threading
from pathlib import Path

from .errors import ConnectionFailedError

_PACKAGE = Path(__file__).resolve().parent
_LONGEST_SOCKET_PATH = 100
_STOP_SECONDS = 5


def find_binary() -> str:
    if given := os.environ.get("ECSD_BIN"):
        return given
    own_copies = [_PACKAGE / "bin/ecsd"]
    if _PACKAGE.match("client/python/src/ecsd"):
        own_copies.append(_PACKAGE.parents[3] / "build/ecsd")
    for candidate in (*map(str, own_copies), "ecsd"):
        if found := shutil.which(candidate):
            return found
    raise ConnectionFailedError(
        "there is no ecsd program to start: put it on PATH or in ECSD_BIN, "
        "or set ECSD_URL to a running daemon"
    )


def _socket_path() -> str:
    name = f"ecsd-{secrets.token_hex(12)}.sock"
    path = os.path.join(tempfile.gettempdir(), name)
    return path if len(os.fsencode(path)) <= _LONGEST_SOCKET_PATH else f"/tmp/{name}"


class PrivateDaemon:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._url = ""

    def url(self) -> str:
        """Starts the daemon unless it is running."""
        with self._lock:
            if self._process is None or self._process.poll() is not None:
                self.stop()
                self._start()
            return self._url

    def stop(self) -> None:
        if process := self._let_go():
            try:
                process.wait(_STOP_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()

    def leave_to_parent(self) -> None:
        """A forked child must neither keep the daemon alive nor stop it."""
        self._lock = threading.Lock()
        if process := self._let_go():
            process.poll()  # finds that it is no child of ours, and so need not be waited for

    def _start(self) -> None:
        binary, path = find_binary(), _socket_path()
        options = ["--memory", "--listen", "off", "--http", "off", "--exit-with-stdin"]
        libraries = Path(binary).with_name("ecsd.libs")  # a wheel carries them beside its daemon
        env = os.environ | ({"LD_LIBRARY_PATH": str(libraries)} if libraries.is_dir() else {})
        try:
            self._process = subprocess.Popen(
                [binary, *options, "--unix", path],
                env=env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                start_new_session=True,  # so that Ctrl-C in a terminal leaves the worlds alone
            )
        except OSError as error:
            raise ConnectionFailedError(f"cannot start {binary}: {error.strerror}") from None
        if b"ready\n" not in (self._process.stdout or ()):
            self.stop()
            raise ConnectionFailedError(f"{binary} ended before it was ready")
        self._url = f"unix://{path}"

    def _let_go(self) -> "subprocess.Popen[bytes] | None":
        process, self._process = self._process, None
        for pipe in (process.stdin, process.stdout) if process else ():
            if pipe is not None:
                pipe.close()
        return process


PRIVATE_DAEMON = PrivateDaemon()
atexit.register(PRIVATE_DAEMON.stop)
os.register_at_fork(after_in_child=PRIVATE_DAEMON.leave_to_parent)
