"""MessagePack-RPC on one socket. Large arrays are sent from, and read into, their own memory."""

import os
import select
import socket
import time
import weakref
from collections.abc import Callable
from typing import Any, TypeAlias

import msgpack
import numpy as np

from .arrays import DTYPES, ID, OBJECT, Array, bytes_of, from_column
from .errors import CallTimeoutError, ConnectionFailedError

REQUEST, RESPONSE, NOTIFICATION = 0, 1, 2
CLOSED = "the daemon closed the connection"

Params: TypeAlias = dict[str, Any]
Buffer: TypeAlias = bytes | memoryview

# Waking from sleep costs more than most calls take, so a reply is polled for this long first.
_POLL_SECONDS = 200e-6 if (os.cpu_count() or 1) > 1 else 0
_RECEIVE_BYTES = 256 << 10
_HEADER_BYTES = 4 << 10  # what is read ahead when a large bin may follow
_COPY_BYTES = 16 << 10  # a smaller array is quicker to copy than to send on its own
_BIN_LENGTH_BYTES = {0xC4: 1, 0xC5: 2, 0xC6: 4}
_MOST_BUFFERS = 512
_HANG_UP = getattr(select, "POLLRDHUP", select.POLLHUP)  # only Linux has the first

# Stands in the packed request for a large array. No data can contain it, but by guessing.
_GAP = os.urandom(16)
_PACKED_GAP = msgpack.packb(_GAP)


class Encoder:
    """Packs requests. An ndarray becomes a bin."""

    def __init__(self) -> None:
        large: list[memoryview] = []

        def convert(value: Any) -> Any:
            if isinstance(value, np.generic):
                return value.item()
            if not isinstance(value, np.ndarray):
                if isinstance(value, int) or not hasattr(type(value), "__index__"):
                    raise TypeError(f"MessagePack cannot hold {value!r:.60}")
                return value.__index__()
            if value.dtype.kind not in "biuf":
                return value.tolist()
            if value.nbytes < _COPY_BYTES:
                return value.tobytes()
            large.append(bytes_of(value))
            return _GAP

        self._large = large
        self._pack = msgpack.Packer(default=convert).pack

    def request(self, msgid: int, method: str, params: Params) -> list[Buffer]:
        """The buffers borrow the large arrays among `params`."""
        try:
            packed = self._pack((REQUEST, msgid, method, (params,)))
            if not self._large:
                return [packed]
            *heads, tail = packed.split(_PACKED_GAP)
            buffers: list[Buffer] = []
            for head, data in zip(heads, self._large, strict=True):
                buffers += head + b"\xc6" + len(data).to_bytes(4, "big"), data
            return [*buffers, tail]
        finally:
            self._large.clear()


class Wire:
    """After any exception its place in the stream is unknown, and it must be closed."""

    def __init__(self, connected: socket.socket, timeout: float | None) -> None:
        connected.setblocking(False)
        self.timeout = timeout
        self.close = weakref.finalize(self, connected.close)
        self._socket = connected
        self._readable = select.poll()
        self._readable.register(connected, select.POLLIN)
        self._unpacker = msgpack.Unpacker(max_buffer_size=0, strict_map_key=False)
        self._scratch = np.empty(_RECEIVE_BYTES, np.uint8).data
        self._fed_bytes = 0

    def send(self, buffers: list[Buffer]) -> None:
        done = 0
        while done < len(buffers):
            try:
                sent = self._socket.sendmsg(buffers[done : done + _MOST_BUFFERS])
            except BlockingIOError:
                if self._wait_to_send():
                    self._fill(_RECEIVE_BYTES)
                continue
            while done < len(buffers) and sent >= len(buffers[done]):
                sent -= len(buffers[done])
                done += 1
            if sent:
                buffers[done] = memoryview(buffers[done])[sent:]

    def has_input(self, seconds: float | None = 0) -> bool:
        """Whether a message has started to arrive, or does within this time."""
        milliseconds = None if seconds is None else max(seconds, 0) * 1000
        return self._buffered_bytes() > 0 or bool(self._readable.poll(milliseconds))

    def is_hung_up(self) -> bool:
        """Whether the daemon has closed its end, even behind messages that are still unread."""
        watched = select.poll()
        watched.register(self._socket, _HANG_UP)
        return bool(watched.poll(0))

    def receive(self) -> Any:
        """The next message."""
        return self._pull(self._unpacker.unpack, _RECEIVE_BYTES)

    def receive_table(self) -> Any:
        """The next message. If it is a result, then that of a `query`, in which `ids` and
        `columns`, with whole arrays, take the place of `slices`."""
        size = self._pull(self._unpacker.read_array_header)
        kind, key, content = self._value(), self._value(), self._value()
        if size == 3:
            return [kind, key, content]
        return [kind, key, content, self._table() if content is None else self._value()]

    def _table(self) -> dict[str, Any]:
        table = {}
        for _ in range(self._pull(self._unpacker.read_map_header) - 1):
            key = self._value()
            table[key] = self._value()
        self._value()  # "slices", which is the last key
        count = table["count"]
        table["ids"] = np.empty(count, ID)
        table["columns"] = {
            field["name"]: np.empty((count, *field["shape"]), DTYPES[field["dtype"]])
            for field in table["fields"]
        }
        start = 0
        for _ in range(self._pull(self._unpacker.read_array_header)):
            start = self._slice(table, start)
        return table

    def _slice(self, table: dict[str, Any], start: int) -> int:
        end = start
        for _ in range(self._pull(self._unpacker.read_map_header)):
            key = self._value()
            if key == "count":
                end += self._value()
            elif key == "ids":
                self._column(table["ids"][start:end])
            elif key == "columns":
                for _ in range(self._pull(self._unpacker.read_map_header)):
                    self._column(table["columns"][self._value()][start:end])
            else:
                self._value()
        return end

    def _column(self, rows: Array) -> None:
        if rows.dtype == OBJECT:
            rows[:] = from_column(self.receive(), OBJECT)
            return
        length_bytes = _BIN_LENGTH_BYTES[self._bytes(1)[0]]
        if int.from_bytes(self._bytes(length_bytes), "big") != rows.nbytes:
            raise ConnectionError("a column has the wrong size")
        place = bytes_of(rows)
        done = min(self._buffered_bytes(), len(place))
        place[:done] = self._unpacker.read_bytes(done)
        while done < len(place):
            done += self._read_into(place[done:])

    def _value(self) -> Any:
        return self._pull(self._unpacker.unpack)

    def _bytes(self, count: int) -> Any:
        while self._buffered_bytes() < count:
            self._fill(_HEADER_BYTES)
        return self._unpacker.read_bytes(count)

    def _pull(self, parse: Callable[[], Any], read_ahead: int = _HEADER_BYTES) -> Any:
        if self._buffered_bytes() == 0:
            self._fill(read_ahead)
        while True:
            try:
                return parse()
            except msgpack.OutOfData:
                self._fill(read_ahead)

    def _buffered_bytes(self) -> int:
        return self._fed_bytes - int(self._unpacker.tell())

    def _fill(self, most_bytes: int) -> None:
        self._feed(self._read_into(self._scratch[:most_bytes]))

    def _feed(self, count: int) -> None:
        self._unpacker.feed(self._scratch[:count])
        self._fed_bytes += count

    def _read_into(self, place: memoryview) -> int:
        deadline = time.perf_counter() + _POLL_SECONDS
        while not self._readable.poll(0):
            if time.perf_counter() > deadline:
                self._wait(self._readable)
                break
            os.sched_yield()
        if count := self._socket.recv_into(place):
            return count
        raise ConnectionFailedError(CLOSED)

    def _wait_to_send(self) -> bool:
        """Returns whether to read first: the daemon stops reading while its replies go unread."""
        either = select.poll()
        either.register(self._socket, select.POLLIN | select.POLLOUT)
        return bool(self._wait(either) & select.POLLIN)

    def _wait(self, watched: "select.poll") -> int:
        for _, events in watched.poll(None if self.timeout is None else self.timeout * 1000):
            return events
        raise CallTimeoutError(f"the daemon was silent for {self.timeout:g} seconds")
