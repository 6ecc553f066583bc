"""Runs the pasture on a daemon of its own, kills that in mid-run, and compares two policies."""

import argparse
import subprocess
import tempfile
import threading
from contextlib import closing
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlencode

import ecsd
import pasture
from controller import POLICIES, census, play_turn

BUILD = Path(__file__).resolve().parents[3] / "build"


class Daemon:
    """It comes back on the ports that it first got, so its clients find it again."""

    def __init__(self, folder: Path, page_origin: str) -> None:
        self.token_file = folder / "token"
        self.urls = {"tcp": "tcp://127.0.0.1:0", "http": "http://127.0.0.1:0"}
        self._options = ["--data", str(folder / "data"), "--token-file", str(self.token_file)]
        self._options += ["--allow-origin", page_origin, "--exit-with-stdin"]
        self.start()

    def start(self) -> None:
        tcp, http = (url.split("//")[1] for url in self.urls.values())
        command = [str(BUILD / "ecsd"), "--listen", tcp, "--http", http, *self._options]
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True)
        for line in self._process.stdout or ():
            if line == "ready\n":
                return
            url = line.split()[1]
            self.urls[url.split(":")[0]] = url
        raise SystemExit("the daemon did not start")

    def close(self) -> None:
        """As `kill -9` does: the daemon gets no chance to save anything."""
        self._process.kill()
        self._process.communicate()


class QuietHandler(SimpleHTTPRequestHandler):
    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        """Only errors are logged."""


def serve_page() -> str:
    handler = partial(QuietHandler, directory=str(BUILD / "predators"))
    server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def play(world: ecsd.World, policy: str, turns: int) -> None:
    for _ in range(turns):
        play_turn(world, policy)


def run(daemon: Daemon, page: str, turns: int) -> None:
    client = ecsd.connect(daemon.urls["tcp"], token=daemon.token_file.read_text().strip())
    world = pasture.create(client)
    print(f"start: {census(world)}")
    invitation = {"daemon": daemon.urls["http"], "ticket": client.call("issue_ticket")["ticket"]}
    input(f"open {page}/#{urlencode(invitation)} within a minute, and press Enter\n")

    play(world, "greedy", turns)
    print(f"killed: {census(world)}, digest {world.digest()}")
    daemon.close()
    daemon.start()
    print(f"restarted: {census(world)}, digest {world.digest()}")

    forks = {policy: world.fork(policy, lifetime="memory") for policy in POLICIES}
    for _ in range(turns):
        for policy, fork in forks.items():
            play_turn(fork, policy)
    for policy, fork in forks.items():
        print(f"{policy}: {census(fork)}, digest {fork.digest()}")

    play(world, "greedy", turns)
    print(f"pasture: {census(world)}, digest {world.digest()}")
    input("press Enter to end\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=40, help="before the restart, and after it")
    turns = parser.parse_args().turns
    page = serve_page()
    with tempfile.TemporaryDirectory() as folder, closing(Daemon(Path(folder), page)) as daemon:
        run(daemon, page, turns)


if __name__ == "__main__":
    main()
