"""QueryResult: the entities that match, with their fields as attributes."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

import numpy as np

from .arrays import ID, Array, from_column
from .display import Preview
from .field import Field, short_names
from .indexing import plain_key
from .params import program_values, term_params
from .pool import Pool, pools_of
from .qr_field import QRField, fetch
from .rows import Rows
from .schema import ComponentRef, Schema, Term
from .tables import Columns, Slice, decode_columns, stream_slices, to_arrow, to_pandas
from .view import FieldView, values_to_write

if TYPE_CHECKING:
    import pandas
    import pyarrow  # type: ignore[import-untyped]


class Pairs(NamedTuple):
    sources: Array
    targets: Array
    data: Columns


class QueryResult:
    """`qr.position` acts as an array with a row for each entity, and assigning to it writes.

    A result follows its match from tick to tick until its rows are read. From then on it stands for
    those rows, and raises StaleQueryError if they have moved.
    """

    __slots__ = ("_fields", "_rows", "_schema", "_views")
    _fields: list[Field] | None  # None for a selection by id, which may use any
    _rows: Rows
    _schema: Schema
    _views: dict[str, FieldView]

    def __init__(self, schema: Schema, rows: Rows, fields: list[Field] | None) -> None:
        set_own = super().__setattr__
        set_own("_schema", schema)
        set_own("_rows", rows)
        set_own("_fields", fields)
        set_own("_views", {})

    @property
    def entity_ids(self) -> Array:
        """The ids, in the order of the rows; read-only."""
        return self._rows.ids()

    @property
    def fields(self) -> list[str]:
        """The names of the fields. One that two of the components share is `Component.field`."""
        fields = self._fields
        if fields is None:
            described = self._rows.channel.peek("query", {**self._rows.subject(), "limit": 0})
            fields = [self._schema.field(each["name"]) for each in described["fields"]]
        return short_names(fields)

    @property
    def pool_list(self) -> list[Pool]:
        """Read-only views of the tables that the rows are in."""
        return list(pools_of(self._schema, self._rows).values())

    def to_numpy(self, *fields: str) -> Columns:
        """These fields, or by default all, as they are at one instant."""
        names = fields or self.fields
        return dict(zip(names, fetch([self._view(name) for name in names]), strict=True))

    def to_pandas(self, *fields: str) -> "pandas.DataFrame":
        """Indexed by entity, with a column for each element, such as `position[0]`."""
        return to_pandas(self.to_numpy(*fields), self.entity_ids)

    def to_arrow(self, *fields: str) -> "pyarrow.Table":
        """The ids as `entity`, and the fields as fixed-size lists."""
        return to_arrow(self.to_numpy(*fields), self.entity_ids)

    def iter_slices(self, *fields: str) -> Iterator[Slice]:
        """Ids and columns as they are now, about 1 MiB at a time, however slowly they are read."""
        keys = [self._view(name)._field.key for name in fields or self.fields]
        return stream_slices(self._schema, self._rows, keys)

    def set_data(self, /, **values: Any) -> None:
        """Writes several fields at once: all of them, or none."""
        request: dict[str, Any] = {"data": {}}
        fields = [self._view(name)._field for name in values]
        for field, value in zip(fields, values.values(), strict=True):
            for kind, entry in values_to_write(field, value).items():
                request.setdefault(kind, {}).update(entry)
        self._rows.write("set_data", request, [field.key for field in fields])

    def eval(self, code: str, /, **params: Any) -> Any:
        """Runs a program on each entity, and returns how many there were."""
        return self._rows.write("eval", {"code": code, "params": program_values(params)}, None)

    def reduce(self, expression: str, /, **params: Any) -> Any:
        """The value of an expression such as `mean(norm(velocity))` across the entities."""
        request = {"values": {"result": expression}, "params": program_values(params)}
        result = self._rows.ask("reduce", request)["result"]
        return np.array(result) if isinstance(result, list) else result

    def add_component(self, component: Term, /, **values: Any) -> Any:
        """Stages a component, with one value for all or a column. Returns how many will get it."""
        term = self._schema.term(component)
        among = self._schema.fields_in([term])
        request = term_params(term) | self._schema.initial_values(values, among, allow_columns=True)
        return self._rows.stage("add_component", request)

    def remove_component(self, component: Term) -> Any:
        """Stages a component's removal. Returns how many will lose it."""
        return self._rows.stage("remove_component", term_params(self._schema.term(component)))

    def despawn(self) -> Any:
        """Stages the end of these entities. Returns how many that is."""
        return self._rows.send("despawn", {})

    def get_pairs(self, relation: ComponentRef) -> Pairs:
        """All the pairs of a relation that these entities have, with their data."""
        name = self._schema.name_of(relation)
        found = self._rows.ask("targets", {"relation": name})
        data = decode_columns(found["columns"], {f.name: f for f in self._schema.fields[name]})
        return Pairs(from_column(found["sources"], ID), from_column(found["targets"], ID), data)

    def __len__(self) -> int:
        return self._rows.count()

    def __iter__(self) -> NoReturn:
        raise TypeError(
            "a QueryResult is not iterable: work on whole fields, as in `qr.hp -= 1`, "
            "or loop over `qr.entity_ids` or `zip(qr.position, qr.velocity)`"
        )

    def __getattr__(self, name: str) -> QRField:
        return self._view(name)

    def __setattr__(self, name: str, value: Any) -> None:
        view = self._view(name)
        if value is not view:
            view._assign(value)

    def __getitem__(self, key: Any) -> Any:
        """A field by its name, or the result of the rows that a mask, slice or list picks."""
        if isinstance(key, str):
            return self._view(key)
        if isinstance(key, int | np.integer):
            raise TypeError("for one entity, use world.get_entity(qr.entity_ids[index])")
        return QueryResult(self._schema, self._rows.part(plain_key(key)), self._fields)

    def __setitem__(self, name: str, value: Any) -> None:
        setattr(self, name, value)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.fields]

    def __reduce__(self) -> NoReturn:
        raise TypeError("a QueryResult cannot be copied or pickled; take its to_numpy()")

    def __repr__(self) -> str:
        return Preview.of_rows(self._rows, self.fields).text()

    def _repr_html_(self) -> str:
        return Preview.of_rows(self._rows, self.fields).html()

    def _view(self, name: str) -> FieldView:
        view = self._views.get(name)
        if view is None:
            view = self._views[name] = FieldView(self._rows, self._schema.field(name, self._fields))
        return view
