"""Draws the lines of docs/benchmarks.md that have a numbered row and a target."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure

LINE = re.compile(r"(\S*) +(.+?)  +[\d.]+ .* ([\d.]+)x +([\d.]+)x  (yes|NO)")


class Result(NamedTuple):
    row: int
    work: str
    ratio: float
    target: float
    holds: bool


def read_results(page: str) -> Iterator[Result]:
    row = ""
    for line in page.splitlines():
        row = line.partition(" ")[0] or row
        if row.isdigit() and (found := LINE.fullmatch(line)):
            yield Result(int(row), found[2], float(found[3]), float(found[4]), found[5] == "yes")


def draw(results: list[Result]) -> Figure:
    figure = Figure(figsize=(9, 0.22 * len(results) + 1), layout="constrained")
    axes = figure.add_subplot(xscale="log", xlabel="the peer's cost over ecsd's: more is better")
    for holds, color, label in (True, "tab:blue", "holds"), (False, "tab:orange", "misses"):
        places = [i for i, result in enumerate(results) if result.holds == holds]
        axes.barh(places, [results[i].ratio - 1 for i in places], left=1, color=color, label=label)
    targets = [result.target for result in results]
    axes.plot(targets, range(len(results)), "k|", markersize=10, label="target")
    axes.set_yticks(range(len(results)), [f"{result.work} ({result.row})" for result in results])
    axes.set_ylim(len(results), -1)
    axes.tick_params(labelsize=8)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.legend()
    return figure


if __name__ == "__main__":
    results = read_results(Path("docs/benchmarks.md").read_text())
    draw(sorted(results, key=lambda result: result.row)).savefig("docs/images/benchmarks.png")
