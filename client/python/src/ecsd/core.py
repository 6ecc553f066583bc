"""What every part of a World is built on."""

import weakref
from collections.abc import Iterable
from typing import TypeVar

from .channel import Channel
from .component import ComponentType
from .entity import Entity
from .schema import Schema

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
