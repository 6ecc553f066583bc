"""The part of a World that runs programs: once, or in every tick."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from .arrays import DTYPES
from .core import WorldCore
from .params import match_of, program_values
from .rows import the_count
from .schema import ComponentRef, Term
from .wire import Params


class Systems(WorldCore):
    def eval(
        self,
        code: str,
        /,
        *components: Term,
        exclude: Iterable[Term] | None = None,
        where: str | None = None,
        **params: Any,
    ) -> Any:
        """Runs a program on each entity that matches, and returns how many did."""
        request = self._program(code, components, {"exclude": exclude, "where": where}, params)
        return self._channel.write("eval", request, None, the_count)

    def add_system(
        self,
        name: str,
        code: str,
        *components: Term,
        params: Mapping[str, Any] | None = None,
        before: Sequence[str] | None = None,
        after: Sequence[str] | None = None,
        every: int | None = None,
        cascade: ComponentRef | None = None,
        **filters: Any,
    ) -> None:
        """Runs a program on each entity that matches, in every tick. `filters` are `query`'s.

        With `cascade`, a relation such as ChildOf, targets run before their sources.
        """
        request = self._program(code, components, filters, params or {})
        request |= {"name": name, "before": before, "after": after, "every": every}
        if cascade is not None:
            request["cascade"] = self._schema.name_of(cascade)
        self._channel.send("add_system", request)

    def configure_system(
        self,
        name: str,
        *,
        params: Mapping[str, Any] | None = None,
        every: int | None = None,
        enabled: bool | None = None,
    ) -> None:
        """Changes what is given, and leaves the rest."""
        settings = {"params": program_values(params or {}), "every": every, "enabled": enabled}
        self._channel.send("configure_system", {"name": name, **settings})

    def remove_system(self, name: str) -> None:
        self._channel.send("remove_system", {"name": name})

    def list_systems(self) -> Any:
        """In the order that they run, with what each reads and writes, and its time."""
        return self._channel.read("list_systems", {})

    def set_globals(self, /, **values: Any) -> None:
        """Names values that every program can read. None removes one."""
        self._channel.send("set_globals", {"values": program_values(values)})

    def get_globals(self) -> dict[str, Any]:
        return {
            name: np.array(value["value"], DTYPES[value["dtype"]])[()]
            if isinstance(value, dict)
            else value
            for name, value in self._channel.read("get_globals", {}).items()
        }

    def run(self, hz: float) -> None:
        """Makes the daemon tick the world by itself, until `pause`."""
        self._channel.tick("run", {"hz": hz})
        self._channel.is_shared = True

    def pause(self) -> None:
        self._channel.send("pause", {})

    def _program(
        self, code: str, components: Iterable[Term], filters: Params, params: Mapping[str, Any]
    ) -> Params:
        match = match_of(self._schema, components, filters)
        return {"code": code, "match": match, "params": program_values(params)}
