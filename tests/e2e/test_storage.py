"""Worlds outlive the daemon. tests/model has the power cuts and the failing disks."""

import random
import resource
import signal
import stat
import subprocess
import threading
import time

import pytest
import rich_world
from harness import CHECKED, RpcError, eventually, refused, request

COUNTER = [{"name": "Counter", "fields": [{"name": "n", "dtype": "int64", "default": 0}]}]


@pytest.fixture
def data(tmp_path):
    return tmp_path / "ecsd/data"


def ecsd(*options):
    return subprocess.run([CHECKED, *options], capture_output=True, text=True, timeout=30)


def start_refused(data):
    return ecsd("--data", data, "--listen", "127.0.0.1:0", "--no-auth", "--http", "off")


def contents(data):
    return {path.name: path.read_bytes() for path in data.iterdir()}


def add_counters(client, count=1, **settings):
    client.create_world(components=COUNTER, **settings)
    client.spawn(components=["Counter"], count=count)
    client.update()


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_restart_keeps_every_kind_of_state(start_daemon, ending):
    daemon = start_daemon()
    client = daemon.client("rich")
    client.create_world(seed=5, id_range=[100, 9999], history=4)
    crowd = rich_world.build(client)
    client.checkpoint(name="before")
    checkpoint_digest = client.digest()
    rich_world.stage(client, crowd)
    before = client.describe_world(), client.digest()
    client.fork_world(to="twin", lifetime="memory")
    expected = rich_world.future(daemon.client("twin"))
    daemon.stop(ending)

    client = start_daemon().client("rich")
    assert (client.describe_world() | {"oldest_tick": 0}, client.digest()) == before
    assert rich_world.future(client) == expected
    client.restore(name="before")
    assert client.digest() == checkpoint_digest


def test_only_durable_worlds_that_were_not_dropped_come_back(start_daemon, data):
    daemon = start_daemon()
    client = daemon.client()
    for name in ["../up", "/etc/x", "dropped", "remade"]:
        assert client.create_world(world=name)["lifetime"] == "durable"
    client.create_world(world="memory", lifetime="memory")
    client.fork_world(world="memory", to="forked", lifetime="durable")
    client.drop_world(world="dropped")
    client.drop_world(world="remade")
    client.create_world(world="remade", components=COUNTER)
    client.create_world(world="forked", components=COUNTER, exist_ok=True)
    daemon.stop(signal.SIGKILL)

    client = start_daemon().client()
    names = [world["world"] for world in client.list_worlds()]
    assert names == ["../up", "/etc/x", "forked", "remade"]
    for name in names[2:]:
        assert len(client.describe_world(world=name)["components"]) == 1
    assert stat.S_IMODE(data.stat().st_mode) == 0o700
    assert [stat.S_IMODE(path.stat().st_mode) for path in data.iterdir()] == [0o600] * 4


def test_a_memory_daemon_stores_nothing(daemon, data):
    client = daemon.client("w")
    with refused("storage", "--memory"):
        client.create_world(lifetime="durable")
    assert client.create_world()["lifetime"] == "memory"
    assert not data.exists()


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_running_world_runs_again(start_daemon, ending):
    daemon = start_daemon()
    client = daemon.client("w")
    add_counters(client)
    client.add_system(name="count", match="Counter", code="n += 1")
    client.run(hz=500)
    eventually(lambda: client.describe_world()["tick"] > 5)
    seen = client.describe_world()["tick"]
    daemon.stop(ending)

    client = start_daemon().client("w")
    assert client.describe_world()["tick"] >= seen
    eventually(lambda: client.describe_world()["tick"] > seen + 20)
    client.pause()
    assert client.get_data(entity=1)["data"]["Counter.n"] == client.describe_world()["tick"] - 1


def count_until_killed(client, entity, acknowledged):
    """Pipelines increments of one counter, each with a spawn in the same batch."""
    calls = [["eval", {"entity": entity, "code": "n += 1"}], ["spawn", {"components": []}]]
    burst = request("batch", world="w", calls=calls) * 7 + request("update", world="w")
    try:
        while True:
            client.socket.sendall(burst)
            for position in range(8):
                if (reply := client.receive()) is None:
                    return
                acknowledged[entity] += position < 7 and reply[2] is None
    except OSError:
        return


@pytest.mark.parametrize("sync", ["always", "tick"])
def test_kill_9_under_load_loses_nothing_acknowledged(start_daemon, data, sync):
    daemon = start_daemon()
    add_counters(daemon.client("w"), count=3, sync=sync)
    acknowledged = {1: 0, 2: 0, 3: 0}
    chance = random.Random(6)
    for _ in range(4):
        floor = max(acknowledged.values())
        threads = [
            threading.Thread(target=count_until_killed, args=(daemon.raw(), entity, acknowledged))
            for entity in acknowledged
        ]
        for thread in threads:
            thread.start()
        eventually(lambda floor=floor: min(acknowledged.values()) > floor)
        time.sleep(chance.random() / 20)
        daemon.process.kill()
        for thread in threads:
            thread.join()
        daemon.stop(signal.SIGKILL)
        report = ecsd("--check", data)

        daemon = start_daemon()
        client = daemon.client("w")
        assert report.returncode == 0
        assert report.stdout.split()[-1] == client.digest()
        for entity, least in acknowledged.items():
            acknowledged[entity] = client.get_data(entity=entity)["data"]["Counter.n"]
            assert least <= acknowledged[entity] <= least + 7
        world = client.describe_world()
        assert world["entities"] + world["staged"] == 3 + sum(acknowledged.values())


def test_a_long_log_gives_way_to_a_snapshot(start_daemon, data):
    daemon = start_daemon()
    client = daemon.raw()
    blob = {"name": "Blob", "fields": [{"name": "bytes", "dtype": "uint8", "shape": [1 << 20]}]}
    client.call("register", components=[blob])
    client.call("spawn", components=["Blob"], data={"bytes": 0})
    client.call("update")
    for value in range(80):
        client.call("set_data", entity=1, data={"bytes": bytes([value]) * (1 << 20)})
    eventually(lambda: client.call("stats")["snapshots"] == 2)
    assert sum(path.stat().st_size for path in data.iterdir()) < 20 << 20
    digest = client.call("digest")
    daemon.stop(signal.SIGKILL)
    assert start_daemon().client().digest() == digest


def test_a_directory_serves_one_daemon(start_daemon, data):
    start_daemon()
    second = start_refused(data)
    assert second.returncode == 1
    assert f"{data} is in use by another ecsd" in second.stderr


def flip(offset):
    return lambda file: file[:offset] + bytes([file[offset] ^ 4]) + file[offset + 1 :]


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (flip(60), "at offset 16: the snapshot fails its checksum"),
        (lambda file: file[:70], "at offset 16: the snapshot is cut short"),
        (lambda file: b"", "at offset 0: the file is cut short"),
        (flip(8), "at offset 8: the file has format version 5"),
        (lambda file: flip(file.index(b"spawn"))(file), "a log record that had been synced"),
        (lambda file: flip(file.index(b"update"))(file), "a log record that had been synced"),
    ],
)
def test_damage_stops_the_start_and_is_left_as_it_is(start_daemon, data, damage, words):
    daemon = start_daemon()
    add_counters(daemon.client("sound"))
    add_counters(daemon.client("damaged"))
    daemon.stop(signal.SIGKILL)
    path = max(data.iterdir())
    path.write_bytes(damage(path.read_bytes()))
    (data / "000009.draft").write_bytes(b"left by a crash")
    before = contents(data)
    for attempt in (start_refused(data), ecsd("--check", data)):
        assert attempt.returncode == 1
        assert f"{path}: at offset" in attempt.stderr
        assert words in attempt.stderr
    assert "world 'sound', tick 1, 1 entities" in attempt.stdout
    assert contents(data) == before


def test_a_full_disk_refuses_writes_and_serves_reads(start_daemon, data):
    daemon = start_daemon()
    client = daemon.client("w")
    add_counters(client, count=1000)
    full = (max(data.iterdir()).stat().st_size, resource.RLIM_INFINITY)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, full)
    selection = {"entities": list(range(1, 1001))}
    with pytest.raises(RpcError) as raised:
        for value in range(100):
            client.set_data(**selection, data={"n": value})
    assert raised.value.code == "storage"
    assert client.batch(calls=[["count", {"match": f"Counter where n == {value - 1}"}]]) == [1000]
    client.create_world(components=COUNTER, exist_ok=True)

    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    client.set_data(**selection, data={"n": -1})
    daemon.stop(signal.SIGKILL)
    assert start_daemon().client("w").count(match="Counter where n == -1") == 1000


@pytest.mark.parametrize(
    "match", ["TaggedWith", "!TaggedWith", "(TaggedWith, *)", "(TaggedWith, 1)"]
)
def test_a_system_that_names_the_relation_of_entity_tags_is_stored(world, match):
    world.make(world.make())
    world.add_system(name="tagged", match=match, code="despawn()")
    digest, systems = world.digest(), world.list_systems()

    world.load(data=world.save()["data"], replace=True)

    assert (world.digest(), world.list_systems()) == (digest, systems)
