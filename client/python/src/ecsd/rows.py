"""Rows are the entities that a result stands for, and the requests that read and write them.

Until they are read, rows are just a match, which the daemon runs anew for each request. Reading
pins their ids there (the roll), and from then on the daemon checks each request against those.
A match that looks at values gets a roll at once, renewed each tick, so that a write cannot change
which entities the next write goes to.
"""

from collections.abc import Callable, Collection, Sequence
from operator import itemgetter
from typing import Any

import numpy as np

from .arrays import ID, Array, from_column
from .blocks import Undo
from .channel import Channel
from .errors import LimitError, StaleQueryError, UnknownEntityError
from .field import Field
from .nodes import COLUMN, CONSTANT, FIELD, OPERATION, PIN, Node, Pin, Program, column, field_node
from .wire import Params

_TERM_KEYS = {"with", "without", "any"}
_POSITIONAL_KEYS = {"columns", "inputs", "targets"}
HIDING_TAGS = ("Disabled", "Prefab")

the_count = itemgetter("count")


class Rows:
    def __init__(self, channel: Channel, match: Params | None, ids: Array | None = None) -> None:
        self.channel = channel
        self.match = match
        self._is_from_match = match is not None
        self._pairs: Params | None = None  # beside ids, says which pairs' data the fields mean
        self._ids = ids  # what selects the rows if there is no match, and else what was read
        self._is_filtered = match is not None and not match.keys() <= _TERM_KEYS
        self._roll: Pin | None = None
        self._read_count: int | None = None
        self._checked_at = 0  # the channel's ticks, when the roll was last found right

    def same_as(self, other: "Rows") -> bool:
        if self is other:
            return True
        if self.channel is not other.channel or self._is_filtered or other._is_filtered:
            return False
        if self.match is None and other.match is None:
            return np.array_equal(self.ids(), other.ids())
        return self.match == other.match

    def subject(self) -> Params:
        """How a request selects them, without any pin."""
        if self.match is not None:
            return {"match": self.match}
        return {"entities": self._ids, "match": self._pairs}

    def part(self, index: Any) -> "Rows":
        """Some of them, by position."""
        part = Rows(self.channel, None, self.ids()[index])
        part._is_from_match, part._pairs = self._is_from_match, self._pairs
        if self.match is not None and any(isinstance(term, list) for term in self.match["with"]):
            part._pairs = {"with": self.match["with"]}
        return part

    def by_table(self) -> dict[tuple[str, ...], "Rows"]:
        """The rows of each table that has some, under the names of its components."""
        if self.match is None:
            return {(): self}
        tables = [each["components"] for each in self.channel.peek("describe_world", {})["tables"]]
        everything = {name for names in tables for name in names}
        parts = {}
        for names in tables:
            if any(tag in names and tag not in self.match["with"] for tag in HIDING_TAGS):
                continue
            exactly = {
                "with": [*self.match["with"], *names],
                "without": [*self.match.get("without", ()), *(everything - set(names))],
            }
            if (part := Rows(self.channel, self.match | exactly)).count():
                parts[tuple(names)] = part
        return parts

    def count(self) -> int:
        if self.match is None:
            return len(self.ids())
        if self._read_count is None:
            return int(self.channel.peek("count", self._request({})))
        if self._checked_at != self.channel.ticks:
            self.channel.peek("count", self._request({}))
            self._checked_at = self.channel.ticks
        return self._read_count

    def expected_count(self) -> int:
        """How many rows a column needs to be written to them, even if they have moved."""
        return self.count() if self._read_count is None else self._read_count

    def ids(self) -> Array:
        if self.match is not None and self._read_count is None:
            self._ids = self._query({"fields": []}, self.channel.peek)["ids"]
        elif self.match is not None:
            self.count()
        if self._ids is None:
            self._ids = from_column(self.channel.get_pin(self._roll, "ids"), ID)
        self._ids.flags.writeable = not len(self._ids)  # else np.random.permutation refuses it
        return self._ids

    def read(self, nodes: Sequence[Node]) -> list[Array]:
        """A new array for each node, all from one instant."""
        with self.channel.lock:
            wanted = list(dict.fromkeys(part for node in nodes for part in _fetched_parts(node)))
            try:
                arrays = self._fetch(wanted) if wanted else {}
            except (StaleQueryError, UnknownEntityError):
                # What is pinned keeps its values when its rows are gone.
                if any(node.reads() for node in nodes):
                    raise
                arrays = {}
            return [self._compute(node, arrays) for node in nodes]

    def count_of(self, node: Node) -> int:
        """The rows in a node's values, which a pin may have kept from other times."""
        if node.reads():
            return self.count()
        leaf = next(leaf for leaf in node.leaves() if leaf.kind != CONSTANT)
        return (
            len(leaf.source) if leaf.kind == COLUMN else self.channel.get_pin(leaf.source, "count")
        )

    def ask(self, method: str, params: Params) -> Any:
        """A read whose result does not go by row."""
        return self.channel.read(method, self._request(params))

    def pin(self, node: Node) -> None:
        """Makes the daemon keep the node's values as they are now."""
        keep, undos = self._keeping([node])
        try:
            self.channel.send("count", self._request({}, keep, is_write=True), None, undos)
        except LimitError:  # it has no room, so they are kept here
            node.become(COLUMN, *self.read([node]))

    def send(self, method: str, params: Params) -> Any:
        """A request that changes no value. Returns how many entities it was for."""
        return self.channel.send(method, self._request(params, is_write=True), the_count)

    def stage(self, method: str, params: Params) -> Any:
        """An add or a removal. Those from a match that it does not apply to are passed over."""
        return self.send(method, {**params, "lenient": self._is_from_match})

    def write(self, method: str, params: Params, keys: Collection[str] | None) -> Any:
        """A request that may change the fields with these keys; None means any."""
        with self.channel.lock:
            self.channel.protect(keys)
            return self.send(method, params)

    def run(
        self, key: str, form: str, nodes: Sequence[Node], spare: object = None, *undos: Undo
    ) -> None:
        """Runs a statement over nodes that writes the field `key`, as a single `eval`."""
        with self.channel.lock:
            endangered = self.channel.protect((key,), nodes, spare)
            keep, unpins = self._keeping(endangered) if endangered else (None, [])
            program = Program()
            code = form.format(*[program.text(node) for node in nodes])
            request = self._request(program.arguments(code=code), keep, is_write=True)
            self.channel.send("eval", request, None, [*unpins, *undos])

    def write_elements(self, field: Field, values: Array, touched: Array) -> None:
        """Writes the touched elements of whole columns, and leaves the others alone."""
        if not touched.all():
            if field.is_computable:
                nodes = field_node(field), column(touched), column(values)
                return self.run(field.key, "{0} = where({1}, {2}, {0})", nodes)
            values = np.where(touched, values, *self.read([field_node(field)]))
        self.write("set_data", {"columns": {field.key: field.column_to_wire(values)}}, (field.key,))

    def _request(
        self, params: Params, keep: Params | None = None, is_write: bool = False
    ) -> Params:
        pins = keep or {}
        has_positions = "inputs" in pins or not _POSITIONAL_KEYS.isdisjoint(params)
        if self._read_count is not None:
            pins["rows"] = self._roll
        elif self._is_filtered:
            pins |= self._renewal()
        if is_write and self.channel.is_shared and self._is_from_match:
            # By id, if others have moved them. A client that ticks by itself should query again.
            is_own_doing = "rows" in pins and self._checked_at != self.channel.ticks
            if has_positions or self.match is None or (pins and not is_own_doing):
                pins["follow"] = True
        if pins or "inputs" in params or (has_positions and self.match is not None):
            params["pins"] = pins
        params.update(self.subject())
        return params

    def _renewal(self) -> Params:
        self._roll = self._roll or Pin(self.channel.connection)
        self._checked_at = self.channel.ticks
        return {"rows": self._roll, "renew": True}

    def _keeping(self, nodes: Sequence[Node]) -> tuple[Params, list[Undo]]:
        program = Program()
        keep = {Pin(self.channel.connection): program.text(node) for node in nodes}
        undos = [node.become(PIN, pin) for node, pin in zip(nodes, keep, strict=True)]
        return program.arguments(keep=keep), undos

    def _query(self, params: Params, call: Callable[..., Any]) -> Any:
        is_first = self.match is not None and self._read_count is None
        request = self._request(params, self._renewal() if is_first else None)
        table = call("query", request, as_table=True)
        if self.match is not None:
            self._read_count, self._checked_at = table["count"], self.channel.ticks
        return table

    def _fetch(self, nodes: list[Node]) -> dict[Node, Array]:
        program = Program()
        texts = [n.source.key if n.kind == FIELD else program.text(n) for n in nodes]
        params = program.arguments(fields=list(dict.fromkeys(texts)), ids=False)
        columns = self._query(params, self.channel.read)["columns"]
        return {
            node: columns[text] if texts.index(text) == place else columns[text].copy()
            for place, (node, text) in enumerate(zip(nodes, texts, strict=True))
        }

    def _compute(self, node: Node, fetched: dict[Node, Array]) -> Any:
        if node in fetched:
            return node.source.shaped(fetched[node]) if node.kind == FIELD else fetched[node]
        if node.kind == OPERATION:
            with np.errstate(all="ignore"):  # the daemon gives no warnings either
                return node.source(*[self._compute(part, fetched) for part in node.operands])
        if node.kind == PIN:
            return from_column(self.channel.get_pin(node.source, "values"), node.dtype, node.shape)
        return node.source.copy()


def _fetched_parts(node: Node) -> list[Node]:
    """The largest parts that the daemon can supply."""
    if node.kind in (COLUMN, CONSTANT):
        return []
    if node.is_remote or node.kind == FIELD:
        return [node]
    return [part for operand in node.operands for part in _fetched_parts(operand)]
