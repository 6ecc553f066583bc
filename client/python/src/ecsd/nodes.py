"""The graph of a lazy expression, and its text in the daemon's language.

A node has one value of `dtype` and `shape` for each entity. Values never appear in the text: they
travel as `params` and `inputs`, so the daemon compiles each form once.
"""

import itertools
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import lru_cache
from typing import Any, Final

from .arrays import NUMERIC_NAMES, Array, Dtype, Shape
from .blocks import Undo
from .connection import Connection
from .field import Field
from .wire import Params


class Pin(str):
    """The name of values that the daemon keeps for this connection, until the name is dropped."""

    _numbers = itertools.count()
    _unused: list[str]

    def __new__(cls, connection: Connection) -> "Pin":
        pin = super().__new__(cls, next(cls._numbers))
        pin._unused = connection.unused_pins
        return pin

    def __del__(self) -> None:
        self._unused.append(str(self))


# The kinds of node, and the `source` of each. An Enum's members are slow to look up.
FIELD: Final = "field"  # a Field
CONSTANT: Final = "constant"  # an array that all entities share
COLUMN: Final = "column"  # an array with a row for each entity
PIN: Final = "pin"  # a Pin
OPERATION: Final = "operation"  # the numpy function that computes it from whole arrays


class Node:
    """`form` is an operation's text, with {0} and so on for its operands. `is_remote` says whether
    the daemon can compute it. `size` counts the nodes that its text spells out."""

    __slots__ = ("dtype", "form", "is_remote", "kind", "operands", "shape", "size", "source")

    def __init__(
        self,
        kind: str,
        source: Any,
        dtype: Dtype,
        shape: Shape,
        form: str | None = "",
        operands: Sequence["Node"] = (),
    ) -> None:
        self.kind = kind
        self.source = source
        self.dtype = dtype
        self.shape = shape
        self.form = form or ""
        self.operands = operands
        self.size = 1
        self.is_remote = form is not None and dtype in NUMERIC_NAMES
        for operand in operands:
            self.size += operand.size
            self.is_remote &= operand.is_remote

    def reads(self, keys: Collection[str] | None = None, beyond: Collection["Node"] = ()) -> bool:
        """Whether it reads these fields, or by default any, other than through `beyond`."""
        if self.kind == FIELD:
            return keys is None or self.source.key in keys
        for node in () if self in beyond else self.operands:  # noqa: SIM110, as any() is slower
            if node.reads(keys, beyond):
                return True
        return False

    def contains(self, part: "Node") -> bool:
        return self is part or any(node.contains(part) for node in self.operands)

    def leaves(self) -> Iterator["Node"]:
        if not self.operands:
            yield self
        for node in self.operands:
            yield from node.leaves()

    def equals(self, other: "Node") -> bool:
        if self is other:
            return True
        if (self.kind, self.form, self.shape) != (other.kind, other.form, other.shape):
            return False
        if self.kind == OPERATION:
            return self.is_remote and all(map(Node.equals, self.operands, other.operands))
        if self.kind in (FIELD, PIN):
            return self.source is other.source
        return self.dtype == other.dtype and self.source.tobytes() == other.source.tobytes()

    def become(self, kind: str, source: Any) -> Undo:
        """Turns into a leaf. In place, so that every expression of which it is a part follows."""
        before = self.kind, self.source, self.form, self.operands, self.size

        def undo() -> None:
            self.kind, self.source, self.form, self.operands, self.size = before

        self.kind, self.source, self.form, self.operands, self.size = kind, source, "", (), 1
        return undo


@lru_cache(maxsize=4096)
def field_node(field: Field) -> Node:
    return Node(FIELD, field, field.dtype, field.shape, "" if field.is_computable else None)


def constant(value: Array) -> Node:
    return Node(CONSTANT, value, value.dtype, value.shape)


def column(values: Array, *, is_remote: bool = True) -> Node:
    return Node(COLUMN, values, values.dtype, values.shape[1:], "" if is_remote else None)


def operation(
    form: str | None, twin: Callable[..., Any], dtype: Dtype, shape: Shape, *operands: Node
) -> Node:
    """With no `form`, only numpy can compute it."""
    return Node(OPERATION, twin, dtype, shape, form, operands)


def copied(node: Node) -> Node:
    """The same value in a node of its own, which can be pinned while the first stays live."""
    return operation("{0}", lambda values: values, node.dtype, node.shape, node)


def cast(node: Node, dtype: Dtype) -> Node:
    if node.dtype == dtype:
        return node
    form = NUMERIC_NAMES[dtype] + "({0})"
    return operation(form, lambda values: values.astype(dtype), dtype, node.shape, node)


class Program:
    """Writes nodes as text, and collects the values that the text names."""

    def __init__(self) -> None:
        self._params: Params = {}
        self._inputs: Params = {}
        self._names: dict[Node, str] = {}

    def text(self, node: Node) -> str:
        if node.kind == OPERATION:
            return node.form.format(*[self.text(operand) for operand in node.operands])
        if node.kind == FIELD:
            return str(node.source.code)
        if node not in self._names:
            self._names[node] = name = f"_{len(self._names)}"
            if node.kind == PIN:
                self._inputs[name] = {"pin": node.source}
            else:
                values = self._params if node.kind == CONSTANT else self._inputs
                values[name] = typed(node.source, node.shape)
        return self._names[node]

    def arguments(self, **others: Any) -> Params:
        if self._params:
            others["params"] = self._params
        if self._inputs:
            others["inputs"] = self._inputs
        return others


def typed(values: Array, shape: Shape) -> Params:
    """A parameter or an input that carries its dtype."""
    return {"dtype": NUMERIC_NAMES[values.dtype], "shape": shape, "value": values}
