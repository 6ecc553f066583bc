"""The part of a World that lists and changes its components."""

from collections.abc import Mapping, Sequence

from .component import BUILT_IN, ComponentType
from .core import WorldCore, define
from .definitions import fields_of
from .schema import ComponentRef


class Registry(WorldCore):
    @property
    def component_name_to_type(self) -> dict[str, ComponentType]:
        """The classes that were given, and ones made for the world's other components."""
        self._schema.reconcile()
        return {name: each for name, each in self._schema.types.items() if each not in BUILT_IN}

    @property
    def component_names(self) -> list[str]:
        return list(self.component_name_to_type)

    @property
    def component_types(self) -> set[ComponentType]:
        return set(self.component_name_to_type.values())

    @property
    def field_to_component(self) -> dict[str, ComponentType]:
        types = self.component_name_to_type.values()
        return {field.name: each for each in types for field in fields_of(each)}

    def register(self, *components: ComponentType) -> None:
        """Adds components to the world."""
        self._channel.send("register", {"components": define(components, self.extra_metadata)})
        self._schema.adopt(components)

    def unregister(self, component: ComponentRef, *, despawn_holders: bool = False) -> None:
        """Deletes a component from the world, and from every entity, now."""
        name = self._schema.name_of(component)
        holders = "despawn" if despawn_holders else "remove"
        self._channel.tick("unregister", {"component": name, "holders": holders})
        self._schema.forget(name)

    def alter_component(
        self,
        component: ComponentType,
        *,
        rename: Mapping[str, str] | None = None,
        drop: Sequence[str] = (),
    ) -> None:
        """Makes the world's component of this name into this class, and keeps its data.

        New fields come last and need defaults, and a dtype may widen. A field that is gone must be
        in `rename`, as {old: new}, or in `drop`, so that no data is lost by a slip.
        """
        (wanted,) = define([component], self.extra_metadata)
        self._schema.reconcile()
        name, rename = self._schema.name_of(component), dict(rename or {})
        kept = [field for field in self._schema.fields[name] if field.name not in drop]
        given = fields_of(component)
        expected = [(rename.get(field.name, field.name), field.shape) for field in kept]
        if expected != [(field.name, field.shape) for field in given[: len(kept)]]:
            fields = ", ".join(f"{field} {shape}" for field, shape in expected)
            raise ValueError(f"{name} must start with the fields {fields}; see rename and drop")
        widen = {
            old.name: new.kind
            for old, new in zip(kept, given, strict=False)
            if old.kind != new.kind
        }
        changes = {
            "add": wanted["fields"][len(kept) :],
            "drop": drop,
            "rename": rename,
            "widen": widen,
        }
        self._channel.tick("alter_component", {"component": name, **changes})
        self._schema.adopt([component])
