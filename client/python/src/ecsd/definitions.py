"""Component classes as the daemon's definitions, and definitions as classes."""

import dataclasses
import math
import types
import typing
from collections.abc import Collection
from typing import Any

import numpy as np

from .arrays import DTYPES
from .component import Component, ComponentType, Relation, declare_field
from .field import Field, why_not_packable

BASIC_METADATA = {"shape", "dtype", "default"}

# A cell has no shape on the wire. Any other than these goes in the field's `meta`.
_USUAL_CELL_SHAPES = {"str": (), "object": (1,)}


def check_class(component: ComponentType, extra_metadata: Collection[str]) -> None:
    if not isinstance(component, type) or not dataclasses.is_dataclass(component):
        raise TypeError(f"a component must be a Component or a dataclass, got {component!r}")
    hints = typing.get_type_hints(component)
    wanted = BASIC_METADATA | set(extra_metadata)
    for field in dataclasses.fields(component):
        name, hint, metadata = (
            f"{component.__name__}.{field.name}",
            hints[field.name],
            field.metadata,
        )
        if not _is_array_hint(hint):
            raise TypeError(f"{name} must be annotated as np.ndarray, not {hint!r}")
        if metadata.keys() != wanted:
            raise ValueError(
                f"{name} has the metadata {sorted(metadata)}, and this world needs "
                f"{sorted(wanted)}; see World(extra_metadata=...)"
            )
        shape, dtype = metadata["shape"], metadata["dtype"]
        if not isinstance(shape, tuple):
            raise TypeError(f"{name}: the shape must be a tuple, got {shape!r}")
        if not isinstance(dtype, str) or dtype not in DTYPES:
            raise TypeError(f"{name}: the dtype must be one of {', '.join(DTYPES)}; got {dtype!r}")
        if dtype == "str" and math.prod(shape) != 1:
            raise ValueError(f"{name}: a str field holds one text, so it cannot have shape {shape}")


def _is_array_hint(hint: Any) -> bool:
    origin = typing.get_origin(hint) or hint
    if hasattr(origin, "__value__"):  # an alias, such as NDArray
        return _is_array_hint(origin.__value__)
    return origin is np.ndarray


def fields_of(component: ComponentType) -> list[Field]:
    name, relation = component.__name__, _options_of(component).get("relation")
    return [
        Field(name, each.name, each.metadata, relation) for each in dataclasses.fields(component)
    ]


def _options_of(component: ComponentType) -> dict[str, Any]:
    return getattr(component, "__options__", {})


def definition_of(component: ComponentType) -> dict[str, Any]:
    fields = [_define_field(field) for field in fields_of(component)]
    return {"name": component.__name__, "fields": fields, **_options_of(component)}


def _define_field(field: Field) -> dict[str, Any]:
    definition: dict[str, Any] = {"name": field.name, "dtype": field.kind}
    # What MessagePack cannot hold, such as a function, stays with the class.
    meta = {
        key: value
        for key, value in field.metadata.items()
        if key not in BASIC_METADATA and not why_not_packable(value)
    }
    if not field.holds_cells:
        definition["shape"] = field.shape
    elif field.shape != _USUAL_CELL_SHAPES[field.kind]:
        meta["shape"] = field.shape
    if (default := field.metadata["default"]) is not None:
        definition["default"] = field.to_wire(field.initial(default))
    if meta:
        definition["meta"] = meta
    return definition


def class_from(definition: dict[str, Any]) -> ComponentType:
    fields = {field["name"]: _declare(field) for field in definition["fields"]}
    relation = definition.get("relation")
    options = {
        "track": definition.get("track", False),
        "flag": definition.get("storage") == "flag",
        "relation": None if relation is None else Relation(**relation),
    }
    body = {**fields, "__annotations__": dict.fromkeys(fields, np.ndarray), "__module__": "ecsd"}
    return types.new_class(definition["name"], (Component,), options, lambda ns: ns.update(body))


def _declare(definition: dict[str, Any]) -> Any:
    dtype, extra = definition["dtype"], dict(definition.get("meta") or {})
    shape = tuple(definition["shape"])
    if dtype in _USUAL_CELL_SHAPES:
        shape = tuple(extra.pop("shape", _USUAL_CELL_SHAPES[dtype]))
    default = None
    if "default" in definition:
        field = Field("", definition["name"], {"dtype": dtype, "shape": shape})
        default = field.broadcast(field.from_wire(definition["default"]), shape)
    return declare_field(dtype, shape, default, extra)
