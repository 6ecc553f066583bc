"""The part of a World that finds entities by where they are."""

from typing import Any, NamedTuple

import numpy as np

from .arrays import ID, Array, from_column
from .core import WorldCore
from .nodes import FIELD
from .qr_field import QRField
from .view import FieldView

_DISTANCE = np.dtype(np.float64)


class Neighbors(NamedTuple):
    """Each pair once, as the ids `a[i] < b[i]`."""

    a: Array
    b: Array
    distances: Array


class Nearest(NamedTuple):
    """Nearest first. Where too few were found, the id is 0 and the distance infinite."""

    ids: Array
    distances: Array


class Space(WorldCore):
    def neighbors(self, position: QRField, radius: float) -> Neighbors:
        """The pairs of a result's entities that are within `radius`, given its field of positions:
        `world.neighbors(balls.position, 2.0)`."""
        found = _search(position, radius=radius, distances=True)
        a, b = from_column(found["a"], ID), from_column(found["b"], ID)
        return Neighbors(a, b, from_column(found["distances"], _DISTANCE))

    def nearest(
        self, position: QRField, centers: Any, k: int = 1, *, radius: float | None = None
    ) -> Nearest:
        """The `k` nearest to one point, as arrays of shape (k,), or to M points, as (M, k)."""
        points = np.asarray(centers, position.dtype if position.dtype.kind == "f" else _DISTANCE)
        if points.ndim > 2 or points.shape[-1:] != position._row_shape:
            raise ValueError(f"expected points of shape {position._row_shape}, got {points.shape}")
        given = points if points.dtype == position.dtype else np.atleast_2d(points).tolist()
        found = _search(
            position, centers=given, k=k, **({} if radius is None else {"radius": radius})
        )
        is_found = np.arange(k) < from_column(found["counts"], np.dtype(np.uint32))[:, None]
        ids, distances = np.zeros(is_found.shape, ID), np.full(is_found.shape, np.inf)
        ids[is_found] = from_column(found["entities"], ID)
        distances[is_found] = from_column(found["distances"], _DISTANCE)
        return Nearest(ids, distances) if points.ndim == 2 else Nearest(ids[0], distances[0])

    def create_index(self, field: str, cell: float | None = None) -> None:
        """Speeds up `near`, `within`, `neighbors` and `nearest` on a field. No result changes."""
        self._channel.send("create_index", {"field": self._schema.field(field).key, "cell": cell})

    def drop_index(self, field: str) -> None:
        self._channel.send("drop_index", {"field": self._schema.field(field).key})


def _search(position: QRField, **params: Any) -> Any:
    if not isinstance(position, FieldView) or position._node.kind != FIELD:
        raise TypeError("expected a whole field of a result, such as qr.position")
    return position._rows.ask("neighbors", {"field": position._field.key, **params})
