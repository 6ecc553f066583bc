"""Saved worlds and scenes: over the protocol, through ecsctl, and at the daemon's start."""

import json
import os
import pty
import signal
import subprocess

import msgpack
import numpy as np
import pytest
import rich_world
from harness import CHECKED, ROOT, column, ids, refused

SCENE = """\
{
  "components": [
    {"name": "Position", "fields": [{"name": "xy", "dtype": "float32", "shape": [2]}]},
    {"name": "Follows", "fields": [{"name": "leader", "dtype": "entity", "default": 0}]}
  ],
  "globals": {"speed": 2, "home": {"dtype": "entity", "value": 7}},
  "systems": [
    {"name": "late", "match": {"with": [["ChildOf", 7]]}, "code": "xy *= 10", "after": ["early"]},
    {"name": "early", "match": "Position", "code": "xy += speed"}
  ],
  "entities": [
    {"components": {"Position": {"xy": 0}, "Follows": {"leader": 7}}, "pairs": [["ChildOf", 7]]},
    {"id": 7, "components": {"Position": {"xy": [1, 2]}}}
  ]
}
"""


@pytest.fixture
def rich(daemon):
    client = daemon.client("rich")
    client.create_world(seed=9, id_range=[1, 5000])
    client.crowd = rich_world.build(client)
    return client


def ecsctl(daemon, *words, **settings):
    command = [ROOT / "build/checked/ecsctl", *words]
    settings = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | settings
    return subprocess.run(command, env=daemon.env, cwd=daemon.folder, timeout=60, **settings)


def test_load_gives_what_was_saved(daemon, rich):
    rich.checkpoint(name="quiet")
    rich_world.stage(rich, rich.crowd)
    saved = rich.save()["data"]
    copy = daemon.client("copy")
    assert copy.load(data=saved) | {"world": "rich"} == rich.describe_world()
    assert copy.save()["data"].count(b"copy") == 1
    assert rich_world.future(copy) == rich_world.future(rich)
    with refused("already_exists", "replace"):
        copy.load(data=saved)
    epoch = copy.describe_world()["epoch"]
    assert copy.load(data=saved, replace=True)["epoch"] == epoch + 1


def test_what_memory_shares_is_saved_once_and_shared_again(daemon):
    client = daemon.client("w")
    client.create_world(components=rich_world.COMPONENTS)
    client.spawn(components=["Notes", "Health"], count=50_000, data={"text": "x" * 1000})
    client.update()
    alone = client.save()["bytes"]
    for number in range(20):
        client.set_data(entity=1, data={"hp": number})
        client.checkpoint(name=f"at {number}")
    saved = client.save()["data"]
    assert len(saved) < 1.5 * alone < 3_000_000
    before = daemon.client().stats()["memory_used_bytes"]
    daemon.client("copy").load(data=saved)
    assert daemon.client().stats()["memory_used_bytes"] < 4 * before  # and not 22 times


def test_a_streamed_save_is_one_instant_and_loads_in_parts(daemon, world_of_megabytes):
    reader = daemon.raw()
    reader.send("save", world="big", stream=True)
    parts = [reader.receive()]
    digest = world_of_megabytes.digest()
    world_of_megabytes.eval(match="Position", code="position += 1")
    while parts[-1][0] == 2:
        parts.append(reader.receive())
    pieces = [part[2][0]["data"] for part in parts[:-1]]
    assert len(pieces) > 4
    assert parts[-1][3] == {"bytes": sum(map(len, pieces))}

    copy, offset = daemon.client("copy"), 0
    for piece in pieces:
        assert copy.load(data=piece, offset=offset, more=True) is None
        offset += len(piece)
    with refused("bad_request", f"has sent {offset} bytes"):
        copy.load(data=b"", offset=1)
    copy.load(data=b"", offset=offset)
    assert copy.digest() == digest


@pytest.fixture
def world_of_megabytes(daemon):
    client = daemon.client("big")
    client.create_world(components=rich_world.COMPONENTS[:1])
    client.spawn(components=["Position"], count=400_000, data={"position": [0.1, 2]})
    client.update()
    return client


def test_a_damaged_file_leaves_the_world_as_it_was(rich):
    saved, digest = rich.save()["data"], rich.digest()
    for data, words in [
        (saved[:-1], "at offset 16: the snapshot is cut short"),
        (saved[:99] + b"?" + saved[100:], "at offset 16: the snapshot fails its checksum"),
        (saved[:8] + b"\2" + saved[9:], "needs a newer ecsd"),
        (SCENE.encode(), "not an ecsd world file"),
    ]:
        with refused("bad_value", words):
            rich.load(data=data, replace=True)
    assert rich.digest() == digest


def test_a_scene_keeps_every_value_and_id(daemon, rich):
    rich.despawn(entity=rich.crowd[3])
    rich.update()
    rich.spawn(components=["Frozen"], count=3)
    rich.update()
    text = rich.export()["data"]
    assert json.loads(text)["scene"] == 1
    copy = daemon.client("copy")
    assert len(ids(copy.call("import", scene=text)["entities"])) == len(
        json.loads(text)["entities"]
    )
    assert copy.export()["data"] == text
    for entity in json.loads(text)["entities"]:
        assert copy.get_data(entity=entity["id"]) == rich.get_data(entity=entity["id"])
    moved = [
        client.batch(calls=[["update"], ["get_data", {"entity": 1}]]) for client in (copy, rich)
    ]
    assert len({str(entity["data"]["Position.position"]) for _, entity in moved}) == 1
    assert copy.spawn(components=[])["entity"] != rich.crowd[3]


OBJECTS = [
    {1: "key", "nested": {"$msgpack": "text"}},
    [float("inf"), -0.0, 1.0, 1, -(2**63), "NaN", msgpack.ExtType(5, b"ext"), "\0\u202e"],
]


def test_awkward_values_survive_a_scene(daemon):
    random = np.random.default_rng(1)
    columns = {}
    for dtype in ["int8", "int64", "uint32", "uint64", "float32", "float64"]:
        values = np.frombuffer(random.bytes(4000 * np.dtype(dtype).itemsize), dtype).copy()
        if dtype.startswith("float"):
            values[np.isnan(values)] = np.nan
            values[:4] = [np.inf, -np.inf, -0.0, np.nan]
        columns[f"of_{dtype}"] = values
    fields = [rich_world.field(name, str(values.dtype), [2]) for name, values in columns.items()]
    fields.append(rich_world.field("any", "object", default=b"bin", meta={"bin": b"\1"}))
    client = daemon.raw()
    client.call("register", components=[{"name": "All", "fields": fields}])
    client.call("set_globals", values={"far": float("inf"), "text": "Infinity"})
    packed = {name: values.tobytes() for name, values in columns.items()}
    client.call("spawn", components=["All"], count=2000, columns=packed | {"any": OBJECTS * 1000})
    client.call("update")
    client.call("import", world="copy", scene=client.call("export")["data"])
    assert client.call("digest", world="copy") == client.call("digest")


def test_fields_that_are_not_serializable_are_left_out(daemon):
    hidden = {"meta": {"serializable": False}}
    fields = [
        rich_world.field("kept", "int8"),
        rich_world.field("cache", "float32", [2], **hidden),
        rich_world.field("secret", "str", default="none", **hidden),
    ]
    client = daemon.client("w")
    client.create_world(components=[{"name": "C", "fields": fields}])
    client.spawn(components=["C"], data={"kept": 1, "cache": 5, "secret": "hunter2"})
    client.update()
    text = client.export()["data"]
    assert json.loads(text)["entities"] == [{"id": 1, "components": {"C": {"kept": 1}}}]
    client.call("import", scene=text, mode="replace")
    assert client.get_data(entity=1)["data"] == {"C.kept": 1, "C.cache": [0, 0], "C.secret": "none"}


@pytest.mark.parametrize(
    "scene", [SCENE, b"\xef\xbb\xbf" + SCENE.replace("\n", "\r\n").encode(), json.loads(SCENE)]
)
def test_a_scene_that_a_person_wrote(daemon, scene):
    client = daemon.client("w")
    assert ids(client.call("import", scene=scene)["entities"]).tolist() == [8, 7]
    client.update()
    assert client.get_data(entity=8)["data"] == {"Position.xy": [20, 20], "Follows.leader": 7}


def test_a_merge_remaps_ids_and_survives_a_crash(start_daemon):
    daemon = start_daemon()
    client = daemon.client("w")
    client.create_world()
    client.spawn(components=[], count=20)
    client.set_globals(values={"speed": 3})
    for first in (21, 23):
        merged = client.call("import", scene=SCENE, mode="merge")
        assert ids(merged["entities"]).tolist() == [first, first + 1]
    daemon.stop(signal.SIGKILL)

    client = start_daemon().client("w")
    client.update()
    result = client.query(entities=[21, 23])
    assert column(result, "Follows.leader").tolist() == [22, 24]
    assert column(result, "Position.xy").tolist() == [[30, 30], [3, 3]]
    assert client.get_globals() == {"speed": 3, "home": {"dtype": "entity", "value": 22}}


@pytest.mark.parametrize(
    ("right", "wrong", "code", "place", "words"),
    [
        (
            '"xy": [1, 2]',
            '"xy": [1, 2, 3]',
            "bad_value",
            (13, 49),
            "entities[1].components.Position.xy",
        ),
        ('"xy": [1, 2]', '"yx": [1, 2]', "unknown_field", (13, 49), "has no field 'yx'"),
        ('{"xy": [1, 2]}', "{}", "missing_field", (13, 5), "entities[1], on line 13"),
        ('"Follows": {', '"Folows": {', "unknown_component", (12, 54), "did you mean 'Follows'"),
        ('"leader": 7}', '"leader": 6}', "unknown_entity", (12, 66), "no entity with the id 6"),
        (
            '"pairs": [["ChildOf", 7]]',
            '"pairs": [7]',
            "bad_value",
            (12, 81),
            "entities[0].pairs[0]",
        ),
        ('{"components"', '{"id": 7, "components"', "bad_value", (13, 5), "earlier entity"),
        ('7, "comp', '7, "pairs": [["ChildOf", 7]], "comp', "cycle", (13, 25), "pairs[0]"),
        ("xy += speed", "xy += sped", "bad_expression", (9, 5), "systems[1]"),
        ('["early"]', '["erly"]', "not_found", (8, 5), "did you mean 'early'"),
        ('"float32"', '"float"', "bad_value", (3, 5), "components[0]"),
        ('"globals"', '"scene": 2, "globals"', "bad_value", (6, 12), "needs a newer ecsd"),
        ('"entities"', '"entites"', "bad_request", (1, 1), "did you mean 'entities'"),
        ("}}}\n", "}}},\n", "bad_value", (14, 3), "not JSON"),
    ],
)
def test_a_bad_scene_is_refused_with_its_place(world, right, wrong, code, place, words):
    world.unregister(component="Position")
    digest = world.digest()
    assert right in SCENE
    for mode in ("replace", "merge"):
        with refused(code, words) as raised:
            world.call("import", scene=SCENE.replace(right, wrong), mode=mode)
        assert (raised.value.details["line"], raised.value.details["column"]) == place
    assert world.digest() == digest


def test_ecsctl_moves_worlds_through_files(daemon, world_of_megabytes, tmp_path):
    digest = world_of_megabytes.digest()
    saved = ecsctl(daemon, "save", "a=b.ecsd", "world=big")
    assert saved.stdout.decode() == f"wrote {(tmp_path / 'a=b.ecsd').stat().st_size} bytes\n"
    assert ecsctl(daemon, "load", "world=copy", "a=b.ecsd").stdout == b"loaded 400000 entities\n"
    assert daemon.client("copy").digest() == digest

    assert ecsctl(daemon, "import", "-", input=SCENE.encode()).stdout == b"imported 2 entities\n"
    assert ecsctl(daemon, "export", "-").stdout.decode() == daemon.client().export()["data"]
    again = ecsctl(daemon, "import", "-", input=SCENE.encode())
    assert (again.returncode, b"already exists" in again.stderr) == (1, True)


def test_ecsctl_spoils_no_file_when_it_fails(daemon, tmp_path):
    (tmp_path / "old.ecsd").write_text("an older backup")
    before = sorted(tmp_path.iterdir())
    assert b"unknown world" in ecsctl(daemon, "save", "old.ecsd", "world=none").stderr
    assert b"cannot write no/such.json" in ecsctl(daemon, "export", "no/such.json").stderr
    assert b"cannot read none.json" in ecsctl(daemon, "import", "none.json").stderr
    assert (tmp_path / "old.ecsd").read_text() == "an older backup"
    assert sorted(tmp_path.iterdir()) == before


def test_ecsctl_shows_progress_on_a_terminal_only(daemon, world_of_megabytes):
    assert ecsctl(daemon, "save", "big.ecsd", "world=big").stderr == b""
    ours, theirs = pty.openpty()
    ecsctl(daemon, "save", "big.ecsd", "world=big", stderr=theirs)
    shown = os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    assert shown.count(b"\r[#") > 3
    assert shown.endswith(b"] 100%\r\033[K")


def test_the_daemon_starts_from_a_scene_once(start_daemon, tmp_path):
    scene = tmp_path / "scene.json"
    scene.write_text(SCENE)
    daemon = start_daemon("--load", scene)
    assert daemon.client().update()["tick"] == 1
    (tmp_path / "saved.ecsd").write_bytes(daemon.client().save()["data"])
    daemon.stop()
    daemon = start_daemon("--load", scene)
    assert daemon.client().describe_world()["tick"] == 1
    assert "is not loaded" in daemon.log.read_text()
    assert start_daemon("--memory", "--load", tmp_path / "saved.ecsd").client().count(match={}) == 2

    scene.write_text(SCENE.replace("xy += speed", "xy += sped"))
    options = ["--memory", "--no-auth", "--listen", "127.0.0.1:0", "--http", "off", "--load", scene]
    failed = subprocess.run([CHECKED, *options], capture_output=True, text=True, timeout=30)
    assert (failed.returncode, failed.stdout) == (1, "")
    assert f"{scene}: systems[1], on line 9" in failed.stderr
