"""What every part of a World is built on."""

import weakref
from collections.abc import Iterable, Sequence
from typing import TypeVar

from .channel import Channel
from .component import BUILT_IN, ComponentType
from .definitions import check_class, definition_of, fields_of
from .entity import Entity
from .query import QueryResult
from .schema import Schema
from .wire import Params

# A field with one of these names could not be reached as an attribute, or given as a keyword.
RESERVED_NAMES = {*dir(Entity), *dir(QueryResult), "component", "components"}

SomeWorld = TypeVar("SomeWorld", bound="WorldCore")


class WorldCore:
    name: str
    extra_metadata: list[str]

    @classmethod
    def _on(
        cls: type[SomeWorld],
        channel: Channel,
        components: Iterable[ComponentType],
        extra_metadata: list[str] | None,
    ) -> SomeWorld:
        """A handle on a world that exists."""
        world = cls.__new__(cls)
        world._attach(channel, components, extra_metadata)
        return world

    @classmethod
    def _joined(
        cls: type[SomeWorld],
        channel: Channel,
        components: Sequence[ComponentType],
        extra_metadata: list[str] | None,
    ) -> SomeWorld:
        """`_on` for a world that came from elsewhere, and so must agree with the classes."""
        if components:
            channel.send("register", {"components": define(components, extra_metadata)})
        return cls._on(channel, components, extra_metadata)

    def _attach(
        self,
        channel: Channel,
        components: Iterable[ComponentType],
        extra_metadata: list[str] | None,
    ) -> None:
        self.name = channel.name
        self.extra_metadata = extra_metadata or []
        self._channel = channel
        self._schema = Schema(lambda: channel.peek("describe_world", {})["components"])
        self._schema.adopt(components)
        self._entities: weakref.WeakValueDictionary[int, Entity] = weakref.WeakValueDictionary()

    def _entity(self, entity_id: int) -> Entity:
        entity = self._entities.get(entity_id)
        if entity is None:
            entity = self._entities[entity_id] = Entity(self, entity_id)
        return entity


def define(components: Iterable[ComponentType], extra_metadata: list[str] | None) -> list[Params]:
    """Checks the classes, and returns them as the daemon's definitions."""
    if not isinstance(extra_metadata, list | None):
        raise TypeError(f"extra_metadata must be a list of keys, got {extra_metadata!r}")
    definitions = []
    taken: dict[str, str] = {}
    for component in components:
        check_class(component, extra_metadata or ())
        for field in fields_of(component):
            if field.name in RESERVED_NAMES:
                raise ValueError(f"{field.key}: entities or results use this name themselves")
            if field.name in taken:
                raise ValueError(f"{field.key} has the same name as {taken[field.name]}")
            taken[field.name] = field.key
        if component not in BUILT_IN:
            definitions.append(definition_of(component))
    return definitions
