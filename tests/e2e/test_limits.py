"""Each limit that `hello` reports: input at it works, and input past it is refused."""

import re
import resource
import struct

import pytest
from harness import RELEASE, ROOT, column, eventually, ids, refused


def fields(count, prefix="f"):
    return [{"name": f"{prefix}{i}", "dtype": "bool", "default": False} for i in range(count)]


def nested(depth):
    return [nested(depth - 1)] if depth else 0


def define(world, **field):
    world.register(components=[{"name": "Thing", "fields": [{"name": "x", **field}]}])


def test_the_manual_states_every_limit(limits):
    stated = dict(
        re.findall(r"^\| `(\w+)` \| ([^|]+) \|", (ROOT / "docs/limits.md").read_text(), re.M)
    )

    assert stated.keys() == limits.keys()
    for name in limits.keys() - {"memory_bytes", "connections"}:
        assert f"{limits[name]:,}" in stated[name], name


def test_every_limit_has_a_test(limits):
    tests = "".join(path.read_text() for path in (ROOT / "tests/e2e").glob("test_limits*.py"))

    assert [name for name in limits if f'"{name}"' not in tests] == []


def test_name_bytes(world, limits):
    name = "n" * limits["name_bytes"]
    world.register(components=[{"name": name}])

    with refused("limit", limits["name_bytes"]):
        world.register(components=[{"name": name + "n"}])
    with refused("limit", limits["name_bytes"]):
        world.create_world(world=name + "n")


def test_value_bytes_of_text(world, limits):
    text = "x" * limits["value_bytes"]
    assert world.value_of(world.make("Label", text=text), "text") == text

    with refused("limit", "Label.text"):
        world.make("Label", text=text + "x")


def test_value_bytes_of_a_shape(world, limits):
    for shape in ([limits["value_bytes"] + 1], [2**32, 2**32], [2**16] * 4):
        with refused("limit", limits["value_bytes"]):
            define(world, dtype="uint8", shape=shape)

    define(world, dtype="uint8", shape=[limits["value_bytes"]], default=7)
    world.make("Thing")
    assert (column(world.query(match="Thing"), "Thing.x") == 7).all()


def test_pair_value_bytes(world, limits):
    def relation(size):
        field = {"name": "x", "dtype": "uint8", "shape": [size], "default": 7}
        return [{"name": "Link", "relation": {"exclusive": True}, "fields": [field]}]

    with refused("limit", limits["pair_value_bytes"]):
        world.register(components=relation(limits["pair_value_bytes"] + 1))

    world.register(components=relation(limits["pair_value_bytes"]))
    source = world.make(["Link", world.make()])
    assert world.value_of(source, "x") == [7] * limits["pair_value_bytes"]


def test_listed_pairs_and_neighbors(world, limits):
    hub = world.make()
    world.spawn(components=["Velocity", ["ChildOf", hub]], count=2**14)
    world.update()

    with refused("limit", limits["listed_pairs"]):
        world.sources(entities=[hub] * (limits["listed_pairs"] // 2**14 + 1), relation="ChildOf")
    with refused("limit", limits["neighbors"]):
        centers = [[0, 0, 0]] * (limits["neighbors"] // 2**14 + 1)
        world.neighbors(match="Velocity", field="velocity", centers=centers, k=2**14)


def test_shape_axes(world, limits):
    with refused("limit", "axes"):
        define(world, dtype="bool", shape=[1] * (limits["shape_axes"] + 1))
    define(world, dtype="bool", shape=[1] * limits["shape_axes"])


def test_meta_bytes(world, limits):
    with refused("limit", "meta"):
        define(world, dtype="bool", meta={"note": "x" * limits["meta_bytes"]})
    define(world, dtype="bool", meta={"note": "x" * (limits["meta_bytes"] - 16)})


def test_object_depth(world, limits):
    define(world, dtype="object")
    deepest = nested(limits["object_depth"])
    assert world.value_of(world.make("Thing", x=deepest), "x") == deepest

    with refused("limit", "nested"):
        world.make("Thing", x=[deepest])


def test_fields_and_command_fields(world, limits):
    with refused("limit", limits["fields"]):
        world.register(components=[{"name": "Thing", "fields": fields(limits["fields"] + 1)}])

    parts = range(limits["command_fields"] // limits["fields"])
    wide = [{"name": f"Part{i}", "fields": fields(limits["fields"], f"p{i}_")} for i in parts]
    world.register(components=wide)
    data = {field["name"]: True for part in wide for field in part["fields"]}
    entity = world.make(*(part["name"] for part in wide), **data)
    assert world.get_data(entity=entity, fields=list(data))["data"] == data

    with refused("limit", limits["command_fields"]):
        world.set_data(entity=entity, data=data | {"hp": 1})
    with refused("limit", limits["command_fields"]):
        world.get_data(entity=entity, fields=[*data, "hp"])


@pytest.mark.parametrize("spell", [",".join, lambda terms: {"with": terms}])
def test_match_terms(world, limits, spell):
    terms = ["Health"] * limits["match_terms"]
    assert world.count(match=spell(terms)) == 0

    with refused("limit", limits["match_terms"]):
        world.count(match=spell([*terms, "Health"]))


def test_components(world, limits):
    tags = [{"name": f"Tag{i}"} for i in range(limits["components"])]

    with refused("limit", limits["components"]):
        world.register(components=tags)
    world.register(components=tags[:-20])


def test_tables(start_daemon, limits):
    client = start_daemon("--memory", binary=RELEASE).client()
    bits = limits["tables"].bit_length() - 1
    client.register(components=[{"name": f"Bit{bit}"} for bit in range(bits + 1)])
    entities = ids(client.spawn(components=[], count=limits["tables"])["entities"])
    for bit in range(bits):
        client.add_component(
            entities=entities[entities >> bit & 1 == 1].tobytes(), component=f"Bit{bit}"
        )
    client.update()

    with refused("limit", limits["tables"]):
        client.spawn(components=[f"Bit{bits}"])


def test_spawn_count_and_steps(world, limits):
    for count in (limits["spawn_count"] + 1, 2**64 - 1):
        with refused("limit", limits["spawn_count"]):
            world.spawn(components=[], count=count)
    with refused("limit", limits["steps"]):
        world.update(steps=limits["steps"] + 1)


@pytest.mark.parametrize(
    ("limit", "value"),
    [
        ("frame_bytes", lambda most: struct.pack(">BI", 0xC6, most)),
        ("frame_values", lambda most: struct.pack(">BI", 0xDD, most)),
        ("frame_depth", lambda most: b"\x91" * most),
    ],
)
def test_a_frame_is_refused_by_its_header_alone(shared_daemon, limits, limit, value):
    client = shared_daemon.raw()

    client.socket.sendall(b"\x94\x00\x01\xa4ping" + value(limits[limit]))

    with refused("limit", limits[limit]):
        client.result()
    assert client.receive() is None


def test_connections(start_daemon):
    def few_descriptors():
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))

    daemon = start_daemon("--memory", before_start=few_descriptors)
    first = daemon.client()
    most = first.hello()["limits"]["connections"]
    others = [daemon.raw() for _ in range(most - 1)]

    with refused("limit", most):
        daemon.raw()

    others.pop().close()
    eventually(lambda: first.stats()["connections"] < most)
    assert daemon.raw().call("ping") == "pong"


def test_entities(start_daemon, limits):
    client = start_daemon("--memory").client()

    with refused("bad_value"):
        client.call("import", scene={"entities": [{"id": limits["entities"] + 1}]})


def test_worlds(start_daemon, limits):
    client = start_daemon("--memory", "--max-memory", "2G", binary=RELEASE).raw()
    client.call("describe_world")

    client.call_each("fork_world", ({"to": f"w{i}"} for i in range(limits["worlds"] - 1)))

    with refused("limit", limits["worlds"]):
        client.call("create_world", world="more")


def test_memory_bytes(start_daemon):
    client = start_daemon("--memory", "--max-memory", "8M").client()
    most = client.hello()["limits"]["memory_bytes"]

    with refused("limit", most // 8 * 7):
        client.spawn(components=[], count=most)
