"""Declaring components: a dataclass whose fields are made by the builders here."""

import dataclasses
from collections.abc import Callable
from typing import Any, ClassVar, Literal, TypeAlias

import numpy as np

from .arrays import DTYPES, Shape


@dataclasses.dataclass(frozen=True, kw_only=True)
class Relation:
    """Makes a component a relation, which an entity has towards a target: `(Likes, bob)`."""

    exclusive: bool = False
    acyclic: bool = False
    on_target_despawn: Literal["remove", "despawn"] = "remove"


class Component:
    """A subclass is a dataclass. One without fields is a tag.

    `track=True` lets queries ask what was added, changed or removed. `flag=True` keeps a tag as a
    bit beside the row, so that adding and removing it moves nothing.
    """

    __options__: ClassVar[dict[str, Any]]

    def __init_subclass__(
        cls, *, track: bool = False, flag: bool = False, relation: Relation | None = None
    ) -> None:
        dataclasses.dataclass(kw_only=True)(cls)
        options = {
            "track": track,
            "storage": flag and "flag",
            "relation": relation and dataclasses.asdict(relation),
        }
        cls.__options__ = {key: value for key, value in options.items() if value}


ComponentType: TypeAlias = type[Any]  # any dataclass will do


class ChildOf(
    Component, relation=Relation(exclusive=True, acyclic=True, on_target_despawn="despawn")
):
    """The built-in hierarchy: one parent each, no cycles, and children die with their parent."""


class Disabled(Component):
    """Hides an entity from every query that does not name this tag."""


class Prefab(Component):
    """Marks a template to spawn from, and hides it as Disabled does."""


BUILT_IN = (ChildOf, Disabled, Prefab)


class zeros:
    """As a default: all zero, False, empty text or None, to suit the dtype."""


def declare_field(dtype: str, shape: Shape, default: Any, extra: dict[str, Any]) -> Any:
    if default is zeros:
        blank = {"str": "", "object": None}.get(dtype, 0)
        default = np.full(shape, blank, DTYPES.get(dtype))
    metadata = {**extra, "shape": shape, "dtype": dtype, "default": default}
    return dataclasses.field(metadata=metadata)


def _builder(dtype: str) -> Callable[..., Any]:
    def build(shape: Shape = (), default: Any = None, **extra: Any) -> Any:
        return declare_field(dtype, shape, default, extra)

    build.__doc__ = (
        f"A field of dtype {dtype}. With no default it is required; `extra` is metadata."
    )
    return build


boolf = _builder("bool")
i8, i16, i32, i64 = map(_builder, ("int8", "int16", "int32", "int64"))
u8, u16, u32, u64 = map(_builder, ("uint8", "uint16", "uint32", "uint64"))
f32, f64 = map(_builder, ("float32", "float64"))
ref = _builder("entity")
text = _builder("str")
obj = _builder("object")
