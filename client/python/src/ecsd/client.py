"""Client: a connection to a daemon, through which named worlds are made and joined."""

import os
import weakref
from collections.abc import Sequence
from typing import Any

from .address import DEFAULT_URL, Endpoint
from .channel import Channel
from .component import ComponentType
from .connection import Connection
from .core import define
from .history import FilePath, upload
from .world import World


class Client:
    """Threads may share it. After a time-out or a lost connection, the next call connects anew."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.url = endpoint.url
        self._connection = Connection(endpoint)
        self._channels: weakref.WeakValueDictionary[str, Channel] = weakref.WeakValueDictionary()
        self._keepers: set[Connection] = set()

    def world(
        self,
        name: str = "default",
        components: Sequence[ComponentType] | None = None,
        extra_metadata: list[str] | None = None,
        **options: Any,
    ) -> World:
        """Joins a world, making it if there is none and registering the components in it.

        Without `components` it must exist, and its classes come from the daemon. `options` go to
        the daemon's `create_world`, as `lifetime="memory"` does.
        """
        channel = self._channel(name)
        if components is None and not options:
            described = channel.peek("describe_world", {})
        else:
            request = {"components": define(components or (), extra_metadata), "exist_ok": True}
            described = channel.create("create_world", request | options)
        self._keep(channel)
        world = World._on(channel, components or (), extra_metadata)
        world._schema.learn(described["components"])
        return world

    def load(
        self,
        name: str,
        path: FilePath,
        components: Sequence[ComponentType] = (),
        extra_metadata: list[str] | None = None,
        *,
        replace: bool = False,
        lifetime: str | None = None,
    ) -> World:
        """Makes a world from what `World.save` wrote. One that exists is lost only to `replace`."""
        channel = self._channel(name)
        with channel.lock:
            channel.expect_moves()
            upload(channel, path, {"replace": replace, "lifetime": lifetime})
        self._keep(channel)
        return World._joined(channel, components, extra_metadata)

    def list_worlds(self) -> list[str]:
        return [world["world"] for world in self.call("list_worlds")]

    def drop_world(self, name: str) -> None:
        """Deletes a world and all that is stored of it."""
        self.call("drop_world", world=name)

    def call(self, method: str, /, **params: Any) -> Any:
        """Any method of the protocol. An ndarray is sent as a bin."""
        return self._connection.call(method, params)

    def close(self) -> None:
        for connection in (self._connection, *self._keepers):
            connection.close()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Client of {self.url}>"

    def _channel(self, name: str) -> Channel:
        return self._channels.setdefault(name, Channel(self._connection, name, is_shared=True))

    def _keep(self, channel: Channel) -> None:
        """A `connection` world lasts as long as the client."""
        if channel.keeper is not None:
            self._keepers.add(channel.keeper)


def connect(
    url: str | None = None,
    *,
    token: str | None = None,
    timeout: float | None = None,
    ca_file: str | os.PathLike[str] | None = None,
) -> Client:
    """Connects to `tcp://HOST:PORT`, `tls://HOST:PORT` or `unix:///PATH`; by default ECSD_URL.

    The token defaults to ECSD_TOKEN, or for a loopback address to the daemon's token file. A call
    raises CallTimeoutError once the daemon has been silent for `timeout` seconds. `ca_file` has the
    certificate authorities to trust; the default is ECSD_CA_FILE, or else the system's.
    """
    url = url or os.environ.get("ECSD_URL") or DEFAULT_URL
    return Client(Endpoint(url, token, timeout, os.fspath(ca_file) if ca_file else None))
