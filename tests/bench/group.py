"""What a group of rows in Python is written with. docs/benchmarks.md says how to add one."""

import statistics
import sys
import time
from collections.abc import Callable
from typing import NamedTuple


class Row(NamedTuple):
    name: str
    run: Callable[[], None]
    daemon: str = "--memory"  # the options of its fresh daemon
    valkey: str | None = None  # if not None, it also gets a fresh Valkey, with these options


def report(work: str, unit: str, ours: float, peer: str, theirs: float, target: float = 0) -> None:
    """Adds a line to the table. Both figures are costs; `theirs` is NaN for a missing peer."""
    print(work, unit, ours, peer, theirs, target, sep="\t")


def median_ns(work: Callable[[], object], rounds: int) -> float:
    samples = []
    for _ in range(rounds):
        start = time.perf_counter_ns()
        work()
        samples.append(time.perf_counter_ns() - start)
    return statistics.median(samples)


def main(rows: list[Row]) -> None:
    """With no argument, lists the rows for run.py; with a row's name, runs that row."""
    for row in rows:
        if len(sys.argv) == 1:
            print(row.name, row.daemon, "-" if row.valkey is None else row.valkey, sep="\t")
        elif sys.argv[1] == row.name:
            row.run()
