"""Reading the key in `field[key]`: the part that picks entities, and the part within each one."""

from typing import Any

import numpy as np

from .arrays import BOOL
from .lowering import MOST_AXES, Lazy
from .nodes import Node, column, copied, operation

EVERY = slice(None)


def is_integer(item: Any) -> bool:
    return isinstance(item, int | np.integer) and not isinstance(item, bool)


def is_every(item: Any) -> bool:
    return isinstance(item, slice) and item == EVERY


def split_key(key: Any, axes: int) -> tuple[Any, tuple[Any, ...]] | None:
    """The index of the first axis, and the rest. None unless the rest is basic indexing."""
    first, *rest = (key or (EVERY,)) if isinstance(key, tuple) else (key,)
    if first is None or not all(map(_is_basic, rest)):
        return None
    if first is Ellipsis:
        if sum(item is not None for item in rest) >= axes:
            return None
        return EVERY, (Ellipsis, *rest) if rest else ()
    return first, tuple(rest)


def _is_basic(item: Any) -> bool:
    return item is None or item is Ellipsis or isinstance(item, slice) or is_integer(item)


def indexed(node: Node, inner: tuple[Any, ...]) -> Node:
    """Basic indexing within each entity's value. Its numpy twin gives a view."""
    key = (EVERY, *inner)
    shape = np.empty((0, *node.shape), BOOL)[key].shape[1:]
    taken = sum(item is not None and item is not Ellipsis for item in inner)
    subscripts = [
        subscript
        for item in inner
        for subscript in ([":"] * (len(node.shape) - taken) if item is Ellipsis else [_text(item)])
    ]
    form = "{0}[" + ", ".join(subscripts) + "]" if subscripts else "{0}"
    has_steps = any(isinstance(item, slice) and item.step not in (None, 1) for item in inner)
    is_remote = (
        not has_steps and 0 not in shape and len(node.shape) + inner.count(None) <= MOST_AXES
    )
    return operation(form if is_remote else None, lambda whole: whole[key], node.dtype, shape, node)


def _text(item: Any) -> str:
    if isinstance(item, slice):
        return ":".join("" if end is None else str(int(end)) for end in (item.start, item.stop))
    return "None" if item is None else str(int(item))


def as_mask(array: Lazy, key: Any) -> Node | None:
    """A key that picks rows of the array, or elements of it, as a node that the daemon can use.

    A mask of shape (N, 1) picks rows, as does one of shape (N,).
    """
    if array._mask is not None or not array._node.is_remote:
        return None
    if isinstance(key, Lazy):
        if key._mask is not None or not array._rows.same_as(key._rows):
            return None
        mask = key._node if key._is_held else copied(key._node)
    elif isinstance(key, np.ndarray) and key.dtype == BOOL and key.ndim > 0:
        if len(key) != (count := array._rows.expected_count()):
            raise MaskError(f"a mask of shape {key.shape} does not fit {count} entities")
        mask = column(key.copy())
    else:
        return None
    if mask.dtype != BOOL or not mask.is_remote:
        return None
    if mask.shape == (1,):
        return indexed(mask, (0,))
    return mask if mask.shape in ((), array._node.shape) else None


def plain_key(key: Any) -> Any:
    """A key for numpy itself, in which a mask of shape (N, 1) picks rows too."""
    if isinstance(key, tuple):
        return (plain_key(key[0]), *map(_as_array, key[1:])) if key else key
    key = _as_array(key)
    is_mask = isinstance(key, np.ndarray) and key.dtype == BOOL
    return key[:, 0] if is_mask and key.shape[1:] == (1,) else key


def _as_array(item: Any) -> Any:
    return np.asarray(item) if isinstance(item, Lazy) else item


class MaskError(IndexError, ValueError):
    """A boolean mask has another length than the rows."""
