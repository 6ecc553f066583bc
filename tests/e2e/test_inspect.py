"""Staged commands, clients and tickets; `ecsctl top` and `ecsctl open`."""

import html
import re
import subprocess
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from harness import eventually, refused
from terminal import ECSCTL, Terminal


def test_staged_commands_are_listed_with_their_senders(daemon):
    first, second = daemon.client(), daemon.client()
    first.hello(name="first")
    first.register(components=[{"name": "A", "fields": [{"name": "a", "dtype": "int8"}]}])
    first.spawn(components=[], count=3)
    second.add_component(entities=[1, 2], component="A", columns={"a": [10, 20]})
    second.add_component(entity=2, component="ChildOf", target=1)
    first.despawn(entity=3)
    first.close()
    eventually(lambda: len(second.list_clients()) == 1)
    by_first, by_second = {"client": 1, "name": "first"}, {"client": 2, "name": None}
    listed = second.list_staged(sample=2)["commands"]
    assert [command.pop("index") for command in listed] == [0, 1, 2, 3]
    assert [command.pop("by") for command in listed] == [by_first, by_second, by_second, by_first]
    assert listed == [
        {"op": "spawn", "count": 3, "entities": [1, 2], "components": []},
        {"op": "add", "count": 2, "entities": [1, 2], "component": "A", "data": {"A.a": 10}},
        {"op": "add", "count": 1, "entities": [2], "component": "ChildOf", "target": 1},
        {"op": "despawn", "count": 1, "entities": [3]},
    ]
    page = second.list_staged(entity=2, offset=1, limit=1)
    assert (page["total"], [c["data"] for c in page["commands"]]) == (3, [{"A.a": 20}])
    second.update()
    assert second.list_staged() == {"total": 0, "commands": []}


def test_tables_say_what_they_take(world):
    world.spawn(components=["Position", "Health"], count=5000, data={"position": 0})
    world.update()
    (table,) = world.describe_world()["tables"]
    assert (table["chunks"], table["bytes"]) == (2, 2 * 4096 * (8 + 12 + 4))


def test_clients_are_listed(start_daemon, tmp_path):
    daemon = start_daemon("--memory", "--unix", tmp_path / "socket")
    worker = daemon.raw()
    worker.call("hello", name="worker")
    worker.call("update")
    first, second = daemon.client(unix=tmp_path / "socket").list_clients()
    assert first.pop("age_ms") >= second["age_ms"]
    assert first == {
        "id": 1,
        "name": "worker",
        "transport": "tcp",
        "address": "{}:{}".format(*worker.socket.getsockname()),
        "commands": 3,
        "last_method": "update",
        "world": "default",
        "unsent_bytes": 0,
        "is_self": False,
    }
    assert (second["transport"], second["address"], second["is_self"]) == ("unix", None, True)


def ecsctl(env, *words):
    return subprocess.run([ECSCTL, *words], env=env, capture_output=True, text=True)


def test_open_gives_the_browser_a_ticket_that_works_once(start_daemon, tmp_path):
    daemon = start_daemon("--memory", "--http", "127.0.0.1:0")
    browser, visited = tmp_path / "browser", tmp_path / "visited"
    browser.write_text(f'#!/bin/sh\nprintf %s "$*" >{visited}~ && mv {visited}~ {visited}\n')
    browser.chmod(0o700)
    done = ecsctl({**daemon.env, "BROWSER": str(browser)}, "open", "world=a b&c")
    eventually(visited.exists)
    forward = Path(urlsplit(visited.read_text()).path)
    assert forward.stat().st_mode & 0o777 == 0o600
    link = html.unescape(re.search('url=(.*)"', forward.read_text())[1])
    assert done.stdout.startswith(f"Opening {link}\n") and link.startswith(f"{daemon.urls[1]}/#")
    fragment = parse_qs(urlsplit(link).fragment)
    assert fragment["world"] == ["a b&c"]

    page = daemon.client(hello=False)
    assert page.hello(token=fragment["ticket"][0])["token"] == daemon.token
    assert page.ping() == "pong"
    with refused("unauthorized"):
        daemon.client(hello=False).hello(token=fragment["ticket"][0])
    with refused("unauthorized"):
        daemon.client(hello=False).issue_ticket()
    assert "token" not in page.hello(token=daemon.token)
    assert daemon.token not in done.stdout + done.stderr + daemon.log.read_text()


def test_open_without_a_browser_a_token_or_http(start_daemon):
    daemon = start_daemon("--memory", "--no-auth", "--http", "127.0.0.1:0")
    assert ecsctl({**daemon.env, "BROWSER": "/missing"}, "open").stdout == f"{daemon.urls[1]}/\n"
    assert "no parameter 'wrold'" in ecsctl(daemon.env, "open", "wrold=a").stderr
    assert "--http off" in ecsctl(start_daemon("--memory").env, "open").stderr


def test_top_prints_one_report_to_a_pipe(daemon):
    client = daemon.client()
    client.hello(name="game\u202e")
    client.create_world(world="a-still-one")
    client.spawn(components=[], count=7)
    client.run(hz=500)
    report = ecsctl(daemon.env, "top", "interval=0.3").stdout
    assert re.search(r"LOAD\ndefault +500 Hz +7 +0 +\d+ +[1-9]\d* +[\d.]+ .s ", report), report
    assert re.search(r"\na-still-one +idle ", report)
    assert re.search(r"\n1 +game\\u\{202e\} +tcp +default +0 +run ", report)
    assert "interval is from" in ecsctl(daemon.env, "top", "interval=soon").stderr


def test_top_is_live_fits_the_screen_and_restores_the_terminal(start_daemon, tmp_path):
    options = "--memory", "--unix", tmp_path / "socket"
    daemon = start_daemon(*options)
    env = {**daemon.env, "ECSD_URL": f"unix://{tmp_path}/socket"}
    with Terminal(env, "top", "interval=0.05", rows=20) as top:
        top.expect("CLIENT")
        client = daemon.client()
        for number in range(30):
            client.create_world(world=f"w{number}")
        top.expect("and 20 more")
        top.expect(r"\x1b\[H")
        assert top.expect(r"\x1b\[H").count("\n") < 20
        daemon.stop()
        top.expect("does not answer")
        start_daemon(*options)
        top.expect("CLIENT")
        top.type("q")
        top.expect(r"\x1b\[\?25h\x1b\[\?1049l")
        top.assert_ends_cleanly()
