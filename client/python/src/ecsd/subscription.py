"""Following a query: as deltas, or as a local copy in numpy arrays."""

from typing import Any, NamedTuple

import numpy as np

from .arrays import ID, Array, from_column
from .channel import Channel
from .errors import ConnectionFailedError, UnknownFieldError
from .feed import Feed
from .field import Field
from .schema import Schema
from .tables import Columns, Slice, decode_slice, described_fields
from .wire import Params

_SLOT_MASK = (1 << 32) - 1


class Delta(NamedTuple):
    """Apply `left` first. A slice in `changed` may have only some of the fields."""

    tick: int
    left: Array
    entered: list[Slice]
    changed: list[Slice]


class Subscription(Feed[Delta]):
    """A Delta with every row, and then one for each tick that changes them. For a slow reader the
    daemon merges ticks."""

    def __init__(self, channel: Channel, schema: Schema, request: Params) -> None:
        super().__init__(channel)
        self._schema = schema
        self._request = request
        self._fields: dict[str, Field] = {}
        self._parts: list[Params] = []
        self._start("subscribe", request)

    def _renewed(self) -> "Subscription":
        return Subscription(self._channel, self._schema, self._request)

    def _take(self, content: Params) -> None:
        if "fields" in content:
            self._fields = described_fields(self._schema, content["fields"])
        self._parts.append(content)
        if content.get("more"):
            return
        parts, self._parts = self._parts, []
        left = from_column(b"".join(part["left"] for part in parts), ID)
        entered, changed = (
            [decode_slice(each, self._fields) for part in parts for each in part[key]]
            for key in ("entered", "changed")
        )
        self._ready.append(Delta(content["tick"], left, entered, changed))


class Mirror:
    """A local copy of a query, as it was at the end of one tick. It moves only when told to.

    Its fields and `entity_ids` are read-only arrays, in an order of its own. They are views, which
    hold until it next moves. If its connection is lost, it keeps its rows and subscribes again when
    it is next told to move, which raises while the daemon is away.
    """

    def __init__(self, subscription: Subscription) -> None:
        self._follow(subscription)

    @property
    def tick(self) -> int:
        """The last tick that changed it."""
        return self._tick

    @property
    def entity_ids(self) -> Array:
        return self._shown(self._ids)

    @property
    def fields(self) -> list[str]:
        return list(self._columns)

    def refresh(self) -> bool:
        """Catches up with the world's last tick. Returns whether anything changed."""
        is_changed = False
        try:
            for delta in self._subscription.pending():
                self._apply(delta)
                is_changed = True
        except ConnectionFailedError:
            if self._subscription._is_closed:
                raise
            self._follow(self._subscription._renewed())
            return True
        return is_changed

    def wait(self, timeout: float | None = None) -> bool:
        """`refresh`, once something has changed. Returns False if nothing does in time."""
        try:
            delta = self._subscription.poll(timeout)
        except ConnectionFailedError:
            return self.refresh()
        if delta is not None:
            self._apply(delta)
            self.refresh()
        return delta is not None

    def close(self) -> None:
        self._subscription.close()

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, name: str) -> Array:
        if name not in self._columns:
            raise UnknownFieldError(f"the mirror has no field {name!r}, only {self.fields}")
        return self._shown(self._columns[name])

    def __getattr__(self, name: str) -> Array:
        if name.startswith("_"):
            raise AttributeError(name)
        return self[name]

    def __setattr__(self, name: str, value: Any) -> None:
        if not name.startswith("_"):
            raise AttributeError("a mirror is read-only; write through world.select(ids)")
        super().__setattr__(name, value)

    def __enter__(self) -> "Mirror":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Mirror of {self._count} entities at tick {self._tick}: {', '.join(self.fields)}>"

    def _follow(self, subscription: Subscription) -> None:
        every_row = next(subscription)
        self._subscription = subscription
        self._count = 0
        self._ids: Array = np.empty(0, ID)
        self._columns: Columns = {}
        self._row_of = _RowIndex()
        self._apply(every_row)

    def _shown(self, stored: Array) -> Array:
        view = stored[: self._count]
        view.flags.writeable = False
        return view

    def _apply(self, delta: Delta) -> None:
        self._tick = delta.tick
        self._remove(delta.left)
        if self._count == 0:  # as it is whenever the fields change
            self._ids = np.empty(0, ID)
            self._columns = {
                name: np.empty((0, *field.shape), field.dtype)
                for name, field in self._subscription._fields.items()
            }
        self._reserve(self._count + sum(len(ids) for ids, _ in delta.entered))
        for ids, columns in delta.entered:
            start, self._count = self._count, self._count + len(ids)
            self._ids[start : self._count] = ids
            self._row_of.place(ids, np.arange(start, self._count))
            self._write(slice(start, self._count), columns)
        for ids, columns in delta.changed:
            self._write(self._rows(ids), columns)

    def _rows(self, ids: Array) -> slice | Array:
        start = self._row_of.find(ids[:1]).item()
        run = slice(start, min(start + len(ids), self._count))
        return run if np.array_equal(self._ids[run], ids) else self._row_of.find(ids)

    def _write(self, rows: slice | Array, columns: Columns) -> None:
        for name, values in columns.items():
            self._columns[name][rows] = values

    def _remove(self, ids: Array) -> None:
        """The last rows fill the holes."""
        rows, end = self._row_of.find(ids), self._count
        self._count -= len(rows)
        holes = rows[rows < self._count]
        stays = np.ones(len(rows), bool)
        stays[rows[rows >= self._count] - self._count] = False
        for stored in self._ids, *self._columns.values():
            stored[holes] = stored[self._count : end][stays]
        self._row_of.place(self._ids[holes], holes)

    def _reserve(self, count: int) -> None:
        def grown(stored: Array) -> Array:
            room = np.empty((max(count, 2 * len(stored)), *stored.shape[1:]), stored.dtype)
            room[: self._count] = stored[: self._count]
            return room

        if count > len(self._ids):
            self._ids = grown(self._ids)
            self._columns = {name: grown(stored) for name, stored in self._columns.items()}


class _RowIndex:
    """The row of each id, in an array over the range of slots that has been seen."""

    def __init__(self) -> None:
        self._first_slot = 0
        self._rows: Array = np.empty(0, np.int32)

    def find(self, ids: Array) -> Array:
        return self._rows[(ids & _SLOT_MASK) - self._first_slot]

    def place(self, ids: Array, rows: Array) -> None:
        slots = ids & _SLOT_MASK
        if len(slots):
            self._cover(int(slots.min()), int(slots.max()))
            self._rows[slots - self._first_slot] = rows

    def _cover(self, lowest: int, highest: int) -> None:
        size = len(self._rows)
        first = self._first_slot if size else lowest
        below, above = max(first - lowest, 0), max(highest + 1 - first - size, 0)
        if below or above:
            below, above = below and below + size, above and above + size  # to grow seldom
            self._rows = np.pad(self._rows, (below, above))
            self._first_slot = first - below
