"""The Python client beside microecs, which runs in its caller's own process."""

import math
import multiprocessing
import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
from group import Row, main, median_ns, report

SOURCE = Path("client/python/src").absolute()
FRAMES = Path(__file__).parents[1] / "frames"
PEER = Path("build/microecs/bin/python")
SIZES = {1000: "1k", 100_000: "100k", 1_000_000: "1M"}
STYLES = {"numpy": "numpy style", "eval": "eval in a pipeline"}
NUMERIC = ["physics", "bounce", "ai", "random", "mixed"]


def timings(library: str, program: str, count: int, *arguments: str) -> list[float]:
    if library == "microecs" and not PEER.exists():
        return [math.nan] * count
    python = PEER if library == "microecs" else sys.executable
    env = os.environ | {"PYTHONPATH": str(SOURCE)}
    output = subprocess.check_output([python, FRAMES / program, library, *arguments], env=env)
    return list(map(float, output.split()))


def compare(workloads: list[str], count: int, **targets: float) -> None:
    """`targets` has the styles to run, each with its least ratio or 0."""

    def frames(library: str, style: str) -> list[float]:
        return timings(library, "workloads.py", len(workloads), style, str(count), *workloads)

    theirs = frames("microecs", "numpy")
    for style, target in targets.items():
        for workload, *costs in zip(workloads, frames("ecsd", style), theirs, strict=True):
            work = f"{workload}, {SIZES[count]}, {STYLES[style]}"
            report(work, "ns", costs[0], "microecs", costs[1], target)


def row_15() -> None:
    compare(["physics"], 1_000_000, numpy=2)
    compare(["physics"], 100_000, numpy=1 / 1.5, eval=0)


def row_16() -> None:
    compare(["bounce", "ai", "mixed"], 1_000_000, numpy=3)
    compare(["bounce", "ai", "mixed"], 100_000, eval=2, numpy=0)


def send_on_request(listener: socket.socket, size: int) -> None:
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    connection, data = listener.accept()[0], b"x" * size
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    while connection.recv(1):
        connection.sendall(data)


def plain_socket_ns(size: int) -> float:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        sender = multiprocessing.Process(target=send_on_request, args=(listener, size))
        sender.start()
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])  # on one CPU they would take turns
        with socket.create_connection(listener.getsockname()) as connection:

            def read() -> None:
                connection.send(b"?")
                assert connection.recv_into(np.empty(size, "u1"), 0, socket.MSG_WAITALL) == size

            cost = median_ns(read, 41)
        sender.join()
    return cost


def row_19() -> None:
    sys.path.append(str(SOURCE))
    import ecsd

    class Position(ecsd.Component):
        position: np.ndarray = ecsd.f32((3,))

    position = np.random.default_rng(1).random((1_000_000, 3), "float32")
    world = ecsd.World([Position])
    world.add_entities([Position], len(position), position=position)
    world.update()
    ours = median_ns(lambda: world.query(Position).position.numpy(), 41)
    assert np.array_equal(world.query(Position).position.numpy(), position)
    report(
        "position.numpy(), 1M", "ns", ours, "plain socket", plain_socket_ns(position.nbytes), 0.7
    )


def row_small() -> None:
    compare([*NUMERIC, "churn", "migrate"], 1000, numpy=0)
    compare(["random"], 100_000, numpy=0)
    kinds = "add_entity", "read a field", "write a field", "write a field, in a pipeline"
    costs = [timings(library, "single.py", len(kinds)) for library in ("ecsd", "microecs")]
    for kind, ours, theirs in zip(kinds, *costs, strict=True):
        report(f"one entity: {kind}", "ns", ours, "microecs", theirs)


if __name__ == "__main__":
    main(
        [
            Row("15", row_15),
            Row("16", row_16),
            Row("17", lambda: compare(["random"], 1_000_000, numpy=0.5)),
            Row("18", lambda: compare(["churn", "migrate"], 100_000, numpy=20)),
            Row("19", row_19),
            Row("wide-py-small", row_small),
            Row("wide-py-large", lambda: compare(["churn", "migrate"], 1_000_000, numpy=0)),
        ]
    )
