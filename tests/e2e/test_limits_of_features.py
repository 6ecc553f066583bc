"""As test_limits.py, for programs, systems, history, following, inspecting and HTTP."""

import json
import math

import pytest
from conftest import COMPONENTS
from harness import RELEASE, refused
from web import HTTP, HttpClient

MIB = 2**20
WIDE = {
    "name": "Wide",
    "fields": [{"name": "wide", "dtype": "uint8", "shape": [MIB], "default": 0}],
}


@pytest.fixture
def quick(start_daemon):
    """A client of the release build, for limits that take many requests or much work to reach."""
    client = start_daemon("--memory", "--max-memory", "4G", binary=RELEASE).raw()
    client.call("register", components=[*COMPONENTS, WIDE])
    return client


def populate(client, count):
    client.call("spawn", components=["Health"], count=count)
    client.call("update")


def run(world, code, **params):
    world.eval(match="Health", code=code, params=params)


def test_program_bytes(world, limits):
    code = "hp = 1".ljust(limits["program_bytes"])
    run(world, code)

    with refused("limit", limits["program_bytes"]):
        run(world, code + " ")


def test_program_nesting(world, limits):
    def nest(depth):
        return "hp = " + "(" * depth + "1" + ")" * depth

    run(world, nest(limits["program_nesting"] - 4))

    with refused("limit", limits["program_nesting"]):
        run(world, nest(limits["program_nesting"] + 1))


def test_program_operations(world, limits):
    run(world, "hp += sum(random(64));" * 100)

    with refused("limit", limits["program_operations"]):
        run(world, "hp += sum(random(64));" * 2500)


def test_program_elements(world, limits):
    def square(side):
        run(world, "hp = max(v[:, None] * v)", v={"dtype": "uint8", "shape": [side], "value": 1})

    side = math.isqrt(limits["program_elements"])
    square(side)

    with refused("limit", limits["program_elements"]):
        square(side + 1)


def test_program_scratch_bytes(world, limits):
    def hold(count):
        """Keeps this many values of 8 MiB alive at once."""
        names = [f"a{i}" for i in range(count)]
        lets = [f"let {name} = (v[:, None] + hp + {i}) * v" for i, name in enumerate(names)]
        code = "\n".join([*lets, f"hp = sum({'*'.join(names)}) + sum({'+'.join(names)})"])
        run(world, code, v={"dtype": "float64", "shape": [1024], "value": 1})

    hold(4)

    with refused("limit", limits["program_scratch_bytes"] // MIB):
        hold(limits["program_scratch_bytes"] // (8 * MIB) + 1)


def test_program_work_bytes(quick, limits):
    program = {"code": "hp = sum(sin(v[:, None] * (v + hp)))", "params": {"v": [0.5] * 1024}}
    populate(quick, 10_000)
    quick.call("eval", entity=1, **program)

    with refused("limit", limits["program_work_bytes"]):
        quick.call("eval", match="Health", **program)
    quick.call("add_system", name="heavy", match="Health", **program)
    quick.call("update")
    assert str(limits["program_work_bytes"]) in quick.call("list_systems")[0]["last_refusal"]


def test_effect_bytes_and_pin_bytes(quick, limits):
    populate(quick, max(limits["effect_bytes"], limits["pin_bytes"]) // MIB + 1)
    zeros = {"dtype": "uint8", "shape": [MIB], "value": 0}

    with refused("limit", limits["effect_bytes"]):
        quick.call("eval", match="Health", code="add(Wide)")
    with refused("limit", limits["pin_bytes"]):
        pins = {"keep": {"copy": "zeros + uint8(hp)"}, "params": {"zeros": zeros}}
        quick.call("count", match={"with": ["Health"]}, pins=pins)


@pytest.mark.parametrize(
    ("method", "fixed", "key", "value"),
    [
        ("eval", {"match": "Health", "code": "hp = 1"}, "params", 1),
        ("eval", {"entities": [1], "code": "hp = 1"}, "inputs", [1]),
        ("reduce", {"match": "Health"}, "values", "count()"),
        ("set_globals", {}, "values", 1),
    ],
)
def test_arguments(world, limits, method, fixed, key, value):
    world.make("Health")
    entries = {f"a{i}": value for i in range(limits["arguments"])}
    world.call(method, **fixed, **{key: entries})

    with refused("limit", limits["arguments"]):
        world.call(method, **fixed, **{key: entries | {"more": value}})


@pytest.mark.parametrize(
    ("limit", "method", "params"),
    [
        ("systems", "add_system", lambda name: {"name": name, "match": "Health", "code": "hp = 1"}),
        ("checkpoints", "checkpoint", lambda name: {"name": name}),
        ("breakpoints", "add_breakpoint", lambda name: {"name": name, "match": "Health"}),
        ("subscriptions", "observe", lambda name: {}),
        ("pins", "count", lambda name: {"match": {}, "pins": {"rows": name, "renew": True}}),
    ],
)
def test_how_many_there_may_be(quick, limits, limit, method, params):
    quick.call_each(method, (params(f"n{i}") for i in range(limits[limit])))

    with refused("limit", limits[limit]):
        quick.call(method, **params("more"))


@pytest.mark.parametrize(
    ("limit", "method", "key"),
    [
        ("hz", "run", "hz"),
        ("history_ticks", "configure_world", "history"),
        ("outline_rows", "outline", "limit"),
        ("inspected_items", "list_staged", "limit"),
        ("sample", "list_staged", "sample"),
        ("trace_steps", "trace", "limit"),
        ("journal_bytes", "start_journal", "bytes"),
    ],
)
def test_the_most_that_a_parameter_may_be(quick, limits, limit, method, key):
    quick.call(method, **{key: limits[limit]})

    with refused("limit", limits[limit]):
        quick.call(method, **{key: limits[limit] + 1})


def test_breakpoint_bytes(world, limits):
    world.add_breakpoint(name="long", match="Health".ljust(limits["breakpoint_bytes"] - 8))

    with refused("limit", limits["breakpoint_bytes"]):
        world.add_breakpoint(name="long", match="Health".ljust(limits["breakpoint_bytes"]))


def test_scene_tick(world, limits):
    world.call("import", mode="replace", scene={"tick": limits["scene_tick"]})

    with refused("limit", limits["scene_tick"]):
        world.call("import", mode="replace", scene={"tick": limits["scene_tick"] + 1})


def test_batch_ms(quick, limits):
    populate(quick, 1_000_000)
    calls = [["eval", {"match": "Health", "code": "hp += 1 + int32(sin(hp))"}]] * 100_000

    with refused("limit", limits["batch_ms"]):
        quick.call("batch", calls=calls)
    assert quick.call("count", match="Health where hp != 100") == 0


def test_json_calls_and_json_bytes(start_daemon, limits):
    web = HttpClient(start_daemon(*HTTP, "--max-memory", "4G", binary=RELEASE))
    ping = {"id": 1, "method": "ping"}
    longest = json.dumps(ping).ljust(limits["json_bytes"])

    assert len(web.post([ping] * limits["json_calls"])) == limits["json_calls"]
    assert web.post([ping] * (limits["json_calls"] + 1))["error"]["data"]["code"] == "limit"
    assert web.send("POST", "/rpc", longest).status == 200
    assert web.send("POST", "/rpc", **{"Content-Length": str(len(longest) + 1)}).status == 413


def test_the_chunks_of_a_world(quick):
    """A row of 1 MiB fills a chunk. Below the limit, it is the budget that refuses them."""
    with refused("limit", "chunks of rows"):
        quick.call("spawn", components=["Wide"], count=2**20)
    with refused("limit", "memory"):
        quick.call("spawn", components=["Wide"], count=1_000_000)


def test_a_file_of_a_frame_or_more_needs_stream(quick, limits):
    quick.call("spawn", components=["Wide"], count=limits["frame_bytes"] // MIB)
    quick.call("update")

    with refused("limit", "stream"):
        quick.call("save")
