"""A million moving entities at 60 Hz, while Chromium shows them in the debugger."""

import json
import os
import subprocess
import time
from pathlib import Path
from typing import Any

from group import Row, main, median_ns, report

COUNT = 1_000_000
HZ = 60
SECONDS = 5
SETTLING_SECONDS = 2
MIB = 2**20
FIELDS = {
    "Position": {"name": "position", "dtype": "float32", "shape": [3], "default": 0},
    "Velocity": {"name": "velocity", "dtype": "float32", "shape": [3], "default": 0},
    "Health": {"name": "hp", "dtype": "int32", "default": 100},
}


def call(method: str, **params: object) -> Any:
    arguments = [f"{name}={json.dumps(value)}" for name, value in params.items()]
    return json.loads(subprocess.check_output(["build/ecsctl", "--json", method, *arguments]))


def resident_mib() -> float:
    pages = Path(f"/proc/{os.environ['BENCH_DAEMON_PID']}/statm").read_text().split()[1]
    return int(pages) * os.sysconf("SC_PAGE_SIZE") / MIB


def start_world() -> None:
    call("register", components=[{"name": name, "fields": [f]} for name, f in FIELDS.items()])
    call("spawn", components=list(FIELDS), count=COUNT)
    call("update")
    call("eval", match={}, code="position = random(3) * 1000; velocity = random(3) - 0.5")
    call("add_system", name="move", match="Position, Velocity", code="position += velocity * dt")
    call("run", hz=HZ)


def copy_ns() -> float:
    world_bytes = sum(table["bytes"] for table in call("describe_world")["tables"])
    source, target = memoryview(os.urandom(world_bytes)), memoryview(bytearray(world_bytes))
    return median_ns(lambda: target.__setitem__(slice(None), source), 21)


def measure(title: str, one_copy_ns: float) -> None:
    time.sleep(SETTLING_SECONDS)
    (before,), before_mib, start_ns = call("list_worlds"), resident_mib(), time.perf_counter_ns()
    time.sleep(SECONDS)
    (after,), after_mib, end_ns = call("list_worlds"), resident_mib(), time.perf_counter_ns()
    ticks = after["tick"] - before["tick"]
    tick_ns = (after["total_tick_ns"] - before["total_tick_ns"]) / ticks
    report(f"{title}: tick to tick", "ns", (end_ns - start_ns) / ticks, "60 Hz", 1e9 / HZ, 0.98)
    report("a tick", "ns", tick_ns, "one copy", one_copy_ns, 0.5)
    report("memory at the end", "MiB", after_mib, "at the start", before_mib, 0.95)


def row_debugger() -> None:
    start_world()
    one_copy_ns = copy_ns()
    link = f"{os.environ['BENCH_HTTP_URL']}/#ticket={call('issue_ticket')['ticket']}"
    command = ["node", "build/js/tests/bench/support/open_debugger.js", link]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as page:
        assert page.stdout is not None and page.stdout.readline() == b"open\n"
        measure("Debugger open on 1M", one_copy_ns)
        call("configure_world", history=600)
        call("start_journal")
        measure("Recording and journal", one_copy_ns)
    assert page.returncode == 0


main([Row("debugger", row_debugger, "--memory --http 127.0.0.1:0")])
