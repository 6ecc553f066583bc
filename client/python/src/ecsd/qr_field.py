"""QRField: a field of a result, or an expression over some, that acts as one numpy array.

What the daemon can compute stays lazy. For anything else the operands are fetched, at one instant,
and numpy runs. Fetched operands are read-only, so nothing can edit one in the belief that it is the
world; the calls that are meant to write are written back.
"""

import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from .arrays import NUMERIC_NAMES, Array, Dtype, Shape
from .errors import StaleQueryError, UnknownEntityError
from .indexing import as_mask, indexed, is_every, plain_key, split_key
from .lowering import FUNCTIONS, REDUCTIONS, Lazy, Operands, Unsupported, lower_ufunc
from .nodes import Node, Program, cast, column, copied, operation
from .rows import Rows

_LARGEST_EXPRESSION = 128  # in nodes; a larger one is pinned, which bounds the size of a program
_WRITING_FUNCTIONS = {np.copyto, np.put, np.place, np.putmask, np.put_along_axis, np.fill_diagonal}
_WRITING_METHODS = {"sort", "partition", "put"}
_FUNCTION_METHODS = {"sum", "mean", "min", "max", "any", "all", "clip", "round"}


class QRField(Lazy, NDArrayOperatorsMixin):
    """An array of shape (N, *shape), with a row for each entity of a result."""

    def numpy(self) -> Array:
        """The values, as an array of your own."""
        return fetch([self])[0]

    @property
    def dtype(self) -> Dtype:
        return self._node.dtype

    @property
    def shape(self) -> Shape:
        return (len(self), *self._row_shape)

    @property
    def ndim(self) -> int:
        return 1 + len(self._row_shape)

    @property
    def size(self) -> int:
        return int(np.prod(self.shape))

    def copy(self) -> Any:
        """The values as they are now, which stay in the daemon if they can."""
        if not self._node.is_remote:
            return self.numpy()
        return Expression(self._rows, copied(self._node), self._mask)

    def astype(self, dtype: Any, **options: Any) -> Any:
        if options or not self._node.is_remote or np.dtype(dtype) not in NUMERIC_NAMES:
            return self.numpy().astype(dtype, **options)
        return Expression(self._rows, cast(copied(self._node), np.dtype(dtype)), self._mask)

    def fill(self, value: Any) -> None:
        self[...] = value

    def __len__(self) -> int:
        if self._mask is None:
            return self._rows.count_of(self._node)
        return int(Expression(self._rows, self._mask).sum())

    def __iter__(self) -> Iterator[Any]:
        return iter(self._frozen())

    def __contains__(self, value: Any) -> bool:
        return bool(np.any(self == value))

    def __bool__(self) -> bool:
        return bool(self.numpy())

    def __float__(self) -> float:
        return float(self.numpy())

    def __int__(self) -> int:
        return int(self.numpy())

    def __reduce__(self) -> Any:
        return self.numpy().__reduce__()

    def __getattr__(self, name: str) -> Any:
        """The rest of ndarray's attributes and methods."""
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        if name in _FUNCTION_METHODS:
            return lambda *args, **options: getattr(np, name)(self, *args, **options)
        method = getattr(np.ndarray, name)
        if not callable(method):
            return getattr(self._frozen(), name)
        written = [self] if name in _WRITING_METHODS else []
        return lambda *args, **options: in_numpy(method, (self, *args), options, written)

    def __repr__(self) -> str:
        try:
            values = np.array2string(self.numpy(), separator=", ", prefix="QRField(")
        except RuntimeError as error:
            values = f"<{error}>"
        return f"QRField({values}, dtype={self.dtype})"

    def __getitem__(self, key: Any) -> Any:
        if parts := split_key(key, self.ndim):
            first, inner = parts
            if is_every(first) and self._row_shape == self._node.shape:
                return self._within(inner)
            if (mask := as_mask(self, first)) and not (mask.shape and inner):
                node = indexed(self._node, inner)
                if node.is_remote:
                    return Expression(self._rows, node, mask)
        return self._pick(key)

    def __setitem__(self, key: Any, value: Any) -> None:
        raise NotImplementedError

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("the values are in the daemon, so reading them always makes a copy")
        values = self.numpy() if copy or self._is_held else self._frozen()
        return values if dtype is None else values.astype(dtype, copy=False)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        outs = options.get("out", ())
        if method == "__call__":
            try:
                if not options:
                    lead, node = lower_ufunc(ufunc, inputs, None)
                    return Expression(lead._rows, node, lead._mask)
                if len(options) == len(outs) == 1 and isinstance(outs[0], QRField):
                    outs[0]._apply(ufunc, inputs)
                    return outs[0]
            except Unsupported:
                pass
        return in_numpy(
            getattr(ufunc, method), inputs, options, inputs[:1] if method == "at" else ()
        )

    def __array_function__(
        self, function: Any, types: Any, args: Sequence[Any], options: dict[str, Any]
    ) -> Any:
        if function in (np.shape, np.ndim, np.size) and len(args) + len(options) == 1:
            return getattr(self, function.__name__)
        if function in FUNCTIONS:
            with suppress(Unsupported):
                return _lower_function(function, args, options)
        return in_numpy(function, args, options, args[:1] if function in _WRITING_FUNCTIONS else ())

    def _frozen(self) -> Array:
        values = self.numpy()
        values.flags.writeable = False
        return values

    def _within(self, inner: tuple[Any, ...]) -> Any:
        """`self[:, *inner]`, for basic indices."""
        raise NotImplementedError

    def _pick(self, key: Any) -> Any:
        """`self[key]`, for a key that the daemon cannot apply."""
        raise NotImplementedError

    def _apply(self, ufunc: np.ufunc, inputs: Sequence[Any]) -> None:
        """`ufunc(*inputs, out=self)`, or raises Unsupported."""
        raise NotImplementedError

    def _node_for(self, value: Any, mask: Node | None) -> Node:
        """A value that is assigned to this array under a mask, or raises Unsupported. A lazy
        value may also have all the rows, of which the mask then picks the same."""
        if isinstance(value, Lazy) and value._mask is None and self._mask is None:
            mask = None
        place = Lazy()
        place._rows, place._node, place._mask = self._rows, self._node, mask
        operands = Operands([value], place)
        place._probe()[...] = operands.probes[0]
        return operands.nodes(self.dtype)[0]


class Expression(QRField):
    """Values that are computed from fields. It is like the copy that numpy would have made: writing
    to it does not change the world, and this client's writes to the world do not change it."""

    _is_held = True

    def __init__(self, rows: Rows, node: Node, mask: Node | None = None) -> None:
        self._rows, self._mask = rows, mask
        self._become(node)

    def __setitem__(self, key: Any, value: Any) -> None:
        with suppress(Unsupported):
            return self._become(self._with(key, value))
        values = self.numpy()
        values[plain_key(key)] = value
        self._mask = None
        self._become(column(values, is_remote=False))

    def _with(self, key: Any, value: Any) -> Node:
        mask = as_mask(self, key)
        if mask is None:
            parts = split_key(key, self.ndim)
            if not (parts and is_every(parts[0]) and not parts[1] and isinstance(value, Lazy)):
                raise Unsupported
            return self._conformed(self._node_for(value, self._mask))
        axes = (None,) * (len(self._node.shape) - len(mask.shape))
        nodes = indexed(mask, axes), self._node_for(value, mask), self._node
        return operation("where({0}, {1}, {2})", np.where, self.dtype, self._node.shape, *nodes)

    def _conformed(self, node: Node) -> Node:
        if node.shape != self._node.shape:
            raise Unsupported
        return copied(cast(node, self.dtype))

    def _become(self, node: Node) -> None:
        self._node = node
        self._picked_from: Array | None = None
        self._rows.channel.hold(self)
        if node.size > _LARGEST_EXPRESSION:
            with self._rows.channel.lock:
                self._rows.pin(node)

    def _within(self, inner: tuple[Any, ...]) -> Any:
        node = indexed(self._node, inner)
        if not node.is_remote:
            return self._pick((slice(None), *inner))
        return Expression(self._rows, node, self._mask)

    def _pick(self, key: Any) -> Any:
        if self._picked_from is None:  # a loop over its rows should fetch them once
            self._picked_from = self._frozen()
        picked = self._picked_from[plain_key(key)]
        return picked.copy() if isinstance(picked, np.ndarray) else picked

    def _apply(self, ufunc: np.ufunc, inputs: Sequence[Any]) -> None:
        self._become(self._conformed(lower_ufunc(ufunc, inputs, self)[1]))


def fetch(arrays: Sequence[QRField]) -> list[Array]:
    """Those that share their rows are read at one instant."""
    values: dict[int, Array] = {}
    for lead in arrays:
        if id(lead) not in values:
            group = [each for each in arrays if lead._rows.same_as(each._rows)]
            masks = [each._mask for each in group if each._mask is not None]
            read = lead._rows.read([each._node for each in group] + masks)
            picks = iter(read[len(group) :])
            for each, whole in zip(group, read, strict=False):
                values[id(each)] = whole if each._mask is None else whole[next(picks)]
    return [values[id(each)] for each in arrays]


def in_numpy(
    function: Callable[..., Any],
    args: Sequence[Any],
    options: dict[str, Any],
    written: Sequence[Any],
) -> Any:
    """Calls a function with arrays in place of QRFields, and stores those that it writes."""
    outs = _fields_in([written, options.get("out")])
    inputs = _fields_in([args, list(options.values())])
    arrays = dict(zip(map(id, inputs), fetch(inputs), strict=True))
    for each in inputs:
        arrays[id(each)].flags.writeable = each._is_held
    arrays |= {id(each): arrays[id(each)].copy() for each in outs}

    def plain(value: Any) -> Any:
        if type(value) in (list, tuple):
            return type(value)(map(plain, value))
        return arrays.get(id(value), value)

    result = function(*map(plain, args), **{key: plain(value) for key, value in options.items()})
    for each in outs:
        each[...] = arrays[id(each)]
    return next((each for each in outs if arrays[id(each)] is result), result)


def _fields_in(value: Any) -> list[QRField]:
    if type(value) in (list, tuple):
        return [each for item in value for each in _fields_in(item)]
    return [value] if isinstance(value, QRField) else []


def _lower_function(function: Any, args: Sequence[Any], options: dict[str, Any]) -> Any:
    options = dict(options)
    out = options.pop("out", None)
    if not _accepts(FUNCTIONS[function], len(args), *options):
        raise Unsupported
    if function in REDUCTIONS and out is None:
        with suppress(Unsupported):
            return _reduce_across(function, *args, **options)
    lead, node = FUNCTIONS[function](*args, **options)
    result = Expression(lead._rows, node, lead._mask)
    if out is None:
        return result
    if not isinstance(out, QRField) or (out.dtype, out._row_shape) != (node.dtype, node.shape):
        raise Unsupported
    out[...] = result
    return out


@cache
def _accepts(function: Callable[..., Any], count: int, *keywords: str) -> bool:
    try:
        inspect.signature(function).bind(*range(count), **dict.fromkeys(keywords))
    except TypeError:
        return False
    return True


def _reduce_across(function: Any, a: Any, axis: Any = None, keepdims: bool = False) -> Any:
    """The daemon reduces over the entities, and numpy over what is left."""
    if axis not in (None, 0) or a._mask is not None or not a._node.is_remote:
        raise Unsupported
    dtype = function(np.zeros(1, a._node.dtype)).dtype
    program = Program()
    values = {"result": f"{REDUCTIONS[function]}({program.text(a._node)})"}
    try:
        result = a._rows.ask("reduce", program.arguments(values=values))["result"]
    except (StaleQueryError, UnknownEntityError):
        raise Unsupported from None  # what is pinned can still be read
    if result is None:
        raise Unsupported  # numpy has its own errors and warnings for no rows
    return function(np.array([result], dtype), axis=axis, keepdims=keepdims)
