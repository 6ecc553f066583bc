import json
import signal
import subprocess

from conftest import COMPONENTS
from test_cli import ECSCTL, Ecsctl


def watch(daemon, *words):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([ECSCTL, *words], env=daemon.env, text=True, **pipes)


def test_watch_prints_each_delta_until_its_world_is_dropped(daemon):
    writer = daemon.client()
    writer.register(components=COMPONENTS)
    writer.spawn(components=["Health", "Label"], count=2)
    writer.update()
    with watch(daemon, "watch", "Health, Label where hp >= 1", "fields=hp,text") as process:
        assert process.stdout.readline() == "tick 1\n"
        writer.despawn(entity=1)
        writer.batch(calls=[["set_data", {"entity": 2, "data": {"text": "\x1b"}}], ["update", {}]])
        writer.drop_world(world="default")
        lines = [line.split() for line in process.stdout]
        assert process.stderr.read() == "ecsctl: world 'default' was dropped [unknown_world]\n"
    assert process.returncode == 1
    assert lines[-5:] == [
        ["tick", "2"],
        ["left", "[1]"],
        ["changed"],
        ["entity", "hp", "text"],
        ["2", "\\x1b"],
    ]


def test_watch_shows_a_paused_worlds_writes_as_json_until_it_is_interrupted(daemon):
    writer = daemon.client()
    writer.register(components=COMPONENTS)
    writer.spawn(components=["Health"])
    writer.update()
    with watch(daemon, "--json", "watch", "match=Health") as process:
        assert json.loads(process.stdout.readline())["entered"][0]["ids"] == [1]
        writer.set_data(entity=1, data={"hp": 3})
        assert json.loads(process.stdout.readline())["changed"][0]["columns"] == {"Health.hp": [3]}
        process.send_signal(signal.SIGINT)
    assert process.returncode == 0
    assert "unknown_component" in Ecsctl(daemon.env).error("watch", "Helth")
