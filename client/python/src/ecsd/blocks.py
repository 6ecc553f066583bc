"""The queues behind `with world.pipeline():` and `with world.batch():`."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import msgpack
import numpy as np

from .arrays import Array
from .connection import Connection
from .errors import ConnectionFailedError, EcsdError
from .wire import Params

# Takes back what the client assumed about a call, if the daemon refuses it.
Undo: TypeAlias = Callable[[], None]
# Makes the daemon's result into the caller's.
Convert: TypeAlias = Callable[[Any], Any] | None

_PIPELINE_BYTES = 64 << 10
_UNSENT = object()


class Deferred:
    """What a call inside a block returns. It can stand for the id or ids that it will hold."""

    def __init__(self, block: "Block", convert: Convert) -> None:
        self._block: Block | None = block
        self._convert = convert
        self._outcome: Any = _UNSENT

    def result(self) -> Any:
        """The call's result, or raises its error. A pipeline first sends what it has queued."""
        if self._block is not None:
            self._block.catch_up()
        if self._outcome is _UNSENT:
            raise RuntimeError("this call has no result: its block was abandoned")
        if isinstance(self._outcome, EcsdError):
            raise self._outcome
        return self._outcome

    def __index__(self) -> int:
        return int(self.result())

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.result(), dtype)

    def __repr__(self) -> str:
        return "<Deferred>" if self._outcome is _UNSENT else f"<Deferred {self._outcome!r}>"

    def _settle(self, outcome: Any) -> None:
        is_result = outcome is not _UNSENT and not isinstance(outcome, EcsdError)
        self._outcome = self._convert(outcome) if is_result and self._convert else outcome
        self._block = None


class _Call(NamedTuple):
    request: bytes
    params: Params  # keeps alive the pins that the request names
    undos: Sequence[Undo]
    deferred: Deferred

    def settle(self, outcome: Any) -> None:
        self.deferred._settle(outcome)
        if outcome is _UNSENT or isinstance(outcome, EcsdError):
            take_back(self.undos, outcome)


def take_back(undos: Sequence[Undo], reason: object) -> None:
    # Without a reply nobody knows whether the call landed.
    if not isinstance(reason, ConnectionFailedError):
        for undo in reversed(undos):
            undo()


class Block:
    def __init__(self, connection: Connection, world: str) -> None:
        self._connection = connection
        self._world = world
        self._calls: list[_Call] = []
        self.afterwards: set[Callable[[], object]] = set()

    def add(self, method: str, params: Params, undos: Sequence[Undo], convert: Convert) -> Deferred:
        call = _Call(
            self._connection.encode(method, params), params, undos, Deferred(self, convert)
        )
        self._calls.append(call)
        return call.deferred

    def catch_up(self) -> None:
        """Makes the queued calls land, so that a read can follow them."""
        raise NotImplementedError

    def end(self, *, is_complete: bool) -> None:
        """`is_complete` is false if the block's body raised."""
        raise NotImplementedError


class Pipeline(Block):
    """Each call lands or fails on its own. The first error is raised when the block ends."""

    _queued_bytes = 0
    _first_error: EcsdError | None = None

    def add(self, method: str, params: Params, undos: Sequence[Undo], convert: Convert) -> Deferred:
        deferred = super().add(method, params, undos, convert)
        self._queued_bytes += len(self._calls[-1].request)
        if self._queued_bytes > _PIPELINE_BYTES:
            self.catch_up()
        return deferred

    def catch_up(self) -> None:
        calls, self._calls, self._queued_bytes = self._calls, [], 0
        outcomes = self._connection.call_all([call.request for call in calls]) if calls else []
        for call, outcome in zip(calls, outcomes, strict=True):
            call.settle(outcome)
            if self._first_error is None and isinstance(outcome, EcsdError):
                self._first_error = outcome

    def end(self, *, is_complete: bool) -> None:
        self.catch_up()
        if is_complete and self._first_error is not None:
            raise self._first_error


class Batch(Block):
    """All the calls land together when the block ends, or none does."""

    def catch_up(self) -> None:
        raise RuntimeError(
            "nothing can be read inside a batch, which runs only when its block ends; "
            "read before it, or compute in the daemon with a query's fields or eval"
        )

    def end(self, *, is_complete: bool) -> None:
        outcomes: list[Any] = [_UNSENT] * len(self._calls)
        try:
            if is_complete:
                outcomes = self._send()
        except EcsdError as error:
            outcomes = [error] * len(self._calls)
            raise
        finally:
            for call, outcome in zip(self._calls[::-1], outcomes[::-1], strict=True):
                call.settle(outcome)

    def _send(self) -> Any:
        requests = (msgpack.unpackb(call.request, strict_map_key=False) for call in self._calls)
        calls = [(method, params) for _, _, method, (params,) in requests]
        return self._connection.call("batch", {"world": self._world, "calls": calls})
