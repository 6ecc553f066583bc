"""What happens to entities, as a stream of events or as callbacks."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from .component import ComponentType
from .core import WorldCore
from .entity import Entity
from .errors import LimitError
from .feed import Feed
from .wire import Params


class Event(NamedTuple):
    """`kind` is "spawn", "add", "change", "remove" or "despawn". `data` has the component's values:
    after an add or a change, or before a removal."""

    kind: str
    tick: int
    entity: Entity
    component: ComponentType | None
    target: Entity | None  # of a pair
    data: dict[str, Any]
    despawning: bool  # a removal is part of the entity's end


class Gap(NamedTuple):
    """Events are missing here: `lost` that the reader was too slow for, or with 0 the unknown ones
    that would lead to a restored world."""

    tick: int
    lost: int


Callback: TypeAlias = Callable[[Event], object]


class Observer(Feed[Event | Gap]):
    """Events in the order that they were applied, after each tick."""

    def __init__(self, world: WorldCore) -> None:
        super().__init__(world._channel)
        self._world = world

    def _take(self, content: Params) -> None:
        self._ready.extend(self._items(content))

    def _items(self, content: Params) -> list[Event | Gap]:
        items: list[Event | Gap] = []
        if content.get("lost") or content.get("reset"):
            items.append(Gap(content["tick"], content.get("lost", 0)))
        return items + [self._event(content["tick"], each) for each in content["events"]]

    def _event(self, tick: int, event: Params) -> Event:
        schema, entity_of = self._world._schema, self._world._entity
        name, target = event.get("component"), event.get("target")
        component = None if name is None else schema.type_of(name)
        data = {}
        for key, value in event.get("data", {}).items():
            field = schema.field(key)
            data[field.name] = field.from_wire(value)[()]
        despawning = event.get("despawning", False)
        entity, other = entity_of(event["entity"]), entity_of(target) if target else None
        return Event(event["event"], tick, entity, component, other, data, despawning)


class Hooks(Observer):
    """Callbacks by kind and component. Each component has one subscription, which keeps its events
    in order. Changes can be many, so they are asked for only once a callback wants them."""

    def __init__(self, world: WorldCore) -> None:
        super().__init__(world)
        self._callbacks: dict[tuple[str, str | None], list[Callback]] = {}
        self._subscriptions: dict[str | None, int] = {}

    def add(self, kind: str, component: str | None, callback: Callback) -> None:
        is_first_change = kind == "change" and (kind, component) not in self._callbacks
        if component not in self._subscriptions or is_first_change:
            self._subscribe(component, with_changes=is_first_change)
        self._callbacks.setdefault((kind, component), []).append(callback)

    def remove(self, callback: Callback) -> None:
        for key, callbacks in self._callbacks.items():
            self._callbacks[key] = [each for each in callbacks if each != callback]

    def dispatch(self, timeout: float | None) -> int:
        if timeout != 0 and (first := self.poll(timeout)) is not None:
            self._ready.appendleft(first)
        count = 0
        for event in self.pending():
            if isinstance(event, Event):
                name = event.component.__name__ if event.component else None
                for callback in self._callbacks.get((event.kind, name), ()):
                    callback(event)
                    count += 1
            elif event.lost:
                raise LimitError(f"{event.lost} events were lost: callbacks fell too far behind")
        return count

    def _subscribe(self, component: str | None, *, with_changes: bool) -> None:
        request: Params = {"events": ["spawn", "despawn"]}
        if component is not None:
            events = ["add", "remove", "change"] if with_changes else ["add", "remove"]
            request = {"events": events, "components": [component]}
        if component not in self._subscriptions:
            self._subscriptions[component] = self._start("observe", request)
            return
        # In one write, so that no tick falls between them.
        calls = {
            "observe": request | self._channel.place,
            "unsubscribe": {"subscription": self._subscriptions[component]},
        }
        started, _ = self._connection.call_all([self._connection.encode(*c) for c in calls.items()])
        if isinstance(started, Exception):
            raise started
        self._subscriptions[component] = started["subscription"]
