"""A Connection matches requests with replies, for any number of threads.

Whatever interrupts a call (a time-out, Ctrl-C, a broken socket) closes the socket, and the next
call opens a new one. So no call can read another's reply, or follow half of another's request.
A socket that the daemon closed between two calls, as in a restart, is replaced before anything is
sent on it, so that call does not fail.
"""

import os
import threading
import time
import weakref
from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple

from .address import Endpoint, dial
from .errors import ConnectionFailedError, EcsdError, error_from_wire
from .wire import NOTIFICATION, RESPONSE, Buffer, Encoder, Params, Wire

PROTOCOL = 1
_GREETING_SECONDS = 10.0
# No daemon restarts faster, so calls that follow each other closely are spared a system call.
_IDLE_SECONDS = 1e-3


class Notification(NamedTuple):
    name: str
    content: dict[str, Any]


class Connection:
    """With `reconnects` false it ends with its first socket, as a subscription does."""

    def __init__(self, endpoint: Endpoint, *, reconnects: bool = True) -> None:
        self.endpoint = endpoint
        self.notifications: deque[Notification] = deque()
        # Any thread, and the garbage collector, may add to this. It goes out with the next call.
        self.unused_pins: list[str] = []
        self._reconnects = reconnects
        self._lock = threading.RLock()
        self._encoder = Encoder()
        self._is_busy = False
        self._idle_at = 0.0
        self._wire: Wire | None = self._open()
        _connections.add(self)

    def call(self, method: str, params: Params, *, as_table: bool = False) -> Any:
        """Returns the result or raises the error. `as_table` is for `query`; see Wire."""
        with self._lock:
            request = self._encoder.request(0, method, params)
            _, _, error, result = self._exchange(request, 1, as_table)[0]
        if error is not None:
            raise error_from_wire(*error)
        return result

    def encode(self, method: str, params: Params) -> bytes:
        """A request for `call_all`, with its values as they are now."""
        with self._lock:
            return b"".join(self._encoder.request(0, method, params))

    def call_all(self, requests: Sequence[bytes]) -> list[Any]:
        """Sends without waiting. Returns for each request its result, or an EcsdError."""
        with self._lock:
            replies = self._exchange([b"".join(requests)], len(requests), False)
        return [error_from_wire(*error) if error else result for _, _, error, result in replies]

    def start(self, method: str, params: Params) -> None:
        """Sends a request, and leaves `next_notification` to read up to its reply."""
        with self._lock:
            self._exchange(self._encoder.request(0, method, params), 0, False)

    def next_notification(
        self, timeout: float | None = None, *, is_due: bool = False
    ) -> Notification | None:
        """None if none comes in time, or a reply comes first. Other threads wait meanwhile.

        If a message `is_due`, silence is an error once the connection's own time-out has passed.
        """
        with self._lock:
            if self.notifications:
                return self.notifications.popleft()
            wire = self._ready_wire()
            if not is_due and not wire.has_input(timeout):
                return None
            self._is_busy = True
            try:
                kind, name, content, *_ = wire.receive()
            except OSError as error:
                raise self._failure(error) from None
            self._is_busy = False
        if kind == NOTIFICATION:
            return Notification(name, content[0])
        if content is not None:
            raise error_from_wire(*content)
        return None

    def close(self) -> None:
        self._reconnects = False
        self._drop_wire()

    def _exchange(self, buffers: list[Buffer], count: int, as_table: bool) -> list[Any]:
        if time.monotonic() > self._idle_at and self._reconnects:
            self._drop_wire_if_hung_up()
        wire = self._wire
        if wire is None or self._is_busy:
            wire = self._ready_wire()
        replies: list[Any] = []
        self._is_busy = True
        try:
            if unpins := self.unused_pins and self._take_unused_pins():
                buffers[:0] = self._encoder.request(0, "unpin", {"names": unpins})
            wire.send(buffers)
            if unpins:
                self._reply(wire, False)
            while len(replies) < count:
                replies.append(self._reply(wire, as_table))
        except BaseException as error:
            self._drop_wire()
            if isinstance(error, OSError):
                raise self._failure(error) from None
            raise
        self._is_busy = False
        self._idle_at = time.monotonic() + _IDLE_SECONDS
        return replies

    def _reply(self, wire: Wire, as_table: bool) -> Any:
        while True:
            message = wire.receive_table() if as_table else wire.receive()
            if message[0] == RESPONSE:
                return message
            self.notifications.append(Notification(message[1], message[2][0]))

    def _take_unused_pins(self) -> list[str]:
        return [self.unused_pins.pop() for _ in range(len(self.unused_pins))]

    def _ready_wire(self) -> Wire:
        # Still busy means that an exchange was cut short, perhaps even in its clean-up.
        if self._is_busy:
            self._drop_wire()
            self._is_busy = False
        if self._wire is None:
            if not self._reconnects:
                raise ConnectionFailedError(f"the connection to {self.endpoint.url} is closed")
            self._wire = self._open()
        return self._wire

    def _drop_wire(self) -> None:
        wire, self._wire = self._wire, None
        if wire is not None:
            wire.close()

    def _drop_wire_if_hung_up(self) -> None:
        if self._wire is not None and self._wire.is_hung_up():
            self._drop_wire()

    def _open(self) -> Wire:
        url, timeout = self.endpoint.url, self.endpoint.timeout
        try:
            wire, token = dial(self.endpoint, timeout or _GREETING_SECONDS)
            wire.send(self._encoder.request(0, "hello", {"token": token}))
            reply = wire.receive()
        except OSError as error:
            raise self._failure(error) from None
        match reply:
            case [1, 0, None, {"server": "ecsd", "protocol": protocol}] if protocol == PROTOCOL:
                wire.timeout = timeout
                return wire
            case [1, 0, [str(code), str(message), *_], None]:
                raise error_from_wire(code, message)
        raise ConnectionFailedError(f"{url} is not an ecsd daemon with protocol {PROTOCOL}")

    def _failure(self, error: OSError) -> EcsdError:
        kind = type(error) if isinstance(error, EcsdError) else ConnectionFailedError
        return kind(f"{self.endpoint.url}: {error.strerror or error}")

    def _leave_to_parent(self) -> None:
        self._lock = threading.RLock()
        self._drop_wire()


_connections: "weakref.WeakSet[Connection]" = weakref.WeakSet()


def _after_fork() -> None:
    for connection in _connections:
        connection._leave_to_parent()


os.register_at_fork(after_in_child=_after_fork)
