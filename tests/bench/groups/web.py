"""Rows 6 and 7 through WebSocket, JSON-RPC and the TypeScript client, beside plain TCP.

The first three send requests that are already encoded, so they time the daemon and the socket.
"""

import http.client
import json
import os
import socket
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import msgpack
from group import Row, main, median_ns, report

DAEMON = "--memory --no-auth --http 127.0.0.1:0"
COUNT = 1_000_000
DEPTH = 256
VECTOR = {"dtype": "float32", "shape": [3]}
READ = {"match": "Position, Velocity", "ids": False}
WRITES = [{"entity": 1 + i * 3889, "data": {"position": [i, 0.5, 2.25]}} for i in range(DEPTH)]
UPGRADE = (
    b"GET /rpc HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
    b"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
)


def encode(method: str, *calls: object) -> bytes:
    return b"".join(msgpack.packb([0, 0, method, [params]]) for params in calls)


class Tcp:
    def __init__(self, variable: str = "ECSD_URL") -> None:
        url = urlsplit(os.environ[variable])
        self.socket = socket.create_connection((url.hostname, url.port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.input = self.socket.makefile("rb")

    def frame(self, requests: bytes) -> bytes:
        return requests

    def receive(self, into: memoryview) -> None:
        self.input.readinto(into)

    def call(self, method: str, **params: object) -> bytes:
        """The whole response, as it came."""
        self.socket.sendall(encode(method, params))
        unpacker, response = msgpack.Unpacker(max_buffer_size=0), bytearray()
        while (message := next(unpacker, None)) is None:
            unpacker.feed(piece := self.input.read1(1 << 20))
            response += piece
        assert message[2] is None, message[2]
        return bytes(response)

    def exchange_ns(self, requests: bytes, expected: bytes, rounds: int) -> float:
        framed, replies = self.frame(requests), bytearray(len(expected))

        def exchange() -> None:
            self.socket.sendall(framed)
            self.receive(memoryview(replies))

        elapsed_ns = median_ns(exchange, rounds)
        assert replies == expected
        return elapsed_ns


class WebSocket(Tcp):
    def __init__(self) -> None:
        super().__init__("BENCH_HTTP_URL")
        self.socket.sendall(UPGRADE)
        while self.input.readline() != b"\r\n":
            pass

    def frame(self, requests: bytes) -> bytes:
        size = len(requests)
        length = bytes([0x80 | size]) if size < 126 else b"\xfe" + size.to_bytes(2, "big")
        return b"\x82" + length + b"\x55" * 4 + bytes(byte ^ 0x55 for byte in requests)

    def receive(self, into: memoryview) -> None:
        while into:
            size = self.input.read(2)[1]
            if size >= 126:
                size = int.from_bytes(self.input.read(2 if size == 126 else 8), "big")
            into = into[self.input.readinto(into[:size]) :]


def post_ns(method: str, calls: list[object], evidence: bytes, times: int, rounds: int) -> float:
    connection = http.client.HTTPConnection(urlsplit(os.environ["BENCH_HTTP_URL"]).netloc)
    body = json.dumps([{"id": 0, "method": method, "params": params} for params in calls]).encode()
    responses = []

    def post() -> None:
        connection.request("POST", "/rpc", body)
        responses.append(connection.getresponse().read())

    elapsed_ns = median_ns(post, rounds)
    assert responses[-1].count(evidence) == times
    return elapsed_ns


def row_web() -> None:
    tcp, websocket = Tcp(), WebSocket()
    components = [
        {"name": name, "fields": [{"name": name.lower(), **VECTOR}]}
        for name in ("Position", "Velocity")
    ]
    data = {"position": [12.345, -0.1, 7e-3], "velocity": [1.5, 0.25, -3]}
    tcp.call("register", components=components)
    tcp.call("spawn", components=["Position", "Velocity"], count=COUNT, data=data)
    tcp.call("update")
    script = Path("build/js/tests/bench/support/client.js")
    clients = json.loads(subprocess.check_output(["node", script]))

    read = encode("query", READ), tcp.call("query", **READ), 15
    reads = {"WebSocket": websocket.exchange_ns(*read)}
    reads["JSON"] = post_ns("query", [READ], b"[1.5,0.25,-3.0]", COUNT, 3)
    reads |= {name: figures["read"] for name, figures in clients.items()}
    plain_ns = tcp.exchange_ns(*read)
    for name, read_ns in reads.items():
        report(f"Read all, {name}", "ns", read_ns / COUNT, "TCP", plain_ns / COUNT)

    write = encode("set_data", *WRITES), tcp.call("set_data", **WRITES[0]) * DEPTH, 501
    writes = {"WebSocket": websocket.exchange_ns(*write)}
    writes["JSON"] = post_ns("set_data", [*WRITES], b'{"count":1}', DEPTH, 201)
    writes |= {name: figures["write"] for name, figures in clients.items()}
    plain_ns = tcp.exchange_ns(*write)
    for name, write_ns in writes.items():
        report(f"set_data, 256 pipelined, {name}", "ns", write_ns / DEPTH, "TCP", plain_ns / DEPTH)


main([Row("wide-web", row_web, DAEMON)])
