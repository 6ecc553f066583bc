"""ecsctl as a script uses it: one process for each call."""

import json
import subprocess

from group import Row, main, median_ns, report

COUNT = 1_000_000
POSITION = {"name": "Position", "fields": [{"name": "position", "dtype": "float32", "shape": [3]}]}


def ecsctl(*arguments: str) -> bytes:
    return subprocess.check_output(["build/ecsctl", *arguments])


def query_ns(count: int, *options: str) -> float:
    def query() -> None:
        output = ecsctl(*options, "query", "match=Position", f"limit={count}")
        assert output.count(b"12.345") == count

    return median_ns(query, 3) / count


def row_cli() -> None:
    ours = median_ns(lambda: ecsctl("ping"), 51)
    report("ecsctl ping", "ns", ours, "true(1)", median_ns(lambda: subprocess.run("true"), 51))
    ecsctl("register", f"components={json.dumps([POSITION])}")
    ecsctl("spawn", "components=Position", f"count={COUNT}", "data.position=[12.345, -0.1, 7e-3]")
    ecsctl("update")
    for work, options in ("query of 1M as a table", []), ("as JSON", ["--json"]):
        tenth = query_ns(COUNT // 10, *options)
        report(work, "ns", query_ns(COUNT, *options), "a tenth of it", tenth)


main([Row("wide-cli", row_cli)])
