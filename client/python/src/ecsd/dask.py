"""Runs a function on many forks of one world, across a Dask cluster. It needs `ecsd[dask]`."""

import tempfile
import uuid
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import distributed
from tqdm.auto import tqdm

from .channel import Channel
from .client import connect
from .component import ComponentType
from .daemon import PrivateDaemon
from .history import upload
from .world import World

Result = TypeVar("Result")

_ORIGINAL = "original"


class WorldPlugin(distributed.WorkerPlugin):
    """Gives each worker a daemon of its own that holds one world.

    The snapshot travels with the plugin, so it reaches each worker once, and reaches a worker that
    joins or restarts later too.
    """

    def __init__(self, snapshot: bytes) -> None:
        self.name = f"ecsd-{uuid.uuid4().hex}"
        self._snapshot = snapshot

    def setup(self, worker: distributed.Worker) -> None:
        self._daemon = PrivateDaemon()
        self.url = self._daemon.url()
        with connect(self.url) as client, tempfile.NamedTemporaryFile() as file:
            file.write(self._snapshot)
            file.flush()
            upload(Channel(client._connection, _ORIGINAL, is_shared=True), file.name, {})
        self._snapshot = b""

    def teardown(self, worker: distributed.Worker) -> None:
        self._daemon.stop()


class _Trial:
    """What a worker runs for one set of parameters."""

    def __init__(self, plugin: str, function: Callable[[World, Any], Any], world: World) -> None:
        self._plugin = plugin
        self._function = function
        self._components: Sequence[ComponentType] = list(world._schema.types.values())
        self._extra_metadata = world.extra_metadata

    def __call__(self, parameters: Any) -> Any:
        plugin = distributed.get_worker().plugins[self._plugin]
        assert isinstance(plugin, WorldPlugin)
        with connect(plugin.url) as client:
            channel = Channel(client._connection, _ORIGINAL, is_shared=True)
            original = World._on(channel, self._components, self._extra_metadata)
            return self._function(original.fork(), parameters)


def sweep(
    cluster: distributed.Client,
    world: World,
    function: Callable[[World, Any], Result],
    parameters: Iterable[Any],
    *,
    progress: bool = True,
) -> list[Result]:
    """Returns `function(fork, each)` for each of `parameters`, in their order.

    Every call gets a fresh fork of the world as it is now. A call whose worker dies runs again on
    another. The first exception ends the sweep, and is raised here.
    """
    with tempfile.TemporaryDirectory() as folder:
        world.save(snapshot := Path(folder, "snapshot"))
        plugin = WorldPlugin(snapshot.read_bytes())
    futures: list[distributed.Future[Result]] = []
    cluster.register_plugin(plugin)
    try:
        trial = _Trial(plugin.name, function, world)
        futures = cluster.map(trial, list(parameters), key=plugin.name, pure=False)
        finished = distributed.as_completed(futures, with_results=True)
        results = {
            future.key: result
            for future, result in tqdm(finished, total=len(futures), disable=not progress)
        }
        return [results[future.key] for future in futures]
    finally:
        cluster.cancel(futures)
        cluster.unregister_worker_plugin(plugin.name)
