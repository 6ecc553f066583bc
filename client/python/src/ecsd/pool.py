"""Pool: a read-only view of one table, the entities that have exactly one set of components."""

from typing import Any, NoReturn

from .arrays import Array, Shape
from .component import ComponentType
from .field import Field
from .nodes import field_node
from .rows import Rows
from .schema import Schema


class Pool:
    """Its fields are attributes, each a read-only copy of the values as they are now."""

    components: list[ComponentType]
    _schema: Schema
    _rows: Rows
    _fields: list[Field]

    def __init__(self, schema: Schema, names: tuple[str, ...], rows: Rows) -> None:
        components = [schema.type_of(name) for name in names]
        vars(self).update(
            components=components, _schema=schema, _rows=rows, _fields=schema.fields_in(names)
        )

    @property
    def fields(self) -> list[str]:
        return [field.name for field in self._fields]

    @property
    def shapes(self) -> list[Shape]:
        return [field.shape for field in self._fields]

    @property
    def dtypes(self) -> list[str]:
        return [field.kind for field in self._fields]

    @property
    def size(self) -> int:
        return len(self)

    @property
    def data(self) -> dict[str, Array]:
        return dict(zip(self.fields, self._read(self._fields), strict=True))

    def __len__(self) -> int:
        return self._rows.count()

    def __getattr__(self, name: str) -> Array:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._read([self._schema.field(name, self._fields)])[0]

    def __setattr__(self, name: str, value: Any) -> NoReturn:
        raise ValueError("a Pool is read-only; write through the result of world.query")

    def __repr__(self) -> str:
        names = ", ".join(component.__name__ for component in self.components)
        return f"<Pool of {len(self)} entities with {names or 'no components'}>"

    def _read(self, fields: list[Field]) -> list[Array]:
        columns = self._rows.read([field_node(field) for field in fields])
        for column in columns:
            column.flags.writeable = False
        return columns


def pools_of(schema: Schema, rows: Rows) -> dict[tuple[str, ...], Pool]:
    return {names: Pool(schema, names, part) for names, part in rows.by_table().items()}
