import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from harness import CHECKED, eventually

# The thread that starts the daemon ends at once, and a forked child outlives the program.
PROGRAM = """
import os, signal, sys, threading, ecsd
from ecsd.daemon import PRIVATE_DAEMON
signal.signal(signal.SIGINT, lambda *_: None)
worlds = []
starter = threading.Thread(target=lambda: worlds.extend([ecsd.World([]), ecsd.World([])]))
starter.start()
starter.join()
if (child := os.fork()) == 0:
    signal.pause(), signal.pause()
print(PRIVATE_DAEMON._process.pid, child, PRIVATE_DAEMON.url(), flush=True)
for line in sys.stdin:
    worlds[0].add_entity([])
    print(*map(len, worlds), flush=True)
"""


def environment(**more):
    return {key: value for key, value in os.environ.items() if key != "ECSD_URL"} | more


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except OSError:
        return False


@pytest.mark.parametrize("ending", ["exit", "kill"])
def test_the_private_daemon_lives_as_long_as_its_program(tmp_path, ending):
    env = environment(ECSD_BIN=str(CHECKED), XDG_STATE_HOME=str(tmp_path))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", PROGRAM]
    with subprocess.Popen(command, env=env, start_new_session=True, **pipes) as program:
        daemon, child, url = program.stdout.readline().split()
        try:
            socket = Path(url.removeprefix("unix://"))
            assert socket.stat().st_mode & 0o777 == 0o600
            os.killpg(program.pid, signal.SIGINT)  # as Ctrl-C in a terminal does
            print(file=program.stdin, flush=True)
            assert program.stdout.readline() == "1 0\n"
            program.kill() if ending == "kill" else program.stdin.close()
            eventually(lambda: not is_running(daemon))
        finally:
            os.kill(int(child), signal.SIGKILL)
    assert not socket.exists() and not any(tmp_path.iterdir())


@pytest.mark.parametrize(("binary", "words"), [("/absent", "cannot start"), ("false", "ended")])
def test_a_daemon_that_does_not_start_is_reported(binary, words):
    command = [sys.executable, "-c", "import ecsd; ecsd.World([])"]
    done = subprocess.run(command, env=environment(ECSD_BIN=binary), capture_output=True, text=True)
    assert "ConnectionFailedError" in done.stderr and words in done.stderr
