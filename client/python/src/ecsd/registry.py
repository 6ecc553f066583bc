"""The part of a World that lists and changes its components."""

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
