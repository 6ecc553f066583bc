"""How the daemon's dtypes and columns look in numpy."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

Array: TypeAlias = npt.NDArray[Any]
Dtype: TypeAlias = "np.dtype[Any]"
Shape: TypeAlias = tuple[int, ...]

# Ids are signed because numpy 1.x makes a float of uint64 + int.
ID = np.dtype(np.int64)
BOOL = np.dtype(bool)
OBJECT = np.dtype(object)

_NUMERIC = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64"
NUMERIC_NAMES: dict[Dtype, str] = {np.dtype(name): name for name in _NUMERIC.split()}
DTYPES: dict[str, Dtype] = {name: dtype for dtype, name in NUMERIC_NAMES.items()}
DTYPES |= {"entity": ID, "str": OBJECT, "object": OBJECT}


def from_column(column: bytes | Sequence[Any], dtype: Dtype, shape: Sequence[int] = ()) -> Array:
    """A new array from a column on the wire: a bin, or a list of `str` or `object` values."""
    if isinstance(column, bytes):
        return np.frombuffer(column, dtype).reshape(-1, *shape).copy()
    return np.fromiter(column, OBJECT, len(column))


def bytes_of(array: Array) -> memoryview:
    """An array's elements in C order; its own memory, if that is how it holds them."""
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8).data
