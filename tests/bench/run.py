"""Runs the benchmark's rows, each on fresh servers, and prints one table.

Each argument picks rows: a row (7, wide-1k), a range (1-10), a prefix (wide) or a group (bulk).
A missed target is only reported; the status is 1 if a row failed or gave a wrong result.
"""

import math
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import servers

HERE = Path(__file__).parent
LINE = "{:<13} {:<40} {:>9} {:>9} {:<13} {:>7} {:>7}  {}"


class Row(NamedTuple):
    name: str
    daemon: str
    valkey: str | None
    group: Path


def run_group(group: Path, arguments: list[str], env: dict[str, str]) -> list[list[str]]:
    """A group's output is lines of tab-separated cells."""
    command = [sys.executable, group] if group.suffix == ".py" else [f"build/bench/{group.stem}"]
    env = os.environ | env | {"PYTHONPATH": f"{HERE}:client/python/src"}
    output = subprocess.check_output([*command, *arguments], env=env, text=True)
    return [line.split("\t") for line in output.splitlines()]


def all_rows() -> list[Row]:
    rows = [
        Row(name, daemon, None if valkey == "-" else valkey, group)
        for group in sorted((HERE / "groups").glob("*.*"))
        for name, daemon, valkey in run_group(group, [], {})
    ]
    return sorted(rows, key=lambda row: int(row.name) if row.name.isdigit() else math.inf)


def is_picked(row: Row, pick: str) -> bool:
    if span := re.fullmatch(r"(\d+)-(\d+)", pick):
        return row.name.isdigit() and int(span[1]) <= int(row.name) <= int(span[2])
    return pick in (row.name, row.name.partition("-")[0], row.group.stem)


def measure(row: Row) -> list[list[str]]:
    # Under build/, because /tmp may be in memory, where a sync costs nothing.
    with (
        tempfile.TemporaryDirectory(dir=Path("build").absolute()) as folder,
        servers.daemon(row.daemon, Path(folder)) as daemon,
        servers.valkey(row.valkey, Path(folder)) as valkey,
    ):
        return run_group(row.group, [row.name], daemon | valkey)


def rounded(number: float) -> str:
    return f"{number:.3g}" if number < 100 else f"{number:.0f}"


def amount(number: float, unit: str) -> str:
    for larger in ("us", "ms", "s") if unit == "ns" else ():
        if number >= 1000:
            number, unit = number / 1000, larger
    return f"{rounded(number)} {unit}"


def lines_of(row: Row) -> Iterator[str]:
    for index, (work, unit, ours, peer, theirs, target) in enumerate(measure(row)):
        ratio = float(theirs) / float(ours)
        ran, has_target = not math.isnan(ratio), float(target) > 0
        yield LINE.format(
            "" if index else row.name,
            work,
            amount(float(ours), unit),
            amount(float(theirs), unit) if ran else "not run",
            peer,
            f"{rounded(ratio)}x" if ran else "",
            f"{float(target):.2g}x" if has_target else "",
            ("yes" if ratio >= float(target) else "NO") if ran and has_target else "",
        )


def main(picks: list[str]) -> int:
    rows = all_rows()
    for pick in picks:
        if not any(is_picked(row, pick) for row in rows):
            sys.exit(f"no row matches '{pick}'; the rows are {' '.join(row.name for row in rows)}")
    print("Costs are for one entity or command. Ratio = peer / ecsd, so more is better.\n")
    print(LINE.format("row", "work", "ecsd", "peer", "", "ratio", "target", "holds"), flush=True)
    status = 0
    for row in rows:
        if not picks or any(is_picked(row, pick) for pick in picks):
            try:
                print(*(line.rstrip() for line in lines_of(row)), sep="\n", flush=True)
            except subprocess.CalledProcessError:
                print(f"{row.name:<13} FAILED", flush=True)
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
