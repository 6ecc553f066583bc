"""Python arguments as the daemon's parameters: matches, ids and a program's values."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypedDict

import numpy as np

from .arrays import ID, NUMERIC_NAMES, Array
from .nodes import typed
from .schema import ComponentRef, Schema, Term
from .wire import Params


class Filters(TypedDict, total=False):
    """What a query may ask for beside its components."""

    exclude: Iterable[Term] | None
    any_of: Iterable[Term]
    where: str
    params: Mapping[str, Any]  # for `where`
    added: Iterable[ComponentRef]
    changed: Iterable[ComponentRef]
    removed: Iterable[ComponentRef]
    since: int
    near: tuple[str, Sequence[float] | Array, float]  # field, center, radius
    within: tuple[str, Sequence[float] | Array, Sequence[float] | Array]  # field, min, max


_SPATIAL_KEYS = {"near": ("field", "center", "radius"), "within": ("field", "min", "max")}


def match_of(schema: Schema, include: Iterable[Term], filters: Mapping[str, Any]) -> Params:
    match: Params = {"with": schema.terms(include)}
    for key, value in filters.items():
        if key not in Filters.__annotations__:
            raise TypeError(f"a query takes {', '.join(Filters.__annotations__)}; not {key!r}")
        if value is None:
            continue
        if key == "exclude":
            match["without"] = schema.terms(value)
        elif key == "any_of":
            match["any"] = [schema.terms(value)]
        elif key in ("added", "changed", "removed"):
            match[key] = schema.terms(value)
        elif key in _SPATIAL_KEYS:
            if len(value) != len(_SPATIAL_KEYS[key]):
                raise ValueError(f"{key} takes ({', '.join(_SPATIAL_KEYS[key])})")
            plain = (np.asarray(each).tolist() for each in value)
            match[key] = dict(zip(_SPATIAL_KEYS[key], plain, strict=True))
        else:
            match[key] = program_values(value) if key == "params" else value
    return match


def program_values(values: Mapping[str, Any]) -> Params:
    """Plain numbers stay weak, as in numpy 2. Arrays and numpy scalars keep their dtype."""
    return {name: _program_value(value) for name, value in values.items()}


def _program_value(value: Any) -> Any:
    if not isinstance(value, np.ndarray | np.generic):
        return value
    array = np.array(value)
    return typed(array, array.shape) if array.dtype in NUMERIC_NAMES else array.tolist()


def ids_of(entities: Iterable[Any]) -> Array:
    """A new array of ids, from ids or entities in any container."""
    if not hasattr(entities, "__array__"):
        return np.array([_id_of(entity) for entity in entities], ID)
    ids = np.asarray(entities)
    if ids.ndim != 1 or (ids.size and ids.dtype.kind not in "iu"):
        raise TypeError(f"expected a row of entity ids, got {ids.dtype} of shape {ids.shape}")
    return ids.astype(ID)


def _id_of(entity: Any) -> Any:
    if isinstance(entity, bool) or not hasattr(type(entity), "__index__"):
        raise TypeError(f"expected an entity or its id, got {entity!r}")
    return entity.__index__()


def term_params(term: Any) -> Params:
    """How `add_component` and `remove_component` name a term that is as on the wire."""
    if not isinstance(term, list):
        return {"component": term}
    relation, target = term
    if isinstance(target, int | str):
        return {"component": term}
    return {"component": relation, "targets": ids_of(target)}
