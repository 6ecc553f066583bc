"""Files that version 1 of the formats wrote must always give the same world.

Replay makes row order, id allocation, random() and the kernels' results part of the format. If a
change to one of those fails these tests, it needs a new version. Run this file to write fixtures.
"""

import json
import shutil
import tempfile

import rich_world
from harness import ROOT, Daemon

FOLDER = ROOT / "tests/fixtures/v1"


def expected(name):
    return json.loads((FOLDER / "digests.json").read_text())[name]


def digests(client):
    """Now, and two ticks later."""
    now = client.digest()
    client.update(steps=2)
    return [now, client.digest()]


def test_a_saved_world(daemon):
    client = daemon.client("rich")
    client.load(data=(FOLDER / "saved.ecsd").read_bytes())
    assert [checkpoint["name"] for checkpoint in client.describe_world()["checkpoints"]] == [
        "built"
    ]
    assert digests(client) == expected("world")


def test_a_crashed_log(start_daemon, tmp_path):
    (tmp_path / "data").mkdir()
    shutil.copy(FOLDER / "crashed.world", tmp_path / "data/000001.world")
    assert digests(start_daemon("--data", tmp_path / "data").client("rich")) == expected("world")


def test_a_scene(daemon):
    client = daemon.client("scene")
    client.call("import", scene=(FOLDER / "scene.json").read_bytes())
    assert client.export()["data"] == (FOLDER / "scene.json").read_text()
    assert digests(client) == expected("scene")


def write_fixtures(daemon):
    client = daemon.client("rich")
    client.create_world(seed=1, id_range=[1, 1000], history=2)
    crowd = rich_world.build(client, count=24)
    scene = client.export()["data"]
    client.checkpoint(name="built")
    rich_world.stage(client, crowd)
    (FOLDER / "scene.json").write_text(scene)
    (FOLDER / "saved.ecsd").write_bytes(client.save()["data"])
    (FOLDER / "crashed.world").write_bytes(next(daemon.folder.glob("ecsd/data/*")).read_bytes())
    other = daemon.client("scene")
    other.call("import", scene=scene)
    found = {"world": digests(client), "scene": digests(other)}
    (FOLDER / "digests.json").write_text(json.dumps(found, indent=2) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        writer = Daemon(scratch)
        try:
            write_fixtures(writer)
        finally:
            writer.stop()
