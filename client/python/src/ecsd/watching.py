"""The part of a World that follows its changes."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from .core import WorldCore
from .events import Callback, Hooks, Observer
from .params import match_of
from .schema import ComponentRef, Term
from .subscription import Mirror, Subscription

SomeCallback = TypeVar("SomeCallback", bound=Callback)


class Watching(WorldCore):
    _hooks: Hooks | None = None

    def subscribe(
        self,
        *include: Term,
        fields: Sequence[str] | None = None,
        every: int | None = None,
        interval_ms: int | None = None,
        immediate: bool = False,
        **filters: Any,
    ) -> Subscription:
        """Follows a query as deltas. `fields` may be expressions, and `filters` are `query`'s.

        Deltas are at least `every` ticks and `interval_ms` apart. With `immediate`, writes between
        ticks are sent too.
        """
        match = match_of(self._schema, include, filters)
        pace = {"every": every, "interval_ms": interval_ms, "immediate": immediate}
        return Subscription(self._channel, self._schema, {"match": match, "fields": fields, **pace})

    def mirror(self, *include: Term, **options: Any) -> Mirror:
        """Keeps a local copy of a query in numpy arrays. It takes what `subscribe` does."""
        return Mirror(self.subscribe(*include, **options))

    def observe(self, *components: ComponentRef, events: Sequence[str] | None = None) -> Observer:
        """Follows the events about these components, or by default all."""
        names = [self._schema.name_of(component) for component in components]
        observer = Observer(self)
        observer._start("observe", {"components": names or None, "events": events})
        return observer

    def on_add(self, component: ComponentRef) -> Callable[[SomeCallback], SomeCallback]:
        """Decorates a function that gets an Event whenever an entity gains the component.

        Callbacks run in the caller's thread, at the end of `update` and in `dispatch`.
        """
        return self._hook("add", self._schema.name_of(component))

    def on_change(self, component: ComponentRef) -> Callable[[SomeCallback], SomeCallback]:
        """As `on_add`, for whenever one of its values is written."""
        return self._hook("change", self._schema.name_of(component))

    def on_remove(self, component: ComponentRef) -> Callable[[SomeCallback], SomeCallback]:
        """As `on_add`, for whenever an entity loses it or despawns with it."""
        return self._hook("remove", self._schema.name_of(component))

    def on_spawn(self, callback: SomeCallback) -> SomeCallback:
        return self._hook("spawn", None)(callback)

    def on_despawn(self, callback: SomeCallback) -> SomeCallback:
        return self._hook("despawn", None)(callback)

    def remove_callback(self, callback: Callback) -> None:
        if self._hooks is not None:
            self._hooks.remove(callback)

    def dispatch(self, timeout: float | None = 0) -> int:
        """Runs the callbacks for the ticks so far, waiting this long for an event if there is none.
        Returns how many ran. A client that does not tick the world calls this itself."""
        return 0 if self._hooks is None else self._hooks.dispatch(timeout)

    def _hook(self, kind: str, component: str | None) -> Callable[[SomeCallback], SomeCallback]:
        def register(callback: SomeCallback) -> SomeCallback:
            self._hooks = self._hooks or Hooks(self)
            self._hooks.add(kind, component, callback)
            return callback

        return register
