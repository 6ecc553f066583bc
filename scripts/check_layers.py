"""Fails if a C file includes a folder that its layer may not depend on."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

SERVER_LAYERS = ["base", "store", "expr", "query", "sim", "watch", "persist", "command", "net"]
INCLUDE = re.compile(r'^#include ["<](.+)[">]', re.MULTILINE)
# Only net/ and main.c see sockets and the clock.
OUTSIDE_WORLD = {"uv.h", "time.h", "sys/time.h", "sys/socket.h"}


def is_allowed(source: Path, header: str) -> bool:
    target = Path(header).parts
    if source.parts[0] != "server":
        return target[0] != "server" and (source.parts[0] == "client" or target[0] != "client")
    if target[0] == "client":
        return False
    layer = source.parts[1]
    if layer not in SERVER_LAYERS or layer == "net":
        return True
    if target[0] == "server":
        return target[1] in SERVER_LAYERS[: SERVER_LAYERS.index(layer) + 1]
    return header not in OUTSIDE_WORLD


def violations() -> Iterator[str]:
    for top in ("server", "client", "proto", "include"):
        for source in sorted(Path(top).rglob("*.[ch]")):
            for header in INCLUDE.findall(source.read_text()):
                if not is_allowed(source, header):
                    yield f"{source}: may not include {header}"


if __name__ == "__main__":
    sys.exit("\n".join(violations()) or 0)
