"""A small table as text for a terminal, or as HTML for a notebook. Users' text stays text."""

from collections.abc import Sequence
from html import escape
from typing import Any, NamedTuple

from .rows import Rows

_SHOWN_ROWS = 10
_CELL_WIDTH = 40


class Preview(NamedTuple):
    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[Any]]
    total: int

    @classmethod
    def of_rows(cls, rows: Rows, fields: list[str]) -> "Preview":
        """Shows what matches now, and does not count as reading the rows."""
        total = rows.channel.peek("count", rows.subject())
        request = {"fields": fields, "format": "rows", "limit": _SHOWN_ROWS}
        first = rows.channel.peek("query", rows.subject() | request)["rows"]
        cells = [[row["entity"], *row["data"].values()] for row in first]
        return cls(f"QueryResult of {total} entities", ["entity", *fields], cells, total)

    def text(self) -> str:
        lines = [self.headings, *self._cells()]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        table = ("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
        return "\n".join([self.title, *table])

    def html(self) -> str:
        def line(tag: str, cells: Sequence[str]) -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

        lines = [line("th", self.headings), *(line("td", cells) for cells in self._cells())]
        return f"<table><caption>{escape(self.title)}</caption>{''.join(lines)}</table>"

    def _cells(self) -> list[list[str]]:
        cells = [[_shortened(_show(value)) for value in row] for row in self.rows[:_SHOWN_ROWS]]
        return cells + [["..."] * len(self.headings)] * (self.total > len(cells))


def _show(value: Any) -> str:
    if isinstance(value, list):
        return "[" + ", ".join(map(_show, value[:_CELL_WIDTH])) + "]"
    if isinstance(value, type):
        return value.__name__
    return f"{value:.6g}" if isinstance(value, float) else repr(value)


def _shortened(text: str) -> str:
    return text if len(text) <= _CELL_WIDTH else text[: _CELL_WIDTH - 3] + "..."
