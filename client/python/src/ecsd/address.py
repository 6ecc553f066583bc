"""Finding a daemon and its token."""

import ipaddress
import os
import socket
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from .errors import ConnectionFailedError
from .wire import Wire

DEFAULT_URL = "tcp://127.0.0.1:7327"


class Endpoint(NamedTuple):
    url: str
    token: str | None = None
    timeout: float | None = None
    ca_file: str | None = None

    def __repr__(self) -> str:
        return f"Endpoint({self.url!r})"  # a traceback must not show the token


def dial(endpoint: Endpoint, timeout: float) -> tuple[Wire, str | None]:
    """Returns a connection, and the token to send on it."""
    url = endpoint.url
    token = endpoint.token or os.environ.get("ECSD_TOKEN", "").strip() or None
    if url.lower().startswith("unix:"):
        return Wire(_dial_unix(url[len("unix:") :].removeprefix("//"), timeout), timeout), token
    scheme, host, port = _parse(url)
    with socket.create_connection((host, port), timeout) as connected:
        connected.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connected.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        if _is_loopback(connected):
            token = token or _read_local_token()
        elif token and scheme != "tls":
            raise ConnectionFailedError("a token would leave this machine in the clear; use tls://")
        if scheme != "tls":
            return Wire(connected.dup(), timeout), token
        from .tls import TlsWire, shake_hands

        ca_file = endpoint.ca_file or os.environ.get("ECSD_CA_FILE") or None
        return TlsWire(shake_hands(connected, host, ca_file), timeout), token


def _dial_unix(path: str, timeout: float) -> socket.socket:
    with socket.socket(socket.AF_UNIX) as attempt:
        attempt.settimeout(timeout)
        attempt.connect(path)
        return attempt.dup()


def _parse(url: str) -> tuple[str, str, int]:
    parts = urlsplit(url if "://" in url else f"tcp://{url}")
    scheme, host, port = parts.scheme, parts.hostname, parts.port
    if scheme not in ("tcp", "tls") or not host or not port or parts.path.strip("/"):
        raise ValueError(f"expected tcp://HOST:PORT, tls://HOST:PORT or unix:///PATH, got {url!r}")
    return scheme, host, port


def _is_loopback(connected: socket.socket) -> bool:
    return ipaddress.ip_address(connected.getpeername()[0]).is_loopback


def _read_local_token() -> str | None:
    state = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state"
    path = Path(state, "ecsd/token")
    return path.read_text("utf-8-sig").strip() if path.exists() else None
