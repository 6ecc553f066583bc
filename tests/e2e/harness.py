"""A real daemon on loopback, and clients for it that share no code with ecsd's own."""

import os
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

import msgpack
import numpy as np
import pytest
from pynvim.msgpack_rpc import socket_session, tcp_session

ROOT = Path(__file__).resolve().parents[2]
CHECKED = ROOT / "build/checked/ecsd"
RELEASE = ROOT / "build/ecsd"


class RpcError(Exception):
    def __init__(self, error):
        super().__init__(*error)
        self.code, self.message, *rest = error
        self.details = rest[0] if rest else None


@contextmanager
def refused(code, *words):
    """The block must raise this error code, with all these words in its message."""
    with pytest.raises(RpcError) as raised:
        yield raised
    assert raised.value.code == code, raised.value.message
    for word in words:
        assert str(word) in raised.value.message


class Daemon:
    """`binary` is built with sanitizers unless a test measures memory. A leak fails `stop`."""

    def __init__(self, folder, *options, binary=CHECKED, before_start=None):
        self.folder = Path(folder)
        self.env = {k: v for k, v in os.environ.items() if not k.startswith("ECSD_")}
        self.env["XDG_STATE_HOME"] = str(folder)
        self.log = self.folder / "stderr.log"
        self.clients = []
        command = [binary, "--listen", "127.0.0.1:0", "--http", "off", *map(str, options)]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                command,
                env=self.env,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                preexec_fn=before_start,
            )
        self.urls = []
        while (line := self.process.stdout.readline()) != "ready\n":
            assert line.startswith("listening "), self.log.read_text()
            self.urls.append(line.split()[1])
        self.url = self.env["ECSD_URL"] = self.urls[0]
        token_file = self.folder / "ecsd/token"
        self.token = token_file.read_text().strip() if token_file.exists() else None

    @property
    def address(self):
        host, port = self.url.partition("://")[2].rsplit(":", 1)
        return host.strip("[]"), int(port)

    @property
    def http_url(self):
        """For a daemon that was started with `--http 127.0.0.1:0`."""
        return next(url for url in self.urls if url.startswith("http"))

    def client(self, world=None, *, hello=True, unix=None):
        session = socket_session(str(unix)) if unix else tcp_session(*self.address)
        self.clients.append(client := Client(session))
        if hello:
            client.hello(token=self.token)
        client.world = world
        return client

    def raw(self, *, hello=True):
        self.clients.append(client := RawClient(self.address))
        if hello:
            client.call("hello", token=self.token)
        return client

    def resident_bytes(self):
        pages = Path(f"/proc/{self.process.pid}/statm").read_text().split()[1]
        return int(pages) * os.sysconf("SC_PAGE_SIZE")

    def peak_resident_bytes(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) * 1024

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        try:
            status = self.process.wait(timeout=30)
        finally:
            self.process.kill()
            self.process.stdout.close()
            for client in self.clients:
                client.close()
        assert status == (-number if number == signal.SIGKILL else 0), self.log.read_text()


class Client:
    """pynvim's MessagePack-RPC session. Any attribute is a method; `world` goes with each call."""

    def __init__(self, session):
        self.session = session
        self.world = None
        self.is_open = True
        session.error_wrapper = RpcError

    def call(self, method, **params):
        if self.world is not None:
            params.setdefault("world", self.world)
        return self.session.request(method, params)

    def __getattr__(self, method):
        return lambda **params: self.call(method, **params)

    def make(self, *components, **data):
        """Spawns one entity, ticks, and returns its id."""
        entity = self.spawn(components=components, data=data)["entity"]
        self.update()
        return entity

    def components_of(self, entity):
        return self.get_data(entity=entity)["components"]

    def value_of(self, entity, field):
        return self.get_data(entity=entity, fields=[field])["data"][field]

    def notifications(self):
        """Those that came while a call waited, as (name, contents)."""
        pending = self.session._pending_messages
        return [(m.name, m.args[0]) for m in (pending.popleft() for _ in range(len(pending)))]

    def close(self):
        if self.is_open:
            self.is_open = False
            # pynvim leaves the socket to the garbage collector, but tests need it to go now.
            with suppress(OSError):
                self.session.loop._transport.get_extra_info("socket").shutdown(socket.SHUT_RDWR)
            self.session.close()


class RawClient:
    """A socket and a stock MessagePack library, for tests about bytes and timing."""

    def __init__(self, address):
        self.socket = socket.create_connection(address, timeout=30)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.unpacker = msgpack.Unpacker(max_buffer_size=0, strict_map_key=False)

    def send(self, method, msgid=1, **params):
        self.socket.sendall(request(method, msgid, **params))

    def wait_for_reply(self):
        """Returns once the daemon has started to answer, having read nothing."""
        self.socket.recv(1, socket.MSG_PEEK)

    def receive(self):
        """The next message, or None if the daemon closed the connection."""
        while True:
            for message in self.unpacker:
                return message
            if not (data := self.socket.recv(1 << 20)):
                return None
            self.unpacker.feed(data)

    def result(self):
        _, _, error, result = self.receive()
        if error is not None:
            raise RpcError(error)
        return result

    def call(self, method, **params):
        self.send(method, **params)
        return self.result()

    def call_each(self, method, all_params):
        """Calls a method once for each, a few hundred at a time."""
        requests = (request(method, **params) for params in all_params)
        while some := list(islice(requests, 256)):
            self.socket.sendall(b"".join(some))
            for _ in some:
                self.result()

    def close(self):
        self.socket.close()


def request(method, msgid=1, **params):
    return msgpack.packb([0, msgid, method, [params]])


def ids(packed):
    return np.frombuffer(packed, np.int64)


def result_ids(result):
    return ids(b"".join(part["ids"] for part in result["slices"]))


def column(result, name):
    """One field of a query's result, over all the slices that have it."""
    (field,) = (field for field in result["fields"] if field["name"] == name)
    parts = [part["columns"][name] for part in result["slices"] if name in part["columns"]]
    if field["dtype"] in ("str", "object"):
        return [value for part in parts for value in part]
    dtype = "uint64" if field["dtype"] == "entity" else field["dtype"]
    return np.frombuffer(b"".join(parts), dtype).reshape(-1, *field["shape"])


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
