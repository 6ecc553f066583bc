"""A crowd of unruly clients on one durable world, under a memory cap. `make soak` runs this file.

Each connection counts up its own entity's `tally`, between ticks, spawns, forks, stalls and
resets. One more client, in a process of its own, behaves well and times its requests. At the end
the daemon is killed, and what it recovers is held against what it had acknowledged.
"""

import argparse
import asyncio
import random
import resource
import signal
import socket
import struct
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass

import msgpack
import numpy as np
from harness import RELEASE, Daemon, RawClient, RpcError, column, ids, request

MIB = 2**20
CAP_BYTES = 96 * MIB
# The program, its libraries and each connection's first 16 KiB are outside the budget.
MOST_RESIDENT_BYTES = CAP_BYTES + 48 * MIB
MEAN_PAUSE_SECONDS = 0.25
COMPONENTS = [
    {"name": "Tally", "fields": [{"name": "tally", "dtype": "int64", "default": 0}]},
    {"name": "Body", "fields": [{"name": "state", "dtype": "float32", "shape": [8], "default": 0}]},
    {
        "name": "Cargo",
        "fields": [{"name": "cargo", "dtype": "uint8", "shape": [256], "default": 0}],
    },
    {"name": "Spark", "fields": [{"name": "age", "dtype": "int32", "default": 0}]},
]


def build_world(client, members):
    client.call("register", components=COMPONENTS)
    tallies = ids(client.call("spawn", components=["Tally"], count=members)["entities"])
    client.call("spawn", components=["Body", "Cargo"], count=50_000)
    client.call("add_system", name="move", match="Body", code="state += 1")
    client.call("add_system", name="fade", match="Spark", code="age += 1; if age > 9 { despawn() }")
    client.call("configure_world", history=8)
    client.call("update")
    return tallies.tolist()


class Member:
    """One of the crowd. Whenever it loses its connection, it makes another."""

    def __init__(self, daemon, entity, events):
        self.daemon, self.entity, self.events = daemon, entity, events
        self.random = random.Random(entity)
        self.acknowledged = self.unanswered = 0

    async def live(self):
        while True:
            self.reader, self.writer = await asyncio.open_connection(*self.daemon.address)
            self.unpacker = msgpack.Unpacker()
            try:
                with suppress(ConnectionError):
                    await self.call("hello", token=self.daemon.token)
                    while True:
                        await asyncio.sleep(self.random.expovariate(1 / MEAN_PAUSE_SECONDS))
                        await self.act()
            finally:
                with suppress(OSError):
                    self.writer.get_extra_info("socket").setsockopt(
                        socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0)
                    )
                self.writer.transport.abort()

    async def act(self):
        odds = {
            self.count: 900,
            self.spawn: 60,
            self.tick: 15,
            self.vanish: 15,
            self.fork: 3,
            self.stall: 3,
        }
        (action,) = self.random.choices(list(odds), list(odds.values()))
        self.events[action.__name__] += 1
        try:
            await action()
        except RpcError as error:
            assert error.code == "limit", error
            self.events["refused"] += 1

    async def call(self, method, **params):
        self.writer.write(request(method, **params))
        while (reply := next(self.unpacker, None)) is None:
            if not (data := await self.reader.read(65536)):
                raise ConnectionResetError
            self.unpacker.feed(data)
        if reply[2] is not None:
            raise RpcError(reply[2])

    async def count(self):
        self.unanswered += 1
        try:
            await self.call("eval", entity=self.entity, code="tally += 1")
        except RpcError:
            self.unanswered -= 1
            raise
        self.unanswered -= 1
        self.acknowledged += 1

    async def spawn(self):
        await self.call("spawn", components=["Spark"], count=100)

    async def tick(self):
        await self.call("update")

    async def vanish(self):
        """Goes with one request unanswered, and in the middle of the next."""
        counting = request("eval", entity=self.entity, code="tally += 1")
        self.unanswered += 1
        self.writer.write(counting + counting[:-3])
        raise ConnectionAbortedError

    async def fork(self):
        name = f"fork {self.entity} {self.events['fork']}"
        await self.call("fork_world", to=name, lifetime="connection")
        with suppress(RpcError):
            await self.call("set_data", world=name, match="Cargo", data={"cargo": 1})
            await self.call("update", world=name, steps=2)
        await asyncio.sleep(0.3)
        raise ConnectionAbortedError

    async def stall(self):
        self.writer.write(request(self.random.choice(["query", "subscribe"]), match="Body, Cargo"))
        await asyncio.sleep(self.random.uniform(0.5, 2))
        raise ConnectionAbortedError


def behave(address, token, entity, seconds):
    """Reads and despawns by turns, none of which may be refused. Returns the seconds of each."""
    client = RawClient(address)
    client.call("hello", token=token)
    latencies = {"get_data": [], "despawn": []}
    deadline = time.monotonic() + seconds
    for victim in range(entity + 1, entity + 50_000):
        for method, subject in (("get_data", entity), ("despawn", victim)):
            started = time.monotonic()
            client.call(method, entity=subject)
            latencies[method].append(time.monotonic() - started)
        if time.monotonic() > deadline:
            break
        time.sleep(0.01)
    return latencies


@dataclass
class Outcome:
    events: Counter
    latencies: dict
    resident: list  # bytes, at even intervals
    peak_bytes: int
    stats: dict
    acknowledged: np.ndarray
    unanswered: np.ndarray
    recovered: np.ndarray

    def levels(self):
        """The median resident memory in the second third of the run, and in the last."""
        return [np.median(third) for third in np.array_split(self.resident, 3)[1:]]

    def check(self):
        assert (self.recovered >= self.acknowledged).all(), "an acknowledged write was lost"
        assert (self.recovered <= self.acknowledged + self.unanswered).all(), "a write ran twice"
        assert self.peak_bytes <= MOST_RESIDENT_BYTES, f"{self.peak_bytes} bytes were resident"

    def check_is_flat(self):
        earlier, later = self.levels()
        assert later <= earlier * 1.1, "memory kept growing"

    def __str__(self):
        earlier, later = (level / MIB for level in self.levels())
        lines = [
            "actions: "
            + ", ".join(f"{count:,} {name}" for name, count in self.events.most_common()),
            f"connections: {self.stats['connections_total']:,} in all, "
            f"{self.stats['closed_for_memory']:,} closed for memory",
            f"resident under a cap of {CAP_BYTES // MIB} MiB: {earlier:.0f} in the second third, "
            f"{later:.0f} in the last, {self.peak_bytes / MIB:.0f} at the peak",
            f"writes: {self.acknowledged.sum():,} acknowledged, {self.unanswered.sum():,} "
            f"unanswered, {self.recovered.sum():,} recovered after kill -9",
        ]
        for method, seconds in self.latencies.items():
            median, p99 = np.percentile(seconds, [50, 99]) * 1000
            lines.append(f"well-behaved {method}: median {median:.2f} ms, p99 {p99:.2f} ms")
        return "\n".join(lines)


async def run_crowd(daemon, members, behaving):
    """Lets the members live until `behaving` is done. Returns samples of resident memory."""
    lives = [asyncio.create_task(member.live()) for member in members]
    resident = []
    while not behaving.done():
        await asyncio.sleep(0.1)
        resident.append(daemon.resident_bytes())
    for life in lives:
        life.cancel()
    for life in lives:
        with suppress(asyncio.CancelledError):
            await life
    return resident


def soak(folder, seconds, connections):
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    daemon = Daemon(folder, "--max-memory", CAP_BYTES, binary=RELEASE)
    try:
        client = daemon.raw()
        tallies = build_world(client, connections)
        events = Counter()
        members = [Member(daemon, entity, events) for entity in tallies]
        with ProcessPoolExecutor(1) as executor:
            behaving = executor.submit(behave, daemon.address, daemon.token, tallies[-1], seconds)
            resident = asyncio.run(run_crowd(daemon, members, behaving))
        stats, peak_bytes = client.call("stats"), daemon.peak_resident_bytes()
    finally:
        daemon.stop(signal.SIGKILL)
    daemon = Daemon(folder, binary=RELEASE)
    try:
        recovered = column(daemon.raw().call("query", entities=tallies, fields=["tally"]), "tally")
    finally:
        daemon.stop()
    acknowledged, unanswered = np.array([(m.acknowledged, m.unanswered) for m in members]).T
    return Outcome(
        events, behaving.result(), resident, peak_bytes, stats, acknowledged, unanswered, recovered
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--connections", type=int, default=1000)
    with tempfile.TemporaryDirectory() as folder:
        outcome = soak(folder, **vars(parser.parse_args()))
    print(outcome)
    outcome.check()
    outcome.check_is_flat()


if __name__ == "__main__":
    main()
