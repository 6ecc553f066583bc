"""Columns in other forms: slice by slice, and as pandas and Arrow tables."""

import re
from collections.abc import Iterator, Mapping
from contextlib import closing
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from .arrays import ID, OBJECT, Array, from_column
from .field import Field, short_names
from .rows import Rows
from .schema import Schema
from .wire import Params

if TYPE_CHECKING:
    import pandas
    import pyarrow  # type: ignore[import-untyped]

Columns: TypeAlias = dict[str, Array]

_FIELD_NAME = re.compile(r"\w+(\.\w+)?")


class Slice(NamedTuple):
    ids: Array
    columns: Columns


def decode_columns(columns: Mapping[str, Any], fields: Mapping[str, Field]) -> Columns:
    """Those of the fields that are among a message's columns, under the names given."""
    return {
        name: field.shaped(from_column(columns[field.key], field.dtype, field.shape))
        for name, field in fields.items()
        if field.key in columns
    }


def decode_slice(content: Mapping[str, Any], fields: Mapping[str, Field]) -> Slice:
    return Slice(from_column(content["ids"], ID), decode_columns(content["columns"], fields))


def described_fields(schema: Schema, descriptions: list[Params]) -> dict[str, Field]:
    """How to decode the columns that a reply describes, which may be computed. `Component.field`
    goes by its bare name, unless another has the same."""
    fields = []
    for each in descriptions:
        key, shape = each["name"], tuple(each["shape"])
        known = next(iter(schema.candidates(key)), None) if _FIELD_NAME.fullmatch(key) else None
        if known is not None and known.holds_cells:
            shape = known.shape
        field = Field("", key if known is None else known.name, {**each, "shape": shape})
        field.key = key
        fields.append(field)
    return dict(zip(short_names(fields), fields, strict=True))


def stream_slices(schema: Schema, rows: Rows, keys: list[str]) -> Iterator[Slice]:
    contents = rows.channel.stream("query", {**rows.subject(), "fields": keys})

    def slices() -> Iterator[Slice]:
        fields: dict[str, Field] = {}
        with closing(contents):
            for content in contents:
                fields = fields or described_fields(schema, content["fields"] if keys else [])
                yield decode_slice(content, fields)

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
