"""A Field converts between a user's values, numpy arrays and the wire, and names itself in errors.

`str` and `object` fields hold cells, which have no shape on the wire. A shape of one element, such
as that of `obj((1,))`, is the bare value there; a larger one is nested lists.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import msgpack
import numpy as np

from .arrays import DTYPES, OBJECT, Array, Shape, from_column

REFUSALS = (TypeError, ValueError, OverflowError)


class Field:
    def __init__(
        self,
        component: str,
        name: str,
        metadata: Mapping[str, Any],
        relation: Mapping[str, Any] | None = None,
    ) -> None:
        self.component = component
        self.name = name
        self.metadata = metadata
        self.key = f"{component}.{name}"
        self.code = f"`{component}`.`{name}`"  # how a program names it
        self.kind: str = metadata["dtype"]
        self.dtype = DTYPES[self.kind]
        self.shape: Shape = metadata["shape"]
        self.holds_cells = self.dtype == OBJECT
        self.has_many = relation is not None and not relation["exclusive"]
        self.is_computable = relation is None and not self.holds_cells  # programs can write it

    def blame(self, error: Exception) -> Exception:
        """One of REFUSALS, as the same built-in with this field's name in front."""
        kind = next(kind for kind in REFUSALS if isinstance(error, kind))
        return kind(f"{self.key} ({self.kind}, shape {self.shape}): {error}")

    def cast(self, value: Any) -> Array:
        """Converts as assigning to an array would, except that None is no number."""
        try:
            array = np.asarray(value, self.dtype)
            if not self.holds_cells and _has_none(value):
                raise TypeError("None is not a number")
        except REFUSALS as error:
            raise self.blame(error) from None
        return array

    def broadcast(self, array: Array, shape: Shape) -> Array:
        if array.shape == shape:
            return array
        filled = np.empty(shape, self.dtype)
        self.assign(filled, ..., array)
        return filled

    def assign(self, array: Array, key: Any, value: Any) -> None:
        """`array[key] = value`, for an array of this field's values."""
        value = value if self.holds_cells else self.cast(value)
        try:
            array[key] = value
        except ValueError as error:
            raise self.blame(error) from None

    def places(self) -> Array:
        """Numbers the elements of one value."""
        return np.arange(math.prod(self.shape)).reshape(self.shape)

    def assigned(self, value: Any) -> Array:
        """One entity's value, as a write gives it."""
        return self.broadcast(self.cast(value), self.shape)

    def initial(self, value: Any, *, allow_column: bool = False) -> Array:
        """A value as a spawn or an add gives it, where an ndarray must fit exactly. A column has
        one more axis than the field."""
        if not isinstance(value, np.ndarray):
            array = self.cast(value)
            if allow_column and self.shape == (1,) and array.ndim == 1 and len(array) != 1:
                return array[:, None]
            rows = array.shape[:1] if allow_column and array.ndim > len(self.shape) else ()
            return self.broadcast(array, rows + self.shape)
        if value.dtype != self.dtype and (self.kind, value.dtype.kind) != ("str", "U"):
            raise self.blame(TypeError(f"got an array of {value.dtype}"))
        if value.shape != self.shape and not (allow_column and value.shape[1:] == self.shape):
            raise self.blame(ValueError(f"got an array of shape {value.shape}"))
        return value

    def to_wire(self, value: Array) -> Any:
        return self.column_to_wire(value[None])[0] if self.holds_cells else value

    def column_to_wire(self, column: Array) -> Any:
        if not self.holds_cells:
            return column
        cells = (column.reshape(-1) if math.prod(self.shape) == 1 else column).tolist()
        if self.kind == "object":
            if problem := why_not_packable(cells):
                raise self.blame(TypeError(f"objects are stored as MessagePack: {problem}"))
        elif not all(isinstance(cell, str) for cell in cells):
            raise self.blame(TypeError("expected text"))
        return cells

    def from_wire(self, value: Any) -> Array:
        """A plain value, as `get_data` gives it."""
        if self.holds_cells:
            return self.shaped(from_column([value], OBJECT))[0, ...]
        return np.array(value, self.dtype)

    def shaped(self, column: Array) -> Array:
        """Gives a column that was read its shape in Python."""
        if not self.holds_cells:
            return column
        for _ in self.shape if math.prod(self.shape) != 1 else ():
            column = from_column([item for cell in column for item in cell], OBJECT)
        return column.reshape(-1, *self.shape)


def short_names(fields: Sequence[Field]) -> list[str]:
    """Each one's bare name, or its key where two share a name."""
    counts = Counter(field.name for field in fields)
    return [field.name if counts[field.name] == 1 else field.key for field in fields]


def why_not_packable(value: Any) -> str | None:
    # Unpacking too refuses what could never be read again, such as a tuple as a key.
    try:
        msgpack.unpackb(msgpack.packb(value), strict_map_key=False)
    except REFUSALS as error:
        return str(error)
    return None


def _has_none(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(map(_has_none, value))
    return value is None
