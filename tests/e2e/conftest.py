import itertools
import os
import subprocess

import pytest
from harness import CHECKED, Daemon

COMPONENTS = [
    {"name": "Position", "fields": [{"name": "position", "dtype": "float32", "shape": [3]}]},
    {
        "name": "Velocity",
        "fields": [{"name": "velocity", "dtype": "float32", "shape": [3], "default": 0}],
    },
    {"name": "Health", "fields": [{"name": "hp", "dtype": "int32", "default": 100}]},
    {"name": "Label", "fields": [{"name": "text", "dtype": "str", "default": ""}]},
    {"name": "Frozen"},
    {"name": "Burning"},
]
world_numbers = itertools.count()


@pytest.fixture
def start_daemon(tmp_path):
    """Starts daemons with the given options, and stops those that are left."""
    started = []

    def start(*options, folder=tmp_path, **settings):
        started.append(Daemon(folder, *options, **settings))
        return started[-1]

    yield start
    for daemon in started:
        for client in daemon.clients:
            client.close()
        if daemon.process.returncode is None:
            daemon.stop()


@pytest.fixture
def complaint(tmp_path):
    """What a daemon that must not start says."""

    def run(*options, listen="127.0.0.1:0"):
        done = subprocess.run(
            [CHECKED, "--memory", "--listen", listen, "--http", "off", *options],
            env=os.environ | {"XDG_STATE_HOME": str(tmp_path)},
            capture_output=True,
            text=True,
            timeout=30,
        )
        assert done.returncode in (1, 2), done.stderr
        assert "ready" not in done.stdout
        return done.stderr

    return run


@pytest.fixture
def daemon(start_daemon):
    """A daemon for one test."""
    return start_daemon("--memory")


@pytest.fixture(scope="module")
def shared_daemon(tmp_path_factory):
    daemon = Daemon(tmp_path_factory.mktemp("daemon"), "--memory")
    yield daemon
    daemon.stop()


@pytest.fixture
def world(shared_daemon):
    """A client in a fresh world that has the usual components."""
    client = shared_daemon.client(f"world{next(world_numbers)}")
    client.create_world(components=COMPONENTS, lifetime="connection")
    yield client
    client.close()


@pytest.fixture
def other(shared_daemon, world):
    """A second client in that world."""
    client = shared_daemon.client(world.world)
    yield client
    client.close()


@pytest.fixture(scope="module")
def limits(shared_daemon):
    return shared_daemon.client().hello()["limits"]
