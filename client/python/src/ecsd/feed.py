"""What subscriptions and observers share: a connection of their own, read at the caller's pace.

The daemon merges or counts what a slow reader has not taken, so nothing piles up in the client.
"""

import time
from collections import deque
from collections.abc import Iterator
from typing import Any, Generic, TypeVar

from .channel import Channel
from .errors import error_from_wire
from .wire import Params

Item = TypeVar("Item")
SomeFeed = TypeVar("SomeFeed", bound="Feed[Any]")


class Feed(Generic[Item]):
    """An endless iterator, which waits for each item. It is for one thread at a time."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel  # keeps a private world alive
        self._connection = channel.side_connection()
        self._ready: deque[Item] = deque()
        self._is_closed = False  # by its reader or its world's end, not by a lost connection

    def poll(self, timeout: float | None = 0) -> Item | None:
        """The next item, or None if none comes within `timeout` seconds; None waits for ever."""
        deadline = None if timeout is None else time.monotonic() + timeout
        while not self._ready:
            if not self._receive(None if deadline is None else deadline - time.monotonic()):
                return None
        return self._ready.popleft()

    def pending(self) -> Iterator[Item]:
        """The items of all the ticks that have ended by now."""
        # A reply follows what was sent before it. What the daemon has held back for a slow reader
        # goes out once that has been read, and so before a second reply.
        self._connection.call("ping", {})
        if self._connection.notifications:
            self._connection.call("ping", {})
        while self._ready or self._connection.notifications:
            if self._ready:
                yield self._ready.popleft()
            else:
                self._receive(0)

    def close(self) -> None:
        self._is_closed = True
        self._connection.close()

    def __iter__(self) -> Iterator[Item]:
        return self

    def __next__(self) -> Item:
        while (item := self.poll(None)) is None:
            pass
        return item

    def __enter__(self: SomeFeed) -> SomeFeed:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _start(self, method: str, params: Params) -> Any:
        self._channel.catch_up()
        return self._connection.call(method, params | self._channel.place)["subscription"]

    def _receive(self, timeout: float | None) -> bool:
        message = self._connection.next_notification(timeout)
        if message is None:
            return False
        if message.name == "ended":
            self.close()
            raise error_from_wire(*message.content["error"])
        self._take(message.content)
        return True

    def _take(self, content: Params) -> None:
        """Adds to `_ready` whatever a notification completes."""
        raise NotImplementedError
