"""FieldView: a field of a result, or a part of one, whose edits go to the world."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from .arrays import BOOL, Array
from .errors import EcsdError
from .field import REFUSALS, Field
from .indexing import as_mask, indexed, is_every, is_integer, plain_key, split_key
from .live import Origin, live_part, was_just_stored
from .lowering import Lazy, Unsupported, lower_ufunc
from .nodes import FIELD, Node, copied, field_node
from .qr_field import Expression, QRField
from .rows import Rows


class FieldView(QRField):
    """Its node is the field, under any number of basic indices."""

    def __init__(self, rows: Rows, field: Field, node: Node | None = None) -> None:
        self._rows = rows
        self._field = field
        self._node = node or field_node(field)

    @property
    def parts(self) -> list[Array]:
        """Read-only values, as one array for each table."""
        sizes = [rows.count() for rows in self._rows.by_table().values()]
        return np.split(self._frozen(), np.cumsum(sizes)[:-1])

    def __iter__(self) -> Iterator[Any]:
        if self.ndim == 1:
            return super().__iter__()
        return self._live_rows()

    def __setitem__(self, key: Any, value: Any) -> None:
        parts = split_key(key, self.ndim)
        if parts is None:
            return self._scatter(key, value)
        first, inner = parts
        if is_every(first):
            return self._within(inner)._assign(value)
        if isinstance(first, slice):
            return self._on(self._rows.part(first))._within(inner)._assign(value)
        if is_integer(first):
            return self._set_row(first, inner, value)
        if (mask := as_mask(self, first)) and not (mask.shape and inner):
            with suppress(Unsupported):
                return self._within(inner)._run_assignment(value, mask)
        self._scatter(key, value)

    def _within(self, inner: tuple[Any, ...]) -> "FieldView":
        if not inner:
            return self
        return FieldView(self._rows, self._field, indexed(self._node, inner))

    def _on(self, rows: Rows) -> "FieldView":
        return FieldView(rows, self._field, self._node)

    def _pick(self, key: Any) -> Any:
        first, inner = split_key(key, self.ndim) or (None, ())
        if isinstance(first, slice):
            return self._on(self._rows.part(first))._within(inner)
        if not is_integer(first):
            return self._frozen()[plain_key(key)]
        row = self._on(self._rows.part([first]))._within(inner)
        return next(iter(row))

    def _live_rows(self) -> Iterator[Any]:
        """Reads at once, and wraps each row when it is asked for."""
        channel, field, places = self._rows.channel, self._field, self._places()
        (whole,) = self._rows.read([field_node(field)])
        wholes = (whole[row, ...] for row in range(len(whole)))
        rows = zip(self._rows.ids().tolist(), wholes, self._part_of(whole), strict=True)
        return (
            live_part(Origin(channel, entity, field, values), part, places)
            for entity, values, part in rows
        )

    def _places(self) -> Any:
        return self._part_of(self._field.places()[None])[0]

    def _part_of(self, whole: Array, node: Node | None = None) -> Any:
        """This view's part of an array of the whole field."""
        node = node or self._node
        if node.kind == FIELD:
            return whole
        return node.source(self._part_of(whole, node.operands[0]))

    def _apply(self, ufunc: np.ufunc, inputs: Sequence[Any]) -> None:
        try:
            _, node = lower_ufunc(ufunc, inputs, self)
        except REFUSALS as error:
            raise error if isinstance(error, EcsdError) else self._field.blame(error) from None
        self._rows.run(self._field.key, "{0} = {1}", (self._node, node))

    def _assign(self, value: Any) -> None:
        """`self[...] = value`."""
        if isinstance(value, FieldView) and self._is_same_place(value):
            return  # the end of `place += x`
        if isinstance(value, Lazy) or self._node.kind != FIELD:
            with suppress(Unsupported):
                return self._run_assignment(value, None)
        if self._node.kind != FIELD:
            return self._scatter(..., value)
        self._rows.write("set_data", values_to_write(self._field, value), (self._field.key,))

    def _is_same_place(self, other: "FieldView") -> bool:
        if other._node is not self._node and not (
            other._field is self._field and np.array_equal(other._places(), self._places())
        ):
            return False
        return self._rows.same_as(other._rows)

    def _run_assignment(self, value: Any, mask: Node | None) -> None:
        field, place = self._field, self._node
        if not place.is_remote:
            raise Unsupported
        try:
            node = self._node_for(value if isinstance(value, Lazy) else field.cast(value), mask)
        except ValueError as error:
            raise error if isinstance(error, EcsdError) else field.blame(error) from None
        if mask is None:
            form, nodes = "{0} = {1}", [place, node]
        elif mask.shape:
            form, nodes = "if any({2}) {{ {0} = where({2}, {1}, {0}) }}", [place, node, mask]
        else:
            form, nodes = "if {2} {{ {0} = {1} }}", [place, node, mask]
        is_whole = isinstance(value, Expression) and (value._mask is None) == (mask is None)
        if not (is_whole and value._node is node and node.shape == place.shape):
            return self._rows.run(field.key, form, nodes)
        # From now on the field holds the value, which therefore needs no pin.
        with self._rows.channel.lock:
            self._rows.run(field.key, form, nodes, value, lambda: value._become(node))
            if node.reads((field.key,)):
                value._become(copied(place))

    def _set_row(self, row: int, inner: tuple[Any, ...], value: Any) -> None:
        view = self._on(self._rows.part([row]))
        places = view._within(inner)._places()
        if not was_just_stored(value, int(view._rows.ids()[0]), self._field, places):
            view._scatter((0, *inner), value)

    def _scatter(self, key: Any, value: Any) -> None:
        """Any assignment: numpy finds the elements, and they are written by id."""
        key = plain_key(key)
        if isinstance(value, Lazy):
            value = np.asarray(value)
        shape = (len(self._rows.ids()), *self._field.shape)
        values, touched = np.zeros(shape, self.dtype), np.zeros(shape, BOOL)
        self._field.assign(self._part_of(values), key, value)
        self._part_of(touched)[key] = True
        rows = np.flatnonzero(touched.any(axis=tuple(range(1, touched.ndim))))
        if len(rows):
            self._rows.part(rows).write_elements(self._field, values[rows], touched[rows])


def values_to_write(field: Field, value: Any) -> dict[str, Any]:
    """The `data` or `columns` of `field[...] = value`. The daemon checks a column's length."""
    array = field.cast(value)
    axes = len(field.shape)
    if array.ndim <= axes or array.shape[-axes - 1] == 1:
        return {"data": {field.key: field.to_wire(field.broadcast(array, field.shape))}}
    array = field.broadcast(array, (array.shape[-axes - 1], *field.shape))
    return {"columns": {field.key: field.column_to_wire(array)}}
