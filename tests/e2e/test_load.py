"""Large jobs, rude clients and a full memory budget. These use the release build, as users do."""

import contextlib
import socket
import struct

import numpy as np
import pytest
from conftest import COMPONENTS
from harness import RELEASE, RpcError, column, eventually, ids, refused, request

MIB = 2**20
BLOB = {
    "name": "Blob",
    "fields": [{"name": "blob", "dtype": "uint8", "shape": [1024], "default": 0}],
}


@pytest.fixture
def start(start_daemon):
    def with_budget(size):
        daemon = start_daemon("--memory", "--max-memory", size, binary=RELEASE)
        client = daemon.raw()
        client.call("register", components=[*COMPONENTS, BLOB])
        return daemon, client

    return with_budget


def add_blobs(client, mebibytes):
    client.call("spawn", components=["Blob"], count=1024 * mebibytes)
    client.call("update")


def used_bytes(client):
    return client.call("stats")["memory_used_bytes"]


def is_accepted(client, method, **params):
    try:
        client.call(method, **params)
    except RpcError as error:
        assert error.code == "limit"
        return False
    return True


def test_ten_million_entities_are_one_spawn(start):
    _, client = start("2G")

    spawned = ids(client.call("spawn", components=["Health"], count=10_000_000)["entities"])

    assert np.array_equal(spawned, np.arange(1, 10_000_001))
    assert client.call("update")["applied"] == 10_000_000
    assert client.call("get_data", entity=10_000_000)["data"] == {"Health.hp": 100}


def test_a_column_of_256_mib_goes_in_and_comes_back(start):
    _, client = start("2G")
    blobs = np.arange(32 * MIB, dtype=np.uint64).view(np.uint8).reshape(-1, 1024)
    client.call(
        "spawn", components=["Blob"], count=len(blobs), columns={"blob": blobs.data.cast("B")}
    )
    client.call("update")

    client.send("query", match="Blob", stream=True)

    rows = 0
    while (message := client.receive())[0] == 2:
        (part,) = message[2]
        assert part["columns"]["Blob.blob"] == blobs[rows : rows + part["count"]].tobytes()
        rows += part["count"]
    assert rows == len(blobs)


@pytest.mark.parametrize(
    "claim",
    [b"\xdd\xff\xff\xff\xff", b"\x91" + struct.pack(">BI", 0xDD, 2**25), b"\x91\xc6\x3f\0\0\0"],
)
def test_a_header_costs_nothing_for_what_it_merely_claims(start, claim):
    daemon, client = start("2G")
    before = daemon.resident_bytes()

    for _ in range(50):
        daemon.raw().socket.sendall(claim)

    assert client.call("ping") == "pong"
    assert daemon.resident_bytes() - before < 8 * MIB


@pytest.mark.parametrize("form", ["columns", "rows"])
def test_a_client_that_never_reads_is_held_back_and_costs_little(start, form):
    daemon, client = start("2G")
    add_blobs(client, 64)
    before = daemon.resident_bytes()
    deaf = daemon.raw()
    deaf.socket.setblocking(False)
    queries = request("query", match="Blob", format=form) * 1000

    with pytest.raises(BlockingIOError):
        for _ in range(10_000):
            deaf.socket.send(queries)
            client.call("ping")

    assert client.call("update")["tick"] == 2
    assert daemon.resident_bytes() - before < 16 * MIB


def test_held_back_requests_all_run_once_their_client_reads(start):
    daemon, client = start("2G")
    add_blobs(client, 8)
    late = daemon.raw()
    late.socket.sendall((request("query", match="Blob") + request("update")) * 20)
    late.wait_for_reply()
    assert client.call("describe_world")["tick"] < 10

    results = [late.result() for _ in range(40)]

    assert [result["tick"] for result in results[1::2]] == list(range(2, 22))


def test_a_client_that_floods_does_not_starve_another(start):
    daemon, client = start("2G")
    add_blobs(client, 32)
    flood = daemon.raw()
    costly = request("set_data", match="Blob", data={"blob": 1}) + request("update")

    flood.socket.sendall(costly * 1000)
    eventually(lambda: client.call("describe_world")["tick"] > 1)

    assert client.call("describe_world")["tick"] < 1000


@pytest.mark.parametrize("form", ["columns", "rows"])
def test_a_client_that_drops_in_mid_reply_leaves_nothing_behind(start, form):
    daemon, client = start("2G")
    add_blobs(client, 64)
    before = used_bytes(client)
    quitter = daemon.raw()
    quitter.send("query", match="Blob", format=form)
    quitter.wait_for_reply()
    client.call("set_data", match="Blob", data={"blob": 1})
    assert used_bytes(client) > before + 32 * MIB

    quitter.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    quitter.close()

    eventually(lambda: used_bytes(client) < before + MIB)


def test_a_full_daemon_refuses_growth_while_reads_writes_and_despawns_go_on(start):
    _, client = start("32M")
    count = 0
    for size in (1000, 10, 1):
        while is_accepted(client, "spawn", components=["Blob"], count=size):
            count += size

    with refused("limit", "--max-memory"):
        client.call("spawn", components=["Blob"])
    assert client.call("update")["applied"] == count > 20_000
    client.call("set_data", match="Blob", data={"blob": 3})
    assert (column(client.call("query", match="Blob"), "Blob.blob") == 3).all()

    client.call("despawn", match={})
    client.call("update")
    add_blobs(client, 16)


def test_an_add_that_the_tick_could_not_afford_is_refused_when_it_arrives(start):
    _, client = start("32M")
    client.call("spawn", components=[], count=40_000)
    client.call("update")

    with refused("limit", "memory"):
        client.call("add_component", match={}, component="Blob")

    assert client.call("update")["applied"] == 0


def test_a_stalled_reader_is_closed_before_growth_is_refused(start):
    daemon, client = start("64M")
    add_blobs(client, 40)
    stalled, idle = daemon.raw(), daemon.raw()
    stalled.send("query", match="Blob")
    stalled.wait_for_reply()

    # The write must copy what the reader holds, and there is room for only one of the two.
    eventually(lambda: is_accepted(client, "set_data", match="Blob", data={"blob": 1}))

    assert client.call("stats")["closed_for_memory"] == 1
    with contextlib.suppress(ConnectionResetError):
        assert stalled.receive() is None
    assert idle.call("ping") == "pong"


@pytest.mark.parametrize("values", [bytes(64 * MIB), [0] * 2_000_000], ids=["bytes", "values"])
def test_a_frame_beyond_the_budget_is_refused_and_its_connection_stays(start, values):
    _, client = start("16M")
    client.call("create_world", world="mine", lifetime="connection")

    with refused("limit", "memory"):
        client.call("spawn", components=["Blob"], count=65536, columns={"blob": values})

    assert client.call("describe_world", world="mine")["staged"] == 0


def test_a_dropped_worlds_memory_goes_back_to_the_system(start):
    daemon, client = start("2G")
    before = daemon.resident_bytes()
    add_blobs(client, 128)
    assert daemon.resident_bytes() > before + 128 * MIB

    client.call("drop_world", world="default")

    eventually(lambda: daemon.resident_bytes() < before + 16 * MIB)


def test_stalled_readers_cannot_pile_up_the_copies_that_ticks_make(start):
    daemon, client = start("64M")
    add_blobs(client, 40)
    for turn in range(6):
        stalled = daemon.raw()
        stalled.send("query", match="Blob")
        stalled.wait_for_reply()
        # A despawn is never refused, and one in each chunk makes the tick copy them all.
        client.call("despawn", entities=list(range(1 + turn, 40_000, 512)))
        client.call("update")

    eventually(lambda: used_bytes(client) <= 64 * MIB)
