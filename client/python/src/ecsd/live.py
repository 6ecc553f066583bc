"""LiveArray: one entity's value as an ndarray whose edits reach the world.

It is read-only to numpy, so the only ways to write to it are the two here, each of which stores the
elements that it touched. Any other way, such as `np.copyto`, raises.
"""

from typing import Any

import numpy as np

from .arrays import BOOL, ID, Array
from .channel import Channel
from .field import REFUSALS, Field
from .rows import Rows


class Origin:
    """The whole value of one field of one entity, as it was read."""

    def __init__(self, channel: Channel, entity: int, field: Field, values: Array) -> None:
        self.channel, self.entity, self.field, self.values = channel, entity, field, values
        self.stored_at = -1  # the channel's writes, just after the last store

    def store(self, places: Array) -> None:
        touched = np.zeros(self.values.shape, BOOL)
        touched.flat[places] = True
        rows = Rows(self.channel, None, np.array([self.entity], ID))
        rows.write_elements(self.field, self.values[None], touched[None])
        self.stored_at = self.channel.writes


class LiveArray(np.ndarray[Any, Any]):
    # Arrays that numpy derives from one, such as its copy or transpose, have no origin.
    _origin: Origin | None = None
    _writable: Array  # the same memory
    _places: Array  # where each element is in the origin

    def __getitem__(self, key: Any) -> Any:
        if self._origin is None:
            return super().__getitem__(key)
        return live_part(self._origin, self._writable[key], self._places[key])

    def __setitem__(self, key: Any, value: Any) -> None:
        origin = self._origin
        if origin is None:
            return super().__setitem__(key, value)
        places = np.asarray(self._places[key])
        if not was_just_stored(value, origin.entity, origin.field, places):
            origin.field.assign(self._writable, key, value)
            origin.store(places)

    def __iter__(self) -> Any:
        return (self[index] for index in range(len(self)))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        outs = inputs[:1] if method == "at" else options.get("out", ())
        live = [each for each in outs if isinstance(each, LiveArray)]
        written = [(each._origin, each._places) for each in live if each._origin]

        def plain(value: Any) -> Any:
            if not isinstance(value, LiveArray):
                return value
            return value._writable if value._origin else value.view(np.ndarray)

        if "out" in options:
            options["out"] = tuple(map(plain, outs))
        try:
            result = getattr(ufunc, method)(*map(plain, inputs), **options)
        except REFUSALS as error:
            for origin, _ in written:
                raise origin.field.blame(error) from None
            raise
        for origin, places in written:
            origin.store(places)
        return outs[0] if len(outs) == 1 and method != "at" else result

    def fill(self, value: Any) -> None:
        self[...] = value

    def copy(self, order: Any = "C") -> Any:
        return np.array(self, order=order)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return self.copy().__reduce_ex__(protocol)

    def __repr__(self) -> str:
        return repr(self.view(np.ndarray))


def live_value(channel: Channel, entity: int, field: Field, values: Array) -> Any:
    """Takes over `values`. A field without axes gives a plain scalar."""
    if values.ndim == 0:
        return values[()]
    return live_part(Origin(channel, entity, field, values), values, field.places())


def live_part(origin: Origin, values: Any, places: Any) -> Any:
    """What indexing gave: live if it is a view, and otherwise as it is."""
    if not isinstance(places, np.ndarray) or not np.may_share_memory(values, origin.values):
        return values
    live = values.view(LiveArray)
    live.flags.writeable = False
    live._origin, live._writable, live._places = origin, values, places
    return live


def was_just_stored(value: Any, entity: int, field: Field, places: Array | None = None) -> bool:
    """Whether this is the assignment that ends `place += x`, whose `+=` has already written."""
    origin = value._origin if isinstance(value, LiveArray) else None
    if origin is None or origin.stored_at != origin.channel.writes:
        return False
    places = field.places() if places is None else places
    return (origin.entity, origin.field) == (entity, field) and np.array_equal(
        value._places, places
    )
