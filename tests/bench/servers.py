"""Starts a row's servers on loopback, and gives the environment by which its group finds them."""

import os
import shlex
import shutil
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

CA_FILE = "build/certificates/ca.pem"
VALKEY = shutil.which("build/peers/bin/valkey-server") or shutil.which("valkey-server")
KEY_VALUE_SERVER = VALKEY or shutil.which("build/bench/redis-server")


@contextmanager
def running(command: list[str], ready: str, env: dict[str, str]) -> Iterator[tuple[int, list[str]]]:
    """Gives a server's process id, and its output up to the line that holds `ready`."""
    with subprocess.Popen(
        command, env=os.environ | env, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            lines = []
            for line in server.stdout or ():
                lines.append(line.strip())
                if ready in line:
                    break
            else:
                raise RuntimeError(f"{command[0]} did not start: {lines}")
            yield server.pid, lines
        finally:
            server.terminate()


@contextmanager
def daemon(options: str, folder: Path) -> Iterator[dict[str, str]]:
    command = ["build/ecsd", "--listen", "127.0.0.1:0", "--http", "off", *shlex.split(options)]
    env = {"XDG_STATE_HOME": str(folder), "ECSD_TOKEN": "", "ECSD_CA_FILE": CA_FILE}
    with running(command, "ready", env) as (pid, lines):
        urls = {url.split(":")[0]: url for url in (line.split()[-1] for line in lines)}
        env |= {"ECSD_URL": urls.get("tls") or urls["tcp"], "BENCH_HTTP_URL": urls.get("http", "")}
        yield env | {"BENCH_DAEMON_PID": str(pid)}


@contextmanager
def valkey(options: str | None, folder: Path) -> Iterator[dict[str, str]]:
    if options is None or KEY_VALUE_SERVER is None:
        yield {}
        return
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    command = [KEY_VALUE_SERVER, "--bind", "127.0.0.1", "--port", port, "--dir", str(folder)]
    with running([*command, "--save", "", *shlex.split(options)], "Ready to accept", {}):
        yield {"BENCH_VALKEY_PORT": port, "BENCH_VALKEY_NAME": "Valkey" if VALKEY else "Redis"}
