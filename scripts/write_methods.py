"""Prints docs/methods.md, made from what a daemon answers to `describe`."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

BUILD = Path(__file__).resolve().parents[1] / "build"
INTRODUCTION = """\
<!-- Made by `make docs` from the command table in server/command. Edit that, not this page. -->

# Methods

Every method takes one map of named parameters. [protocol.md](protocol.md) has the envelope, the
types and the error codes, and [concepts.md](concepts.md) the rules. `describe` returns this page as
data, and `ecsctl help METHOD` prints one entry.

| Flag | Meaning |
|---|---|
| writes | It can change a world. |
| steers | It changes no stored state, but how a world runs or is recorded for everyone. |
| grows | It can be refused when [memory](daemon.md#memory) is short. |
| admin | It makes or deletes worlds. |
| batchable | It can be a call in a `batch`. |
"""


def describe() -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as folder:
        options = ["--memory", "--listen", "off", "--http", "off", "--unix", f"{folder}/socket"]
        with subprocess.Popen([BUILD / "ecsd", *options], stdout=subprocess.PIPE) as daemon:
            try:
                assert daemon.stdout is not None and b"ready\n" in daemon.stdout
                url = f"--url=unix://{folder}/socket"
                reply = subprocess.check_output([BUILD / "ecsctl", url, "--json", "describe"])
            finally:
                daemon.terminate()
    methods: list[dict[str, Any]] = json.loads(reply)["methods"]
    return methods


def escape(text: str) -> str:
    return "".join(f"\\{letter}" if letter in "|*<\\" else letter for letter in text)


def section(method: dict[str, Any]) -> str:
    if not method["returns"]:
        sys.exit(f"the command '{method['name']}' needs a .returns line")
    flags = f" Flags: {', '.join(method['flags'])}." if method["flags"] else ""
    lines = [f"## {method['name']}", "", escape(method["summary"]) + flags, ""]
    if method["params"]:
        lines += ["| Parameter | Type | |", "|---|---|---|"]
        for param in method["params"]:
            kind = escape(param["type"]) + (", required" if param["required"] else "")
            lines.append(f"| `{param['name']}` | {kind} | {escape(param['help'])} |")
        lines.append("")
    return "\n".join([*lines, f"Returns: `{method['returns']}`", ""])


def page(methods: list[dict[str, Any]]) -> str:
    rows = "".join(f"| [{m['name']}](#{m['name']}) | {escape(m['summary'])} |\n" for m in methods)
    return "\n".join([INTRODUCTION, "| Method | |\n|---|---|\n" + rows, *map(section, methods)])


if __name__ == "__main__":
    print(page(describe()), end="")
