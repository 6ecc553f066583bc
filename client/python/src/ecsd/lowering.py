"""Turns numpy calls on fields into nodes, or raises Unsupported so that numpy runs them itself.

Each call is first made on probes, which are arrays with no rows. So dtypes, shapes and errors are
those of the installed numpy, and the daemon is told every cast.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any, TypeAlias

import numpy as np

from .arrays import BOOL, NUMERIC_NAMES, Array, Dtype, Shape
from .nodes import CONSTANT, Node, cast, column, constant, operation
from .rows import Rows

MOST_AXES = 4  # in one entity's value


class Unsupported(Exception):
    """The daemon cannot run this, or not as numpy would."""


class Lazy:
    """A node over some rows. A mask picks some of those rows, or has the node's shape and picks
    single elements; either way the picked ones make up the first axis."""

    _rows: Rows
    _node: Node
    _mask: Node | None = None
    _is_held = False  # it keeps its values when the fields change, and so its node may be pinned

    @property
    def _row_shape(self) -> Shape:
        return () if self._mask is not None and self._mask.shape else self._node.shape

    def _reads_fields(self) -> bool:
        return self._node.reads() or (self._mask is not None and self._mask.reads())

    def _probe(self) -> Array:
        return _no_rows(self._node.dtype, self._row_shape)


@lru_cache(maxsize=1024)
def _no_rows(dtype: Dtype, shape: Shape) -> Array:
    return np.empty((0, *shape), dtype)


Lowered: TypeAlias = tuple[Lazy, Node]  # the node, and an operand whose rows and mask it shares


class Operands:
    """The operands of an elementwise call, lined up by entity with the first lazy one."""

    def __init__(self, values: Sequence[Any], lead: Lazy | None = None) -> None:
        for value in values:
            if lead is None and isinstance(value, Lazy):
                lead = value
        if lead is None or not lead._node.is_remote:
            raise Unsupported
        self.lead = lead
        self.probes: list[Any] = []
        self._values: list[Any] = []  # nodes, and what will be constants
        for value in values:
            self._values.append(self._line_up(value))

    def nodes(self, dtype: Dtype, which: slice = slice(None)) -> list[Node]:
        """The operands, converted to a dtype."""
        if dtype not in NUMERIC_NAMES:
            raise Unsupported
        try:
            return [
                cast(value, dtype) if isinstance(value, Node) else constant(np.array(value, dtype))
                for value in self._values[which]
            ]
        except OverflowError:
            raise Unsupported from None

    def result(self, form: str, twin: Callable[..., Any], probe: Array, *nodes: Node) -> Lowered:
        """`probe` is what numpy gave for the probes."""
        mask = self.lead._mask
        shape = mask.shape if mask is not None and mask.shape else probe.shape[1:]
        if 0 in shape or len(shape) > MOST_AXES or probe.dtype not in NUMERIC_NAMES:
            raise Unsupported
        return self.lead, operation(form, twin, probe.dtype, shape, *nodes)

    def _line_up(self, value: Any) -> Any:
        if isinstance(value, Lazy):
            if value is not self.lead:
                self._check_aligned(value)
            self.probes.append(value._probe())
            return value._node
        if isinstance(value, (float, int)):
            self.probes.append(value)
            return value
        array = np.asarray(value)
        axes = len(self.lead._row_shape)
        if array.dtype not in NUMERIC_NAMES or array.ndim > axes + 1:
            raise Unsupported
        if array.ndim <= axes or len(array) == 1:
            self.probes.append(array)
            return array if array.ndim <= axes else array[0]
        if self.lead._mask is not None or len(array) != self.lead._rows.expected_count():
            raise Unsupported
        self.probes.append(array[:0])
        return column(array.copy())

    def _check_aligned(self, other: Lazy) -> None:
        lead = self.lead
        if not (
            other._node.is_remote
            and len(other._node.shape) == len(lead._node.shape)
            and lead._rows.same_as(other._rows)
            and _same_mask(lead._mask, other._mask)
        ):
            raise Unsupported


def _same_mask(one: Node | None, other: Node | None) -> bool:
    return one is other or (one is not None and other is not None and one.equals(other))


def _forms(pattern: str, **names: str) -> dict[np.ufunc, str]:
    return {getattr(np, ufunc): pattern % name for ufunc, name in names.items()}


_INFIX, _PREFIX, _UNARY, _BINARY = "({0} %s {1})", "(%s{0})", "%s({0})", "%s({0}, {1})"
_SAME_NAME = "sign sqrt exp log log2 log10 sin cos tan tanh floor ceil trunc"

# These compute in the dtype of their result,
_ARITHMETIC = {
    **_forms(_INFIX, add="+", subtract="-", multiply="*", true_divide="/", floor_divide="//"),
    **_forms(_INFIX, remainder="%", power="**", left_shift="<<", right_shift=">>"),
    **_forms(_INFIX, bitwise_and="&", bitwise_or="|", bitwise_xor="^"),
    **_forms(_INFIX, logical_and="&", logical_or="|", logical_xor="^"),
    **_forms(_PREFIX, negative="-", positive="+", invert="~", logical_not="~"),
    **_forms(_UNARY, **{name: name for name in _SAME_NAME.split()}),
    **_forms(_UNARY, absolute="abs", fabs="abs", rint="round"),
    **_forms(_UNARY, arcsin="asin", arccos="acos", arctan="atan"),
    **_forms(_BINARY, minimum="min", maximum="max", arctan2="atan2", hypot="hypot"),
    np.square: "({0} * {0})",
}
# and these in the one that their operands share.
_TESTS = {
    **_forms(_INFIX, equal="==", not_equal="!=", less="<", less_equal="<="),
    **_forms(_INFIX, greater=">", greater_equal=">="),
    np.isnan: "isnan({0})",
    np.isinf: "(abs({0}) == inf)",
    np.isfinite: "(abs({0}) < inf)",
}
_FORMS = _ARITHMETIC | _TESTS


def lower_ufunc(ufunc: np.ufunc, inputs: Sequence[Any], out: Lazy | None) -> Lowered:
    if ufunc is np.matmul and out is None:
        return _matmul(*inputs)
    form = _FORMS.get(ufunc)
    if form is None:
        raise Unsupported
    operands = Operands(inputs, out)
    probes = operands.probes
    probe = ufunc(*probes)
    if out is not None and (probe.dtype, probe.shape[1:]) != (out._node.dtype, out._row_shape):
        ufunc(*probes, out=out._probe())
    if not isinstance(probe, np.ndarray) or probe.shape[:1] != (0,):
        raise Unsupported  # only `out` is lazy
    nodes = operands.nodes(_shared_dtype(probes) if ufunc in _TESTS else probe.dtype)
    return operands.result(
        _power_form(nodes[1]) if ufunc is np.power else form, ufunc, probe, *nodes
    )


def _shared_dtype(probes: list[Any]) -> Dtype:
    dtype = np.result_type(*probes)
    # A float could not tell neighbouring 64-bit integers apart.
    if dtype.kind == "f" and all(np.asarray(probe).dtype.kind in "iu" for probe in probes):
        raise Unsupported
    return dtype


def _power_form(exponent: Node) -> str:
    is_constant = exponent.kind == CONSTANT
    if exponent.dtype.kind == "i" and not (is_constant and (exponent.source >= 0).all()):
        raise Unsupported  # numpy refuses a negative one
    if is_constant and exponent.shape == ():
        return {2: "({0} * {0})", 0.5: "sqrt({0})"}.get(exponent.source.item(), _FORMS[np.power])
    return _FORMS[np.power]


def _matmul(left: Any, right: Any) -> Lowered:
    """Each entity's vector or matrix times one that all share."""
    if isinstance(right, Lazy) or not left._row_shape or len(left._row_shape) > 2:
        raise Unsupported
    right = np.asarray(right)
    operands = Operands([left])
    probe = operands.probes[0] @ right
    if right.ndim > 2:
        raise Unsupported
    nodes = *operands.nodes(probe.dtype), constant(right.astype(probe.dtype))
    return operands.result("({0} @ {1})", np.matmul, probe, *nodes)


def _where(condition: Any, *choices: Any) -> Lowered:
    if len(choices) != 2:
        raise Unsupported
    operands = Operands([condition, *choices])
    probe = np.where(*operands.probes)
    nodes = operands.nodes(BOOL, slice(1)) + operands.nodes(probe.dtype, slice(1, 3))
    return operands.result("where({0}, {1}, {2})", np.where, probe, *nodes)


def _clip(
    a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None
) -> Lowered:
    lowest, highest = min if a_min is None else a_min, max if a_max is None else a_max
    if lowest is None:
        return lower_ufunc(np.minimum, (a, highest), None)
    if highest is None:
        return lower_ufunc(np.maximum, (a, lowest), None)
    operands = Operands([a, lowest, highest])
    probe = np.clip(*operands.probes)
    return operands.result("clip({0}, {1}, {2})", np.clip, probe, *operands.nodes(probe.dtype))


def _round(a: Any, decimals: int = 0) -> Lowered:
    if decimals != 0 or a.dtype.kind != "f":
        raise Unsupported
    return lower_ufunc(np.rint, (a,), None)


def _cross(a: Any, b: Any) -> Lowered:
    operands = Operands([a, b])
    if operands.lead._row_shape != (3,) or any(np.shape(p)[-1:] != (3,) for p in operands.probes):
        raise Unsupported
    probe = np.cross(*operands.probes)
    return operands.result("cross({0}, {1})", np.cross, probe, *operands.nodes(probe.dtype))


def _stack(arrays: Sequence[Any], axis: int = 0) -> Lowered:
    if not all(isinstance(each, Lazy) for each in arrays):
        raise Unsupported
    operands = Operands(arrays)
    probe = np.stack(operands.probes, axis)
    if axis % probe.ndim != 1 or operands.lead._row_shape != operands.lead._node.shape:
        raise Unsupported
    form = "[" + ", ".join(f"{{{index}}}" for index in range(len(arrays))) + "]"
    return operands.result(
        form, lambda *each: np.stack(each, 1), probe, *operands.nodes(probe.dtype)
    )


def _fold(function: Any, name: str, a: Any, *, axis: Any = None, keepdims: bool = False) -> Lowered:
    """A reduction within each entity's value."""
    if not isinstance(axis, int) or not -a.ndim < axis < a.ndim or axis == 0:
        raise Unsupported
    inner = axis % a.ndim - 1
    form = f"{name}({{0}}, axis = {inner})" + (f"[{':, ' * inner}None]" if keepdims else "")
    twin = partial(function, axis=axis, keepdims=keepdims)
    operands = Operands([a])
    probe = twin(*operands.probes)
    return operands.result(form, twin, probe, *operands.nodes(probe.dtype))


def _reduction(function: Any, name: str) -> Callable[..., Lowered]:
    return lambda a, axis=None, *, keepdims=False: _fold(
        function, name, a, axis=axis, keepdims=keepdims
    )


def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Lowered:
    if ord not in (None, 2):
        raise Unsupported
    return _fold(np.linalg.norm, "norm", x, axis=axis, keepdims=keepdims)


REDUCTIONS: dict[Any, str] = {np.amin: "min", np.amax: "max"}
REDUCTIONS |= {getattr(np, name): name for name in ("sum", "mean", "min", "max", "any", "all")}

# A call that does not fit the signature here is left to numpy.
FUNCTIONS: dict[Any, Callable[..., Lowered]] = {
    np.where: _where,
    np.clip: _clip,
    np.round: _round,
    np.around: _round,
    np.cross: _cross,
    np.stack: _stack,
    np.linalg.norm: _norm,
    **{function: _reduction(function, name) for function, name in REDUCTIONS.items()},
}
