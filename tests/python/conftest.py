import itertools
from contextlib import contextmanager
from types import SimpleNamespace

import ecsd
import pytest
from harness import Daemon
from scene import COMPONENTS, populate, populated

world_numbers = itertools.count()


@pytest.fixture(scope="session", autouse=True)
def daemon(tmp_path_factory):
    """Serves every world of the run, through ECSD_URL and its token file."""
    daemon = Daemon(tmp_path_factory.mktemp("daemon"), "--memory")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ECSD_URL", daemon.url)
        patch.setenv("XDG_STATE_HOME", str(daemon.folder))
        patch.delenv("ECSD_TOKEN", raising=False)
        yield daemon
    daemon.stop()


@pytest.fixture
def world():
    with populated() as world:
        yield world


@pytest.fixture
def shared():
    """The same world through two clients."""
    name = f"shared{next(world_numbers)}"
    with ecsd.connect() as one, ecsd.connect() as other:
        mine = one.world(name, COMPONENTS, lifetime="connection")
        populate(mine)
        yield mine, other.world(name, COMPONENTS)


@pytest.fixture
def calls(monkeypatch):
    """Records the methods that are called in a block, and the bytes that move both ways."""

    @contextmanager
    def recording():
        seen = SimpleNamespace(methods=[], bytes=0)
        encode = ecsd.wire.Encoder.request

        def request(self, msgid, method, params):
            seen.methods += [method] * (method != "unpin")
            return encode(self, msgid, method, params)

        def moved():
            stats = client.call("stats")
            return stats["received_bytes"] + stats["sent_bytes"]

        with ecsd.connect() as client:
            before = moved()
            with monkeypatch.context() as patch:
                patch.setattr(ecsd.wire.Encoder, "request", request)
                yield seen
            seen.bytes = moved() - before

    return recording
