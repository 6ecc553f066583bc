"""Columns in other forms: slice by slice, and as pandas and Arrow tables."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from .arrays import ID, OBJECT, Array, from_column
from .connection import Connection
from .field import Field
from .rows import Rows

if TYPE_CHECKING:
    import pandas
    import pyarrow  # type: ignore[import-untyped]

Columns: TypeAlias = dict[str, Array]


def decode_columns(columns: Mapping[str, Any], fields: Mapping[str, Field]) -> Columns:
    """Those of the fields that are among a message's columns, under the names given."""
    return {
        name: field.shaped(from_column(columns[field.key], field.dtype, field.shape))
        for name, field in fields.items()
        if field.key in columns
    }


def decode_slice(content: Mapping[str, Any], fields: Mapping[str, Field]) -> tuple[Array, Columns]:
    return from_column(content["ids"], ID), decode_columns(content["columns"], fields)


def stream_slices(rows: Rows, fields: Mapping[str, Field]) -> Iterator[tuple[Array, Columns]]:
    # On a connection of its own, the daemon waits for the reader, who can make calls meanwhile.
    rows.channel.catch_up()
    request = {"fields": [field.key for field in fields.values()], "stream": True}
    connection = Connection(rows.channel.connection.endpoint, reconnects=False)
    connection.start("query", {"world": rows.channel.name, **rows.subject(), **request})
    first = connection.next_notification()

    def slices() -> Iterator[tuple[Array, Columns]]:
        with closing(connection):
            message = first
            while message is not None:
                yield decode_slice(message.content, fields)
                message = connection.next_notification()

    return slices()


def to_pandas(columns: Columns, ids: Array) -> "pandas.DataFrame":
    import pandas

    flat = {}
    for name, column in columns.items():
        shape = column.shape[1:]
        for index in np.ndindex(shape):
            label = name if np.prod(shape) == 1 else f"{name}{list(index)}"
            flat[label] = column[(slice(None), *index)]
    return pandas.DataFrame(flat, pandas.Index(ids.copy(), name="entity"))


def to_arrow(columns: Columns, ids: Array) -> "pyarrow.Table":
    import pyarrow

    def convert(column: Array) -> Any:
        flat = column.reshape(-1)
        values = pyarrow.array(flat.tolist() if column.dtype == OBJECT else flat)
        for size in column.shape[:0:-1] if np.prod(column.shape[1:]) != 1 else ():
            values = pyarrow.FixedSizeListArray.from_arrays(values, size)
        return values

    names = ["entity", *columns]
    return pyarrow.table([convert(column) for column in (ids, *columns.values())], names=names)
