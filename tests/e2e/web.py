"""Stock HTTP and WebSocket clients, pointed at a daemon's HTTP listener."""

import http.client
import json
import socket

import msgpack
from certificates import trusting
from harness import RawClient, RpcError
from websockets.sync.client import connect

HTTP = ("--memory", "--http", "127.0.0.1:0")


def http_address(daemon):
    host, port = daemon.http_url.partition("://")[2].split(":")
    return host, int(port)


class HttpClient:
    """Keeps its connection for as long as the daemon does."""

    def __init__(self, daemon):
        address = http_address(daemon)
        self.connection = (
            http.client.HTTPSConnection(*address, timeout=30, context=trusting())
            if daemon.http_url.startswith("https:")
            else http.client.HTTPConnection(*address, timeout=30)
        )
        self.token = daemon.token
        daemon.clients.append(self.connection)

    def send(self, method, path, body=None, **headers):
        """Returns the response, with its body in `text`. A header that is None is left out."""
        headers = {"Authorization": f"Bearer {self.token}"} | headers
        headers = {name: value for name, value in headers.items() if value is not None}
        self.connection.request(method, path, body, headers)
        response = self.connection.getresponse()
        response.text = response.read().decode()
        return response

    def post(self, body):
        return json.loads(self.send("POST", "/rpc", json.dumps(body)).text)

    def call(self, method, **params):
        reply = self.post({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        if "error" in reply:
            raise RpcError([reply["error"]["data"]["code"], reply["error"]["message"]])
        return reply["result"]


class WebSocketClient(RawClient):
    """A RawClient whose socket is a WebSocket."""

    def __init__(self, daemon, *, path="/rpc", hello=True, **options):
        url = daemon.http_url.replace("http", "ws") + path
        options["ssl"] = trusting() if url.startswith("wss:") else None
        self.websocket = connect(url, proxy=None, ping_interval=None, close_timeout=0.1, **options)
        self.socket = self
        self.sendall = self.websocket.send
        self.close = self.websocket.close
        self.unpacker = msgpack.Unpacker(max_buffer_size=0)
        daemon.clients.append(self)
        if hello:
            self.call("hello", token=daemon.token)

    def wait_for_reply(self):
        self.unpacker.feed(self.recv(1))

    def recv(self, _bytes):
        return self.websocket.recv(timeout=30)


def exchange_bytes(daemon, data):
    """Sends bytes as they are, and returns all that comes back until the daemon closes."""
    with socket.create_connection(http_address(daemon), timeout=30) as plain:
        plain.sendall(data)
        received = b""
        try:
            while piece := plain.recv(1 << 16):
                received += piece
        except ConnectionResetError:
            pass
        return received
