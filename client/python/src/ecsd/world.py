"""World: entities, their components and their systems, kept by the daemon."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from operator import index, itemgetter
from typing import TYPE_CHECKING, Any

from .arrays import ID, Array, from_column
from .blocks import Batch, Pipeline
from .channel import Channel
from .component import ComponentType
from .core import define
from .display import Preview
from .entity import Entity
from .errors import UnknownEntityError
from .history import History
from .params import Filters, ids_of, match_of
from .pool import Pool, pools_of
from .query import QueryResult
from .registry import Registry
from .rows import Rows
from .schema import Term
from .space import Space
from .systems import Systems
from .watching import Watching
from .wire import Params

if TYPE_CHECKING:
    from typing_extensions import Unpack


class World(Registry, Systems, Space, History, Watching):
    """`World(components)` is a fresh private world, which ends with this object or its program.

    It is on the daemon at ECSD_URL, or else on one that the program starts. For a world that others
    can join, see `ecsd.connect`. `options` go to the daemon's `create_world`, as `seed` does.
    """

    def __init__(
        self,
        components: Sequence[ComponentType] = (),
        extra_metadata: list[str] | None = None,
        **options: Any,
    ) -> None:
        definitions = define(components, extra_metadata)
        channel = Channel.private()
        request = {"components": definitions, "lifetime": "connection", **options}
        channel.create("create_world", request)
        self._attach(channel, components, extra_metadata)

    # Entities

    def add_entity(self, /, components: Iterable[Term] = (), **values: Any) -> Any:
        """Stages an entity, and returns its id. It can be read and written after `update`.

        Unless a component has such a field, `name=` names it and `prefab=` is an entity to copy.
        """
        return self._channel.send("spawn", self._spawning(components, values), itemgetter("entity"))

    def add_entities(self, /, components: Iterable[Term], count: int, **values: Any) -> Any:
        """Stages many, and returns an array of their ids. A value is one for all, or a column."""
        request = self._spawning(components, values, allow_columns=True)
        return self._channel.send("spawn", {**request, "count": count}, _the_entities)

    def remove_entity(self, entity_id: int | str | Entity) -> None:
        """Stages an entity's end. Repeating that before `update` does nothing."""
        self._channel.send("despawn", {"entity": _check_id(entity_id)})

    def remove_entities(self, ids: Iterable[Any]) -> None:
        """Stages the end of all of them or, if an id is unknown, of none."""
        self._channel.send("despawn", {"entities": ids_of(ids)})

    def get_entity(self, entity_id: int | str | Entity) -> Entity:
        """By id or by name. Raises ValueError for one that is dead, or staged to be."""
        if self._channel.is_queueing and not isinstance(entity_id, str):
            return self._entity(index(entity_id))  # its first use will tell
        found = self._channel.peek("get_state", {"entity": _check_id(entity_id)})
        if found["state"] == "despawning":
            raise UnknownEntityError(f"entity {found['entity']} is staged to despawn")
        return self._entity(found["entity"])

    def query(self, *include: Term, **filters: "Unpack[Filters]") -> QueryResult:
        """The entities that have all of `include` and pass the filters, such as `exclude`."""
        schema = self._schema
        if filters:
            match = match_of(schema, include, filters)
            fields = schema.fields_in(match["with"], one_each=True)
        else:
            match, fields = schema.plain_query(include)
        return QueryResult(schema, Rows(self._channel, match), fields)

    def select(self, ids: Iterable[Any]) -> QueryResult:
        """These entities, in this order, as a result with the fields that they all have."""
        return QueryResult(self._schema, Rows(self._channel, None, ids_of(ids)), None)

    @property
    def pools(self) -> dict[tuple[str, ...], Pool]:
        """Read-only views of the tables, under the names of their components."""
        return pools_of(self._schema, Rows(self._channel, {"with": []}))

    def __len__(self) -> int:
        """The entities, counting staged spawns and not staged despawns."""
        return int(self._status()["projected"])

    # Time

    @property
    def tick(self) -> int:
        return int(self._status()["tick"])

    def update(self, dt: float | None = None, steps: int | None = None) -> Any:
        """Applies what is staged and runs the systems, `steps` times. `dt` defaults to 1/60."""
        result = self._channel.tick("update", {"dt": dt, "steps": steps})
        if self._hooks is not None:
            self._channel.when_landed(self.dispatch)
        return result

    # Calls

    def pipeline(self) -> AbstractContextManager[None]:
        """In this block, writes go out without waiting for replies, and calls that have a result
        return a Deferred. Each lands or fails alone; the first error is raised at the end."""
        return self._channel.queueing(Pipeline)

    def batch(self) -> AbstractContextManager[None]:
        """The calls in this block land together at its end, with nothing in between, or not at all.
        Those that have a result return a Deferred. Nothing can be read inside it."""
        return self._channel.queueing(Batch)

    def call(self, method: str, /, **params: Any) -> Any:
        """Any method of the protocol, in this world. An ndarray is sent as a bin."""
        return self._channel.tick(method, params)

    def close(self) -> None:
        """Ends a private world now. Others stay in the daemon."""
        if self._hooks is not None:
            self._hooks.close()
        self._channel.close()

    def __enter__(self) -> "World":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return self._preview().text()

    def _repr_html_(self) -> str:
        return self._preview().html()

    def _preview(self) -> Preview:
        world = self._channel.peek("describe_world", {})
        tables = [
            [table["count"], [self._schema.type_of(name) for name in table["components"]]]
            for table in world["tables"]
        ]
        title = "World {world!r} at tick {tick}: {entities} entities, {staged} staged changes"
        return Preview(title.format(**world), ["entities", "components"], tables, len(tables))

    def _status(self) -> Any:
        return self._channel.read("status", {})

    def _spawning(
        self, components: Iterable[Term], values: Params, *, allow_columns: bool = False
    ) -> Params:
        terms = self._schema.terms(components)
        among = self._schema.fields_in(terms)
        request = {"components": terms}
        for option in ("name", "prefab"):
            if option in values and not self._schema.candidates(option, among):
                request[option] = values.pop(option)
        fields = among if request.get("prefab") is None else None
        return request | self._schema.initial_values(values, fields, allow_columns=allow_columns)


def _check_id(entity: Any) -> Any:
    if isinstance(entity, int) and not 0 <= entity < 1 << 64:
        raise UnknownEntityError(f"{entity} is no entity's id")
    return entity


def _the_entities(result: Params) -> Array:
    return from_column(result["entities"], ID)
