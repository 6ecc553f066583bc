"""The Debian package, the wheel and the npm tarball, each used outside the checkout."""

import os
import re
import subprocess
import sys

import pytest
from harness import ROOT

OUTSIDE = ("MAKE", "ECSD_", "PYTHON")
ENV = {name: value for name, value in os.environ.items() if not name.startswith(OUTSIDE)}


def run(*command, cwd=ROOT, **env):
    return subprocess.check_output(list(map(str, command)), cwd=cwd, env=ENV | env, text=True)


def package(target, pattern):
    for old in (ROOT / "build/dist").glob(pattern):
        old.unlink()
    run("make", "-s", target)
    (made,) = (ROOT / "build/dist").glob(pattern)
    return made


@pytest.fixture(scope="module")
def deb():
    return package("deb", "*.deb")


@pytest.fixture(scope="module")
def usr(deb, tmp_path_factory):
    folder = tmp_path_factory.mktemp("deb")
    run("dpkg-deb", "--extract", deb, folder)
    return folder / "usr"


def test_the_debian_package_depends_on_what_the_daemon_loads(deb):
    depends = run("dpkg-deb", "--field", deb, "Depends")
    assert all(name in depends for name in ("libuv1", "libsleef", "libwebsockets-evlib-uv"))


@pytest.mark.parametrize("program", ["ecsd", "ecsctl"])
def test_a_program_has_the_packages_version_and_a_man_page_with_its_options(deb, usr, program):
    version = run("dpkg-deb", "--field", deb, "Version")
    assert run(usr / "bin" / program, "--version") == f"{program} {version}"
    page = run("zcat", usr / f"share/man/man1/{program}.1.gz").replace("\\-", "-")
    assert "@" not in re.sub(r"\w@", "", page)
    assert {"ecsd": ".B --max-memory", "ecsctl": ".B --json"}[program] in page


def test_the_service_starts_the_installed_daemon(usr):
    assert "\nExecStart=/usr/bin/ecsd " in (usr / "lib/systemd/system/ecsd.service").read_text()


@pytest.mark.parametrize(
    ("line", "word", "choice"),
    [
        ("ecsd --max-m", "--max-m", "--max-memory"),
        ("ecsctl --js", "--js", "--json"),
        ("ecsctl add_c", "add_c", "add_component"),
        ("ecsctl --json spawn compo", "compo", "components="),
        ("ecsctl count match=Chi", "Chi", "ChildOf"),
        ("ecsctl count world=def", "def", "default"),
    ],
)
def test_bash_completes(usr, shared_daemon, line, word, choice):
    program = line.split()[0]
    script = f"""
        source {usr}/share/bash-completion/completions/{program}
        COMP_LINE='{line}' COMP_POINT={len(line)}
        _{program} {program} {word}
        echo ${{COMPREPLY[@]}}"""
    shared_daemon.client().count(match={})
    env = shared_daemon.env | {"PATH": f"{usr}/bin:{ENV['PATH']}"}
    assert run("bash", "-c", script, **env).split() == [choice]


PYTHON_PROGRAM = """
import pathlib, numpy as np
from ecsd import Component, World, f32
from ecsd.daemon import PRIVATE_DAEMON

class Body(Component):
    height: np.ndarray = f32(())

world = World([Body])
world.add_entity([Body], height=2)
world.update()
world.query(Body).height += 1
print(world.query(Body).height.sum())
print(pathlib.Path(f"/proc/{PRIVATE_DAEMON._process.pid}/maps").read_text())
"""


def test_the_wheel_is_all_that_a_private_world_needs(tmp_path):
    wheel = package("wheel", "*.whl")
    run(sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", tmp_path, wheel)

    total, maps = run(sys.executable, "-c", PYTHON_PROGRAM, cwd=tmp_path).split("\n", 1)

    assert total == "3.0"
    loaded = set(re.findall(r"/\S+(?:\.so\S*|/ecsd)$", maps, re.M))
    assert f"{tmp_path}/ecsd/bin/ecsd" in loaded
    foreign = {path.rsplit("/", 1)[1] for path in loaded if not path.startswith(str(tmp_path))}
    assert all(re.match(r"ld-|lib(c|m|dl|pthread)\.", name) for name in foreign), foreign


def test_the_npm_tarball_installs_and_calls_a_daemon(shared_daemon, tmp_path):
    tarball = package("js", "*.tgz")
    (tmp_path / "package.json").write_text('{"type": "module"}')
    run("npm", "install", "--prefer-offline", "--no-audit", "--no-fund", tarball, cwd=tmp_path)
    program = """
        import { connect } from "ecsd";
        const client = await connect();
        console.log(await client.call("ping"));
        client.close();"""
    output = run("node", "--input-type=module", "-e", program, cwd=tmp_path, **shared_daemon.env)
    assert output == "pong\n"
