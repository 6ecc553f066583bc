"""libecsd as a user gets it: installed, found by pkg-config, and used as the manual shows."""

import os
import re
import subprocess

import pytest
from harness import ROOT

PREFIX = "/opt/ecsd"
STRICT = "-Wall -Wextra -Wpedantic -Werror"
EXAMPLE = ROOT / "docs/examples/particles.c"


@pytest.fixture(scope="module")
def staged(tmp_path_factory):
    folder = tmp_path_factory.mktemp("staged")
    env = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    command = ["make", "-s", "install", f"PREFIX={PREFIX}", f"DESTDIR={folder}"]
    subprocess.run(command, cwd=ROOT, env=env, check=True)
    return folder


@pytest.fixture
def shell(staged, shared_daemon, tmp_path):
    env = shared_daemon.env | {
        "LIB": f"{staged}{PREFIX}/lib",
        "LD_LIBRARY_PATH": f"{staged}{PREFIX}/lib",
        "PKG_CONFIG_PATH": f"{staged}{PREFIX}/lib/pkgconfig",
        "PKG_CONFIG_SYSROOT_DIR": str(staged),
    }
    return lambda line: subprocess.check_output(line, shell=True, cwd=tmp_path, env=env, text=True)


def test_the_programs_are_installed(shell):
    assert shell("$LIB/../bin/ecsctl ping") == "pong\n"
    assert "--listen" in shell("$LIB/../bin/ecsd --help")


def test_the_example_runs_on_the_shared_library(shell):
    shell(f"cc -std=c11 {STRICT} {EXAMPLE} $(pkg-config --cflags --libs ecsd) -o particles")
    assert "[libecsd.so.0]" in shell("readelf -d particles")
    assert shell("./particles") == "The last particle is at 100000.5, -3.0\n"


def test_the_example_runs_on_the_static_library(shell):
    flags = shell("pkg-config --static --cflags --libs ecsd").replace("-lecsd", "-l:libecsd.a")
    shell(f"cc {EXAMPLE} -o particles {flags}")
    assert "libecsd" not in shell("readelf -d particles")
    assert shell("./particles") == "The last particle is at 100000.5, -3.0\n"


@pytest.mark.parametrize("library", ["-D $LIB/libecsd.so", "$LIB/libecsd.a"])
def test_a_library_exports_what_the_headers_declare_and_nothing_else(shell, library):
    headers = re.sub("//.*", "", shell("cat $LIB/../include/ecsd/*.h"))
    exported = re.findall(r"^\w+ \w (\S+)$", shell(f"nm -g --defined-only {library}"), re.M)
    assert set(exported) == set(re.findall(r"\b(ecsd_\w+)\(", headers))
    assert not re.search("abort|assert|exit", shell(f"nm -u {library}"))


def test_the_manuals_snippets_make_a_working_program(shell, tmp_path):
    snippets = re.findall(r"```c\n(.*?)```", (ROOT / "docs/c-client.md").read_text(), re.S)
    functions = "".join(snippet for snippet in snippets if snippet.startswith("static"))
    statements = "".join(snippet for snippet in snippets if not snippet.startswith("static"))
    (tmp_path / "manual.c").write_text(
        f"#include <ecsd/ecsd.h>\n#include <stdio.h>\n{functions}"
        f'int main(void) {{\n{statements}puts(ok ? "ok" : ecsd_error(client)->message);\n}}\n'
    )
    shell(f"cc {STRICT} manual.c $(pkg-config --cflags --libs ecsd) -o manual")
    assert shell("./manual") == "ok\n"
