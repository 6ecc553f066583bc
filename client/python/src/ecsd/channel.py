"""A Channel carries one client's calls to one world.

It also keeps the promise that this client's own writes and ticks never change an expression that it
still holds: before each, the expressions that it would change are pinned in the daemon.
"""

import os
import secrets
import threading
import weakref
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import TYPE_CHECKING, Any

from .address import Endpoint
from .blocks import Batch, Block, Convert, Undo, take_back
from .connection import Connection
from .daemon import PRIVATE_DAEMON
from .errors import StaleQueryError, UnknownEntityError
from .nodes import Node
from .wire import Params

if TYPE_CHECKING:
    from .lowering import Lazy

_TIDY_HELD_AT = 256


def private_name() -> str:
    return f"private_{secrets.token_hex(12)}"


class _ThreadState(threading.local):
    block: Block | None = None


class Channel:
    def __init__(self, connection: Connection, name: str, *, is_shared: bool) -> None:
        self.connection = connection
        self.name = name
        self.place: Params = {"world": name}  # goes with every call
        self.is_shared = is_shared  # something other than this client may tick the world
        self.keeper: Connection | None = None  # a `connection` world lives as long as this
        self.ticks = 0  # this client's calls that may have moved rows
        self.writes = 0  # those, and the ones that may have changed values
        # Held from pinning to writing, so that no other thread's expression slips in between.
        self.lock = threading.RLock()
        self._held: dict[int, weakref.ref[Lazy]] = {}  # by id, those that may read fields
        self._tidy_at = _TIDY_HELD_AT
        self._thread = _ThreadState()

    @classmethod
    def private(cls) -> "Channel":
        """To a world that is yet to be made, on the daemon at ECSD_URL or on the program's own."""
        url = os.environ.get("ECSD_URL") or PRIVATE_DAEMON.url()
        return cls(Connection(Endpoint(url)), private_name(), is_shared=False)

    def create(self, method: str, params: Params) -> Any:
        """Makes the world. If it is to end with its connection, that is not the one which carries
        the calls, since an interrupted call closes that."""
        if params.get("lifetime") != "connection":
            return self.connection.call(method, self.place | params)
        self.keeper = self.keeper or self.side_connection()
        return self.keeper.call(method, self.place | params)

    def side_connection(self) -> Connection:
        return Connection(self.connection.endpoint, reconnects=False)

    def stream(self, method: str, params: Params) -> Generator[Params, None, None]:
        """The notifications of a call that streams the world as it is now. They come on a
        connection of their own, so the daemon waits for the reader, who may make other calls."""
        self.catch_up()
        connection = self.side_connection()
        connection.start(method, {**params, **self.place, "stream": True})
        first = connection.next_notification(is_due=True)

        def contents() -> Generator[Params, None, None]:
            with closing(connection):
                message = first
                while message is not None:
                    yield message.content
                    message = connection.next_notification(is_due=True)

        return contents()

    def close(self) -> None:
        if self.keeper is not None:
            self.keeper.close()

    def catch_up(self) -> None:
        """Makes this thread's queued calls land."""
        if block := self._thread.block:
            block.catch_up()

    def read(self, method: str, params: Params, *, as_table: bool = False) -> Any:
        """A call whose result is needed now, and that must see every call before it."""
        self.catch_up()
        params |= self.place
        return self.connection.call(method, params, as_table=as_table)

    def peek(self, method: str, params: Params, *, as_table: bool = False) -> Any:
        """`read` for the client's own bookkeeping, which in a batch sees the world before it."""
        self._flush_pipeline()
        params |= self.place
        return self.connection.call(method, params, as_table=as_table)

    def get_pin(self, name: str | None, part: str) -> Any:
        self._flush_pipeline()
        return self.connection.call("get_pin", {"name": name, "part": part})

    def send(
        self,
        method: str,
        params: Params,
        convert: Convert = None,
        undos: Sequence[Undo] = (),
    ) -> Any:
        """A call that a block may queue. Returns its converted result, or else a Deferred."""
        params |= self.place
        try:
            if block := self._thread.block:
                return block.add(method, params, undos, convert)
            result = self.connection.call(method, params)
        except Exception as error:
            take_back(undos, error)
            raise
        return convert(result) if convert else result

    def write(
        self, method: str, params: Params, keys: Collection[str] | None, convert: Convert = None
    ) -> Any:
        """`send` for a call that may change the fields with these keys; None means any."""
        with self.lock:
            self.protect(keys)
            return self.send(method, params, convert)

    def tick(self, method: str, params: Params) -> Any:
        """`send` for a call that may move rows too."""
        with self.lock:
            self.expect_moves()
            return self.send(method, params)

    def expect_moves(self) -> None:
        self.protect(None)
        self.ticks += 1

    @property
    def is_queueing(self) -> bool:
        return self._thread.block is not None

    @contextmanager
    def queueing(self, kind: type[Block]) -> Iterator[None]:
        """Queues this thread's calls. Inside a batch, or its own kind, a block just joins in."""
        outer = self._thread.block
        if isinstance(outer, Batch | kind):
            yield
            return
        if outer is not None:
            outer.catch_up()
        self._thread.block = block = kind(self.connection, self.name)
        is_complete = False
        try:
            yield
            is_complete = True
        finally:
            self._thread.block = outer
            block.end(is_complete=is_complete)
        for action in block.afterwards:
            self.when_landed(action)

    def when_landed(self, action: Callable[[], object]) -> None:
        """Acts now, or else when this thread's block has ended."""
        if block := self._thread.block:
            block.afterwards.add(action)
        else:
            action()

    def hold(self, expression: "Lazy") -> None:
        with self.lock:
            self._held[id(expression)] = weakref.ref(expression)
            if len(self._held) > self._tidy_at:
                self._tidy_at = 2 * len(self._tidy_held()) + _TIDY_HELD_AT

    def protect(
        self, keys: Collection[str] | None, used: Sequence[Node] = (), spare: object = None
    ) -> list[Node]:
        """Pins the held expressions that read these fields, or by default any, but for `spare`'s.

        Those that are part of a node in `used` are returned instead, for the write itself to pin.
        """
        self.writes += 1
        if not self._held:
            return []
        endangered = [
            (node, held._rows)
            for held in self._tidy_held()
            for node in (None if held is spare else held._node, held._mask)
            if node is not None and node.reads(keys)
        ]
        left: list[Node] = []
        # Once its parts are pinned, an expression may be out of danger.
        for node, rows in sorted(endangered, key=lambda pair: pair[0].size):
            if node.reads(keys, left):
                if any(whole.contains(node) for whole in used):
                    left.append(node)
                    continue
                # Rows that are gone must not stop the write. Using the expression will say so.
                with suppress(StaleQueryError, UnknownEntityError):
                    rows.pin(node)
        return left

    def _flush_pipeline(self) -> None:
        if not isinstance(self._thread.block, Batch):
            self.catch_up()

    def _tidy_held(self) -> list["Lazy"]:
        """Forgets the dead and the pinned, unless a block may yet take their pins back."""
        kept = []
        for key, reference in list(self._held.items()):
            held = reference()
            if held is not None and (held._reads_fields() or self.is_queueing):
                kept.append(held)
            else:
                del self._held[key]
        return kept


class PastChannel(Channel):
    """Reads a world as it was at the end of a tick."""

    def __init__(self, present: Channel, tick: int) -> None:
        super().__init__(present.connection, present.name, is_shared=False)
        self.place["at"] = tick
        self._present = present  # keeps a private world alive

    def catch_up(self) -> None:
        self._present.catch_up()

    def send(
        self, method: str, params: Params, convert: Convert = None, undos: Sequence[Undo] = ()
    ) -> Any:
        if method != "count":  # which makes pins
            raise TypeError(f"the world at tick {self.place['at']} can only be read")
        return super().send(method, params, convert, undos)
