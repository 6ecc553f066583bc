"""Entity: one entity, with its fields as attributes. Each use is a call to the daemon."""

from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from .arrays import ID, Array, from_column
from .channel import Channel
from .component import ChildOf, ComponentType
from .field import Field, short_names
from .live import live_value, was_just_stored
from .params import term_params
from .rows import HIDING_TAGS
from .schema import ComponentRef, Schema, Term

if TYPE_CHECKING:
    from .core import WorldCore


class Entity:
    """It holds only its id, so it stays right when its row moves. It can stand for that id."""

    __slots__ = ("__weakref__", "_channel", "_schema", "_world", "entity_id")
    entity_id: int
    _world: "WorldCore"
    _channel: Channel
    _schema: Schema

    def __init__(self, world: "WorldCore", entity_id: int) -> None:
        set_own = super().__setattr__
        set_own("entity_id", entity_id)
        set_own("_world", world)
        set_own("_channel", world._channel)
        set_own("_schema", world._schema)

    def set_data(self, /, **values: Any) -> None:
        """Writes several fields now: all of them, or none."""
        self._write({self._field(name): value for name, value in values.items()})

    def add_component(self, component: Term, /, **values: Any) -> None:
        """Stages a component, or a pair `(Relation, target)`, with its values."""
        term = self._schema.term(component)
        values = self._schema.initial_values(values, self._schema.fields_in([term]))
        self._send("add_component", **term_params(term), **values)

    def remove_component(self, component: Term) -> None:
        """Stages the removal of a component or a pair."""
        self._send("remove_component", **term_params(self._schema.term(component)))

    def has_component(self, component: Term) -> bool:
        """As of the last `update`."""
        terms = self._terms()
        if isinstance(component, type):
            return component.__name__ in _names(terms)
        hiding = [tag for tag in HIDING_TAGS if tag in terms]
        return bool(self._read("count", match={"with": [self._schema.term(component), *hiding]}))

    def get_components(self) -> list[ComponentType]:
        """As of the last `update`."""
        return [self._schema.type_of(name) for name in _names(self._terms())]

    def get_fields(self) -> set[str]:
        return {field.name for field in self._own_fields()}

    def to_dict(self, serialization_field: str | None = None) -> dict[str, Any]:
        """Its components' names, and its data as plain values, all from one instant.

        With `serialization_field`, leaves out each field whose metadata has False under that key.
        """
        described = self._read("get_data")
        fields = [self._schema.field(key) for key in described["data"]]
        entries = zip(short_names(fields), fields, described["data"].values(), strict=True)
        return {
            "components": _names(described["components"]),
            "data": {
                name: value
                for name, field, value in entries
                if serialization_field is None or field.metadata[serialization_field] is not False
            },
        }

    def get_name(self) -> str | None:
        return next(iter(self._read("list_names")["names"]), None)

    def set_name(self, name: str | None) -> None:
        """Names it now. The name then works wherever its id does."""
        self._send("set_name", name=name)

    def get_parent(self) -> "Entity | None":
        return next(iter(self.get_targets(ChildOf)), None)

    def set_parent(self, parent: "Entity | int | str | None") -> None:
        """Stages a new parent in place of any other; None stages having none."""
        if parent is None:
            self._send("remove_component", component="ChildOf", lenient=True)
        else:
            self._send("add_component", component="ChildOf", target=parent, replace=True)

    def get_children(self) -> list["Entity"]:
        return self.get_sources(ChildOf)

    def get_targets(self, relation: ComponentRef) -> list["Entity"]:
        """Those towards which it has the relation."""
        return self._related("targets", relation)

    def get_sources(self, relation: ComponentRef) -> list["Entity"]:
        """Those that have the relation towards it."""
        return self._related("sources", relation)

    def get_pair(self, relation: ComponentRef, target: "Entity | int | str") -> dict[str, Any]:
        """The data of one of its pairs."""
        fields = self._schema.fields[self._schema.name_of(relation)]
        data = self._read("get_data", target=target, fields=[each.key for each in fields])["data"]
        return {field.name: field.from_wire(data[field.key])[()] for field in fields}

    def set_pair(
        self, relation: ComponentRef, target: "Entity | int | str", /, **values: Any
    ) -> None:
        """Writes the data of one of its pairs, now."""
        among = self._schema.fields[self._schema.name_of(relation)]
        fields = {self._schema.field(name, among): value for name, value in values.items()}
        self._write(fields, target=target)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name in self.__slots__:
            raise AttributeError(name)
        return self[name]

    def __getitem__(self, name: str) -> Any:
        """A field by its name, which may be `Component.field`."""
        field = self._field(name)
        value = self._read("get_data", fields=[field.key])["data"][field.key]
        return live_value(self._channel, self.entity_id, field, field.from_wire(value))

    def __setitem__(self, name: str, value: Any) -> None:
        field = self._field(name)
        if not was_just_stored(value, self.entity_id, field):
            self._write({field: value})

    __setattr__ = __setitem__
    __iter__ = None

    def __index__(self) -> int:
        return self.entity_id

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.entity_id, dtype)

    def __reduce__(self) -> NoReturn:
        raise TypeError("an Entity cannot be copied or pickled; take its entity_id or to_dict()")

    def __repr__(self) -> str:
        return f"<Entity {self.entity_id}>"

    def _field(self, name: str) -> Field:
        candidates = self._schema.candidates(name)
        if len(candidates) == 1:
            return candidates[0]
        return self._schema.field(name, self._own_fields() if candidates else None)

    def _own_fields(self) -> list[Field]:
        return self._schema.fields_in([each.__name__ for each in self.get_components()])

    def _terms(self) -> Any:
        return self._read("get_data", fields=[])["components"]

    def _read(self, method: str, **params: Any) -> Any:
        return self._channel.read(method, {"entity": self.entity_id, **params})

    def _write(self, values: dict[Field, Any], **params: Any) -> None:
        data = {field.key: field.to_wire(field.assigned(value)) for field, value in values.items()}
        self._channel.write("set_data", {"entity": self.entity_id, "data": data, **params}, data)

    def _related(self, end: str, relation: ComponentRef) -> list["Entity"]:
        pairs = self._read(end, relation=self._schema.name_of(relation), fields=[])
        return [self._world._entity(each) for each in from_column(pairs[end], ID).tolist()]

    def _send(self, method: str, **params: Any) -> None:
        self._channel.send(method, {"entity": self.entity_id, **params})


def _names(terms: list[Any]) -> list[str]:
    """The components among terms, with a relation once for all its targets."""
    names = (term[0] if isinstance(term, list) else term for term in terms)
    return [name for name in dict.fromkeys(names) if isinstance(name, str) and name != "TaggedWith"]
