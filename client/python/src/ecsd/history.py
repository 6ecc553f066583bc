"""The part of a World that copies it, keeps its past, and writes it to files."""

import json
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from .arrays import ID, Array, from_column
from .channel import Channel, PastChannel, private_name
from .component import ComponentType
from .core import SomeWorld, WorldCore
from .wire import Params

FilePath: TypeAlias = str | os.PathLike[str]

_PART_BYTES = 8 << 20


class Diff(NamedTuple):
    """Ids. `added` and `removed` go by component, and `changed` by `Component.field`."""

    spawned: Array
    despawned: Array
    added: dict[str, Array]
    removed: dict[str, Array]
    changed: dict[str, Array]


class History(WorldCore):
    def fork(self: SomeWorld, name: str | None = None, *, lifetime: str | None = None) -> SomeWorld:
        """A copy that shares this world's memory until either is written. Without a name it is
        private, and ends with the object."""
        source = self._channel
        source.catch_up()
        channel = Channel(source.connection, name or private_name(), is_shared=name is not None)
        if lifetime is None and (name is None or source.keeper is not None):
            lifetime = "connection"
        channel.create("fork_world", {**source.place, "to": channel.name, "lifetime": lifetime})
        return self._on(channel, self._schema.types.values(), self.extra_metadata)

    def checkpoint(self, name: str) -> None:
        """Keeps the world as it is now, in place of any checkpoint of that name."""
        self._channel.send("checkpoint", {"name": name})

    def drop_checkpoint(self, name: str) -> None:
        self._channel.send("drop_checkpoint", {"name": name})

    def restore(self, point: str | int) -> None:
        """Goes back to a checkpoint by its name, or to a tick of the history."""
        self._channel.tick("restore", {"name" if isinstance(point, str) else "tick": point})
        self._schema.reconcile()

    def configure(
        self,
        *,
        history: int | None = None,
        history_bytes: int | None = None,
        sync: str | None = None,
    ) -> None:
        """`history` is how many past ticks to keep, for `at`, `diff` and `restore`."""
        settings = {"history": history, "history_bytes": history_bytes, "sync": sync}
        self._channel.send("configure_world", settings)

    def at(self: SomeWorld, tick: int) -> SomeWorld:
        """The world at the end of a tick of its history, to be read like any other."""
        channel = PastChannel(self._channel, tick)
        past = self._on(channel, self._schema.types.values(), self.extra_metadata)
        past._schema.reconcile()
        return past

    def diff(self, since: int | str, until: int | str | None = None) -> Diff:
        """What differs between two ticks of the history or checkpoints; `until` defaults to now."""
        found = self._channel.read("diff", {"from": since, "to": until})
        spawned, despawned = (from_column(found[key], ID) for key in ("spawned", "despawned"))
        added, removed, changed = (
            {name: from_column(ids, ID) for name, ids in found[key].items()}
            for key in ("added", "removed", "changed")
        )
        return Diff(spawned, despawned, added, removed, changed)

    def digest(self) -> str:
        """A hash of the state. Worlds with equal digests have the same future."""
        return str(self._channel.read("digest", {}))

    def save(self, path: FilePath) -> None:
        """Writes a snapshot, for `load`. The file is replaced only once the new one is whole."""
        _replace_file(path, self._parts("save"))

    @classmethod
    def load(
        cls: type[SomeWorld],
        path: FilePath,
        components: Sequence[ComponentType] = (),
        extra_metadata: list[str] | None = None,
    ) -> SomeWorld:
        """A private world from a snapshot. Components that are not given come from the file."""
        channel = Channel.private()
        upload(channel, path, {"lifetime": "connection"})
        return cls._joined(channel, components, extra_metadata)

    def export_scene(self, path: FilePath) -> None:
        """Writes the components and the entities as JSON that people can edit."""
        _replace_file(path, self._parts("export"))

    def import_scene(self, scene: FilePath | dict[str, Any]) -> Any:
        """Stages the entities of a JSON file, or of its contents, and returns their ids."""
        text = json.dumps(scene) if isinstance(scene, dict) else Path(scene).read_bytes()
        request = {"scene": text, "mode": "merge"}
        return self._channel.send("import", request, lambda made: from_column(made["entities"], ID))

    def _parts(self, method: str) -> Iterator[bytes]:
        with closing(self._channel.stream(method, {})) as parts:
            for part in parts:
                yield part["data"]


def upload(channel: Channel, path: FilePath, options: Params) -> None:
    """Makes the channel's world from a snapshot, a part at a time."""
    with open(path, "rb") as file:
        offset, more = 0, True
        while more:
            data, more = file.read(_PART_BYTES), bool(file.peek(1))
            channel.create("load", {"data": data, "offset": offset, "more": more, **options})
            offset += len(data)


def _replace_file(path: FilePath, parts: Iterator[bytes]) -> None:
    target = Path(path).resolve()
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        draft = Path(folder, target.name)
        draft.touch(0o600)
        with draft.open("wb") as file:
            file.writelines(parts)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
