"""Finding a daemon and its token."""

import ipaddress
import os
import socket
from pathlib import Path
from urllib.parse import urlsplit

DEFAULT_URL = "tcp://127.0.0.1:7327"


def dial(url: str, timeout: float) -> socket.socket:
    if url.lower().startswith("unix:"):
        return _dial_unix(url[len("unix:") :].removeprefix("//"), timeout)
    connected = socket.create_connection(_host_and_port(url), timeout)
    connected.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    connected.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    return connected


def _dial_unix(path: str, timeout: float) -> socket.socket:
    with socket.socket(socket.AF_UNIX) as attempt:
        attempt.settimeout(timeout)
        attempt.connect(path)
        return attempt.dup()


def _host_and_port(url: str) -> tuple[str, int]:
    parts = urlsplit(url if "://" in url else f"tcp://{url}")
    if parts.scheme != "tcp" or not parts.hostname or not parts.port or parts.path.strip("/"):
        raise ValueError(f"expected tcp://HOST:PORT or unix:///PATH, got {url!r}")
    return parts.hostname, parts.port


def find_token(connected: socket.socket) -> str | None:
    """ECSD_TOKEN, or else the local daemon's token, which never goes to another machine."""
    if token := os.environ.get("ECSD_TOKEN"):
        return token.strip()
    if connected.family == socket.AF_UNIX:
        return None
    if not ipaddress.ip_address(connected.getpeername()[0]).is_loopback:
        return None
    state = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state"
    path = Path(state, "ecsd/token")
    return path.read_text("utf-8-sig").strip() if path.exists() else None
